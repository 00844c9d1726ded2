//! Products with a symmetric or Hermitian factor or result.
//!
//! Such a matrix is given as its stored triangle, `a.lower()` or `a.upper()`; the routine's name says what the rest is.

use super::{Planner, Product, Side, check_operands, multiply};
use crate::blas::check::Check;
use crate::blas::structure::{Diagonal, Mirror};
use crate::blas::view::View;
use crate::blas::{Element, Matrix, Scalar};
use crate::{Event, Queue, Result};

/// C ← α A B + β C, or α B A + β C on the right, where A is symmetric and given by one triangle.
///
/// ```
/// use wgcl::blas::{self, Matrix, Side};
///
/// let queue = wgcl::Context::best()?.queue();
/// let a = queue.upload(&[1.0f32, f32::NAN, 2.0, 3.0])?;
/// let (b, c) = (queue.upload(&[1.0f32, 10.0])?, queue.context().buffer::<f32>(2)?);
/// blas::symm(&queue, Side::Left, 1.0, Matrix::row_major(&a, 2, 2)?.lower(), (&b).into(), 0.0, (&c).into())?;
/// assert_eq!(queue.read(&c)?, [21.0, 32.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn symm<'a, T: Element>(
    queue: &Queue,
    side: Side,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, T>>,
    c: Matrix<'a, T>,
) -> Result<Event> {
    let given = Product { alpha: alpha.into().factor, a: a.view, b: b.view, beta: beta.into().factor, c: c.view };
    mirrored_product(queue, Check("symm"), Mirror::Symmetric, side, given)
}

/// As [`symm`], where A is Hermitian. Imaginary parts on its diagonal count as zero.
///
/// ```
/// use wgcl::blas::{self, Matrix, Side};
/// use wgcl::num_complex::{Complex32, c32};
///
/// let queue = wgcl::Context::best()?.queue();
/// let a = queue.upload(&[c32(1.0, 0.0), c32(0.0, 2.0), c32(f32::NAN, 0.0), c32(3.0, 0.0)])?;
/// let (b, c) = (queue.upload(&[Complex32::ONE; 2])?, queue.context().buffer::<Complex32>(2)?);
/// blas::hemm(&queue, Side::Left, 1.0f32, Matrix::row_major(&a, 2, 2)?.upper(), (&b).into(), 0.0f32, (&c).into())?;
/// assert_eq!(queue.read(&c)?, [c32(1.0, 2.0), c32(3.0, -2.0)]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn hemm<'a, T: Element>(
    queue: &Queue,
    side: Side,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, T>>,
    c: Matrix<'a, T>,
) -> Result<Event> {
    let given = Product { alpha: alpha.into().factor, a: a.view, b: b.view, beta: beta.into().factor, c: c.view };
    mirrored_product(queue, Check("hemm"), Mirror::Hermitian, side, given)
}

/// C ← α A Aᵀ + β C in one triangle of C. For `Aᵀ A`, pass `a.transpose()`.
///
/// ```
/// use wgcl::blas::{self, Matrix};
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, c) = (queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?, queue.upload(&[-1.0f32; 4])?);
/// blas::syrk(&queue, 1.0, Matrix::row_major(&a, 2, 2)?, 0.0, Matrix::row_major(&c, 2, 2)?.upper())?;
/// assert_eq!(queue.read(&c)?, [5.0, 11.0, -1.0, 25.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn syrk<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, T>>,
    c: Matrix<'a, T>,
) -> Result<Event> {
    let given = Product { alpha: alpha.into().factor, a: a.view, b: a.view, beta: beta.into().factor, c: c.view };
    update(queue, Check("syrk"), Mirror::Symmetric, Rank::K, given)
}

/// C ← α A Aᴴ + β C in one triangle of C, whose diagonal comes out real. For `Aᴴ A`, pass `a.adjoint()`.
///
/// ```
/// use wgcl::blas::{self, Matrix};
/// use wgcl::num_complex::c32;
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, c) = (queue.upload(&[c32(3.0, 4.0)])?, queue.upload(&[c32(1.0, 9.0)])?);
/// blas::herk(&queue, 1.0, (&a).into(), 2.0, Matrix::from(&c).lower())?;
/// assert_eq!(queue.read(&c)?, [c32(27.0, 0.0)]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn herk<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T::Real>>,
    a: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, T::Real>>,
    c: Matrix<'a, T>,
) -> Result<Event> {
    let given = Product { alpha: alpha.into().factor, a: a.view, b: a.view, beta: beta.into().factor, c: c.view };
    update(queue, Check("herk"), Mirror::Hermitian, Rank::K, given)
}

/// C ← α A Bᵀ + α B Aᵀ + β C in one triangle of C. For `Aᵀ B + Bᵀ A`, pass both transposed.
///
/// ```
/// use wgcl::blas::{self, Matrix};
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, b, c) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, 4.0])?, queue.upload(&[-1.0f32; 4])?);
/// blas::syr2k(&queue, 1.0, (&a).into(), (&b).into(), 0.0, Matrix::row_major(&c, 2, 2)?.lower())?;
/// assert_eq!(queue.read(&c)?, [6.0, -1.0, 10.0, 16.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn syr2k<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, T>>,
    c: Matrix<'a, T>,
) -> Result<Event> {
    let given = Product { alpha: alpha.into().factor, a: a.view, b: b.view, beta: beta.into().factor, c: c.view };
    update(queue, Check("syr2k"), Mirror::Symmetric, Rank::TwoK, given)
}

/// C ← α A Bᴴ + conj(α) B Aᴴ + β C in one triangle of C, whose diagonal comes out real.
/// For α Aᴴ B + conj(α) Bᴴ A, pass both as adjoints.
///
/// ```
/// use wgcl::blas::{self, Matrix};
/// use wgcl::num_complex::c32;
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, b) = (queue.upload(&[c32(1.0, 2.0)])?, queue.upload(&[c32(3.0, 0.0)])?);
/// let c = queue.upload(&[c32(1.0, 9.0)])?;
/// blas::her2k(&queue, c32(0.0, 1.0), (&a).into(), (&b).into(), 1.0, Matrix::from(&c).lower())?;
/// assert_eq!(queue.read(&c)?, [c32(-11.0, 0.0)]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn her2k<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, T::Real>>,
    c: Matrix<'a, T>,
) -> Result<Event> {
    let given = Product { alpha: alpha.into().factor, a: a.view, b: b.view, beta: beta.into().factor, c: c.view };
    update(queue, Check("her2k"), Mirror::Hermitian, Rank::TwoK, given)
}

/// symm and hemm, with the operands as they were `given`.
fn mirrored_product(queue: &Queue, check: Check, mirror: Mirror, side: Side, given: Product) -> Result<Event> {
    check.half(("a", &given.a))?;
    check.general(("c", &given.c))?;
    let (a, b) = (mirrored(given.a, mirror), given.b);
    match side {
        Side::Left => multiply(queue, check, ["a", "b"], Product { a, b: b.transpose(), ..given }),
        Side::Right => multiply(queue, check, ["b", "a"], Product { a: b, b: a.transpose(), ..given }),
    }
}

enum Rank {
    K,
    TwoK,
}

/// The four updates of a triangle, with the operands as they were `given`.
fn update(queue: &Queue, check: Check, mirror: Mirror, rank: Rank, given: Product) -> Result<Event> {
    let Product { alpha, a, b, beta, c } = given;
    check.half(("c", &c))?;
    check.shapes(a.rows.len == c.rows.len, ("a", &a), ("c", &c))?;
    check.shapes(a.shape() == b.shape(), ("a", &a), ("b", &b))?;
    check_operands(check, &[("a", &a), ("b", &b)], &given)?;

    let operands = [&c, &a, &b];
    let mut planner = Planner::new(queue, check.0, &operands[..if given.is_square() { 2 } else { 3 }])?;
    // As in the reference BLAS, a call that adds nothing leaves even the diagonal's imaginary parts alone.
    if beta.is(1.0) && (alpha.is(0.0) || a.columns.len == 0) {
        return planner.submit();
    }
    let is_hermitian = mirror == Mirror::Hermitian;
    let c = mirrored(c, mirror).unmirrored();
    let product = Product { alpha, a, b: if is_hermitian { b.conjugate() } else { b }, beta, c };
    match rank {
        Rank::K => planner.multiply(product)?,
        Rank::TwoK => planner.multiply_with_mirror(product, is_hermitian)?,
    }
    planner.submit()
}

/// The symmetric or Hermitian matrix that has this triangle.
fn mirrored(mut view: View, mirror: Mirror) -> View {
    let is_hermitian = mirror == Mirror::Hermitian && view.element.is_complex();
    view.structure.mirror = if is_hermitian { Mirror::Hermitian } else { Mirror::Symmetric };
    if view.structure.diagonal != Diagonal::Unit {
        view.structure.diagonal = if is_hermitian { Diagonal::Real } else { Diagonal::Stored };
    }
    view
}
