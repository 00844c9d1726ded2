//! Spells operations in WGSL. Integers are unsigned there, and are converted around each signed operation.
//!
//! Every text is an atom: a name, a call, or something in parentheses. Where the device lacks a 64-bit type, operations
//! on it are calls to the prelude.

use super::statement::Body;
use crate::ir::{Input, Op, Query, Type, Value};
use crate::layout::Word;

const AXES: [char; 3] = ['x', 'y', 'z'];

/// An atom without its outer parentheses. Only one that is wholly in parentheses starts with one.
pub(super) fn bare(text: &str) -> &str {
    text.strip_circumfix('(', ')').unwrap_or(text)
}

/// WGSL's signed integer of a width.
pub(super) fn signed_name(ty: Type) -> &'static str {
    if ty == Type::I64 { "i64" } else { "i32" }
}

fn call(function: &str, arguments: &[String]) -> String {
    match arguments {
        [only] => format!("{function}({})", bare(only)),
        // With its parentheses, no `<` can be taken to open a template.
        _ => format!("{function}({})", arguments.join(", ")),
    }
}

fn convert(function: &str, argument: &str) -> String {
    format!("{function}({})", bare(argument))
}

fn half_from_bits(bits: &str) -> String {
    format!("bitcast<vec2<f16>>({}).x", bare(bits))
}

fn half_to_bits(half: &str) -> String {
    format!("bitcast<u32>(vec2({half}, 0h))")
}

impl Body<'_, '_> {
    /// The text for a value that is already computed.
    pub(super) fn text(&mut self, value: Value) -> String {
        let Some(bits) = self.function.constant(value) else { return self.texts[value.index()].clone() };
        let ty = self.function.ty(value);
        let (half, single, double) =
            (half::f16::from_bits(bits as u16), f32::from_bits(bits as u32), f64::from_bits(bits));
        let atom = |number: String| if number.starts_with('-') { format!("({number})") } else { number };
        match self.scope.ty(ty) {
            "bool" => (bits != 0).to_string(),
            "u32" if bits < 1 << 16 => format!("{bits}u"),
            "u32" => format!("{bits:#x}u"),
            "u64" => format!("{bits:#x}lu"),
            "f16" if bits == 0 || half.is_normal() => atom(format!("{:?}h", half.to_f32())),
            "f16" => half_from_bits(&format!("{bits:#x}u")),
            "f32" if bits == 0 || single.is_normal() => atom(format!("{single:?}f")),
            "f32" => format!("bitcast<f32>({bits:#x}u)"),
            "f64" if bits == 0 || double.is_normal() => atom(format!("{double:?}lf")),
            "f64" => format!("bitcast<f64>({bits:#x}lu)"),
            pair => format!("{pair}({:#x}u, {:#x}u)", bits as u32, bits >> 32),
        }
    }

    /// The text that computes an operation.
    pub(super) fn expression(&mut self, value: Value) -> String {
        let (op, values) = self.function.op(value).expect("a let names an operation");
        let to = self.function.ty(value);
        let from = values.first().map_or(to, |&first| self.function.ty(first));
        let mut operands: Vec<String> = values.iter().map(|&operand| self.text(operand)).collect();
        match op {
            Op::Input(input) => self.input(input),
            Op::Query(query) => self.subgroup_query(query),
            Op::Prelude(function, _) => self.prelude(function, values, operands, to),
            Op::FusedMultiplyAdd if !self.scope.capabilities.fused_multiply_add => {
                self.prelude(if to == Type::F32 { "f32_fma" } else { "f64_fma" }, values, operands, to)
            }
            Op::Floor | Op::Ceil | Op::RoundToZero | Op::RoundToEven
                if to == Type::F64 && self.scope.capabilities.misrounds_f64 =>
            {
                self.prelude(pair_function(op), values, operands, to)
            }
            _ if self.scope.is_emulated(from) || self.scope.is_emulated(to) => self.emulated(op, values, operands, to),
            _ => {
                let shifts = matches!(op, Op::ShiftLeft | Op::SignedShiftRight | Op::UnsignedShiftRight);
                if shifts && self.function.facts(values[1]).max >= to.bits().into() {
                    operands[1] = format!("({} & {}u)", operands[1], to.bits() - 1);
                }
                self.native(op, values, &operands, from, to)
            }
        }
    }

    fn input(&mut self, input: Input) -> String {
        let (name, axis) = match input {
            Input::Word(word) => return self.scope.word(word),
            Input::WorkgroupId(axis) => ("workgroup_id", axis),
            Input::InvocationId { axis, .. } => ("local_invocation_id", axis),
        };
        format!("{}.{}", self.scope.built_in(name, "vec3<u32>"), AXES[usize::from(axis)])
    }

    fn subgroup_query(&mut self, query: Query) -> String {
        let name = match query {
            Query::SubgroupId => "subgroup_id",
            Query::SubgroupLocalId => "subgroup_invocation_id",
            Query::SubgroupSize => "subgroup_size",
            _ => unreachable!("{query:?} is lowered before printing"),
        };
        self.scope.built_in(name, "u32").to_owned()
    }

    fn native(&mut self, op: Op, values: &[Value], operands: &[String], from: Type, to: Type) -> String {
        use Op::*;
        let (result, signed) = (self.scope.ty(to), signed_name(from));
        let as_signed = |position: usize| match self.function.constant(values[position]) {
            Some(bits) if bits < 1 << 31 => format!("{bits}{}", if from == Type::I64 { "li" } else { "i" }),
            _ => convert(signed, &operands[position]),
        };
        let infix = |symbol: &str| format!("({} {symbol} {})", operands[0], operands[1]);
        let signed_infix = |symbol: &str| format!("({} {symbol} {})", as_signed(0), as_signed(1));
        match op {
            Add => match self.function.constant(values[1]).map(|bits| to.signed(bits)) {
                Some(negative @ -0xFFFF..0) if to == Type::I32 => format!("({} - {}u)", operands[0], -negative),
                _ => infix("+"),
            },
            FloatAdd => infix("+"),
            Sub | FloatSub => infix("-"),
            Mul | FloatMul => infix("*"),
            UnsignedDiv | FloatDiv => infix("/"),
            UnsignedRem => infix("%"),
            And => infix("&"),
            Or => infix("|"),
            Xor if to != Type::Bool => infix("^"),
            Xor | NotEqual => infix("!="),
            Equal | FloatEqual => infix("=="),
            UnsignedLess | FloatLess => infix("<"),
            UnsignedLessEqual | FloatLessEqual => infix("<="),
            ShiftLeft => infix("<<"),
            UnsignedShiftRight => infix(">>"),
            SignedLess => signed_infix("<"),
            SignedLessEqual => signed_infix("<="),
            SignedDiv => convert(result, &signed_infix("/")),
            SignedShiftRight => format!("{result}({} >> {})", as_signed(0), operands[1]),
            SignedMin => format!("{result}(min({}, {}))", as_signed(0), as_signed(1)),
            SignedMax => format!("{result}(max({}, {}))", as_signed(0), as_signed(1)),
            Not => format!("({}{})", if to == Type::Bool { '!' } else { '~' }, operands[0]),
            // FXC folds these into instructions that cannot take them, and then refuses its own code.
            FloatNegate | FloatAbs if self.scope.capabilities.fxc && to == Type::F32 => {
                let mask = if op == FloatNegate { "^ 0x80000000u" } else { "& 0x7fffffffu" };
                format!("bitcast<f32>({} {mask})", convert("bitcast<u32>", &operands[0]))
            }
            FloatNegate => format!("(-{})", operands[0]),
            Select => format!("select({}, {}, {})", operands[2], operands[1], operands[0]),
            ZeroExtend(_) if from == Type::Bool && to == Type::I64 => format!("u64({})", convert("u32", &operands[0])),
            SignExtend(_) if from == Type::Bool => format!("({result}() - {result}({}))", convert("u32", &operands[0])),
            SignExtend(_) => format!("u64(i64({}))", as_signed(0)),
            SignedToFloat(_) => convert(result, &as_signed(0)),
            FloatToSigned(_) => convert(result, &convert(signed_name(to), &operands[0])),
            ZeroExtend(_) | Truncate(_) | UnsignedToFloat(_) | FloatToUnsigned(_) | FloatToFloat(_) => {
                call(result, operands)
            }
            Bitcast(_) => call(&format!("bitcast<{result}>"), operands),
            HalfFromBits => half_from_bits(&operands[0]),
            HalfToBits => half_to_bits(&operands[0]),
            Opaque if to == Type::F16 => {
                half_from_bits(&format!("{} ^ {}", half_to_bits(&operands[0]), self.scope.word(Word::Zero)))
            }
            Opaque => {
                let (bits, zero) = (self.scope.ty(Type::integer(to.bytes())), self.scope.word(Word::Zero));
                let zero = if to == Type::F64 { convert(bits, &zero) } else { zero };
                format!("bitcast<{result}>(bitcast<{bits}>({}) ^ {zero})", bare(&operands[0]))
            }
            _ => call(built_in(op), operands),
        }
    }

    /// An operation that takes or gives one of the prelude's structs.
    fn emulated(&mut self, op: Op, values: &[Value], mut operands: Vec<String>, to: Type) -> String {
        use Op::*;
        let from = self.function.ty(values[0]);
        let low = |pair: &str| format!("{pair}.low");
        let power =
            values.get(1).and_then(|&value| self.function.constant(value)).filter(|bits| bits.is_power_of_two());
        let name = |ty: Type, signed: bool| {
            format!(
                "{}{}",
                if ty.is_float() {
                    'f'
                } else if signed {
                    'i'
                } else {
                    'u'
                },
                ty.bits()
            )
        };
        let function = match (op, power) {
            (Opaque, _) => return operands.remove(0),
            (Truncate(_), _) => return low(&operands[0]),
            (NotEqual, _) => return format!("(!{})", call("u64_eq", &operands)),
            (Mul, Some(power)) => return format!("u64_shl({}, {}u)", operands[0], power.ilog2()),
            (ZeroExtend(_), _) if from == Type::Bool => return format!("U64({}, 0u)", convert("u32", &operands[0])),
            (ZeroExtend(_), _) => return format!("U64({}, 0u)", operands[0]),
            (SignExtend(_), _) if from == Type::Bool => {
                return format!("i64_from_i32(-{})", convert("i32", &operands[0]));
            }
            (Select, _) => {
                operands.reverse();
                format!("{}_select", name(to, false))
            }
            (SignExtend(_) | SignedToFloat(_), _) if from == Type::I32 => {
                operands[0] = convert("i32", &operands[0]);
                format!("{}_from_i32", name(to, true))
            }
            (FloatToSigned(Type::I32), _) => return format!("u32({})", call("i32_from_f64", &operands)),
            (SignedToFloat(_) | FloatToSigned(_), _) => format!("{}_from_{}", name(to, true), name(from, true)),
            (UnsignedToFloat(_) | FloatToUnsigned(_) | FloatToFloat(_), _) => {
                format!("{}_from_{}", name(to, false), name(from, false))
            }
            (Bitcast(Type::F64), _) => "f64_from_bits".to_owned(),
            (Bitcast(_), _) => "f64_bits".to_owned(),
            _ => pair_function(op).to_owned(),
        };
        self.prelude(&function, values, operands, to)
    }

    /// A call to the prelude, which takes 64-bit values as structs even where the device has them.
    fn prelude(&mut self, function: &str, values: &[Value], mut operands: Vec<String>, to: Type) -> String {
        let mut native = |ty: Type| Some(self.scope.ty(ty)).filter(|name| matches!(*name, "u64" | "f64"));
        for (operand, &value) in operands.iter_mut().zip(values) {
            if let Some(ty) = native(self.function.ty(value)) {
                *operand = convert(&format!("{ty}_from_native"), operand);
            }
        }
        let text = call(function, &operands);
        native(to).map_or_else(|| text.clone(), |ty| convert(&format!("{ty}_to_native"), &text))
    }
}

/// The WGSL function for an operation.
fn built_in(op: Op) -> &'static str {
    match op {
        Op::UnsignedMin | Op::FloatMin => "min",
        Op::UnsignedMax | Op::FloatMax => "max",
        Op::CountOnes => "countOneBits",
        Op::LeadingZeros => "countLeadingZeros",
        Op::Sqrt => "sqrt",
        Op::FloatAbs => "abs",
        Op::Floor => "floor",
        Op::Ceil => "ceil",
        Op::RoundToZero => "trunc",
        Op::RoundToEven => "round",
        Op::MultiplyAdd | Op::FusedMultiplyAdd => "fma",
        Op::Native(name) => name,
        _ => unreachable!("{op:?} is lowered before printing"),
    }
}

/// The prelude's function for an operation on its structs.
fn pair_function(op: Op) -> &'static str {
    match op {
        Op::Add => "u64_add",
        Op::Sub => "u64_sub",
        Op::Mul => "u64_mul",
        Op::SignedDiv => "i64_div",
        Op::UnsignedDiv => "u64_div",
        Op::UnsignedRem => "u64_rem",
        Op::SignedMin => "i64_min",
        Op::SignedMax => "i64_max",
        Op::UnsignedMin => "u64_min",
        Op::UnsignedMax => "u64_max",
        Op::And => "u64_and",
        Op::Or => "u64_or",
        Op::Xor => "u64_xor",
        Op::Not => "u64_not",
        Op::ShiftLeft => "u64_shl",
        Op::SignedShiftRight => "i64_shr",
        Op::UnsignedShiftRight => "u64_shr",
        Op::Equal => "u64_eq",
        Op::SignedLess => "i64_lt",
        Op::SignedLessEqual => "i64_le",
        Op::UnsignedLess => "u64_lt",
        Op::UnsignedLessEqual => "u64_le",
        Op::FloatAdd => "f64_add",
        Op::FloatSub => "f64_sub",
        Op::FloatMul => "f64_mul",
        Op::FloatDiv => "f64_div",
        Op::Sqrt => "f64_sqrt",
        Op::FloatNegate => "f64_neg",
        Op::FloatAbs => "f64_abs",
        Op::FloatMin => "f64_min",
        Op::FloatMax => "f64_max",
        Op::Floor => "f64_floor",
        Op::Ceil => "f64_ceil",
        Op::RoundToZero => "f64_trunc",
        Op::RoundToEven => "f64_rint",
        Op::MultiplyAdd | Op::FusedMultiplyAdd => "f64_fma",
        Op::FloatEqual => "f64_eq",
        Op::FloatLess => "f64_lt",
        Op::FloatLessEqual => "f64_le",
        _ => unreachable!("{op:?} is lowered before printing"),
    }
}
