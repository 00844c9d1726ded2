//! Keeps float arithmetic in the source's order, and fuses products into sums.
//!
//! WGSL lets drivers reassociate and assume that numbers are finite, and they do: `(x + c) - c` becomes `x`, and
//! `x * 0` becomes 0. So wherever a sum feeds a sum, or a product a product, the intermediate is made opaque; and so are
//! zeros, infinities and NaNs. Chains of multiply-adds, which are where the time goes, need none of this.

use super::flow::{Flow, Lattice};
use super::memory::Array;
use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Capabilities;
use crate::ir::{Action, Effect, Function, Jump, Label, Module, Op, Statement, Type, Value, Values, float_value};

pub(super) fn protect(function: &Function, module: &Module, capabilities: &Capabilities, arrays: &[Array]) -> Function {
    let mut forms = Flow::new(function);
    let mut uses = vec![0u32; function.values.len()];
    let mut count = |values: &[Value]| values.iter().for_each(|value| uses[value.index()] += 1);
    function.body.walk(&mut |statement| match statement {
        Statement::Let(value) => count(function.op(*value).map_or(&[], |(_, operands)| operands)),
        Statement::Action(action) => count(&action.operands),
        Statement::Construct(_) => {}
    });
    function.body.walk_jumps(|jump| count(&jump.values));
    forms.solve(function, |forms, statement| match statement {
        Statement::Let(value) => match function.op(*value) {
            Some((Op::FloatAdd | Op::FloatSub | Op::MultiplyAdd | Op::FusedMultiplyAdd, _)) => {
                forms.raise(*value, &SUM)
            }
            Some((Op::FloatMul | Op::FloatDiv | Op::Sqrt | Op::Native(_), _)) => forms.raise(*value, &PRODUCT),
            Some((Op::FloatNegate | Op::FloatAbs | Op::FloatToFloat(_) | Op::Bitcast(_) | Op::Select, operands)) => {
                operands.iter().for_each(|&operand| forms.pass(operand, *value));
            }
            _ => {}
        },
        // A driver may see through memory that the kernel itself wrote.
        Statement::Action(Action { effect: Effect::Read { array, .. }, results, .. }) if arrays[array.0].reloaded => {
            results.iter().for_each(|&result| forms.raise(result, &EITHER));
        }
        _ => {}
    });
    rewrite(function, &mut Protector { function, module, capabilities, forms, uses })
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

struct Protector<'a> {
    function: &'a Function,
    module: &'a Module,
    capabilities: &'a Capabilities,
    forms: Flow<Form>,
    uses: Vec<u32>,
}

impl Protector<'_> {
    /// Whether the driver does the arithmetic of a type; that of the others is on integers.
    fn is_native(&self, ty: Type) -> bool {
        ty == Type::F32 || (ty == Type::F64 && self.capabilities.f64)
    }

    /// The copy of an operand, hidden if it has one of the `forms` or is a constant that drivers take liberties with.
    fn operand(&self, rewriter: &mut Rewriter, value: Value, forms: Form) -> Value {
        let (ty, form) = (self.function.ty(value), self.forms[value]);
        let hidden = match self.function.constant(value) {
            _ if !self.is_native(ty) => false,
            Some(bits) => !float_value(ty, bits).is_normal(),
            None => !self.module.unsafe_math && ((form.sum && forms.sum) || (form.product && forms.product)),
        };
        let copy = rewriter.get(value);
        if hidden { rewriter.new.op(Op::Opaque, &[copy]) } else { copy }
    }

    fn has_constant_term(&self, value: Value) -> bool {
        self.function
            .op(value)
            .is_some_and(|(_, operands)| operands.iter().any(|&v| self.function.constant(v).is_some()))
    }

    /// A sum with a product that nothing else uses, as one operation. A shared product keeps one rounding for all.
    fn fuse(&self, rewriter: &mut Rewriter, op: Op, terms: [Value; 2]) -> Option<Value> {
        let (position, factors) = [1, 0].into_iter().find_map(|position| match self.function.op(terms[position]) {
            Some((Op::FloatMul, &[a, b])) if self.uses[terms[position].index()] == 1 => Some((position, [a, b])),
            _ => None,
        })?;
        let mut operands = self.multiply_add(rewriter, [factors[0], factors[1], terms[1 - position]]);
        if op == Op::FloatSub {
            let negated = if position == 1 { 0 } else { 2 };
            operands[negated] = rewriter.new.op(Op::FloatNegate, &[operands[negated]]);
        }
        Some(rewriter.new.op(Op::MultiplyAdd, &operands))
    }

    fn multiply_add(&self, rewriter: &mut Rewriter, [a, b, c]: [Value; 3]) -> Values {
        let is_constant = |value: Value| self.function.constant(value).is_some();
        let scaled = if is_constant(a) || is_constant(b) { EITHER } else { NEITHER };
        let factor_forms = |factor: Value| if self.has_constant_term(factor) { scaled } else { PRODUCT };
        // Where the driver splits the operation, it could cancel against the addend's own terms.
        let terms = self.function.op(c).map_or(&[][..], |(_, terms)| terms);
        let cancels = terms.iter().any(|&term| {
            term == a
                || term == b
                || self.function.op(term).is_some_and(|(_, factors)| factors == [a, b] || factors == [b, a])
        });
        let addend = match cancels && !self.capabilities.fused_multiply_add {
            _ if self.function.constant(c) == Some(0) => rewriter.get(c),
            true => self.operand(rewriter, c, SUM),
            false => self.operand(rewriter, c, NEITHER),
        };
        let factors = [a, b].map(|factor| {
            let forms = if self.function.op(factor).is_some() { factor_forms(factor) } else { NEITHER };
            self.operand(rewriter, factor, forms)
        });
        Values::from_slice(&[factors[0], factors[1], addend])
    }

    fn protected(&self, rewriter: &mut Rewriter, op: Op, operands: &[Value]) -> Option<Value> {
        use Op::*;
        let is_constant = |value: Value| self.function.constant(value).is_some();
        let ty = self.function.ty(*operands.first()?);
        let mut hide_last = false;
        let mut copies: Values = match (op, operands) {
            _ if !self.is_native(ty) => return None,
            (FloatAdd | FloatSub, &[a, b]) => {
                if let Some(fused) = (!self.module.no_contraction).then(|| self.fuse(rewriter, op, [a, b])).flatten() {
                    return Some(fused);
                }
                hide_last = op == FloatSub && a == b;
                let forms = if self.module.no_contraction { EITHER } else { SUM };
                operands.iter().map(|&term| self.operand(rewriter, term, forms)).collect()
            }
            (FloatMul | FloatDiv, &[a, b]) => {
                // A division of doubles is exact, which a product with the inverse is not.
                hide_last = op == FloatDiv && (a == b || (ty == Type::F64 && is_constant(b)));
                let forms = |x: Value| {
                    if self.has_constant_term(x) && (is_constant(a) || is_constant(b)) { EITHER } else { PRODUCT }
                };
                operands.iter().map(|&factor| self.operand(rewriter, factor, forms(factor))).collect()
            }
            (MultiplyAdd | FusedMultiplyAdd, &[a, b, c]) => self.multiply_add(rewriter, [a, b, c]),
            (FloatEqual | FloatLess | FloatLessEqual, _) => {
                let compared = |&value: &Value| match self.function.constant(value) {
                    Some(0) => rewriter.get(value),
                    _ => self.operand(rewriter, value, SUM),
                };
                operands.iter().map(compared).collect()
            }
            // WGSL would evaluate these itself, and reject an infinite result.
            (Native(_), _) if operands.iter().all(|&operand| is_constant(operand)) => {
                hide_last = true;
                rewriter.get_all(operands)
            }
            (FloatToFloat(_), &[narrowed]) if matches!(self.function.op(narrowed), Some((FloatToFloat(_), _))) => {
                hide_last = true;
                rewriter.get_all(operands)
            }
            _ => return None,
        };
        if let Some(last) = copies.last_mut().filter(|_| hide_last) {
            *last = rewriter.new.op(Opaque, &[*last]);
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
