//! Level 2: a matrix and one or two vectors. The structure of the matrix's view selects among BLAS's routines.

mod product;
mod solve;
mod symmetric;
mod teams;
mod update;

use self::product::Product;
use self::update::Update;
use super::check::Check;
use super::structure::{Diagonal, Mirror};
use super::view::{Factor, View};
use super::{Element, Matrix, Scalar, Vector};
use crate::{Event, Queue, Result};

/// y ← α A x + β y, for A of any structure. With batched views it does a batch of products.
///
/// As in the reference BLAS, an A with no columns leaves y as it is.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let a = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
/// let a = Matrix::row_major(&a, 2, 2)?;
/// let (x, y) = (queue.upload(&[1.0f32, 10.0])?, queue.context().buffer(2)?);
///
/// blas::gemv(&queue, 1.0, a.transpose(), &x, 0.0, &y)?;
/// assert_eq!(queue.read(&y)?, [31.0, 42.0]);
/// blas::gemv(&queue, 1.0, a.upper().symmetric()?, &x, 0.0, &y)?; // BLAS's symv
/// assert_eq!(queue.read(&y)?, [21.0, 42.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias("gbmv", "symv", "hemv", "sbmv", "hbmv", "spmv", "hpmv"))]
pub fn gemv<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    x: impl Into<Vector<'a, T>>,
    beta: impl Into<Scalar<'a, T>>,
    y: impl Into<Vector<'a, T>>,
) -> Result<Event> {
    let (alpha, a, x, beta, y) = (alpha.into().factor, a.view, x.into().view, beta.into().factor, y.into().view);
    let check = Check("gemv");
    check.shapes(a.columns.len == x.rows.len, ("a", &a), ("x", &x))?;
    check.shapes(a.rows.len == y.rows.len, ("a", &a), ("y", &y))?;
    check.output(("y", &y), &[("a", &a), ("x", &x)], &[("alpha", &alpha), ("beta", &beta)])?;
    queue.planned("gemv", |plan| if a.is_empty() { Ok(()) } else { multiply(plan, &alpha, &a, &x, &beta, &y) })
}

/// Plans y = alpha A x + beta y for operands that have been checked.
pub(crate) fn multiply(
    plan: &mut crate::runtime::Plan,
    alpha: &Factor,
    a: &View,
    x: &View,
    beta: &Factor,
    y: &View,
) -> Result<()> {
    Product { alpha: *alpha, a: *a, x: Some(*x), beta: *beta, y: *y }.plan(plan)
}

/// x ← A x, for triangular A, which may be banded or packed.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (a, x) = (queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?, queue.upload(&[1.0f32, 10.0])?);
/// blas::trmv(&queue, Matrix::row_major(&a, 2, 2)?.lower(), &x)?;
/// assert_eq!(queue.read(&x)?, [1.0, 43.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias("tbmv", "tpmv"))]
pub fn trmv<'a, T: Element>(queue: &Queue, a: Matrix<'a, T>, x: impl Into<Vector<'a, T>>) -> Result<Event> {
    let (a, x) = (a.view, x.into().view);
    check_triangular(Check("trmv"), &a, &x)?;
    queue.planned("trmv", |plan| multiply(plan, &Factor::ONE, &a, &x, &Factor::ZERO, &x))
}

/// x ← A⁻¹ x, for triangular A, which may be banded or packed. As in all BLAS, a singular A is not detected.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (a, x) = (queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?, queue.upload(&[1.0f32, 43.0])?);
/// blas::trsv(&queue, Matrix::row_major(&a, 2, 2)?.lower(), &x)?;
/// assert_eq!(queue.read(&x)?, [1.0, 10.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias("tbsv", "tpsv"))]
pub fn trsv<'a, T: Element>(queue: &Queue, a: Matrix<'a, T>, x: impl Into<Vector<'a, T>>) -> Result<Event> {
    let (a, x) = (a.view, x.into().view);
    check_triangular(Check("trsv"), &a, &x)?;
    queue.planned("trsv", |plan| solve::plan(plan, &a, &x))
}

fn check_triangular(check: Check, a: &View, x: &View) -> Result<()> {
    check.triangular(("a", a))?;
    check.shapes(a.rows.len == x.rows.len, ("a", a), ("x", x))?;
    Ok(check.output(("x", x), &[("a", a)], &[])?)
}

/// A ← α x yᵀ + A. For α x yᴴ, pass `y.conjugate()`.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 100.0])?);
/// let a = queue.context().buffer(4)?;
/// blas::ger(&queue, 1.0, &x, &y, Matrix::row_major(&a, 2, 2)?)?;
/// assert_eq!(queue.read(&a)?, [10.0, 100.0, 20.0, 200.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias("geru", "gerc"))]
pub fn ger<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Vector<'a, T>>,
    y: impl Into<Vector<'a, T>>,
    a: Matrix<'a, T>,
) -> Result<Event> {
    let (check, alpha, x, y, a) = (Check("ger"), alpha.into().factor, x.into().view, y.into().view, a.view);
    check.general(("a", &a))?;
    check_update(check, &alpha, &x, &y, &a)?;
    queue.planned("ger", |plan| Update { alpha, a, vectors: [x, y, x, y], rank: 1, is_hermitian: false }.plan(plan))
}

/// A ← α x xᵀ + A, on one triangle of A, which may be packed.
///
/// ```
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, a) = (queue.upload(&[1.0f32, 2.0])?, queue.context().buffer(4)?);
/// blas::syr(&queue, 1.0, &x, Matrix::row_major(&a, 2, 2)?.lower())?;
/// assert_eq!(queue.read(&a)?, [1.0, 0.0, 2.0, 4.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "spr")]
pub fn syr<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Vector<'a, T>>,
    a: Matrix<'a, T>,
) -> Result<Event> {
    update_triangle(queue, "syr", Mirror::Symmetric, alpha.into().factor, x.into().view, None, a.view)
}

/// A ← α x xᴴ + A for real α, on one triangle of A, which may be packed. The diagonal becomes real.
///
/// ```
/// # use wgcl::Complex;
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, a) = (queue.upload(&[Complex::new(3.0f32, 4.0)])?, queue.context().buffer(1)?);
/// blas::her(&queue, 2.0, &x, Matrix::row_major(&a, 1, 1)?.upper())?;
/// assert_eq!(queue.read(&a)?, [Complex::new(50.0, 0.0)]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "hpr")]
pub fn her<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T::Real>>,
    x: impl Into<Vector<'a, T>>,
    a: Matrix<'a, T>,
) -> Result<Event> {
    update_triangle(queue, "her", Mirror::Hermitian, alpha.into().factor, x.into().view, None, a.view)
}

/// A ← α x yᵀ + α y xᵀ + A, on one triangle of A, which may be packed.
///
/// ```
/// # use wgcl::blas::{self, Matrix, Order, Triangle};
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[10.0f32, 100.0])?);
/// let a = queue.context().buffer(3)?;
/// blas::syr2(&queue, 1.0, &x, &y, Matrix::packed(&a, 0, Order::RowMajor, Triangle::Upper, 2)?)?;
/// assert_eq!(queue.read(&a)?, [20.0, 120.0, 400.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "spr2")]
pub fn syr2<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Vector<'a, T>>,
    y: impl Into<Vector<'a, T>>,
    a: Matrix<'a, T>,
) -> Result<Event> {
    update_triangle(queue, "syr2", Mirror::Symmetric, alpha.into().factor, x.into().view, Some(y.into().view), a.view)
}

/// A ← α x yᴴ + ᾱ y xᴴ + A, on one triangle of A, which may be packed. The diagonal becomes real.
///
/// ```
/// # use wgcl::Complex;
/// # use wgcl::blas::{self, Matrix};
/// # let queue = wgcl::Context::best()?.queue();
/// let (x, y) = (queue.upload(&[Complex::new(1.0f32, 2.0)])?, queue.upload(&[Complex::new(3.0f32, 4.0)])?);
/// let a = queue.context().buffer(1)?;
/// blas::her2(&queue, 1.0, &x, &y, Matrix::row_major(&a, 1, 1)?.lower())?;
/// assert_eq!(queue.read(&a)?, [Complex::new(22.0, 0.0)]);
/// # Ok::<(), wgcl::Error>(())
/// ```
#[doc(alias = "hpr2")]
pub fn her2<'a, T: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, T>>,
    x: impl Into<Vector<'a, T>>,
    y: impl Into<Vector<'a, T>>,
    a: Matrix<'a, T>,
) -> Result<Event> {
    update_triangle(queue, "her2", Mirror::Hermitian, alpha.into().factor, x.into().view, Some(y.into().view), a.view)
}

fn update_triangle(
    queue: &Queue,
    name: &'static str,
    mirror: Mirror,
    alpha: Factor,
    x: View,
    y: Option<View>,
    a: View,
) -> Result<Event> {
    let (check, rank, y) = (Check(name), 1 + usize::from(y.is_some()), y.unwrap_or(x));
    check.half(("a", &a))?;
    check.unbanded(("a", &a))?;
    let is_hermitian = mirror == Mirror::Hermitian && a.element.is_complex();
    let agrees = !a.element.is_complex() || !a.is_mirrored() || a.structure.mirror == mirror;
    check.operand(
        agrees,
        ("a", &a),
        if is_hermitian { "Hermitian or a triangle" } else { "symmetric or a triangle" },
    )?;
    check_update(check, &alpha, &x, &y, &a)?;

    let mut a = a.unmirrored();
    let mut vectors = [x, y, y, x];
    if is_hermitian {
        a.structure.diagonal = Diagonal::Real;
        vectors = [x, y.conjugate(), y, x.conjugate()];
    }
    queue.planned(name, |plan| Update { alpha, a, vectors, rank, is_hermitian }.plan(plan))
}

fn check_update(check: Check, alpha: &Factor, x: &View, y: &View, a: &View) -> Result<()> {
    check.shapes(x.rows.len == a.rows.len, ("x", x), ("a", a))?;
    check.shapes(y.rows.len == a.columns.len, ("y", y), ("a", a))?;
    Ok(check.output(("a", a), &[("x", x), ("y", y)], &[("alpha", alpha)])?)
}
