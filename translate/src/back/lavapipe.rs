//! Works around older lavapipes, such as Debian 12's, which silently go wrong in four ways.
//!
//! Loops all end once an invocation has run a fixed number of iterations; a kernel that may get there checks afterwards.
//! A value that a loop loads, if it is used after the loop, is zero in the invocations that left before the others.
//! A loop that ends when its counter comes round to where it began, as with `++i == 0`, is taken to end at once.
//! And a 64-bit constant is ordered wrongly against a negative number that was extended from 32 bits.

use rustc_hash::FxHashMap;

use super::optimise::{Trips, opening_test};
use super::rewrite::{Pass, Rewriter, rewrite};
use super::specialise::word;
use super::wgsl::has_parts;
use crate::ir::{
    Action, Builder, Construct, ConstructKind, Effect, Function, Jump, Label, Op, Region, Statement, Symbol, Type,
    Value, Values,
};
use crate::layout::Word;

/// `function` with the starts of loops and an operand of each signed 64-bit ordering hidden from the driver.
///
/// Each loop also gets a way out at its top, if only one that is never taken. The driver then cannot use anything from
/// the body afterwards, except through a variable, which it gets right.
pub(super) fn harden(function: &Function) -> Function {
    let mut hardener = Hardener { lacking_exits: FxHashMap::default(), is_entering: false };
    function.body.walk_constructs(|construct| {
        if construct.is_loop() && opening_test(&construct.regions[0]).is_none() {
            hardener.lacking_exits.insert(construct.label, function.types(&construct.results));
        }
    });
    rewrite(function, &mut hardener)
}

struct Hardener {
    /// The loops that have yet to get an exit, and the types of their results.
    lacking_exits: FxHashMap<Label, Vec<Type>>,
    /// The next jump is the one that enters a loop.
    is_entering: bool,
}

/// `value`, which the driver knows nothing of if it is an integer.
fn hidden(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.ty(value);
    if !ty.is_integer() {
        return value;
    }
    let zero = word(builder, Word::Zero);
    let zero = builder.resize(zero, ty, false);
    builder.op(Op::Xor, &[value, zero])
}

impl Pass for Hardener {
    fn operation(&mut self, rewriter: &mut Rewriter, value: Value) {
        match rewriter.old.op(value) {
            Some((op @ (Op::SignedLess | Op::SignedLessEqual), &[a, b])) if rewriter.old.ty(a) == Type::I64 => {
                let [a, b] = [a, b].map(|operand| rewriter.get(operand));
                let a = hidden(rewriter.new, a);
                let answer = rewriter.new.op(op, &[a, b]);
                rewriter.set(value, answer);
            }
            _ => rewriter.copy_operation(value),
        }
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        self.is_entering = construct.is_loop();
        rewriter.copy_construct(self, construct);
    }

    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        let mut values = rewriter.get_all(&jump.values);
        if std::mem::take(&mut self.is_entering) {
            values.iter_mut().for_each(|value| *value = hidden(rewriter.new, *value));
        }
        values
    }

    fn receive(&mut self, rewriter: &mut Rewriter, target: Label, old: &[Value], new: &[Value]) {
        rewriter.set_all(old, new);
        if let Some(results) = self.lacking_exits.remove(&target) {
            let (label, builder) = (rewriter.label(target), &mut *rewriter.new);
            let zeros: Values = builder.zeros(&results);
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
    // Parts may be printed as loops too, and nothing counts those.
    if has_parts(entry) || helpers.iter().any(|(_, helper)| has_parts(helper)) {
        return true;
    }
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
