//! The maths functions, with the specification's bounds and a reference for each.

use std::f64::consts::PI;

use super::precise::{self, Precise, pi, power, precise};

/// A function of `x` and perhaps `y`.
pub struct Function {
    pub expression: &'static str,
    /// The allowed error in ULP, in float and double, and in half.
    pub bound: f64,
    pub half_bound: f64,
    /// Many inputs lie within this distance of zero.
    pub range: f64,
    /// Its value in double, which is the reference for half and float, and for special values.
    pub rounded: fn(f64, f64) -> f64,
    /// Its value where that and the operands are finite and not zero; `None` if `rounded` is exact.
    pub precise: Option<fn(f64, f64) -> Precise>,
}

const fn inexact(
    expression: &'static str,
    (bound, half_bound): (u8, u8),
    range: f64,
    rounded: fn(f64, f64) -> f64,
    precise: fn(f64, f64) -> Precise,
) -> Function {
    Function { expression, bound: bound as f64, half_bound: half_bound as f64, range, rounded, precise: Some(precise) }
}

const fn exact(expression: &'static str, rounded: fn(f64, f64) -> f64) -> Function {
    Function { expression, bound: 0.0, half_bound: 0.0, range: 40.0, rounded, precise: None }
}

const fn correctly_rounded(expression: &'static str, rounded: fn(f64, f64) -> f64) -> Function {
    Function { bound: 0.5, half_bound: 0.5, ..exact(expression, rounded) }
}

pub const EXPONENTIAL: &[Function] = &[
    inexact("exp(x)", (3, 2), 100.0, |x, _| x.exp(), |x, _| precise(x).exp()),
    inexact("exp2(x)", (3, 2), 140.0, |x, _| x.exp2(), |x, _| power(2.0, precise(x), false)),
    inexact("exp10(x)", (3, 2), 45.0, |x, _| 10_f64.powf(x), |x, _| power(10.0, precise(x), false)),
    inexact("expm1(x)", (3, 2), 100.0, |x, _| x.exp_m1(), |x, _| expm1(x)),
    inexact("sinh(x)", (4, 2), 100.0, |x, _| x.sinh(), |x, _| precise(x).sinh()),
    inexact("cosh(x)", (4, 2), 100.0, |x, _| x.cosh(), |x, _| precise(x).cosh()),
    inexact("tanh(x)", (5, 2), 20.0, |x, _| x.tanh(), |x, _| tanh(x)),
    inexact("log(x)", (3, 2), 10.0, |x, _| x.ln(), |x, _| precise(x).ln()),
    inexact("log2(x)", (3, 2), 10.0, |x, _| x.log2(), |x, _| precise(x).ln() / precise(2.0).ln()),
    inexact("log10(x)", (3, 2), 10.0, |x, _| x.log10(), |x, _| precise(x).ln() / precise(10.0).ln()),
    inexact("log1p(x)", (2, 2), 10.0, |x, _| x.ln_1p(), |x, _| log1p(x)),
    inexact("asinh(x)", (4, 2), 10.0, |x, _| libm::asinh(x), |x, _| precise(x).asinh()),
    inexact("acosh(x)", (4, 2), 10.0, |x, _| acosh(x), |x, _| precise(x).acosh()),
    inexact("atanh(x)", (5, 2), 1.0, |x, _| libm::atanh(x), |x, _| precise(x).atanh()),
];

pub const POWERS: &[Function] = &[
    inexact("pow(x, y)", (16, 4), 40.0, f64::powf, |x, y| power(x, precise(y), is_odd(y))),
    inexact("powr(x, y)", (16, 4), 40.0, powr, |x, y| power(x, precise(y), false)),
    inexact("pown(x, convert_int_sat(y))", (16, 4), 40.0, |x, y| x.powf(int(y)), pown),
    inexact("rootn(x, convert_int_sat(y))", (16, 4), 40.0, |x, y| rootn(x, int(y)), precise_rootn),
    inexact("sqrt(x)", (3, 1), 10.0, |x, _| x.sqrt(), |x, _| precise(x).sqrt()),
    inexact("rsqrt(x)", (2, 1), 10.0, |x, _| 1.0 / x.sqrt(), |x, _| precise(1.0) / precise(x).sqrt()),
    inexact("cbrt(x)", (2, 2), 10.0, |x, _| x.cbrt(), |x, _| precise_rootn(x, 3.0)),
    inexact("hypot(x, y)", (4, 2), 10.0, f64::hypot, |x, y| (precise(x) * x + precise(y) * y).sqrt()),
];

pub const CIRCULAR: &[Function] = &[
    inexact("sin(x)", (4, 2), 7000.0, |x, _| x.sin(), |x, _| precise(x).sin()),
    inexact("cos(x)", (4, 2), 7000.0, |x, _| x.cos(), |x, _| precise(x).cos()),
    inexact("tan(x)", (5, 2), 7000.0, |x, _| x.tan(), |x, _| precise(x).tan()),
    inexact("sinpi(x)", (4, 2), 10.0, |x, _| sinpi(x), |x, _| precise::sinpi(x)),
    inexact("cospi(x)", (4, 2), 10.0, |x, _| cospi(x), |x, _| precise::cospi(x)),
    inexact("tanpi(x)", (6, 2), 10.0, |x, _| sinpi(x) / cospi(x), |x, _| precise::sinpi(x) / precise::cospi(x)),
    inexact("asin(x)", (4, 2), 1.0, |x, _| x.asin(), |x, _| precise(x).asin()),
    inexact("acos(x)", (4, 2), 1.0, |x, _| x.acos(), |x, _| precise(x).acos()),
    inexact("atan(x)", (5, 2), 10.0, |x, _| x.atan(), |x, _| precise(x).atan()),
    inexact("atan2(x, y)", (6, 2), 10.0, f64::atan2, precise::atan2),
    inexact("asinpi(x)", (5, 2), 1.0, |x, _| x.asin() / PI, |x, _| precise(x).asin() / pi()),
    inexact("acospi(x)", (5, 2), 1.0, |x, _| x.acos() / PI, |x, _| precise(x).acos() / pi()),
    inexact("atanpi(x)", (5, 2), 10.0, |x, _| x.atan() / PI, |x, _| precise(x).atan() / pi()),
    inexact("atan2pi(x, y)", (6, 2), 10.0, |x, y| x.atan2(y) / PI, |x, y| precise::atan2(x, y) / pi()),
    inexact("degrees(x)", (2, 2), 10.0, |x, _| x.to_degrees(), |x, _| precise(x) * 180.0 / pi()),
    inexact("radians(x)", (2, 2), 10.0, |x, _| x.to_radians(), |x, _| precise(x) * pi() / 180.0),
];

pub const SPECIAL: &[Function] = &[
    inexact("erf(x)", (16, 4), 6.0, |x, _| libm::erf(x), |x, _| precise::erf(x)),
    inexact("erfc(x)", (16, 4), 28.0, |x, _| libm::erfc(x), |x, _| precise::erfc(x)),
    inexact("tgamma(x)", (16, 4), 180.0, |x, _| libm::tgamma(x), |x, _| precise::gamma(x)),
    // OpenCL sets no bound for lgamma. Left of zero, it cancels near its own zeros.
    inexact("lgamma(fabs(x))", (16, 4), 40.0, |x, _| libm::lgamma(x.abs()), |x, _| lgamma(x.abs())),
];

pub const EXACT: &[Function] = &[
    exact("ceil(x)", |x, _| x.ceil()),
    exact("floor(x)", |x, _| x.floor()),
    exact("rint(x)", |x, _| x.round_ties_even()),
    exact("round(x)", |x, _| x.round()),
    exact("trunc(x)", |x, _| x.trunc()),
    exact("fabs(x)", |x, _| x.abs()),
    exact("copysign(x, y)", f64::copysign),
    exact("sign(x)", |x, _| if x.is_nan() { 0.0 } else { x.clamp(-5e-324, 5e-324) / 5e-324 }),
    exact("fabs(fmin(x, y))", |x, y| x.min(y).abs()),
    exact("fabs(fmax(x, y))", |x, y| x.max(y).abs()),
    exact("fabs(minmag(x, y))", |x, y| x.abs().min(y.abs())),
    exact("fabs(maxmag(x, y))", |x, y| x.abs().max(y.abs())),
    exact("logb(x)", |x, _| if x == 0.0 || !x.is_finite() { x.abs().ln() } else { libm::ilogb(x).into() }),
    exact(
        "clamp(ilogb(x), -2000, 2000)",
        |x, _| if x.is_nan() { 2000.0 } else { libm::ilogb(x).clamp(-2000, 2000).into() },
    ),
    exact("frexp(x, &n)", |x, _| libm::frexp(x).0),
    exact("frexp(x, &n), n", |x, _| libm::frexp(x).1.into()),
    exact("modf(x, &t)", |x, _| libm::modf(x).0),
    exact("modf(x, &t), t", |x, _| libm::modf(x).1),
    exact("fract(x, &t), t", |x, _| x.floor()),
    exact("fmod(x, y)", |x, y| x % y),
    exact("remainder(x, y)", libm::remainder),
    exact("remquo(x, y, &n), n", |x, y| (libm::remquo(x, y).1 % 128).into()),
    exact("lgamma_r(x, &n), n >= 0", |x, _| (!(x < 0.0 && x.fract() != 0.0 && is_odd(x.floor()))).into()),
    exact("isnan(x) + 2 * isinf(x) + 4 * isfinite(x)", |x, _| {
        [1.0, 2.0, 4.0][usize::from(!x.is_nan()) + usize::from(x.is_finite())]
    }),
    exact("isless(x, y) + 2 * isequal(x, y) + 4 * isgreater(x, y) + 8 * isunordered(x, y)", |x, y| {
        x.partial_cmp(&y).map_or(8.0, |order| 2_f64.powi(order as i32 + 1))
    }),
    correctly_rounded("fdim(x, y)", libm::fdim),
    correctly_rounded("ldexp(x, convert_int_sat(y))", |x, y| libm::ldexp(x, y as i32)),
];

fn int(y: f64) -> f64 {
    (y as i32).into()
}

fn is_odd(y: f64) -> bool {
    (y % 2.0).abs() == 1.0
}

fn expm1(x: f64) -> Precise {
    let half = precise(x.max(-100.0)) / 2.0;
    half.clone().sinh() * half.exp() * 2.0
}

fn tanh(x: f64) -> Precise {
    let x = precise(x.clamp(-100.0, 100.0));
    x.clone().sinh() / x.cosh()
}

fn log1p(x: f64) -> Precise {
    if x.abs() < 0.5 { (precise(x) / (precise(x) + 2.0)).atanh() * 2.0 } else { (precise(x) + 1.0).ln() }
}

fn acosh(x: f64) -> f64 {
    if x < 1.0 { f64::NAN } else { libm::acosh(x) }
}

fn lgamma(x: f64) -> Precise {
    // Further out, the rest of Stirling's series is below 2^-60 of the value.
    let leading = || (precise(x) - 0.5) * precise(x).ln() - x + (pi() * 2.0).ln() / 2.0 + 1.0 / 12.0 / x;
    if x < 1e5 { precise::gamma(x).ln() } else { leading() }
}

fn powr(x: f64, y: f64) -> f64 {
    // This product is NaN in just the cases where powr is.
    if (y * x.ln()).is_nan() { f64::NAN } else { x.abs().powf(y) }
}

fn pown(x: f64, y: f64) -> Precise {
    power(x, precise(int(y)), is_odd(int(y)))
}

fn rootn(x: f64, n: f64) -> f64 {
    match x.abs().powf(1.0 / n) {
        root if is_odd(n) => root.copysign(x),
        _ if n == 0.0 || x < 0.0 => f64::NAN,
        root => root,
    }
}

fn precise_rootn(x: f64, y: f64) -> Precise {
    power(x, precise(1.0) / int(y), is_odd(int(y)))
}

fn sinpi(x: f64) -> f64 {
    let whole = x.round();
    let value = (PI * (x - whole)).sin() * if is_odd(whole) { -1.0 } else { 1.0 };
    if value == 0.0 { 0_f64.copysign(x) } else { value }
}

fn cospi(x: f64) -> f64 {
    sinpi(0.5 - x.abs() % 2.0) + 0.0
}
