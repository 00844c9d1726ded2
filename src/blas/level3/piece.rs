//! One piece of a product, which fits the device: its kernel, and the copies of its factors that the kernel needs.

use super::dispatch::{Extras, Readiness};
use super::planner::Planner;
use super::product::{Dimension, Product, is_triangular};
use super::scratch::{copy_bytes, sum_bytes, sums_for};
use super::split::split_bytes;
use crate::Result;
use crate::blas::ElementType;
use crate::blas::tuning::{Choice, Core, Kernel, Problem};
use crate::blas::view::{Factor, View};

/// How a factor reaches a kernel.
struct Feed {
    is_copied: bool,
    /// Its neighbours in memory, or its copy's, are along k.
    along_k: bool,
}

impl Planner<'_> {
    /// The quickest way to run a piece, among the kernels that the device gets right.
    pub(super) fn choose(&self, product: &Product, may_split: bool) -> Choice {
        let (may_split, mut refused) = (may_split && !self.settings.is_strict, Vec::new());
        loop {
            let is_allowed = |kernel: &Kernel| !refused.contains(kernel) && (may_split || !kernel.splits());
            let choice = self.choose_among(product, is_allowed);
            let along_k = self.feeds(product, choice.kernel).map(|feed| feed.along_k || choice.kernel.splits());
            if self.settings.trusts(self.queue, choice.kernel, product.a.element, along_k) {
                return choice;
            }
            refused.push(choice.kernel);
        }
    }

    fn choose_among(&self, product: &Product, is_allowed: impl Fn(&Kernel) -> bool) -> Choice {
        let (problem, allowance) = (problem(product), self.scratch.allowance());
        let with_room_for_slices = |bytes: u64| {
            let most_slices = bytes.min(self.plan.capabilities().window_bytes()) / sum_bytes(&product.c, 1);
            self.settings.selector.choose(&problem, most_slices as usize, &is_allowed)
        };
        let choice = with_room_for_slices(allowance);
        if choice.slices == 1 || self.scratch_bytes(product, choice) <= allowance {
            return choice;
        }
        // Fewer slices cost less than a cut.
        with_room_for_slices(allowance.saturating_sub(self.factor_bytes(product, choice.kernel)))
    }

    /// The quickest way to run a piece on FMA in so many slices, which is what is left when the guard refuses it.
    pub(super) fn choose_fma(&self, product: &Product, slices: usize) -> Choice {
        self.settings.selector.choose_kernel(&problem(product), slices, |kernel| kernel.core == Core::Fma)
    }

    /// All the memory that a piece borrows.
    pub(super) fn scratch_bytes(&self, product: &Product, choice: Choice) -> u64 {
        self.factor_bytes(product, choice.kernel) + slice_bytes(product, choice.slices)
    }

    /// The memory for a piece's copies or halves.
    fn factor_bytes(&self, product: &Product, kernel: Kernel) -> u64 {
        if kernel.splits() {
            return split_bytes(product);
        }
        let feeds = product.distinct_factors().zip(self.feeds(product, kernel));
        feeds.filter(|(_, feed)| feed.is_copied).map(|(factor, feed)| copy_bytes(&factor, feed.along_k)).sum()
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
            let split = self.split(&product, choice, false)?;
            return self.multiply_split(product, &split, choice);
        }
        let ([a_feed, b_feed], mut a_copy, mut b_copy) = (self.feeds(&product, choice.kernel), None, None);
        let [mut a, mut b] = product.unconjugated();
        if a_feed.is_copied {
            a = self.aligned_copy(a, a_feed.along_k, &mut a_copy)?;
        }
        if product.is_square() {
            b = a;
        } else if b_feed.is_copied {
            b = self.aligned_copy(b, b_feed.along_k, &mut b_copy)?;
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
        self.lending(|planner| {
            let memory = planner.borrow(slice_bytes(&product, slices))?;
            let c = sums_for(&product.c, &memory, product.c.batch.len * slices);
            run(planner, Product { alpha: Factor::ONE, beta: Factor::ZERO, c, ..product }, extras)?;
            planner.gather(&product, View::dense(&memory, c.element, c.shape(), c.batch.len))
        })
    }
}

/// The memory for the sums of a product's slices.
pub(super) fn slice_bytes(product: &Product, slices: usize) -> u64 {
    if slices > 1 { sum_bytes(&product.c, slices) } else { 0 }
}

fn problem(product: &Product) -> Problem {
    Problem {
        has_triangular_output: is_triangular(&product.c),
        has_ragged_output: !product.has_whole_packs(),
        has_triangular_factor: is_triangular(&product.a) || is_triangular(&product.b),
        unaligned: [product.a, product.b].map(|factor| !Readiness::of(&factor).is_aligned),
        ..Problem::general(product.a.element, product.size(), product.len(Dimension::Batch))
    }
}
