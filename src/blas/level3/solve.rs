//! Triangular solves with many right-hand sides.
//!
//! The triangle is halved until one workgroup can substitute through it, and products do the rest of the work.
//! No block is ever inverted, so the result is backward stable however ill-conditioned the triangle is.

use serde::Serialize;

use super::dispatch::B;
use super::planner::{MOST_NANOSECONDS, Planner};
use super::product::{Dimension, Product, middle};
use super::scratch::copy_bytes;
use crate::Result;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{A, ALPHA, Access, Form, ScalarForm};
use crate::blas::structure::Diagonal;
use crate::blas::template::Template;
use crate::blas::tuning::is_emulated;
use crate::blas::view::{Factor, View};
use crate::blas::{ElementType, Shape, Triangle};
use crate::runtime::Arguments;

/// How a workgroup of `solve.wgsl` divides its work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
struct Leaf {
    invocations: usize,
    /// The rows and columns of B that an invocation holds.
    height: usize,
    columns: usize,
    /// Rows that are solved between one pair of barriers and the next: whole packs, and no more packs in the square of
    /// them than there are invocations.
    panel: usize,
}

impl Leaf {
    /// The most rows of a triangle that a small workgroup takes.
    const SHORT: usize = 64;

    /// Workgroups that a large GPU runs with a compute unit each.
    const BUSY: usize = 128;

    /// So many columns of B trouble no watchdog.
    const QUICK: usize = 1024;

    fn of(b: &View, machine: Machine) -> Self {
        let lanes = b.element.working().lanes() as usize;
        let leaf = |invocations, height, columns, panel| Self { invocations, height, columns, panel };
        match b.rows.len {
            // Emulated arithmetic is too long to unroll.
            _ if machine.emulates(b.element) => leaf(32, 1, 1, lanes),
            _ if machine.is_cpu => leaf(8, 2, 8, lanes.max(2)),
            ..=Self::SHORT => leaf(Self::SHORT, 1, 2 * lanes, 8),
            _ => {
                // With too few columns to go round, narrower workgroups finish sooner.
                let is_narrow = b.columns.len * b.batch.len <= 2 * lanes * Self::BUSY;
                leaf(Machine::THREADS, 2, if is_narrow { 2 } else { 4 } * lanes, 4 * lanes)
            }
        }
    }
}

impl Planner<'_> {
    /// `B = alpha A⁻¹ B`, where A is that triangle of a square matrix, and B is not empty.
    pub(super) fn solve(&mut self, alpha: Factor, a: View, triangle: Triangle, b: View) -> Result<()> {
        let (Shape(m, n), entries) = (b.shape(), b.batch.len);
        let leaf = Leaf::of(&b, Machine::of(&self.plan));
        let halves = |len: usize| [0..middle(len), middle(len)..len];
        match self.cut_of_solve(leaf, a, b) {
            None => self.lending(|planner| planner.substitute(leaf, alpha, a, triangle, b)),
            Some(Dimension::M | Dimension::K) => {
                let [top, bottom] = halves(m);
                let (first, second) = if triangle == Triangle::Lower { (top, bottom) } else { (bottom, top) };
                let (solved, rest) = (b.slice(first.clone()), b.slice(second.clone()));
                self.solve(alpha, a.block(first.clone(), first.clone()), triangle, solved)?;
                let (coupling, minus_one) = (a.block(second.clone(), first), Factor::real(-1.0));
                self.multiply(Product { alpha: minus_one, a: coupling, b: solved.transpose(), beta: alpha, c: rest })?;
                self.solve(Factor::ONE, a.block(second.clone(), second), triangle, rest)
            }
            Some(Dimension::N) => {
                halves(n).into_iter().try_for_each(|half| self.solve(alpha, a, triangle, b.block(0..m, half)))
            }
            Some(Dimension::Batch) => halves(entries)
                .into_iter()
                .try_for_each(|half| self.solve(alpha, a.entries(half.clone()), triangle, b.entries(half))),
        }
    }

    /// The dimension in which a solve must be halved, or `None` once its time is spent as one leaf.
    fn cut_of_solve(&mut self, leaf: Leaf, a: View, b: View) -> Option<Dimension> {
        if b.rows.len > leaf.invocations * leaf.height {
            return Some(Dimension::M);
        }
        // A leaf binds what this product would, and takes about as long.
        let product = Product::in_place(Factor::ONE, a, b);
        let oversized = product.oversized(self.plan.capabilities());
        if oversized.is_some() || b.columns.len * b.batch.len <= Leaf::QUICK {
            return oversized;
        }
        let nanoseconds = self.choose_fma(&product, 1).nanoseconds;
        if nanoseconds > MOST_NANOSECONDS {
            return Some(if b.batch.len > 1 { Dimension::Batch } else { Dimension::N });
        }
        self.spend(nanoseconds);
        None
    }

    fn substitute(&mut self, leaf: Leaf, alpha: Factor, a: View, triangle: Triangle, b: View) -> Result<()> {
        let (capabilities, mut args, mut keep) = (self.plan.capabilities(), Arguments::new(), None);
        let (Shape(m, n), element, entries) = (b.shape(), b.element.working(), b.batch.len);
        args.word("is_unit", (a.structure.diagonal == Diagonal::Unit).into());
        // Neighbouring invocations read down A's columns.
        let is_read_across = m > Leaf::SHORT && !a.runs_down_columns();
        let is_copied = is_read_across && copy_bytes(&a, false) <= self.scratch.allowance();
        let a = if is_copied { self.aligned_copy(a, false, &mut keep)? } else { a };
        let shader = SolveShader {
            element,
            a: A.pass(&mut args, &a, Access::READ, capabilities),
            b: B.pass(&mut args, &b, Access::WRITE, capabilities),
            alpha: ALPHA.pass_scalar(&mut args, &alpha, element, capabilities),
            is_emulated: is_emulated(element, capabilities),
            leaf,
        };
        args.word("m", m as u32);
        args.word("n", n as u32);
        args.word("is_upper", (triangle == Triangle::Upper).into());
        args.word("runs_down", b.runs_down_columns().into());
        self.plan.dispatch(&shader, grid([n.div_ceil(leaf.columns), 1, entries]), &args)
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize)]
struct SolveShader {
    element: ElementType,
    a: Form,
    b: Form,
    alpha: ScalarForm,
    is_emulated: bool,
    #[serde(flatten)]
    leaf: Leaf,
}

impl Template for SolveShader {
    const PATH: &str = "level3/solve.wgsl";
}
