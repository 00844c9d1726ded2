//! clBLAS's options and operands as Rust values, and the status code for each way in which one can be wrong.

use std::ffi::c_int;

use opencl_sys::{CL_INVALID_VALUE, cl_mem};
use wgcl::blas::{BlasError, Element, Matrix, Order, Side, Triangle, Vector, ViewProblem};
use wgcl::bytemuck::Pod;
use wgcl::{Buffer, Error};

use super::status;
use crate::ffi::{Failure, FromC, Handle, Result, ensure, failure};
use crate::opencl::Memory;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Transpose {
    No,
    Yes,
    Conjugate,
}

impl Transpose {
    /// The shape in memory of a matrix that has `shape` once this is applied.
    pub fn stored(self, [rows, columns]: [usize; 2]) -> [usize; 2] {
        if self == Self::No { [rows, columns] } else { [columns, rows] }
    }

    pub fn of<T: Element>(self, matrix: Matrix<T>) -> Matrix<T> {
        match self {
            Self::No => matrix,
            Self::Yes => matrix.transpose(),
            Self::Conjugate => matrix.adjoint(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Diagonal {
    Unit,
    Stored,
}

impl Diagonal {
    pub fn of<T: Element>(self, matrix: Matrix<T>) -> Matrix<T> {
        if self == Self::Unit { matrix.unit_diagonal() } else { matrix }
    }
}

/// Reads C enums, whose values count from 0.
macro_rules! options {
    ($($name:literal: $type:ident { $($value:ident),+ })*) => {$(
        impl FromC<c_int> for $type {
            unsafe fn from_c(raw: c_int) -> Result<Self> {
                let value = [$(Self::$value),+].get(raw as usize).copied();
                value.ok_or_else(|| failure!(CL_INVALID_VALUE, "{raw} is not a {}", $name))
            }
        }
    )*};
}

options! {
    "clblasOrder": Order { RowMajor, ColumnMajor }
    "clblasTranspose": Transpose { No, Yes, Conjugate }
    "clblasUplo": Triangle { Upper, Lower }
    "clblasDiag": Diagonal { Unit, Stored }
    "clblasSide": Side { Left, Right }
}

/// Which operand an argument is, in the order of the status codes.
#[derive(Clone, Copy, Debug)]
pub(super) enum Role {
    A,
    B,
    C,
    X,
    Y,
    /// A result, or a part of a rotation. clBLAS reports these as it does X.
    Scalar,
}

impl Role {
    /// The failure of this operand among the codes that start at `first`.
    fn failure(self, first: i32, reason: impl std::fmt::Display) -> Failure {
        let code = first + if let Self::Scalar = self { Self::X } else { self } as i32;
        failure!(code, "{self:?}: {reason}")
    }

    fn explain(self, error: Error) -> Failure {
        let Error::Blas(BlasError::View { problem, .. }) = error else { return error.into() };
        match problem {
            ViewProblem::LeadingDimension { .. } => self.failure(status::INVALID_STEP, problem),
            ViewProblem::TooLarge { .. } => failure!(status::INVALID_DIMENSION, "{self:?}: {problem}"),
            _ => self.failure(status::INSUFFICIENT_MEMORY, problem),
        }
    }
}

/// A buffer and an offset, with a leading dimension, an increment or neither as the `step`.
pub(super) struct Operand<T: Pod, Step = ()> {
    role: Role,
    buffer: Buffer<T>,
    offset: usize,
    step: Step,
}

pub(super) type MatrixOperand<T> = Operand<T, usize>;
pub(super) type VectorOperand<T> = Operand<T, c_int>;

impl<T: Pod, Step> FromC<(Role, cl_mem, usize, Step)> for Operand<T, Step> {
    unsafe fn from_c((role, memory, offset, step): (Role, cl_mem, usize, Step)) -> Result<Self> {
        let invalid = |failure: Failure| role.failure(status::INVALID_OPERAND, failure.reason);
        // SAFETY: the caller's promise is passed on.
        let memory = unsafe { Handle::<Memory>::from_c(memory) }.map_err(invalid)?;
        let bytes = memory.buffer().map_err(invalid)?;
        let buffer = bytes.slice(..bytes.len() - bytes.len() % size_of::<T>())?.cast()?;
        Ok(Self { role, buffer, offset, step })
    }
}

impl<T: Element> MatrixOperand<T> {
    pub fn matrix(&self, order: Order, shape: [usize; 2]) -> Result<Matrix<'_, T>> {
        Matrix::new(&self.buffer, self.offset, order, shape, self.step).map_err(|error| self.role.explain(error))
    }

    /// The matrix that has `shape` once it is transposed as asked.
    pub fn transposed(&self, order: Order, transpose: Transpose, shape: [usize; 2]) -> Result<Matrix<'_, T>> {
        Ok(transpose.of(self.matrix(order, transpose.stored(shape))?))
    }

    pub fn banded(&self, order: Order, shape: [usize; 2], band: [usize; 2]) -> Result<Matrix<'_, T>> {
        Matrix::banded(&self.buffer, self.offset, order, shape, band, self.step)
            .map_err(|error| self.role.explain(error))
    }
}

/// An operand that holds one triangle of a square matrix.
pub(super) trait Triangular<T> {
    fn triangle(&self, order: Order, triangle: Triangle, n: usize) -> Result<Matrix<'_, T>>;
}

impl<T: Element> Triangular<T> for MatrixOperand<T> {
    fn triangle(&self, order: Order, triangle: Triangle, n: usize) -> Result<Matrix<'_, T>> {
        Ok(self.matrix(order, [n, n])?.triangle(triangle))
    }
}

/// Packed.
impl<T: Element> Triangular<T> for Operand<T> {
    fn triangle(&self, order: Order, triangle: Triangle, n: usize) -> Result<Matrix<'_, T>> {
        Matrix::packed(&self.buffer, self.offset, order, triangle, n).map_err(|error| self.role.explain(error))
    }
}

/// A band of this many diagonals beside the main one.
pub(super) struct Band<T: Pod>(pub usize, pub MatrixOperand<T>);

impl<T: Element> Triangular<T> for Band<T> {
    fn triangle(&self, order: Order, triangle: Triangle, n: usize) -> Result<Matrix<'_, T>> {
        self.1.banded(order, [n, n], if triangle == Triangle::Lower { [self.0, 0] } else { [0, self.0] })
    }
}

impl<T: Element> VectorOperand<T> {
    pub fn vector(&self, n: usize) -> Result<Vector<'_, T>> {
        if self.step == 0 {
            return Err(self.role.failure(status::INVALID_STEP, "the increment is zero"));
        }
        self.repeating(n)
    }

    /// As level 1 reads it, where an increment of zero repeats one element.
    pub fn repeating(&self, n: usize) -> Result<Vector<'_, T>> {
        Vector::strided(&self.buffer, self.offset, n, self.step as isize).map_err(|error| self.role.explain(error))
    }

    /// Of `n` elements written in turn, the first whose value is not overwritten.
    pub fn first_lasting(&self, n: usize) -> usize {
        if self.step == 0 { n.saturating_sub(1) } else { 0 }
    }

    /// As the reference BLAS's scal, asum and iamax see it: empty if the increment is negative.
    pub fn forwards(&self, n: usize) -> Result<Vector<'_, T>> {
        self.vector(if self.step < 0 { 0 } else { n })
    }
}

impl<T: Pod> Operand<T> {
    /// The first `n` elements from the offset.
    pub fn elements(&self, n: usize) -> Result<Buffer<T>> {
        let (offset, len) = (self.offset, self.buffer.len());
        let code = status::INSUFFICIENT_MEMORY + Role::X as i32;
        ensure!(n <= len && offset <= len - n, code, "{n} results at offset {offset} do not fit a buffer of {len}");
        Ok(self.buffer.slice(offset..offset + n)?)
    }
}
