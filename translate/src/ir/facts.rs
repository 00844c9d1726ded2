//! What is known of an integer's bits. Facts hold for every value that it can take, unspecified ones included.

use super::{Op, Type};

/// Bounds on a value, read as an unsigned integer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Facts {
    /// It is at most this.
    pub max: u64,
    /// Only these bits can be set.
    pub bits: u64,
}

impl Facts {
    /// Nothing is known.
    pub fn any(ty: Type) -> Self {
        Self::exactly(ty.mask())
    }

    pub fn exactly(bits: u64) -> Self {
        Self { max: bits, bits }
    }

    pub fn at_most(max: u64) -> Self {
        Self::new(max, u64::MAX)
    }

    /// Tightens each bound by the other.
    fn new(max: u64, bits: u64) -> Self {
        let bits = bits & u64::MAX.checked_shr(max.leading_zeros()).unwrap_or(0);
        Self { max: max.min(bits), bits }
    }

    /// These facts, for a value that is also a multiple of two to the power `zeros`.
    pub fn multiple_of(self, zeros: u32) -> Self {
        Self::new(self.max, self.bits & u64::MAX.checked_shl(zeros).unwrap_or(0))
    }

    /// It is a multiple of two to this power.
    pub fn trailing_zeros(self) -> u32 {
        self.bits.trailing_zeros()
    }

    /// Its sign bit is clear.
    pub fn is_non_negative(self, ty: Type) -> bool {
        self.max <= ty.mask() >> 1
    }

    /// What holds of a value that is one of two.
    pub fn either(self, other: Self) -> Self {
        Self { max: self.max.max(other.max), bits: self.bits | other.bits }
    }

    /// The facts of a result of type `ty`. `constant` is the second operand, if that is one.
    pub(super) fn of(op: Op, ty: Type, operand: impl Fn(usize) -> Self, constant: Option<u64>) -> Self {
        use Op::*;
        if !ty.is_integer() {
            return Self::any(ty);
        }
        let (a, b) = (operand(0), operand(1));
        let wrapping =
            |max: Option<u64>, zeros: u32| Self::at_most(max.unwrap_or(u64::MAX).min(ty.mask())).multiple_of(zeros);
        let common_zeros = a.trailing_zeros().min(b.trailing_zeros());
        let count = constant.map(|count| count as u32 % ty.bits());
        match (op, count) {
            (Add, _) if a.bits & b.bits == 0 => Self::new(a.max + b.max, a.bits | b.bits),
            (Add, _) => wrapping(a.max.checked_add(b.max), common_zeros),
            (Sub, _) => wrapping(None, common_zeros),
            (Mul, _) => wrapping(a.max.checked_mul(b.max), a.trailing_zeros() + b.trailing_zeros()),
            (UnsignedDiv, _) => Self::at_most(a.max / constant.unwrap_or(1).max(1)),
            (UnsignedRem, _) => Self::at_most(a.max.min(b.max.saturating_sub(1))),
            (UnsignedMin, _) => Self::new(a.max.min(b.max), a.bits | b.bits),
            (UnsignedMax | SignedMin | SignedMax, _) => a.either(b),
            (And, _) => Self::new(a.max.min(b.max), a.bits & b.bits),
            (Or | Xor, _) => Self::new(a.max.saturating_add(b.max), a.bits | b.bits),
            (ShiftLeft, Some(count)) => Self::new(a.max.saturating_mul(1 << count), (a.bits << count) & ty.mask()),
            (ShiftLeft, None) => wrapping(None, a.trailing_zeros()),
            (UnsignedShiftRight, Some(count)) => Self::new(a.max >> count, a.bits >> count),
            (UnsignedShiftRight, None) => Self::at_most(a.max),
            (CountOnes | LeadingZeros, _) => Self::at_most(32),
            (Input(super::Input::InvocationId { size, .. }), _) => Self::at_most((size - 1).into()),
            (HalfToBits, _) => Self::any(Type::F16),
            (ZeroExtend(_), _) => a,
            (SignExtend(_), _) => wrapping(None, a.trailing_zeros()),
            (Truncate(_), _) => Self::new(a.max, a.bits & ty.mask()),
            (Select, _) => b.either(operand(2)),
            _ => Self::any(ty),
        }
    }
}
