//! A context: the devices that share a set of buffers and programs.

use std::sync::Arc;

use parking_lot::{Mutex, MutexGuard};

use super::census::{Kind, Token};
use super::event::Destructors;
use super::gpu::Gpu;
use super::profiler::Recorders;
use super::{Device, Queue, QueueOptions, handle, platform};
use crate::{Error, Result};

/// One or more devices, and the owner of buffers, images, programs and queues.
///
/// Every object keeps its context alive, so they may be dropped in any order.
#[derive(Clone)]
pub struct Context(Arc<ContextState>);
handle!(Context.0);

struct ContextState {
    destructors: Destructors,
    devices: Vec<Device>,
    gpus: Vec<Arc<Gpu>>,
    placing: Mutex<()>,
    recorders: Recorders,
    _token: Token,
}

impl Context {
    /// A context on [`Device::best`].
    pub fn best() -> Result<Self> {
        Self::new(&[Device::best()?])
    }

    /// A context on these devices. Memory moves to the device that uses it.
    pub fn new(devices: &[Device]) -> Result<Self> {
        let mut distinct: Vec<Device> = Vec::new();
        for device in devices {
            if !distinct.contains(device) {
                distinct.push(device.clone());
            }
        }
        if distinct.is_empty() {
            let available = Device::all()?.iter().map(|device| device.name().to_owned()).collect();
            return Err(Error::NoSuchDevice { wanted: "an empty list".to_owned(), available });
        }
        Ok(Self(Arc::new(ContextState {
            destructors: Destructors::default(),
            gpus: distinct.iter().map(Device::open).collect::<Result<_>>()?,
            devices: distinct,
            placing: Mutex::default(),
            recorders: Recorders::default(),
            _token: Token::new(Kind::Context),
        })))
    }

    /// A context on the application's own device, which was requested from `adapter`.
    ///
    /// The device keeps its error handlers. [`Queue::flush`] puts wgcl's work ahead of the application's next submit.
    /// [`Device::wgpu_descriptor`] has the features and limits worth requesting.
    pub fn from_wgpu(adapter: &wgpu::Adapter, device: &wgpu::Device, queue: &wgpu::Queue) -> Result<Self> {
        let shared = Some((device.clone(), queue.clone()));
        Self::new(&[Device::new(adapter.clone(), shared, platform::profile_from_environment()?)])
    }

    /// Its devices, without repeats.
    pub fn devices(&self) -> &[Device] {
        &self.0.devices
    }

    /// A new in-order queue on its first device.
    pub fn queue(&self) -> Queue {
        Queue::on(self, 0, QueueOptions::default())
    }

    /// The wgpu device behind its first device.
    pub fn wgpu_device(&self) -> &wgpu::Device {
        self.gpu(0).raw()
    }

    /// Calls `callback` when the context and all of its objects are gone. Later callbacks are called first.
    pub fn on_drop(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.destructors.push(callback);
    }

    pub(super) fn position(&self, device: &Device) -> Result<usize> {
        self.devices().iter().position(|own| own == device).ok_or(Error::WrongContext { what: "the device" })
    }

    pub(super) fn gpu(&self, position: usize) -> &Arc<Gpu> {
        &self.0.gpus[position]
    }

    pub(super) fn recorders(&self) -> &Recorders {
        &self.0.recorders
    }

    /// With several devices, the lock that keeps memory where it is from its move until its command is encoded.
    pub(super) fn lock_placement(&self) -> Option<MutexGuard<'_, ()>> {
        (self.0.gpus.len() > 1).then(|| self.0.placing.lock())
    }
}
