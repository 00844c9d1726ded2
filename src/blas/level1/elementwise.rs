//! The routines that work element by element. They take vectors and matrices alike.
//!
//! An input may have any structure. An output is general or a triangle, and only its stored elements are written.

use super::map;
use crate::blas::check::{Check, Named};
use crate::blas::overlap::coincide;
use crate::blas::view::{Factor, View};
use crate::blas::{Element, Matrix, Scalar};
use crate::{Event, Queue, Result};

/// y ← x.
///
/// With the right view of x, this transposes, conjugates, gathers, unpacks or mirrors.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let a = queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let b = queue.context().buffer(6)?;
/// blas::copy(&queue, Matrix::row_major(&a, 2, 3)?.transpose(), Matrix::row_major(&b, 3, 2)?)?;
/// assert_eq!(queue.read(&b)?, [1.0, 4.0, 2.0, 5.0, 3.0, 6.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "omatcopy", alias = "transpose")]
pub fn copy<'a, T: Element>(queue: &Queue, x: impl Into<Matrix<'a, T>>, y: impl Into<Matrix<'a, T>>) -> Result<Event> {
    let (x, y) = (x.into().view, y.into().view);
    check(Check("copy"), ("y", &y), &[("x", &x)], &[])?;
    queue.planned("copy", |plan| map::copy(plan, &x, &y))
}

/// x ↔ y.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let buffer = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
/// let a = Matrix::column_major(&buffer, 2, 2)?;
/// blas::swap(&queue, a.row(0)?, a.row(1)?)?;
/// assert_eq!(queue.read(&buffer)?, [2.0, 1.0, 4.0, 3.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn swap<'a, T: Element>(queue: &Queue, x: impl Into<Matrix<'a, T>>, y: impl Into<Matrix<'a, T>>) -> Result<Event> {
    let (x, y) = (x.into().view, y.into().view);
    check_pair(Check("swap"), &x, &y, &[])?;
    queue.planned("swap", |plan| map::swap(plan, &x, &y))
}

/// x ← α x.
///
/// As in the reference BLAS, this multiplies even by zero, so a NaN stays a NaN.
///
/// ```
/// # use wgcl::{Complex, blas};
/// # let queue = wgcl::Context::best()?.queue();
/// let x = queue.upload(&[Complex::new(1.0f32, 2.0)])?;
/// blas::scal(&queue, 3.0, &x)?;
/// blas::scal(&queue, Complex::new(0.0, 1.0), &x)?;
/// assert_eq!(queue.read(&x)?, [Complex::new(-6.0, 3.0)]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn scal<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Matrix<'a, T>>,
) -> Result<Event> {
    let (alpha, x) = (alpha.into().factor, x.into().view);
    check(Check("scal"), ("x", &x), &[], &[("alpha", &alpha)])?;
    queue.planned("scal", |plan| map::multiply(plan, &alpha, &x))
}

/// y ← α x + y.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 20.0])?);
/// blas::axpy(&queue, 3.0, &x, &y)?;
/// assert_eq!(queue.read(&y)?, [13.0, 26.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn axpy<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Matrix<'a, T>>,
    y: impl Into<Matrix<'a, T>>,
) -> Result<Event> {
    accumulate(queue, "axpy", &alpha.into().factor, &x.into().view, &Factor::ONE, &y.into().view)
}

/// y ← α x + β y.
///
/// ```
/// # use wgcl::blas;
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 20.0])?);
/// blas::axpby(&queue, 3.0, &x, -1.0, &y)?;
/// assert_eq!(queue.read(&y)?, [-7.0, -14.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn axpby<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Matrix<'a, T>>,
    beta: impl Into<Scalar<'a, T>>,
    y: impl Into<Matrix<'a, T>>,
) -> Result<Event> {
    accumulate(queue, "axpby", &alpha.into().factor, &x.into().view, &beta.into().factor, &y.into().view)
}

fn accumulate(queue: &Queue, name: &'static str, alpha: &Factor, x: &View, beta: &Factor, y: &View) -> Result<Event> {
    check(Check(name), ("y", y), &[("x", x)], &[("alpha", alpha), ("beta", beta)])?;
    queue.planned(name, |plan| map::axpby(plan, alpha, x, beta, y))
}

/// C ← α A + β B. C may be A or B.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (a, c) = (queue.upload(&[1.0f32, 2.0, 4.0, 8.0])?, queue.context().buffer(4)?);
/// let a = Matrix::row_major(&a, 2, 2)?;
/// blas::geam(&queue, 0.5, a, 0.5, a.transpose(), Matrix::row_major(&c, 2, 2)?)?;
/// assert_eq!(queue.read(&c)?, [1.0, 3.0, 3.0, 8.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "omatadd")]
pub fn geam<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    a: impl Into<Matrix<'a, T>>,
    beta: impl Into<Scalar<'a, T>>,
    b: impl Into<Matrix<'a, T>>,
    c: impl Into<Matrix<'a, T>>,
) -> Result<Event> {
    let (alpha, beta) = (alpha.into().factor, beta.into().factor);
    let [a, b, c] = [a.into().view, b.into().view, c.into().view];
    check(Check("geam"), ("c", &c), &[("a", &a), ("b", &b)], &[("alpha", &alpha), ("beta", &beta)])?;
    queue.planned("geam", |plan| map::add(plan, [&alpha, &beta], [a, b, c]))
}

fn check(check: Check, output: Named, inputs: &[Named], scalars: &[(&'static str, &Factor)]) -> Result<()> {
    check.unbanded(output)?;
    check.output(output, &[], scalars)?;
    for &input in inputs {
        check.shapes(input.1.shape() == output.1.shape(), input, output)?;
        check.input(input, output.1.batch.len)?;
        // An invocation reads an element before it writes it, so an input may be the output itself.
        if !coincide(input.1, output.1) || input.1.is_mirrored() {
            check.apart(output, input)?;
        }
    }
    Ok(())
}

/// Checks two general operands that are both written.
pub(super) fn check_pair(routine: Check, x: &View, y: &View, scalars: &[(&'static str, &Factor)]) -> Result<()> {
    routine.general(("x", x))?;
    routine.general(("y", y))?;
    check(routine, ("x", x), &[("y", y)], scalars)?;
    check(routine, ("y", y), &[("x", x)], scalars)
}
