{# `Value` as a `Real`. #}
alias Value = Real;

fn from_real(a: Real) -> Value { return a; }
fn real_part(a: Value) -> Real { return a; }
fn imaginary_part(a: Value) -> Real { return real_zero(); }
fn add(a: Value, b: Value) -> Value { return real_add(a, b); }
fn neg(a: Value) -> Value { return real_neg(a); }
fn conj(a: Value) -> Value { return a; }
fn conj_if(a: Value, condition: bool) -> Value { return a; }
fn scale(factor: Real, a: Value) -> Value { return real_mul(factor, a); }
fn mul(a: Value, b: Value) -> Value { return real_mul(a, b); }
fn weigh(factor: Value, a: Value) -> Value { return real_mul(factor, a); }
fn mul_add(a: Value, b: Value, c: Value) -> Value { return real_mul_add(a, b, c); }
fn div(a: Value, b: Value) -> Value { return real_div(a, b); }
fn is_zero(a: Value) -> bool { return real_is_zero(a); }
fn magnitude(a: Value) -> Real { return real_abs(a); }
fn choose(if_false: Value, if_true: Value, condition: bool) -> Value {
    return real_choose(if_false, if_true, condition);
}
fn add_square(a: Value, sum: Real) -> Real { return real_mul_add(a, a, sum); }
