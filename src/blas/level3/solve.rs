//! Triangular solves with many right-hand sides.
//!
//! The triangle is halved until one workgroup can substitute through it, and products do the rest of the work.
//! No block is ever inverted, so the result is backward stable however ill-conditioned the triangle is.

use serde::Serialize;

use super::dispatch::B;
use super::planner::{MOST_NANOSECONDS, Planner};
use super::product::{Product, middle, oversized_axis};
use super::scratch::Purpose;
use crate::Result;
use crate::blas::machine::{Machine, grid};
use crate::blas::operand::{A, ALPHA, Access, Form, ScalarForm};
use crate::blas::structure::Diagonal;
use crate::blas::tuning::is_emulated;
use crate::blas::view::{Factor, View};
use crate::blas::{ElementType, Shape, Triangle, template};
use crate::runtime::{Arguments, Shader};
use crate::translate::Capabilities;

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
        let (capabilities, Shape(m, n), entries) = (self.plan.capabilities(), b.shape(), b.batch.len);
        let leaf = Leaf::of(&b, Machine::of(&self.plan));
        let mut cut = if m > leaf.invocations * leaf.height {
            Some(0)
        } else {
            oversized_axis(&b, capabilities).or(oversized_axis(&a, capabilities).map(|axis| axis / 2 * 2))
        };
        if cut.is_none() && n * entries > Leaf::QUICK {
            // A leaf takes about as long as a product of its size.
            let product = Product { alpha, a, b: b.transpose(), beta: Factor::ZERO, c: b };
            match self.choose_fma(&product).nanoseconds {
                nanoseconds @ ..MOST_NANOSECONDS => self.spend(nanoseconds),
                _ => cut = Some(if entries > 1 { 2 } else { 1 }),
            }
        }
        match cut {
            None => self.substitute(leaf, alpha, a, triangle, b),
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

    fn substitute(&mut self, leaf: Leaf, alpha: Factor, a: View, triangle: Triangle, b: View) -> Result<()> {
        let (capabilities, mut args, mut keep) = (self.plan.capabilities(), Arguments::new(), None);
        let (Shape(m, n), element, entries) = (b.shape(), b.element.working(), b.batch.len);
        args.word("is_unit", (a.structure.diagonal == Diagonal::Unit).into());
        // Neighbouring invocations read down A's columns.
        let is_read_across = m > Leaf::SHORT && !a.runs_down_columns();
        let a = if is_read_across { self.aligned_copy(a, false, Purpose::CopyOfA, &mut keep)? } else { a };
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

impl Shader for SolveShader {
    fn source(&self, capabilities: &Capabilities) -> Result<String> {
        template::render("level3/solve.wgsl", self, capabilities)
    }
}
