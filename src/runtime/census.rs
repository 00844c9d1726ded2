//! Counts of live objects and, under `WGCL_LEAKS=1`, where each one was made.

use std::backtrace::Backtrace;
use std::collections::BTreeMap;
use std::fmt::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;

use super::{command, platform};

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    Context,
    Queue,
    Buffer,
    Image,
    Program,
    Kernel,
    Event,
}

static COUNTS: [AtomicU64; 7] = [const { AtomicU64::new(0) }; 7];
static DEVICE_BYTES: AtomicU64 = AtomicU64::new(0);
static ORIGINS: LazyLock<Option<Mutex<Origins>>> =
    LazyLock::new(|| platform::setting("WGCL_LEAKS").filter(|value| value != "0").map(|_| Mutex::default()));

#[derive(Default)]
struct Origins {
    made: u64,
    live: BTreeMap<u64, (Kind, u64, Backtrace)>,
}

/// Counts one object for as long as it lives.
pub(super) struct Token {
    kind: Kind,
    bytes: u64,
    origin: u64,
}

impl Token {
    pub fn new(kind: Kind) -> Self {
        Self::holding(kind, 0)
    }

    pub fn holding(kind: Kind, bytes: u64) -> Self {
        COUNTS[kind as usize].fetch_add(1, Relaxed);
        if bytes > 0 {
            DEVICE_BYTES.fetch_add(bytes, Relaxed);
        }
        let origin = ORIGINS.as_ref().map_or(0, |origins| {
            let backtrace = Backtrace::force_capture();
            let origins = &mut *origins.lock();
            origins.made += 1;
            origins.live.insert(origins.made, (kind, bytes, backtrace));
            origins.made
        });
        Self { kind, bytes, origin }
    }
}

impl Drop for Token {
    fn drop(&mut self) {
        if let Some(origins) = &*ORIGINS {
            origins.lock().live.remove(&self.origin);
        }
        if self.bytes > 0 {
            DEVICE_BYTES.fetch_sub(self.bytes, Relaxed);
        }
        COUNTS[self.kind as usize].fetch_sub(1, Relaxed);
    }
}

/// How many objects of each kind are alive in the process.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[allow(missing_docs, reason = "each field counts what it names")]
pub struct LiveObjects {
    pub contexts: u64,
    pub queues: u64,
    /// Allocations, those of images too. Sub-buffers are views and do not count.
    pub buffers: u64,
    pub images: u64,
    pub programs: u64,
    pub kernels: u64,
    pub events: u64,
    /// The bytes of all buffers and images, without wgcl's own staging and scratch memory.
    pub device_bytes: u64,
}

/// Counts the live objects. An unfinished command keeps alive the objects that it uses.
pub fn live_objects() -> LiveObjects {
    command::await_clean_up();
    let [contexts, queues, buffers, images, programs, kernels, events] = COUNTS.each_ref().map(|n| n.load(Relaxed));
    let device_bytes = DEVICE_BYTES.load(Relaxed);
    LiveObjects { contexts, queues, buffers, images, programs, kernels, events, device_bytes }
}

/// The objects still alive and where they were made, if `WGCL_LEAKS` asks for that.
pub(super) fn leak_report() -> Option<String> {
    let origins = ORIGINS.as_ref()?;
    command::await_clean_up();
    let origins = origins.lock();
    let mut report = format!("wgcl: {} objects were never released\n", origins.live.len());
    for (kind, bytes, backtrace) in origins.live.values() {
        let size = if *bytes > 0 { format!(" of {bytes} bytes") } else { String::new() };
        let _ = writeln!(report, "{kind:?}{size}, made at:\n{backtrace}");
    }
    Some(report)
}
