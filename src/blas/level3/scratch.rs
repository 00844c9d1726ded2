//! The device memory that a level-3 command borrows, and the copies that it makes there.
//!
//! The planner cuts products until what they borrow, padding aside, is within the size of the command's operands.

use super::planner::Planner;
use crate::Result;
use crate::blas::level1::map;
use crate::blas::structure::{Diagonal, Structure};
use crate::blas::view::{Axis, View};
use crate::blas::{ElementType, Shape};
use crate::runtime::Region;

/// The pool hands out no less than a page, however small the operands.
const LEAST_ALLOWANCE: u64 = 4096;

/// Zeros are made at least this many bytes at a time, so that the products of one command share one clearing.
const LEAST_ZEROS: u64 = 1 << 18;

/// What a piece of scratch memory is for. The pieces of a command run in order, so they share one of each.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// A copy of a factor, or its halves.
    CopyOfA,
    CopyOfB,
    Slices,
    Totals,
    /// The operand that trmm overwrites.
    Original,
}

/// What one command has borrowed.
pub(super) struct Scratch {
    regions: [Option<Region>; Purpose::Original as usize + 1],
    /// Cleared memory that no step has used yet.
    zeros: Option<Region>,
    operand_bytes: u64,
}

impl Scratch {
    pub fn new(operands: &[&View]) -> Self {
        let stored_bytes = |view: &&View| view.bytes() / if view.is_packed() { 2 } else { 1 };
        let operand_bytes = operands.iter().map(stored_bytes).fold(0, u64::saturating_add);
        Self { regions: Default::default(), zeros: None, operand_bytes }
    }

    /// The bytes that one piece may take, beside those that outlast the pieces.
    pub fn allowance(&self) -> u64 {
        let lasting = [Purpose::Totals, Purpose::Original].map(|purpose| self.regions[purpose as usize].as_ref());
        self.operand_bytes.saturating_sub(lasting.into_iter().flatten().map(Region::len).sum()).max(LEAST_ALLOWANCE)
    }
}

impl Planner<'_> {
    /// Room for at least `len` elements, with stale contents.
    pub(super) fn scratch(&mut self, purpose: Purpose, element: ElementType, len: usize) -> Result<Region> {
        let bytes = len as u64 * u64::from(element.bytes());
        match &mut self.scratch.regions[purpose as usize] {
            Some(region) if region.len() >= bytes => Ok(region.clone()),
            slot => Ok(slot.insert(self.plan.scratch(bytes)?).clone()),
        }
    }

    /// Memory of its own for `words` words, which start as zeros.
    pub(super) fn zeros(&mut self, words: usize) -> Result<Region> {
        let bytes = 4 * words as u64;
        let spare = match self.scratch.zeros.take().filter(|spare| spare.len() >= bytes) {
            Some(spare) => spare,
            None => {
                let fresh = self.plan.scratch(bytes.max(LEAST_ZEROS))?;
                self.plan.clear(&fresh)?;
                fresh
            }
        };
        self.scratch.zeros = Some(spare.slice(bytes..spare.len()));
        Ok(spare.slice(0..bytes))
    }

    /// A general matrix with the same values, in which every column (or row) is contiguous and starts a pack.
    pub(super) fn aligned_copy<'a>(
        &mut self,
        view: View,
        by_rows: bool,
        purpose: Purpose,
        keep: &'a mut Option<Region>,
    ) -> Result<View<'a>> {
        let source = if by_rows { view.transpose() } else { view };
        let leading = source.rows.len.next_multiple_of(view.element.lanes() as usize);
        let region =
            keep.insert(self.scratch(purpose, view.element, leading * source.columns.len * source.batch.len)?);
        let copy = aligned_like(&source, region);
        map::copy(&mut self.plan, &source, &copy)?;
        Ok(if by_rows { copy.transpose() } else { copy })
    }
}

/// A general matrix of `view`'s shape at the start of `region`, in which every column starts a pack.
pub(super) fn aligned_like<'a>(view: &View, region: &'a Region) -> View<'a> {
    let Shape(rows, columns) = view.shape();
    let padded = Shape(rows.next_multiple_of(view.element.lanes() as usize), columns);
    View { rows: Axis::new(rows, 1), ..View::dense(region, view.element, padded, view.batch.len) }
}

/// A view of sums that are still to be multiplied by alpha, with `c`'s shape and triangle. Their diagonal is complex
/// even where `c`'s is real, since a complex alpha turns its imaginary part into a real one.
pub(super) fn sums_for<'a>(c: &View, region: &'a Region, entries: usize) -> View<'a> {
    let structure = Structure { diagonal: Diagonal::Stored, ..c.structure };
    View { structure, ..View::dense(region, c.element.working(), c.shape(), entries) }
}

/// The bytes of one set of sums for `c`.
pub(super) fn sum_bytes(c: &View) -> u64 {
    View { element: c.element.working(), ..*c }.bytes()
}
