//! What happens when the process exits: devices come to rest before their drivers unload, and reports are written.
//!
//! A C++ program's static destructors may release objects after the drivers have gone. So from the start of the exit,
//! nothing more is handed back to a driver.

use std::io::Write;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;

use super::gpu::Worker;
use super::{Device, census, profiler, trusted};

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
pub(super) fn watch(worker: &Arc<Worker>, device: &Device) {
    register();
    if device.is_software() && is_main_thread_of_glibc() {
        thread_local!(static EARLY_HALT: EarlyHalt = const { EarlyHalt });
        let _ = EARLY_HALT.try_with(|_| ());
    }
    let mut workers = WORKERS.lock();
    workers.retain(|worker| !worker.has_ended());
    workers.push(worker.clone());
}

/// For the destructor of whatever owns a wgpu object: during the exit, keeps that object for good, and says so.
pub(super) fn retains(object: &impl Clone) -> bool {
    EXITING.load(SeqCst).then(|| std::mem::forget(object.clone())).is_some()
}

/// Stops the devices' threads before any exit handler runs, which is when glibc drops the main thread's locals.
///
/// lavapipe compiles a shader on a thread of its own when it first runs, and LLVM registers destructors as it goes.
/// Being later than our handler, those run before it, and would pull LLVM from under a compilation in flight.
struct EarlyHalt;

impl Drop for EarlyHalt {
    fn drop(&mut self) {
        in_own_process(|workers| workers.iter().for_each(|worker| worker.halt()));
    }
}

fn is_main_thread_of_glibc() -> bool {
    let is_first = |task: std::path::PathBuf| task.ends_with(std::process::id().to_string());
    cfg!(all(target_os = "linux", target_env = "gnu")) && std::fs::read_link("/proc/thread-self").is_ok_and(is_first)
}

extern "C" fn handler() {
    EXITING.store(true, SeqCst);
    in_own_process(|workers| {
        workers.iter().for_each(|worker| worker.abandon_device());
        let complaints = profiler::write_requested_trace().err().into_iter().chain(census::leak_report());
        complaints.for_each(|text| drop(std::io::stderr().write_all(text.as_bytes())));
    });
}

/// Does `work`, unless this is a forked child, which has neither the threads nor the devices.
fn in_own_process(work: fn(&[Arc<Worker>])) {
    if PROCESS.get() == Some(&std::process::id()) {
        let _ = std::panic::catch_unwind(|| {
            let workers = WORKERS.lock().clone();
            work(&workers);
        });
    }
}
