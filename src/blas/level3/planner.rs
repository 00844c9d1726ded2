//! Turns products into pieces.
//!
//! A product is halved until each piece fits the device's bindings, its cap on loops, its watchdog and the allowance of
//! scratch memory. Partial sums are never rounded to f16.

use super::dispatch::Readiness;
use super::product::{Dimension, Product, middle};
use super::scratch::{Purpose, Scratch, sum_bytes, sums_for};
use super::split::{Reach, reach};
use crate::blas::level1::map;
use crate::blas::level2;
use crate::blas::tuning::{Choice, Settings};
use crate::blas::view::{Factor, View};
use crate::runtime::{Plan, Region};
use crate::{Event, Queue, Result};

/// The longest that a dispatch is predicted to run. Watchdogs allow two seconds, and a prediction may be far out.
pub(super) const MOST_NANOSECONDS: f32 = 5e7;

/// One level-3 command under construction.
pub(crate) struct Planner<'q> {
    pub(super) plan: Plan<'q>,
    pub(super) queue: &'q Queue,
    pub(super) settings: Settings,
    pub(super) scratch: Scratch,
    /// Predicted time since the device's watchdog last saw progress.
    unbroken_nanoseconds: f32,
}

impl<'q> Planner<'q> {
    pub fn new(queue: &'q Queue, routine: &'static str, operands: &[&View]) -> Result<Self> {
        let (plan, settings) = (queue.plan(routine), Settings::of(queue)?);
        Ok(Self { plan, queue, settings, scratch: Scratch::new(operands), unbroken_nanoseconds: 0.0 })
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
        let reach = reach(&product);
        let (choice, longest) = (self.choose(&product, !matches!(reach, Reach::None)), product.longest());
        match reach {
            _ if !self.is_modest(&product, choice) && product.len(longest) > 1 => {
                let dimension = self.relieving(&product, choice);
                self.multiply_cut(product, dimension, middle(product.len(dimension)))
            }
            Reach::Part(dimension, at) if choice.kernel.splits() => self.multiply_cut(product, dimension, at),
            _ => {
                self.spend(choice.nanoseconds);
                self.multiply_piece(product, choice)
            }
        }
    }

    /// Adds a product whose C overlaps its factors, and returns true, if it is best split: halves are copies already.
    pub(super) fn multiply_in_place(&mut self, product: Product) -> Result<bool> {
        let product = product.normalised();
        let Some(choice) = self.whole_split(&product) else { return Ok(false) };
        self.spend(choice.nanoseconds);
        let split = self.split(&product, choice.kernel, true)?;
        self.multiply_split(product, &split, choice).map(|()| true)
    }

    /// Adds `C = alpha A Bᵀ + beta C` and then the mirror image of `alpha A Bᵀ`, which is conjugated if `is_hermitian`.
    pub(super) fn multiply_with_mirror(&mut self, product: Product, is_hermitian: bool) -> Result<()> {
        let first = product.normalised();
        let second = Product { a: first.b, b: first.a, beta: Factor::ONE, ..first };
        let second = if is_hermitian { second.conjugate() } else { second };
        let Some(choice) = self.whole_split(&first) else {
            // Factors that need no copies leave more of the allowance to the totals.
            let is_aligned = [first.a, first.b].iter().all(|factor| Readiness::of(factor).is_aligned);
            return self.multiply_both([first, second], self.scratch.allowance() / 4 * if is_aligned { 3 } else { 2 });
        };
        self.spend(2.0 * choice.nanoseconds);
        let split = self.split(&first, choice.kernel, false)?;
        self.multiply_split(first, &split, choice)?;
        self.multiply_split(second, &split.swapped(), choice)
    }

    /// Adds two products into one C, whose alphas are equal if they are real, with at most `room` bytes of totals.
    fn multiply_both(&mut self, [first, second]: [Product; 2], room: u64) -> Result<()> {
        if rounds(&first) && sum_bytes(&first.c) > room {
            let dimension = if first.c.batch.len > 1 { Dimension::Batch } else { Dimension::N };
            let [firsts, seconds] = [first, second].map(|it| it.cut(dimension, middle(first.len(dimension))));
            return firsts.into_iter().zip(seconds).try_for_each(|both| self.multiply_both(both.into(), room));
        }
        let mut keep = None;
        let totals = self.totals(&first, &mut keep)?;
        self.multiply(totals.unwrap_or(first))?;
        self.multiply(totals.map_or(second, |totals| Product { alpha: totals.alpha, c: totals.c, ..second }))?;
        self.round(totals, &first)
    }

    fn multiply_cut(&mut self, product: Product, dimension: Dimension, at: usize) -> Result<()> {
        let mut keep = None;
        let totals = if dimension == Dimension::K { self.totals(&product, &mut keep)? } else { None };
        totals.unwrap_or(product).cut(dimension, at).into_iter().try_for_each(|half| self.multiply(half))?;
        self.round(totals, &product)
    }

    /// How to run a normalised product in one piece, if it is best split and needs no cut.
    fn whole_split(&self, product: &Product) -> Option<Choice> {
        let is_whole = product.writes()
            && !product.alpha.is(0.0)
            && matches!(reach(product), Reach::All)
            && product.oversized(self.plan.capabilities()).is_none();
        let choice = is_whole.then(|| self.choose(product, true));
        choice.filter(|choice| choice.kernel.splits() && self.is_modest(product, *choice))
    }

    fn is_modest(&self, product: &Product, choice: Choice) -> bool {
        choice.nanoseconds <= MOST_NANOSECONDS && self.scratch_bytes(product, choice) <= self.scratch.allowance()
    }

    /// The dimension to halve: the longest, unless the excess is the copy of a factor that does not run along it.
    fn relieving(&self, product: &Product, choice: Choice) -> Dimension {
        let (longest, whole) = (product.longest(), self.scratch_bytes(product, choice));
        let saves_memory = |&dimension: &Dimension| {
            let len = product.len(dimension);
            len > 1 && self.scratch_bytes(&product.part(dimension, 0..middle(len)), choice) < whole
        };
        let dimensions = [longest, Dimension::M, Dimension::N, Dimension::K];
        dimensions.into_iter().find(saves_memory).filter(|_| whole > self.scratch.allowance()).unwrap_or(longest)
    }

    /// Notes the predicted time of the next dispatch.
    pub(super) fn spend(&mut self, nanoseconds: f32) {
        if self.unbroken_nanoseconds + nanoseconds > MOST_NANOSECONDS {
            self.plan.checkpoint();
            self.unbroken_nanoseconds = 0.0;
        }
        self.unbroken_nanoseconds += nanoseconds;
    }

    /// For a product that is to be added up in steps, the one to run in its place if C would round each step.
    fn totals<'a>(&mut self, product: &Product<'a>, keep: &'a mut Option<Region>) -> Result<Option<Product<'a>>> {
        let (c, working) = (product.c, product.c.element.working());
        if !rounds(product) || c.is_empty() {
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
}

/// Whether C is less precise than the sums.
fn rounds(product: &Product) -> bool {
    product.c.element != product.c.element.working()
}
