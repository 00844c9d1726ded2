//! The one operation to which level 3 reduces, and the ways to cut it into smaller ones.
//!
//! B is held transposed, so that the two factors are alike: each has a row for every row or column of C.

use std::ops::Range;

use crate::blas::structure::Mirror;
use crate::blas::view::{Axis, Factor, View};
use crate::translate::Capabilities;

/// `C = alpha A Bᵀ + beta C`, where A is m by k and B is n by k. Only C's stored triangle is computed.
#[derive(Clone, Copy)]
pub(crate) struct Product<'a> {
    pub alpha: Factor<'a>,
    pub a: View<'a>,
    pub b: View<'a>,
    pub beta: Factor<'a>,
    pub c: View<'a>,
}

/// A direction in which a product can be cut.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Dimension {
    M,
    N,
    K,
    Batch,
}

/// No side of one dispatch is longer, so that a shader can add sides and diagonals in an `i32`.
const MOST_SIDE: usize = 1 << 28;

/// Cuts fall on multiples of this where they can, which keeps tiles whole and factors aligned.
const CUT_GRAIN: usize = 256;

impl<'a> Product<'a> {
    /// `B = alpha A B`, which no kernel can run as it stands.
    pub(super) fn in_place(alpha: Factor<'a>, a: View<'a>, b: View<'a>) -> Self {
        Self { alpha, a, b: b.transpose(), beta: Factor::ZERO, c: b }
    }

    /// m, n and k.
    pub(super) fn size(&self) -> [usize; 3] {
        [self.c.rows.len, self.c.columns.len, self.a.columns.len]
    }

    pub(super) fn len(&self, dimension: Dimension) -> usize {
        if dimension == Dimension::Batch { self.c.batch.len } else { self.size()[dimension as usize] }
    }

    /// `Cᵀ = alpha B Aᵀ + beta Cᵀ`, which writes the same memory.
    pub(super) fn transpose(self) -> Self {
        Self { a: self.b, b: self.a, c: self.c.transpose(), ..self }
    }

    /// The factors as they are in memory.
    pub(super) fn unconjugated(&self) -> [View<'a>; 2] {
        [self.a, self.b].map(|factor| View { conjugated: false, ..factor })
    }

    /// Whether it is `A Aᵀ` or `A Aᴴ`, so that one copy serves as both factors.
    pub(super) fn is_square(&self) -> bool {
        let [a, b] = self.unconjugated();
        a.is_same(&b)
    }

    /// The factors as they are in memory, of which a square has only one.
    pub(super) fn distinct_factors(&self) -> impl Iterator<Item = View<'a>> {
        self.unconjugated().into_iter().take(if self.is_square() { 1 } else { 2 })
    }

    /// With the conjugate of `alpha A Bᵀ`.
    pub(super) fn conjugate(self) -> Self {
        Self { alpha: self.alpha.conjugate(), a: self.a.conjugate(), b: self.b.conjugate(), ..self }
    }

    /// The same product in the form that the kernels are built for: C runs down its columns, and is only a triangle.
    pub(super) fn normalised(mut self) -> Self {
        self.c = self.c.unmirrored();
        for factor in [&mut self.a, &mut self.b] {
            if factor.batch.stride == 0 {
                factor.batch = Axis::SINGLE;
            }
        }
        if self.c.runs_down_columns() { self } else { self.transpose() }
    }

    pub(super) fn part(self, dimension: Dimension, range: Range<usize>) -> Self {
        let (Self { a, b, c, .. }, [m, n, _]) = (self, self.size());
        match dimension {
            Dimension::M => Self { a: a.slice(range.clone()), c: c.slice(range), ..self },
            Dimension::N => self.transpose().part(Dimension::M, range).transpose(),
            Dimension::K => Self { a: a.block(0..m, range.clone()), b: b.block(0..n, range), ..self },
            Dimension::Batch => {
                Self { a: a.entries(range.clone()), b: b.entries(range.clone()), c: c.entries(range), ..self }
            }
        }
    }

    /// Two products that do this one's work when run in order.
    pub(super) fn cut(self, dimension: Dimension, at: usize) -> [Self; 2] {
        let second = self.part(dimension, at..self.len(dimension));
        let beta = if dimension == Dimension::K { Factor::ONE } else { self.beta };
        [self.part(dimension, 0..at), Self { beta, ..second }]
    }

    /// Without the depths at which a triangular factor has only zeros.
    pub(super) fn trimmed(self) -> Self {
        let k = self.len(Dimension::K) as i64;
        let mut used = 0..k;
        for factor in [&self.a, &self.b] {
            let [first, last] = nonzero_diagonals(factor);
            used = used.start.max(first)..used.end.min(factor.rows.len as i64 + last);
        }
        let start = used.start.min(k) as usize / CUT_GRAIN * CUT_GRAIN;
        match used {
            _ if used == (0..k) => self,
            _ if used.is_empty() => self.part(Dimension::K, 0..0),
            _ => self.part(Dimension::K, start..used.end as usize),
        }
    }

    /// This product with one column in C, if it is one that level 2 can do, at the speed of memory.
    pub(super) fn as_matrix_vector(self) -> Option<Self> {
        let product = if self.c.columns.len == 1 { self } else { self.transpose() };
        let Self { a, b, c, .. } = product;
        let is_plain = [a, b, c].iter().all(|view| view.is_general() && !view.is_packed());
        (c.columns.len == 1 && is_plain && a.element == c.element).then_some(product)
    }

    /// Whether C consists of whole packs, each of several elements.
    pub(super) fn has_whole_packs(&self) -> bool {
        let (c, lanes) = (&self.c, self.c.element.lanes() as usize);
        lanes > 1 && c.is_general() && c.has_aligned_columns() && c.rows.len.is_multiple_of(lanes)
    }

    /// Whether it writes anything: a block of a triangular C may lie wholly outside the triangle.
    pub(super) fn writes(&self) -> bool {
        let View { rows, columns, structure, .. } = self.c;
        !self.c.is_empty() && structure.last > -(rows.len as i64) && structure.first < columns.len as i64
    }

    /// A dimension that must be cut before one dispatch can bind the operands and run their loops.
    pub(super) fn oversized(&self, capabilities: &Capabilities) -> Option<Dimension> {
        use Dimension::{Batch, K, M, N};
        // C comes first, so that it has its final size when k is cut and its sums need a place.
        let operands = [(self.c, [M, N, Batch]), (self.a, [M, K, Batch]), (self.b, [N, K, Batch])];
        let unbound = operands.iter().find_map(|(view, axes)| Some(axes[oversized_axis(view, capabilities)?]));
        let most_depth = capabilities.loop_iteration_cap.map_or(MOST_SIDE, |cap| cap.div_ceil(4) as usize);
        unbound.or((self.len(K) > most_depth).then_some(K))
    }

    /// The dimension to cut when a product would take too much time or memory. Cuts in k cost a pass over C.
    pub(super) fn longest(&self) -> Dimension {
        let [m, n, k] = self.size();
        if self.c.batch.len == 1 && k > 4 * m.max(n) { Dimension::K } else { self.longest_of_c() }
    }

    /// The dimension to cut when C is too large.
    pub(super) fn longest_of_c(&self) -> Dimension {
        match self.size() {
            _ if self.c.batch.len > 1 => Dimension::Batch,
            [m, n, _] if m > n => Dimension::M,
            _ => Dimension::N,
        }
    }
}

/// The lowest and highest diagonal on which a factor may have anything but zeros.
pub(super) fn nonzero_diagonals(factor: &View) -> [i64; 2] {
    let (lowest, highest) = (-(factor.rows.len as i64), factor.columns.len as i64);
    match factor.structure.mirror {
        Mirror::None => [factor.structure.first, factor.structure.last].map(|edge| edge.clamp(lowest, highest)),
        _ => [lowest, highest],
    }
}

/// Whether a factor has zeros that a kernel can skip.
pub(super) fn is_triangular(factor: &View) -> bool {
    nonzero_diagonals(factor) != [-(factor.rows.len as i64), factor.columns.len as i64]
}

/// Which of rows, columns and batch to cut, if a binding cannot hold the view or a padded copy of it.
fn oversized_axis(view: &View, capabilities: &Capabilities) -> Option<usize> {
    let axes = [view.rows, view.columns, view.batch];
    let padded = |axis: Axis| axis.len.next_multiple_of(16) as u128;
    let copy_bytes = padded(view.rows) * padded(view.columns) * view.batch.len as u128;
    let fits_copy = copy_bytes * u128::from(view.element.working().bytes()) <= capabilities.window_bytes().into();
    let fits = view.fits(capabilities);
    if fits && fits_copy && axes.iter().all(|axis| axis.len <= MOST_SIDE) {
        return None;
    }
    let goes_by_strides = !fits && view.structure.mirror == Mirror::None && !view.is_packed();
    let reach =
        |axis: Axis| (axis.len as u128 - 1) * if goes_by_strides { axis.stride.unsigned_abs().into() } else { 1 };
    (0..3).max_by_key(|&axis| reach(axes[axis]))
}

/// A round number near the middle of `0..len`, where `len` is at least 2.
pub(super) fn middle(len: usize) -> usize {
    (len / 2).next_multiple_of(CUT_GRAIN.min(1 << (len / 2).ilog2()))
}
