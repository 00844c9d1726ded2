//! Keeps every index into a workgroup or function array in range, clamping those that are not proved to be.
//!
//! A clamp is one instruction, but it also keeps the driver from folding a constant into the address and from merging
//! neighbouring accesses. The proof is interval arithmetic, under the conditions that lead to the access.

use rustc_hash::FxHashMap;

use super::memory::{Array, Space};
use super::optimise::{Trips, exit_tests, next_values};
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{Action, Construct, ConstructKind, Effect, Function, Op, Region, Type, Value};

/// The most operations that are looked at for one interval.
const MAX_STEPS: u32 = 64;

pub(super) fn clamp_indices(function: Function, arrays: &[Array]) -> Function {
    if arrays.iter().all(Array::is_buffer) {
        return function;
    }
    rewrite(
        &function,
        &mut Prover { function: &function, arrays, known: FxHashMap::default(), learnt: vec![], open: vec![] },
    )
}

/// The least and the greatest that a value can be, read as unsigned.
#[derive(Clone, Copy)]
struct Interval(u64, u64);

impl Interval {
    fn is_non_negative(self, ty: Type) -> bool {
        self.1 <= ty.mask() >> 1
    }
}

struct Prover<'a> {
    function: &'a Function,
    arrays: &'a [Array],
    /// What holds here because of conditions, and what each entry replaced.
    known: FxHashMap<Value, Interval>,
    learnt: Vec<(Value, Option<Interval>)>,
    /// For each open construct, how much had been learnt before it.
    open: Vec<usize>,
}

impl Prover<'_> {
    fn interval(&self, value: Value) -> Interval {
        let mut steps = MAX_STEPS;
        self.bound(value, &mut steps)
    }

    fn bound(&self, value: Value, steps: &mut u32) -> Interval {
        if let Some(bits) = self.function.constant(value) {
            return Interval(bits, bits);
        }
        let given = self.known.get(&value).copied().unwrap_or(Interval(0, self.function.facts(value).max));
        let Interval(least, most) = self.derive(value, steps).unwrap_or(given);
        let zeros = self.function.facts(value).trailing_zeros().min(63);
        Interval(least.max(given.0), most.min(given.1) >> zeros << zeros)
    }

    fn derive(&self, value: Value, steps: &mut u32) -> Option<Interval> {
        *steps = steps.checked_sub(1)?;
        let (ty, (op, operands)) = (self.function.ty(value), self.function.op(value)?);
        let [a, b] = match (op, operands) {
            (Op::ZeroExtend(_) | Op::Truncate(_), &[a]) => {
                return Some(self.bound(a, steps)).filter(|a| a.1 <= ty.mask());
            }
            (Op::Select, &[_, a, b]) | (_, &[a, b]) if ty.is_integer() => {
                [a, b].map(|operand| self.bound(operand, steps))
            }
            _ => return None,
        };
        let is_unsigned = a.is_non_negative(ty) && b.is_non_negative(ty);
        let ([a0, a1], [b0, b1]) = ([a.0, a.1].map(i128::from), [b.0, b.1].map(i128::from));
        let (least, most) = match op {
            Op::Add => (a0 + b0, a1 + b1),
            Op::Sub => (a0 - b1, a1 - b0),
            Op::Mul => (a0.checked_mul(b0)?, a1.checked_mul(b1)?),
            Op::And => (0, a1.min(b1)),
            Op::UnsignedMin => (a0.min(b0), a1.min(b1)),
            Op::Select => (a0.min(b0), a1.max(b1)),
            Op::UnsignedDiv if b0 > 0 => (a0 / b1.max(1), a1 / b0),
            Op::SignedDiv if is_unsigned && b0 > 0 => (a0 / b1.max(1), a1 / b0),
            Op::UnsignedShiftRight if b0.max(b1) < ty.bits().into() => (a0 >> b1, a1 >> b0),
            Op::SignedShiftRight if is_unsigned && b0.max(b1) < ty.bits().into() => (a0 >> b1, a1 >> b0),
            _ => return None,
        };
        // Both ends may wrap around, if they do so together.
        (least >> ty.bits() == most >> ty.bits()).then(|| Interval(least as u64 & ty.mask(), most as u64 & ty.mask()))
    }

    fn learn(&mut self, value: Value, interval: Interval) {
        self.learnt.push((value, self.known.insert(value, interval)));
    }

    fn forget_since(&mut self, count: usize) {
        for (value, before) in self.learnt.drain(count..).rev() {
            match before {
                Some(before) => self.known.insert(value, before),
                None => self.known.remove(&value),
            };
        }
    }

    /// A comparison with a known answer, as `lesser + gap <= greater`, and whether it is signed.
    fn ordering(&self, condition: Value, holds: bool) -> Option<(Value, u64, Value, bool)> {
        let (op, &[a, b]) = self.function.op(condition)? else { return None };
        let strict = match op {
            Op::SignedLess | Op::UnsignedLess => true,
            Op::SignedLessEqual | Op::UnsignedLessEqual => false,
            _ => return None,
        };
        let (lesser, greater) = if holds { (a, b) } else { (b, a) };
        let signed = matches!(op, Op::SignedLess | Op::SignedLessEqual);
        Some((lesser, (strict == holds).into(), greater, signed))
    }

    fn assume(&mut self, condition: Value, holds: bool) {
        let mut pending = vec![(condition, holds)];
        for _ in 0..MAX_STEPS {
            let Some((condition, holds)) = pending.pop() else { return };
            match (self.function.op(condition), holds) {
                (Some((Op::Not, &[inner])), _) => pending.push((inner, !holds)),
                (Some((Op::And, &[a, b])), true) | (Some((Op::Or, &[a, b])), false) => {
                    pending.extend([(a, holds), (b, holds)])
                }
                _ => {}
            }
            let Some((lesser, gap, greater, signed)) = self.ordering(condition, holds) else { continue };
            let (ty, low, high) = (self.function.ty(lesser), self.interval(lesser), self.interval(greater));
            if !signed || low.is_non_negative(ty) {
                let high = Interval(high.0.max(low.0.saturating_add(gap)), high.1.min(ty.mask() >> u32::from(signed)));
                self.learn(lesser, Interval(low.0, low.1.min(high.1.saturating_sub(gap))));
                self.learn(greater, high);
            }
        }
    }

    /// Learns how far a loop's counters go.
    fn count(&mut self, construct: &Construct, initial: &[Value]) {
        if let Some(trips) = Trips::of(self.function, construct) {
            return trips.counters.into_iter().for_each(|(counter, facts)| self.learn(counter, Interval(0, facts.max)));
        }
        let Some(next) = next_values(construct) else { return };
        // A counter that goes on only while it is under a limit, and rises by little, cannot wrap around.
        for (test, leaves_if) in exit_tests(&construct.regions[0]) {
            if let Some((counter, _, limit, _)) = self.ordering(test, !leaves_if)
                && let Some(position) = construct.parameters().iter().position(|&parameter| parameter == counter)
                && let Some((Op::Add, &[a, b])) = self.function.op(next[position])
                && (a == counter || b == counter)
            {
                let [first, limit, step] =
                    [initial[position], limit, if a == counter { b } else { a }].map(|v| self.interval(v));
                let whole = Interval(first.0, first.1.max(limit.1.saturating_add(step.1)));
                if whole.is_non_negative(self.function.ty(counter)) {
                    self.learn(counter, whole);
                }
            }
        }
    }
}

impl Pass for Prover<'_> {
    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        let mut operands = rewriter.get_all(&action.operands);
        if let Effect::Read { array, .. } | Effect::Write(array) | Effect::Update(array, _) = action.effect
            && let Space::Workgroup(length) | Space::Function(length) = self.arrays[array.0].space
        {
            // WGSL rejects a constant index past the end, even in code that never runs.
            let is_constant = rewriter.new.function().constant(operands[0]).is_some();
            if is_constant || self.interval(action.operands[0]).1 >= length.into() {
                operands[0] = rewriter.new.op_with(Op::UnsignedMin, operands[0], (length - 1).into());
            }
        }
        rewriter.copy_action_with(action, &operands);
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let before = self.learnt.len();
        self.open.push(before);
        rewriter.copy_construct(self, construct);
        self.open.pop();
        self.forget_since(before);
        if let ConstructKind::If(condition) = construct.kind {
            let arrives = |region: &Region| {
                let mut arrives = false;
                region.walk_jumps(|jump| arrives |= jump.target == construct.label);
                arrives
            };
            if let Some(leaving) = construct.regions.iter().position(|region| !arrives(region)) {
                self.assume(condition, leaving == 1);
            }
        }
    }

    fn enter(&mut self, construct: &Construct, position: usize) {
        self.forget_since(self.open.last().copied().unwrap_or_default());
        match &construct.kind {
            ConstructKind::If(condition) => self.assume(*condition, position == 0),
            ConstructKind::Loop { initial, .. } => self.count(construct, initial),
            ConstructKind::Block | ConstructKind::Routine(_) => {}
        }
    }
}
