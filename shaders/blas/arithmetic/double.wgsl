{# `Real` as f64: the device's own, or IEEE arithmetic on integers from the prelude. #}
{% if device.f64 %}
enable wgpu_f64;
alias Real = f64;

{% include "arithmetic/native.wgsl" %}
fn real_from_bits(bits: vec2<u32>) -> Real { return bitcast<f64>(u64(bits.x) | (u64(bits.y) << 32u)); }
fn real_bits(a: Real) -> vec2<u32> { return vec2(u32(bitcast<u64>(a)), u32(bitcast<u64>(a) >> 32u)); }
{% else %}
alias Real = F64;

fn real_constant(a: f32) -> Real { return f64_from_f32(a); }
fn real_add(a: Real, b: Real) -> Real { return f64_add(a, b); }
fn real_mul(a: Real, b: Real) -> Real { return f64_mul(a, b); }
fn real_mul_add(a: Real, b: Real, c: Real) -> Real { return f64_fma(a, b, c); }
fn real_div(a: Real, b: Real) -> Real { return f64_div(a, b); }
fn real_sqrt(a: Real) -> Real { return f64_sqrt(a); }
fn real_neg(a: Real) -> Real { return f64_neg(a); }
fn real_abs(a: Real) -> Real { return f64_abs(a); }
fn real_less(a: Real, b: Real) -> bool { return f64_lt(a, b); }
fn real_choose(if_false: Real, if_true: Real, condition: bool) -> Real {
    return f64_select(if_false, if_true, condition);
}
fn real_from_bits(bits: vec2<u32>) -> Real { return F64(bits.x, bits.y); }
fn real_bits(a: Real) -> vec2<u32> { return vec2(a.low, a.high); }
{% endif %}
const REAL_BIAS = 1023u;

fn real_is_zero(a: Real) -> bool { return (real_bits(a).x | (real_bits(a).y << 1u)) == 0u; }
fn real_is_nan(a: Real) -> bool { return ((real_bits(a).y & 0x7fffffffu) | min(real_bits(a).x, 1u)) > 0x7ff00000u; }
fn real_exponent(a: Real) -> u32 { return (real_bits(a).y >> 20u) & 0x7ffu; }
fn real_power_of_two(exponent: u32) -> Real { return real_from_bits(vec2(0u, exponent << 20u)); }
{% if type.is_complex %}
fn value_from_bits(bits: vec4<u32>) -> Value { return Value(real_from_bits(bits.xy), real_from_bits(bits.zw)); }
{% endif %}
