//! The device's thread. It submits what nobody flushed, retires what nobody waits for, and frees what is idle.
//!
//! It polls on a timer while there is work, because waking a thread would cost an enqueue more than all the rest of
//! it. It also closes the device, a while after the last context has gone: opening one again takes a tenth of a
//! second, and loses its pipelines.

use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::Gpu;
use crate::runtime::command::Aftermath;
use crate::runtime::{Device, exit};

const SHORTEST_TICK: Duration = Duration::from_micros(100);
const LONGEST_TICK: Duration = Duration::from_millis(2);
/// A batch that fills while the device is busy waits this many ticks at most.
const MOST_TICKS_PENDING: u32 = 6;
const SLEEP_AFTER: Duration = Duration::from_millis(50);
const RELEASE_AFTER: Duration = Duration::from_secs(5);

pub(in crate::runtime) struct Worker {
    thread: OnceLock<JoinHandle<()>>,
    /// How long the process's exit waits for work in flight.
    exit_patience: Duration,
    asleep: AtomicBool,
    /// Another thread has waited for the device since the last tick.
    driven: AtomicBool,
    halting: AtomicBool,
    /// The device once the process has begun to exit, when it is too late to close it.
    halted: OnceLock<Arc<Gpu>>,
}

impl Worker {
    pub fn new(device: &Device) -> Self {
        // A GPU's driver ends a dead process's work, but a software device would run on into its own destructors.
        let exit_patience = Duration::from_secs(if device.is_software() { 600 } else { 10 });
        let (thread, asleep, driven, halting, halted) = Default::default();
        Self { thread, exit_patience, asleep, driven, halting, halted }
    }

    pub fn wake(&self) {
        if self.asleep.load(SeqCst) {
            self.hurry();
        }
    }

    /// Skips the next tick, whose work the caller is doing.
    pub fn stand_back(&self) {
        self.driven.store(true, SeqCst);
    }

    /// Brings the next tick forward.
    pub fn hurry(&self) {
        self.thread.get().inspect(|handle| handle.thread().unpark());
    }

    pub fn has_ended(&self) -> bool {
        self.thread.get().is_none_or(JoinHandle::is_finished)
    }

    /// Halts, and fails whatever is asked of the device from now on, since its driver is about to unload.
    pub fn abandon_device(&self) {
        self.halt();
        if let Some(gpu) = self.halted.get() {
            gpu.lose("the process is exiting".to_owned());
        }
    }

    /// Ends the thread once the work in flight is done. Whoever waits for a command can still drive the device.
    pub fn halt(&self) {
        self.halting.store(true, SeqCst);
        let Some(handle) = self.thread.get().filter(|handle| handle.thread().id() != thread::current().id()) else {
            return;
        };
        handle.thread().unpark();
        let deadline = Instant::now() + self.exit_patience;
        while !handle.is_finished() && Instant::now() < deadline {
            thread::sleep(SHORTEST_TICK);
        }
    }

    fn run(&self, mut gpu: Arc<Gpu>) {
        let (mut last_change, mut seen) = (Instant::now(), Seen::default());
        while !self.halting.load(SeqCst) {
            gpu.spares.free_old();
            // While the application's threads drive the device, a tick would only take their locks and cache lines.
            let was_delegated = gpu.has_sealed_batch();
            if was_delegated {
                gpu.hand_over();
            }
            if self.driven.swap(false, SeqCst) || was_delegated {
                (last_change, seen) = (Instant::now(), Seen::default());
                self.asleep.store(false, SeqCst);
                thread::park_timeout(if was_delegated { LONGEST_TICK / 2 } else { SHORTEST_TICK });
                continue;
            }
            let quiet = last_change.elapsed();
            // Set before the tick, so that an enqueue which the tick misses wakes the thread.
            self.asleep.store(quiet > SLEEP_AFTER && seen.idle, SeqCst);
            let now = gpu.tick(seen);
            if now != seen {
                (last_change, seen) = (Instant::now(), now);
                self.asleep.store(false, SeqCst);
            } else if seen.idle && quiet >= RELEASE_AFTER {
                let Err(in_use) = Arc::try_unwrap(gpu) else { return };
                gpu = in_use;
                gpu.batch.lock().release_scratch();
                gpu.staging.trim();
                gpu.copiers.dismiss();
            }
            thread::park_timeout(match self.asleep.load(SeqCst) {
                true => RELEASE_AFTER,
                false => (last_change.elapsed() / 8).clamp(SHORTEST_TICK, LONGEST_TICK),
            });
        }
        // Reads in flight are not delivered, since the memory that they were meant for may be gone.
        if !gpu.timeline.is_empty() {
            let _ = gpu.poll(None, Some(self.exit_patience));
        }
        self.halted.get_or_init(|| gpu);
    }
}

/// The state of a device at one tick.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Seen {
    /// The serial number of the open batch, if it has anything in it, and how many ticks have found it so before.
    pending: Option<(u64, u32)>,
    retired: u64,
    idle: bool,
}

impl Gpu {
    pub(super) fn spawn_worker(self: &Arc<Self>) -> std::io::Result<()> {
        let (worker, gpu) = (self.worker.clone(), self.clone());
        let handle = thread::Builder::new().name("wgcl device".to_owned()).spawn(move || worker.run(gpu))?;
        self.worker.thread.get_or_init(|| handle);
        exit::watch(&self.worker, &self.device);
        Ok(())
    }

    fn tick(&self, before: Seen) -> Seen {
        let mut aftermath = Aftermath::default();
        self.retire_finished(&mut aftermath);
        aftermath.run();

        let batch = self.batch.lock();
        let (sealed, serial) = (batch.sealed, batch.serial());
        let age = before.pending.filter(|(earlier, _)| *earlier == serial).map_or(0, |(_, age)| age + 1);
        let pending = (!batch.open.is_empty()).then_some((serial, age));
        // A batch gets one whole tick to fill, and so that its own thread can submit it with a wait.
        if age >= if self.timeline.is_hungry() { 1 } else { MOST_TICKS_PENDING } {
            self.submit_and_unlock(batch);
        }
        let retired = self.timeline.retired();
        Seen { pending, retired, idle: pending.is_none() && retired == sealed }
    }
}
