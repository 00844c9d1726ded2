//! Keeps float arithmetic in the source's order, and fuses products into sums.
//!
//! WGSL lets drivers reassociate and assume that numbers are finite, and they do: `(x + c) - c` becomes `x`, and
//! `x * 0` becomes 0. So wherever a sum feeds a sum, or a product a product, the intermediate is hidden; and so are
//! zeros, infinities and NaNs. Hiding is usually free, since a multiply-add costs what either half does: `s + t`
//! becomes `s * 1 + t` and `a * b` becomes `a * b + -0`, with a 1 and a -0 that the driver cannot see.

use super::flow::{Flow, Lattice, Solver};
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Capabilities;
use crate::ir::{
    Action, Builder, Effect, Function, Jump, Label, Module, Op, Statement, Type, Value, Values, float_value,
};

/// The most terms of a sum that are looked at.
const MAX_TERMS: usize = 16;

pub(super) fn protect(function: &Function, module: &Module, capabilities: &Capabilities) -> Function {
    let mut uses = vec![0u32; function.values.len()];
    let mut count = |values: &[Value]| values.iter().for_each(|value| uses[value.index()] += 1);
    function.body.walk(&mut |statement| match statement {
        Statement::Let(value) => count(function.op(*value).map_or(&[], |(_, operands)| operands)),
        Statement::Action(action) => count(&action.operands),
        Statement::Construct(_) => {}
    });
    function.body.walk_jumps(|jump| count(&jump.values));
    let mut sees_truncation = function.parameters.iter().any(|&parameter| function.ty(parameter).is_integer());
    function.body.walk(&mut |statement| {
        sees_truncation |= match statement {
            Statement::Let(value) => {
                matches!(function.op(*value), Some((Op::FloatToSigned(_) | Op::FloatToUnsigned(_), _)))
            }
            Statement::Action(Action { effect: Effect::Call(_), results, .. }) => {
                results.iter().any(|&result| function.ty(result).is_integer())
            }
            _ => false,
        };
    });
    rewrite(function, &mut Protector { function, module, capabilities, forms: forms(function), uses, sees_truncation })
}

/// The last operations that may have made a value.
#[derive(Clone, Copy, Default, PartialEq)]
struct Form {
    sum: bool,
    product: bool,
}

const NEITHER: Form = Form { sum: false, product: false };
const SUM: Form = Form { sum: true, product: false };
const PRODUCT: Form = Form { sum: false, product: true };
const EITHER: Form = Form { sum: true, product: true };

impl Lattice for Form {
    fn join(&mut self, other: &Self) {
        *self = Self { sum: self.sum | other.sum, product: self.product | other.product };
    }
}

/// The form of each value. A driver may see through copies, and through memory that the kernel itself wrote.
fn forms(function: &Function) -> Flow<Form> {
    let mut forms = Solver::new(function);
    forms.solve(|forms, statement| match statement {
        Statement::Let(value) => match function.op(*value) {
            Some((Op::FloatAdd | Op::FloatSub | Op::MultiplyAdd | Op::FusedMultiplyAdd, _)) => {
                forms.raise(*value, &SUM)
            }
            Some((Op::FloatMul | Op::FloatDiv, _)) => forms.raise(*value, &PRODUCT),
            Some((Op::FloatNegate | Op::FloatAbs | Op::FloatToFloat(_) | Op::Bitcast(_) | Op::Select, operands)) => {
                operands.iter().for_each(|&operand| forms.pass(operand, *value));
            }
            _ => {}
        },
        Statement::Action(Action { effect: Effect::Write(array), operands, .. }) => {
            operands.iter().for_each(|&operand| forms.store(operand, *array));
        }
        Statement::Action(Action { effect: Effect::Read { array, .. }, results, .. }) => {
            results.iter().for_each(|&result| forms.load(*array, result));
        }
        _ => {}
    });
    forms.finish()
}

struct Protector<'a> {
    function: &'a Function,
    module: &'a Module,
    capabilities: &'a Capabilities,
    forms: Flow<Form>,
    uses: Vec<u32>,
    /// Some integer here may have been a float, in this function or in one that a driver joins to it.
    sees_truncation: bool,
}

fn opaque(builder: &mut Builder, value: Value) -> Value {
    builder.op(Op::Opaque, &[value])
}

impl Protector<'_> {
    /// Whether the driver does the arithmetic of a value's type; that of the others is on integers.
    fn is_native(&self, value: Value) -> bool {
        match self.function.ty(value) {
            Type::F16 => self.capabilities.f16,
            Type::F64 => self.capabilities.f64,
            ty => ty == Type::F32,
        }
    }

    fn is_constant(&self, value: Value) -> bool {
        self.function.constant(value).is_some()
    }

    /// Whether a value must be hidden from an operation that could be merged with one of `forms`.
    fn is_exposed(&self, value: Value, forms: Form) -> bool {
        let form = self.forms[value];
        !self.module.unsafe_math && ((form.sum && forms.sum) || (form.product && forms.product))
    }

    /// Whether `sum` may have `term` among its terms, as far as a short search can rule out.
    fn is_made_of(&self, sum: Value, term: Value) -> bool {
        let mut pending = vec![sum];
        for _ in 0..MAX_TERMS {
            let Some(value) = pending.pop() else { return false };
            match self.function.op(value) {
                _ if value == term => return true,
                Some((Op::FloatAdd | Op::FloatSub | Op::FloatNegate, terms)) => pending.extend(terms),
                Some((Op::MultiplyAdd | Op::FusedMultiplyAdd, operands)) => pending.push(operands[2]),
                _ if self.forms[value].sum => return true,
                _ => {}
            }
        }
        true
    }

    /// The copy of an operand, hidden if it has one of the `forms` or is a constant that drivers take liberties with.
    fn operand(&self, rewriter: &mut Rewriter, value: Value, forms: Form) -> Value {
        let is_special = |bits: u64| match self.function.ty(value) {
            Type::F32 => !f32::from_bits(bits as u32).is_normal(),
            ty => !float_value(ty, bits).is_normal(),
        };
        let hidden =
            self.is_native(value) && self.function.constant(value).map_or(self.is_exposed(value, forms), is_special);
        let copy = rewriter.get(value);
        if hidden { opaque(rewriter.new, copy) } else { copy }
    }

    /// The copies of the operands of a product or a quotient.
    fn factors(&self, rewriter: &mut Rewriter, factors: [Value; 2]) -> Values {
        let op = |value: Value| self.function.op(value);
        let is_scaled = factors.iter().any(|&factor| self.is_constant(factor));
        // Drivers know that `sqrt(x) * sqrt(x)` is `x`, and that `exp2(x) * exp2(y)` is `exp2(x + y)`.
        let are_functions = factors.iter().all(|&factor| matches!(op(factor), Some((Op::Sqrt | Op::Native(_), _))));
        let copy = |factor: Value| {
            let (copy, ty) = (rewriter.get(factor), self.function.ty(factor));
            match rewriter.new.function().op(copy) {
                _ if are_functions && !self.module.unsafe_math => opaque(rewriter.new, copy),
                Some((Op::FloatMul, &[a, b])) if self.is_exposed(factor, PRODUCT) => {
                    let nothing = rewriter.new.float(ty, -0.0);
                    let nothing = opaque(rewriter.new, nothing);
                    rewriter.new.op(Op::MultiplyAdd, &[a, b, nothing])
                }
                _ => {
                    // They multiply out `(x + 1) * 2`.
                    let distributes =
                        is_scaled && op(factor).is_some_and(|(_, terms)| terms.iter().any(|&t| self.is_constant(t)));
                    self.operand(rewriter, factor, if distributes { EITHER } else { PRODUCT })
                }
            }
        };
        factors.into_iter().map(copy).collect()
    }

    fn multiply_add(&self, rewriter: &mut Rewriter, [a, b, c]: [Value; 3]) -> Values {
        // Where the driver splits the operation, the product could cancel against the addend's own terms.
        let is_product =
            |term: Value| self.function.op(term).is_some_and(|(_, factors)| factors == [a, b] || factors == [b, a]);
        let terms = self.function.op(c).map_or(&[][..], |(_, terms)| terms);
        let cancels = !self.capabilities.fused_multiply_add
            && terms.iter().any(|&term| term == a || term == b || is_product(term));
        let mut operands = self.factors(rewriter, [a, b]);
        operands.push(self.operand(rewriter, c, if cancels { SUM } else { NEITHER }));
        operands
    }

    fn sum(&self, rewriter: &mut Rewriter, op: Op, terms: [Value; 2]) -> Value {
        // A product that is used elsewhere too keeps one rounding for all its uses.
        let product = [1, 0].into_iter().find_map(|position| match self.function.op(terms[position]) {
            Some((Op::FloatMul, &[a, b])) if self.uses[terms[position].index()] == 1 => Some((position, [a, b])),
            _ => None,
        });
        let forms = if self.module.no_contraction { EITHER } else { SUM };
        let is_risky =
            |&position: &usize| self.is_exposed(terms[position], forms) || (op == Op::FloatSub && terms[0] == terms[1]);
        let (position, mut operands) = match (product.filter(|_| !self.module.no_contraction), (0..2).find(is_risky)) {
            (Some((position, [a, b])), _) => (position, self.multiply_add(rewriter, [a, b, terms[1 - position]])),
            (None, Some(position)) => {
                let one = rewriter.new.float(self.function.ty(terms[0]), 1.0);
                let term =
                    self.operand(rewriter, terms[position], if self.module.no_contraction { PRODUCT } else { NEITHER });
                // A fused operation takes its addend whole, but a driver may still see one that cancels the term.
                let addend = terms[1 - position];
                let is_whole = self.capabilities.fused_multiply_add && !self.is_made_of(addend, terms[position]);
                let forms = Form { sum: !is_whole, ..forms };
                let operands = [term, opaque(rewriter.new, one), self.operand(rewriter, addend, forms)];
                (position, Values::from(operands))
            }
            (None, None) => {
                let copies = terms.map(|term| self.operand(rewriter, term, NEITHER));
                return rewriter.new.op(op, &copies);
            }
        };
        if op == Op::FloatSub {
            let negated = if position == 1 { 0 } else { 2 };
            operands[negated] = rewriter.new.op(Op::FloatNegate, &[operands[negated]]);
        }
        rewriter.new.op(Op::MultiplyAdd, &operands)
    }

    fn protected(&self, rewriter: &mut Rewriter, op: Op, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let (mut copies, hide_last) = match (op, operands) {
            // Drivers turn a round trip through an integer into `trunc`, which can give -0.
            (SignedToFloat(ty) | UnsignedToFloat(ty), &[a])
                if self.sees_truncation && (ty != Type::F64 || self.capabilities.f64) =>
            {
                let (integer, zero) = (rewriter.get(a), rewriter.new.float(ty, 0.0));
                let terms = [rewriter.new.op(op, &[integer]), opaque(rewriter.new, zero)];
                return Some(rewriter.new.op(FloatAdd, &terms));
            }
            _ if !self.is_native(*operands.first()?) => return None,
            (FloatAdd | FloatSub, &[a, b]) => return Some(self.sum(rewriter, op, [a, b])),
            (FloatMul, &[a, b]) => (self.factors(rewriter, [a, b]), false),
            // A division of doubles is exact, which a product with the inverse is not.
            (FloatDiv, &[a, b]) => {
                (self.factors(rewriter, [a, b]), a == b || (self.function.ty(b) == Type::F64 && self.is_constant(b)))
            }
            (MultiplyAdd | FusedMultiplyAdd, &[a, b, c]) => (self.multiply_add(rewriter, [a, b, c]), false),
            // Drivers move terms from one side of a comparison to the other.
            (FloatEqual | FloatLess | FloatLessEqual, _) => {
                let side = |&value: &Value| match self.function.constant(value) {
                    Some(0) => rewriter.get(value),
                    _ => self.operand(rewriter, value, SUM),
                };
                (operands.iter().map(side).collect(), false)
            }
            // WGSL would evaluate these itself, and reject an infinite result.
            (Native(_), _) => (rewriter.get_all(operands), operands.iter().all(|&operand| self.is_constant(operand))),
            (FloatToFloat(_), &[a]) => {
                (rewriter.get_all(operands), matches!(self.function.op(a), Some((FloatToFloat(_), _))))
            }
            _ => return None,
        };
        if let Some(last) = copies.last_mut().filter(|_| hide_last) {
            *last = opaque(rewriter.new, *last);
        }
        Some(rewriter.new.op(op, &copies))
    }

    /// Values that pass between functions, which drivers inline.
    fn across_call(&self, rewriter: &mut Rewriter, values: &[Value]) -> Values {
        values.iter().map(|&value| self.operand(rewriter, value, EITHER)).collect()
    }
}

impl Pass for Protector<'_> {
    fn operation(&mut self, rewriter: &mut Rewriter, value: Value) {
        match self.function.op(value).and_then(|(op, operands)| self.protected(rewriter, op, operands)) {
            Some(copy) => rewriter.set(value, copy),
            None => rewriter.copy_operation(value),
        }
    }

    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        match action.effect {
            Effect::Call(_) => {
                let arguments = self.across_call(rewriter, &action.operands);
                rewriter.copy_action_with(action, &arguments);
            }
            _ => rewriter.copy_action(action),
        }
    }

    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        if jump.target == Label::BODY {
            self.across_call(rewriter, &jump.values)
        } else {
            rewriter.get_all(&jump.values)
        }
    }
}
