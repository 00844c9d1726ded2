//! Sealing the open batch and handing it to the driver.

use parking_lot::MutexGuard;
use wgpu::MapMode;

use super::Gpu;
use super::batch::{Batch, Recording};
use super::timeline::Submission;
use crate::runtime::Times;
use crate::runtime::command::Aftermath;

/// A batch on its way to the driver, which no later batch can overtake.
struct Sealed<'a> {
    recording: Recording,
    serial: u64,
    uniforms: Option<wgpu::Buffer>,
    _turn: MutexGuard<'a, ()>,
}

impl Gpu {
    /// Submits everything that has been encoded.
    pub fn flush(&self) {
        self.submit_and_unlock(self.batch.lock());
    }

    /// Blocks until the batch with this serial number has retired.
    pub fn wait(&self, serial: u64) {
        let batch = self.batch.lock();
        if serial > batch.sealed {
            self.submit_and_unlock(batch);
        } else {
            drop(batch);
            // Another thread may still be submitting it.
            drop(self.submission.lock());
        }
        let mut aftermath = Aftermath::default();
        self.retire_through(serial, &mut aftermath);
        aftermath.run();
    }

    /// Submits in the middle of a command, which keeps the batch locked.
    pub(super) fn submit(&self, batch: &mut Batch) {
        self.hand_over(self.seal(batch));
    }

    /// Submits, and lets other threads fill the next batch meanwhile.
    pub(super) fn submit_and_unlock(&self, mut batch: MutexGuard<'_, Batch>) {
        let sealed = self.seal(&mut batch);
        drop(batch);
        self.hand_over(sealed);
    }

    fn seal(&self, batch: &mut Batch) -> Option<Sealed<'_>> {
        let turn = self.submission.lock();
        if batch.open.is_empty() {
            return None;
        }
        self.resolve_timestamps(batch);
        batch.sealed += 1;
        let uniforms = batch.uniforms.as_ref().filter(|_| !batch.open.uniforms.is_empty());
        let uniforms = uniforms.map(|storage| storage.raw().clone());
        Some(Sealed { recording: std::mem::take(&mut batch.open), serial: batch.sealed, uniforms, _turn: turn })
    }

    fn hand_over(&self, sealed: Option<Sealed>) {
        let Some(Sealed { mut recording, serial, uniforms, _turn }) = sealed else { return };
        let mut contents = std::mem::take(&mut recording.contents);
        let submitted_at = Times::now();
        let submit = || {
            contents.chunks.iter().filter(|chunk| chunk.mode == MapMode::Write).for_each(|chunk| chunk.buffer.unmap());
            // wgpu runs this write after the earlier submissions and before this one.
            uniforms.inspect(|buffer| self.queue.write_buffer(buffer, 0, &recording.uniforms));
            let index = self.queue.submit(recording.finish())?;
            contents.chunks.iter_mut().for_each(|chunk| chunk.request_mapping());
            Some(index)
        };
        let index = self.guarded(|| "a batch of commands".to_owned(), submit);
        let index = index.and_then(|index| index.ok_or_else(|| self.lose("it refused a submission".to_owned())));
        self.timeline.push(Submission { serial, index, submitted_at, contents });
    }
}
