//! `convert_TYPE` between all number types, with saturation and each rounding mode.

use fastrand::Rng;
use wgcl::translate::signature::Scalar::{self, *};

use crate::numbers::{INTEGERS, Number, REALS};
use crate::sweep::{EMULATED, Exact, NATIVE, effort};

#[derive(Clone, Copy)]
pub enum Mode {
    Nearest,
    Zero,
    Up,
    Down,
}

const MODES: [(&str, Mode); 4] =
    [("_rte", Mode::Nearest), ("_rtz", Mode::Zero), ("_rtp", Mode::Up), ("_rtn", Mode::Down)];

/// The bits of `head + tail` rounded to `ty`. It finds the two neighbours by bisection, and picks one.
pub fn round(ty: Scalar, (head, tail): (f64, f64), mode: Mode) -> u64 {
    if !head.is_finite() {
        return ty.near(head);
    }
    let negative = head.is_sign_negative();
    let (head, tail) = if negative { (-head, -tail) } else { (head, tail) };
    let infinity = ty.near(f64::INFINITY);
    let excess = |bits: u64| (head - ty.real(bits).min(2_f64.powi(ty.max_exponent() + 1))) + tail;
    let (mut below, mut above) = (0, infinity);
    while above - below > 1 {
        let middle = below.midpoint(above);
        *(if excess(middle) >= 0.0 { &mut below } else { &mut above }) = middle;
    }
    let away = match mode {
        _ if excess(below) == 0.0 => false,
        Mode::Nearest => excess(below) > -excess(above) || (excess(below) == -excess(above) && below % 2 == 1),
        Mode::Zero => false,
        Mode::Up => !negative,
        Mode::Down => negative,
    };
    (if away { above } else { below }) | if negative { ty.sign_bit() } else { 0 }
}

/// The result of a conversion, where OpenCL defines one.
fn convert(from: Scalar, to: Scalar, saturate: bool, mode: Mode, bits: u64) -> Option<u64> {
    let (real, (least, greatest)) = (from.real(bits), to.range());
    let whole = match mode {
        _ if !from.is_float() => from.integer(bits),
        Mode::Nearest => real.round_ties_even() as i128,
        Mode::Zero => real as i128,
        Mode::Up => real.ceil() as i128,
        Mode::Down => real.floor() as i128,
    };
    Some(match (from.is_float(), to.is_float()) {
        (true, true) => round(to, (real, 0.0), mode),
        (false, true) => round(to, (whole as f64, (whole - whole as f64 as i128) as f64), mode),
        _ if saturate => whole.clamp(least, greatest) as u64,
        (true, false) if real.is_nan() || !(least..=greatest).contains(&whole) => return None,
        _ => whole as u64,
    })
}

fn sweeps(involved: impl Fn(Scalar, Scalar) -> bool) -> Exact {
    let (mut exact, mut rng) = (Exact::default(), Rng::with_seed(3));
    let types = || INTEGERS.into_iter().chain(REALS);
    for from in types() {
        let inputs: Vec<_> = (0..400 * effort()).map(|_| [from.random(&mut rng), 0, 0]).collect();
        for to in types().filter(|&to| to != from && involved(from, to)) {
            let mut add = |suffix: &str, saturate: bool, mode: Mode| {
                let expression = format!("convert_{}{}{suffix}(x)", to.name(), if saturate { "_sat" } else { "" });
                exact.add(&expression, ([from; 3], to), &inputs, |[x, ..]| convert(from, to, saturate, mode, x));
            };
            add("", false, if to.is_float() { Mode::Nearest } else { Mode::Zero });
            match (from.is_float(), to.is_float()) {
                (false, false) => add("", true, Mode::Zero),
                (true, false) => MODES.into_iter().for_each(|(suffix, mode)| add(suffix, true, mode)),
                (_, true) => MODES[1..].iter().for_each(|&(suffix, mode)| add(suffix, false, mode)),
            }
        }
    }
    exact
}

#[test]
fn every_conversion_is_exact() {
    sweeps(|_, _| true).check(&NATIVE);
}

#[test]
fn conversions_of_emulated_types_are_exact() {
    let wide = |ty: Scalar| ty.bytes() >= 4 || ty == F16;
    sweeps(|from, to| wide(from) && wide(to) && (from.is_float() || to.is_float())).check(&EMULATED);
}
