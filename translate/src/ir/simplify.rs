//! Algebraic identities, applied as each operation is built. Every rule gives the same value for all operands.
//!
//! Constants stand last in commutative operations, and move outward in sums and addresses, so that neighbouring
//! accesses differ by a constant only. Truncations move inward, which makes 64-bit index arithmetic 32-bit.

use super::{Builder, Definition, Facts, Op, Type, Value, float_bits, float_value};

/// Rules build operations in turn; this bounds the work for one operation.
const MAX_DEPTH: u32 = 10;

impl Builder {
    /// A simpler way to get the result, of type `ty`, of an operation whose operands are not all constants.
    pub(super) fn simplify(&mut self, op: Op, ty: Type, operands: &[Value]) -> Option<Value> {
        match *operands {
            [a] if matches!(op, Op::Bitcast(_) | Op::FloatToFloat(_)) && self.ty(a) == ty => return Some(a),
            _ if self.depth == MAX_DEPTH => return None,
            _ => self.depth += 1,
        }
        let simpler = match *operands {
            [pointer, index] if ty == Type::Pointer => self.simplify_offset(op, pointer, index),
            [a, b] if self.ty(a).is_float() => self.simplify_float(op, a, b),
            [a, b] if matches!(op, Op::Equal | Op::NotEqual) => self.simplify_equality(op, a, b),
            [a, b] if ty == Type::Bool && self.ty(a).is_integer() => self.simplify_ordering(op, a, b),
            [a, b] if ty == self.ty(a) => self.simplify_integer(op, ty, a, b),
            [a] if op == Op::Truncate(ty) => self.simplify_truncate(ty, a),
            [a] => self.simplify_unary(op, ty, a),
            [condition, a, b] if op == Op::Select => self.simplify_select(ty, condition, a, b),
            [a, b, c] if matches!(op, Op::MultiplyAdd | Op::FusedMultiplyAdd) => {
                let is_unit = |value: Value| self.bits(value).is_some_and(|bits| float_value(ty, bits).abs() == 1.0);
                (is_unit(a) || is_unit(b)).then(|| {
                    let product = self.op(Op::FloatMul, &[a, b]);
                    self.op(Op::FloatAdd, &[product, c])
                })
            }
            _ => None,
        };
        self.depth -= 1;
        simpler
    }

    fn bits(&self, value: Value) -> Option<u64> {
        self.function().constant(value)
    }

    fn facts(&self, value: Value) -> Facts {
        self.function().facts(value)
    }

    fn is_non_negative(&self, value: Value) -> bool {
        self.facts(value).is_non_negative(self.ty(value))
    }

    fn as_unary(&self, value: Value) -> Option<(Op, Value)> {
        self.function().op(value).and_then(|(op, operands)| (operands.len() == 1).then(|| (op, operands[0])))
    }

    fn as_binary(&self, value: Value) -> Option<(Op, Value, Value)> {
        let (op, operands) = self.function().op(value)?;
        (operands.len() == 2).then(|| (op, operands[0], operands[1]))
    }

    /// The operands of `value`, if it is `op` with a constant.
    fn as_with(&self, value: Value, op: Op) -> Option<(Value, u64)> {
        let (_, a, b) = self.as_binary(value).filter(|found| found.0 == op)?;
        Some((a, self.bits(b)?))
    }

    /// The `I32`s that two `I64`s extend, if both are extended with zeros, or else both with their signs.
    fn narrow_pair(&mut self, a: Value, b: Value, signed: bool) -> Option<[Value; 2]> {
        let fits = |value: Value| match (self.as_unary(value), self.bits(value)) {
            _ if !signed => self.facts(value).max <= u32::MAX.into(),
            (Some((Op::SignExtend(_), _)), _) => true,
            (_, Some(bits)) => i32::try_from(bits as i64).is_ok(),
            _ => self.facts(value).max <= i32::MAX as u64,
        };
        (self.ty(a) == Type::I64 && fits(a) && fits(b)).then(|| [a, b].map(|v| self.resize(v, Type::I32, false)))
    }

    fn simplify_offset(&mut self, op: Op, pointer: Value, index: Value) -> Option<Value> {
        let Op::Offset(stride) = op else { return None };
        let bytes = |elements: u64| i32::try_from(stride).ok()?.checked_mul(elements as i32);
        let before = self.as_with(pointer, Op::Offset(1));
        if stride == 0 || self.bits(index) == Some(0) {
            Some(pointer)
        } else if let Some(elements) = self.bits(index) {
            let (base, earlier) = before.unwrap_or((pointer, 0));
            let total = bytes(elements)?.checked_add(earlier as i32)?;
            (stride != 1 || before.is_some()).then(|| self.offset_bytes(base, total))
        } else if let Some((base, earlier)) = before {
            let moved = self.op(op, &[base, index]);
            Some(self.offset_bytes(moved, earlier as i32))
        } else {
            let (index, elements) = self.as_with(index, Op::Add)?;
            let bytes = bytes(elements)?;
            let moved = self.op(op, &[pointer, index]);
            Some(self.offset_bytes(moved, bytes))
        }
    }

    fn simplify_float(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let ty = self.ty(a);
        match (op, self.bits(b).map(|bits| float_value(ty, bits))) {
            (Op::FloatMul | Op::FloatDiv, Some(1.0)) => Some(a),
            (Op::FloatMul | Op::FloatDiv, Some(-1.0)) => Some(self.op(Op::FloatNegate, &[a])),
            (Op::FloatDiv, Some(divisor)) => {
                let inverse = float_bits(ty, 1.0 / divisor);
                let is_power_of_two = divisor.to_bits() << 12 == 0;
                let most = if ty == Type::F16 { 1e4 } else { 1e37 };
                (is_power_of_two && (1.0 / most..most).contains(&divisor.abs()))
                    .then(|| self.op_with(Op::FloatMul, a, inverse))
            }
            // A test for NaN, which drivers would fold away.
            (Op::FloatEqual | Op::FloatLessEqual, _) if a == b => {
                let to_bits = if ty == Type::F16 { Op::HalfToBits } else { Op::Bitcast(Type::integer(ty.bytes())) };
                let bits = self.op(to_bits, &[a]);
                let magnitude = self.op_with(Op::And, bits, ty.mask() >> 1);
                Some(self.op_with(Op::UnsignedLessEqual, magnitude, float_bits(ty, f64::INFINITY)))
            }
            (Op::FloatEqual | Op::FloatLess | Op::FloatLessEqual, _) if ty == Type::F64 => {
                let singles = [self.as_single(a)?, self.as_single(b)?];
                Some(self.op(op, &singles))
            }
            _ => None,
        }
    }

    /// The `F32` that an `F64` equals.
    fn as_single(&mut self, value: Value) -> Option<Value> {
        if let Some(double) = self.bits(value).map(f64::from_bits) {
            let single = double as f32;
            return (f64::from(single) == double && !single.is_subnormal()).then(|| self.float(Type::F32, double));
        }
        let (op, single) = self.as_unary(value)?;
        (op == Op::FloatToFloat(Type::F64) && self.ty(single) == Type::F32).then_some(single)
    }

    fn simplify_equality(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let answer =
            |builder: &mut Self, equal: bool| builder.constant(Type::Bool, (equal == (op == Op::Equal)).into());
        if a == b {
            return Some(answer(self, true));
        }
        if let Some(narrow) = self.narrow_pair(a, b, false).or_else(|| self.narrow_pair(a, b, true)) {
            return Some(self.op(op, &narrow));
        }
        let bits = self.bits(b)?;
        let is_variable = matches!(self.function().definition(a), Definition::Address(root)
            if !matches!(self.function().root(*root), super::Root::Argument(_)));
        if bits > self.facts(a).max || bits & !self.facts(a).bits != 0 || is_variable {
            return Some(answer(self, false));
        }
        // C's conditions are integers, which are then compared with zero.
        let condition = match self.as_unary(a) {
            _ if self.ty(a) == Type::Bool => a,
            Some((Op::ZeroExtend(_), narrow)) if self.ty(narrow) == Type::Bool => narrow,
            Some((Op::SignExtend(_), narrow)) if self.ty(narrow) == Type::Bool && bits == 0 => narrow,
            _ => return None,
        };
        Some(if (bits == 0) == (op == Op::NotEqual) { condition } else { self.op(Op::Not, &[condition]) })
    }

    fn simplify_ordering(&mut self, op: Op, a: Value, b: Value) -> Option<Value> {
        let (signed, strict) = match op {
            Op::SignedLess => (true, true),
            Op::SignedLessEqual => (true, false),
            Op::UnsignedLess => (false, true),
            Op::UnsignedLessEqual => (false, false),
            _ => return None,
        };
        let range = |value: Value| match self.bits(value) {
            Some(bits) if signed => [i128::from(self.ty(value).signed(bits)); 2],
            Some(bits) => [bits.into(); 2],
            None if signed && !self.is_non_negative(value) => [i128::MIN, i128::MAX],
            None => [0, self.facts(value).max.into()],
        };
        let holds = |a: i128, b: i128| if strict { a < b } else { a <= b };
        let ([least_a, most_a], [least_b, most_b]) = if a == b { ([0; 2], [0; 2]) } else { (range(a), range(b)) };
        if holds(most_a, least_b) == holds(least_a, most_b) {
            return Some(self.constant(Type::Bool, holds(most_a, least_b).into()));
        }
        if let Some(narrow) = self.narrow_pair(a, b, false) {
            return Some(self.op(if strict { Op::UnsignedLess } else { Op::UnsignedLessEqual }, &narrow));
        }
        // Extending signs keeps both orders.
        if let Some(narrow) = self.narrow_pair(a, b, true) {
            return Some(self.op(op, &narrow));
        }
        // A vector comparison's lane, tested for its sign.
        let (extend, condition) = self.as_unary(a)?;
        let is_sign_test = op == Op::SignedLess && self.bits(b) == Some(0) && matches!(extend, Op::SignExtend(_));
        (is_sign_test && self.ty(condition) == Type::Bool).then_some(condition)
    }

    fn simplify_integer(&mut self, op: Op, ty: Type, a: Value, b: Value) -> Option<Value> {
        use Op::*;
        if let Some(simpler) = self.bits(b).and_then(|bits| self.simplify_with_constant(op, ty, a, bits)) {
            return Some(simpler);
        }
        // C combines conditions as integers.
        if let (And | Or | Xor, Some((extend @ (ZeroExtend(_) | SignExtend(_)), x)), Some((other, y))) =
            (op, self.as_unary(a), self.as_unary(b))
            && (extend, Type::Bool, Type::Bool) == (other, self.ty(x), self.ty(y))
        {
            let combined = self.op(op, &[x, y]);
            return Some(self.op(extend, &[combined]));
        }
        let unsigned = match op {
            SignedDiv => Some(UnsignedDiv),
            SignedRem => Some(UnsignedRem),
            SignedMin => Some(UnsignedMin),
            SignedMax => Some(UnsignedMax),
            _ => None,
        };
        match op {
            And | Or | SignedMin | UnsignedMin | SignedMax | UnsignedMax if a == b => Some(a),
            Sub | Xor if a == b => Some(self.constant(ty, 0)),
            SignedShiftRight if self.is_non_negative(a) => Some(self.op(UnsignedShiftRight, &[a, b])),
            _ if let Some(unsigned) = unsigned
                && self.is_non_negative(a)
                && self.is_non_negative(b) =>
            {
                Some(self.op(unsigned, &[a, b]))
            }
            UnsignedDiv | UnsignedRem | UnsignedMin | UnsignedMax => {
                let narrow = self.narrow_pair(a, b, false)?;
                let result = self.op(op, &narrow);
                Some(self.resize(result, ty, false))
            }
            UnsignedShiftRight if ty == Type::I64 && self.facts(a).max <= u32::MAX.into() && self.facts(b).max < 32 => {
                let narrow = self.resize(a, Type::I32, false);
                let result = self.op(op, &[narrow, b]);
                Some(self.resize(result, ty, false))
            }
            Add | Sub if self.bits(b).is_none() && self.bits(a).is_none() => {
                let [(a, first), (b, second)] = [a, b].map(|value| self.as_with(value, Add).unwrap_or((value, 0)));
                if (first, second) == (0, 0) {
                    return None;
                }
                let rest = self.op(op, &[a, b]);
                Some(self.op_with(Add, rest, super::evaluate(op, ty, &[first, second])?))
            }
            _ => None,
        }
    }

    fn simplify_with_constant(&mut self, op: Op, ty: Type, a: Value, bits: u64) -> Option<Value> {
        use Op::*;
        let facts = self.facts(a);
        let shifts = matches!(op, ShiftLeft | SignedShiftRight | UnsignedShiftRight);
        let power = u64::from(bits.trailing_zeros());
        Some(match op {
            _ if shifts && bits >= ty.bits().into() => self.op_with(op, a, bits % u64::from(ty.bits())),
            Add | Or | Xor | ShiftLeft | SignedShiftRight | UnsignedShiftRight | UnsignedMax if bits == 0 => a,
            Mul | SignedDiv | UnsignedDiv if bits == 1 => a,
            And if bits == 0 => self.constant(ty, 0),
            SignedRem if bits == 1 => self.constant(ty, 0),
            And if facts.bits & !bits == 0 => a,
            UnsignedMin if facts.max <= bits => a,
            UnsignedRem if facts.max < bits => a,
            Or if bits == ty.mask() => self.constant(ty, bits),
            Xor if bits == ty.mask() => self.op(Not, &[a]),
            // Wide masks, as in a test of a pointer's alignment.
            And if ty == Type::I64 && bits >> 32 == 0 => {
                let low = self.resize(a, Type::I32, false);
                let masked = self.op_with(And, low, bits);
                self.resize(masked, ty, false)
            }
            Sub => self.op_with(Add, a, bits.wrapping_neg()),
            ShiftLeft => self.op_with(Mul, a, 1 << bits),
            UnsignedDiv if bits.is_power_of_two() => self.op_with(UnsignedShiftRight, a, power),
            UnsignedRem if bits.is_power_of_two() => self.op_with(And, a, bits - 1),
            SignedDiv if ty.signed(bits) > 0 && bits.is_power_of_two() && facts.bits & (bits - 1) == 0 => {
                self.op_with(SignedShiftRight, a, power)
            }
            _ => return self.simplify_two_constants(op, ty, a, bits),
        })
    }

    /// `(x inner first) op second`.
    fn simplify_two_constants(&mut self, op: Op, ty: Type, a: Value, second: u64) -> Option<Value> {
        use Op::*;
        let (inner, x, first) = self.as_binary(a)?;
        let Some(first) = self.bits(first) else {
            // Masking picks a part of a packed word.
            let kept = [(x, first), (first, x)].into_iter().find(|&(_, other)| self.facts(other).bits & second == 0);
            return kept.filter(|_| op == And && inner == Or).map(|(kept, _)| self.op_with(And, kept, second));
        };
        Some(match (inner, op) {
            (Add, Add) | (Mul, Mul) | (And, And) | (Or, Or) | (Xor, Xor) => {
                self.op_with(op, x, super::evaluate(op, ty, &[first, second])?)
            }
            (Add, Mul) => {
                let scaled = self.op_with(Mul, x, second);
                self.op_with(Add, scaled, first.wrapping_mul(second))
            }
            (Add, UnsignedShiftRight)
                if self.facts(x).max.checked_add(first).is_some_and(|sum| sum <= ty.mask())
                    && (self.facts(x).bits & first & ((1 << second) - 1) == 0) =>
            {
                let shifted = self.op_with(op, x, second);
                self.op_with(Add, shifted, first >> second)
            }
            (Add, And) if (second.wrapping_add(1)).is_power_of_two() && self.facts(x).bits & second == 0 => {
                self.constant(ty, first & second)
            }
            (Mul, UnsignedShiftRight) if u64::from(first.trailing_zeros()) >= second => {
                let scaled = self.op_with(Mul, x, first >> second);
                self.op_with(And, scaled, ty.mask() >> second)
            }
            (UnsignedShiftRight, UnsignedShiftRight) if first + second < ty.bits().into() => {
                self.op_with(op, x, first + second)
            }
            _ => return None,
        })
    }

    fn simplify_truncate(&mut self, ty: Type, a: Value) -> Option<Value> {
        use Op::*;
        let (op, operands) = self.function().op(a)?;
        let (x, y) = (*operands.first()?, *operands.last()?);
        match op {
            ZeroExtend(_) | SignExtend(_) | Truncate(_) => Some(self.resize(x, ty, matches!(op, SignExtend(_)))),
            // Narrower types are computed in 32 bits anyway.
            Add | Sub | Mul | And | Or | Xor if ty == Type::I32 => {
                let narrow = [x, y].map(|operand| self.resize(operand, ty, false));
                Some(self.op(op, &narrow))
            }
            UnsignedShiftRight if ty == Type::I32 => {
                // The high half of a pair that was just joined.
                let (_, low, high) = self.as_binary(x).filter(|joined| joined.0 == Or && self.bits(y) == Some(32))?;
                let (_, high) =
                    [(low, high), (high, low)].into_iter().find(|pair| self.facts(pair.0).max >> 32 == 0)?;
                let high = self.op(op, &[high, y]);
                Some(self.resize(high, ty, false))
            }
            _ => None,
        }
    }

    fn simplify_unary(&mut self, op: Op, ty: Type, a: Value) -> Option<Value> {
        use Op::*;
        match op {
            SignExtend(_) if self.is_non_negative(a) => return Some(self.op(ZeroExtend(ty), &[a])),
            SignedToFloat(_) | UnsignedToFloat(_) => {
                let (narrow, op) = match self.narrow_pair(a, a, false) {
                    Some([narrow, _]) => (narrow, UnsignedToFloat(ty)),
                    None if op == SignedToFloat(ty) => (self.narrow_pair(a, a, true)?[0], op),
                    None => return None,
                };
                return Some(self.op(op, &[narrow]));
            }
            _ => {}
        }
        if let Some((inner, x, y)) = self.as_binary(a) {
            let (op, operands) = match (op, inner) {
                (Not, Equal) => (NotEqual, [x, y]),
                (Not, NotEqual) => (Equal, [x, y]),
                (Not, SignedLess) => (SignedLessEqual, [y, x]),
                (Not, SignedLessEqual) => (SignedLess, [y, x]),
                (Not, UnsignedLess) => (UnsignedLessEqual, [y, x]),
                (Not, UnsignedLessEqual) => (UnsignedLess, [y, x]),
                // One operation on floats in double precision rounds to what it gives in single precision.
                (FloatToFloat(Type::F32), FloatAdd | FloatSub | FloatMul) if self.ty(a) == Type::F64 => {
                    (inner, [self.as_single(x)?, self.as_single(y)?])
                }
                _ => return None,
            };
            return Some(self.op(op, &operands));
        }
        let (inner, x) = self.as_unary(a)?;
        match (op, inner) {
            (Not, Not) | (FloatNegate, FloatNegate) => Some(x),
            (HalfFromBits, HalfToBits) => Some(x),
            (HalfToBits, HalfFromBits) => Some(self.op_with(And, x, Type::F16.mask())),
            (Opaque, Opaque) => Some(a),
            (Bitcast(_), Bitcast(_)) | (ZeroExtend(_), ZeroExtend(_)) | (SignExtend(_), SignExtend(_)) => {
                Some(self.op(op, &[x]))
            }
            (FloatToFloat(_), FloatToFloat(wide)) if wide.bits() > self.ty(x).bits() => Some(self.op(op, &[x])),
            (ZeroExtend(_), Truncate(narrow)) if self.ty(x) == ty && self.facts(x).max <= narrow.mask() => Some(x),
            _ => None,
        }
    }

    fn simplify_select(&mut self, ty: Type, condition: Value, a: Value, b: Value) -> Option<Value> {
        if let Some(bits) = self.bits(condition) {
            return Some(if bits != 0 { a } else { b });
        }
        if let Some((Op::Not, opposite)) = self.as_unary(condition) {
            return Some(self.select(opposite, b, a));
        }
        match (self.bits(a), self.bits(b)) {
            _ if a == b => Some(a),
            (_, Some(0)) if ty == Type::Bool => Some(self.op(Op::And, &[condition, a])),
            (Some(1), _) if ty == Type::Bool => Some(self.op(Op::Or, &[condition, b])),
            (Some(1), Some(0)) if ty.is_integer() => Some(self.op(Op::ZeroExtend(ty), &[condition])),
            _ => None,
        }
    }
}
