//! Events: how far a command has got, and who is waiting to hear.
//!
//! An event only moves forward. Listeners are handed to an [`Aftermath`] and run once no lock is held.

use std::future::Future;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::Pin;
use std::sync::{Arc, LazyLock, Weak};
use std::task::{Poll, Waker};
use std::time::Instant;

use parking_lot::{Condvar, Mutex};

use super::census::{Kind, Token};
use super::command::{Aftermath, Command};
use super::gpu::Gpu;
use super::{Context, handle};
use crate::{Error, Result};

/// The progress of one command. It can be waited on, awaited, put in a wait list, or dropped.
#[derive(Clone)]
pub struct Event(Arc<EventState>);
handle!(Event.0);

struct EventState {
    progress: Mutex<Progress>,
    advanced: Condvar,
    _token: Token,
}

struct Progress {
    stage: Stage,
    /// Known before the end when the command is doomed by its wait list.
    error: Option<Error>,
    /// From `Submitted` until `Complete`, the device and the batch that hold the command.
    batch: Option<(Weak<Gpu>, u64)>,
    listeners: Vec<(Stage, Listener)>,
    times: Option<Box<Times>>,
}

pub(super) enum Listener {
    Resume(Box<Command>),
    Call(Event, Box<dyn FnOnce(Status) + Send>),
    Wake(Waker),
}

/// The stages that every command passes, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Stage {
    /// It waits on the host for its dependencies.
    Queued,
    /// It has its place in the device's order of work.
    Submitted,
    /// It has started. The host learns of this only when the command ends.
    Running,
    /// It has ended, well or badly.
    Complete,
}

/// Where a command stands.
#[derive(Clone, Debug)]
pub enum Status {
    /// It waits on the host for its dependencies.
    Queued,
    /// It waits for the device, or runs on it.
    Submitted,
    /// It has succeeded.
    Complete,
    /// It has failed.
    Failed(Error),
}

/// When a command passed each stage, in nanoseconds on one clock that all devices share.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Times {
    /// The call enqueued it.
    pub queued: u64,
    /// Its dependencies let it go to the device.
    pub submitted: u64,
    /// The device started it.
    pub started: u64,
    /// The device ended it.
    pub ended: u64,
}

impl Times {
    /// The present time on the clock.
    pub fn now() -> u64 {
        static EPOCH: LazyLock<Instant> = LazyLock::new(Instant::now);
        // Programs take a time of zero for one that was never recorded.
        EPOCH.elapsed().as_nanos() as u64 + 1
    }

    /// How long the device worked on the command.
    pub fn duration(&self) -> std::time::Duration {
        std::time::Duration::from_nanos(self.ended - self.started)
    }
}

/// How a dependency stands to a command that is about to be encoded.
pub(super) enum Readiness {
    /// The command may go ahead, and must fail if there is an error here.
    Met(Box<Command>, Option<Error>),
    /// The event has taken the command, and will resume it.
    Parked,
}

impl Event {
    pub(super) fn new(stage: Stage, timed: bool) -> Self {
        let times = timed.then(|| Box::new(Times { queued: Times::now(), ..Times::default() }));
        let progress = Mutex::new(Progress { stage, error: None, batch: None, listeners: Vec::new(), times });
        Self(Arc::new(EventState { progress, advanced: Condvar::new(), _token: Token::new(Kind::Event) }))
    }

    /// Blocks until the command has ended, and says how.
    pub fn wait(&self) -> Result<()> {
        let mut progress = self.0.progress.lock();
        self.0.advanced.wait_while(&mut progress, |progress| progress.stage == Stage::Queued);
        if let Some((gpu, serial)) = progress.batch.clone() {
            // Driving the device from here saves two thread switches, and makes waiting safe inside a callback.
            parking_lot::MutexGuard::unlocked(&mut progress, || gpu.upgrade().map(|gpu| gpu.wait(serial)));
        }
        self.0.advanced.wait_while(&mut progress, |progress| progress.stage != Stage::Complete);
        progress.error.clone().map_or(Ok(()), Err)
    }

    /// Where the command stands now.
    pub fn status(&self) -> Status {
        let progress = self.0.progress.lock();
        match progress.stage {
            Stage::Queued => Status::Queued,
            Stage::Submitted | Stage::Running => Status::Submitted,
            Stage::Complete => progress.error.clone().map_or(Status::Complete, Status::Failed),
        }
    }

    /// Calls `callback` once the command has reached `stage`: at once if it has, else on whichever thread sees it
    /// happen. The callback may enqueue. If it panics, the panic ends with it.
    pub fn on_status(&self, stage: Stage, callback: impl FnOnce(Status) + Send + 'static) {
        let listener = Listener::Call(self.clone(), Box::new(callback));
        let mut progress = self.0.progress.lock();
        if progress.stage < stage {
            progress.listeners.push((stage, listener));
        } else {
            drop(progress);
            Aftermath::of(listener).run();
        }
    }

    /// The command's times, once it has succeeded on a queue with [profiling](crate::QueueOptions::profiling).
    pub fn times(&self) -> Option<Times> {
        let progress = self.0.progress.lock();
        progress.times.as_deref().copied().filter(|_| progress.stage == Stage::Complete && progress.error.is_none())
    }

    pub(super) fn has_ended(&self) -> bool {
        self.0.progress.lock().stage == Stage::Complete
    }

    pub(super) fn error(&self) -> Option<Error> {
        self.0.progress.lock().error.clone()
    }

    pub(super) fn record_time(&self, record: impl FnOnce(&mut Times)) {
        self.0.progress.lock().times.as_deref_mut().map(record);
    }

    /// Lets `command` go ahead if this event has ended or precedes it on the same device; else keeps it until then.
    pub(super) fn admit(&self, command: Box<Command>) -> Readiness {
        let mut progress = self.0.progress.lock();
        let same_device = |(gpu, _): &(Weak<Gpu>, u64)| gpu.as_ptr() == Arc::as_ptr(command.gpu());
        if progress.stage == Stage::Complete || progress.batch.as_ref().is_some_and(same_device) {
            return Readiness::Met(command, progress.error.clone());
        }
        let next = if progress.stage == Stage::Queued { Stage::Submitted } else { Stage::Complete };
        progress.listeners.push((next, Listener::Resume(command)));
        Readiness::Parked
    }

    pub(super) fn submit(&self, gpu: &Arc<Gpu>, serial: u64, doom: Option<Error>, aftermath: &mut Aftermath) {
        let mut progress = self.0.progress.lock();
        progress.batch = Some((Arc::downgrade(gpu), serial));
        progress.error = doom;
        self.advance(&mut progress, Stage::Submitted, aftermath);
    }

    /// Ends the event, unless it has ended already.
    pub(super) fn end(&self, outcome: Result<()>, aftermath: &mut Aftermath) -> bool {
        let mut progress = self.0.progress.lock();
        if progress.stage == Stage::Complete {
            return false;
        }
        progress.batch = None;
        progress.error = outcome.err();
        if let Some(times) = &mut progress.times {
            times.started = times.started.max(times.submitted);
            times.ended = times.ended.max(times.started);
        }
        self.advance(&mut progress, Stage::Complete, aftermath);
        true
    }

    fn advance(&self, progress: &mut Progress, stage: Stage, aftermath: &mut Aftermath) {
        progress.stage = stage;
        if !progress.listeners.is_empty() {
            progress.listeners.sort_by_key(|(awaited, _)| *awaited);
            let due = progress.listeners.partition_point(|(awaited, _)| *awaited <= stage);
            progress.listeners.drain(..due).for_each(|(_, listener)| aftermath.notify(listener));
        }
        self.0.advanced.notify_all();
    }
}

impl Future for Event {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, task: &mut std::task::Context<'_>) -> Poll<Result<()>> {
        let mut progress = self.0.progress.lock();
        if progress.stage == Stage::Complete {
            return Poll::Ready(progress.error.clone().map_or(Ok(()), Err));
        }
        let wakes_task = |(_, listener): &(Stage, Listener)| match listener {
            Listener::Wake(waker) => waker.will_wake(task.waker()),
            _ => false,
        };
        if !progress.listeners.iter().any(wakes_task) {
            progress.listeners.push((Stage::Complete, Listener::Wake(task.waker().clone())));
        }
        Poll::Pending
    }
}

/// An event that the host ends. Dropping it unset fails it, so that nothing waits for ever.
#[derive(Clone)]
pub struct UserEvent(Arc<Unset>);
handle!(UserEvent.0);

struct Unset(Event);

impl Context {
    /// A new user event.
    pub fn user_event(&self) -> UserEvent {
        UserEvent(Arc::new(Unset(Event::new(Stage::Submitted, false))))
    }
}

impl UserEvent {
    /// The event, for wait lists.
    pub fn event(&self) -> Event {
        self.0.0.clone()
    }

    /// Lets the commands that wait for it run.
    pub fn complete(&self) -> Result<()> {
        self.0.set(Ok(()))
    }

    /// Fails it, and the commands that wait for it, with [`Error::Cancelled`].
    pub fn fail(&self, code: i32) -> Result<()> {
        self.0.set(Err(Error::Cancelled { code }))
    }
}

impl Unset {
    fn set(&self, outcome: Result<()>) -> Result<()> {
        let mut aftermath = Aftermath::default();
        let was_unset = self.0.end(outcome, &mut aftermath);
        aftermath.run();
        if was_unset { Ok(()) } else { Err(Error::AlreadySet) }
    }
}

impl Drop for Unset {
    fn drop(&mut self) {
        let _ = self.set(Err(Error::Abandoned));
    }
}

/// Runs a user's code, whose panic must not take a device's thread or a half-finished batch with it.
pub(super) fn call_back(callback: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(callback)).is_err() {
        log::error!("a callback panicked");
    }
}

/// Callbacks that run, the latest first, when their owner is dropped.
#[derive(Default)]
pub(super) struct Destructors(Mutex<Vec<Box<dyn FnOnce() + Send>>>);

impl Destructors {
    pub fn push(&self, callback: impl FnOnce() + Send + 'static) {
        self.0.lock().push(Box::new(callback));
    }
}

impl Drop for Destructors {
    fn drop(&mut self) {
        self.0.get_mut().drain(..).rev().for_each(call_back);
    }
}
