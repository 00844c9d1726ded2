//! Floating-point arithmetic that is done on integers agrees with the CPU bit for bit, subnormals included.

use fastrand::Rng;
use wgcl::translate::signature::Scalar::{self, *};

use crate::conversions::{Mode, round};
use crate::numbers::Number;
use crate::sweep::{EMULATED, Exact, NATIVE, effort};

/// Operands that are often related, so that sums and multiply-adds cancel, and quotients and roots are nearly exact.
fn operands(ty: Scalar) -> Vec<[u64; 3]> {
    let mut rng = Rng::with_seed(1);
    let triple = |_| {
        let [x, y, z] = [(); 3].map(|()| ty.random(&mut rng));
        let (a, b, kind) = (ty.real(x), ty.real(y), rng.u8(..8));
        let mut beside = |value: f64| ty.near(value).wrapping_add_signed(rng.i64(-2..=2)) & ty.mask();
        match kind {
            0 => [x, beside(-a), z],
            1 => [x, y, beside(-a * b)],
            2 => [beside(a * b), y, z],
            3 => [beside(a * a), y, z],
            4 => [x, beside(a * 0.5_f64.powi((z % 70) as i32)), z],
            5 => [x, y, beside(-a * b * 2_f64.powi((z % 240) as i32 - 120))],
            _ => [x, y, z],
        }
    };
    (0..50_000 * effort()).map(triple).collect()
}

type Operation = (&'static str, fn(f64, f64, f64) -> f64);

const ARITHMETIC: [Operation; 14] = [
    ("x + y", |x, y, _| x + y),
    ("x - y", |x, y, _| x - y),
    ("x * y", |x, y, _| x * y),
    ("x / y", |x, y, _| x / y),
    ("fma(x, y, z)", f64::mul_add),
    ("sqrt(x)", |x, _, _| x.sqrt()),
    ("floor(x)", |x, _, _| x.floor()),
    ("ceil(x)", |x, _, _| x.ceil()),
    ("trunc(x)", |x, _, _| x.trunc()),
    ("rint(x)", |x, _, _| x.round_ties_even()),
    ("x < y", |x, y, _| (x < y).into()),
    ("x >= y", |x, y, _| (x >= y).into()),
    ("x == y", |x, y, _| (x == y).into()),
    ("x != y", |x, y, _| (x != y).into()),
];

#[test]
fn double_arithmetic_matches_the_cpu() {
    let (mut exact, inputs) = (Exact::default(), operands(F64));
    for (expression, operation) in ARITHMETIC {
        exact.add(expression, ([F64; 3], F64), &inputs, |input| {
            let [x, y, z] = input.map(f64::from_bits);
            Some(operation(x, y, z).to_bits())
        });
    }
    exact.check(&EMULATED);
}

#[test]
fn fma_rounds_once_whether_or_not_the_device_fuses() {
    let mut exact = Exact::default();
    exact.add("fma(x, y, z)", ([F64; 3], F64), &operands(F64), |input| {
        let [x, y, z] = input.map(f64::from_bits);
        Some(x.mul_add(y, z).to_bits())
    });
    exact.add("fma(x, y, z)", ([F32; 3], F32), &operands(F32), |input| {
        let [x, y, z] = input.map(|bits| f32::from_bits(bits as u32));
        Some(x.mul_add(y, z).to_bits().into())
    });
    // In double, the sum of halves is inexact only where one term is far too small to matter.
    exact.add("fma(x, y, z)", ([F16; 3], F16), &operands(F16), |input| {
        let [x, y, z] = input.map(|bits| F16.real(bits));
        Some(round(F16, (x.mul_add(y, z), 0.0), Mode::Nearest))
    });
    exact.check(&NATIVE);
    exact.check(&EMULATED);
}
