//! Works around the loops of older lavapipes, such as Debian 12's, which silently go wrong in two ways.
//!
//! They all end once an invocation has run a fixed number of iterations; a kernel that may get there checks afterwards.
//! And a value that a loop loads, if it is used after the loop, is zero in the invocations that left before the others.

use rustc_hash::FxHashMap;

use super::optimise::{Trips, exit_tests};
use super::rewrite::{Pass, Rewriter, rewrite};
use super::specialise::word;
use crate::ir::{
    Action, Construct, ConstructKind, Effect, Function, Label, Op, Region, Statement, Symbol, Type, Value, Values,
};
use crate::layout::Word;

/// `function` with a way out at the top of every loop, which is never taken if it had none.
///
/// The driver then cannot use anything from the loop's body afterwards, except through a variable, which it gets right.
pub(super) fn add_early_exits(function: Function) -> Function {
    let mut exits = EarlyExits(FxHashMap::default());
    function.body.walk_constructs(|construct| {
        if matches!(construct.kind, ConstructKind::Loop { .. }) && !tests_first(construct) {
            exits.0.insert(construct.label, construct.results.iter().map(|&result| function.ty(result)).collect());
        }
    });
    if exits.0.is_empty() { function } else { rewrite(&function, &mut exits) }
}

fn tests_first(construct: &Construct) -> bool {
    let body = &construct.regions[0];
    match body.statements.iter().find(|statement| !matches!(statement, Statement::Let(_))) {
        Some(Statement::Construct(first)) => {
            let is_test =
                |&(test, _): &(Value, bool)| matches!(first.kind, ConstructKind::If(condition) if condition == test);
            first.regions.iter().all(|region| region.statements.is_empty())
                && exit_tests(body).first().is_some_and(is_test)
        }
        _ => false,
    }
}

/// The loops that have yet to get an exit, and the types of their results.
struct EarlyExits(FxHashMap<Label, Vec<Type>>);

impl Pass for EarlyExits {
    fn receive(&mut self, rewriter: &mut Rewriter, target: Label, old: &[Value], new: &[Value]) {
        rewriter.set_all(old, new);
        if let Some(results) = self.0.remove(&target) {
            let (label, builder) = (rewriter.label(target), &mut *rewriter.new);
            let zeros: Values = results.into_iter().map(|ty| builder.constant(ty, 0)).collect();
            let zero = word(builder, Word::Zero);
            let never = builder.op_with(Op::NotEqual, zero, 0);
            builder.break_if(never, label, &zeros);
        }
    }
}

/// Whether a work-item may run `cap` iterations in all. A block counts as one, since it may be printed as a loop.
pub(super) fn may_reach(cap: u32, entry: &Function, helpers: &[(Symbol, Function)]) -> bool {
    /// What a driver's own loops and the probe for the cap may take.
    const MARGIN: u32 = 1024;
    let helpers = helpers.iter().map(|(symbol, function)| (symbol, function)).collect();
    Census { helpers, known: FxHashMap::default() }.iterations(entry, &entry.body).saturating_add(MARGIN) >= cap
}

struct Census<'a> {
    helpers: FxHashMap<&'a Symbol, &'a Function>,
    known: FxHashMap<&'a Symbol, u32>,
}

impl<'a> Census<'a> {
    fn iterations(&mut self, function: &'a Function, region: &'a Region) -> u32 {
        region.statements.iter().map(|statement| self.of(function, statement)).fold(0, u32::saturating_add)
    }

    fn of(&mut self, function: &'a Function, statement: &'a Statement) -> u32 {
        match statement {
            Statement::Action(Action { effect: Effect::Call(symbol), .. }) => {
                let helper = self.helpers[symbol];
                let count = self.known.get(symbol).copied().unwrap_or_else(|| self.iterations(helper, &helper.body));
                self.known.insert(symbol, count);
                count
            }
            Statement::Construct(construct) => {
                let once = construct
                    .regions
                    .iter()
                    .map(|region| self.iterations(function, region))
                    .fold(1, u32::saturating_add);
                match construct.kind {
                    ConstructKind::Loop { .. } => {
                        Trips::of(function, construct).map_or(u32::MAX, |trips| once.saturating_mul(trips.count as u32))
                    }
                    _ => once,
                }
            }
            _ => 0,
        }
    }
}
