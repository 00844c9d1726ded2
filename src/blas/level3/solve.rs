//! Triangular solves with many right-hand sides.
//!
//! The triangle is halved until one workgroup can substitute through it, and products do the rest of the work.
//! No block is ever inverted, so the result is backward stable however ill-conditioned the triangle is.

use serde::Serialize;

use super::dispatch::B;
use super::planner::Planner;
use super::product::{Product, middle, oversized_axis};
use crate::Result;
use crate::blas::operand::{A, ALPHA, Access, Form, ScalarForm};
use crate::blas::tuning::is_emulated;
use crate::blas::view::{Factor, View};
use crate::blas::{ElementType, Shape, Triangle, template};
use crate::runtime::{Arguments, Shader};
use crate::translate::Capabilities;

/// Rows that a workgroup substitutes through: the first where that is enough, or where barriers are slow.
const ROWS: [usize; 2] = [32, 128];

impl Planner<'_> {
    /// `B = alpha A⁻¹ B`, where A is that triangle of a square matrix, and B is not empty.
    pub(super) fn solve(&mut self, alpha: Factor, a: View, triangle: Triangle, b: View) -> Result<()> {
        let (capabilities, Shape(m, n), entries) = (self.plan.capabilities(), b.shape(), b.batch.len);
        let most_rows = if self.plan.device().is_software() { ROWS[0] } else { ROWS[1] };
        let oversized =
            || oversized_axis(&b, capabilities).or(oversized_axis(&a, capabilities).map(|axis| axis / 2 * 2));
        match if m > most_rows { Some(0) } else { oversized() } {
            None => self.substitute(alpha, a, triangle, b),
            Some(0) => {
                let (top, bottom) = (0..middle(m), middle(m)..m);
                let (first, second) = if triangle == Triangle::Lower { (top, bottom) } else { (bottom, top) };
                let (solved, rest) = (b.slice(first.clone()), b.slice(second.clone()));
                self.solve(alpha, a.block(first.clone(), first.clone()), triangle, solved)?;
                let coupling = a.block(second.clone(), first);
                self.multiply(Product {
                    alpha: Factor::real(-1.0),
                    a: coupling,
                    b: solved.transpose(),
                    beta: alpha,
                    c: rest,
                })?;
                self.solve(Factor::ONE, a.block(second.clone(), second), triangle, rest)
            }
            Some(1) => {
                let halves = [0..middle(n), middle(n)..n];
                halves.into_iter().try_for_each(|half| self.solve(alpha, a, triangle, b.block(0..m, half)))
            }
            Some(_) => {
                let halves = [0..middle(entries), middle(entries)..entries];
                halves
                    .into_iter()
                    .try_for_each(|half| self.solve(alpha, a.entries(half.clone()), triangle, b.entries(half)))
            }
        }
    }

    fn substitute(&mut self, alpha: Factor, a: View, triangle: Triangle, b: View) -> Result<()> {
        let (capabilities, mut args) = (self.plan.capabilities(), Arguments::new());
        let (Shape(m, n), element, entries) = (b.shape(), b.element.working(), b.batch.len);
        // Emulated arithmetic is too long to unroll, and a CPU has no wait to hide.
        let is_emulated = is_emulated(element, capabilities);
        let columns = if is_emulated { 1 } else { 2 * element.lanes().max(2) };
        let ahead = if is_emulated || self.plan.device().is_software() { 1 } else { 4 };
        let shader = SolveShader {
            element,
            a: A.pass(&mut args, &a, Access::READ, capabilities),
            b: B.pass(&mut args, &b, Access::WRITE, capabilities),
            alpha: ALPHA.pass_scalar(&mut args, &alpha, element, capabilities),
            rows: if m <= ROWS[0] { ROWS[0] } else { ROWS[1] },
            columns,
            ahead,
        };
        args.word("m", m as u32);
        args.word("n", n as u32);
        args.word("is_upper", (triangle == Triangle::Upper).into());
        self.plan.dispatch(&shader, [(n as u32).div_ceil(columns), 1, entries as u32], &args)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SolveShader {
    element: ElementType,
    a: Form,
    b: Form,
    alpha: ScalarForm,
    rows: usize,
    columns: u32,
    ahead: u32,
}

impl Shader for SolveShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render("level3/solve.wgsl", self, capabilities)
    }
}
