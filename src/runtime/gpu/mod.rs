//! An open device: the one place where commands become wgpu calls.
//!
//! Commands are encoded into the one open [`batch`], which is sealed, given a serial number, and submitted when it is
//! full, when someone waits for it, or by the device's [`worker`] thread a moment later. Submissions then wait on the
//! [`timeline`] and retire in order, on whichever thread first sees them finish.
//!
//! Locks are taken in the order batch, submission, retirement. None is held while a user's code runs.

mod batch;
mod copiers;
mod disk_cache;
mod dispatch;
mod exchange;
mod pace;
mod pipeline;
mod spares;
mod staging;
mod storage;
mod submit;
mod timeline;
mod timestamps;
mod worker;

use std::collections::VecDeque;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, OnceLock};

pub(super) use dispatch::{INLINE_ALIGNMENT, INLINE_BYTES};
use parking_lot::Mutex;
pub(super) use pipeline::{Pipeline, PipelineSource, Slot, SlotKind, on_large_stack};
pub(super) use staging::STAGING_BYTES;
pub(super) use storage::Storage;
pub(super) use worker::Worker;

use super::Device;
use super::cache::Cache;
use crate::{Error, Result};

pub(super) struct Gpu {
    device: Device,
    raw: wgpu::Device,
    queue: wgpu::Queue,
    /// The device is the application's, with its handlers and its own work.
    shared: bool,
    lost: Arc<OnceLock<Error>>,
    batch: Mutex<batch::Batch>,
    sealed: Mutex<VecDeque<submit::Sealed>>,
    /// Held while sealed batches go onto the timeline, so that they keep their order.
    submission: Mutex<()>,
    timeline: timeline::Timeline,
    staging: staging::Pools,
    copiers: copiers::Copiers,
    pub spares: spares::Spares,
    bind_groups: Arc<storage::BindGroups>,
    pipelines: Cache,
    worker: Arc<Worker>,
}

impl Gpu {
    pub fn start(device: Device, raw: wgpu::Device, queue: wgpu::Queue, shared: bool) -> std::io::Result<Arc<Self>> {
        let lost = Arc::new(OnceLock::new());
        if !shared {
            // Every call that can fail runs in an error scope. The default handler would panic.
            raw.on_uncaptured_error(Arc::new(|error| log::error!("wgpu: {error}")));
            let lost = lost.clone();
            raw.set_device_lost_callback(move |reason, message| {
                let _ = lost.set(Error::DeviceLost { reason: format!("{reason:?} {message}").trim().to_owned() });
            });
        }
        let gpu = Arc::new(Self {
            worker: Arc::new(Worker::new(&device)),
            spares: spares::Spares::new(&device),
            device,
            queue,
            raw,
            shared,
            lost,
            batch: Mutex::default(),
            sealed: Mutex::default(),
            submission: Mutex::default(),
            timeline: Default::default(),
            staging: Default::default(),
            copiers: Default::default(),
            bind_groups: Arc::default(),
            pipelines: Cache::default(),
        });
        gpu.spawn_worker()?;
        Ok(gpu)
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    pub fn is_shared(&self) -> bool {
        self.shared
    }

    pub fn raw(&self) -> &wgpu::Device {
        &self.raw
    }

    /// The pipelines of wgcl's own kernels.
    pub fn pipelines(&self) -> &Cache {
        &self.pipelines
    }

    pub fn check_alive(&self) -> Result<()> {
        self.lost.get().cloned().map_or(Ok(()), Err)
    }

    fn lose(&self, reason: String) -> Error {
        self.lost.get_or_init(|| Error::DeviceLost { reason }).clone()
    }

    /// Makes wgpu calls, and turns what they report, or a panic among them, into an error about `what`.
    fn guarded<T>(&self, what: impl FnOnce() -> String, calls: impl FnOnce() -> T) -> Result<T> {
        use wgpu::ErrorFilter::{Internal, OutOfMemory, Validation};
        let scopes = [Validation, Internal, OutOfMemory].map(|filter| self.raw.push_error_scope(filter));
        let outcome = catch_unwind(AssertUnwindSafe(calls));
        let errors = scopes.into_iter().rev().map(|scope| pollster::block_on(scope.pop()));
        let error = errors.fold(None, Option::or);
        self.check_alive()?;
        match (outcome, error) {
            (Ok(value), None) => Ok(value),
            (_, Some(wgpu::Error::OutOfMemory { .. })) => Err(Error::OutOfMemory { what: what() }),
            (_, Some(error)) => Err(Error::Driver { what: what(), reason: error.to_string() }),
            (Err(panic), None) => Err(Error::Driver { what: what(), reason: panic_message(&*panic) }),
        }
    }
}

pub(super) fn panic_message(panic: &(dyn std::any::Any + Send)) -> String {
    let text = panic.downcast_ref::<String>().map(String::as_str).or_else(|| panic.downcast_ref::<&str>().copied());
    text.unwrap_or("a panic").to_owned()
}
