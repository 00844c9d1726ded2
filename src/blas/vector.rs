//! Typed vector views, and the scalars that multiply them.

use std::marker::PhantomData;
use std::ops::RangeBounds;

use half::f16;
use num_complex::Complex;

use super::matrix::within;
use super::view::{Axis, Factor, View};
use super::{Element, Matrix};
use crate::{Buffer, Result};

/// A vector, or a batch of vectors, in a [`Buffer`]. Routines also take `&buffer` for the whole of one.
///
/// ```
/// use wgcl::blas::{self, Vector};
///
/// let queue = wgcl::Context::best()?.queue();
/// let x = queue.upload(&[1.0f32, 0.0, 2.0, 0.0, 3.0, 0.0])?;
/// let (even, odd) = (Vector::strided(&x, 0, 3, 2)?, Vector::strided(&x, 1, 3, 2)?);
/// blas::copy(&queue, even.reversed(), odd)?;
/// assert_eq!(queue.read(&x)?, [1.0, 3.0, 2.0, 2.0, 3.0, 1.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Vector<'a, T> {
    pub(crate) view: View<'a>,
    element: PhantomData<T>,
}

impl<'a, T: Element> Vector<'a, T> {
    pub(crate) fn of(view: View<'a>) -> Self {
        Self { view, element: PhantomData }
    }

    /// A vector as BLAS describes one: `len` elements, `increment` apart, the lowest of them at `offset`.
    ///
    /// With a negative increment the vector starts at the highest. In an input the increment may be zero.
    #[track_caller]
    pub fn strided(buffer: &'a Buffer<T>, offset: usize, len: usize, increment: isize) -> Result<Self> {
        let view = View::new(buffer.region(), T::TYPE, Axis::new(len, increment as i64), Axis::SINGLE);
        let backwards = (increment.min(0) as i128).saturating_mul(len.saturating_sub(1) as i128);
        Ok(Self::of(view.checked((offset as i128).saturating_sub(backwards))?))
    }

    /// A batch of `count` vectors like this one, each `stride` elements after the last: see [`Matrix::batched`].
    #[track_caller]
    pub fn batched(self, count: usize, stride: isize) -> Result<Self> {
        Ok(Self::of(Matrix::from(self).batched(count, stride)?.view))
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.view.rows.len
    }

    /// Whether it has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Some of its elements.
    #[track_caller]
    pub fn slice(self, range: impl RangeBounds<usize>) -> Result<Self> {
        Ok(Self::of(self.view.slice(within("elements", range, self.len())?)))
    }

    /// The same elements, last first.
    #[must_use]
    pub fn reversed(self) -> Self {
        Self::of(self.view.reversed())
    }

    /// The complex conjugate of each element. A real vector is its own conjugate.
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self::of(self.view.conjugate())
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Vector<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Self::of(View::new(buffer.region(), T::TYPE, Axis::new(buffer.len(), 1), Axis::SINGLE))
    }
}

/// An alpha or a beta: a number, or one element on the device, such as the result of an earlier routine.
///
/// Routines take anything that converts to it: a `T`, a real number for a complex `T`, an `f32` for `f16`, and a
/// `&Buffer<T>` or a [`Vector`] of one element. Zero means the same in all of them: what it multiplies is not read.
#[derive(Clone, Copy, Debug)]
pub struct Scalar<'a, T> {
    pub(crate) factor: Factor<'a>,
    element: PhantomData<T>,
}

impl<'a, T> Scalar<'a, T> {
    fn of(factor: Factor<'a>) -> Self {
        Self { factor, element: PhantomData }
    }
}

impl<T: Element> From<T> for Scalar<'_, T> {
    fn from(value: T) -> Self {
        Self::of(Factor::Host(value.widen()))
    }
}

macro_rules! scalar_from_real {
    ($($real:ty => $element:ty),*) => {$(
        impl From<$real> for Scalar<'_, $element> {
            fn from(value: $real) -> Self {
                Self::of(Factor::Host(value.widen()))
            }
        }
    )*};
}

scalar_from_real!(f32 => f16, f32 => Complex<f32>, f64 => Complex<f64>);

impl<'a, T: Element> From<Vector<'a, T>> for Scalar<'a, T> {
    fn from(vector: Vector<'a, T>) -> Self {
        Self::of(Factor::Device(vector.view))
    }
}

impl<'a, T: Element> From<&'a Buffer<T>> for Scalar<'a, T> {
    fn from(buffer: &'a Buffer<T>) -> Self {
        Vector::from(buffer).into()
    }
}
