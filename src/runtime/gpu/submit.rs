//! Sealing the open batch and handing it to the driver. Any thread may hand a sealed batch over, the oldest first.

use parking_lot::MutexGuard;
use wgpu::MapMode;

use super::Gpu;
use super::batch::{Batch, Recording};
use super::staging::Chunk;
use super::timeline::Submission;
use crate::runtime::Times;
use crate::runtime::command::Aftermath;

/// A batch on its way to the driver.
pub(super) struct Sealed {
    recording: Recording,
    serial: u64,
    inline_buffer: Option<wgpu::Buffer>,
}

impl Gpu {
    /// Submits everything that has been encoded.
    pub fn flush(&self) {
        self.submit_and_unlock(self.batch.lock());
    }

    /// Blocks until the batch with this serial number has retired.
    pub fn wait(&self, serial: u64) {
        self.worker.stand_back();
        let mut batch = self.batch.lock();
        if serial > batch.sealed {
            self.seal(&mut batch);
        }
        drop(batch);
        self.hand_over();
        let mut aftermath = Aftermath::default();
        self.retire_through(serial, &mut aftermath);
        aftermath.run();
    }

    /// Submits in the middle of a command, which keeps the batch locked.
    pub(super) fn submit(&self, batch: &mut Batch) {
        self.seal(batch);
        self.hand_over();
    }

    /// Submits, and lets other threads fill the next batch meanwhile.
    pub(super) fn submit_and_unlock(&self, mut batch: MutexGuard<'_, Batch>) {
        self.seal(&mut batch);
        drop(batch);
        self.hand_over();
    }

    /// Leaves the submission to the device's thread, unless that has fallen behind: wgpu does its checks and its
    /// recording then, and they are half of the cost of a tiny launch. Meanwhile this thread retires its earlier
    /// commands, whose memory and counts are in its own core's cache.
    pub(super) fn delegate_submission(&self, mut batch: MutexGuard<'_, Batch>, aftermath: &mut Aftermath) {
        let is_behind = self.has_sealed_batch();
        self.seal(&mut batch);
        drop(batch);
        if is_behind {
            self.hand_over()
        } else {
            self.worker.hurry()
        }
        self.retire_finished(aftermath);
    }

    fn seal(&self, batch: &mut Batch) {
        if batch.open.is_empty() {
            return;
        }
        self.resolve_timestamps(batch);
        batch.sealed += 1;
        let inline_buffer = batch.inline_buffer.as_ref().filter(|_| !batch.open.inlined.bytes.is_empty());
        let inline_buffer = inline_buffer.map(|storage| storage.raw().clone());
        let recording = std::mem::take(&mut batch.open);
        self.sealed.lock().push_back(Sealed { recording, serial: batch.sealed, inline_buffer });
    }

    pub(super) fn has_sealed_batch(&self) -> bool {
        !self.sealed.lock().is_empty()
    }

    /// Returns once every batch that was sealed before the call is on the timeline.
    pub(super) fn hand_over(&self) {
        let _turn = self.submission.lock();
        let waiting = std::mem::take(&mut *self.sealed.lock());
        waiting.into_iter().for_each(|sealed| self.timeline.push(self.submission_of(sealed)));
    }

    fn submission_of(&self, Sealed { mut recording, serial, inline_buffer }: Sealed) -> Submission {
        let (contents, submitted_at) = (std::mem::take(&mut recording.contents), Times::now());
        let mut mappings = Vec::new();
        let submit = || {
            let commands = recording.finish();
            if commands.is_none() && contents.chunks.is_empty() {
                return Ok(None);
            }
            contents.chunks.iter().filter(|chunk| chunk.mode == MapMode::Write).for_each(|chunk| chunk.buffer.unmap());
            // wgpu runs this write after the earlier submissions and before this one.
            inline_buffer.inspect(|buffer| self.queue.write_buffer(buffer, 0, &recording.inlined.bytes));
            let index = self.queue.submit(commands).ok_or("it refused a submission")?;
            mappings.extend(contents.chunks.iter().map(Chunk::request_mapping));
            Ok(Some(index))
        };
        let index = self.guarded(|| "a batch of commands".to_owned(), submit);
        let index = index.and_then(|index| index.map_err(|reason: &str| self.lose(reason.to_owned())));
        Submission { serial, index, mappings, submitted_at, contents }
    }
}
