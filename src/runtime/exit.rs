//! What happens when the process exits: devices come to rest before their drivers unload, and reports are written.

use std::io::Write;
use std::sync::{Arc, OnceLock, Weak};

use parking_lot::Mutex;

use super::gpu::Gpu;
use super::{census, profiler, trusted};

static PROCESS: OnceLock<u32> = OnceLock::new();
static OPEN: Mutex<Vec<Weak<Gpu>>> = Mutex::new(Vec::new());

/// Installs the exit handler, once. Handlers run last in, first out, so this must follow the loading of the drivers.
pub(super) fn register() {
    PROCESS.get_or_init(|| {
        trusted::at_exit(handler);
        std::process::id()
    });
}

/// Has the exit handler stop `gpu` if it is still open then.
pub(super) fn watch(gpu: &Arc<Gpu>) {
    register();
    if gpu.device().is_software() && is_main_thread_of_glibc() {
        thread_local!(static EARLY_HALT: EarlyHalt = const { EarlyHalt });
        let _ = EARLY_HALT.try_with(|_| ());
    }
    let mut open = OPEN.lock();
    open.retain(|gpu| gpu.strong_count() > 0);
    open.push(Arc::downgrade(gpu));
}

/// Stops the devices before any exit handler runs, which is when glibc drops the main thread's locals.
///
/// lavapipe compiles a shader on a thread of its own when it first runs, and LLVM registers destructors as it goes.
/// Being later than our handler, those run before it, and would pull LLVM from under a compilation in flight.
struct EarlyHalt;

impl Drop for EarlyHalt {
    fn drop(&mut self) {
        in_own_process(halt_devices);
    }
}

fn is_main_thread_of_glibc() -> bool {
    let is_first = |task: std::path::PathBuf| task.ends_with(std::process::id().to_string());
    cfg!(all(target_os = "linux", target_env = "gnu")) && std::fs::read_link("/proc/thread-self").is_ok_and(is_first)
}

extern "C" fn handler() {
    in_own_process(|| {
        halt_devices();
        let complaints = profiler::write_requested_trace().err().into_iter().chain(census::leak_report());
        complaints.for_each(|text| drop(std::io::stderr().write_all(text.as_bytes())));
    });
}

/// Does `work`, unless this is a forked child, which has neither the threads nor the devices.
fn in_own_process(work: fn()) {
    if PROCESS.get() == Some(&std::process::id()) {
        let _ = std::panic::catch_unwind(work);
    }
}

fn halt_devices() {
    let open: Vec<Arc<Gpu>> = OPEN.lock().iter().filter_map(Weak::upgrade).collect();
    open.into_iter().for_each(|gpu| gpu.halt());
}
