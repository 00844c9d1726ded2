//! What happens when the process exits: devices come to rest before their drivers unload, and reports are written.
//!
//! A C++ program's static destructors may release objects after the drivers have gone. So from the start of the exit,
//! nothing more is handed back to a driver.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::gpu::Worker;
use super::{census, profiler, trusted};

static PROCESS: OnceLock<u32> = OnceLock::new();
static WORKERS: Mutex<Vec<Arc<Worker>>> = Mutex::new(Vec::new());
static EXITING: AtomicBool = AtomicBool::new(false);

/// Installs the exit handler, once. Handlers run last in, first out, so this must follow the loading of the drivers.
pub(super) fn register() {
    PROCESS.get_or_init(|| {
        trusted::at_exit(handler);
        std::process::id()
    });
}

/// Has the exit wait for a device's thread.
pub(super) fn watch(worker: &Arc<Worker>) {
    register();
    let mut workers = WORKERS.lock();
    workers.retain(|worker| !worker.has_ended());
    workers.push(worker.clone());
}

pub(super) fn has_begun() -> bool {
    EXITING.load(SeqCst)
}

/// For the destructor of whatever owns a wgpu object: during the exit, keeps that object for good, and says so.
pub(super) fn retains(object: &impl Clone) -> bool {
    has_begun().then(|| std::mem::forget(object.clone())).is_some()
}

extern "C" fn handler() {
    EXITING.store(true, SeqCst);
    // A forked child has neither the threads nor the devices.
    if PROCESS.get() != Some(&std::process::id()) {
        return;
    }
    let _ = std::panic::catch_unwind(|| {
        let workers = WORKERS.lock().clone();
        workers.iter().for_each(|worker| worker.await_halt());
        let complaints = profiler::write_requested_trace().err().into_iter().chain(census::leak_report());
        complaints.for_each(|text| drop(std::io::stderr().write_all(text.as_bytes())));
    });
}
