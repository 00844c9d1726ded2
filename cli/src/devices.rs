//! `wgcl devices`: what each device is, and which parts of OpenCL and BLAS it runs natively.

use std::fmt;

use anyhow::Result;
use indicatif::HumanBytes;
use serde::Serialize;
use wgcl::Device;

/// Lists the devices, best first, with their limits and what each emulates
#[derive(clap::Args)]
pub struct Arguments {
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

/// What a user, or a report of a bug, needs to know of a device.
#[derive(Serialize)]
pub struct Description {
    name: String,
    vendor: String,
    kind: String,
    backend: String,
    driver: String,
    /// The platform that `WGCL_PROFILE` makes it imitate.
    profile: Option<String>,
    native: Vec<&'static str>,
    emulated: Vec<&'static str>,
    absent: Vec<&'static str>,
    subgroup_sizes: Option<[u32; 2]>,
    matrix_units: Vec<String>,
    max_buffer_bytes: u64,
    max_kernel_buffer_bytes: u64,
    max_kernel_buffers: u32,
    local_memory_bytes: u32,
    max_group_size: u32,
    loop_iteration_cap: Option<u32>,
}

impl Description {
    pub fn of(device: &Device) -> Self {
        let can = device.capabilities();
        let emulable =
            [("f16", can.f16), ("f64", can.f64), ("64-bit integers", can.i64), ("fma", can.fused_multiply_add)];
        let optional = [("64-bit atomics", can.i64_atomics), ("subgroups", can.subgroup_sizes.is_some())];
        let those = |features: &[(&'static str, bool)], native: bool| -> Vec<_> {
            features.iter().filter(|feature| feature.1 == native).map(|feature| feature.0).collect()
        };
        let matrix_units = can.cooperative_matrices.iter();
        Self {
            name: device.name().into(),
            vendor: device.vendor().into(),
            kind: format!("{:?}", device.kind()).to_lowercase(),
            backend: device.backend().to_string(),
            driver: device.driver(),
            profile: device.profile().map(|profile| profile.to_string()),
            native: [those(&emulable, true), those(&optional, true)].concat(),
            emulated: those(&emulable, false),
            absent: those(&optional, false),
            subgroup_sizes: can.subgroup_sizes.clone().map(|sizes| [*sizes.start(), *sizes.end()]),
            matrix_units: matrix_units
                .map(|it| format!("{0}x{0} {1} into {2}", it.size, it.input, it.accumulator))
                .collect(),
            max_buffer_bytes: device.max_buffer_bytes(),
            max_kernel_buffer_bytes: device.max_kernel_buffer_bytes(),
            max_kernel_buffers: can.max_bindings,
            local_memory_bytes: can.local_memory_bytes,
            max_group_size: can.max_group_size,
            loop_iteration_cap: can.loop_iteration_cap,
        }
    }
}

impl fmt::Display for Description {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (buffer, argument) = (HumanBytes(self.max_buffer_bytes), HumanBytes(self.max_kernel_buffer_bytes));
        let local = HumanBytes(self.local_memory_bytes.into());
        let subgroups = |[least, most]: [u32; 2]| match least == most {
            true => format!("{least} work-items"),
            false => format!("{least} to {most} work-items"),
        };
        let loops = |cap| format!("the driver may allow a work-item only {cap} iterations in all");
        let lines = [
            ("kind", format!("{}, by {}", self.kind, self.vendor)),
            ("driver", format!("{}, {}", self.backend, self.driver)),
            ("imitates", self.profile.clone().unwrap_or_default()),
            ("native", self.native.join(", ")),
            ("emulated", if self.emulated.is_empty() { "nothing".into() } else { self.emulated.join(", ") }),
            ("absent", self.absent.join(", ")),
            ("matrix units", self.matrix_units.join(", ")),
            ("buffers", format!("{buffer} each; a kernel takes {} of {argument}", self.max_kernel_buffers)),
            ("groups", format!("{} work-items, {local} of local memory", self.max_group_size)),
            ("subgroups", self.subgroup_sizes.map(subgroups).unwrap_or_default()),
            ("loops", self.loop_iteration_cap.map(loops).unwrap_or_default()),
        ];
        f.write_str(&self.name)?;
        lines.iter().filter(|line| !line.1.is_empty()).try_for_each(|(label, text)| write!(f, "\n  {label:<13}{text}"))
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let devices: Vec<_> = Device::all()?.iter().map(Description::of).collect();
    if arguments.json {
        return crate::print(serde_json::to_string_pretty(&devices)?);
    }
    devices.iter().enumerate().try_for_each(|(index, device)| crate::print(format!("{index}: {device}")))
}
