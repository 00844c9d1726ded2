//! The device's thread. It submits what nobody flushed, retires what nobody waits for, and frees idle pools.
//!
//! It polls on a timer while there is work, because waking a thread would cost an enqueue more than all the rest of
//! it. It holds the device only during a tick, and ends when the device is dropped.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock, Weak};
use std::thread::{self, Thread};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Gpu;
use crate::runtime::command::Aftermath;

const SHORTEST_TICK: Duration = Duration::from_micros(100);
const LONGEST_TICK: Duration = Duration::from_millis(2);
const SLEEP_AFTER: Duration = Duration::from_millis(50);
const TRIM_AFTER: Duration = Duration::from_secs(5);
/// How long the process's exit waits for work in flight.
const EXIT_PATIENCE: Duration = Duration::from_secs(10);

#[derive(Default)]
pub(super) struct Worker {
    thread: OnceLock<Thread>,
    asleep: AtomicBool,
    dismissed: AtomicBool,
    ticking: Mutex<()>,
}

impl Worker {
    pub fn wake(&self) {
        if self.asleep.load(SeqCst) {
            self.thread.get().inspect(|thread| thread.unpark());
        }
    }

    pub fn dismiss(&self) {
        self.dismissed.store(true, SeqCst);
        self.thread.get().inspect(|thread| thread.unpark());
    }

    fn run(&self, gpu: &Weak<Gpu>) {
        let (mut last_change, mut seen) = (Instant::now(), Seen::default());
        loop {
            let quiet = last_change.elapsed();
            // Set before the tick, so that an enqueue which the tick misses wakes the thread.
            self.asleep.store(quiet > SLEEP_AFTER && seen.idle, SeqCst);
            let ticking = self.ticking.lock();
            let Some(gpu) = gpu.upgrade().filter(|_| !self.dismissed.load(SeqCst)) else { return };
            let now = gpu.tick(seen);
            if now != seen {
                (last_change, seen) = (Instant::now(), now);
                self.asleep.store(false, SeqCst);
            } else if seen.idle && quiet >= TRIM_AFTER {
                gpu.trim();
            }
            drop((gpu, ticking));

            match self.asleep.load(SeqCst) {
                true if quiet >= TRIM_AFTER => thread::park(),
                true => thread::park_timeout(TRIM_AFTER - quiet),
                false => thread::park_timeout((last_change.elapsed() / 8).clamp(SHORTEST_TICK, LONGEST_TICK)),
            }
        }
    }
}

/// The state of a device at one tick.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Seen {
    /// The serial number of the open batch, if it has anything in it.
    pending: Option<u64>,
    retired: u64,
    idle: bool,
}

impl Gpu {
    pub(super) fn spawn_worker(self: &Arc<Self>) -> std::io::Result<()> {
        let (worker, gpu) = (self.worker.clone(), Arc::downgrade(self));
        let thread = thread::Builder::new().name("wgcl device".to_owned()).spawn(move || worker.run(&gpu))?;
        self.worker.thread.get_or_init(|| thread.thread().clone());
        Ok(())
    }

    fn tick(&self, before: Seen) -> Seen {
        let batch = self.batch.lock();
        let (sealed, pending) = (batch.sealed, (!batch.open.is_empty()).then(|| batch.serial()));
        // A batch gets one whole tick to fill, and so that its own thread can submit it with a wait.
        if pending.is_some() && pending == before.pending {
            self.submit_and_unlock(batch);
        } else {
            drop(batch);
        }
        let mut aftermath = Aftermath::default();
        self.retire_finished(&mut aftermath);
        aftermath.run();
        let retired = self.timeline.retired();
        Seen { pending, retired, idle: pending.is_none() && retired == sealed }
    }

    fn trim(&self) {
        self.batch.lock().release_scratch();
        self.staging.trim();
    }

    /// Brings the device to rest as the process exits. Reads in flight are not delivered, since the memory that they
    /// were meant for may be gone.
    pub fn halt(self: Arc<Self>) {
        self.worker.dismiss();
        drop(self.worker.ticking.try_lock_for(Duration::from_secs(1)));
        if !self.timeline.is_empty() {
            let _ = self.poll(None, Some(EXIT_PATIENCE));
        }
        // Closing a device needs thread-local state that may be gone by now.
        std::mem::forget(self);
    }
}
