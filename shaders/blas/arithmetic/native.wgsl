{# The operations on a `Real` that the device computes with itself. #}
fn real_constant(a: f32) -> Real { return Real(a); }
fn real_add(a: Real, b: Real) -> Real { return a + b; }
fn real_mul(a: Real, b: Real) -> Real { return a * b; }
fn real_mul_add(a: Real, b: Real, c: Real) -> Real { return fma(a, b, c); }
fn real_div(a: Real, b: Real) -> Real { return a / b; }
fn real_sqrt(a: Real) -> Real { return sqrt(a); }
fn real_neg(a: Real) -> Real { return -a; }
fn real_abs(a: Real) -> Real { return abs(a); }
fn real_less(a: Real, b: Real) -> bool { return a < b; }
fn real_choose(if_false: Real, if_true: Real, condition: bool) -> Real { return select(if_false, if_true, condition); }
