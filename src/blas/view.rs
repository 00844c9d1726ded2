//! The one untyped view behind every [`Matrix`](super::Matrix) and [`Vector`](super::Vector).
//!
//! Stored element (i, j) of batch entry b is at `origin + rows.place(i) + columns.place(j) + batch.place(b)`. That
//! covers both layouts, negative increments, band storage and packed storage, and a block or transpose of any of them
//! has the same form. Invariant: every stored element lies within the region.

use std::ops::Range;

use num_complex::Complex;

use super::structure::{Diagonal, Mirror, Structure};
use super::{ElementType, Shape, Triangle, ViewProblem};
use crate::runtime::Region;
use crate::translate::Capabilities;

/// The most rows, columns or batch entries in a view, as in the reference BLAS.
pub const MAX_DIMENSION: usize = i32::MAX as usize;

/// One direction through a view.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Axis {
    pub len: usize,
    pub stride: i64,
    /// How much each step is longer than the last: 1 or -1 across the lines of a packed triangle, else 0.
    pub bend: i64,
}

impl Axis {
    /// An axis with one index.
    pub const SINGLE: Self = Self::new(1, 0);

    pub const fn new(len: usize, stride: i64) -> Self {
        Self { len, stride, bend: 0 }
    }

    /// The distance in elements from index 0 to `index`.
    fn place(self, index: i64) -> i128 {
        i128::from(index) * i128::from(self.stride) + i128::from(self.bend * (index * (index + 1) / 2))
    }

    /// The `len` indices from `start`.
    fn part(self, start: i64, len: usize) -> Self {
        Self { len, stride: self.stride + self.bend * start, bend: self.bend }
    }

    /// The lowest and highest place, on an axis that does not bend.
    fn extremes(self) -> (i128, i128) {
        let end = self.place(self.len as i64 - 1);
        (end.min(0), end.max(0))
    }
}

/// A batch of matrices in device memory. A vector is a matrix of one column.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub region: &'a Region,
    pub element: ElementType,
    /// Where element (0, 0) is, or would be if it were stored, in elements from the start of the region.
    pub origin: i64,
    pub rows: Axis,
    pub columns: Axis,
    pub batch: Axis,
    pub structure: Structure,
    /// Its values are the conjugates of those in memory. Never set for a real type.
    pub conjugated: bool,
}

impl<'a> View<'a> {
    /// A general matrix, for callers who know that the region holds it, as scratch memory does.
    pub fn new(region: &'a Region, element: ElementType, rows: Axis, columns: Axis) -> Self {
        let (batch, structure) = (Axis::SINGLE, Structure::GENERAL);
        Self { region, element, origin: 0, rows, columns, batch, structure, conjugated: false }
    }

    /// `batch` column-major matrices that follow each other from the start of a region, with no padding.
    pub fn dense(region: &'a Region, element: ElementType, Shape(rows, columns): Shape, batch: usize) -> Self {
        let view = Self::new(region, element, Axis::new(rows, 1), Axis::new(columns, rows as i64));
        Self { batch: Axis::new(batch, if batch > 1 { (rows * columns) as i64 } else { 0 }), ..view }
    }

    /// Establishes the invariant for a view made from a user's numbers, with its origin at `origin`.
    #[track_caller]
    pub fn checked(mut self, origin: i128) -> crate::Result<Self> {
        for (what, axis) in [("rows", self.rows), ("columns", self.columns), ("batch entries", self.batch)] {
            if axis.len > MAX_DIMENSION {
                return Err(ViewProblem::TooLarge { what, size: axis.len }.at_caller());
            }
        }
        // A stride that is never taken may be any number: it must not reach the arithmetic of blocks.
        let empty = self.is_empty();
        for axis in [&mut self.rows, &mut self.columns, &mut self.batch] {
            if empty || axis.len == 1 && axis.stride.unsigned_abs() > MAX_DIMENSION as u64 {
                *axis = Axis::new(axis.len, 0);
            }
        }
        self.origin = 0;
        let Some((low, high)) = self.extremes() else { return Ok(self) };
        let (first, last, len) = (origin + low, origin + high, self.region.len() / u64::from(self.element.bytes()));
        if first < 0 || last >= len.into() {
            return Err(ViewProblem::OutOfBounds { shape: self.shape(), first, last, len }.at_caller());
        }
        Ok(Self { origin: origin as i64, ..self })
    }

    pub fn shape(&self) -> Shape {
        Shape(self.rows.len, self.columns.len)
    }

    pub fn is_empty(&self) -> bool {
        self.rows.len == 0 || self.columns.len == 0 || self.batch.len == 0
    }

    /// Whether every element is in memory, though perhaps packed.
    pub fn is_general(&self) -> bool {
        self.structure == Structure::GENERAL
    }

    /// How many diagonals a square triangle stores beside the main one.
    pub fn half_bandwidth(&self) -> usize {
        self.structure.first.unsigned_abs().max(self.structure.last.unsigned_abs()).min(self.rows.len as u64) as usize
    }

    /// Whether both were made from one buffer handle, and mean the same matrices.
    pub fn is_same(&self, other: &Self) -> bool {
        let meaning = |view: &Self| (view.origin, view.rows, view.columns, view.batch, view.structure, view.conjugated);
        std::ptr::eq(self.region, other.region) && meaning(self) == meaning(other)
    }

    pub fn is_packed(&self) -> bool {
        self.rows.bend != 0 || self.columns.bend != 0
    }

    /// Whether the elements of a column lie closer together than those of a row.
    pub fn runs_down_columns(&self) -> bool {
        match (self.rows, self.columns) {
            _ if self.is_packed() => self.columns.bend != 0,
            (rows, columns) if rows.len == 1 || columns.len == 1 => columns.len == 1,
            (rows, columns) => rows.stride.abs() <= columns.stride.abs(),
        }
    }

    pub fn transpose(self) -> Self {
        Self { rows: self.columns, columns: self.rows, structure: self.structure.transpose(), ..self }
    }

    pub fn conjugate(self) -> Self {
        Self { conjugated: self.conjugated ^ self.element.is_complex(), ..self }
    }

    /// The same symmetric or Hermitian matrix, with the other triangle as the stored one.
    pub fn reflect(self) -> Self {
        let transpose = self.transpose();
        if self.structure.mirror == Mirror::Hermitian { transpose.conjugate() } else { transpose }
    }

    /// One triangle, with zeros in the other.
    pub fn triangle(self, triangle: Triangle) -> Self {
        let is_implied = self.structure.mirror != Mirror::None && self.structure.triangle() != Some(triangle);
        let view = if is_implied { self.reflect() } else { self };
        Self { structure: view.structure.within(triangle), ..view }
    }

    /// A block, which is general if it lies wholly among the stored elements or wholly among their mirror images.
    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let block = self.moved(rows.start as i64, columns.start as i64, Shape(rows.len(), columns.len()));
        if self.is_general() {
            return Self { structure: Structure::GENERAL, ..block };
        }
        let Structure { main, mirror, diagonal, .. } = block.structure;
        let diagonals = 1 - rows.len() as i64..=columns.len() as i64 - 1;
        let crosses_main = diagonals.contains(&main);
        let is_implied = match block.structure.triangle() {
            Some(Triangle::Lower) => main < *diagonals.start(),
            _ => main > *diagonals.end(),
        };
        let mut block = if mirror != Mirror::None && is_implied { block.mirror_image().reflect() } else { block };
        let structure = &mut block.structure;
        if !crosses_main {
            (structure.mirror, structure.diagonal) = (Mirror::None, Diagonal::Stored);
        }
        let is_all_stored = structure.first <= *diagonals.start() && *diagonals.end() <= structure.last;
        // A block on the diagonal keeps its triangle even when it is a single element.
        if is_all_stored && !(crosses_main && (main == 0 || diagonal != Diagonal::Stored)) {
            *structure = Structure::GENERAL;
        }
        block
    }

    /// Some of the batch entries. A view with one entry serves every entry of a batched call.
    pub fn entries(self, entries: Range<usize>) -> Self {
        if self.batch.len == 1 {
            return self;
        }
        let origin = self.origin + self.batch.place(entries.start as i64) as i64;
        Self { origin, batch: Axis { len: entries.len(), ..self.batch }, ..self }
    }

    /// Some of the rows: for a vector, some of its elements.
    pub fn slice(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.columns.len)
    }

    /// The same rows, last first. The view must be general and not packed.
    pub fn reversed(self) -> Self {
        let origin = self.origin + self.rows.place((self.rows.len as i64 - 1).max(0)) as i64;
        Self { origin, rows: Axis::new(self.rows.len, -self.rows.stride), ..self }
    }

    /// The view of `shape` whose first element is this one's (`row`, `column`).
    fn moved(self, row: i64, column: i64, shape: Shape) -> Self {
        Self {
            origin: self.origin + (self.rows.place(row) + self.columns.place(column)) as i64,
            rows: self.rows.part(row, shape.0),
            columns: self.columns.part(column, shape.1),
            structure: self.structure.from(row, column),
            ..self
        }
    }

    /// The block across the main diagonal from this one.
    fn mirror_image(self) -> Self {
        self.moved(-self.structure.main, self.structure.main, Shape(self.columns.len, self.rows.len))
    }

    /// The places of the lowest and highest stored element within this view's own rectangle, in one batch entry.
    fn stored_extremes(&self) -> Option<(i128, i128)> {
        let (bottom, right) = (self.rows.len as i64 - 1, self.columns.len as i64 - 1);
        let Structure { first, last, .. } = self.structure;
        // The stored elements form a polygon, and places change steadily along its sides: the extremes are corners.
        let (top, bottom) = ((-last).max(0), bottom.min(right - first));
        let (left, right) = (first.max(0), right.min(bottom + last));
        if top > bottom || left > right {
            return None;
        }
        let in_rows = [top, bottom].into_iter().flat_map(|i| [(i, left.max(i + first)), (i, right.min(i + last))]);
        let in_columns = [left, right].into_iter().flat_map(|j| [(top.max(j - last), j), (bottom.min(j - first), j)]);
        let places = in_rows.chain(in_columns).map(|(i, j)| self.rows.place(i) + self.columns.place(j));
        places.map(|place| (self.origin as i128 + place, self.origin as i128 + place)).reduce(hull)
    }

    /// The places of the lowest and highest element that reading the view can touch.
    fn extremes(&self) -> Option<(i128, i128)> {
        if self.is_empty() {
            return None;
        }
        let (low, high) = if self.is_general() && !self.is_packed() {
            let (rows, columns) = (self.rows.extremes(), self.columns.extremes());
            (self.origin as i128 + rows.0 + columns.0, self.origin as i128 + rows.1 + columns.1)
        } else {
            let mirrored = (self.structure.mirror != Mirror::None).then(|| self.mirror_image().stored_extremes());
            self.stored_extremes().into_iter().chain(mirrored.flatten()).reduce(hull)?
        };
        let batch = self.batch.extremes();
        Some((low + batch.0, high + batch.1))
    }

    /// The bytes of the region that hold what the view can touch; `None` if it touches nothing.
    pub fn span(&self) -> Option<Range<u64>> {
        let bytes = u64::from(self.element.bytes());
        self.extremes().map(|(low, high)| low as u64 * bytes..(high as u64 + 1) * bytes)
    }

    /// Whether one binding can hold it.
    pub fn fits(&self, capabilities: &Capabilities) -> bool {
        let window = capabilities.window_bytes();
        self.region.len() <= window || self.span().is_none_or(|span| span.end - span.start <= window)
    }

    /// How many elements into a pack each column starts, if columns are contiguous and all start equally far in.
    pub fn skew(&self) -> Option<u32> {
        self.skew_within(self.element.lanes() as usize).map(|skew| skew as u32)
    }

    /// As [`skew`](Self::skew), where memory is divided into lines of `line` elements, a power of two.
    fn skew_within(&self, line: usize) -> Option<usize> {
        let keeps_skew = |axis: Axis| axis.len <= 1 || axis.stride % line as i64 == 0;
        let is_regular =
            self.rows.stride == 1 && !self.is_packed() && keeps_skew(self.columns) && keeps_skew(self.batch);
        let place = (self.region.offset() / u64::from(self.element.bytes())) as i64 + self.origin;
        is_regular.then_some(place.rem_euclid(line as i64) as usize)
    }

    /// How many elements into such a line a contiguous column may start.
    pub fn most_skew(&self, line: usize) -> usize {
        self.skew_within(line).unwrap_or(line - 1)
    }

    /// If columns are contiguous, how many columns on there is another that starts equally far into such a line.
    pub fn skew_period(&self, line: usize) -> Option<usize> {
        let period = match self.columns {
            Axis { bend: 1 | -1, .. } if line > 1 => 2 * line,
            Axis { len: 0 | 1, .. } => 1,
            Axis { stride, .. } => line >> stride.trailing_zeros().min(line.ilog2()),
        };
        (self.rows.stride == 1 && self.rows.bend == 0).then_some(period)
    }

    /// Whether each column of each batch entry is contiguous and starts a pack.
    pub fn has_aligned_columns(&self) -> bool {
        self.skew() == Some(0)
    }

    /// The same stored elements, with zeros in place of their mirror images.
    pub fn unmirrored(self) -> Self {
        Self { structure: Structure { mirror: Mirror::None, ..self.structure }, ..self }
    }

    /// The mirror images alone, with zeros in place of the stored elements. The view is square, on the diagonal.
    pub fn implied(self) -> Self {
        let reflection = self.reflect().unmirrored();
        let Structure { first, last, .. } = reflection.structure;
        let (first, last) = if first < 0 { (first, -1) } else { (1, last) };
        Self { structure: Structure { first, last, ..Structure::GENERAL }, ..reflection }
    }

    pub fn is_mirrored(&self) -> bool {
        self.structure.mirror != Mirror::None
    }

    /// The bytes in its elements, were they all stored.
    pub fn bytes(&self) -> u64 {
        let elements = (self.rows.len as u64 * self.columns.len as u64).saturating_mul(self.batch.len as u64);
        elements.saturating_mul(self.element.bytes().into())
    }
}

fn hull(a: (i128, i128), b: (i128, i128)) -> (i128, i128) {
    (a.0.min(b.0), a.1.max(b.1))
}

/// An alpha or a beta, untyped.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Factor<'a> {
    /// A number that the host knows.
    Host(Complex<f64>),
    /// The one element of a view, read when the command runs.
    Device(View<'a>),
}

impl Factor<'_> {
    pub const ZERO: Self = Self::real(0.0);
    pub const ONE: Self = Self::real(1.0);

    pub const fn real(value: f64) -> Self {
        Self::Host(Complex::new(value, 0.0))
    }

    /// Whether the host knows it to be `value`.
    pub fn is(&self, value: f64) -> bool {
        matches!(self, Self::Host(known) if *known == Complex::new(value, 0.0))
    }

    pub fn conjugate(self) -> Self {
        match self {
            Self::Host(value) => Self::Host(value.conj()),
            Self::Device(view) => Self::Device(view.conjugate()),
        }
    }
}
