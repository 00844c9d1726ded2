//! Transfers at any byte offset and pitch, as steps that a device can do.
//!
//! wgpu moves only whole words between different buffers. Everything else goes through a kernel, and through scratch
//! memory where one side is the host.

use std::sync::Arc;

use parking_lot::Mutex;
use wgcl_translate::Capabilities;
use wgcl_translate::signature::Access;

use crate::runtime::command::{HostSink, HostSource, Step};
use crate::runtime::gpu::{INLINE_ALIGNMENT, INLINE_BYTES, STAGING_BYTES};
use crate::runtime::rect::{Block, for_each_piece};
use crate::runtime::{Arguments, Plan, Region, Shader};
use crate::{Error, Result};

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

    pub(in crate::runtime) fn upload(
        &mut self,
        source: &HostSource,
        from: Block,
        region: &Region,
        to: Block,
    ) -> Result<()> {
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
            self.move_block(&scratch, Block::packed(piece.extent), &target, piece, 0)
        })
    }

    pub(in crate::runtime) fn download(
        &mut self,
        region: &Region,
        from: Block,
        sink: &HostSink,
        to: Block,
    ) -> Result<()> {
        let mut packed = None;
        let window = self.window();
        let fits = |[from, _]: &[Block; 2]| from.volume() <= STAGING_BYTES && from.span().len() <= window;
        for_each_piece([from, to], &fits, &mut |[piece, block]| {
            let mut bytes = spanned(region, &piece);
            if !piece.is_contiguous() {
                let scratch = self.packed_scratch(&mut packed, &from, &piece)?;
                self.move_block(&bytes, piece, &scratch, Block::packed(piece.extent), 0)?;
                bytes = scratch;
            }
            self.push(Step::Download { from: bytes, sink: sink.clone(), block })
        })
    }

    pub(super) fn copy_block(&mut self, source: &Region, from: Block, destination: &Region, to: Block) -> Result<()> {
        let within_one = source.same_allocation(destination);
        let absolute =
            |region: &Region, block: Block| Block { offset: block.offset + region.offset() as usize, ..block };
        if within_one && absolute(source, from).overlaps(&absolute(destination, to)) {
            return Err(Error::Overlap);
        }
        self.note_replaced(destination, &to);
        if from.is_contiguous() && to.is_contiguous() && from.volume() > 0 {
            let (from, to) = (spanned(source, &from), spanned(destination, &to));
            let on_words = [from.offset(), to.offset(), to.len()].iter().all(|bytes| bytes % 4 == 0);
            if on_words && !within_one && self.prefers_wgpu_copies() {
                return self.push(Step::Copy { from, to });
            }
        }
        let window = self.window();
        for_each_piece([from, to], &|pair| pair.iter().all(|block| block.span().len() <= window), &mut |[from, to]| {
            self.move_block(&spanned(source, &from), from, &spanned(destination, &to), to, 0)
        })
    }

    pub(super) fn fill(&mut self, region: &Region, block: Block, pattern: &[u8]) -> Result<()> {
        if block.volume() == 0 {
            return Ok(());
        }
        self.note_replaced(region, &block);
        let zeros = block.is_contiguous() && pattern.iter().all(|&byte| byte == 0);
        if let Some(words) = spanned(region, &block).writable_words().filter(|_| zeros && self.prefers_wgpu_copies()) {
            return self.push(Step::Clear(words));
        }
        // A period of whole vectors lets the kernel move vectors rather than bytes.
        let pattern = pattern.repeat(16 >> pattern.len().trailing_zeros().min(4));
        let period = pattern.len();
        let source = self.constant(pattern.into())?;
        let repeated = Block { offset: 0, pitch: [1, 0, 0], extent: block.extent };
        let window = self.window();
        for_each_piece([repeated, block], &|[_, to]| to.span().len() <= window, &mut |[from, to]| {
            self.move_block(&source, from, &spanned(region, &to), to, period)
        })
    }

    /// Memory that holds `bytes`, of which there is at least one, for dispatches to read.
    pub(in crate::runtime) fn constant(&mut self, bytes: Arc<[u8]>) -> Result<Region> {
        let inline_bytes = self.inline_bytes + bytes.len().next_multiple_of(INLINE_ALIGNMENT);
        if inline_bytes <= INLINE_BYTES {
            self.inline_bytes = inline_bytes;
            return Ok(Region::inline(bytes));
        }
        let (block, len) = (Block::linear(bytes.len()), bytes.len() as u64);
        let scratch = self.scratch(len.next_multiple_of(4))?;
        self.upload(&(Arc::new(Mutex::new(bytes)) as HostSource), block, &scratch, block)?;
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

    /// On a GPU a kernel is faster than wgpu's copies and clears: 2 to 4 times over when they are large, and 10 times
    /// when they are small and part two dispatches.
    fn prefers_wgpu_copies(&self) -> bool {
        self.device().is_software()
    }

    /// Runs the kernel on blocks that start where their regions do. With a `period`, the source is a pattern, and
    /// `from.offset` is how far into it each row starts.
    fn move_block(
        &mut self,
        source: &Region,
        from: Block,
        destination: &Region,
        to: Block,
        period: usize,
    ) -> Result<()> {
        let [width, rows, slices] = to.extent;
        let phase = from.offset.checked_rem(period).unwrap_or(0);
        let destination_edges = destination.offset() as usize | to.pitch[1] | to.pitch[2];
        let edges = destination_edges | source.offset() as usize | from.pitch[1] | from.pitch[2] | width | phase;
        let (shader, source_type, destination_type, row_units) = match edges.trailing_zeros() {
            4.. => (Move::Aligned(16), "vec4<u32>", "vec4<u32>", width / 16),
            2.. => (Move::Aligned(4), "u32", "u32", width / 4),
            _ if destination_edges.is_multiple_of(4) => (Move::Bytes, "u32", "atomic<u32>", width.div_ceil(4)),
            _ => (Move::Bytes, "u32", "atomic<u32>", (width + 3).div_ceil(4)),
        };
        let units = row_units * rows * slices;
        let mut arguments = Arguments::new();
        arguments.read("source", source_type, source);
        arguments.operand("destination", destination_type, destination, Access::Write);
        for (name, value) in [
            ("width", width),
            ("rows", rows),
            ("units", units),
            ("row_units", row_units),
            ("source_row_pitch", from.pitch[1]),
            ("source_slice_pitch", from.pitch[2]),
            ("destination_row_pitch", to.pitch[1]),
            ("destination_slice_pitch", to.pitch[2]),
            ("period", period),
            ("phase", phase),
        ] {
            arguments.word(name, value as u32);
        }
        self.dispatch(&shader, [units.div_ceil(256) as u32, 1, 1], &arguments)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
enum Move {
    /// In units of this many bytes.
    Aligned(u32),
    Bytes,
}

impl Shader for Move {
    fn source(&self, _: &Capabilities) -> Result<String> {
        let common = include_str!("../../../shaders/runtime/move.wgsl");
        let aligned = include_str!("../../../shaders/runtime/move_aligned.wgsl");
        Ok(match self {
            Self::Aligned(bytes) => format!("{common}\nconst UNIT_BYTES = {bytes}u;\n{aligned}"),
            Self::Bytes => format!("{common}\n{}", include_str!("../../../shaders/runtime/move_bytes.wgsl")),
        })
    }
}
