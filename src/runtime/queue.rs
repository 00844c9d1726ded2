//! A queue: a source of commands for one device, and the order among them.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use parking_lot::Mutex;
use smallvec::SmallVec;

use super::census::{Kind, Token};
use super::command::{Aftermath, Command, Step, Work};
use super::gpu::Gpu;
use super::{Context, Device, Event, Plan, Stage, handle};
use crate::{Error, Result};

/// How a queue behaves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct QueueOptions {
    /// Commands wait only for their wait lists and for barriers, rather than each for the one before.
    pub out_of_order: bool,
    /// Events record their [`Times`](crate::Times).
    pub profiling: bool,
}

/// Where commands are enqueued. Calls return at once unless they return data; the work starts without a flush.
///
/// Clones, and the handles that [`after`](Self::after) and [`named`](Self::named) return, are the same queue.
#[derive(Clone)]
pub struct Queue {
    state: Arc<QueueState>,
    wait_list: Vec<Event>,
    label: Option<Arc<str>>,
    rehearsing: bool,
    attachment: Option<Arc<dyn Any + Send + Sync>>,
}
handle!(Queue.state);

struct QueueState {
    origin: Arc<Origin>,
    options: QueueOptions,
    order: Mutex<Order>,
    _token: Token,
}

/// The part of a queue that its commands keep.
pub(super) struct Origin {
    pub context: Context,
    /// The device's position in the context.
    pub position: usize,
    /// Tells queues apart in traces.
    pub number: u32,
    /// The first failure since the last `finish`.
    failure: Mutex<Option<Error>>,
}

impl Origin {
    pub fn gpu(&self) -> &Arc<Gpu> {
        self.context.gpu(self.position)
    }

    pub fn note_failure(&self, error: &Error) {
        self.failure.lock().get_or_insert_with(|| error.clone());
    }
}

#[derive(Default)]
struct Order {
    /// The last barrier. In an in-order queue every command is one.
    barrier: Option<Event>,
    /// The commands since then, less some that have ended.
    unordered: Vec<Event>,
}

/// How a command is ordered within an out-of-order queue.
#[derive(Clone, Copy, Default)]
pub(super) struct Fence {
    after_all: bool,
    before_all: bool,
}

impl Queue {
    /// A queue on one of the context's devices.
    pub fn new(context: &Context, device: &Device, options: QueueOptions) -> Result<Self> {
        Ok(Self::on(context, context.position(device)?, options))
    }

    pub(super) fn on(context: &Context, position: usize, options: QueueOptions) -> Self {
        static MADE: AtomicU32 = AtomicU32::new(0);
        let number = MADE.fetch_add(1, Ordering::Relaxed);
        let origin = Arc::new(Origin { context: context.clone(), position, number, failure: Mutex::default() });
        let state = QueueState { origin, options, order: Mutex::default(), _token: Token::new(Kind::Queue) };
        Self { state: Arc::new(state), wait_list: Vec::new(), label: None, rehearsing: false, attachment: None }
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.state.origin.context
    }

    /// Its device.
    pub fn device(&self) -> &Device {
        self.gpu().device()
    }

    /// The options that it was made with.
    pub fn options(&self) -> QueueOptions {
        self.state.options
    }

    /// A handle whose commands also wait for `events`, and fail if one of them does.
    #[must_use]
    pub fn after(&self, events: &[Event]) -> Self {
        let mut queue = self.clone();
        queue.wait_list.extend_from_slice(events);
        queue
    }

    /// A handle whose commands a [`Profiler`](crate::Profiler) lists under `label`.
    #[must_use]
    pub fn named(&self, label: &str) -> Self {
        Self { label: Some(label.into()), ..self.clone() }
    }

    /// A handle whose commands are checked and compiled, but do not run: their events are complete from the start,
    /// and a read is refused. Making a program's calls on it, from any thread, spares their first real use the wait.
    #[must_use]
    pub fn rehearsal(&self) -> Self {
        Self { rehearsing: true, ..self.clone() }
    }

    /// A handle that carries settings for a layer above the runtime, in place of any that this one has.
    pub(crate) fn attach(&self, settings: Arc<dyn Any + Send + Sync>) -> Self {
        Self { attachment: Some(settings), ..self.clone() }
    }

    pub(crate) fn attached<T: Any>(&self) -> Option<&T> {
        self.attachment.as_deref()?.downcast_ref()
    }

    /// An event that ends after the wait list or, if there is none, after every earlier command.
    pub fn marker(&self) -> Result<Event> {
        self.enqueue("marker", Work::default(), Fence { after_all: self.wait_list.is_empty(), before_all: false })
    }

    /// A [marker](Self::marker) that every later command waits for.
    pub fn barrier(&self) -> Result<Event> {
        self.enqueue("barrier", Work::default(), Fence { after_all: self.wait_list.is_empty(), before_all: true })
    }

    /// Hands the device every command that is ready, now rather than in a moment.
    pub fn flush(&self) -> Result<()> {
        self.gpu().flush();
        self.gpu().check_alive()
    }

    /// Blocks until every command has ended. Returns the first failure since the last `finish`, if there was one.
    pub fn finish(&self) -> Result<()> {
        let order = self.state.order.lock();
        let pending: SmallVec<Event, 1> = order.barrier.iter().chain(&order.unordered).cloned().collect();
        drop(order);
        pending.iter().for_each(|event| drop(event.wait()));
        self.state.origin.failure.lock().take().map_or(Ok(()), Err)
    }

    /// Starts a command that traces list under `name`.
    pub(crate) fn plan<'a>(&'a self, name: &'a str) -> Plan<'a> {
        Plan::new(self, name)
    }

    pub(super) fn gpu(&self) -> &Arc<Gpu> {
        self.state.origin.gpu()
    }

    pub(super) fn position(&self) -> usize {
        self.state.origin.position
    }

    pub(super) fn enqueue(&self, name: &str, work: Work, fence: Fence) -> Result<Event> {
        self.gpu().check_alive()?;
        if self.rehearsing {
            let reads = work.epilogue.is_none() && work.steps.iter().any(|step| matches!(step, Step::Download { .. }));
            return if reads { Err(Error::Rehearsal) } else { Ok(Event::new(Stage::Complete, false)) };
        }
        let QueueState { origin, options, order, .. } = &*self.state;
        let recorders = self.context().recorders().active();
        let timed = options.profiling || !recorders.is_empty();
        let event = Event::new(Stage::Queued, timed);
        for recorder in recorders {
            recorder.watch(&event, self.label.as_deref().unwrap_or(name), origin.number);
        }

        let fence = if options.out_of_order { fence } else { Fence { after_all: true, before_all: true } };
        let predecessors = order.lock().insert(&event, fence);
        let (origin, wait_list) = (origin.clone(), self.wait_list.clone());
        let command =
            Command { origin, work, event: event.clone(), timed, predecessors, wait_list, admitted: 0, doom: None };
        let mut aftermath = Aftermath::default();
        Box::new(command).schedule(&mut aftermath);
        aftermath.run();
        Ok(event)
    }
}

impl Order {
    /// Adds a command, and returns the ones that it must follow.
    fn insert(&mut self, event: &Event, fence: Fence) -> SmallVec<Event, 1> {
        // Sweeping only when the list would grow keeps the cost of an enqueue constant on average.
        if self.unordered.len() == self.unordered.capacity() {
            self.unordered.retain(|event| !event.has_ended());
            self.unordered.reserve(self.unordered.len());
        }
        let mut predecessors: SmallVec<Event, 1> = self.barrier.iter().cloned().collect();
        if fence.after_all {
            predecessors.extend(self.unordered.drain(..));
        }
        match fence.before_all {
            true => self.barrier = Some(event.clone()),
            false => self.unordered.push(event.clone()),
        }
        predecessors
    }
}
