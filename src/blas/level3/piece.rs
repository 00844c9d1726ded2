//! One piece of a product, which fits the device: its kernel, and the copies of its factors that the kernel needs.

use super::dispatch::{Extras, Readiness};
use super::planner::Planner;
use super::product::{Dimension, Product, is_triangular};
use super::scratch::{Purpose, sum_bytes, sums_for};
use crate::Result;
use crate::blas::tuning::{Choice, Core, Kernel, Problem};
use crate::blas::view::{Factor, View};
use crate::blas::{ElementType, Shape};

/// How a factor reaches a kernel.
struct Feed {
    is_copied: bool,
    /// Its neighbours in memory, or its copy's, are along k.
    along_k: bool,
}

impl Planner<'_> {
    /// The quickest way to run a piece, among the kernels that the device gets right.
    pub(super) fn choose(&self, product: &Product, may_split: bool) -> Choice {
        let (mut problem, mut refused) = (problem(product), Vec::new());
        let may_split = may_split && !self.settings.is_strict;
        loop {
            let is_allowed = |kernel: &Kernel| !refused.contains(kernel) && (may_split || !kernel.splits());
            let choice = self.settings.selector.choose(&problem, is_allowed);
            let (copies, allowance) =
                (self.scratch_bytes(product, Choice { slices: 1, ..choice }), self.scratch.allowance());
            // Fewer slices cost less than a cut.
            if choice.slices > 1 && self.scratch_bytes(product, choice) > allowance && problem.slice_bytes == u64::MAX {
                problem.slice_bytes = allowance.saturating_sub(copies);
                continue;
            }
            let along_k = self.feeds(product, choice.kernel).map(|feed| feed.along_k || choice.kernel.splits());
            if self.settings.trusts(self.queue, choice.kernel, problem.element, along_k) {
                return choice;
            }
            refused.push(choice.kernel);
        }
    }

    /// The quickest way to run a piece on FMA, which is what is left when the guard refuses it.
    pub(super) fn choose_fma(&self, product: &Product) -> Choice {
        self.settings.selector.choose(&problem(product), |kernel| kernel.core == Core::Fma)
    }

    /// The memory for a piece's copies or halves, and for its slices.
    pub(super) fn scratch_bytes(&self, product: &Product, Choice { kernel, slices, .. }: Choice) -> u64 {
        let [a, b] = self.feeds(product, kernel).map(|feed| feed.is_copied || kernel.splits());
        let needed = [(a, product.a.bytes()), (b && !product.is_square(), product.b.bytes())];
        let sums = if slices > 1 { slices as u64 * sum_bytes(&product.c) } else { 0 };
        sums + needed.iter().filter(|(is_needed, _)| *is_needed).map(|(_, bytes)| bytes).sum::<u64>()
    }

    /// How each factor reaches a kernel. All are quickest on aligned columns, which is worth a copy of a factor that
    /// is used often enough.
    fn feeds(&self, product: &Product, kernel: Kernel) -> [Feed; 2] {
        // Matrix units slow down once both factors lie along k, so the first is then turned.
        let is_crossed = [&product.a, &product.b].iter().all(|factor| Readiness::of(factor).along_k);
        [(product.a, product.b, is_crossed), (product.b, product.a, is_crossed && product.is_square())].map(
            |(factor, other, is_turned)| {
                let Readiness { is_dense, is_aligned, along_k } = Readiness::of(&factor);
                let (is_readable, can_gain) = match kernel.core {
                    Core::Fma => (is_dense, factor.element != ElementType::F16 && kernel.stages > 0),
                    Core::Matrix(_) => (is_aligned, !is_aligned || is_turned),
                    Core::Split(_) => (true, false),
                };
                let repays = can_gain && other.rows.len >= self.settings.selector.copy_from_reuse;
                let is_copied = !is_readable || repays && (along_k || !is_aligned);
                Feed { is_copied, along_k: along_k && !repays }
            },
        )
    }

    pub(super) fn multiply_piece(&mut self, product: Product, choice: Choice) -> Result<()> {
        if choice.kernel.splits() {
            let split = self.split(&product, choice.kernel, false)?;
            return self.multiply_split(product, &split, choice);
        }
        let ([a_feed, b_feed], mut a_copy, mut b_copy) = (self.feeds(&product, choice.kernel), None, None);
        let [mut a, mut b] = product.unconjugated();
        if a_feed.is_copied {
            a = self.aligned_copy(a, a_feed.along_k, Purpose::CopyOfA, &mut a_copy)?;
        }
        if product.is_square() {
            b = a;
        } else if b_feed.is_copied {
            b = self.aligned_copy(b, b_feed.along_k, Purpose::CopyOfB, &mut b_copy)?;
        }
        (a.conjugated, b.conjugated) = (product.a.conjugated, product.b.conjugated);
        self.in_slices(product, choice.slices, |planner, piece, extras| {
            planner.dispatch(&Product { a, b, ..piece }, &extras, choice.kernel)
        })
    }

    /// Has `run` write C, or with several slices a sum for each, from which C is then finished.
    pub(super) fn in_slices(
        &mut self,
        product: Product,
        slices: usize,
        run: impl FnOnce(&mut Self, Product, Extras) -> Result<()>,
    ) -> Result<()> {
        let extras = Extras::of(&product, slices);
        if slices == 1 {
            return run(self, product, extras);
        }
        let (Shape(m, n), working, entries) =
            (product.c.shape(), product.c.element.working(), product.c.batch.len * slices);
        let sums = self.scratch(Purpose::Slices, working, m * n * entries)?;
        let c = sums_for(&product.c, &sums, entries);
        run(self, Product { alpha: Factor::ONE, beta: Factor::ZERO, c, ..product }, extras)?;
        self.gather(&product, View::dense(&sums, working, Shape(m, n), entries))
    }
}

fn problem(product: &Product) -> Problem {
    Problem {
        element: product.a.element,
        size: product.size(),
        batch: product.len(Dimension::Batch),
        has_triangular_output: is_triangular(&product.c),
        has_triangular_factor: is_triangular(&product.a) || is_triangular(&product.b),
        unaligned: [product.a, product.b].map(|factor| !Readiness::of(&factor).is_aligned),
        slice_bytes: u64::MAX,
    }
}
