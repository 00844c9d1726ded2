//! The routines that reduce a vector to one number, which they leave on the device.
//!
//! `result` has one element, or one for each entry if x is a batch. An empty vector gives zero.

use super::reduce::{Operation, Reduction};
use crate::blas::check::Check;
use crate::blas::view::{Axis, View};
use crate::blas::{Element, ElementType, Vector};
use crate::{Buffer, Event, Queue, Result};

/// result ← Σ xᵢ yᵢ. For the inner product xᴴ y of complex vectors, pass `x.conjugate()`.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32, 2.0, 3.0])?, queue.upload(&[4.0f32, 5.0, 6.0])?);
/// let result = queue.context().buffer(1)?;
/// blas::dot(&queue, &x, &y, &result)?;
/// assert_eq!(queue.read(&result)?, [32.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "dotu", alias = "dotc")]
pub fn dot<'a, T: Element>(
    queue: &Queue,
    x: impl Into<Vector<'a, T>>,
    y: impl Into<Vector<'a, T>>,
    result: impl Into<Vector<'a, T>>,
) -> Result<Event> {
    let (x, y, result) = (x.into().view, y.into().view, result.into().view);
    reduce(queue, "dot", &Reduction { operation: Operation::Dot, x, y, result, base: 0 })
}

/// result ← √(Σ |xᵢ|²), with no overflow or underflow on the way.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, norm) = (queue.upload(&[3e30f32, 4e30])?, queue.context().buffer(1)?);
/// blas::nrm2(&queue, &x, &norm)?;
/// assert!((queue.read(&norm)?[0] / 5e30 - 1.0).abs() < 1e-6);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn nrm2<'a, T: Element>(
    queue: &Queue,
    x: impl Into<Vector<'a, T>>,
    result: impl Into<Vector<'a, T::Real>>,
) -> Result<Event> {
    let (x, result) = (x.into().view, result.into().view);
    reduce(queue, "nrm2", &Reduction { operation: Operation::Norm, x, y: x, result, base: 0 })
}

/// result ← Σ |Re xᵢ| + |Im xᵢ|.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, sum) = (queue.upload(&[1.0f32, -2.0, 3.0])?, queue.context().buffer(1)?);
/// blas::asum(&queue, &x, &sum)?;
/// assert_eq!(queue.read(&sum)?, [6.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn asum<'a, T: Element>(
    queue: &Queue,
    x: impl Into<Vector<'a, T>>,
    result: impl Into<Vector<'a, T::Real>>,
) -> Result<Event> {
    let (x, result) = (x.into().view, result.into().view);
    reduce(queue, "asum", &Reduction { operation: Operation::SumOfMagnitudes, x, y: x, result, base: 0 })
}

/// result ← the first i, counted from 0, with the largest |Re xᵢ| + |Im xᵢ|.
///
/// As in the reference BLAS, a NaN is passed over unless it is the first element.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, index) = (queue.upload(&[1.0f32, -7.0, 7.0])?, queue.context().buffer(1)?);
/// blas::iamax(&queue, &x, &index)?;
/// assert_eq!(queue.read(&index)?, [1]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn iamax<'a, T: Element>(queue: &Queue, x: impl Into<Vector<'a, T>>, result: &Buffer<u32>) -> Result<Event> {
    find_extreme(queue, Extreme::Largest, 0, x, result)
}

/// result ← the first i, counted from 0, with the smallest |Re xᵢ| + |Im xᵢ|. NaNs count as in [`iamax`].
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, index) = (queue.upload(&[4.0f32, -7.0, 2.0])?, queue.context().buffer(1)?);
/// blas::iamin(&queue, &x, &index)?;
/// assert_eq!(queue.read(&index)?, [2]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn iamin<'a, T: Element>(queue: &Queue, x: impl Into<Vector<'a, T>>, result: &Buffer<u32>) -> Result<Event> {
    find_extreme(queue, Extreme::Smallest, 0, x, result)
}

/// Which element [`find_extreme`] looks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Extreme {
    /// The first of the largest magnitude.
    Largest,
    /// The first of the smallest magnitude.
    Smallest,
}

/// [`iamax`] or [`iamin`], counting from `base`: 1 as Fortran does, or where x starts in a longer vector.
///
/// ```
/// # use wgcl::blas::{self, Extreme, Vector};
/// # let queue = wgcl::Context::best()?.queue();
/// let (column, pivot) = (queue.upload(&[9.0f32, 8.0, 1.0, -5.0])?, queue.context().buffer(1)?);
/// blas::find_extreme(&queue, Extreme::Largest, 2, Vector::from(&column).slice(2..)?, &pivot)?;
/// assert_eq!(queue.read(&pivot)?, [3]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn find_extreme<'a, T: Element>(
    queue: &Queue,
    extreme: Extreme,
    base: u32,
    x: impl Into<Vector<'a, T>>,
    result: &Buffer<u32>,
) -> Result<Event> {
    let (name, operation) = match extreme {
        Extreme::Largest => ("iamax", Operation::Largest),
        Extreme::Smallest => ("iamin", Operation::Smallest),
    };
    // An f32 is stored as one word, which the shader fills with the index.
    let result = View::new(result.region(), ElementType::F32, Axis::new(result.len(), 1), Axis::SINGLE);
    let x = x.into().view;
    reduce(queue, name, &Reduction { operation, x, y: x, result, base })
}

fn reduce(queue: &Queue, name: &'static str, reduction @ Reduction { x, y, result, .. }: &Reduction) -> Result<Event> {
    let (check, entries) = (Check(name), if x.batch.len == 1 { y.batch.len } else { x.batch.len });
    check.shapes(x.rows.len == y.rows.len, ("x", x), ("y", y))?;
    let has_room = result.rows.len == entries && result.batch.len == 1;
    check.operand(has_room, ("result", result), "one element for each vector in x")?;
    check.output(("result", result), &[], &[])?;
    for input in [("x", x), ("y", y)] {
        check.input(input, entries)?;
        check.apart(("result", result), input)?;
    }
    queue.planned(name, |plan| reduction.plan(plan))
}
