//! Lowers `convert_TYPE` and `as_TYPE`.

use super::number::working_type;
use super::overload::{Instance, check_arity};
use super::{Call, lanes};
use crate::ir::{self, Op, Value};
use crate::signature::Scalar;
use crate::types::{Type, is_signed};

/// A rounding mode that a name ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Rounding {
    suffix: &'static str,
    /// Rounds to a whole number in this mode.
    to_whole: Op,
}

impl Rounding {
    const ALL: [Self; 4] = [
        Self { suffix: "_rte", to_whole: Op::RoundToEven },
        Self { suffix: "_rtz", to_whole: Op::RoundToZero },
        Self { suffix: "_rtp", to_whole: Op::Ceil },
        Self { suffix: "_rtn", to_whole: Op::Floor },
    ];

    /// `name` without its rounding mode, and the mode.
    pub fn split(name: &str) -> (&str, Option<Self>) {
        Self::ALL
            .into_iter()
            .find_map(|mode| Some((name.strip_suffix(mode.suffix)?, Some(mode))))
            .unwrap_or((name, None))
    }
}

/// What the name of a conversion asks for.
#[derive(Clone, Copy, Debug)]
pub(super) struct Conversion {
    pub to: Scalar,
    pub saturate: bool,
    pub rounding: Option<Rounding>,
}

/// The overload of `as_TYPE`. Three lanes take the room of four.
pub(super) fn same_size(result: &Type, arguments: &[Type]) -> Result<Instance, String> {
    check_arity((1, 1), arguments)?;
    let bytes =
        |ty: &Type| ty.shape().map_or(0, |(scalar, lanes)| scalar.bytes() * u32::from(lanes).next_power_of_two());
    match arguments[0].shape() {
        Some(shape) if bytes(&arguments[0]) == bytes(result) => {
            Ok(Instance { parameters: arguments.to_vec(), result: result.clone(), shape })
        }
        _ => Err(format!("it takes a scalar or a vector of {} bytes", bytes(result))),
    }
}

impl Call<'_> {
    pub(super) fn reinterpret(&mut self) -> Vec<Value> {
        let mut padded = self.arguments[0].to_vec();
        padded.resize(self.lanes.next_power_of_two(), self.builder.constant(self.scalar.into(), 0));
        let mut result = self.builder.reinterpret(&padded, self.result_scalar().into());
        result.truncate(lanes(&self.overload.result));
        result
    }

    pub(super) fn convert(&mut self, conversion: Conversion) -> Vec<Value> {
        self.arguments[0].iter().map(|&lane| self.convert_lane(lane, conversion)).collect()
    }

    /// Converts one lane of the generic type.
    fn convert_lane(&mut self, x: Value, Conversion { to, saturate, rounding }: Conversion) -> Value {
        let from = self.scalar;
        match (from.is_float(), to.is_float(), rounding) {
            (_, true, Some(mode)) if mode.to_whole != Op::RoundToEven && precision(from) > precision(to) => {
                let types = [Type::Scalar(to), Type::Scalar(from)];
                self.routine(&format!("convert{}", mode.suffix), &types, &[x], &[to.into()])[0]
            }
            (true, false, _) => {
                let working = working_type(from);
                let x = self.builder.convert(x, from, working);
                let x = rounding.map_or(x, |mode| self.builder.op(mode.to_whole, &[x]));
                match saturate {
                    true => {
                        self.routine("convert_sat", &[Type::Scalar(to), Type::Scalar(working)], &[x], &[to.into()])[0]
                    }
                    false => self.builder.convert(x, working, to),
                }
            }
            (false, false, _) if saturate => {
                let x = self.bounded(x, to);
                self.builder.convert(x, from, to)
            }
            _ => self.builder.convert(x, from, to),
        }
    }

    /// An integer of the generic type, moved into the range of `to`.
    fn bounded(&mut self, mut x: Value, to: Scalar) -> Value {
        let from = self.scalar;
        let largest = ir::Type::from(to).mask() >> u32::from(is_signed(to));
        if is_signed(from) && (!is_signed(to) || to.bytes() < from.bytes()) {
            x = self.builder.op_with(Op::SignedMax, x, if is_signed(to) { !largest } else { 0 });
        }
        if precision(to) < precision(from) {
            x = self.builder.op_with(if is_signed(from) { Op::SignedMin } else { Op::UnsignedMin }, x, largest);
        }
        x
    }
}

/// The significant bits of a type, apart from its sign.
fn precision(scalar: Scalar) -> u32 {
    match scalar {
        Scalar::F16 => half::f16::MANTISSA_DIGITS,
        Scalar::F32 => f32::MANTISSA_DIGITS,
        Scalar::F64 => f64::MANTISSA_DIGITS,
        integer => 8 * integer.bytes() - u32::from(is_signed(integer)),
    }
}
