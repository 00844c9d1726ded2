//! Lowers the functions that compute numbers from numbers.

use super::Call;
use crate::ir::{self, Access, Op, Value};
use crate::signature::Scalar;
use crate::types::{Type, is_signed};

/// How such a function is computed.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Operation(Op),
    /// The library's routine of the same name; half is computed in float. Where the last parameter is a pointer, the
    /// routine gives a second result to store there.
    Routine,
    /// The same for a routine that exists in half too.
    FormatRoutine,
    /// A routine that gives 0 or 1.
    Predicate,
    /// A routine on whole vectors.
    Geometric,
    /// A `native_` or `half_` function.
    Approximate,
    InverseSqrt,
    FusedMultiplyAdd,
    /// Horner's rule: the variable, then the coefficients from the constant up.
    Polynomial,
    Min,
    Max,
    Clamp,
    LeadingZeros,
    TrailingZeros,
    CountOnes,
    MultiplyHigh,
    IntegerMultiplyAdd,
    Upsample,
    /// Combines the top bits of all lanes.
    FoldSigns(Op),
    BitSelect,
    Select,
    Shuffle,
}

impl Call<'_> {
    pub(super) fn number(&mut self, function: Function) -> Vec<Value> {
        match function {
            Function::Geometric => self.geometric(),
            Function::Shuffle => self.shuffle(),
            Function::FoldSigns(op) => {
                let (&first, others) = self.arguments[0].split_first().expect("a number has a lane");
                let folded = others.iter().fold(first, |folded, &lane| self.builder.op(op, &[folded, lane]));
                let negative = self.builder.op_with(Op::SignedLess, folded, 0);
                vec![self.builder.resize(negative, ir::Type::I32, false)]
            }
            _ => (0..self.lanes).map(|lane| self.lane(function, lane)).collect(),
        }
    }

    /// One lane of a function whose lanes are independent.
    fn lane(&mut self, function: Function, lane: usize) -> Value {
        let (scalar, ty, name) = (self.scalar, ir::Type::from(self.scalar), self.overload.name.as_str());
        let by_value = self.arguments.iter().zip(&self.overload.parameters).filter(|(_, ty)| ty.pointee().is_none());
        let x: ir::Values = by_value.map(|(lanes, _)| lanes[lane]).collect();
        match function {
            Function::Operation(op) => self.builder.op(op, &x),
            Function::Routine if scalar == Scalar::F32 && self.options.unsafe_math => self.relaxed(name, &x, lane),
            Function::Routine => self.scalar_routine(name, working_type(scalar), &x, lane),
            Function::FormatRoutine => self.scalar_routine(name, scalar, &x, lane),
            Function::Predicate => {
                let truth = self.routine(name, &[Type::Scalar(scalar)], &x, &[ir::Type::I32])[0];
                let truth = self.builder.op_with(Op::NotEqual, truth, 0);
                self.builder.resize(truth, self.result_scalar().into(), self.lanes > 1)
            }
            Function::Approximate => self.approximate(name, &x, lane),
            Function::InverseSqrt => self.inverse_sqrt(x[0]),
            Function::FusedMultiplyAdd if self.options.unsafe_math => self.builder.op(Op::MultiplyAdd, &x),
            Function::FusedMultiplyAdd => self.builder.op(Op::FusedMultiplyAdd, &x),
            Function::Polynomial => {
                let terms = x[1..].iter().rev().copied();
                terms.reduce(|sum, term| self.builder.op(Op::MultiplyAdd, &[sum, x[0], term])).unwrap_or(x[0])
            }
            Function::Min => self.builder.op(by_kind(scalar, Op::FloatMin, Op::SignedMin, Op::UnsignedMin), &x),
            Function::Max => self.builder.op(by_kind(scalar, Op::FloatMax, Op::SignedMax, Op::UnsignedMax), &x),
            Function::Clamp if scalar.is_float() => self.scalar_routine(name, working_type(scalar), &x, lane),
            Function::Clamp => self.scalar_routine("clamp_integer", scalar, &x, lane),
            Function::LeadingZeros => self.leading_zeros(x[0]),
            Function::TrailingZeros => {
                let below = self.builder.op_with(Op::Sub, x[0], 1);
                let inverted = self.builder.op(Op::Not, &x);
                let trailing = self.builder.op(Op::And, &[below, inverted]);
                self.count_ones(trailing)
            }
            Function::CountOnes => self.count_ones(x[0]),
            Function::MultiplyHigh => self.multiply_high(x[0], x[1]),
            Function::IntegerMultiplyAdd => {
                let product = self.builder.op(Op::Mul, &x[..2]);
                self.builder.op(Op::Add, &[product, x[2]])
            }
            Function::Upsample => self.builder.reinterpret(&[x[1], x[0]], self.result_scalar().into())[0],
            Function::BitSelect => {
                let [a, b, mask] =
                    [0, 1, 2].map(|i| self.builder.op(Op::Bitcast(ir::Type::integer(ty.bytes())), &[x[i]]));
                let difference = self.builder.op(Op::Xor, &[a, b]);
                let flips = self.builder.op(Op::And, &[difference, mask]);
                let bits = self.builder.op(Op::Xor, &[a, flips]);
                self.builder.op(Op::Bitcast(ty), &[bits])
            }
            Function::Select => {
                let chosen = self.builder.op_with(if self.lanes == 1 { Op::NotEqual } else { Op::SignedLess }, x[2], 0);
                self.builder.select(chosen, x[1], x[0])
            }
            Function::Geometric | Function::Shuffle | Function::FoldSigns(_) => unreachable!("it takes whole vectors"),
        }
    }

    /// Calls a routine for the type `working`, converting from and to the generic type.
    fn scalar_routine(&mut self, name: &str, working: Scalar, operands: &[Value], lane: usize) -> Value {
        let operands = self.widened(operands, working);
        let result = self.result_scalar();
        let computed = if result == self.scalar { working } else { result };
        let second = self.overload.parameters.last().and_then(|ty| ty.pointee()?.ty.shape());
        let count = 1 + usize::from(second.is_some());
        let results = self.routine(name, &[Type::Scalar(working)], &operands, &[computed.into(); 2][..count]);
        if let Some((stored, lanes)) = second {
            let value = self.builder.convert(results[1], working, stored);
            let access = Access::aligned(stored.bytes() * u32::from(lanes).next_power_of_two());
            self.builder.store(value, self.arguments[operands.len()][0], lane as u32 * stored.bytes(), access);
        }
        self.builder.convert(results[0], computed, result)
    }

    /// `operands`, with those of the generic type converted to `working`.
    fn widened(&mut self, operands: &[Value], working: Scalar) -> Vec<Value> {
        let widen = |&operand: &Value| match self.builder.ty(operand) == self.scalar.into() {
            true => self.builder.convert(operand, self.scalar, working),
            false => operand,
        };
        operands.iter().map(widen).collect()
    }

    /// A float routine under `-cl-unsafe-math-optimizations`, which loosens the bounds of these functions only.
    fn relaxed(&mut self, name: &str, operands: &[Value], lane: usize) -> Value {
        match name {
            "cos" | "exp" | "exp10" | "exp2" | "log" | "log10" | "log2" | "powr" | "sin" | "tan" => {
                self.native(name, operands, lane)
            }
            "pow" | "sincos" => self.scalar_routine(&format!("relaxed_{name}"), Scalar::F32, operands, lane),
            "fmin" if self.options.finite_math => self.builder.op(Op::FloatMin, operands),
            "fmax" if self.options.finite_math => self.builder.op(Op::FloatMax, operands),
            _ => self.scalar_routine(name, Scalar::F32, operands, lane),
        }
    }

    /// WGSL bounds its logarithms and sines only absolutely, which does not meet the 8192 ULP of `half_` functions.
    /// OpenCL has neither family for double; calling one is taken as a call of the accurate function.
    fn approximate(&mut self, name: &str, operands: &[Value], lane: usize) -> Value {
        let (family, function) = name.split_once('_').expect("the name has a prefix");
        match function {
            "divide" => self.builder.op(Op::FloatDiv, operands),
            "recip" => self.reciprocal(operands[0]),
            "rsqrt" => self.inverse_sqrt(operands[0]),
            "sqrt" => self.builder.op(Op::Sqrt, operands),
            _ if self.scalar == Scalar::F32 && (family == "native" || function.starts_with("exp")) => {
                self.native(function, operands, lane)
            }
            _ => self.scalar_routine(function, self.scalar, operands, lane),
        }
    }

    fn native(&mut self, function: &str, operands: &[Value], lane: usize) -> Value {
        match ["cos", "exp2", "log2", "sin"].into_iter().find(|&known| known == function) {
            Some(function) => self.builder.op(Op::Native(function), operands),
            None => self.scalar_routine(&format!("native_{function}"), Scalar::F32, operands, lane),
        }
    }

    fn reciprocal(&mut self, x: Value) -> Value {
        let one = self.builder.float(self.scalar.into(), 1.0);
        self.builder.op(Op::FloatDiv, &[one, x])
    }

    fn inverse_sqrt(&mut self, x: Value) -> Value {
        if self.scalar == Scalar::F64 {
            // Drivers would turn the two steps into one that is less accurate.
            let root = self.builder.op(Op::Sqrt, &[x]);
            let root = self.builder.op(Op::Opaque, &[root]);
            return self.reciprocal(root);
        }
        let x = self.builder.convert(x, self.scalar, Scalar::F32);
        let inverse = self.builder.op(Op::Native("inverseSqrt"), &[x]);
        self.builder.convert(inverse, Scalar::F32, self.scalar)
    }

    fn geometric(&mut self) -> Vec<Value> {
        let (working, overload) = (working_type(self.scalar), self.overload);
        let operands = self.widened(&self.arguments.concat(), working);
        let results = vec![working.into(); super::lanes(&overload.result)];
        let name = match overload.name.as_str() {
            name @ ("distance" | "length" | "normalize") if self.options.unsafe_math && working == Scalar::F32 => {
                format!("fast_{name}")
            }
            name => name.to_owned(),
        };
        let results = self.routine(&name, &[Type::numeric(working, overload.shape.1)], &operands, &results);
        results.into_iter().map(|lane| self.builder.convert(lane, working, self.scalar)).collect()
    }

    /// Each bit of an index halves the candidates, and the bits above those are ignored.
    fn shuffle(&mut self) -> Vec<Value> {
        let (mask, sources) = self.arguments.split_last().expect("there is a mask");
        let pick = |&index: &Value| {
            let index = self.builder.resize(index, ir::Type::I32, false);
            let mut candidates = sources.concat();
            for bit in 0..candidates.len().ilog2() {
                let bit = self.builder.op_with(Op::And, index, 1 << bit);
                let odd = self.builder.op_with(Op::NotEqual, bit, 0);
                candidates = candidates.chunks(2).map(|pair| self.builder.select(odd, pair[1], pair[0])).collect();
            }
            candidates[0]
        };
        mask.iter().map(pick).collect()
    }

    /// The bits of a number as 32-bit words, the lowest first.
    pub(super) fn words(&mut self, x: Value) -> Vec<Value> {
        self.builder.reinterpret(&[x], ir::Type::I32)
    }

    fn leading_zeros(&mut self, x: Value) -> Value {
        let (ty, words) = (self.builder.ty(x), self.words(x));
        let low = self.builder.op(Op::LeadingZeros, &words[..1]);
        let zeros = match words.get(1) {
            None => self.builder.op_with(Op::Sub, low, (32 - ty.bits()).into()),
            Some(&high) => {
                let is_empty = self.builder.op_with(Op::Equal, high, 0);
                let of_low = self.builder.op_with(Op::Add, low, 32);
                let of_high = self.builder.op(Op::LeadingZeros, &[high]);
                self.builder.select(is_empty, of_low, of_high)
            }
        };
        self.builder.resize(zeros, ty, false)
    }

    fn count_ones(&mut self, x: Value) -> Value {
        let mut total = self.builder.word(0);
        for word in self.words(x) {
            let ones = self.builder.op(Op::CountOnes, &[word]);
            total = self.builder.op(Op::Add, &[total, ones]);
        }
        self.builder.resize(total, self.builder.ty(x), false)
    }

    fn multiply_high(&mut self, a: Value, b: Value) -> Value {
        let (ty, signed) = (ir::Type::from(self.scalar), is_signed(self.scalar));
        if ty == ir::Type::I64 {
            return self.builder.op(Op::Prelude(if signed { "i64_mul_high" } else { "u64_mul_high" }, ty), &[a, b]);
        }
        let wide = if ty == ir::Type::I32 { ir::Type::I64 } else { ir::Type::I32 };
        let factors = [a, b].map(|factor| self.builder.resize(factor, wide, signed));
        let product = self.builder.op(Op::Mul, &factors);
        let high = self.builder.op_with(Op::UnsignedShiftRight, product, ty.bits().into());
        self.builder.resize(high, ty, false)
    }
}

/// The type in which the library computes `scalar`. Float has more than twice half's bits, so half loses nothing by it.
pub(super) fn working_type(scalar: Scalar) -> Scalar {
    if scalar == Scalar::F16 { Scalar::F32 } else { scalar }
}

fn by_kind(scalar: Scalar, float: Op, signed: Op, unsigned: Op) -> Op {
    match scalar {
        _ if scalar.is_float() => float,
        _ if is_signed(scalar) => signed,
        _ => unsigned,
    }
}
