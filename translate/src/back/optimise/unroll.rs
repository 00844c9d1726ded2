//! Unrolls loops whose iterations can be counted, where that frees an array from memory or the source asks for it.
//!
//! WGSL has no way to ask the driver. Inner loops go first, so that the size of an outer one is known when it is
//! judged.

use rustc_hash::{FxHashMap, FxHashSet};

use super::Trips;
use crate::back::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Construct, ConstructKind, Function, Label, Module, Region, Root, Statement, Unroll};

/// The most statements that one loop may become: with no particular reason, and with one.
const SMALL_LOOP: usize = 192;
const LARGE_LOOP: usize = 12_000;

/// The same for a loop with branches, if a pragma is the only reason. Little is saved, and branches are slow to compile.
const BRANCHING_LOOP: usize = 400;

/// Unrolling stops making a function larger at this many statements.
const LARGE_FUNCTION: usize = 30_000;

/// A larger array would not fit a GPU's registers anyway.
const MAX_REGISTER_BYTES: u32 = 1024;

/// `function` with its innermost suitable loops unrolled, if it has any.
pub(super) fn unroll(function: &Function, module: &Module) -> Option<Function> {
    let budget = LARGE_FUNCTION.saturating_sub(function.body.size());
    let mut unroller = Unroller { function, module, budget, counts: FxHashMap::default() };
    unroller.choose(&function.body).then(|| rewrite(function, &mut unroller))
}

struct Unroller<'a> {
    function: &'a Function,
    module: &'a Module,
    budget: usize,
    counts: FxHashMap<Label, usize>,
}

impl Unroller<'_> {
    /// Whether it chose a loop in `region`.
    fn choose(&mut self, region: &Region) -> bool {
        let mut chose = false;
        for statement in &region.statements {
            if let Statement::Construct(construct) = statement {
                let inner = construct.regions.iter().fold(false, |chose, region| self.choose(region) | chose);
                chose |= inner || self.consider(construct);
            }
        }
        chose
    }

    fn consider(&mut self, construct: &Construct) -> bool {
        let (ConstructKind::Loop { unroll, .. }, Some(trips)) = (&construct.kind, Trips::of(self.function, construct))
        else {
            return false;
        };
        let body = &construct.regions[0];
        let size = body.size();
        let growth = trips.count.saturating_sub(2) * size;
        let limit = match unroll {
            Unroll::Unwanted => 0,
            _ if self.module.emulates_in(self.function, body) => 0,
            _ if self.indexes_variable(body, &trips) => LARGE_LOOP,
            Unroll::Unstated => SMALL_LOOP.saturating_sub(size),
            _ if branches(body) => BRANCHING_LOOP,
            _ => LARGE_LOOP,
        };
        let chosen = growth <= limit.min(self.budget);
        if chosen {
            self.budget -= growth;
            self.counts.insert(construct.label, trips.count);
        }
        chosen
    }

    /// Whether a counter takes part in indexing a small private array.
    fn indexes_variable(&self, body: &Region, trips: &Trips) -> bool {
        let function = self.function;
        let mut counted: FxHashSet<_> = trips.counters.iter().map(|&(counter, _)| counter).collect();
        let mut found = false;
        body.walk(&mut |statement| {
            if let Statement::Let(value) = statement
                && let Some((_, operands)) = function.op(*value)
                && operands.iter().any(|operand| counted.contains(operand))
            {
                counted.insert(*value);
                let root = function.root_of(*value);
                found |= matches!(root, Some(Root::Private { bytes, .. }) if *bytes <= MAX_REGISTER_BYTES);
            }
        });
        found
    }
}

/// Whether a loop's body has more constructs than its test.
fn branches(body: &Region) -> bool {
    body.statements.iter().filter(|statement| matches!(statement, Statement::Construct(_))).count() > 1
}

impl Pass for Unroller<'_> {
    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let (ConstructKind::Loop { parameters, initial, .. }, Some(&count)) =
            (&construct.kind, self.counts.get(&construct.label))
        else {
            return rewriter.copy_construct(self, construct);
        };
        let body = &construct.regions[0];
        let mut values = rewriter.get_all(initial);
        let block = rewriter.new.begin_block();
        rewriter.redirect(construct.label, block);
        for _ in 0..count {
            rewriter.set_all(parameters, &values);
            match body.exit.as_ref().filter(|jump| jump.repeats && jump.target == construct.label) {
                Some(next) => {
                    rewriter.statements(self, &body.statements);
                    if !rewriter.new.is_reachable() {
                        break;
                    }
                    values = rewriter.get_all(&next.values);
                }
                None => rewriter.region(self, body),
            }
        }
        assert!(!rewriter.new.is_reachable(), "the builder folds whatever the count rests on");
        rewriter.end(self, construct);
    }
}
