//! The integer functions and the 64-bit operators, against arithmetic on 128 bits.

use fastrand::Rng;
use wgcl::translate::signature::Scalar::{self, *};

use crate::numbers::{INTEGERS, Number};
use crate::sweep::{EMULATED, Exact, NATIVE, effort};

type Operation = (&'static str, fn(Scalar, [i128; 3]) -> Option<i128>);

fn saturate(ty: Scalar, value: i128) -> Option<i128> {
    Some(value.clamp(ty.range().0, ty.range().1))
}

fn pattern(ty: Scalar, value: i128) -> u64 {
    value as u64 & ty.mask()
}

const FUNCTIONS: [Operation; 19] = [
    ("abs(x)", |_, [x, ..]| Some(x.abs())),
    ("abs_diff(x, y)", |_, [x, y, _]| Some((x - y).abs())),
    ("add_sat(x, y)", |ty, [x, y, _]| saturate(ty, x + y)),
    ("sub_sat(x, y)", |ty, [x, y, _]| saturate(ty, x - y)),
    ("hadd(x, y)", |_, [x, y, _]| Some((x + y) >> 1)),
    ("rhadd(x, y)", |_, [x, y, _]| Some((x + y + 1) >> 1)),
    ("clamp(x, y, z)", |_, [x, y, z]| (y <= z).then(|| x.clamp(y, z))),
    ("min(x, y)", |_, [x, y, _]| Some(x.min(y))),
    ("max(x, y)", |_, [x, y, _]| Some(x.max(y))),
    ("clz(x)", |ty, [x, ..]| Some((pattern(ty, x).leading_zeros() + ty.width() - 64).into())),
    ("ctz(x)", |ty, [x, ..]| Some(x.trailing_zeros().min(ty.width()).into())),
    ("popcount(x)", |ty, [x, ..]| Some(pattern(ty, x).count_ones().into())),
    ("mul_hi(x, y)", |ty, [x, y, _]| Some(x.wrapping_mul(y) >> ty.width())),
    ("mad_hi(x, y, z)", |ty, [x, y, z]| Some((x.wrapping_mul(y) >> ty.width()) + z)),
    ("mad_sat(x, y, z)", |ty, [x, y, z]| saturate(ty, x.saturating_mul(y).saturating_add(z))),
    ("rotate(x, y)", |ty, [x, y, _]| {
        let shifted = u128::from(pattern(ty, x)) << y.rem_euclid(ty.width().into());
        Some((shifted | shifted >> ty.width()) as i128)
    }),
    ("bitselect(x, y, z)", |_, [x, y, z]| Some((x & !z) | (y & z))),
    ("select(x, y, z)", |_, [x, y, z]| Some(if z == 0 { x } else { y })),
    ("any(x)", |ty, [x, ..]| Some((pattern(ty, x) >= ty.sign_bit()).into())),
];

/// `value`, unless computing it overflows a signed type, which C leaves undefined.
fn defined(ty: Scalar, value: i128) -> Option<i128> {
    (ty == U64 || saturate(ty, value) == Some(value)).then_some(value)
}

const OPERATORS: [Operation; 9] = [
    ("x + y", |ty, [x, y, _]| defined(ty, x + y)),
    ("x - y", |ty, [x, y, _]| defined(ty, x - y)),
    ("x * y", |ty, [x, y, _]| defined(ty, x.wrapping_mul(y))),
    ("x / y", |ty, [x, y, _]| defined(ty, x.checked_div(y)?)),
    ("x % y", |ty, [x, y, _]| defined(ty, x.checked_div(y)?).map(|_| x % y)),
    ("x << y", |_, [x, y, _]| Some(x << (y & 63))),
    ("x >> y", |_, [x, y, _]| Some(x >> (y & 63))),
    ("x < y", |_, [x, y, _]| Some((x < y).into())),
    ("x >= y", |_, [x, y, _]| Some((x >= y).into())),
];

fn sweeps(types: &[Scalar], operations: &[Operation], count: usize) -> Exact {
    let (mut exact, mut rng) = (Exact::default(), Rng::with_seed(2));
    for &ty in types {
        let inputs: Vec<_> = (0..count * effort()).map(|_| [(); 3].map(|()| ty.random(&mut rng))).collect();
        for (expression, operation) in operations {
            let reference = |input: [u64; 3]| Some(operation(ty, input.map(|bits| ty.integer(bits)))? as u64);
            exact.add(expression, ([ty; 3], ty), &inputs, reference);
        }
    }
    exact
}

#[test]
fn functions_are_exact_in_every_type() {
    sweeps(&INTEGERS, &FUNCTIONS, 2000).check(&NATIVE);
}

#[test]
fn longs_match_the_cpu_whether_or_not_they_are_emulated() {
    sweeps(&[I64, U64], &FUNCTIONS, 2000).check(&EMULATED);
    let operators = sweeps(&[I64, U64], &OPERATORS, 30_000);
    operators.check(&EMULATED);
    operators.check(&NATIVE);
}
