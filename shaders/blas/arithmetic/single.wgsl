{# `Real` as f32. Tests for zero and NaN look at the bits, which no optimiser may assume anything about. #}
alias Real = f32;
const REAL_BIAS = 127u;

{% include "arithmetic/native.wgsl" %}
fn real_is_zero(a: Real) -> bool { return (bitcast<u32>(a) << 1u) == 0u; }
fn real_is_nan(a: Real) -> bool { return (bitcast<u32>(a) & 0x7fffffffu) > 0x7f800000u; }
fn real_exponent(a: Real) -> u32 { return (bitcast<u32>(a) >> 23u) & 0xffu; }
fn real_power_of_two(exponent: u32) -> Real { return bitcast<f32>(exponent << 23u); }
{% if type.is_complex %}
fn value_from_parts(parts: vec2<f32>) -> Value { return Value(parts.x, parts.y); }
{% elif device.f16 %}
fn half_pair_bits(low: f32, high: f32) -> u32 { return bitcast<u32>(vec2<f16>(vec2(low, high))); }
{% else %}
// pack2x16float truncates on some devices.
fn half_pair_bits(low: f32, high: f32) -> u32 { return f16_bits_from_f32(low) | (f16_bits_from_f32(high) << 16u); }
{% endif %}
