//! Level 3: products of matrices, and solves with many right-hand sides.
//!
//! Each routine checks its operands and states its work as [`Product`]s, which the [`Planner`] runs on one GEMM.
//! Every routine takes [batches](Matrix::batched).

mod dispatch;
mod piece;
mod planner;
mod product;
mod realign;
mod scratch;
mod solve;
mod split;
mod symmetric;
mod triangular;

use half::f16;

pub(crate) use self::planner::Planner;
pub(crate) use self::product::Product;
pub use self::symmetric::{hemm, her2k, herk, symm, syr2k, syrk};
pub use self::triangular::{trmm, trsm};
use super::check::{Check, Named};
use super::{BlasError, Element, Matrix, Scalar};
use crate::{Event, Queue, Result};

/// The side of B on which a square matrix A stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Side {
    /// `A B`.
    Left,
    /// `B A`.
    Right,
}

/// An element type whose products can be stored as `C`: each type as itself, and `f16` also as `f32`.
pub trait ProductInto<C: Element>: Element {}

impl<T: Element> ProductInto<T> for T {}
impl ProductInto<f32> for f16 {}

/// C ← α A B + β C, where A is m by k, B is k by n, and C is m by n.
///
/// A and B may be transposed, conjugated, triangular, symmetric or Hermitian views. Products of `f16` are summed in
/// `f32`, and C may then be either. With a [batch](Matrix::batched) for C, this is the strided-batched GEMM.
/// A large `f32` product may run on matrix units, as accurately as on FMA; [`strict`](super::strict) forbids that.
///
/// # Errors
///
/// If the shapes do not fit, C is not general, A or B is banded, or C overlaps anything that is read.
///
/// ```
/// use wgcl::blas::{self, Matrix};
///
/// let queue = wgcl::Context::best()?.queue();
/// let a = queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let c = queue.context().buffer::<f32>(4)?;
/// let a = Matrix::row_major(&a, 2, 3)?;
/// blas::gemm(&queue, 1.0, a, a.transpose(), 0.0, Matrix::row_major(&c, 2, 2)?)?;
/// assert_eq!(queue.read(&c)?, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn gemm<'a, T: ProductInto<C>, C: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, C>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, C>>,
    c: Matrix<'a, C>,
) -> Result<Event> {
    let check = Check("gemm");
    check.general(("c", &c.view))?;
    let (alpha, beta) = (alpha.into().factor, beta.into().factor);
    multiply(queue, check, ["a", "b"], Product { alpha, a: a.view, b: b.view.transpose(), beta, c: c.view })
}

/// C ← α A B + β C in one triangle of a square C, which is given as `c.lower()` or `c.upper()`.
///
/// The other triangle is neither read nor written, and half of [`gemm`]'s work is saved.
///
/// ```
/// use wgcl::blas::{self, Matrix};
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, b, c) = (queue.upload(&[1.0f32, 2.0])?, queue.upload(&[3.0f32, 4.0])?, queue.upload(&[-1.0f32; 4])?);
/// let (a, b) = (Matrix::row_major(&a, 2, 1)?, Matrix::row_major(&b, 1, 2)?);
/// blas::gemmt(&queue, 1.0, a, b, 0.0, Matrix::row_major(&c, 2, 2)?.lower())?;
/// assert_eq!(queue.read(&c)?, [3.0, -1.0, 6.0, 8.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn gemmt<'a, T: ProductInto<C>, C: Element>(
    queue: &Queue,
    alpha: impl Into<Scalar<'a, C>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
    beta: impl Into<Scalar<'a, C>>,
    c: Matrix<'a, C>,
) -> Result<Event> {
    let check = Check("gemmt");
    check.half(("c", &c.view))?;
    let (alpha, beta) = (alpha.into().factor, beta.into().factor);
    multiply(queue, check, ["a", "b"], Product { alpha, a: a.view, b: b.view.transpose(), beta, c: c.view })
}

/// Checks and runs one product, whose left and right factors came in by the parameters `names`.
fn multiply(queue: &Queue, check: Check, names: [&'static str; 2], product: Product) -> Result<Event> {
    let (left, right, c) = ((names[0], &product.a), (names[1], &product.b.transpose()), ("c", &product.c));
    check.shapes(left.1.columns.len == right.1.rows.len, left, right)?;
    check.shapes(left.1.rows.len == product.c.rows.len, left, c)?;
    check.shapes(right.1.columns.len == product.c.columns.len, right, c)?;
    check_operands(check, &[left, right], &product)?;
    let mut planner = Planner::new(queue, check.0, &[&product.a, &product.b, &product.c])?;
    planner.multiply(product)?;
    planner.submit()
}

/// The checks on a product's output, scalars and `factors` that do not concern their shapes.
fn check_operands(check: Check, factors: &[Named], product: &Product) -> Result<(), BlasError> {
    factors.iter().try_for_each(|&factor| check_unbanded(check, factor))?;
    check.output(("c", &product.c.unmirrored()), factors, &[("alpha", &product.alpha), ("beta", &product.beta)])
}

/// A product would treat a band as the whole matrix that it stands for, in time and in memory.
fn check_unbanded(check: Check, operand: Named) -> Result<(), BlasError> {
    check.operand(!operand.1.structure.is_banded(), operand, "in full or packed storage")
}
