//! Turns products into dispatches.
//!
//! A product is halved until each piece fits the device's bindings, its cap on loops and its watchdog. Each piece
//! then gets a kernel, and whatever copies of its factors that kernel needs. Partial sums are never rounded to f16.

use super::dispatch::{Extras, Readiness};
use super::product::{Dimension, Product, middle};
use super::split;
use crate::blas::level1::map;
use crate::blas::structure::{Diagonal, Structure};
use crate::blas::tuning::{Choice, Core, Kernel, Problem, Settings};
use crate::blas::view::{Axis, Factor, View};
use crate::blas::{ElementType, Shape, level2};
use crate::runtime::{Plan, Region};
use crate::{Event, Queue, Result};

/// The longest that a dispatch is predicted to run. Watchdogs allow two seconds, and a prediction may be far out.
const MOST_NANOSECONDS: f32 = 5e7;

/// What a piece of scratch memory is for. The pieces of a command run in order, so they share one of each.
#[derive(Clone, Copy)]
pub(super) enum Purpose {
    CopyOfA,
    CopyOfB,
    HalvesOfA,
    HalvesOfB,
    Guard,
    Slices,
    Totals,
    /// The operand that trmm overwrites.
    Original,
}

/// How a factor reaches a kernel.
struct Feed {
    is_copied: bool,
    /// Its neighbours in memory, or its copy's, are along k.
    along_k: bool,
}

/// One level-3 command under construction.
pub(crate) struct Planner<'q> {
    pub(super) plan: Plan<'q>,
    queue: &'q Queue,
    settings: Settings,
    scratch: [Option<Region>; Purpose::Original as usize + 1],
    /// Predicted time since the device's watchdog last saw progress.
    unbroken_nanoseconds: f32,
}

impl<'q> Planner<'q> {
    pub fn new(queue: &'q Queue, routine: &'static str) -> Result<Self> {
        let (plan, settings) = (queue.plan(routine), Settings::of(queue)?);
        Ok(Self { plan, queue, settings, scratch: Default::default(), unbroken_nanoseconds: 0.0 })
    }

    pub fn submit(self) -> Result<Event> {
        self.plan.submit()
    }

    /// Adds a product of any size, whose operands have been checked.
    pub fn multiply(&mut self, product: Product) -> Result<()> {
        let product = product.normalised().trimmed();
        if !product.writes() {
            return Ok(());
        }
        if product.len(Dimension::K) == 0 || product.alpha.is(0.0) {
            return map::scale(&mut self.plan, &product.beta, &product.c);
        }
        if let Some(Product { alpha, a, b, beta, c }) = product.as_matrix_vector() {
            return level2::multiply(&mut self.plan, &alpha, &a, &b.transpose(), &beta, &c);
        }
        if let Some(dimension) = product.oversized(self.plan.capabilities()) {
            return self.multiply_cut(product, dimension, middle(product.len(dimension)));
        }
        let problem = problem(&product);
        let mut choice = self.choose(&product, &problem, !self.settings.is_strict);
        if choice.nanoseconds > MOST_NANOSECONDS && product.len(product.longest()) > 1 {
            return self.multiply_cut(product, product.longest(), middle(product.len(product.longest())));
        }
        if choice.kernel.splits() {
            match split::reach(&product) {
                split::Reach::All => {}
                split::Reach::Part(dimension, at) => return self.multiply_cut(product, dimension, at),
                split::Reach::None => choice = self.choose(&product, &problem, false),
            }
        }
        self.spend(choice.nanoseconds);
        self.multiply_piece(product, &problem, choice)
    }

    fn multiply_cut(&mut self, product: Product, dimension: Dimension, at: usize) -> Result<()> {
        let mut keep = None;
        let totals = if dimension == Dimension::K { self.totals(&product, &mut keep)? } else { None };
        totals.unwrap_or(product).cut(dimension, at).into_iter().try_for_each(|half| self.multiply(half))?;
        self.round(totals, &product)
    }

    /// Adds `C = alpha A Bᵀ + other_alpha A' B'ᵀ + beta C`, where the alphas are equal if they are real.
    pub(super) fn multiply_two(&mut self, product: Product, other_alpha: Factor, [a, b]: [View; 2]) -> Result<()> {
        let mut keep = None;
        let totals = self.totals(&product, &mut keep)?;
        let (first, alpha) = totals.map_or((product, other_alpha), |totals| (totals, totals.alpha));
        self.multiply(first)?;
        self.multiply(Product { alpha, a, b, beta: Factor::ONE, c: first.c })?;
        self.round(totals, &product)
    }

    /// For a product that is to be added up in steps, the one to run in its place if C would round each step.
    fn totals<'a>(&mut self, product: &Product<'a>, keep: &'a mut Option<Region>) -> Result<Option<Product<'a>>> {
        let (c, working) = (product.c, product.c.element.working());
        if c.element == working || c.is_empty() {
            return Ok(None);
        }
        let region = keep.insert(self.scratch(Purpose::Totals, working, c.rows.len * c.columns.len * c.batch.len)?);
        let c = sums_for(&c, region, c.batch.len);
        Ok(Some(Product { alpha: Factor::ONE, beta: Factor::ZERO, c, ..*product }))
    }

    /// Finishes a product from its [`totals`](Self::totals), if it has any.
    fn round(&mut self, totals: Option<Product>, product: &Product) -> Result<()> {
        totals.map_or(Ok(()), |totals| map::axpby(&mut self.plan, &product.alpha, &totals.c, &product.beta, &product.c))
    }

    fn choose(&self, product: &Product, problem: &Problem, may_split: bool) -> Choice {
        let mut refused = Vec::new();
        loop {
            let is_allowed = |kernel: &Kernel| !refused.contains(kernel) && (may_split || !kernel.splits());
            let choice = self.settings.selector.choose(problem, is_allowed);
            let along_k = self.feeds(product, choice.kernel).map(|feed| feed.along_k || choice.kernel.splits());
            if self.settings.trusts(self.queue, choice.kernel, problem.element, along_k) {
                return choice;
            }
            refused.push(choice.kernel);
        }
    }

    /// How each factor reaches a kernel. All are quickest on aligned columns, which is worth a copy of a factor that
    /// is used often enough.
    fn feeds(&self, product: &Product, kernel: Kernel) -> [Feed; 2] {
        [(product.a, product.b), (product.b, product.a)].map(|(factor, other)| {
            let Readiness { is_dense, is_aligned, along_k } = Readiness::of(&factor);
            let (is_readable, can_gain) = match kernel.core {
                Core::Fma => (is_dense, factor.element != ElementType::F16),
                Core::Matrix(_) => (is_aligned, !is_aligned),
                Core::Split(_) => (is_dense, false),
            };
            let repays = can_gain && other.rows.len >= self.settings.selector.copy_from_reuse;
            let is_copied = !is_readable || repays && (along_k || !is_aligned);
            Feed { is_copied, along_k: along_k && !repays }
        })
    }

    /// Notes the predicted time of the next dispatch.
    pub(super) fn spend(&mut self, nanoseconds: f32) {
        if self.unbroken_nanoseconds + nanoseconds > MOST_NANOSECONDS {
            self.plan.checkpoint();
            self.unbroken_nanoseconds = 0.0;
        }
        self.unbroken_nanoseconds += nanoseconds;
    }

    fn multiply_piece(&mut self, product: Product, problem: &Problem, choice: Choice) -> Result<()> {
        let ([m, n, _], Choice { kernel, slices, .. }) = (product.size(), choice);
        let (mut piece, mut a_copy, mut b_copy) = (product, None, None);
        let sums;
        let [a_feed, b_feed] = self.feeds(&product, kernel);
        if a_feed.is_copied {
            piece.a = self.aligned_copy(product.a, a_feed.along_k, Purpose::CopyOfA, &mut a_copy)?;
        }
        if b_feed.is_copied {
            piece.b = self.aligned_copy(product.b, b_feed.along_k, Purpose::CopyOfB, &mut b_copy)?;
        }
        if slices > 1 {
            let (working, entries) = (problem.element.working(), problem.batch * slices);
            sums = self.scratch(Purpose::Slices, working, m * n * entries)?;
            let c = sums_for(&product.c, &sums, entries);
            piece = Product { alpha: Factor::ONE, beta: Factor::ZERO, c, ..piece };
        }
        let extras = Extras::of(&product, slices);
        if kernel.splits() {
            let fallback = self.settings.selector.choose(problem, |kernel| kernel.core == Core::Fma);
            self.multiply_split(&piece, extras, kernel, fallback.kernel)?;
        } else {
            self.dispatch(&piece, &extras, kernel)?;
        }
        if slices > 1 {
            self.gather(&product, View::dense(piece.c.region, piece.c.element, Shape(m, n), piece.c.batch.len))
        } else {
            Ok(())
        }
    }

    /// A general matrix with the same values, in which every column (or row) is contiguous and starts a pack.
    pub(super) fn aligned_copy<'a>(
        &mut self,
        view: View,
        by_rows: bool,
        purpose: Purpose,
        keep: &'a mut Option<Region>,
    ) -> Result<View<'a>> {
        let source = if by_rows { view.transpose() } else { view };
        let (Shape(rows, columns), entries) = (source.shape(), source.batch.len);
        let leading = rows.next_multiple_of(view.element.lanes() as usize);
        let region = keep.insert(self.scratch(purpose, view.element, leading * columns * entries)?);
        let copy =
            View { rows: Axis::new(rows, 1), ..View::dense(region, view.element, Shape(leading, columns), entries) };
        map::copy(&mut self.plan, &source, &copy)?;
        Ok(if by_rows { copy.transpose() } else { copy })
    }

    /// Room for at least `len` elements, with stale contents.
    pub(super) fn scratch(&mut self, purpose: Purpose, element: ElementType, len: usize) -> Result<Region> {
        let bytes = len as u64 * u64::from(element.bytes());
        match &mut self.scratch[purpose as usize] {
            Some(region) if region.len() >= bytes => Ok(region.clone()),
            slot => Ok(slot.insert(self.plan.scratch(bytes)?).clone()),
        }
    }
}

/// A view of sums that are still to be multiplied by alpha, with `c`'s shape and triangle. Their diagonal is complex
/// even where `c`'s is real, since a complex alpha turns its imaginary part into a real one.
fn sums_for<'a>(c: &View, region: &'a Region, entries: usize) -> View<'a> {
    let structure = Structure { diagonal: Diagonal::Stored, ..c.structure };
    View { structure, ..View::dense(region, c.element.working(), c.shape(), entries) }
}

fn problem(product: &Product) -> Problem {
    Problem {
        element: product.a.element,
        size: product.size(),
        batch: product.len(Dimension::Batch),
        share: product.share(),
        unaligned: [product.a, product.b].map(|factor| !Readiness::of(&factor).is_aligned),
    }
}
