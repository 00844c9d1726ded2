//! Submissions in flight, and their retirement in order: downloads are delivered, then commands end.

use std::collections::VecDeque;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::pace::Workload;
use super::staging::{Chunk, MapRequest};
use super::timestamps::{Clock, Marks};
use super::{Gpu, STAGING_BYTES, panic_message};
use crate::runtime::Times;
use crate::runtime::command::{Aftermath, Command, HostSink};
use crate::runtime::rect::Block;
use crate::{Error, Result};

/// Past either limit, whoever enqueues waits for the device.
const MAX_SUBMISSIONS: usize = 32;
const MAX_STAGING_BYTES: u64 = 4 * STAGING_BYTES as u64;

/// How long a wait polls before it sleeps: waking again takes longer than a tiny command does.
const SPIN: Duration = Duration::from_micros(150);

/// What a batch owes the host.
#[derive(Default)]
pub(super) struct Contents {
    /// The commands that end here, each with the serial number of the batch in which it began.
    pub commands: Vec<(u64, Box<Command>)>,
    pub chunks: Vec<Chunk>,
    /// Each with the position of its chunk.
    pub downloads: Vec<(usize, Download)>,
    pub marks: Marks,
    pub workload: Workload,
}

pub(super) struct Download {
    pub place: Range<u64>,
    /// Bytes before the data, which came along to make whole words.
    pub skip: usize,
    pub sink: HostSink,
    pub block: Block,
}

pub(super) struct Submission {
    pub serial: u64,
    /// `None` where the device had nothing to do.
    pub index: Result<Option<wgpu::SubmissionIndex>>,
    pub mappings: Vec<MapRequest>,
    pub submitted_at: u64,
    pub contents: Contents,
}

#[derive(Default)]
pub(super) struct Timeline {
    in_flight: Mutex<VecDeque<Submission>>,
    retired: AtomicU64,
    retired_at: AtomicU64,
    /// Held while a submission retires, so that commands end in order.
    retirement: Mutex<Clock>,
    last_failure: Mutex<Option<(u64, Error)>>,
}

impl Timeline {
    pub fn push(&self, submission: Submission) {
        self.in_flight.lock().push_back(submission);
    }

    /// The serial number of the last batch whose downloads have been delivered.
    pub fn retired(&self) -> u64 {
        self.retired.load(Ordering::Acquire)
    }

    pub fn is_empty(&self) -> bool {
        self.in_flight.lock().is_empty()
    }

    /// Whether the device has nothing lined up after what it is running. Each submission costs an H100 18 µs of its
    /// own time, so while it is not hungry, work does better to gather.
    pub fn is_hungry(&self) -> bool {
        self.in_flight.lock().len() < 2
    }

    /// Whether every batch from `serial` on that has retired did so without error.
    pub fn outcome_since(&self, serial: u64) -> Result<()> {
        let failure = self.last_failure.lock();
        failure.as_ref().filter(|(failed, _)| *failed >= serial).map_or(Ok(()), |(_, error)| Err(error.clone()))
    }

    fn oldest(&self) -> Option<(u64, Result<Option<wgpu::SubmissionIndex>>)> {
        self.in_flight.lock().front().map(|submission| (submission.serial, submission.index.clone()))
    }
}

impl Gpu {
    /// Waits for, and retires, every submission up to `serial`.
    pub(super) fn retire_through(&self, serial: u64, aftermath: &mut Aftermath) {
        while self.retire_oldest(serial, None, aftermath) {}
        if self.timeline.retired() < serial {
            // Another thread has taken it, and is delivering its downloads.
            drop(self.timeline.retirement.lock());
        }
    }

    /// Retires the submissions that have finished.
    pub(super) fn retire_finished(&self, aftermath: &mut Aftermath) {
        while self.retire_oldest(u64::MAX, Some(Duration::ZERO), aftermath) {}
    }

    /// Waits until the work in flight is within its bounds.
    pub(super) fn throttle(&self, aftermath: &mut Aftermath) {
        let over = |in_flight: &VecDeque<Submission>| {
            let chunks = in_flight.iter().flat_map(|submission| &submission.contents.chunks);
            in_flight.len() > MAX_SUBMISSIONS || chunks.map(Chunk::bytes).sum::<u64>() > MAX_STAGING_BYTES
        };
        while over(&self.timeline.in_flight.lock()) {
            self.retire_oldest(u64::MAX, None, aftermath);
        }
    }

    /// Returns false if the oldest submission is later than `through`, or does not finish in time.
    fn retire_oldest(&self, through: u64, timeout: Option<Duration>, aftermath: &mut Aftermath) -> bool {
        let Some((serial, index)) = self.timeline.oldest().filter(|(serial, _)| *serial <= through) else {
            return false;
        };
        let finished = |index: Option<_>| index.map_or(Ok(true), |index| self.await_submission(&index, timeout));
        let outcome = match index.and_then(finished) {
            Ok(false) => return false,
            finished => finished.map(drop),
        };

        let mut clock = self.timeline.retirement.lock();
        let mut in_flight = self.timeline.in_flight.lock();
        let still_oldest = in_flight.front().is_some_and(|oldest| oldest.serial == serial);
        let Some(submission) = still_oldest.then(|| in_flight.pop_front()).flatten() else { return true };
        drop(in_flight);

        let Submission { submitted_at, mappings, contents, .. } = submission;
        let Contents { commands, chunks, downloads, marks, workload } = contents;
        let now = Times::now();
        let started_at = self.timeline.retired_at.swap(now, Ordering::Relaxed).max(submitted_at);
        let delivery = || {
            workload.took(Duration::from_nanos(now.saturating_sub(started_at)).as_secs_f64());
            mappings.iter().try_for_each(|request| self.await_mapping(request))?;
            downloads.iter().try_for_each(|(chunk, download)| self.deliver(&chunks[*chunk].buffer, download))?;
            clock.record(self, &marks, &chunks, submitted_at)?;
            chunks.into_iter().for_each(|chunk| self.staging.recycle(chunk));
            Ok(())
        };
        let panicked = |panic: Box<_>| Err(Error::Driver { what: "a read".to_owned(), reason: panic_message(&*panic) });
        if let Err(error) = outcome.and_then(|()| catch_unwind(AssertUnwindSafe(delivery)).unwrap_or_else(panicked)) {
            *self.timeline.last_failure.lock() = Some((serial, error));
        }
        self.timeline.retired.store(serial, Ordering::Release);
        for (first_serial, command) in commands {
            command.end(self.timeline.outcome_since(first_serial), aftermath);
        }
        true
    }

    fn await_submission(&self, index: &wgpu::SubmissionIndex, timeout: Option<Duration>) -> Result<bool> {
        // A software device needs the core that spinning would take.
        let spin_until = (timeout.is_none() && !self.device.is_software()).then(|| Instant::now() + SPIN);
        while spin_until.is_some_and(|deadline| Instant::now() < deadline) {
            if self.poll(Some(index.clone()), Some(Duration::ZERO))? {
                return Ok(true);
            }
        }
        self.poll(Some(index.clone()), timeout)
    }

    /// Whether a submission, or with `None` the latest, has finished in time.
    pub(super) fn poll(
        &self,
        submission_index: Option<wgpu::SubmissionIndex>,
        timeout: Option<Duration>,
    ) -> Result<bool> {
        self.check_alive()?;
        // wgpu panics here when the driver reports a lost device.
        match catch_unwind(AssertUnwindSafe(|| self.raw.poll(wgpu::PollType::Wait { submission_index, timeout }))) {
            Ok(Ok(_)) => self.check_alive().map(|()| true),
            Ok(Err(wgpu::PollError::Timeout)) => Ok(false),
            Ok(Err(error)) => Err(self.lose(error.to_string())),
            Err(panic) => Err(self.lose(panic_message(&*panic))),
        }
    }

    /// A mapping's callback runs on whichever thread polled first, which may not have got to it yet.
    pub(super) fn await_mapping(&self, request: &MapRequest) -> Result<()> {
        loop {
            match request.answer() {
                Some(true) => return Ok(()),
                Some(false) => return Err(self.lose("it refused to map memory".to_owned())),
                None => self.poll(None, Some(Duration::ZERO))?,
            };
            if request.answer().is_none() {
                std::thread::yield_now();
            }
        }
    }

    pub(super) fn view(&self, mapped: &wgpu::Buffer, place: Range<u64>) -> Result<wgpu::BufferView> {
        mapped.get_mapped_range(place).map_err(|error| self.lose(error.to_string()))
    }

    pub(super) fn deliver(&self, mapped: &wgpu::Buffer, download: &Download) -> Result<()> {
        let view = self.view(mapped, download.place.clone())?;
        self.copiers.unpack(&view[download.skip..], &download.block, (*download.sink.lock()).as_mut());
        Ok(())
    }
}
