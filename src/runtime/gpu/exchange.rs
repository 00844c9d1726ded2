//! Encoding transfers between the host and a device.
//!
//! Where the two share their memory and no work in flight uses the buffer, the host copies straight into or out of it.
//! Everything else goes through [staging](super::staging) chunks, in the batch's order.

use std::ops::Range;
use std::sync::Arc;

use wgpu::MapMode;

use super::batch::Encoder;
use super::staging::{Chunk, MapRequest};
use super::timeline::Download;
use super::{Gpu, STAGING_BYTES, Storage};
use crate::Result;
use crate::runtime::command::{Aftermath, HostSink, HostSource};
use crate::runtime::memory::intersect;
use crate::runtime::rect::Block;

impl Encoder<'_> {
    /// Packs the block's rows into `range`, which is whole words.
    pub fn upload(&mut self, source: HostSource, block: &Block, to: &Storage, range: Range<u64>) -> Result<()> {
        let addresses = addresses((*source.lock()).as_ref(), block);
        self.await_arrivals(&addresses);
        let gpu = self.gpu;
        let pack = |buffer: &wgpu::Buffer, place: Range<u64>, skip: usize| {
            let mut view = buffer.get_mapped_range_mut(place).map_err(|error| gpu.lose(error.to_string()))?;
            gpu.copiers.pack((*source.lock()).as_ref(), block, view.slice(skip..));
            Ok(())
        };
        if self.reaches(to, MapMode::Write) {
            gpu.with_mapping(to.raw(), MapMode::Write, range, |place, skip| pack(to.raw(), place, skip))?;
        } else {
            self.operation(&[to]);
            let (chunk, place) = self.stage(MapMode::Write, range.end - range.start)?;
            let buffer = self.batch.open.contents.chunks[chunk].buffer.clone();
            pack(&buffer, place.clone(), 0)?;
            let encoder = self.batch.open.encoder(&gpu.raw);
            encoder.copy_buffer_to_buffer(&buffer, place.start, to.raw(), range.start, range.end - range.start);
        }
        self.aftermath.release(source);
        Ok(())
    }

    /// Unpacks `range` into the block's rows, now or when the batch retires.
    pub fn download(&mut self, from: &Storage, range: Range<u64>, sink: HostSink, block: Block) -> Result<()> {
        let addresses = addresses((*sink.lock()).as_mut(), &block);
        if self.reaches(from, MapMode::Read) {
            self.await_arrivals(&addresses);
            let unpack = |place, skip| self.gpu.deliver(from.raw(), &Download { place, skip, sink, block });
            return self.gpu.with_mapping(from.raw(), MapMode::Read, range, unpack);
        }
        let words = range.start / 4 * 4..range.end.next_multiple_of(4);
        self.operation(&[from]);
        let (chunk, place) = self.stage(MapMode::Read, words.end - words.start)?;
        let buffer = self.batch.open.contents.chunks[chunk].buffer.clone();
        let encoder = self.batch.open.encoder(&self.gpu.raw);
        encoder.copy_buffer_to_buffer(from.raw(), words.start, &buffer, place.start, words.end - words.start);

        let (retired, serial) = (self.gpu.timeline.retired(), self.batch.serial());
        self.batch.arriving.retain(|(_, serial)| *serial > retired);
        self.batch.arriving.push((addresses, serial));
        let skip = (range.start - words.start) as usize;
        self.batch.open.contents.downloads.push((chunk, Download { place, skip, sink, block }));
        Ok(())
    }

    /// Whether the host can use the buffer itself, now.
    fn reaches(&self, storage: &Storage, mode: MapMode) -> bool {
        storage.is_mappable(mode) && !self.timed && storage.last_use() <= self.gpu.timeline.retired()
    }

    /// A program may read into host memory and, with no wait between, use it in another transfer.
    fn await_arrivals(&mut self, addresses: &Range<usize>) {
        let last = self.batch.arriving.iter().rfind(|(arriving, _)| intersect(arriving, addresses));
        if let Some(&(_, serial)) = last.filter(|(_, serial)| *serial > self.gpu.timeline.retired()) {
            self.gpu.submit(self.batch);
            self.gpu.retire_through(serial, self.aftermath);
        }
    }

    /// Room in one of the batch's chunks: which one, and where.
    pub fn stage(&mut self, mode: MapMode, bytes: u64) -> Result<(usize, Range<u64>)> {
        self.batch.open.staged_bytes += bytes;
        let chunks: &mut Vec<Chunk> = &mut self.batch.open.contents.chunks;
        loop {
            let mut candidates = chunks.iter_mut().enumerate().rev().filter(|(_, chunk)| chunk.mode == mode);
            if let Some(found) = candidates.find_map(|(index, chunk)| Some((index, chunk.take(bytes)?))) {
                return Ok(found);
            }
            chunks.push(self.gpu.staging_chunk(mode, bytes)?);
        }
    }
}

impl Gpu {
    /// Maps an idle buffer around `range` while `copy` runs, which gets what is mapped and the bytes before `range`.
    fn with_mapping(
        &self,
        buffer: &wgpu::Buffer,
        mode: MapMode,
        range: Range<u64>,
        copy: impl FnOnce(Range<u64>, usize) -> Result<()>,
    ) -> Result<()> {
        /// Unmaps even if a user's `as_ref` panics, since wgpu refuses a batch that uses a mapped buffer.
        struct Mapped<'a>(&'a wgpu::Buffer);
        impl Drop for Mapped<'_> {
            fn drop(&mut self) {
                self.0.unmap();
            }
        }
        let skip = range.start % wgpu::MAP_ALIGNMENT;
        let place = range.start - skip..range.end.next_multiple_of(4);
        self.await_mapping(&MapRequest::new(buffer, mode, place.clone()))?;
        let _mapped = Mapped(buffer);
        copy(place, skip as usize)
    }

    /// Copies all of `from`, once this device's commands are done with it, into `to` on another device.
    pub fn carry(&self, from: &Storage, other: &Gpu, to: &Storage, aftermath: &mut Aftermath) -> Result<()> {
        let size = from.raw().size();
        for start in (0..size).step_by(STAGING_BYTES) {
            let range = start..size.min(start + STAGING_BYTES as u64);
            let block = Block::linear((range.end - start) as usize);
            let bytes = Arc::new(parking_lot::Mutex::new(vec![0u8; block.volume()]));
            self.encode_and_wait(aftermath, |encoder| encoder.download(from, range.clone(), bytes.clone(), block))?;
            other.encode_and_wait(aftermath, |encoder| encoder.upload(bytes, &block, to, range))?;
        }
        Ok(())
    }

    fn encode_and_wait(
        &self,
        aftermath: &mut Aftermath,
        encode: impl FnOnce(&mut Encoder) -> Result<()>,
    ) -> Result<()> {
        let mut batch = self.batch.lock();
        let first_serial = batch.serial();
        encode(&mut Encoder { gpu: self, batch: &mut batch, aftermath, timed: false })?;
        let serial = batch.serial();
        self.submit_and_unlock(batch);
        self.retire_through(serial, aftermath);
        self.timeline.outcome_since(first_serial)
    }
}

fn addresses(host: &[u8], block: &Block) -> Range<usize> {
    let (base, span) = (host.as_ptr().addr(), block.span());
    base + span.start..base + span.end
}
