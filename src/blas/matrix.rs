//! Typed matrix views. Making one checks it against its buffer; nothing here touches the device.

use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use super::structure::{Diagonal, Mirror, Structure};
use super::view::{Axis, View};
use super::{Element, Shape, Triangle, Vector, ViewProblem};
use crate::{Buffer, Result};

/// Which elements of a matrix are neighbours in memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Order {
    /// Those of a row, as in C and NumPy.
    RowMajor,
    /// Those of a column, as in Fortran and LAPACK.
    ColumnMajor,
}

/// A matrix, or a batch of matrices, in a [`Buffer`]: a shape, strides and a structure.
///
/// A view is `Copy`, and transposing it, conjugating it or taking a block of it moves no data. The structure says
/// what BLAS says with the names of its routines and their `uplo` and `diag` arguments:
///
/// | BLAS | View |
/// |---|---|
/// | `ge` | [`row_major`](Self::row_major), [`column_major`](Self::column_major), [`new`](Self::new), [`strided`](Self::strided) |
/// | `tr` | `a.lower()`, `a.upper().unit_diagonal()` |
/// | `sy`, `he` | `a.lower().symmetric()?`, `a.upper().hermitian()?` |
/// | `gb`, `tb`, `sb`, `hb` | [`banded`](Self::banded), then as above |
/// | `tp`, `sp`, `hp` | [`packed`](Self::packed), then as above |
///
/// ```
/// use wgcl::blas::{self, Matrix};
///
/// let queue = wgcl::Context::best()?.queue();
/// let a = queue.upload(&[1.0f32, f32::NAN, 2.0, 3.0])?;
/// let b = queue.context().buffer::<f32>(4)?;
/// let symmetric = Matrix::row_major(&a, 2, 2)?.lower().symmetric()?;
/// blas::copy(&queue, symmetric, Matrix::row_major(&b, 2, 2)?)?;
/// assert_eq!(queue.read(&b)?, [1.0, 2.0, 2.0, 3.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a, T> {
    pub(crate) view: View<'a>,
    element: PhantomData<T>,
}

impl<'a, T: Element> Matrix<'a, T> {
    pub(crate) fn of(view: View<'a>) -> Self {
        Self { view, element: PhantomData }
    }

    /// The matrix whose rows follow each other from the start of `buffer`.
    #[track_caller]
    pub fn row_major(buffer: &'a Buffer<T>, rows: usize, columns: usize) -> Result<Self> {
        Self::new(buffer, 0, Order::RowMajor, [rows, columns], columns)
    }

    /// The matrix whose columns follow each other from the start of `buffer`.
    #[track_caller]
    pub fn column_major(buffer: &'a Buffer<T>, rows: usize, columns: usize) -> Result<Self> {
        Self::new(buffer, 0, Order::ColumnMajor, [rows, columns], rows)
    }

    /// A matrix as BLAS describes one: it starts at `offset`, and its rows (or columns) are `leading` elements apart.
    #[track_caller]
    pub fn new(buffer: &'a Buffer<T>, offset: usize, order: Order, shape: [usize; 2], leading: usize) -> Result<Self> {
        let (least, strides) = match order {
            Order::RowMajor => (shape[1], [stride(leading), 1]),
            Order::ColumnMajor => (shape[0], [1, stride(leading)]),
        };
        check_leading(shape, leading, least)?;
        Self::structured(buffer, offset as i128, shape, strides, Structure::GENERAL)
    }

    /// The matrix whose element (i, j) is `buffer[offset + i * strides[0] + j * strides[1]]`.
    ///
    /// A stride may be negative, and in an input it may be zero.
    #[track_caller]
    pub fn strided(buffer: &'a Buffer<T>, offset: usize, shape: [usize; 2], strides: [isize; 2]) -> Result<Self> {
        Self::structured(buffer, offset as i128, shape, strides.map(|stride| stride as i64), Structure::GENERAL)
    }

    /// A matrix in BLAS's band storage, with `below` diagonals under the main one and `above` over it.
    ///
    /// Column-major, element (i, j) is at `offset + j * leading + above + i - j`. Row-major, it is at
    /// `offset + i * leading + below + j - i`. With `below` or `above` zero, the matrix is triangular.
    #[track_caller]
    pub fn banded(
        buffer: &'a Buffer<T>,
        offset: usize,
        order: Order,
        shape: [usize; 2],
        [below, above]: [usize; 2],
        leading: usize,
    ) -> Result<Self> {
        check_leading(shape, leading, below.saturating_add(above).saturating_add(1))?;
        let (lines, skipped, strides) = match order {
            Order::RowMajor => (shape[0], below, [stride(leading - 1), 1]),
            Order::ColumnMajor => (shape[1], above, [1, stride(leading - 1)]),
        };
        // Each line starts within the buffer, even one that the band misses: so no stride can overflow.
        let line_starts = [shape[0].min(shape[1]).min(1), lines];
        Self::structured(buffer, offset as i128, line_starts, [1, stride(leading)], Structure::GENERAL)?;
        Self::structured(buffer, offset as i128 + skipped as i128, shape, strides, Structure::band(below, above))
    }

    /// A triangular `n` by `n` matrix in BLAS's packed storage: the rows (or columns) of one triangle, end to end.
    #[track_caller]
    pub fn packed(buffer: &'a Buffer<T>, offset: usize, order: Order, triangle: Triangle, n: usize) -> Result<Self> {
        if order == Order::RowMajor {
            return Ok(Self::packed(buffer, offset, Order::ColumnMajor, triangle.opposite(), n)?.transpose());
        }
        // Column j would start at j (j + 1) / 2 in an upper triangle, and at j n - j (j + 1) / 2 in a lower one.
        let columns = match triangle {
            Triangle::Upper => Axis { len: n, stride: 0, bend: 1 },
            Triangle::Lower => Axis { len: n, stride: stride(n), bend: -1 },
        };
        let view = View::new(buffer.region(), T::TYPE, Axis::new(n, 1), columns);
        Ok(Self::of(view.triangle(triangle).checked(offset as i128)?))
    }

    #[track_caller]
    fn structured(
        buffer: &'a Buffer<T>,
        origin: i128,
        shape: [usize; 2],
        strides: [i64; 2],
        structure: Structure,
    ) -> Result<Self> {
        let [rows, columns] = [0, 1].map(|axis| Axis::new(shape[axis], strides[axis]));
        Ok(Self::of(View { structure, ..View::new(buffer.region(), T::TYPE, rows, columns) }.checked(origin)?))
    }

    /// A batch of `count` matrices like this one, each `stride` elements after the last.
    ///
    /// A routine works on every entry of its output. An input that is not a batch serves them all.
    #[track_caller]
    pub fn batched(self, count: usize, stride: isize) -> Result<Self> {
        let view = View { batch: Axis::new(count, stride as i64), ..self.view };
        Ok(Self::of(view.checked(view.origin.into())?))
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.view.rows.len
    }

    /// The number of columns.
    pub fn columns(&self) -> usize {
        self.view.columns.len
    }

    /// The numbers of rows and of columns.
    pub fn shape(&self) -> [usize; 2] {
        [self.rows(), self.columns()]
    }

    /// The number of matrices in the batch: 1 unless it is [`batched`](Self::batched).
    pub fn batch_len(&self) -> usize {
        self.view.batch.len
    }

    /// Aᵀ.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self::of(self.view.transpose())
    }

    /// The complex conjugate of each element. A real matrix is its own conjugate.
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self::of(self.view.conjugate())
    }

    /// Aᴴ, the conjugate transpose.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.transpose().conjugate()
    }

    /// One triangle, with zeros in place of the other, whose memory is neither read nor written.
    #[must_use]
    pub fn triangle(self, triangle: Triangle) -> Self {
        Self::of(self.view.triangle(triangle))
    }

    /// The lower [`triangle`](Self::triangle).
    #[must_use]
    pub fn lower(self) -> Self {
        self.triangle(Triangle::Lower)
    }

    /// The upper [`triangle`](Self::triangle).
    #[must_use]
    pub fn upper(self) -> Self {
        self.triangle(Triangle::Upper)
    }

    /// This matrix with ones in place of its diagonal, whose memory is not read.
    #[must_use]
    pub fn unit_diagonal(self) -> Self {
        Self::of(View { structure: Structure { diagonal: Diagonal::Unit, ..self.view.structure }, ..self.view })
    }

    /// The symmetric matrix that has this square triangle.
    #[track_caller]
    pub fn symmetric(self) -> Result<Self> {
        self.mirrored(Mirror::Symmetric)
    }

    /// The Hermitian matrix that has this square triangle. Imaginary parts on the diagonal count as zero.
    #[track_caller]
    pub fn hermitian(self) -> Result<Self> {
        self.mirrored(if T::TYPE.is_complex() { Mirror::Hermitian } else { Mirror::Symmetric })
    }

    #[track_caller]
    fn mirrored(self, mirror: Mirror) -> Result<Self> {
        let mut structure = Structure { mirror, ..self.view.structure };
        if self.rows() != self.columns() || structure.triangle().is_none() {
            return Err(self.refusal("be mirrored: that takes the lower() or upper() triangle of a square matrix"));
        }
        if mirror == Mirror::Hermitian && structure.diagonal == Diagonal::Stored {
            structure.diagonal = Diagonal::Real;
        }
        Ok(Self::of(View { structure, ..self.view }))
    }

    /// The block in some rows and columns, such as `a.block(..64, 64..)`.
    ///
    /// A block of a structured matrix must lie on its diagonal, or clear of it and of all implied zeros.
    #[track_caller]
    pub fn block(self, rows: impl RangeBounds<usize>, columns: impl RangeBounds<usize>) -> Result<Self> {
        let (rows, columns) = (within("rows", rows, self.rows())?, within("columns", columns, self.columns())?);
        let mut block = self.view.block(rows, columns);
        let is_square = block.rows.len == block.columns.len;
        if block.structure.main != 0 || block.structure.mirror != Mirror::None && !is_square {
            if !block.is_empty() {
                return Err(self.refusal("give a block that is neither on its diagonal nor wholly stored"));
            }
            block.structure = Structure::GENERAL;
        }
        Ok(Self::of(block))
    }

    /// Column `j`, which must be wholly stored.
    #[track_caller]
    pub fn column(self, j: usize) -> Result<Vector<'a, T>> {
        let column = self.view.block(0..self.rows(), within("columns", j..=j, self.columns())?);
        let Structure { first, last, diagonal, .. } = column.structure;
        if first > 1 - self.rows() as i64 || last < 0 || diagonal != Diagonal::Stored || column.rows.bend != 0 {
            return Err(self.refusal("give a row or column that is not stored at one stride"));
        }
        Ok(Vector::of(View { columns: Axis::SINGLE, structure: Structure::GENERAL, ..column }))
    }

    /// Row `i`, which must be wholly stored.
    #[track_caller]
    pub fn row(self, i: usize) -> Result<Vector<'a, T>> {
        within("rows", i..=i, self.rows())?;
        self.transpose().column(i)
    }

    /// The main diagonal, which must be stored and not packed.
    #[track_caller]
    pub fn diagonal(self) -> Result<Vector<'a, T>> {
        let View { rows, columns, structure, .. } = self.view;
        if self.view.is_packed() || structure.diagonal != Diagonal::Stored {
            return Err(self.refusal("give a diagonal that is not stored at one stride"));
        }
        let rows = Axis::new(rows.len.min(columns.len), rows.stride + columns.stride);
        Ok(Vector::of(View { rows, columns: Axis::SINGLE, structure: Structure::GENERAL, ..self.view }))
    }

    #[track_caller]
    fn refusal(&self, wanted: &'static str) -> crate::Error {
        ViewProblem::Structure { shape: self.view.shape(), found: self.view.structure.name(), wanted }.at_caller()
    }
}

/// A vector is a matrix of one column.
impl<'a, T: Element> From<Vector<'a, T>> for Matrix<'a, T> {
    fn from(vector: Vector<'a, T>) -> Self {
        Self::of(vector.view)
    }
}

/// A whole buffer is a matrix of one column.
impl<'a, T: Element> From<&'a Buffer<T>> for Matrix<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Vector::from(buffer).into()
    }
}

/// A count as a stride. One too large to convert is out of any buffer's bounds either way.
fn stride(count: usize) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}

#[track_caller]
fn check_leading([rows, columns]: [usize; 2], leading: usize, least: usize) -> Result<()> {
    if leading < least {
        return Err(ViewProblem::LeadingDimension { shape: Shape(rows, columns), leading, least }.at_caller());
    }
    Ok(())
}

/// A range that lies within `0..len`.
#[track_caller]
pub(super) fn within(what: &'static str, range: impl RangeBounds<usize>, len: usize) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(start) => *start,
        Bound::Excluded(start) => start.saturating_add(1),
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(end) => end.saturating_add(1),
        Bound::Excluded(end) => *end,
        Bound::Unbounded => len,
    };
    if start <= end && end <= len {
        Ok(start..end)
    } else {
        Err(ViewProblem::Range { what, start, end, len }.at_caller())
    }
}
