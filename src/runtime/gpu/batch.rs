//! Encoding commands into the open batch. Consecutive dispatches share one compute pass.

use std::ops::Range;
use std::sync::Arc;

use smallvec::SmallVec;
use wgpu::MapMode;

use super::staging::{self, Chunk};
use super::storage::Bound;
use super::timeline::{Contents, Download};
use super::timestamps::{Edge, Queries};
use super::{Gpu, STAGING_BYTES, SlotKind, Storage, panic_message};
use crate::runtime::command::{Aftermath, Command, Dispatch, HostSink, HostSource, Step, Work};
use crate::runtime::memory::{Memory, intersect};
use crate::runtime::rect::Block;
use crate::runtime::{Region, Times};
use crate::{Error, Result};

/// A submit costs as much as seven dispatches, so a batch takes many; Metal allows only so many passes.
pub(super) const MAX_OPERATIONS: usize = 256;
/// About 50 µs of the lightest work on a large GPU: more than a submit costs, so a hungry device need not wait.
const AMPLE_GROUPS: u64 = 16_384;
/// Drivers time each submission, so one holds only so many large steps.
const MAX_GROUPS: u64 = 16 * AMPLE_GROUPS;
/// The words of a batch's dispatches, where they do not fit the immediates.
const UNIFORM_BYTES: u64 = 128 << 10;
/// Every device accepts uniform offsets that are multiples of this.
const UNIFORM_ALIGNMENT: usize = 256;

#[derive(Default)]
pub(super) struct Batch {
    /// How many batches have been sealed. The open one has the next serial number.
    pub sealed: u64,
    pub open: Recording,
    scratch: Vec<Option<Arc<Storage>>>,
    pub uniforms: Option<Arc<Storage>>,
    pub queries: Option<Queries>,
    /// The addresses that unfinished downloads will write, each with its batch's serial number.
    arriving: Vec<(Range<usize>, u64)>,
}

#[derive(Default)]
pub(super) struct Recording {
    /// Declared first because a pass must end before its encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    pub uniforms: Vec<u8>,
    pub contents: Contents,
    operations: usize,
    groups: u64,
    staged_bytes: u64,
}

impl Recording {
    pub fn is_empty(&self) -> bool {
        self.operations == 0
    }

    fn is_full(&self) -> bool {
        self.operations >= MAX_OPERATIONS || self.groups >= MAX_GROUPS || self.staged_bytes >= STAGING_BYTES as u64 / 2
    }

    /// The encoder, with no pass open.
    pub fn encoder(&mut self, device: &wgpu::Device) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        self.encoder.get_or_insert_with(|| device.create_command_encoder(&Default::default()))
    }

    pub fn begin_pass(&mut self, device: &wgpu::Device, descriptor: &wgpu::ComputePassDescriptor) {
        self.pass = Some(self.encoder(device).begin_compute_pass(descriptor).forget_lifetime());
    }

    pub fn finish(&mut self) -> Option<wgpu::CommandBuffer> {
        self.pass = None;
        self.encoder.take().map(wgpu::CommandEncoder::finish)
    }
}

impl Batch {
    pub fn serial(&self) -> u64 {
        self.sealed + 1
    }

    pub fn release_scratch(&mut self) {
        self.scratch.clear();
    }
}

/// The batch while one command goes into it.
pub(super) struct Encoder<'a> {
    pub gpu: &'a Gpu,
    pub batch: &'a mut Batch,
    aftermath: &'a mut Aftermath,
}

impl Gpu {
    /// Gives a command its place in the device's order. A doomed command gets one too, and so ends in its turn.
    pub fn encode(self: &Arc<Self>, mut command: Box<Command>, aftermath: &mut Aftermath) {
        let mut batch = self.batch.lock();
        let first_serial = batch.serial();
        if command.doom.is_none() {
            let mut encoder = Encoder { gpu: self, batch: &mut batch, aftermath };
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| encoder.command(&mut command)));
            let panicked =
                |panic: Box<_>| Error::Driver { what: "a command".to_owned(), reason: panic_message(&*panic) };
            command.doom = outcome.map_err(panicked).and_then(|encoded| encoded).err();
        }
        command.event.submit(self, batch.serial(), command.doom.clone(), aftermath);
        // Without timestamps, a command is timed from the host, so it needs a submission of its own.
        let alone = command.timed && batch.queries.is_none();
        batch.open.operations += usize::from(command.work.steps.is_empty() || batch.open.is_empty());
        batch.open.contents.commands.push((first_serial, command));
        if alone || batch.open.is_full() || (batch.open.groups >= AMPLE_GROUPS && self.timeline.is_hungry()) {
            self.submit_and_unlock(batch);
            self.throttle(aftermath);
        } else {
            drop(batch);
        }
        self.worker.wake();
    }

    /// Copies all of `from`, once this device's commands are done with it, into `to` on another device.
    pub fn carry(&self, from: &Storage, other: &Gpu, to: &Storage, aftermath: &mut Aftermath) -> Result<()> {
        let size = from.raw().size();
        for start in (0..size).step_by(STAGING_BYTES) {
            let range = start..size.min(start + STAGING_BYTES as u64);
            let block = Block::linear((range.end - start) as usize);
            let bytes = Arc::new(parking_lot::Mutex::new(vec![0u8; block.volume()]));
            self.encode_and_wait(aftermath, |encoder| {
                encoder.download(from.raw(), range.clone(), bytes.clone(), block)
            })?;
            other.encode_and_wait(aftermath, |encoder| encoder.upload(bytes, &block, to.raw(), range))?;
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
        encode(&mut Encoder { gpu: self, batch: &mut batch, aftermath })?;
        let serial = batch.serial();
        self.submit_and_unlock(batch);
        self.retire_through(serial, aftermath);
        self.timeline.outcome_since(first_serial)
    }
}

impl Encoder<'_> {
    fn command(&mut self, command: &mut Command) -> Result<()> {
        self.gpu.check_alive()?;
        let Work { steps, scratch, .. } = &mut command.work;
        self.reserve_scratch(scratch)?;
        if command.timed {
            command.event.record_time(|times| times.submitted = Times::now());
            self.timestamp(&command.event, Edge::Start)?;
        }
        for step in steps {
            self.step(step)?;
        }
        if command.timed { self.timestamp(&command.event, Edge::End) } else { Ok(()) }
    }

    fn step(&mut self, step: &mut Step) -> Result<()> {
        match step {
            Step::Dispatch(dispatch) => self.dispatch(dispatch)?,
            Step::Copy { from, to } => {
                let (source, destination) = (self.storage(from), self.storage(to));
                self.operation().copy_buffer_to_buffer(
                    source.raw(),
                    from.offset(),
                    destination.raw(),
                    to.offset(),
                    to.len(),
                );
                self.batch.open.groups += (to.len() / 4096).min(AMPLE_GROUPS);
            }
            Step::Clear(region) => {
                let storage = self.storage(region);
                self.operation().clear_buffer(storage.raw(), region.offset(), Some(region.len()));
                self.batch.open.groups += (region.len() / 4096).min(AMPLE_GROUPS);
            }
            Step::Upload { source, block, to } => {
                let storage = self.storage(to);
                source.take().map_or(Ok(()), |source| self.upload(source, block, storage.raw(), to.range()))?;
            }
            Step::Download { from, sink, block } => {
                self.download(self.storage(from).raw(), from.range(), sink.clone(), *block)?;
            }
            Step::Checkpoint => self.submit(),
        }
        Ok(())
    }

    fn submit(&mut self) {
        self.gpu.submit(self.batch);
        self.gpu.throttle(self.aftermath);
    }

    /// Counts one more operation, in a new batch if this one is full.
    pub fn make_room(&mut self) {
        if self.batch.open.is_full() {
            self.submit();
        }
        self.batch.open.operations += 1;
    }

    fn operation(&mut self) -> &mut wgpu::CommandEncoder {
        self.make_room();
        self.batch.open.encoder(&self.gpu.raw)
    }

    fn reserve_scratch(&mut self, sizes: &[u64]) -> Result<()> {
        let slots = &mut self.batch.scratch;
        slots.resize(slots.len().max(sizes.len()), None);
        for (slot, &bytes) in slots.iter_mut().zip(sizes) {
            if slot.as_ref().is_none_or(|storage| storage.raw().size() < bytes) {
                *slot = None;
                // Some slack keeps slowly growing sizes from allocating every time.
                let roomy = bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(4096));
                *slot = Some(Arc::new(self.gpu.allocate(roomy.min(self.gpu.device.max_buffer_bytes()))?));
            }
        }
        Ok(())
    }

    fn storage(&self, region: &Region) -> Arc<Storage> {
        match &region.memory {
            Memory::Allocation(allocation) => allocation.storage(),
            Memory::Scratch(slot) => self.batch.scratch[*slot].clone().expect("scratch is reserved before the steps"),
        }
    }

    fn dispatch(&mut self, dispatch: &mut Dispatch) -> Result<()> {
        let limit = self.gpu.device.capabilities().max_groups_per_axis;
        let groups = dispatch.groups;
        let starts = |axis: usize| (0..groups[axis]).step_by(limit as usize);
        for z in starts(2) {
            for y in starts(1) {
                for x in starts(0) {
                    let base = [x, y, z];
                    for (word, start) in dispatch.pipeline.group_base.into_iter().zip(base) {
                        word.into_iter().for_each(|word| dispatch.words[word] = start);
                    }
                    self.dispatch_piece(dispatch, [0, 1, 2].map(|axis| limit.min(groups[axis] - base[axis])))?;
                }
            }
        }
        // Counted last, so that the pieces of one grid stay in one submission.
        let total = groups.iter().fold(1u64, |total, &count| total.saturating_mul(count.into()));
        self.batch.open.groups += total.min(AMPLE_GROUPS);
        Ok(())
    }

    fn dispatch_piece(&mut self, dispatch: &Dispatch, [x, y, z]: [u32; 3]) -> Result<()> {
        let Dispatch { pipeline, bindings, words, .. } = dispatch;
        let words: &[u8] = bytemuck::cast_slice(words);
        let words_size = words.len().next_multiple_of(16) as u64;
        if self.batch.open.uniforms.len() as u64 + words_size > UNIFORM_BYTES {
            self.submit();
        }
        self.make_room();

        let alignment = u64::from(self.gpu.device.capabilities().binding_alignment);
        let mut dynamic_offset = None;
        let mut groups = SmallVec::<[wgpu::BindGroup; 1]>::new();
        for (group, layout) in (0..).zip(&pipeline.groups) {
            let mut entries = SmallVec::<[Bound; 5]>::new();
            for (position, slot) in pipeline.slots.iter().enumerate().filter(|(_, slot)| slot.group == group) {
                let (storage, offset, size) = if slot.kind == SlotKind::Words {
                    dynamic_offset = Some(self.batch.open.uniforms.len() as u32);
                    (self.stage_words(words)?, 0, words_size)
                } else {
                    let region = &bindings[position].0;
                    let (storage, unit) = (self.storage(region), pipeline.binding_unit);
                    // An empty region at the very end of its allocation still needs something to bind.
                    let start = region.offset().min(storage.raw().size() - 1) / alignment * alignment;
                    (storage, start, (region.range().end - start).max(1).next_multiple_of(unit))
                };
                entries.push(Bound { binding: slot.binding, storage, offset, size });
            }
            groups.push(self.gpu.bind_group(layout, &entries)?);
        }

        let open = &mut self.batch.open;
        if open.pass.is_none() {
            open.begin_pass(&self.gpu.raw, &Default::default());
        }
        let pass = open.pass.as_mut().expect("a pass has just been begun");
        pass.set_pipeline(&pipeline.raw);
        (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, dynamic_offset.as_slice()));
        if dynamic_offset.is_none() && !words.is_empty() {
            pass.set_immediates(0, words);
        }
        pass.dispatch_workgroups(x, y, z);
        Ok(())
    }

    /// Adds words to those that are written to the one uniform buffer just ahead of this batch.
    fn stage_words(&mut self, words: &[u8]) -> Result<Arc<Storage>> {
        let staged = &mut self.batch.open.uniforms;
        staged.extend_from_slice(words);
        staged.resize(staged.len().next_multiple_of(UNIFORM_ALIGNMENT), 0);
        match &self.batch.uniforms {
            Some(storage) => Ok(storage.clone()),
            None => Ok(self.batch.uniforms.insert(Arc::new(self.gpu.allocate(UNIFORM_BYTES)?)).clone()),
        }
    }

    fn upload(&mut self, source: HostSource, block: &Block, to: &wgpu::Buffer, range: Range<u64>) -> Result<()> {
        let addresses = addresses((*source.lock()).as_ref(), block);
        self.await_arrivals(&addresses);
        self.make_room();
        let (chunk, place) = self.stage(MapMode::Write, range.end - range.start)?;
        let buffer = self.batch.open.contents.chunks[chunk].buffer.clone();
        let mut view = buffer.get_mapped_range_mut(place.clone()).map_err(|error| self.gpu.lose(error.to_string()))?;
        staging::pack((*source.lock()).as_ref(), block, view.slice(..));
        let encoder = self.batch.open.encoder(&self.gpu.raw);
        encoder.copy_buffer_to_buffer(&buffer, place.start, to, range.start, range.end - range.start);
        self.aftermath.release(source);
        Ok(())
    }

    fn download(&mut self, from: &wgpu::Buffer, range: Range<u64>, sink: HostSink, block: Block) -> Result<()> {
        let words = range.start / 4 * 4..range.end.next_multiple_of(4);
        self.make_room();
        let (chunk, place) = self.stage(MapMode::Read, words.end - words.start)?;
        let buffer = self.batch.open.contents.chunks[chunk].buffer.clone();
        let encoder = self.batch.open.encoder(&self.gpu.raw);
        encoder.copy_buffer_to_buffer(from, words.start, &buffer, place.start, words.end - words.start);

        let (retired, serial) = (self.gpu.timeline.retired(), self.batch.serial());
        self.batch.arriving.retain(|(_, serial)| *serial > retired);
        self.batch.arriving.push((addresses((*sink.lock()).as_mut(), &block), serial));
        let skip = (range.start - words.start) as usize;
        self.batch.open.contents.downloads.push(Download { chunk, place, skip, sink, block });
        Ok(())
    }

    /// A program may read into host memory and, with no wait between, write from it.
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

fn addresses(host: &[u8], block: &Block) -> Range<usize> {
    let (base, span) = (host.as_ptr().addr(), block.span());
    base + span.start..base + span.end
}
