//! Whether two views share memory. The answer may be a needless "yes", but never a wrong "no".
//!
//! Two strided views meet where a linear equation has a solution in bounded whole numbers, one for each axis. With
//! the largest stride taken first, blocks, rows and columns of one matrix leave a handful of cases to try.

use smallvec::SmallVec;

use super::view::{Axis, View};

/// Cases to try before giving up with "yes". A row against the diagonal of its matrix takes one for each column.
const PATIENCE: u32 = 1 << 17;

/// One term of the equation: `stride * x`, for some x in `0..=most`.
#[derive(Clone, Copy)]
struct Term {
    stride: u64,
    most: u64,
}

/// Whether some byte may belong to both views.
pub(super) fn may_overlap(a: &View, b: &View) -> bool {
    if !a.region.same_allocation(b.region) {
        return false;
    }
    let (Some(a_span), Some(b_span)) = (a.span(), b.span()) else { return false };
    let (a_offset, b_offset) = (a.region.offset(), b.region.offset());
    if a_offset + a_span.end <= b_offset + b_span.start || b_offset + b_span.end <= a_offset + a_span.start {
        return false;
    }
    if a.is_packed() || b.is_packed() {
        return true;
    }
    // Count up from the lowest element of a and down from the highest of b, in units of the smaller element.
    let unit = a.element.bytes().min(b.element.bytes());
    let mut terms = SmallVec::<Term, 8>::new();
    let [(a_low, _), (_, b_high)] = [a, b].map(|view| {
        let size = i64::from(view.element.bytes() / unit);
        let origin = (view.region.offset() / u64::from(unit)) as i64 + view.origin * size;
        let axes = [view.rows, view.columns, view.batch].map(|axis| Axis::new(axis.len, axis.stride * size));
        let (mut low, mut high) = (origin, origin);
        for axis in axes.into_iter().chain([Axis::new(size as usize, 1)]).filter(|axis| axis.len > 1) {
            let reach = axis.stride * (axis.len as i64 - 1);
            (low, high) = (low + reach.min(0), high + reach.max(0));
            let term = Term { stride: axis.stride.unsigned_abs(), most: axis.len as u64 - 1 };
            match terms.iter_mut().find(|other| other.stride == term.stride) {
                Some(other) => other.most += term.most,
                None if term.stride != 0 => terms.push(term),
                None => {}
            }
        }
        (low, high)
    });
    terms.sort_unstable_by_key(|term| std::cmp::Reverse(term.stride));
    u64::try_from(b_high - a_low).is_ok_and(|distance| may_sum_to(&terms, distance, &mut { PATIENCE }))
}

fn may_sum_to(terms: &[Term], total: u64, patience: &mut u32) -> bool {
    let Some((first, rest)) = terms.split_first() else { return total == 0 };
    if !total.is_multiple_of(terms.iter().fold(0, |divisor, term| gcd(divisor, term.stride))) {
        return false;
    }
    let reach: u64 = rest.iter().map(|term| term.stride * term.most).sum();
    let mut candidates = total.saturating_sub(reach).div_ceil(first.stride)..=first.most.min(total / first.stride);
    candidates.any(|x| {
        *patience = patience.saturating_sub(1);
        *patience == 0 || may_sum_to(rest, total - x * first.stride, patience)
    })
}

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

/// Whether two elements of a view may share memory: they cannot if each stride clears all the smaller ones.
pub(super) fn may_overlap_itself(view: &View) -> bool {
    if view.is_empty() {
        return false;
    }
    if view.is_packed() || view.structure.is_banded() {
        // These layouts keep the elements of one entry apart by construction.
        let entry = View { batch: Axis::SINGLE, ..*view }.span().map_or(0, |span| span.end - span.start);
        return view.batch.len > 1 && view.batch.stride.unsigned_abs() * u64::from(view.element.bytes()) < entry;
    }
    let mut axes = [view.rows, view.columns, view.batch];
    axes.sort_unstable_by_key(|axis| axis.stride.unsigned_abs());
    let mut reach = 0;
    axes.iter().filter(|axis| axis.len > 1).any(|axis| {
        let overlaps = axis.stride.unsigned_abs() <= reach;
        reach += axis.stride.unsigned_abs() * (axis.len as u64 - 1);
        overlaps
    })
}

/// Whether element (i, j) of one view is element (i, j) of the other, for all i and j.
pub(super) fn coincide(a: &View, b: &View) -> bool {
    let start = |view: &View| view.region.offset() as i64 + view.origin * i64::from(view.element.bytes());
    let same = |a: Axis, b: Axis| a == b || a.len == 1 && b.len == 1;
    a.region.same_allocation(b.region)
        && (start(a), a.element) == (start(b), b.element)
        && same(a.rows, b.rows)
        && same(a.columns, b.columns)
        && same(a.batch, b.batch)
}
