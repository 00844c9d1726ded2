//! Turns products into pieces.
//!
//! A product is halved until each piece fits the device's bindings, its cap on loops, its watchdog and the allowance of
//! scratch memory. Partial sums are never rounded to f16.

use super::product::{Dimension, Product, middle};
use super::realign::realign;
use super::scratch::{Scratch, aligned_like, copy_bytes, sum_bytes, sums_for};
use super::split::{Reach, reach};
use crate::blas::level1::map;
use crate::blas::level2;
use crate::blas::tuning::{Choice, Settings};
use crate::blas::view::{Axis, Factor, View};
use crate::runtime::Plan;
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
        let stored_bytes = |view: &&View| view.bytes() / if view.is_packed() { 2 } else { 1 };
        let operand_bytes = operands.iter().map(stored_bytes).fold(0, u64::saturating_add);
        let most = plan.capabilities().max_buffer_bytes;
        let scratch = Scratch::new(if settings.selector.is_forced { most } else { most.min(operand_bytes) });
        Ok(Self { plan, queue, settings, scratch, unbroken_nanoseconds: 0.0 })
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
        let is_modest = self.is_modest(&product, choice);
        match reach {
            // A triangle's tip is quick, and without it the copies often fit.
            Reach::Part(dimension, at) if choice.kernel.splits() || !is_modest => {
                self.multiply_cut(product, dimension, at)
            }
            _ if !is_modest && product.len(longest) > 1 => {
                let dimension = self.relieving(&product, choice);
                self.multiply_cut(product, dimension, middle(product.len(dimension)))
            }
            _ => {
                self.spend(choice.nanoseconds);
                self.lending(|planner| planner.multiply_piece(product, choice))
            }
        }
    }

    /// Adds a product whose C overlaps its factors, and returns true, if it is best split: halves are copies already.
    pub(super) fn multiply_in_place(&mut self, product: Product) -> Result<bool> {
        let product = product.normalised();
        let Some(choice) = self.whole_split(&product) else { return Ok(false) };
        self.spend(choice.nanoseconds);
        self.lending(|planner| {
            let split = planner.split(&product, choice, true)?;
            planner.multiply_split(product, &split, choice)
        })?;
        Ok(true)
    }

    /// Adds `C = alpha A Bᵀ + beta C` and then the mirror image of `alpha A Bᵀ`, which is conjugated if `is_hermitian`.
    pub(super) fn multiply_with_mirror(&mut self, product: Product, is_hermitian: bool) -> Result<()> {
        let first = product.normalised();
        if self.is_best_joined(&first) {
            return self.lending(|planner| planner.multiply_joined(first));
        }
        let second = Product { a: first.b, b: first.a, beta: Factor::ONE, ..first };
        let second = if is_hermitian { second.conjugate() } else { second };
        let Some(choice) = self.whole_split(&first) else { return self.multiply_both([first, second]) };
        self.spend(2.0 * choice.nanoseconds);
        self.lending(|planner| {
            let split = planner.split(&first, choice, false)?;
            planner.multiply_split(first, &split, choice)?;
            planner.multiply_split(second, &split.swapped(), choice)
        })
    }

    /// Whether `A Bᵀ + B Aᵀ` would need large totals, and copies of its factors leave room for pieces.
    fn is_best_joined(&self, product: &Product) -> bool {
        let is_general = product.a.is_general() && product.b.is_general() && !product.a.is_empty();
        let bytes = copy_bytes(&side_by_side(product), false) + product.c.bytes() / 2;
        rounds(product) && is_general && !self.has_room_for_totals(product) && bytes <= self.scratch.allowance()
    }

    /// Adds `A Bᵀ + B Aᵀ` as one product: of A beside B's columns last first, and of all those columns last first.
    fn multiply_joined(&mut self, product: Product) -> Result<()> {
        let ([n, _, k], shape) = (product.size(), side_by_side(&product));
        let memory = self.borrow(copy_bytes(&shape, false))?;
        let forwards = aligned_like(&shape, &memory);
        let backwards = forwards.transpose().reversed().transpose();
        realign(&mut self.plan, &product.a, &forwards.block(0..n, 0..k))?;
        realign(&mut self.plan, &product.b, &backwards.block(0..n, 0..k))?;
        self.multiply(Product { a: forwards, b: backwards, ..product })
    }

    fn multiply_cut(&mut self, product: Product, dimension: Dimension, at: usize) -> Result<()> {
        match product.cut(dimension, at) {
            halves if dimension == Dimension::K => self.multiply_both(halves),
            halves => halves.into_iter().try_for_each(|half| self.multiply(half)),
        }
    }

    /// Adds two products into one C, whose alphas are equal if they are real. Where C would round the first, they are
    /// added up apart from it.
    fn multiply_both(&mut self, both @ [first, _]: [Product; 2]) -> Result<()> {
        if !rounds(&first) || !first.writes() {
            return both.into_iter().try_for_each(|product| self.multiply(product));
        }
        if !self.has_room_for_totals(&first) {
            let dimension = first.longest_of_c();
            let [firsts, seconds] = both.map(|product| product.cut(dimension, middle(first.len(dimension))));
            return firsts.into_iter().zip(seconds).try_for_each(|both| self.multiply_both(both.into()));
        }
        self.lending(|planner| {
            let memory = planner.borrow(sum_bytes(&first.c, 1))?;
            let totals = sums_for(&first.c, &memory, first.c.batch.len);
            for (product, beta) in both.into_iter().zip([Factor::ZERO, Factor::ONE]) {
                planner.multiply(Product { alpha: Factor::ONE, beta, c: totals, ..product })?;
            }
            map::axpby(&mut planner.plan, &first.alpha, &totals, &first.beta, &first.c)
        })
    }

    /// The other half of the allowance is left for the pieces.
    fn has_room_for_totals(&self, product: &Product) -> bool {
        sum_bytes(&product.c, 1) <= self.scratch.allowance() / 2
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
}

/// A view with the shape of a product's two factors side by side.
fn side_by_side<'a>(product: &Product<'a>) -> View<'a> {
    let Product { a, b, .. } = *product;
    View { columns: Axis::new(2 * a.columns.len, 0), batch: Axis::new(a.batch.len.max(b.batch.len), 0), ..a }
}

/// Whether C is less precise than the sums.
fn rounds(product: &Product) -> bool {
    product.c.element != product.c.element.working()
}
