//! Finds the stores that sweep through memory: those in a loop that never brings a work-item back to the same byte.

use crate::back::optimise::{next_values, opening_test};
use crate::ir::{Action, Construct, Definition, Effect, Function, Op, Region, Statement, Value};

/// The most operations that are looked at for one value.
const MAX_STEPS: u32 = 64;

/// Calls `visit` with each store of `region`, which no loop surrounds, that sweeps.
pub(super) fn sweeping_stores<'a>(function: &Function, region: &'a Region, visit: &mut impl FnMut(&'a Action)) {
    for statement in &region.statements {
        match statement {
            Statement::Construct(construct) if construct.is_loop() => {
                let Some(sweep) = Sweep::of(function, construct) else { continue };
                construct.regions[0].walk_actions(|action| {
                    if matches!(action.effect, Effect::Store(_)) && sweep.moves_past(action) {
                        visit(action);
                    }
                });
            }
            // A routine may run again over the same bytes.
            Statement::Construct(construct) if !construct.is_routine() => {
                construct.regions.iter().for_each(|region| sweeping_stores(function, region, visit));
            }
            _ => {}
        }
    }
}

/// An innermost loop that only a test of its counter ends, so that the counter's step is not zero if it ever does.
struct Sweep<'a> {
    function: &'a Function,
    /// Values before this one come from outside the loop.
    first: Value,
    counter: Value,
}

impl<'a> Sweep<'a> {
    fn of(function: &'a Function, construct: &Construct) -> Option<Self> {
        let (parameters, body) = (construct.parameters(), &construct.regions[0]);
        let (mut exits, mut is_innermost) = (0, true);
        body.walk_jumps(|jump| exits += usize::from(!jump.repeats && jump.target.index() <= construct.label.index()));
        body.walk_constructs(|inner| is_innermost &= !inner.is_loop());
        let (_, sides) = function.op(opening_test(body)?.0)?;
        let position = parameters.iter().position(|parameter| sides.contains(parameter))?;
        let sweep = Self { function, first: parameters[0], counter: parameters[position] };
        let is_steady = sides.iter().all(|&side| side == sweep.counter || sweep.slope(side) == Some(0))
            && sweep.slope(next_values(construct)?[position]) == Some(1);
        (exits == 1 && is_innermost && is_steady && function.ty(sweep.counter).bits() >= 32).then_some(sweep)
    }

    /// Whether any step of the counter moves a store clear of its own bytes.
    fn moves_past(&self, store: &Action) -> bool {
        let bytes: u32 = store.operands[1..].iter().map(|&value| self.function.ty(value).bytes()).sum();
        self.slope(store.operands[0]).is_some_and(|slope| slope.unsigned_abs() >= bytes)
    }

    /// What a value gains when the counter gains one, if that is a constant.
    fn slope(&self, value: Value) -> Option<i32> {
        let mut steps = MAX_STEPS;
        self.derive(value, &mut steps)
    }

    fn derive(&self, value: Value, steps: &mut u32) -> Option<i32> {
        *steps = steps.checked_sub(1)?;
        let (op, operands) = match self.function.definition(value) {
            _ if value == self.counter => return Some(1),
            Definition::Op(op, operands) if value > self.first => (*op, operands),
            Definition::Produced if value >= self.first => return None,
            _ => return Some(0),
        };
        let slopes: Vec<i32> = operands.iter().map(|&operand| self.derive(operand, steps)).collect::<Option<_>>()?;
        match (op, &slopes[..]) {
            _ if slopes.iter().all(|&slope| slope == 0) => Some(0),
            (Op::Add, &[a, b]) => a.checked_add(b),
            (Op::Sub, &[a, b]) => a.checked_sub(b),
            (Op::Mul, &[a, _]) => a.checked_mul(self.function.constant(operands[1])?.try_into().ok()?),
            (Op::Offset(stride), &[a, b]) => a.checked_add(b.checked_mul(stride.try_into().ok()?)?),
            (Op::ZeroExtend(ty) | Op::SignExtend(ty) | Op::Truncate(ty), &[a]) if ty.bits() >= 32 => Some(a),
            _ => None,
        }
    }
}
