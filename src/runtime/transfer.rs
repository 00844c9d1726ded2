//! Writes, reads, copies and fills at any byte offset and pitch.
//!
//! wgpu moves only whole words between different buffers. Everything else goes through one kernel, and through
//! scratch memory where one side is the host.

use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::Mutex;
use wgcl_translate::Capabilities;
use wgcl_translate::signature::Access;

use super::command::{HostSink, HostSource, Step};
use super::gpu::STAGING_BYTES;
use super::rect::{Block, for_each_piece};
use super::{Arguments, Buffer, Event, Extent, Plan, Queue, Rect, Region, Shader, trusted};
use crate::{Error, Result};

impl Queue {
    /// A new buffer that holds a copy of `data`, ready for every queue.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = self.context().buffer_on(self.position(), data.len())?;
        // Nothing else can know of the buffer yet, so the write need not wait its turn.
        Queue::on(self.context(), self.position(), Default::default()).write(&buffer, data)?;
        Ok(buffer)
    }

    /// Replaces the buffer's contents with `data`, which has the same length and may be reused at once.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, data: &[T]) -> Result<Event> {
        same_length("write", data.len(), buffer.len())?;
        let block = Block::linear(size_of_val(data));
        trusted::lend(bytemuck::cast_slice(data), |source| {
            self.transfer("write", |plan| plan.upload(&source, block, buffer.region(), block))
        })
    }

    /// Waits for the buffer's contents.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut data = host_vec(buffer.len())?;
        self.read_into(buffer, &mut data)?;
        Ok(data)
    }

    /// Waits for the buffer's contents, and puts them in `data`, which has the same length.
    pub fn read_into<T: Pod>(&self, buffer: &Buffer<T>, data: &mut [T]) -> Result<()> {
        same_length("read", buffer.len(), data.len())?;
        trusted::lend_mut(bytemuck::cast_slice_mut(data), |sink| self.read_whole(buffer.region(), &sink)?.wait())
    }

    /// Copies between buffers of one length that do not overlap.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<Event> {
        same_length("copy", from.len(), to.len())?;
        self.transfer("copy", |plan| plan.copy(from.region(), to.region()))
    }

    /// Sets every element to `value`.
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, value: T) -> Result<Event> {
        self.fill_rect(&buffer.bytes(), Rect::default(), bytemuck::bytes_of(&value), [buffer.bytes().len(), 1, 1])
    }

    /// Moves buffers to this queue's device ahead of their use.
    pub fn migrate<T>(&self, buffers: &[&Buffer<T>]) -> Result<Event> {
        self.transfer("migrate", |plan| {
            plan.work.resident = buffers.iter().map(|buffer| buffer.region().clone()).collect();
            plan.work.resident.iter().try_for_each(|region| plan.check(region, Access::Read))
        })
    }

    /// Writes a block of `host` to a block of `buffer`. `host` is read only once the wait list allows.
    pub fn write_rect(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        host: impl AsRef<[u8]> + Send + 'static,
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        let to = Block::new("the write", in_buffer, extent, buffer.len() as u64)?;
        let from = Block::new("the write's host memory", in_host, extent, host.as_ref().len() as u64)?;
        let source: HostSource = Arc::new(Mutex::new(host));
        self.transfer("write", |plan| plan.upload(&source, from, buffer.region(), to))
    }

    /// Reads a block of `buffer` into a block of `host`, without waiting. `host` is written before the event ends.
    pub fn read_rect(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        mut host: impl AsMut<[u8]> + Send + 'static,
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        let from = Block::new("the read", in_buffer, extent, buffer.len() as u64)?;
        let to = Block::new("the read's host memory", in_host, extent, host.as_mut().len() as u64)?;
        let sink: HostSink = Arc::new(Mutex::new(host));
        self.transfer("read", |plan| plan.download(buffer.region(), from, &sink, to))
    }

    /// Waits for a block of `buffer`, and puts it in a block of `host`.
    pub fn read_rect_into(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        host: &mut [u8],
        in_host: Rect,
        extent: Extent,
    ) -> Result<()> {
        let from = Block::new("the read", in_buffer, extent, buffer.len() as u64)?;
        let to = Block::new("the read's host memory", in_host, extent, host.len() as u64)?;
        trusted::lend_mut(host, |sink| {
            self.transfer("read", |plan| plan.download(buffer.region(), from, &sink, to))?.wait()
        })
    }

    /// Copies between two blocks that share no byte. They may lie in one buffer.
    pub fn copy_rect(
        &self,
        from: &Buffer<u8>,
        in_from: Rect,
        to: &Buffer<u8>,
        in_to: Rect,
        extent: Extent,
    ) -> Result<Event> {
        let source = Block::new("the copy's source", in_from, extent, from.len() as u64)?;
        let destination = Block::new("the copy's destination", in_to, extent, to.len() as u64)?;
        self.transfer("copy", |plan| plan.copy_block(from.region(), source, to.region(), destination))
    }

    /// Fills each row of a block with copies of `pattern`, whose length divides the row's.
    pub fn fill_rect(&self, buffer: &Buffer<u8>, in_buffer: Rect, pattern: &[u8], extent: Extent) -> Result<Event> {
        let block = Block::new("the fill", in_buffer, extent, buffer.len() as u64)?;
        if pattern.is_empty() || !extent[0].is_multiple_of(pattern.len()) {
            return Err(Error::Misaligned {
                what: "the fill's row",
                bytes: extent[0] as u64,
                unit: pattern.len() as u64,
            });
        }
        self.transfer("fill", |plan| plan.fill(buffer.region(), block, pattern))
    }

    pub(super) fn read_whole(&self, region: &Region, sink: &HostSink) -> Result<Event> {
        let block = Block::linear(region.len() as usize);
        self.transfer("read", |plan| plan.download(region, block, sink, block))
    }

    fn transfer(&self, name: &str, build: impl FnOnce(&mut Plan) -> Result<()>) -> Result<Event> {
        let mut plan = self.plan(name);
        build(&mut plan)?;
        plan.submit()
    }
}

fn same_length(what: &'static str, from: usize, to: usize) -> Result<()> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { what, from, to }) }
}

pub(super) fn host_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { what: format!("{len} elements on the host") })
}

/// The bytes of `region` from a block's first to its last.
fn spanned(region: &Region, block: &Block) -> Region {
    let span = block.span();
    region.slice(span.start as u64..span.end as u64)
}

impl Plan<'_> {
    /// Sets a region to zeros.
    pub fn clear(&mut self, region: &Region) -> Result<()> {
        self.fill(region, Block::linear(region.len() as usize), &[0])
    }

    /// Copies between regions of one length that do not overlap.
    pub fn copy(&mut self, from: &Region, to: &Region) -> Result<()> {
        let block = Block::linear(from.len() as usize);
        self.copy_block(from, block, to, block)
    }

    pub(super) fn upload(&mut self, source: &HostSource, from: Block, region: &Region, to: Block) -> Result<()> {
        self.note_replaced(region, &to);
        let mut packed = None;
        let window = self.window();
        let fits = |[_, to]: &[Block; 2]| to.volume() <= STAGING_BYTES && to.span().len() <= window;
        for_each_piece([from, to], &fits, &mut |[block, piece]| {
            let (source, target) = (Some(source.clone()), spanned(region, &piece));
            if let Some(to) = target.writable_words().filter(|_| piece.is_contiguous()) {
                return self.push(Step::Upload { source, block, to });
            }
            let scratch = self.packed_scratch(&mut packed, &to, &piece)?;
            self.push(Step::Upload { source, block, to: scratch.clone() })?;
            self.move_bytes(&scratch, Block::packed(piece.extent), &target, piece, 0)
        })
    }

    pub(super) fn download(&mut self, region: &Region, from: Block, sink: &HostSink, to: Block) -> Result<()> {
        let mut packed = None;
        let window = self.window();
        let fits = |[from, _]: &[Block; 2]| from.volume() <= STAGING_BYTES && from.span().len() <= window;
        for_each_piece([from, to], &fits, &mut |[piece, block]| {
            let mut bytes = spanned(region, &piece);
            if !piece.is_contiguous() {
                let scratch = self.packed_scratch(&mut packed, &from, &piece)?;
                self.move_bytes(&bytes, piece, &scratch, Block::packed(piece.extent), 0)?;
                bytes = scratch;
            }
            self.push(Step::Download { from: bytes, sink: sink.clone(), block })
        })
    }

    fn copy_block(&mut self, source: &Region, from: Block, destination: &Region, to: Block) -> Result<()> {
        let within_one = source.same_allocation(destination);
        let absolute =
            |region: &Region, block: Block| Block { offset: block.offset + region.offset() as usize, ..block };
        if within_one && absolute(source, from).overlaps(&absolute(destination, to)) {
            return Err(Error::Overlap);
        }
        self.note_replaced(destination, &to);
        if !within_one && from.is_contiguous() && to.is_contiguous() && from.volume() > 0 {
            let (from, to) = (spanned(source, &from), spanned(destination, &to));
            if [from.offset(), to.offset(), from.len()].iter().all(|bytes| bytes % 4 == 0) {
                return self.push(Step::Copy { from, to });
            }
        }
        let window = self.window();
        for_each_piece([from, to], &|pair| pair.iter().all(|block| block.span().len() <= window), &mut |[from, to]| {
            self.move_bytes(&spanned(source, &from), from, &spanned(destination, &to), to, 0)
        })
    }

    fn fill(&mut self, region: &Region, block: Block, pattern: &[u8]) -> Result<()> {
        if block.volume() == 0 {
            return Ok(());
        }
        self.note_replaced(region, &block);
        let words = spanned(region, &block).writable_words().filter(|_| block.is_contiguous());
        if let Some(words) = words.filter(|_| pattern.iter().all(|&byte| byte == 0)) {
            return self.push(Step::Clear(words));
        }
        // A period of whole words lets the kernel move words rather than bytes.
        let pattern = if pattern.len().is_multiple_of(4) { pattern.to_vec() } else { pattern.repeat(4) };
        let period = pattern.len();
        let source = self.constant(pattern)?;
        let repeated = Block { offset: 0, pitch: [1, 0, 0], extent: block.extent };
        let window = self.window();
        for_each_piece([repeated, block], &|[_, to]| to.span().len() <= window, &mut |[from, to]| {
            self.move_bytes(&source, from, &spanned(region, &to), to, period)
        })
    }

    /// Scratch memory that holds `bytes`.
    pub(super) fn constant(&mut self, bytes: Vec<u8>) -> Result<Region> {
        let block = Block::linear(bytes.len().next_multiple_of(4));
        let mut padded = bytes;
        padded.resize(block.volume(), 0);
        let scratch = self.scratch(block.volume() as u64)?;
        self.upload(&(Arc::new(Mutex::new(padded)) as HostSource), block, &scratch, block)?;
        Ok(scratch)
    }

    fn window(&self) -> usize {
        usize::try_from(self.capabilities().window_bytes()).unwrap_or(usize::MAX).min(1 << 30)
    }

    fn note_replaced(&mut self, region: &Region, block: &Block) {
        if block.is_contiguous() && region.allocation().is_some() {
            self.work.replaces = Some(spanned(region, block));
        }
    }

    /// Room for one piece of `whole` without its gaps, in a slot that all the pieces share.
    fn packed_scratch(&mut self, slot: &mut Option<Region>, whole: &Block, piece: &Block) -> Result<Region> {
        let words = |bytes: usize| bytes.next_multiple_of(4) as u64;
        let scratch = match slot {
            Some(scratch) => scratch,
            None => slot.insert(self.scratch(words(whole.volume().min(STAGING_BYTES)))?),
        };
        Ok(scratch.slice(0..words(piece.volume())))
    }

    /// Runs the kernel on blocks that start where their regions do. With a `period`, the source is a pattern, and
    /// `from.offset` is how far into it each row starts.
    fn move_bytes(
        &mut self,
        source: &Region,
        from: Block,
        destination: &Region,
        to: Block,
        period: usize,
    ) -> Result<()> {
        let [width, rows, slices] = to.extent;
        let on_words = [destination.offset() as usize, to.pitch[1], to.pitch[2]].iter().all(|bytes| bytes % 4 == 0);
        let row_words = (width + if on_words { 0 } else { 3 }).div_ceil(4);
        let mut arguments = Arguments::new();
        arguments.read("source", "u32", source);
        arguments.operand("destination", "atomic<u32>", destination, Access::Write);
        for (name, value) in [
            ("width", width),
            ("rows", rows),
            ("slices", slices),
            ("row_words", row_words),
            ("source_row_pitch", from.pitch[1]),
            ("source_slice_pitch", from.pitch[2]),
            ("destination_row_pitch", to.pitch[1]),
            ("destination_slice_pitch", to.pitch[2]),
            ("period", period),
            ("phase", from.offset.checked_rem(period).unwrap_or(0)),
        ] {
            arguments.word(name, value as u32);
        }
        self.dispatch(&MoveBytes, [(row_words * rows * slices).div_ceil(256) as u32, 1, 1], &arguments)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct MoveBytes;

impl Shader for MoveBytes {
    fn source(&self, _: &Capabilities) -> Result<String> {
        Ok(include_str!("../../shaders/runtime/move_bytes.wgsl").to_owned())
    }
}
