//! Numbers of 192 bits, and the functions on them that the reference for double needs.

use std::cell::RefCell;
use std::ops::{Add, Div, Mul, Neg, Sub};

use astro_float_num::{BigFloat, Consts, RoundingMode, WORD_BIT_SIZE};

const BITS: usize = 192;
const MODE: RoundingMode = RoundingMode::None;

thread_local! {
    static CONSTANTS: RefCell<Consts> = RefCell::new(Consts::new().unwrap());
}

#[derive(Clone)]
pub struct Precise(BigFloat);

/// `x` exactly.
pub fn precise(x: f64) -> Precise {
    if x == 0.0 {
        return Precise(BigFloat::new(BITS));
    }
    let (fraction, exponent) = libm::frexp(x);
    let mut value = BigFloat::from_f64(fraction, BITS);
    value.set_exponent(exponent);
    Precise(value)
}

pub fn pi() -> Precise {
    Precise(CONSTANTS.with_borrow_mut(|constants| constants.pi(BITS, MODE)))
}

macro_rules! operators {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Precise {
            type Output = Self;
            fn $method(self, other: Self) -> Self {
                Self(BigFloat::$method(&self.0, &other.0, BITS, MODE))
            }
        }
        impl $operator<f64> for Precise {
            type Output = Self;
            fn $method(self, other: f64) -> Self {
                $operator::$method(self, precise(other))
            }
        }
    )*};
}
operators!(Add add, Sub sub, Mul mul, Div div);

impl Neg for Precise {
    type Output = Self;
    fn neg(self) -> Self {
        self * -1.0
    }
}

macro_rules! functions {
    ($($name:ident),*) => {$(
        pub fn $name(self) -> Self {
            Self(CONSTANTS.with_borrow_mut(|constants| self.0.$name(BITS, MODE, constants)))
        }
    )*};
}

impl Precise {
    functions!(acos, acosh, asin, asinh, atan, atanh, cos, cosh, exp, ln, sin, sinh, tan);

    pub fn sqrt(self) -> Self {
        Self(self.0.sqrt(BITS, MODE))
    }

    /// Its leading bits as a double.
    pub fn estimate(&self) -> f64 {
        let (words, _, _, exponent, _) = self.0.as_raw_parts().expect("it is finite");
        let magnitude = libm::ldexp(words.last().map_or(0.0, |&top| top as f64), exponent - WORD_BIT_SIZE as i32);
        if self.0.is_negative() { -magnitude } else { magnitude }
    }
}

/// `|x|^y`, negated where `x` is negative and `odd`.
pub fn power(x: f64, y: Precise, odd: bool) -> Precise {
    (precise(x.abs()).ln() * y).exp() * if odd { x.signum() } else { 1.0 }
}

pub fn atan2(y: f64, x: f64) -> Precise {
    (precise(y) / x).atan() + pi() * if x < 0.0 { y.signum() } else { 0.0 }
}

pub fn sinpi(x: f64) -> Precise {
    (pi() * (x % 2.0)).sin()
}

pub fn cospi(x: f64) -> Precise {
    (pi() * (x % 2.0)).cos()
}

/// By the series of positive terms `x^(2n+1) 2^n / (2n+1)!!`, for `|x| < 4`.
fn small_erf(x: f64) -> Precise {
    let square = precise(x) * x;
    let series = (1..120).rev().fold(precise(1.0), |sum, n| sum * square.clone() / (f64::from(n) + 0.5) + 1.0);
    series * x * 2.0 * (-square).exp() / pi().sqrt()
}

/// By Laplace's continued fraction, for `x >= 4`.
fn large_erfc(x: f64) -> Precise {
    let x = x.min(30.0);
    let fraction = (1..80).rev().fold(precise(x), |rest, n| precise(f64::from(n) / 2.0) / rest + x);
    (precise(x) * -x).exp() / pi().sqrt() / fraction
}

pub fn erf(x: f64) -> Precise {
    if x.abs() < 4.0 { small_erf(x) } else { (-large_erfc(x.abs()) + 1.0) * x.signum() }
}

pub fn erfc(x: f64) -> Precise {
    if x < 4.0 { -erf(x) + 1.0 } else { large_erfc(x) }
}

/// By Stirling's series at `x + 64`, and the reflection formula.
pub fn gamma(x: f64) -> Precise {
    if x < 0.0 {
        return pi() / (sinpi(x) * gamma(-x) * -x);
    }
    const BERNOULLI_TERMS: [(f64, f64); 10] = [
        (1.0, 12.0),
        (-1.0, 360.0),
        (1.0, 1260.0),
        (-1.0, 1680.0),
        (1.0, 1188.0),
        (-691.0, 360_360.0),
        (1.0, 156.0),
        (-3617.0, 122_400.0),
        (43_867.0, 244_188.0),
        (-174_611.0, 125_400.0),
    ];
    let z = precise(x) + 64.0;
    let square = z.clone() * z.clone();
    let series = BERNOULLI_TERMS.iter().rfold(precise(0.0), |sum, &(p, q)| sum / square.clone() + precise(p) / q);
    let shifted = ((z.clone() - 0.5) * z.clone().ln() - z.clone() + series / z).exp() * (pi() * 2.0).sqrt();
    (0..64).fold(shifted, |value, step| value / (precise(x) + f64::from(step)))
}
