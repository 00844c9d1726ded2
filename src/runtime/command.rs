//! A command as a value: its steps, its dependencies and its event, from the enqueue until it has ended.
//!
//! A device runs commands in the order in which they enter its batch. So a command may enter once each dependency has
//! either ended or entered the same device's batch; until then it is parked on that dependency's event.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use smallvec::SmallVec;
use wgcl_translate::signature::Access;

use super::event::{Listener, Readiness, call_back};
use super::gpu::{Gpu, Pipeline};
use super::queue::Origin;
use super::rect::Block;
use super::{Event, Region};
use crate::{Error, Result};

/// Host memory that a command reads when it enters the batch.
pub(super) type HostSource = Arc<Mutex<dyn AsRef<[u8]> + Send>>;
/// Host memory that a command writes just before it ends.
pub(super) type HostSink = Arc<Mutex<dyn AsMut<[u8]> + Send>>;

/// One thing that a device can do directly. The regions of copies, clears and uploads are whole 4-byte words.
#[allow(clippy::large_enum_variant, reason = "dispatches are the common case, and a box would cost each an allocation")]
pub(super) enum Step {
    Dispatch(Dispatch),
    /// Between different allocations.
    Copy {
        from: Region,
        to: Region,
    },
    Clear(Region),
    /// Packs the block's rows into the start of `to`. The source is let go once it has been read.
    Upload {
        source: Option<HostSource>,
        block: Block,
        to: Region,
    },
    /// Unpacks the start of `from` into the block's rows.
    Download {
        from: Region,
        sink: HostSink,
        block: Block,
    },
    /// Ends the submission, so that a watchdog sees progress.
    Checkpoint,
}

pub(super) struct Dispatch {
    pub pipeline: Arc<Pipeline>,
    /// One for each of the pipeline's slots.
    pub bindings: SmallVec<(Region, Access), 4>,
    pub words: SmallVec<u32, 32>,
    pub groups: [u32; 3],
}

impl Step {
    pub fn for_each_region(&self, mut visit: impl FnMut(&Region, Access)) {
        match self {
            Self::Dispatch(dispatch) => dispatch.bindings.iter().for_each(|(region, access)| visit(region, *access)),
            Self::Copy { from, to } => {
                visit(from, Access::Read);
                visit(to, Access::Write);
            }
            Self::Clear(to) | Self::Upload { to, .. } => visit(to, Access::Write),
            Self::Download { from, .. } => visit(from, Access::Read),
            Self::Checkpoint => {}
        }
    }
}

/// What a command does, apart from when.
#[derive(Default)]
pub(super) struct Work {
    pub steps: SmallVec<Step, 1>,
    /// The size of each scratch slot.
    pub scratch: SmallVec<u64, 2>,
    /// Memory that must be on the device although no step uses it.
    pub resident: Vec<Region>,
    /// Memory of which every byte is replaced, so that earlier failures to write it no longer matter.
    pub replaces: Option<Region>,
    /// Runs on the host after the steps, and may fail the command.
    pub epilogue: Option<Box<dyn FnOnce() -> Result<()> + Send>>,
}

pub(super) struct Command {
    pub origin: Arc<Origin>,
    pub work: Work,
    pub event: Event,
    pub timed: bool,
    /// Commands that only have to come first. Each is dropped once it is known to.
    pub predecessors: SmallVec<Event, 1>,
    /// Commands that also have to succeed.
    pub wait_list: Vec<Event>,
    /// How much of the wait list has let the command pass.
    pub admitted: usize,
    /// Why the command will fail without running.
    pub doom: Option<Error>,
}

impl Command {
    pub fn gpu(&self) -> &Arc<Gpu> {
        self.origin.gpu()
    }

    /// Takes the command as far as its dependencies allow.
    pub fn schedule(mut self: Box<Self>, aftermath: &mut Aftermath) {
        while let Some(predecessor) = self.predecessors.last().cloned() {
            let Readiness::Met(command, _) = predecessor.admit(self) else { return };
            self = command;
            self.predecessors.pop();
        }
        while let Some(awaited) = self.wait_list.get(self.admitted).filter(|_| self.doom.is_none()).cloned() {
            let Readiness::Met(command, error) = awaited.admit(self) else { return };
            self = command;
            self.admitted += 1;
            self.doom = error.as_ref().map(dependency_failed);
        }

        let origin = self.origin.clone();
        let placement = origin.context.lock_placement();
        if placement.is_some() && self.doom.is_none() {
            self.doom = self.gather(aftermath).err();
        }
        origin.gpu().encode(self, aftermath);
    }

    /// Moves the command's memory to its device.
    fn gather(&self, aftermath: &mut Aftermath) -> Result<()> {
        let mut regions = self.work.resident.clone();
        self.for_each_region(|region, _| regions.push(region.clone()));
        let mut allocations = regions.iter().filter_map(Region::allocation);
        allocations.try_for_each(|allocation| allocation.move_to(self.origin.position, aftermath))
    }

    fn for_each_region(&self, mut visit: impl FnMut(&Region, Access)) {
        self.work.steps.iter().for_each(|step| step.for_each_region(&mut visit));
    }

    /// Ends the command, given what the device made of it.
    pub fn end(mut self: Box<Self>, on_device: Result<()>, aftermath: &mut Aftermath) {
        let epilogue = self.work.epilogue.take();
        let outcome = on_device.and_then(|()| self.check_inputs()).and_then(|()| epilogue.map_or(Ok(()), |run| run()));
        match (&outcome, &self.work.replaces) {
            (Err(error), _) => {
                self.for_each_region(|region, access| region.spoil_if(access.writes(), error));
                self.origin.note_failure(error);
            }
            (Ok(()), Some(replaced)) => replaced.restore(),
            (Ok(()), None) => {}
        }
        let event = self.event.clone();
        aftermath.discard(self);
        event.end(outcome, aftermath);
    }

    /// Whether what the command relied on held: a dependency ahead of it on the device can fail after admitting it.
    fn check_inputs(&self) -> Result<()> {
        let mut error = self.doom.clone();
        error = error.or_else(|| self.wait_list.iter().find_map(Event::error).as_ref().map(dependency_failed));
        self.for_each_region(|region, access| {
            if access.reads() && error.is_none() {
                error = region.spoiled_by().map(Error::Unwritten);
            }
        });
        error.map_or(Ok(()), Err)
    }
}

fn dependency_failed(error: &Error) -> Error {
    Error::DependencyFailed(Arc::new(error.root_cause().clone()))
}

/// The number of [`Aftermath`]s that hold ended commands.
static CLEANING_UP: AtomicUsize = AtomicUsize::new(0);

/// What is left to do once every lock is released, since it runs users' code or enqueues.
#[derive(Default)]
pub(super) struct Aftermath {
    /// Parked commands come first, so that a callback may wait for one of them.
    listeners: VecDeque<Listener>,
    #[allow(clippy::vec_box, reason = "the commands are boxed already, and large")]
    ended: Vec<Box<Command>>,
    spent: SmallVec<HostSource, 1>,
}

impl Aftermath {
    pub fn of(listener: Listener) -> Self {
        Self { listeners: [listener].into(), ..Self::default() }
    }

    pub fn notify(&mut self, listener: Listener) {
        match listener {
            Listener::Resume(_) => self.listeners.push_front(listener),
            _ => self.listeners.push_back(listener),
        }
    }

    /// Drops host memory that has been read, whose destructor is a user's code.
    pub fn release(&mut self, source: HostSource) {
        self.spent.push(source);
    }

    fn discard(&mut self, command: Box<Command>) {
        if self.ended.is_empty() {
            CLEANING_UP.fetch_add(1, Ordering::SeqCst);
        }
        self.ended.push(command);
    }

    /// Works through the list in a loop, so that a long chain of parked commands takes no stack.
    pub fn run(mut self) {
        loop {
            if !self.ended.is_empty() {
                self.ended.clear();
                CLEANING_UP.fetch_sub(1, Ordering::SeqCst);
            }
            match self.listeners.pop_front() {
                Some(Listener::Resume(command)) => command.schedule(&mut self),
                Some(Listener::Call(event, callback)) => call_back(|| callback(event.status())),
                Some(Listener::Wake(waker)) => call_back(|| waker.wake()),
                None => return,
            }
        }
    }
}

/// Gives other threads a moment to drop the commands that they have ended, so that counts of live objects are exact.
pub(super) fn await_clean_up() {
    let deadline = Instant::now() + Duration::from_secs(1);
    while CLEANING_UP.load(Ordering::SeqCst) > 0 && Instant::now() < deadline {
        std::thread::yield_now();
    }
}
