//! Takes the branches from around guarded loads, such as `i < n ? a[i] : 0`.
//!
//! A shader compiler waits for each load inside its own branch, where an OpenCL compiler has them all under way at once.
//! Atomic memory is never read this way, and a work-item that would have skipped a load reads element 0 and drops it.

use super::memory::Array;
use super::rewrite::{Pass, Rewriter, Verbatim, rewrite};
use crate::ir::{Action, Construct, ConstructKind, Effect, Function, Label, Region, Statement, Value, Values};

/// The most statements in an arm, all of which then run for every work-item.
const MAX_ARM: usize = 12;

pub(super) fn speculate_loads(function: Function, arrays: &[Array]) -> Function {
    let mut is_worthwhile = false;
    function.body.walk_constructs(|construct| is_worthwhile |= Guard::of(&function, construct, arrays).is_some());
    if is_worthwhile { rewrite(&function, &mut Speculator(arrays)) } else { function }
}

/// An `if` with a load in one arm or both. If an arm stores, the other stores to the same array.
struct Guard<'a> {
    condition: Value,
    arms: [Arm<'a>; 2],
}

/// Cheap operations around at most one load, then at most one store, and then the results.
struct Arm<'a> {
    before: &'a [Statement],
    load: Option<&'a Action>,
    after: &'a [Statement],
    store: Option<&'a Action>,
    results: &'a [Value],
}

impl<'a> Guard<'a> {
    fn of(function: &Function, construct: &'a Construct, arrays: &[Array]) -> Option<Self> {
        let ConstructKind::If(condition) = construct.kind else { return None };
        let arm = |position: usize| Arm::of(function, &construct.regions[position], construct.label, arrays);
        let arms = [arm(0)?, arm(1)?];
        let [first, second] = arms.each_ref().map(|arm| arm.store.map(|store| &store.effect));
        (first == second && arms.iter().any(|arm| arm.load.is_some())).then_some(Self { condition, arms })
    }
}

impl<'a> Arm<'a> {
    fn of(function: &Function, region: &'a Region, label: Label, arrays: &[Array]) -> Option<Self> {
        let exit = region.exit.as_ref().filter(|jump| jump.target == label && region.statements.len() <= MAX_ARM)?;
        let (store, statements) = match region.statements.split_last() {
            Some((Statement::Action(store @ Action { effect: Effect::Write(_), .. }), rest)) => (Some(store), rest),
            _ => (None, &region.statements[..]),
        };
        let is_cheap = |statement: &Statement| matches!(statement, Statement::Let(value) if function.is_cheap(*value));
        let (before, rest) = statements.split_at(statements.iter().take_while(|it| is_cheap(it)).count());
        let is_plain_load = |action: &Action| match action.effect {
            Effect::Read { array, .. } => arrays[array.0].is_buffer() && !arrays[array.0].atomic,
            _ => false,
        };
        let (load, after) = match rest.split_first() {
            Some((Statement::Action(load), after)) if is_plain_load(load) => (Some(load), after),
            _ => (None, rest),
        };
        after.iter().all(is_cheap).then_some(Self { before, load, after, store, results: &exit.values })
    }
}

/// The copies of `if_true` or of `if_false`, as the copy of `condition` decides.
fn select_all(rewriter: &mut Rewriter, condition: Value, if_true: &[Value], if_false: &[Value]) -> Values {
    let (condition, if_true, if_false) =
        (rewriter.get(condition), rewriter.get_all(if_true), rewriter.get_all(if_false));
    if_true.iter().zip(&if_false).map(|(&a, &b)| rewriter.new.select(condition, a, b)).collect()
}

struct Speculator<'a>(&'a [Array]);

impl Pass for Speculator<'_> {
    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let Some(Guard { condition, arms }) = Guard::of(rewriter.old, construct, self.0) else {
            return rewriter.copy_construct(self, construct);
        };
        arms.iter().for_each(|arm| rewriter.statements(&mut Verbatim, arm.before));
        match arms.each_ref().map(|arm| arm.load) {
            [Some(first), Some(second)] if first.effect == second.effect => {
                let index = select_all(rewriter, condition, &first.operands, &second.operands);
                rewriter.copy_action_with(first, &index);
                let lanes = rewriter.get_all(&first.results);
                rewriter.set_all(&second.results, &lanes);
            }
            loads => {
                for (load, holds) in loads.into_iter().zip([true, false]).filter_map(|(it, holds)| Some((it?, holds))) {
                    let (condition, index) = (rewriter.get(condition), rewriter.get(load.operands[0]));
                    let index = rewriter.new.index_if(condition, holds, index);
                    rewriter.copy_action_with(load, &[index]);
                }
            }
        }
        arms.iter().for_each(|arm| rewriter.statements(&mut Verbatim, arm.after));
        if let [Some(first), Some(second)] = arms.each_ref().map(|arm| arm.store) {
            let operands = select_all(rewriter, condition, &first.operands, &second.operands);
            rewriter.copy_action_with(first, &operands);
        }
        let results = select_all(rewriter, condition, arms[0].results, arms[1].results);
        rewriter.set_all(&construct.results, &results);
    }
}
