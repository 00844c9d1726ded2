//! The device memory that a level-3 command borrows, and the copies that it makes there.
//!
//! It is one stack, so steps that run in turn share it. The planner cuts products until the stack, with all its
//! padding, is no larger than the command's operands.

use std::ops::Range;

use super::planner::Planner;
use super::realign::realign;
use crate::Result;
use crate::blas::structure::{Diagonal, Structure};
use crate::blas::view::{Axis, View};
use crate::blas::{ElementType, Shape};
use crate::runtime::Region;

/// The pool hands out no less than a page, however small the operands.
const LEAST_ALLOWANCE: u64 = 4096;

/// Whatever is borrowed starts at a multiple of this, which is a whole number of cache lines.
const GRAIN: u64 = 256;

/// Where there is room, zeros are made this many bytes at a time, so that a command's products share one clearing.
const ZEROS_AT_ONCE: u64 = 1 << 18;

/// From this length, the columns of an `f16` copy are padded to whole cache lines, which matrix units read sooner.
const LONG_COLUMN: usize = 2048;

/// The `f16` in a cache line.
const CACHE_LINE: usize = 64;

/// What one command has borrowed.
pub(super) struct Scratch {
    memory: Option<Region>,
    /// The bytes in use, and the most that may be.
    top: u64,
    limit: u64,
    /// Bytes that have been cleared, and not used since.
    zeros: Range<u64>,
}

impl Scratch {
    pub fn new(limit: u64) -> Self {
        Self { memory: None, top: 0, limit, zeros: 0..0 }
    }

    /// The bytes that may still be borrowed.
    pub fn allowance(&self) -> u64 {
        self.limit.saturating_sub(self.top).max(LEAST_ALLOWANCE)
    }
}

impl Planner<'_> {
    /// Runs `steps`, and takes back what they borrowed.
    pub(super) fn lending(&mut self, steps: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let top = self.scratch.top;
        steps(self)?;
        self.scratch.top = top;
        Ok(())
    }

    /// Memory with stale contents, until the end of the enclosing [`lending`](Self::lending).
    pub(super) fn borrow(&mut self, bytes: u64) -> Result<Region> {
        let Scratch { memory, top, zeros, .. } = &mut self.scratch;
        let start = *top;
        *top += bytes.next_multiple_of(GRAIN);
        if start < zeros.end {
            *zeros = 0..0;
        }
        let grown = match memory {
            Some(memory) => self.plan.enlarge(memory, *top)?,
            None => self.plan.scratch(*top)?,
        };
        Ok(memory.insert(grown).slice(start..start + bytes))
    }

    /// Borrows `bytes` of zeros, and leaves room for `later` bytes more.
    pub(super) fn borrow_zeros(&mut self, bytes: u64, later: u64) -> Result<Region> {
        let spare = self.scratch.zeros.clone();
        let room = self.scratch.allowance().saturating_sub(later) / GRAIN * GRAIN;
        let block = self.borrow(room.min(ZEROS_AT_ONCE).max(bytes))?;
        let Range { start, end } = block.range();
        let is_cleared = spare.end == end && start <= spare.start && spare.start + bytes <= end;
        if !is_cleared {
            self.plan.clear(&block)?;
        }
        let first = if is_cleared { spare.start - start } else { 0 };
        self.scratch.zeros = start + first + bytes..end;
        Ok(block.slice(first..first + bytes))
    }

    /// A general matrix with the same values, in which every column (or row) is contiguous and starts a pack.
    pub(super) fn aligned_copy<'a>(
        &mut self,
        view: View,
        by_rows: bool,
        keep: &'a mut Option<Region>,
    ) -> Result<View<'a>> {
        let source = if by_rows { view.transpose() } else { view };
        let copy = aligned_like(&source, keep.insert(self.borrow(copy_bytes(&view, by_rows))?));
        realign(&mut self.plan, &source, &copy)?;
        Ok(if by_rows { copy.transpose() } else { copy })
    }
}

/// The memory to borrow for so many batch entries of this shape.
pub(super) fn borrowed_bytes(element: ElementType, Shape(rows, columns): Shape, entries: usize) -> u64 {
    let bytes = [rows, columns, entries].into_iter().fold(element.bytes().into(), |all: u128, len| all * len as u128);
    // Far beyond any device, but small enough to be added up.
    (bytes.min(1 << 48) as u64).next_multiple_of(GRAIN)
}

/// A view's shape once its columns are padded.
fn padded(view: &View) -> Shape {
    let is_long = view.element == ElementType::F16 && view.rows.len >= LONG_COLUMN;
    let grain = if is_long { CACHE_LINE } else { view.element.lanes() as usize };
    Shape(view.rows.len.next_multiple_of(grain), view.columns.len)
}

/// The memory that an [aligned copy](Planner::aligned_copy) takes.
pub(super) fn copy_bytes(view: &View, by_rows: bool) -> u64 {
    borrowed_bytes(view.element, padded(&if by_rows { view.transpose() } else { *view }), view.batch.len)
}

/// A general matrix of `view`'s shape at the start of `region`, in which every column starts a pack.
pub(super) fn aligned_like<'a>(view: &View, region: &'a Region) -> View<'a> {
    View { rows: Axis::new(view.rows.len, 1), ..View::dense(region, view.element, padded(view), view.batch.len) }
}

/// A view of sums that are still to be multiplied by alpha, with `c`'s shape and triangle. Their diagonal is complex
/// even where `c`'s is real, since a complex alpha turns its imaginary part into a real one.
pub(super) fn sums_for<'a>(c: &View, region: &'a Region, entries: usize) -> View<'a> {
    let structure = Structure { diagonal: Diagonal::Stored, ..c.structure };
    View { structure, ..View::dense(region, c.element.working(), c.shape(), entries) }
}

/// The memory for so many sets of sums for `c`.
pub(super) fn sum_bytes(c: &View, sets: usize) -> u64 {
    borrowed_bytes(c.element.working(), c.shape(), c.batch.len * sets)
}
