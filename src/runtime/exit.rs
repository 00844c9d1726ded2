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
    let mut open = OPEN.lock();
    open.retain(|gpu| gpu.strong_count() > 0);
    open.push(Arc::downgrade(gpu));
}

extern "C" fn handler() {
    // A forked child has neither the threads nor the devices.
    if PROCESS.get() != Some(&std::process::id()) {
        return;
    }
    let _ = std::panic::catch_unwind(|| {
        let open: Vec<Arc<Gpu>> = OPEN.lock().iter().filter_map(Weak::upgrade).collect();
        open.into_iter().for_each(|gpu| gpu.halt());
        let complaints = profiler::write_requested_trace().err().into_iter().chain(census::leak_report());
        complaints.for_each(|text| drop(std::io::stderr().write_all(text.as_bytes())));
    });
}
