//! Starts the loads of a tiled loop one iteration early, so that they arrive while the group works on the last tile.
//!
//! Such a loop loads a tile, stores it to local memory, passes a barrier and computes. The loads before its first barrier
//! move to the same place in the iteration before, and their results become parameters of the loop. Only buffers that
//! nothing writes are read early, and the iteration that will not run reads element 0.

use rustc_hash::{FxHashMap, FxHashSet};

use super::memory::Array;
use super::optimise::{next_values, opening_test};
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Action, Construct, ConstructKind, Effect, Function, Statement, Value, Values};

/// The most bytes that a work-item holds in registers for the next iteration.
const MAX_BYTES: u32 = 144;

pub(super) fn prefetch_tiles(function: Function, arrays: &[Array]) -> Function {
    let mut is_worthwhile = false;
    function.body.walk_constructs(|construct| is_worthwhile |= Tiled::of(&function, construct, arrays).is_some());
    if is_worthwhile { rewrite(&function, &mut Prefetcher(arrays)) } else { function }
}

/// A loop with loads that can be made early.
struct Tiled<'a> {
    parameters: &'a [Value],
    next: &'a [Value],
    /// The position of the first barrier in the body.
    barrier: usize,
    /// The test that opens the body, and the answer that ends the loop.
    test: (Value, bool),
    loads: Vec<&'a Action>,
    /// The parameters whose next values need no memory, by position, and the operations that need only those, in order.
    counters: Vec<usize>,
    operations: Vec<Value>,
}

impl<'a> Tiled<'a> {
    fn of(function: &Function, construct: &'a Construct, arrays: &[Array]) -> Option<Self> {
        let (parameters, body) = (construct.parameters(), &construct.regions[0]);
        let is_barrier =
            |it: &Statement| matches!(it, Statement::Action(Action { effect: Effect::Barrier { .. }, .. }));
        let barrier = body.statements.iter().position(is_barrier).filter(|_| construct.is_loop())?;
        let (next, test) = (next_values(construct)?, opening_test(body)?);

        let unknown_given_all = unforeseeable(function, construct, FxHashSet::default());
        let (counters, others): (Vec<usize>, Vec<usize>) =
            (0..parameters.len()).partition(|&position| !unknown_given_all.contains(&next[position]));
        let unknown = unforeseeable(function, construct, others.iter().map(|&position| parameters[position]).collect());
        if unknown.contains(&test.0) || counters.iter().any(|&position| unknown.contains(&next[position])) {
            return None;
        }
        let loads = body.statements[..barrier].iter().filter_map(|statement| match statement {
            Statement::Action(load) if Array::is_constant_read(arrays, load) => Some(load),
            _ => None,
        });
        let loads: Vec<&Action> = loads.filter(|load| !unknown.contains(&load.operands[0])).collect();
        let bytes: u32 = loads.iter().flat_map(|load| &load.results).map(|&lane| function.ty(lane).bytes()).sum();
        let operations = body.statements.iter().filter_map(|statement| match statement {
            Statement::Let(value) if !unknown.contains(value) => Some(*value),
            _ => None,
        });
        let operations = operations.collect();
        (1..=MAX_BYTES).contains(&bytes).then_some(Self {
            parameters,
            next,
            barrier,
            test,
            loads,
            counters,
            operations,
        })
    }

    /// The copies of the operations in an iteration whose parameters are `values`. The sweep drops the unused ones.
    fn foresee(&self, rewriter: &mut Rewriter, values: &[Value]) -> Foresight {
        let mut known = Foresight(self.counters.iter().map(|&at| (self.parameters[at], values[at])).collect());
        for &value in &self.operations {
            let (op, operands) = rewriter.old.op(value).expect("a let names an operation");
            let operands: Values = operands.iter().map(|&operand| known.get(rewriter, operand)).collect();
            known.0.insert(value, rewriter.new.op(op, &operands));
        }
        known
    }

    /// Makes the loads of the iteration whose parameters are `values`, and gives all their lanes.
    fn load(&self, rewriter: &mut Rewriter, values: &[Value]) -> Values {
        let known = self.foresee(rewriter, values);
        let (condition, mut lanes) = (known.get(rewriter, self.test.0), Values::new());
        for load in &self.loads {
            let index = known.get(rewriter, load.operands[0]);
            let index = rewriter.new.index_if(condition, !self.test.1, index);
            lanes.extend(rewriter.new.effect(load.effect.clone(), &[index], &rewriter.old.types(&load.results)));
        }
        lanes
    }

    /// The parameters of the iteration after the one that has `values`. Only the counters are right.
    fn advance(&self, rewriter: &mut Rewriter, values: &[Value]) -> Values {
        let (known, mut next) = (self.foresee(rewriter, values), Values::from(values));
        self.counters.iter().for_each(|&position| next[position] = known.get(rewriter, self.next[position]));
        next
    }
}

/// The values of a loop's body that depend on effects, on constructs, or on those that `unknown` starts with.
fn unforeseeable(function: &Function, construct: &Construct, mut unknown: FxHashSet<Value>) -> FxHashSet<Value> {
    for statement in &construct.regions[0].statements {
        match statement {
            Statement::Let(value) => {
                if function.op(*value).is_some_and(|(_, operands)| operands.iter().any(|v| unknown.contains(v))) {
                    unknown.insert(*value);
                }
            }
            Statement::Action(action) => unknown.extend(&action.results),
            Statement::Construct(inner) => unknown.extend(&inner.results),
        }
    }
    unknown
}

/// The copies of a loop's values in some iteration.
struct Foresight(FxHashMap<Value, Value>);

impl Foresight {
    /// What it lacks comes from outside the loop.
    fn get(&self, rewriter: &mut Rewriter, value: Value) -> Value {
        self.0.get(&value).copied().unwrap_or_else(|| rewriter.get(value))
    }
}

struct Prefetcher<'a>(&'a [Array]);

impl Pass for Prefetcher<'_> {
    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let (Some(tiled), ConstructKind::Loop { initial, unroll, .. }) =
            (Tiled::of(rewriter.old, construct, self.0), &construct.kind)
        else {
            return rewriter.copy_construct(self, construct);
        };
        let mut initial = rewriter.get_all(initial);
        initial.extend(tiled.load(rewriter, &initial.clone()));
        let (label, values) = rewriter.new.begin_loop(&initial, *unroll);
        rewriter.redirect(construct.label, label);
        let (parameters, lanes) = values.split_at(tiled.parameters.len());
        rewriter.set_all(tiled.parameters, parameters);
        tiled.loads.iter().flat_map(|load| &load.results).zip(lanes).for_each(|(&old, &new)| rewriter.set(old, new));

        let (before, after) = construct.regions[0].statements.split_at(tiled.barrier);
        for statement in before {
            if !matches!(statement, Statement::Action(it) if tiled.loads.iter().any(|&load| std::ptr::eq(load, it))) {
                rewriter.statements(self, std::slice::from_ref(statement));
            }
        }
        let ahead = tiled.advance(rewriter, parameters);
        let lanes = tiled.load(rewriter, &ahead);
        rewriter.statements(self, after);
        if rewriter.new.is_reachable() {
            let mut next = rewriter.get_all(tiled.next);
            next.extend(lanes);
            rewriter.new.continue_to(label, &next);
        }
        rewriter.end(self, construct);
    }
}
