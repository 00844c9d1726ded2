//! Recording when commands ran, and what the record says.

mod export;

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Weak};
use std::time::Duration;

use parking_lot::Mutex;

use super::{Context, Event, Times, platform};

/// Records every command that a context's queues enqueue while it lives.
///
/// ```
/// # let queue = wgcl::Context::best()?.queue();
/// let profiler = wgcl::Profiler::start(queue.context());
/// let buffer = queue.context().buffer::<f32>(1024)?;
/// queue.named("ones").fill(&buffer, 1.0)?;
/// queue.finish()?;
/// assert_eq!(profiler.trace().totals()[0].name, "ones");
/// # Ok::<(), wgcl::Error>(())
/// ```
pub struct Profiler(Arc<Recorder>);

impl Profiler {
    /// Starts to record.
    pub fn start(context: &Context) -> Self {
        let (recorder, recorders) = (Arc::<Recorder>::default(), context.recorders());
        recorders.attached.lock().push(Arc::downgrade(&recorder));
        recorders.any.store(true, Relaxed);
        Self(recorder)
    }

    /// The recorded commands that have succeeded so far.
    pub fn trace(&self) -> Trace {
        self.0.trace()
    }
}

#[derive(Default)]
pub(super) struct Recorder(Mutex<Record>);

#[derive(Default)]
struct Record {
    spans: Vec<Span>,
    /// Commands that had not ended when last looked at, each with a span that lacks its times.
    pending: Vec<(Event, Span)>,
}

impl Record {
    fn collect(&mut self) {
        let ended = self.pending.extract_if(.., |(event, _)| event.has_ended());
        self.spans.extend(ended.filter_map(|(event, span)| Some(Span { times: event.times()?, ..span })));
    }
}

impl Recorder {
    pub fn watch(&self, event: &Event, name: &str, queue: u32) {
        let mut record = self.0.lock();
        // Looking only when the list would grow keeps the cost of an enqueue constant on average.
        if record.pending.len() == record.pending.capacity() {
            record.collect();
            let waiting = record.pending.len();
            record.pending.reserve(waiting);
        }
        record.pending.push((event.clone(), Span { name: name.to_owned(), queue, times: Times::default() }));
    }

    fn trace(&self) -> Trace {
        let mut record = self.0.lock();
        record.collect();
        let mut spans = record.spans.clone();
        spans.sort_by_key(|span| span.times.started);
        Trace { spans }
    }
}

/// The recorder of the whole process and its file, if `WGCL_TRACE` names one.
static REQUESTED: LazyLock<Option<(Arc<Recorder>, String)>> =
    LazyLock::new(|| platform::setting("WGCL_TRACE").map(|path| (Arc::default(), path)));

/// The recorders that watch one context.
#[derive(Default)]
pub(super) struct Recorders {
    attached: Mutex<Vec<Weak<Recorder>>>,
    any: AtomicBool,
}

impl Recorders {
    pub fn active(&self) -> Vec<Arc<Recorder>> {
        let mut active: Vec<_> = REQUESTED.iter().map(|(recorder, _)| recorder.clone()).collect();
        if self.any.load(Relaxed) {
            let mut attached = self.attached.lock();
            attached.retain(|recorder| recorder.strong_count() > 0);
            active.extend(attached.iter().filter_map(Weak::upgrade));
        }
        active
    }
}

/// Writes the file that `WGCL_TRACE` names: an SVG timeline if it ends in `.svg`, else a Chrome trace.
pub(super) fn write_requested_trace() -> Result<(), String> {
    let Some((recorder, path)) = &*REQUESTED else { return Ok(()) };
    let trace = recorder.trace();
    let text = if path.to_lowercase().ends_with(".svg") { trace.to_svg() } else { trace.to_chrome_json() };
    std::fs::write(path, text).map_err(|error| format!("wgcl: cannot write the trace {path}: {error}\n"))
}

/// One command that ran.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Span {
    /// The queue's [label](crate::Queue::named), or else the name of the kernel, routine or transfer.
    pub name: String,
    /// A number that no other queue in the process has.
    pub queue: u32,
    /// When it ran.
    pub times: Times,
}

/// The commands that share a name.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Total {
    /// Their name.
    pub name: String,
    /// How many there were.
    pub count: usize,
    /// How long they ran in all.
    pub duration: Duration,
}

/// Commands that ran.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Trace {
    /// The commands, in order of their start.
    pub spans: Vec<Span>,
}

impl Trace {
    /// The time under each name, the longest first.
    pub fn totals(&self) -> Vec<Total> {
        let mut by_name = BTreeMap::<&str, (usize, Duration)>::new();
        for span in &self.spans {
            let (count, duration) = by_name.entry(&span.name).or_default();
            (*count, *duration) = (*count + 1, *duration + span.times.duration());
        }
        let total = |(name, (count, duration)): (&str, _)| Total { name: name.to_owned(), count, duration };
        let mut totals: Vec<Total> = by_name.into_iter().map(total).collect();
        totals.sort_by_key(|total| std::cmp::Reverse(total.duration));
        totals
    }

    /// How long two or more commands ran at once. One device runs its commands in turn, so this takes several.
    pub fn overlap(&self) -> Duration {
        let edges = self.spans.iter().flat_map(|span| [(span.times.started, 1), (span.times.ended, -1)]);
        let mut edges: Vec<(u64, i32)> = edges.collect();
        edges.sort_unstable();
        let (mut running, mut since, mut overlap) = (0, 0, 0);
        for (time, change) in edges {
            overlap += if running > 1 { time - since } else { 0 };
            (running, since) = (running + change, time);
        }
        Duration::from_nanos(overlap)
    }
}
