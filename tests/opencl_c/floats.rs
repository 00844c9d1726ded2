//! Float arithmetic keeps the source's order, whatever the driver would like to rewrite.

use std::fmt::Write;

use wgcl::{Queue, f16};

use crate::{kernel, minimal_queue, queue};

/// The values of `expressions` over `T a, b, c, d`, which are known only at run time.
fn evaluate<T: bytemuck::Pod>(queue: &Queue, preamble: &str, inputs: [T; 4], expressions: &[&str]) -> Vec<T> {
    let ty = if size_of::<T>() == 4 { "float" } else { "double" };
    let mut source = format!("#pragma OPENCL EXTENSION cl_khr_fp64 : enable\ntypedef {ty} T;\n{preamble}\n");
    source += "kernel void evaluate(global const T *in, global T *out, int one) {\n";
    source += "T a = in[0], b = in[1], c = in[2], d = in[3];\n";
    for (position, expression) in expressions.iter().enumerate() {
        let _ = writeln!(source, "out[{position}] = {expression};");
    }
    let (inputs, results) = (queue.upload(&inputs).unwrap(), queue.context().buffer(expressions.len()).unwrap());
    queue.launch(&kernel(queue, &(source + "}")), 1, (&inputs, &results, 1i32)).unwrap();
    queue.read(&results).unwrap()
}

fn assert_values(preamble: &str, inputs: [f32; 4], cases: &[(&str, f32)]) {
    let expressions: Vec<&str> = cases.iter().map(|case| case.0).collect();
    for (&(expression, expected), actual) in cases.iter().zip(evaluate(&queue(), preamble, inputs, &expressions)) {
        let agrees = actual.to_bits() == expected.to_bits() || (actual.is_nan() && expected.is_nan());
        assert!(agrees, "{expression} is {actual:e}, not {expected:e}");
    }
}

#[test]
fn rounding_errors_survive() {
    let preamble = "
        T two_sum_error(T x, T y) { T s = x + y, v = s - x; return (x - (s - v)) + (y - v); }
        T through_memory(T x, T y, int i) { T t[3] = {0}; t[i] = x + y; return t[i] - x; }
        T through_a_branch(T x, T y, int i) { T s = y; for (int k = 0; k < i; k++) s += x; return s - x; }
        T kahan(T first, T term, int n) {
            T sum = first, lost = 0;
            for (int i = 0; i < n; i++) { T y = term - lost, t = sum + y; lost = (t - sum) - y; sum = t; }
            return sum;
        }";
    let cases = [
        ("two_sum_error(a, b)", 1e-10),
        ("(a + b) - a", 0.0),
        ("(a + 1) - a", 0.0),
        ("-(a + b) + a", 0.0),
        ("mad(a + b, -1, a)", 0.0),
        ("(c + 12582912) - 12582912", 3.0),
        ("c + 1e8f + -1e8f", 0.0),
        ("(a + c) - ((a + c) + b)", 0.0),
        ("(a + c) + (b - (a + c))", 0.0),
        ("(a + c) + (b - a)", 0.0),
        ("(c - a) + (a + c)", 0.0),
        ("a + b == a", 1.0),
        ("a + 1 > a", 0.0),
        ("through_memory(a, b, one)", 0.0),
        ("through_a_branch(a, b, one)", 0.0),
        ("kahan(16777216, 1, 100 * one)", 16777316.0),
        ("a * 1e30f * 1e-30f", f32::INFINITY),
        ("a * d / d", f32::INFINITY),
        ("d * a * b", f32::INFINITY),
    ];
    assert_values(preamble, [1e10, 1e-10, 2.75, 1e30], &cases);
}

#[test]
fn special_values_are_not_assumed_away() {
    let cases = [
        ("a * 0", f32::NAN),
        ("b * 0", f32::NAN),
        ("c * 0", -0.0),
        ("d + 0", 0.0),
        ("0 - -d", 0.0),
        ("(T)(int)(c / 4)", 0.0),
        ("through_memory(d, 1 - one)", 0.0),
        ("(T)through_a_call(d)", 0.0),
        ("a - a", f32::NAN),
        ("b - b", f32::NAN),
        ("b / b", f32::NAN),
        ("mad(b, 0, c)", f32::NAN),
        ("c / 0", f32::NEG_INFINITY),
        ("a != a", 1.0),
        ("a == a", 0.0),
        ("a != c", 1.0),
        ("!(a < c)", 1.0),
        ("a >= c", 0.0),
        ("b == INFINITY", 1.0),
        ("native_log2(0.0f) < -1e30f", 1.0),
    ];
    let preamble = "
        T through_memory(T x, int i) { int t[2]; t[1 - i] = 1; t[0] = x; return t[0]; }
        int through_a_call(T x) { for (int i = 0; i < 20; i++) x = floor(x) * 0.5f; return x; }";
    assert_values(preamble, [f32::NAN, f32::INFINITY, -2.0, -0.0], &cases);
}

/// A random expression of `operators`, and its value in single and in double precision.
fn expression(rng: &mut fastrand::Rng, inputs: [f32; 4], operators: &[char], depth: u32) -> (String, f32, f64) {
    if depth == 0 {
        let (position, constant) = (rng.usize(..4), [3.0, 0.1, 4097.0, 1e7][rng.usize(..4)]);
        let (text, value) = if rng.u8(..4) == 0 {
            (format!("(T){constant:?}f"), constant)
        } else {
            ("abcd"[position..=position].into(), inputs[position])
        };
        return (text, value, value.into());
    }
    let [(x, single_x, double_x), (y, single_y, double_y)] =
        [depth - 1, rng.u32(..depth)].map(|depth| expression(rng, inputs, operators, depth));
    let operator = operators[rng.usize(..operators.len())];
    let (single, double) = match operator {
        '+' => (single_x + single_y, double_x + double_y),
        '-' => (single_x - single_y, double_x - double_y),
        _ => (single_x * single_y, double_x * double_y),
    };
    (format!("({x} {operator} {y})"), single, double)
}

#[test]
fn random_expressions_round_as_written() {
    let mut rng = fastrand::Rng::with_seed(7);
    let inputs = [1.2345678, -98765.43, 3.0000002e-3, 7654321.5];
    // A product may fuse into a sum unless the source forbids it.
    for (preamble, operators) in
        [("", &['+', '-'][..]), ("", &['*']), ("#pragma OPENCL FP_CONTRACT OFF", &['+', '-', '*'])]
    {
        let cases: Vec<_> = (0..100).map(|_| expression(&mut rng, inputs, operators, 3)).collect();
        let texts: Vec<&str> = cases.iter().map(|case| &*case.0).collect();
        let singles = evaluate(&queue(), preamble, inputs, &texts);
        let doubles = evaluate(&queue(), preamble, inputs.map(f64::from), &texts);
        for (((text, single, double), our_single), our_double) in cases.iter().zip(singles).zip(doubles) {
            assert!(our_single == *single || !single.is_finite(), "{text} is {our_single:e}, not {single:e}");
            assert_eq!(our_double, *double, "{text}");
        }
    }
}

#[test]
fn doubles_divide_exactly_and_narrow_only_where_nothing_changes() {
    let expressions =
        ["a / 49", "(float)((float)b * 0.1)", "(float)((float)b * 0.5)", "(float)b < 9.000000000001", "(T)(float)c"];
    let expected = [1.0, f64::from((9.0f64 * 0.1) as f32), 4.5, 1.0, f64::from(0.1f32)];
    for queue in [queue(), minimal_queue()] {
        assert_eq!(evaluate(&queue, "", [49.0, 9.0, 0.1, 0.0], &expressions), expected);
    }
}

#[test]
fn large_doubles_round_to_whole_numbers_and_small_ones_keep_their_signs() {
    let expressions = ["floor(a)", "ceil(a)", "trunc(-a)", "rint(a)", "trunc(b)", "rint(b)", "ceil(b)"];
    let expected = [134_217_727.0, 134_217_728.0, -134_217_727.0, 134_217_728.0, -0.0, -0.0, -0.0];
    let values = evaluate(&queue(), "", [134_217_727.75, -0.25, 0.0, 0.0], &expressions);
    assert_eq!(values.into_iter().map(f64::to_bits).collect::<Vec<_>>(), expected.map(f64::to_bits));
}

/// FXC refuses these where it sees the negations, so CI gives it their shaders.
#[test]
fn negated_floats_can_be_masked_and_swapped() {
    let cases = [
        ("copysign(-a, b)", -2.0),
        ("copysign(a, -b)", 2.0),
        ("copysign(a, b * -1)", 2.0),
        ("as_float((as_uint(fabs(b)) & 0xFFFFFF00) | (as_uint(a) & 0xFF))", 3.0),
        ("c == 0 ? -a : a", -2.0),
        ("c == 0 ? a : -a", 2.0),
        ("rint(tgamma(a + 3))", 24.0),
    ];
    assert_values("", [2.0, -3.0, 0.0, 0.0], &cases);
}

#[test]
fn tiny_products_stay_accurate_where_subnormals_are_flushed() {
    let x = f32::from_bits(0x05A6_3C36);
    let expected = (f64::from(x) * std::f64::consts::PI) as f32;
    for value in evaluate(&minimal_queue(), "", [x; 4], &["sinpi(a)", "tanpi(a)"]) {
        assert!(value.to_bits().abs_diff(expected.to_bits()) <= 4, "{value}");
    }
}

#[test]
fn halves_round_after_each_operation() {
    let preamble = "#pragma OPENCL EXTENSION cl_khr_fp16 : enable\n#define H(x) ((half)(x))";
    let cases = [
        ("H(a) + H(b) - H(a)", 0.0),
        ("H(c) * H(c)", f16::from_f32(f16::from_f32(0.1).to_f32().powi(2)).to_f32()),
        ("H(a) * H(a) * H(c)", f32::INFINITY),
        ("H(b) / H(d)", f16::from_f32(-1.0 / 3.0).to_f32()),
        ("(int)-H(d) + (H(d) < H(c))", 4.0),
        ("as_ushort(H(one) * H(d))", 0xC200 as f32),
        ("H(2049 * one)", 2048.0),
    ];
    for queue in [queue(), minimal_queue()] {
        let values = evaluate(&queue, preamble, [2048.0, 1.0, 0.1, -3.0], &cases.map(|case| case.0));
        assert_eq!(values, cases.map(|case| case.1));
    }
}
