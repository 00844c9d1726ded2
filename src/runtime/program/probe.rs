//! Asking a device what wgpu does not know: whether its `fma` rounds once, whether it cuts long loops short, and
//! whether it keeps subnormal doubles.

use std::sync::Arc;

use wgcl_translate::Capabilities;

use crate::Result;
use crate::runtime::features::SOFTWARE_LOOP_CAP;
use crate::runtime::{Arguments, Context, Device, Shader};

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Probe;

impl Shader for Probe {
    fn source(&self, can: &Capabilities) -> Result<String> {
        let (directive, tripled) = match can.f64 {
            true => ("enable wgpu_f64;", "u32(bitcast<u64>(bitcast<f64>(u64(bits)) * 3.0lf))"),
            false => ("", "bits * 3u"),
        };
        let probe = include_str!("../../../shaders/runtime/probe.wgsl");
        Ok(format!("{directive}\n{probe}\nfn tripled_subnormal(bits: u32) -> u32 {{ return {tripled}; }}\n"))
    }
}

pub(super) struct Findings {
    /// The device's capabilities, with its cautious guesses replaced by what it does.
    pub capabilities: Capabilities,
    keeps_subnormal_doubles: bool,
}

impl Device {
    /// Whether it computes with subnormal doubles. Emulation and NVIDIA's GPUs do; some lavapipes take them for zero.
    pub fn keeps_subnormal_doubles(&self) -> Result<bool> {
        Ok(findings(self)?.keeps_subnormal_doubles)
    }
}

/// The device is asked once.
pub(super) fn findings(device: &Device) -> Result<Arc<Findings>> {
    device.state(|| {
        let mut can = device.capabilities().clone();
        if can.fused_multiply_add && can.loop_iteration_cap.is_none() {
            return Ok(Findings { capabilities: can, keeps_subnormal_doubles: true });
        }
        let queue = Context::new(std::slice::from_ref(device))?.queue();
        let answers = queue.context().buffer::<u32>(4)?;
        let iterations = if can.loop_iteration_cap.is_some() { 2 * SOFTWARE_LOOP_CAP } else { 0 };
        let mut arguments = Arguments::new();
        arguments.write("answers", "u32", answers.region());
        arguments.word("iterations", iterations);
        arguments.word("subnormal", 1);
        // (1 + 2^-13) * (1 - 2^-13) - 1 is -2^-26, but the product alone rounds to 1.
        let step = 2f32.powi(-13);
        arguments.bytes("operand", bytemuck::bytes_of(&[1.0 + step, 1.0 - step, -1.0]));
        let mut plan = queue.plan("probe");
        plan.dispatch(&Probe, [1; 3], &arguments)?;
        plan.submit()?;

        let answers = queue.read(&answers)?;
        let may_fuse =
            device.profile().is_none_or(|profile| Capabilities::desktop().narrowed(profile).fused_multiply_add);
        can.fused_multiply_add = may_fuse && f32::from_bits(answers[0]) == -step * step;
        can.loop_iteration_cap = can.loop_iteration_cap.filter(|_| answers[1] != iterations);
        Ok(Findings { capabilities: can, keeps_subnormal_doubles: answers[3] == 3 })
    })
}
