//! A device: an adapter and what it can do. It is open while some context uses it, and for a few seconds more.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;
use wgcl_translate::{Capabilities, Profile};

use super::cache::Cache;
use super::gpu::{Gpu, panic_message};
use super::{features, handle, trusted};
use crate::{Error, Result};

pub(super) const NVIDIA: u32 = 0x10de;
/// The vendor of lavapipe.
pub(super) const MESA: u32 = 0x1_0005;

/// A GPU, or a software adapter that stands in for one.
#[derive(Clone)]
pub struct Device(Arc<DeviceState>);
handle!(Device.0);

struct DeviceState {
    adapter: wgpu::Adapter,
    info: wgpu::AdapterInfo,
    /// The application's own device, which is used in place of opening the adapter.
    shared: Option<(wgpu::Device, wgpu::Queue)>,
    profile: Option<Profile>,
    capabilities: Capabilities,
    states: Cache,
    open: Mutex<Weak<Gpu>>,
}

/// What kind of hardware a device is, in order of preference.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DeviceKind {
    /// A GPU with memory of its own.
    Discrete,
    /// A GPU that shares the CPU's memory.
    Integrated,
    /// A virtual machine's GPU, or one that the driver does not describe.
    Other,
    /// A driver that computes on the CPU, such as lavapipe.
    Software,
}

impl DeviceKind {
    pub(super) fn of(info: &wgpu::AdapterInfo) -> Self {
        match info.device_type {
            wgpu::DeviceType::DiscreteGpu => Self::Discrete,
            wgpu::DeviceType::IntegratedGpu => Self::Integrated,
            wgpu::DeviceType::VirtualGpu | wgpu::DeviceType::Other => Self::Other,
            wgpu::DeviceType::Cpu => Self::Software,
        }
    }
}

impl Device {
    pub(super) fn new(
        adapter: wgpu::Adapter,
        shared: Option<(wgpu::Device, wgpu::Queue)>,
        profile: Option<Profile>,
    ) -> Self {
        let capabilities = match &shared {
            Some((device, _)) => features::capabilities(&adapter, device.features(), &device.limits()),
            None => features::capabilities(&adapter, adapter.features(), &adapter.limits()),
        };
        Self::with(adapter, shared, profile, capabilities)
    }

    fn with(
        adapter: wgpu::Adapter,
        shared: Option<(wgpu::Device, wgpu::Queue)>,
        profile: Option<Profile>,
        capabilities: Capabilities,
    ) -> Self {
        let info = adapter.get_info();
        let capabilities =
            profile.into_iter().fold(capabilities, |can, profile| features::imitating(profile, can, &info));
        Self(Arc::new(DeviceState {
            info,
            adapter,
            shared,
            profile,
            capabilities,
            states: Cache::default(),
            open: Mutex::default(),
        }))
    }

    /// The same hardware as a device of its own, less the features and limits that another platform lacks.
    pub fn narrowed(&self, profile: Profile) -> Self {
        Self::with(self.0.adapter.clone(), self.0.shared.clone(), Some(profile), self.capabilities().clone())
    }

    /// The platform that this device imitates, if any.
    pub fn profile(&self) -> Option<Profile> {
        self.0.profile
    }

    /// The name that its driver gives it.
    pub fn name(&self) -> &str {
        &self.0.info.name
    }

    /// Its maker.
    pub fn vendor(&self) -> &str {
        match self.vendor_id() {
            NVIDIA => "NVIDIA",
            0x1002 | 0x1022 => "AMD",
            0x8086 => "Intel",
            0x106b => "Apple",
            0x13b5 => "Arm",
            0x5143 => "Qualcomm",
            0x1010 => "Imagination",
            0x14e4 => "Broadcom",
            0x1414 => "Microsoft",
            0x1ae0 => "Google",
            MESA => "Mesa",
            _ if self.backend() == wgpu::Backend::Metal => "Apple",
            _ => "Unknown",
        }
    }

    /// Its maker's PCI or Khronos number.
    pub fn vendor_id(&self) -> u32 {
        self.0.info.vendor
    }

    /// Its driver's name and version.
    pub fn driver(&self) -> String {
        format!("{} {}", self.0.info.driver, self.0.info.driver_info).trim().to_owned()
    }

    /// The graphics API that reaches it.
    pub fn backend(&self) -> wgpu::Backend {
        self.0.info.backend
    }

    /// What kind of hardware it is.
    pub fn kind(&self) -> DeviceKind {
        DeviceKind::of(&self.0.info)
    }

    /// Whether it computes on the CPU, where an application's own CPU code is likely to be faster.
    pub fn is_software(&self) -> bool {
        self.kind() == DeviceKind::Software
    }

    /// Everything that wgpu says about it.
    pub fn info(&self) -> &wgpu::AdapterInfo {
        &self.0.info
    }

    /// Its features and limits.
    pub fn capabilities(&self) -> &Capabilities {
        &self.0.capabilities
    }

    /// An estimate of its memory, which wgpu does not report: four of the largest buffers that a kernel can take,
    /// and at least 2 GiB.
    pub fn memory_bytes(&self) -> u64 {
        (4 * self.max_kernel_buffer_bytes().next_power_of_two()).max(2 << 30)
    }

    /// An estimate of its compute units, which wgpu does not report. It errs high, since programs size grids by it.
    pub fn compute_units(&self) -> u32 {
        match self.kind() {
            DeviceKind::Discrete => 128,
            DeviceKind::Integrated | DeviceKind::Other => 32,
            DeviceKind::Software => std::thread::available_parallelism().map_or(8, |cores| cores.get().max(8) as u32),
        }
    }

    /// The size of the largest buffer. BLAS and transfers work on all of it.
    pub fn max_buffer_bytes(&self) -> u64 {
        self.capabilities().max_buffer_bytes
    }

    /// The size of the largest buffer that can be a kernel's argument.
    pub fn max_kernel_buffer_bytes(&self) -> u64 {
        self.capabilities().max_binding_bytes
    }

    /// The unit of [`Times`](crate::Times), in nanoseconds.
    pub fn timer_resolution_ns(&self) -> u64 {
        1
    }

    /// The features and limits that wgcl makes use of, for an application that opens the device itself.
    ///
    /// Cooperative matrices are left out, as asking for them is `unsafe`; BLAS uses them where the application adds
    /// `Features::EXPERIMENTAL_COOPERATIVE_MATRIX`.
    pub fn wgpu_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        let mut descriptor = Self::new(adapter.clone(), None, None).descriptor();
        let unwanted = wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX | wgpu::Features::MAPPABLE_PRIMARY_BUFFERS;
        descriptor.required_features.remove(unwanted);
        descriptor.experimental_features = wgpu::ExperimentalFeatures::disabled();
        descriptor
    }

    fn descriptor(&self) -> wgpu::DeviceDescriptor<'static> {
        let DeviceState { adapter, capabilities, profile, .. } = &*self.0;
        wgpu::DeviceDescriptor {
            label: Some("wgcl"),
            required_features: features::features(adapter, capabilities, *profile),
            required_limits: features::limits(adapter, capabilities),
            experimental_features: trusted::experimental_features(),
            ..Default::default()
        }
    }

    /// The open device, which contexts share. One that was lost is opened afresh.
    pub(super) fn open(&self) -> Result<Arc<Gpu>> {
        let mut open = self.0.open.lock();
        if let Some(gpu) = open.upgrade().filter(|gpu| gpu.check_alive().is_ok()) {
            return Ok(gpu);
        }
        let unavailable = |reason: String| Error::DeviceUnavailable { device: self.name().to_owned(), reason };
        let (raw, queue) = match &self.0.shared {
            Some(shared) => shared.clone(),
            None => {
                // wgpu panics where a driver refuses a feature that it seemed to offer.
                let request = || pollster::block_on(self.0.adapter.request_device(&self.descriptor()));
                let outcome = catch_unwind(AssertUnwindSafe(request)).map_err(|it| unavailable(panic_message(&*it)))?;
                outcome.map_err(|error| unavailable(error.to_string()))?
            }
        };
        let gpu = Gpu::start(self.clone(), raw, queue, self.0.shared.is_some());
        let gpu = gpu.map_err(|error| unavailable(error.to_string()))?;
        *open = Arc::downgrade(&gpu);
        Ok(gpu)
    }

    /// The device's one value of type `T`, which `make` is asked for until it succeeds.
    pub(crate) fn state<T: Send + Sync + 'static>(&self, make: impl FnOnce() -> Result<T>) -> Result<Arc<T>> {
        self.0.states.get(&(), make)
    }
}
