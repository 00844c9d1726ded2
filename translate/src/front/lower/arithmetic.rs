//! C's operators and conversions on one lane.

use super::displacement;
use crate::front::ast::Binary;
use crate::front::records::lane_type;
use crate::ir::{self, Builder, Op, Value};
use crate::signature::Scalar;
use crate::types::{Type, is_signed};

/// The operation for an operator on numbers of one type, and whether it takes the operands in the other order. For
/// floats, `!=` is the negation of what this gives.
pub fn binary_op(operator: Binary, scalar: Scalar) -> (Op, bool) {
    let by_kind = |float, signed, unsigned| match scalar {
        _ if scalar.is_float() => float,
        _ if is_signed(scalar) => signed,
        _ => unsigned,
    };
    let by_sign = |signed, unsigned| by_kind(signed, signed, unsigned);
    let op = match operator {
        Binary::Add => by_kind(Op::FloatAdd, Op::Add, Op::Add),
        Binary::Subtract => by_kind(Op::FloatSub, Op::Sub, Op::Sub),
        Binary::Multiply => by_kind(Op::FloatMul, Op::Mul, Op::Mul),
        Binary::Divide => by_kind(Op::FloatDiv, Op::SignedDiv, Op::UnsignedDiv),
        Binary::Remainder => by_sign(Op::SignedRem, Op::UnsignedRem),
        Binary::ShiftLeft => Op::ShiftLeft,
        Binary::ShiftRight => by_sign(Op::SignedShiftRight, Op::UnsignedShiftRight),
        Binary::Less | Binary::Greater => by_kind(Op::FloatLess, Op::SignedLess, Op::UnsignedLess),
        Binary::LessEqual | Binary::GreaterEqual => {
            by_kind(Op::FloatLessEqual, Op::SignedLessEqual, Op::UnsignedLessEqual)
        }
        Binary::Equal => by_kind(Op::FloatEqual, Op::Equal, Op::Equal),
        Binary::NotEqual => by_kind(Op::FloatEqual, Op::NotEqual, Op::NotEqual),
        Binary::BitAnd | Binary::And => Op::And,
        Binary::BitOr | Binary::Or => Op::Or,
        Binary::BitXor => Op::Xor,
    };
    (op, matches!(operator, Binary::Greater | Binary::GreaterEqual))
}

/// One lane of an operator whose left operand has type `ty`. A comparison gives a condition.
pub fn binary(builder: &mut Builder, operator: Binary, ty: &Type, left: Value, mut right: Value) -> Value {
    let scalar = ty.shape().map_or(Scalar::U64, |shape| shape.0);
    if operator.is_shift() {
        right = builder.resize(right, ir::Type::I32, false);
    }
    let (op, swaps) = binary_op(operator, scalar);
    let result = builder.op(op, &if swaps { [right, left] } else { [left, right] });
    if operator == Binary::NotEqual && scalar.is_float() { builder.op(Op::Not, &[result]) } else { result }
}

pub fn negate(builder: &mut Builder, value: Value) -> Value {
    let ty = builder.ty(value);
    if ty.is_float() {
        return builder.op(Op::FloatNegate, &[value]);
    }
    let zero = builder.constant(ty, 0);
    builder.op(Op::Sub, &[zero, value])
}

/// Converts between `bool`, numbers and pointers.
pub fn convert(builder: &mut Builder, value: Value, from: &Type, to: &Type) -> Value {
    match (from, to) {
        (_, Type::Bool) => {
            let zero = builder.constant(lane_type(from), 0);
            binary(builder, Binary::NotEqual, from, value, zero)
        }
        (Type::Bool, Type::Scalar(scalar)) if !scalar.is_float() => builder.resize(value, (*scalar).into(), false),
        (Type::Bool, _) => {
            let number = builder.resize(value, ir::Type::I32, false);
            convert(builder, number, &Type::UINT, to)
        }
        (Type::Pointer(_), Type::Pointer(_)) => value,
        (Type::Pointer(_), _) => {
            // The classic `offsetof` is the address of a member at null, and must be a constant.
            let (base, offset) = displacement(builder.function(), value);
            let bits = match builder.function().constant(base) {
                Some(_) => builder.constant(ir::Type::I64, (offset as u32).into()),
                None => builder.op(Op::Bitcast(ir::Type::I64), &[value]),
            };
            convert(builder, bits, &Type::SIZE, to)
        }
        (_, Type::Pointer(_)) => {
            let bits = convert(builder, value, from, &Type::SIZE);
            builder.op(Op::Bitcast(ir::Type::Pointer), &[bits])
        }
        (&Type::Scalar(from), &Type::Scalar(to)) if from != to => builder.convert(value, from, to),
        _ => value,
    }
}
