//! The one evaluator of operations on constants, for folding and for C's constant expressions.

use half::f16;

use super::{Op, Type};

/// The result of `op` on zero-extended `operands`, the first of which has type `ty`.
///
/// It is `None` where the result depends on the launch or the device, and for integer division by zero.
pub(crate) fn evaluate(op: Op, ty: Type, operands: &[u64]) -> Option<u64> {
    use Op::*;
    let operand = |index: usize| operands.get(index).copied().unwrap_or(0);
    let (a, b) = (operand(0), operand(1));
    let (signed_a, signed_b) = (ty.signed(a), ty.signed(b));
    let count = b as u32 % ty.bits();
    let bits = match op {
        Add => a.wrapping_add(b),
        Sub => a.wrapping_sub(b),
        Mul => a.wrapping_mul(b),
        SignedDiv | SignedRem if b == 0 => return None,
        SignedDiv => signed_a.wrapping_div(signed_b) as u64,
        SignedRem => signed_a.wrapping_rem(signed_b) as u64,
        UnsignedDiv => a.checked_div(b)?,
        UnsignedRem => a.checked_rem(b)?,
        SignedMin => signed_a.min(signed_b) as u64,
        SignedMax => signed_a.max(signed_b) as u64,
        UnsignedMin => a.min(b),
        UnsignedMax => a.max(b),
        And => a & b,
        Or => a | b,
        Xor => a ^ b,
        Not => !a,
        ShiftLeft => a << count,
        SignedShiftRight => (signed_a >> count) as u64,
        UnsignedShiftRight => a >> count,
        CountOnes => a.count_ones().into(),
        LeadingZeros => (a as u32).leading_zeros().into(),
        Equal => (a == b).into(),
        NotEqual => (a != b).into(),
        SignedLess => (signed_a < signed_b).into(),
        SignedLessEqual => (signed_a <= signed_b).into(),
        UnsignedLess => (a < b).into(),
        UnsignedLessEqual => (a <= b).into(),
        ZeroExtend(_) | Truncate(_) | HalfFromBits | HalfToBits => a,
        SignExtend(_) => signed_a as u64,
        Bitcast(Type::Pointer) if a != 0 => return None,
        Bitcast(_) => a,
        // Going through `f64` would round twice.
        SignedToFloat(Type::F32) => (signed_a as f32).to_bits().into(),
        UnsignedToFloat(Type::F32) => (a as f32).to_bits().into(),
        SignedToFloat(to) => float_bits(to, signed_a as f64),
        UnsignedToFloat(to) => float_bits(to, a as f64),
        Select => return Some(if a != 0 { b } else { operand(2) }),
        FloatNegate => a ^ !(ty.mask() >> 1),
        FloatAbs => a & (ty.mask() >> 1),
        _ if ty.is_float() => evaluate_float(op, ty, [0, 1, 2].map(|index| float_value(ty, operand(index))))?,
        _ => return None,
    };
    Some(bits & op.result(|_| ty).mask())
}

/// An `f64` has over twice the digits of the narrower types, so one operation in it rounds to them correctly.
fn evaluate_float(op: Op, ty: Type, [a, b, c]: [f64; 3]) -> Option<u64> {
    use Op::*;
    let value = match op {
        FloatAdd => a + b,
        FloatSub => a - b,
        FloatMul => a * b,
        FloatDiv => a / b,
        Sqrt => a.sqrt(),
        FloatMin => a.min(b),
        FloatMax => a.max(b),
        Floor => a.floor(),
        Ceil => a.ceil(),
        RoundToZero => a.trunc(),
        RoundToEven => a.round_ties_even(),
        MultiplyAdd | FusedMultiplyAdd if ty == Type::F32 => (a as f32).mul_add(b as f32, c as f32).into(),
        MultiplyAdd | FusedMultiplyAdd => a.mul_add(b, c),
        FloatEqual => return Some((a == b).into()),
        FloatLess => return Some((a < b).into()),
        FloatLessEqual => return Some((a <= b).into()),
        FloatToFloat(to) => return Some(float_bits(to, a)),
        FloatToSigned(Type::I64) => return Some(a as i64 as u64),
        FloatToSigned(_) => return Some(a as i32 as u64),
        FloatToUnsigned(Type::I64) => return Some(a as u64),
        FloatToUnsigned(Type::I32) => return Some((a as u32).into()),
        FloatToUnsigned(_) => return Some(a as i32 as u64),
        _ => return None,
    };
    // Hosts differ in the sign of the NaN that an invalid operation gives.
    Some(float_bits(ty, if value.is_nan() { f64::NAN } else { value }))
}

/// What `bits` of a float type stand for.
pub(crate) fn float_value(ty: Type, bits: u64) -> f64 {
    match ty {
        Type::F16 => f16::from_bits(bits as u16).to_f64(),
        Type::F32 => f32::from_bits(bits as u32).into(),
        _ => f64::from_bits(bits),
    }
}

/// The bits of the number of a float type that is nearest to `value`.
pub(crate) fn float_bits(ty: Type, value: f64) -> u64 {
    match ty {
        Type::F16 => {
            // `half` may go through `f32`. A sticky last bit there keeps the second rounding right.
            const DROPPED: u64 = (1 << 29) - 1;
            let sticky = u64::from(value.to_bits() & DROPPED != 0) << 29;
            f16::from_f32(f64::from_bits(value.to_bits() & !DROPPED | sticky) as f32).to_bits().into()
        }
        Type::F32 => (value as f32).to_bits().into(),
        _ => value.to_bits(),
    }
}
