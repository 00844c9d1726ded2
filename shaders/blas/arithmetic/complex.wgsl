{# `Value` as a pair of `Real`s. It is a struct because `a * b` on a vec2 would validate and be wrong. #}
struct Value {
    re: Real,
    im: Real,
}

fn from_real(a: Real) -> Value { return Value(a, real_zero()); }
fn real_part(a: Value) -> Real { return a.re; }
fn imaginary_part(a: Value) -> Real { return a.im; }
fn add(a: Value, b: Value) -> Value { return Value(real_add(a.re, b.re), real_add(a.im, b.im)); }
fn neg(a: Value) -> Value { return Value(real_neg(a.re), real_neg(a.im)); }
fn conj(a: Value) -> Value { return Value(a.re, real_neg(a.im)); }
fn conj_if(a: Value, condition: bool) -> Value { return Value(a.re, real_choose(a.im, real_neg(a.im), condition)); }
fn scale(factor: Real, a: Value) -> Value { return Value(real_mul(factor, a.re), real_mul(factor, a.im)); }
fn is_zero(a: Value) -> bool { return real_is_zero(a.re) & real_is_zero(a.im); }
fn magnitude(a: Value) -> Real { return real_add(real_abs(a.re), real_abs(a.im)); }
fn add_square(a: Value, sum: Real) -> Real { return real_mul_add(a.im, a.im, real_mul_add(a.re, a.re, sum)); }

fn choose(if_false: Value, if_true: Value, condition: bool) -> Value {
    return Value(real_choose(if_false.re, if_true.re, condition), real_choose(if_false.im, if_true.im, condition));
}

fn mul(a: Value, b: Value) -> Value {
    let partial = scale(a.re, b);
    return Value(real_mul_add(real_neg(a.im), b.im, partial.re), real_mul_add(a.im, b.re, partial.im));
}

// A real factor, such as a beta of 1, must not turn one infinite part into two NaNs.
fn weigh(factor: Value, a: Value) -> Value {
    return choose(mul(factor, a), scale(factor.re, a), real_is_zero(factor.im));
}

fn mul_add(a: Value, b: Value, c: Value) -> Value {
    let partial = Value(real_mul_add(a.re, b.re, c.re), real_mul_add(a.re, b.im, c.im));
    return Value(real_mul_add(real_neg(a.im), b.im, partial.re), real_mul_add(a.im, b.re, partial.im));
}

// Smith's method: dividing through by the larger part of b keeps |b|^2 from overflowing or underflowing.
fn div(a: Value, b: Value) -> Value {
    let turn = real_less(real_abs(b.re), real_abs(b.im));
    let top = choose(a, Value(a.im, real_neg(a.re)), turn);
    let bottom = choose(b, Value(b.im, real_neg(b.re)), turn);
    let ratio = real_div(bottom.im, bottom.re);
    let size = real_mul_add(ratio, bottom.im, bottom.re);
    let product = Value(real_mul_add(ratio, top.im, top.re), real_mul_add(real_neg(ratio), top.re, top.im));
    return Value(real_div(product.re, size), real_div(product.im, size));
}
