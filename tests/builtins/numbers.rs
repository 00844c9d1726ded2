//! OpenCL's number types as bit patterns in a `u64`, and random values that favour the edges.

use fastrand::Rng;
use wgcl::half::f16;
use wgcl::translate::signature::Scalar::{self, *};

pub const INTEGERS: [Scalar; 8] = [I8, U8, I16, U16, I32, U32, I64, U64];
pub const REALS: [Scalar; 3] = [F16, F32, F64];

/// What the tests need to know of a type.
pub trait Number: Copy {
    fn scalar(self) -> Scalar;

    fn width(self) -> u32 {
        8 * self.scalar().bytes()
    }

    fn mask(self) -> u64 {
        u64::MAX >> (64 - self.width())
    }

    fn sign_bit(self) -> u64 {
        1 << (self.width() - 1)
    }

    fn name(self) -> &'static str {
        let names = ["char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"];
        INTEGERS.iter().chain(&REALS).zip(names).find(|(ty, _)| **ty == self.scalar()).unwrap().1
    }

    fn unsigned(self) -> Scalar {
        [U8, U16, U32, U64][self.scalar().bytes().ilog2() as usize]
    }

    /// The least and the greatest value of an integer type.
    fn range(self) -> (i128, i128) {
        let least = if self.scalar() == self.unsigned() { 0 } else { -i128::from(self.sign_bit()) };
        (least, least + i128::from(self.mask()))
    }

    fn integer(self, bits: u64) -> i128 {
        let value = i128::from(bits & self.mask());
        if value > self.range().1 { value - (1 << self.width()) } else { value }
    }

    fn real(self, bits: u64) -> f64 {
        match self.scalar() {
            F16 => f16::from_bits(bits as u16).to_f64(),
            F32 => f32::from_bits(bits as u32).into(),
            _ => f64::from_bits(bits),
        }
    }

    /// The bits of a float next to `value`.
    fn near(self, value: f64) -> u64 {
        match self.scalar() {
            F16 => f16::from_f64(value).to_bits().into(),
            F32 => (value as f32).to_bits().into(),
            _ => value.to_bits(),
        }
    }

    fn fraction_bits(self) -> u32 {
        [10, 23, 52][self.scalar().bytes().ilog2() as usize - 1]
    }

    fn max_exponent(self) -> i32 {
        (1 << (self.width() - self.fraction_bits() - 2)) - 1
    }

    fn is_subnormal(self, bits: u64) -> bool {
        self.scalar().is_float() && (1..1 << self.fraction_bits()).contains(&(bits & !self.sign_bit()))
    }

    /// Whether two results are the same, where all NaNs are.
    fn same(self, a: u64, b: u64) -> bool {
        a == b || (self.scalar().is_float() && self.real(a).is_nan() && self.real(b).is_nan())
    }

    fn show(self, bits: u64) -> String {
        match self.scalar().is_float() {
            true => format!("{:e} ({bits:#x})", self.real(bits)),
            false => self.integer(bits).to_string(),
        }
    }

    /// Any bits, often with long runs of zeros or ones, so that carries, ties and limits come up.
    fn random(self, rng: &mut Rng) -> u64 {
        let mut field = |width: u32| {
            let bits = match rng.u8(..6) {
                0 => rng.u64(..3),
                1 => (1_u64 << rng.u32(..width)).wrapping_sub(1 << rng.u32(..width)) ^ rng.u64(..2),
                2 => rng.u64(..) >> (64 - rng.u32(1..=width)),
                3 => rng.u64(..) << rng.u32(..width),
                _ => rng.u64(..),
            };
            (if rng.bool() { bits } else { !bits }) & (u64::MAX >> (64 - width))
        };
        if !self.scalar().is_float() {
            return field(self.width()) ^ (field(1) & field(1)) << (self.width() - 1);
        }
        let (fraction, any) = (field(self.fraction_bits()), field(self.width() - 1 - self.fraction_bits()));
        let moderate = (self.max_exponent() + rng.i32(-3..self.max_exponent().min(66))) as u64;
        let exponent = if rng.bool() { any } else { moderate };
        (rng.u64(..) & self.sign_bit()) | exponent << self.fraction_bits() | fraction
    }
}

impl Number for Scalar {
    fn scalar(self) -> Scalar {
        self
    }
}
