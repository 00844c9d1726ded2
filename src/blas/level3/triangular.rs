//! Products and solves with a triangular matrix, both of which overwrite their other operand.

use super::product::{Dimension, middle};
use super::scratch::copy_bytes;
use super::split::{Reach, reach};
use super::{Planner, Product, Side, check_unbanded};
use crate::blas::check::Check;
use crate::blas::level1::map;
use crate::blas::view::{Factor, View};
use crate::blas::{Element, Matrix, Scalar, Triangle};
use crate::{Event, Queue, Result};

/// B ← α A B, or α B A on the right, where A is triangular, such as `a.lower().unit_diagonal()`.
///
/// ```
/// use wgcl::blas::{self, Matrix, Side};
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, b) = (queue.upload(&[2.0f32, f32::NAN, 3.0, 4.0])?, queue.upload(&[1.0f32, 10.0])?);
/// blas::trmm(&queue, Side::Left, 1.0, Matrix::row_major(&a, 2, 2)?.lower(), (&b).into())?;
/// assert_eq!(queue.read(&b)?, [2.0, 43.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn trmm<'a, T: Element>(
    queue: &Queue,
    side: Side,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
) -> Result<Event> {
    OnTheLeft::new(Check("trmm"), side, alpha.into().factor, a.view, b.view)?.multiply(queue)
}

/// Overwrites B with the X for which A X = α B, or X A = α B on the right, where A is triangular.
///
/// As in the reference BLAS, a zero on A's diagonal is not looked for, and gives infinities or NaN.
///
/// ```
/// use wgcl::blas::{self, Matrix, Side};
///
/// let queue = wgcl::Context::best()?.queue();
/// let (a, b) = (queue.upload(&[2.0f32, f32::NAN, 3.0, 4.0])?, queue.upload(&[2.0f32, 43.0])?);
/// blas::trsm(&queue, Side::Left, 1.0, Matrix::row_major(&a, 2, 2)?.lower(), (&b).into())?;
/// assert_eq!(queue.read(&b)?, [1.0, 10.0]);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn trsm<'a, T: Element>(
    queue: &Queue,
    side: Side,
    alpha: impl Into<Scalar<'a, T>>,
    a: Matrix<'a, T>,
    b: Matrix<'a, T>,
) -> Result<Event> {
    OnTheLeft::new(Check("trsm"), side, alpha.into().factor, a.view, b.view)?.solve(queue)
}

/// Checked operands, transposed if need be so that A stands on the left.
#[derive(Clone, Copy)]
struct OnTheLeft<'a> {
    routine: &'static str,
    alpha: Factor<'a>,
    a: View<'a>,
    triangle: Triangle,
    b: View<'a>,
}

impl<'a> OnTheLeft<'a> {
    fn new(check: Check, side: Side, alpha: Factor<'a>, a: View<'a>, b: View<'a>) -> Result<Self> {
        let triangle = check.triangular(("a", &a))?;
        check_unbanded(check, ("a", &a))?;
        check.general(("b", &b))?;
        let shared = if side == Side::Left { b.rows.len } else { b.columns.len };
        check.shapes(a.rows.len == shared, ("a", &a), ("b", &b))?;
        check.output(("b", &b), &[("a", &a)], &[("alpha", &alpha)])?;
        let (a, triangle, b) = match side {
            Side::Left => (a, triangle, b),
            Side::Right => (a.transpose(), triangle.opposite(), b.transpose()),
        };
        Ok(Self { routine: check.0, alpha, a, triangle, b })
    }

    fn planner<'q>(&self, queue: &'q Queue) -> Result<Planner<'q>> {
        Planner::new(queue, self.routine, &[&self.a, &self.b])
    }

    fn multiply(self, queue: &Queue) -> Result<Event> {
        let (Self { alpha, mut a, triangle, mut b, .. }, mut planner) = (self, self.planner(queue)?);
        if b.is_empty() || alpha.is(0.0) {
            map::scale(&mut planner.plan, &alpha, &b)?;
            return planner.submit();
        }
        // The short rows at the triangle's tip are never split, and need only their own rows of B.
        let whole = Product::in_place(alpha, a, b);
        if let Reach::Part(dimension, at) = reach(&whole) {
            let (top, bottom) = (0..at, at..a.rows.len);
            let (tip, body) = if triangle == Triangle::Lower { (top, bottom) } else { (bottom, top) };
            if planner.multiply_in_place(whole.part(dimension, body))? {
                (a, b) = (a.block(tip.clone(), tip.clone()), b.slice(tip));
            }
        }
        planner.multiply_from_copy(alpha, a, b)?;
        planner.submit()
    }

    fn solve(self, queue: &Queue) -> Result<Event> {
        let (Self { alpha, a, triangle, b, .. }, mut planner) = (self, self.planner(queue)?);
        // A zero that only the device knows must still clear whatever NaN the solve leaves, so it is applied last.
        let is_applied_last = b.is_empty() || alpha.is(0.0) || matches!(alpha, Factor::Device(_));
        if !b.is_empty() && !alpha.is(0.0) {
            planner.solve(if is_applied_last { Factor::ONE } else { alpha }, a, triangle, b)?;
        }
        if is_applied_last {
            map::scale(&mut planner.plan, &alpha, &b)?;
        }
        planner.submit()
    }
}

impl Planner<'_> {
    /// `B = alpha A B` from a copy of B, or of as many of its columns at a time as leave room for copies of A.
    fn multiply_from_copy(&mut self, alpha: Factor, a: View, b: View) -> Result<()> {
        let (product, allowance) = (Product::in_place(alpha, a, b), self.scratch.allowance());
        let dimension = if b.batch.len > 1 { Dimension::Batch } else { Dimension::N };
        let (len, room) = (product.len(dimension), allowance - (a.bytes() / 4).min(allowance / 2));
        if len > 1 && copy_bytes(&product.b, false) > room {
            let mut halves = product.cut(dimension, middle(len)).into_iter();
            return halves.try_for_each(|half| self.multiply_from_copy(alpha, half.a, half.c));
        }
        self.lending(|planner| {
            let mut keep = None;
            let original = planner.aligned_copy(product.b, false, &mut keep)?;
            planner.multiply(Product { b: original, ..product })
        })
    }
}
