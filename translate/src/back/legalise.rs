//! Removes what WGSL lacks or leaves undefined: narrow types, and division by zero.
//!
//! An `I8` or an `I16` becomes an `I32` that holds its bits and zeros above them, as does an `F16` where the device has
//! none. Such halves are computed in `F32` and rounded after each operation, which gives the correctly rounded result.
//! Conversions of halves are always done that way, since drivers differ in how they round.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Capabilities;
use crate::ir::{Action, Builder, Facts, Function, Op, Type, Value, Values};

pub(super) fn legalise(function: &Function, capabilities: &Capabilities) -> Function {
    if capabilities.f16 {
        rewrite(function, &mut Legaliser::<true>)
    } else {
        rewrite(function, &mut Legaliser::<false>)
    }
}

struct Legaliser<const NATIVE_HALVES: bool>;

fn is_narrow(ty: Type) -> bool {
    matches!(ty, Type::I8 | Type::I16)
}

fn widened(ty: Type) -> Type {
    if is_narrow(ty) { Type::I32 } else { ty }
}

impl<const NATIVE_HALVES: bool> Pass for Legaliser<NATIVE_HALVES> {
    fn retype(ty: Type) -> Type {
        if ty == Type::F16 && !NATIVE_HALVES { Type::I32 } else { widened(ty) }
    }

    fn operation(&mut self, rewriter: &mut Rewriter, value: Value) {
        let old = rewriter.old;
        let (op, operands) = old.op(value).expect("a let names an operation");
        let to = old.ty(value);
        let from = operands.first().map_or(to, |&first| old.ty(first));
        let operands = rewriter.get_all(operands);
        let copy = match op {
            Op::Select => rewriter.new.op(op, &operands),
            _ if NATIVE_HALVES && (from == Type::F16 || to == Type::F16) => {
                native_half(rewriter.new, op, from, to, operands)
            }
            _ if from == Type::F16 || to == Type::F16 => half(rewriter.new, op, from, to, operands),
            _ => integer(rewriter.new, op, from, to, operands),
        };
        rewriter.set(value, copy);
    }

    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        rewriter.copy_action(action);
        let old = rewriter.old;
        for &result in action.results.iter().filter(|&&result| is_narrow(old.ty(result))) {
            let copy = rewriter.get(result);
            rewriter.new.assume(copy, Facts::any(old.ty(result)));
        }
    }
}

/// An operation that takes or gives an `F16`, on a device that has them.
fn native_half(builder: &mut Builder, op: Op, from: Type, to: Type, operands: Values) -> Value {
    use Op::*;
    match op {
        FloatAdd | FloatSub | FloatMul | MultiplyAdd | FloatNegate | FloatAbs | FloatMin | FloatMax | Opaque
        | FloatEqual | FloatLess | FloatLessEqual => builder.op(op, &operands),
        _ => {
            let bits =
                operands.iter().map(|&value| if from == Type::F16 { builder.op(HalfToBits, &[value]) } else { value });
            let bits = bits.collect();
            let result = half(builder, op, from, to, bits);
            if to == Type::F16 { builder.op(HalfFromBits, &[result]) } else { result }
        }
    }
}

/// An operation that takes or gives an `F16`, as its bits.
fn half(builder: &mut Builder, op: Op, from: Type, to: Type, mut operands: Values) -> Value {
    match op {
        Op::FloatNegate => return builder.op_with(Op::Xor, operands[0], 0x8000),
        Op::FloatAbs => return builder.op_with(Op::And, operands[0], 0x7FFF),
        Op::Opaque | Op::Bitcast(_) | Op::HalfToBits => return operands[0],
        _ => {}
    }
    // A fused sum in single precision would round twice.
    let working = if op == Op::FusedMultiplyAdd { Type::F64 } else { Type::F32 };
    if from == Type::F16 {
        for operand in &mut operands {
            let single = match builder.function().constant(*operand) {
                Some(bits) => builder.float(Type::F32, crate::ir::float_value(from, bits)),
                None => builder.op(Op::Prelude("f32_from_f16_bits", Type::F32), &[*operand]),
            };
            let special =
                builder.function().constant(single).is_some_and(|bits| !f32::from_bits(bits as u32).is_normal());
            let single = if special { builder.op(Op::Opaque, &[single]) } else { single };
            *operand = builder.op(Op::FloatToFloat(working), &[single]);
        }
    }
    let result = match op {
        Op::FloatToFloat(Type::F16) => operands[0],
        Op::SignedToFloat(_) => integer(builder, Op::SignedToFloat(working), from, working, operands),
        Op::UnsignedToFloat(_) => integer(builder, Op::UnsignedToFloat(working), from, working, operands),
        _ => integer(builder, op, working, if to == Type::F16 { working } else { to }, operands),
    };
    if to != Type::F16 {
        return result;
    }
    let rounding = if builder.ty(result) == Type::F64 { "f16_bits_from_f64" } else { "f16_bits_from_f32" };
    builder.op(Op::Prelude(rounding, Type::I32), &[result])
}

/// An operation whose only narrow types are integers.
fn integer(builder: &mut Builder, op: Op, from: Type, to: Type, mut operands: Values) -> Value {
    use Op::*;
    let shifts = matches!(op, ShiftLeft | SignedShiftRight | UnsignedShiftRight);
    let signed = matches!(op, SignedDiv | SignedRem | SignedMin | SignedMax | SignedLess | SignedLessEqual)
        || matches!(op, SignedShiftRight | SignExtend(_) | SignedToFloat(_));
    if is_narrow(from) {
        if shifts {
            operands[1] = builder.op_with(And, operands[1], (from.bits() - 1).into());
        }
        let count = if shifts { 1 } else { operands.len() };
        for operand in operands[..count].iter_mut().filter(|_| signed) {
            let top = builder.op_with(ShiftLeft, *operand, (32 - from.bits()).into());
            *operand = builder.op_with(SignedShiftRight, top, (32 - from.bits()).into());
        }
    }
    let wide = widened(to);
    let result = match op {
        ZeroExtend(_) | SignExtend(_) | Truncate(_) => builder.resize(operands[0], wide, signed),
        FloatToSigned(_) | FloatToUnsigned(_) if is_narrow(to) => builder.op(FloatToSigned(wide), &operands),
        SignedDiv | SignedRem | UnsignedDiv | UnsignedRem => divide(builder, op, operands[0], operands[1]),
        _ => builder.op(op, &operands),
    };
    if is_narrow(to) { builder.op_with(Op::And, result, to.mask()) } else { result }
}

/// A division or a remainder that divides by one instead of faulting.
fn divide(builder: &mut Builder, op: Op, dividend: Value, divisor: Value) -> Value {
    let ty = builder.ty(dividend);
    if matches!(op, Op::UnsignedDiv | Op::UnsignedRem) {
        let divisor = builder.op_with(Op::UnsignedMax, divisor, 1);
        return builder.op(op, &[dividend, divisor]);
    }
    let overflows =
        [builder.op_with(Op::Equal, dividend, !(ty.mask() >> 1)), builder.op_with(Op::Equal, divisor, ty.mask())];
    let faults = [builder.op(Op::And, &overflows), builder.op_with(Op::Equal, divisor, 0)];
    let (faults, one) = (builder.op(Op::Or, &faults), builder.constant(ty, 1));
    let divisor = builder.select(faults, one, divisor);
    let quotient = builder.op(Op::SignedDiv, &[dividend, divisor]);
    if op == Op::SignedDiv {
        return quotient;
    }
    // Vulkan leaves the remainder of negative numbers undefined.
    let product = builder.op(Op::Mul, &[quotient, divisor]);
    builder.op(Op::Sub, &[dividend, product])
}
