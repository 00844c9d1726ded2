//! Makes fences order accesses, although WGSL has none that a work-item may run alone, and its atomics are relaxed.
//!
//! Memory that a fence concerns is atomic, and its stores become exchanges. An atomic that has given its result has
//! taken effect, so it is enough that later accesses wait for the results of earlier ones. They do, because a zero that
//! is computed from those results is added to their indices.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::memory::{Array, REPORT, Space};
use super::rewrite::{Pass, Rewriter, rewrite};
use super::specialise::word;
use crate::ir::{
    Action, ArrayId, Atomic, Builder, Construct, ConstructKind, Effect, Function, Jump, Label, Op, Type, Value, Values,
};
use crate::layout::Word;

/// `function` with dependences between its accesses in place of its fences.
pub(super) fn order(function: Function, arrays: &mut Vec<Array>) -> Function {
    let (mut ordered, mut has_fence) = (Vec::new(), false);
    function.body.walk_actions(|action| match action.effect {
        Effect::Fence => has_fence = true,
        Effect::SubgroupFence(array) => ordered.push(array),
        _ => {}
    });
    if has_fence {
        ordered = (0..arrays.len()).map(ArrayId).filter(|&id| arrays[id.0].atomic && id != REPORT).collect();
    } else if ordered.is_empty() {
        return function;
    }
    let barriers_are_global = has_fence && ordered.iter().any(|id| arrays[id.0].is_buffer());
    let relay = ArrayId(arrays.len());
    arrays.push(Array::words("chains", Space::Function(2 * ordered.len() as u32), false));
    let (chains, on_entry) = Default::default();
    rewrite(&function, &mut Orderer { arrays, ordered, relay, barriers_are_global, chains, on_entry })
}

/// The two words that order the accesses to one array.
#[derive(Clone, Copy)]
struct Chain {
    /// It depends on every access so far.
    seen: Value,
    /// A zero that depends on every access before the last fence.
    wait: Value,
}

struct Orderer<'a> {
    arrays: &'a [Array],
    ordered: Vec<ArrayId>,
    /// It carries the chains into routines and out of them.
    relay: ArrayId,
    /// What a work-item fenced before a barrier must be done before the others go on.
    barriers_are_global: bool,
    /// The chains at this point of the copy, and before each construct.
    chains: BTreeMap<ArrayId, Chain>,
    on_entry: FxHashMap<Label, BTreeMap<ArrayId, Chain>>,
}

impl Orderer<'_> {
    fn access(&mut self, rewriter: &mut Rewriter, action: &Action, array: ArrayId) {
        let Some(chain) = self.chains.get_mut(&array) else { return rewriter.copy_action(action) };
        let mut operands = rewriter.get_all(&action.operands);
        operands[0] = rewriter.new.op(Op::Add, &[operands[0], chain.wait]);
        let result = match action.results.first() {
            Some(&result) => {
                rewriter.copy_action_with(action, &operands);
                rewriter.get(result)
            }
            None => {
                let exchange = Effect::Update(array, Atomic::Exchange);
                rewriter.new.effect(exchange, &operands, &[self.arrays[array.0].lane])[0]
            }
        };
        let result = rewriter.new.resize(result, Type::I32, false);
        chain.seen = rewriter.new.op(Op::Add, &[chain.seen, result]);
    }

    fn hand_over(&self, builder: &mut Builder) {
        for (position, word) in (0..).zip(self.chains.values().flat_map(|chain| [chain.seen, chain.wait])) {
            let index = builder.word(position);
            builder.effect(Effect::Write(self.relay), &[index, word], &[]);
        }
    }

    fn take_over(&mut self, builder: &mut Builder) {
        for (position, word) in (0..).zip(self.chains.values_mut().flat_map(|it| [&mut it.seen, &mut it.wait])) {
            let index = builder.word(position);
            *word = builder.effect(Effect::Read { array: self.relay, volatile: false }, &[index], &[Type::I32])[0];
        }
    }
}

/// A zero that no driver can compute before `value`.
fn zero_after(builder: &mut Builder, value: Value) -> Value {
    let zero = word(builder, Word::Zero);
    builder.op(Op::And, &[value, zero])
}

impl Pass for Orderer<'_> {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let zero = rewriter.new.word(0);
        self.chains = self.ordered.iter().map(|&array| (array, Chain { seen: zero, wait: zero })).collect();
    }

    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        let builder = &mut *rewriter.new;
        match action.effect {
            Effect::Read { array, .. } | Effect::Write(array) | Effect::Update(array, _) => {
                self.access(rewriter, action, array);
            }
            Effect::Fence => {
                let seen = self.chains.values().fold(builder.word(0), |all, it| builder.op(Op::Or, &[all, it.seen]));
                let wait = zero_after(builder, seen);
                self.chains.values_mut().for_each(|chain| chain.wait = wait);
            }
            Effect::SubgroupFence(array) => {
                let chain = self.chains.get_mut(&array).filter(|it| builder.function().constant(it.seen).is_none());
                if let Some(chain) = chain {
                    let seen = builder.op(Op::Or, &[chain.seen, chain.wait]);
                    let seen = builder.effect(Effect::Subgroup("subgroupOr"), &[seen], &[Type::I32])[0];
                    chain.wait = zero_after(builder, seen);
                }
            }
            Effect::Barrier { global } => {
                builder.effect(Effect::Barrier { global: global || self.barriers_are_global }, &[], &[]);
            }
            Effect::Run(_) => {
                self.hand_over(builder);
                builder.effect(action.effect.clone(), &[], &[]);
                self.take_over(builder);
            }
            _ => rewriter.copy_action(action),
        }
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        self.on_entry.insert(construct.label, self.chains.clone());
        let ConstructKind::Routine(name) = &construct.kind else { return rewriter.copy_construct(self, construct) };
        rewriter.new.begin_routine(name);
        self.take_over(rewriter.new);
        rewriter.statements(self, &construct.regions[0].statements);
        self.hand_over(rewriter.new);
        rewriter.new.end();
        self.chains.clone_from(&self.on_entry[&construct.label]);
    }

    fn enter(&mut self, construct: &Construct, _: usize) {
        if let ConstructKind::If(_) = construct.kind {
            self.chains.clone_from(&self.on_entry[&construct.label]);
        }
    }

    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        let mut values = rewriter.get_all(&jump.values);
        if jump.target != Label::BODY {
            values.extend(self.chains.values().flat_map(|chain| [chain.seen, chain.wait]));
        }
        values
    }

    fn receive(&mut self, rewriter: &mut Rewriter, _: Label, old: &[Value], new: &[Value]) {
        rewriter.set_all(old, new);
        for (chain, &[seen, wait]) in self.chains.values_mut().zip(new[old.len()..].as_chunks().0) {
            rewriter.new.name(seen, &"seen".into());
            rewriter.new.name(wait, &"wait".into());
            *chain = Chain { seen, wait };
        }
    }
}
