//! Finding devices. The adapters are listed once in a process, each GPU once, the best first.

use std::sync::OnceLock;

use wgcl_translate::{Capabilities, Profile};

use super::{Device, DeviceKind, exit};
use crate::{Error, Result};

/// The name of the one platform.
pub const PLATFORM_NAME: &str = "wgcl";

impl Device {
    /// Every device: discrete GPUs first, software adapters last.
    ///
    /// `WGCL_DEVICE` keeps only the device at that position, or those whose name contains that text.
    /// `WGCL_PROFILE` [narrows](Device::narrowed) them all.
    pub fn all() -> Result<Vec<Device>> {
        static DEVICES: OnceLock<Result<Vec<Device>>> = OnceLock::new();
        DEVICES.get_or_init(discover).clone()
    }

    /// The first of [`Device::all`].
    pub fn best() -> Result<Device> {
        Self::all()?.into_iter().next().ok_or(Error::NoAdapter)
    }
}

fn discover() -> Result<Vec<Device>> {
    let profile = profile_from_environment()?;
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle_from_env();
    // The default flags differ between debug and release builds, and cap buffers at 4 GiB.
    descriptor.flags = wgpu::InstanceFlags::empty().with_env();
    let backends = descriptor.backends;
    let mut adapters = pollster::block_on(wgpu::Instance::new(descriptor).enumerate_adapters(backends));
    exit::register();

    adapters.sort_by_cached_key(preference);
    let mut devices: Vec<Device> = Vec::new();
    for adapter in adapters {
        let device = Device::new(adapter, None, profile);
        if !devices.iter().any(|listed| same_gpu_on_another_backend(listed, &device)) {
            devices.push(device);
        }
    }
    match setting("WGCL_DEVICE") {
        _ if devices.is_empty() => Err(Error::NoAdapter),
        None => Ok(devices),
        Some(wanted) => {
            let chosen = match wanted.parse::<usize>() {
                Ok(position) if position < devices.len() => vec![devices[position].clone()],
                _ => DeviceFilter::new().name(&wanted).select(&devices),
            };
            if chosen.is_empty() { Err(no_such_device(format!("WGCL_DEVICE={wanted}"), &devices)) } else { Ok(chosen) }
        }
    }
}

/// An environment variable that is set and not empty.
pub(super) fn setting(variable: &str) -> Option<String> {
    std::env::var(variable).ok().filter(|value| !value.is_empty())
}

pub(super) fn profile_from_environment() -> Result<Option<Profile>> {
    let variable = "WGCL_PROFILE";
    setting(variable).map(|name| name.parse().map_err(|reason| Error::Environment { variable, reason })).transpose()
}

/// Lower is better. Under FXC, DX12 lacks 64-bit integers, f16 and subgroups, so Vulkan goes before it.
fn preference(adapter: &wgpu::Adapter) -> (DeviceKind, u8) {
    let info = adapter.get_info();
    let backend = match info.backend {
        wgpu::Backend::Metal => 0,
        wgpu::Backend::Vulkan => 1,
        _ => 2,
    };
    (DeviceKind::of(&info), backend)
}

fn same_gpu_on_another_backend(a: &Device, b: &Device) -> bool {
    let (a, b) = (a.info(), b.info());
    a.backend != b.backend && (a.name == b.name || (a.vendor, a.device) == (b.vendor, b.device))
}

fn no_such_device(wanted: String, devices: &[Device]) -> Error {
    Error::NoSuchDevice { wanted, available: devices.iter().map(|device| device.name().to_owned()).collect() }
}

/// Conditions that a device must all meet.
///
/// ```
/// use wgcl::DeviceFilter;
///
/// match DeviceFilter::new().hardware().feature(|can| can.f64).best() {
///     Ok(device) => println!("computing on {}", device.name()),
///     Err(reason) => println!("computing on the CPU: {reason}"),
/// }
/// ```
#[derive(Default)]
#[must_use]
pub struct DeviceFilter(Vec<Condition>);

struct Condition {
    description: String,
    holds: Box<dyn Fn(&Device) -> bool + Send + Sync>,
}

impl DeviceFilter {
    /// A filter that every device passes.
    pub fn new() -> Self {
        Self::default()
    }

    /// Only devices of this kind.
    pub fn kind(self, kind: DeviceKind) -> Self {
        self.and(format!("the kind {kind:?}"), move |device| device.kind() == kind)
    }

    /// No software adapters.
    pub fn hardware(self) -> Self {
        self.and("hardware".to_owned(), |device| !device.is_software())
    }

    /// Only devices whose vendor contains this text, in any case.
    pub fn vendor(self, text: &str) -> Self {
        self.containing("vendor", Device::vendor, text)
    }

    /// Only devices whose name contains this text, in any case.
    pub fn name(self, text: &str) -> Self {
        self.containing("name", Device::name, text)
    }

    /// Only devices on this backend.
    pub fn backend(self, backend: wgpu::Backend) -> Self {
        self.and(format!("the backend {backend}"), move |device| device.backend() == backend)
    }

    /// Only devices whose capabilities pass a test.
    pub fn feature(self, test: impl Fn(&Capabilities) -> bool + Send + Sync + 'static) -> Self {
        self.and("the required features".to_owned(), move |device| test(device.capabilities()))
    }

    /// The devices that pass, the best first.
    pub fn all(&self) -> Result<Vec<Device>> {
        Ok(self.select(&Device::all()?))
    }

    /// The best device that passes.
    pub fn best(&self) -> Result<Device> {
        let devices = Device::all()?;
        self.select(&devices).into_iter().next().ok_or_else(|| {
            let wanted: Vec<&str> = self.0.iter().map(|condition| condition.description.as_str()).collect();
            no_such_device(wanted.join(" and "), &devices)
        })
    }

    fn select(&self, devices: &[Device]) -> Vec<Device> {
        devices.iter().filter(|device| self.0.iter().all(|condition| (condition.holds)(device))).cloned().collect()
    }

    fn containing(self, what: &str, field: fn(&Device) -> &str, text: &str) -> Self {
        let lowercase = text.to_lowercase();
        self.and(format!("the {what} {text:?}"), move |device| field(device).to_lowercase().contains(&lowercase))
    }

    fn and(mut self, description: String, holds: impl Fn(&Device) -> bool + Send + Sync + 'static) -> Self {
        self.0.push(Condition { description, holds: Box::new(holds) });
        self
    }
}
