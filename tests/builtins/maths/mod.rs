//! The maths functions stay within the specification's ULP bounds and give its special values.
//!
//! Each test prints the worst errors that it saw, which `--nocapture` shows; docs/accuracy.md lists them.

mod functions;
mod precise;

use std::f64::consts::FRAC_PI_2;
use std::fmt::Write;

use fastrand::Rng;
use wgcl::Queue;
use wgcl::translate::signature::Scalar::{self, *};

use self::functions::{CIRCULAR, EXACT, EXPONENTIAL, Function, POWERS, SPECIAL};
use self::precise::precise;
use crate::numbers::Number;
use crate::sweep::{EMULATED, Exact, NATIVE, Sweep, effort, evaluate, flushes, kernel};

const FAMILIES: [&[Function]; 5] = [EXPONENTIAL, POWERS, CIRCULAR, SPECIAL, EXACT];

/// Floats and doubles that lie extremely near a multiple of pi/2, for each way of reducing an angle.
const NEAR_RIGHT_ANGLES: [f64; 5] = [
    252.898_208_618_164_06,
    7.729_178_919_452_914e28,
    45.553_093_477_052,
    642_615.918_884_445_8,
    5.319_372_648_326_541e255,
];

/// The values that the specification has rules for, and the ends of the range.
fn special_values(ty: Scalar) -> Vec<u64> {
    let plain = [0.0, 0.25, 0.5, 1.0, 1.5, 2.0, 3.0, 100.0, f64::INFINITY, f64::NAN].map(|value| ty.near(value));
    let ends = [1, 1 << ty.fraction_bits(), ty.near(1.0) - 1, ty.near(1.0) + 1, ty.near(f64::INFINITY) - 1];
    plain.into_iter().chain(ends).flat_map(|bits| [bits, bits | ty.sign_bit()]).collect()
}

fn random_operand(ty: Scalar, range: f64, rng: &mut Rng) -> u64 {
    let uniform = 2.0 * rng.f64() - 1.0;
    let value = match rng.u8(..9) {
        0 => return ty.random(rng),
        1 => return rng.u64(..) & ty.mask(),
        2 => range * uniform,
        3 => range * uniform * 0.5_f64.powi(rng.i32(0..12)),
        4 => range.max(f64::from(ty.max_exponent()) * 0.75) * uniform,
        5 => 1.0 + uniform * 0.5_f64.powi(rng.i32(0..ty.fraction_bits() as i32)),
        6 => (range * uniform).round() * if rng.bool() { 0.5 } else { FRAC_PI_2 },
        _ => 2.0 * uniform,
    };
    ty.near(value).wrapping_add_signed(rng.i64(-2..=2) / 2) & ty.mask()
}

fn sweep(function: &Function, ty: Scalar, flushes: bool, count: usize) -> Sweep {
    let (specials, mut rng) = (special_values(ty), Rng::with_seed(4));
    let seconds = if function.expression.contains('y') { specials.as_slice() } else { &[0] };
    let mut inputs: Vec<_> = specials.iter().flat_map(|&x| seconds.iter().map(move |&y| [x, y, 0])).collect();
    inputs.extend(NEAR_RIGHT_ANGLES.map(|x| [ty.near(x), seconds[0], 0]));
    inputs.extend((0..count * effort()).map(|i| {
        let [x, y] = [(); 2].map(|()| random_operand(ty, function.range, &mut rng));
        // Powers are hardest where the result is about to leave the range.
        let hard = f64::from(ty.max_exponent()) * (2.0 * rng.f64() - 1.0) / ty.real(x).abs().log2();
        [
            x,
            if seconds.len() == 1 {
                0
            } else if i % 4 == 0 {
                ty.near(hard)
            } else {
                y
            },
            0,
        ]
    }));
    inputs.retain(|input| !(flushes && input.iter().any(|&bits| ty.is_subnormal(bits))));
    Sweep { expression: function.expression.to_owned(), operands: [ty; 3], result: ty, inputs }
}

/// The error of `got` in ULP; infinite where a special value is wrong.
fn error(function: &Function, ty: Scalar, flushes: bool, [x, y, _]: [u64; 3], got: u64) -> f64 {
    // C libraries treat signalling NaNs specially, and OpenCL does not.
    let [x, y, got] =
        [x, y, got].map(|bits| if ty.real(bits).is_nan() { f64::NAN.copysign(ty.real(bits)) } else { ty.real(bits) });
    let expected = (function.rounded)(x, y);
    let regular = |value: f64| value.is_finite() && value != 0.0;
    let regular_operands = regular(x) && (regular(y) || !function.expression.contains('y'));
    // Only double's own range can make the reference overflow or underflow where the truth is near.
    let blurred = regular_operands && ty == F64 && function.bound > 0.5 && (got.is_subnormal() || got.abs() > 1e308);
    if expected.is_nan() || got.is_nan() || !(regular(expected) || blurred) {
        return if ty.same(ty.near(got), ty.near(expected)) { 0.0 } else { f64::INFINITY };
    }
    let exponent = libm::ilogb(expected).clamp(1 - ty.max_exponent(), ty.max_exponent());
    // Infinity counts as the number after the largest.
    let in_ulps = |value: f64| {
        let limit = libm::ldexp(1.0, (ty.max_exponent() - exponent + 1 + ty.fraction_bits() as i32).min(100));
        libm::ldexp(value, ty.fraction_bits() as i32 - exponent).clamp(-limit, limit)
    };
    if flushes && got == 0.0 && expected.abs() <= ty.real((1 << ty.fraction_bits()) + function.bound as u64) {
        return 0.0;
    }
    match function.precise {
        Some(exact) if ty == F64 && regular_operands && regular(expected) => {
            let exact = exact(x, y) / libm::ldexp(1.0, exponent) * 2_f64.powi(52);
            (precise(in_ulps(got)) - exact).estimate().abs()
        }
        _ => (in_ulps(got) - in_ulps(expected)).abs(),
    }
}

/// Sweeps `functions`, and prints each one's worst error after `label`.
fn check<'a>(queue: &Queue, label: &str, ty: Scalar, count: usize, functions: impl IntoIterator<Item = &'a Function>) {
    let functions: Vec<_> = functions.into_iter().collect();
    let flushes = flushes(queue, ty);
    let sweeps: Vec<_> = functions.iter().map(|function| sweep(function, ty, flushes, count)).collect();
    // A driver's time to compile emulated doubles grows much faster than their number.
    let per_kernel = if ty == F64 && !queue.device().capabilities().f64 { 1 } else { 6 };
    let results = sweeps.chunks(per_kernel).flat_map(|sweeps| evaluate(queue, "", sweeps));
    let mut failures = String::new();
    for ((function, sweep), results) in functions.iter().zip(&sweeps).zip(results) {
        let errors = sweep
            .inputs
            .iter()
            .zip(results)
            .map(|(&input, got)| (error(function, ty, flushes, input, got), input, got));
        let (worst, input, got) = errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap();
        println!("{label}\t{}\t{worst:.2}", function.expression);
        let bound = match ty {
            F16 => function.half_bound,
            F64 if function.expression == "sqrt(x)" => 0.5,
            _ => function.bound,
        };
        if worst > bound || worst.is_nan() {
            let expected = (function.rounded)(ty.real(input[0]), ty.real(input[1]));
            writeln!(failures, "{}: {} is {worst:.2} ULP from {expected:e}", sweep.describe(input), ty.show(got))
                .unwrap();
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}

fn all() -> impl Iterator<Item = &'static Function> {
    FAMILIES.into_iter().flatten()
}

/// Every function when more effort is asked for, and otherwise those `named`.
fn some(named: &'static [&str]) -> impl Iterator<Item = &'static Function> {
    all().filter(|function| effort() > 1 || named.iter().any(|name| function.expression.starts_with(name)))
}

#[test]
fn float_is_within_bounds() {
    check(&NATIVE, "float", F32, 5000, all());
}

#[test]
fn double_is_within_bounds() {
    // Drivers take seconds to compile each emulated function.
    match NATIVE.device().capabilities().f64 {
        true => check(&NATIVE, "double", F64, 300, all()),
        false => check(&NATIVE, "double", F64, 300, some(&["cbrt(", "atan2(", "ldexp("])),
    }
}

#[test]
fn half_is_within_bounds() {
    check(&NATIVE, "half", F16, 2000, some(&["exp(", "pown(", "sin(", "frexp(", "modf(", "remquo(", "ldexp(", "is"]));
}

#[test]
fn emulated_double_is_within_bounds() {
    check(&EMULATED, "emulated double", F64, 300, some(&["exp(", "log(", "sin(", "fmod("]));
}

/// Tries one float from every run of 65,536 / effort, so an effort of 65,536 tries them all. The reference is the double
/// function on the device, which `double_is_within_bounds` vouches for.
#[test]
fn floats_across_the_whole_range_are_within_bounds() {
    const SOURCE: &str = "kernel void test(uint stride, global uint *worst) {
        float error = 0;
        #pragma unroll 1
        for (uint step = 0; step < 16; step++) {
            uint run = get_global_id(0) * 16 + step;
            float x = as_float(run * stride + (run * 2654435761u >> 8) % stride);
            double got = FUNCTION(x), expected = FUNCTION((double)x);
            double gap = clamp(got, -0x1p128, 0x1p128) - clamp(expected, -0x1p128, 0x1p128);
            float ulps = isnan(got) != isnan(expected) ? INFINITY : ldexp(fabs(gap), 23 - clamp(ilogb(expected), -126, 127));
            bool flushed = (as_uint(x) << 1) - 1 < (1 << 24) - 1 || (got == 0 && fabs(expected) < 1.000001 * FLT_MIN);
            error = flushed ? error : max(error, ulps);
        }
        if (as_uint(error) > *(volatile global uint *)worst) atomic_max(worst, as_uint(error));
    }";
    let runs = effort().next_power_of_two().min(1 << 16) << 16;
    let functions = some(&["exp(", "log(", "sin("]).filter(|function| function.precise.is_some());
    let mut failures = String::new();
    for function in functions.filter(|function| !function.expression.contains('y')) {
        let kernel = kernel(&NATIVE, &format!("#define FUNCTION(x) {}\n{SOURCE}", function.expression));
        let worst = NATIVE.upload(&[0_u32]).unwrap();
        NATIVE.launch(&kernel, runs / 16, (((1 << 32) / runs) as u32, &worst)).unwrap();
        let worst = f64::from(f32::from_bits(NATIVE.read(&worst).unwrap()[0]));
        println!("every float\t{}\t{worst:.2}", function.expression);
        if !(0.25..=function.bound).contains(&worst) {
            writeln!(failures, "{}: {worst:.2} ULP", function.expression).unwrap();
        }
    }
    assert!(failures.is_empty(), "\n{failures}");
}

#[test]
fn neighbours_and_fractions_follow_each_format() {
    let (mut exact, mut rng) = (Exact::default(), Rng::with_seed(5));
    for ty in [F16, F32, F64] {
        let inputs: Vec<_> = (0..2000).map(|_| [(); 3].map(|()| ty.random(&mut rng))).collect();
        exact.add("nextafter(x, y)", ([ty; 3], ty), &inputs, |[x, y, _]| {
            let (from, to) = (ty.real(x), ty.real(y));
            let neighbours = [x.wrapping_add(1), x.wrapping_sub(1), 1, ty.sign_bit() | 1].map(|bits| bits & ty.mask());
            let onward =
                neighbours.into_iter().filter(|&bits| ty.real(bits).partial_cmp(&from) == to.partial_cmp(&from));
            let distance = |bits: &u64| (ty.real(*bits) - from.clamp(-f64::MAX, f64::MAX)).abs();
            match from.partial_cmp(&to) {
                None => Some(ty.near(f64::NAN)),
                Some(order) if order.is_eq() => Some(y),
                Some(_) => onward.min_by(|a, b| distance(a).total_cmp(&distance(b))),
            }
        });
        exact.add("fract(x, &t)", ([ty; 3], ty), &inputs, |[x, ..]| match ty.real(x) {
            value if value.is_nan() => Some(x),
            value if value == 0.0 || value.is_infinite() => Some(x & ty.sign_bit()),
            value => Some(ty.near(value - value.floor()).min(ty.near(1.0) - 1)),
        });
        exact.add("isnormal(x)", ([ty; 3], I32), &inputs, |[x, ..]| {
            Some((ty.real(x).is_finite() && ty.real(x).abs() >= ty.real(1 << ty.fraction_bits())).into())
        });
    }
    exact.check(&NATIVE);
}

#[test]
fn results_that_programs_expect_to_be_whole_are() {
    let whole: [(&str, [f64; 2], f64); 10] = [
        ("pow(x, y)", [-2.0, 3.0], -8.0),
        ("pow(x, y)", [10.0, 7.0], 1e7),
        ("pow(x, y)", [81.0, 0.5], 9.0),
        ("cbrt(x)", [343.0, 0.0], 7.0),
        ("tanh(x)", [100.0, 0.0], 1.0),
        ("log2(x)", [1024.0, 0.0], 10.0),
        ("log10(x)", [1000.0, 0.0], 3.0),
        ("exp2(x)", [20.0, 0.0], 1_048_576.0),
        ("tgamma(x)", [6.0, 0.0], 120.0),
        ("atan2pi(x, y)", [f64::INFINITY, f64::NEG_INFINITY], 0.75),
    ];
    let mut exact = Exact::default();
    // In emulated doubles, lavapipe would take minutes to compile these.
    let types: &[Scalar] = if NATIVE.device().capabilities().f64 { &[F32, F64] } else { &[F32] };
    for &ty in types {
        for (expression, [x, y], value) in whole {
            exact.add(expression, ([ty; 3], ty), &[[ty.near(x), ty.near(y), 0]], |_| Some(ty.near(value)));
        }
    }
    exact.check(&NATIVE);
}

#[test]
fn native_and_relaxed_functions_are_close() {
    type Reference = fn(f64, f64) -> f64;
    let functions: [(&str, Reference); 19] = [
        ("native_exp(x)", |x, _| x.exp()),
        ("native_exp10(x)", |x, _| 10_f64.powf(x)),
        ("native_log(x)", |x, _| x.ln()),
        ("native_log10(x)", |x, _| x.log10()),
        ("native_powr(x, y)", f64::powf),
        ("native_tan(x)", |x, _| x.tan()),
        ("native_rsqrt(x)", |x, _| 1.0 / x.sqrt()),
        ("native_divide(x, y)", |x, y| x / y),
        ("half_recip(x)", |x, _| 1.0 / x),
        ("half_sin(x)", |x, _| x.sin()),
        ("half_exp2(x)", |x, _| x.exp2()),
        ("half_log2(x)", |x, _| x.log2()),
        ("length((float2)(x, y))", f64::hypot),
        ("cos(x)", |x, _| x.cos()),
        ("sincos(x, &t)", |x, _| x.sin()),
        ("sincos(x, &t), t", |x, _| x.cos()),
        ("pow(-x, rint(4 * y))", |x, y| (-x).powf((4.0 * y).round_ties_even())),
        ("lgamma(-x - 2)", |x, _| libm::lgamma((-x as f32 - 2.0).into())),
        ("smoothstep(0.0f, 2.0f, mix(x, y, 0.5f))", |x, y| (x + y).powi(2) / 16.0 * (3.0 - (x + y) / 2.0)),
    ];
    let mut rng = Rng::with_seed(6);
    let inputs: Vec<_> = (0..500).map(|_| [(); 3].map(|()| F32.near(0.1 + 1.2 * rng.f64()))).collect();
    let sweep = |name: &str| Sweep { expression: name.into(), operands: [F32; 3], result: F32, inputs: inputs.clone() };
    let sweeps = functions.map(|(expression, _)| sweep(expression));
    for options in ["", "-cl-fast-relaxed-math"] {
        for (((_, reference), sweep), results) in functions.iter().zip(&sweeps).zip(evaluate(&NATIVE, options, &sweeps))
        {
            for (&input, got) in inputs.iter().zip(results) {
                let (got, expected) = (F32.real(got), reference(F32.real(input[0]), F32.real(input[1])));
                let close = (got - expected).abs() <= expected.abs().max(1.0) / 2048.0;
                assert!(close, "{} {options}: {got}, not {expected}", sweep.describe(input));
            }
        }
    }
}
