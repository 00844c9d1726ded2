{# What every BLAS shader starts with, after any directives of its own: the arithmetic of its `element` type.

   Real:  real_zero real_one real_constant(f32) real_add real_sub real_mul real_mul_add real_div real_sqrt real_neg
          real_abs real_less real_is_zero real_is_nan real_choose(if_false, if_true, condition)
          real_exponent (the biased exponent field), real_power_of_two (from such a field)
   Value: zero one add sub mul mul_add(a, b, c) div neg conj conj_if is_zero scale(Real, Value) from_real real_part
          imaginary_part magnitude (|re| + |im|) add_square (|a|^2 + sum)
          choose(if_false, if_true, condition) weigh(factor, a) combine
   LANES: the elements in a pack, which is 16 bytes of an operand whose type is `element`. A pack's array has no alias,
          since naga writes an aliased array and a plain one as different SPIR-V types

   Cores use these and never an operator, so they need not know which type they have. Conditions are joined with
   & and |, since && and || become branches, which keep loads from overlapping. #}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% if device.f16 %}
enable f16;
{% endif %}
{% for file in type.arithmetic %}
{% include "arithmetic/" ~ file ~ ".wgsl" %}
{% endfor %}

const LANES = {{ type.lanes }}u;

fn zero() -> Value { return from_real(real_zero()); }
fn one() -> Value { return from_real(real_one()); }
fn sub(a: Value, b: Value) -> Value { return add(a, neg(b)); }
fn real_sub(a: Real, b: Real) -> Real { return real_add(a, real_neg(b)); }
fn real_zero() -> Real { return Real(); }
fn real_one() -> Real { return real_constant(1.0); }

// alpha a + beta b, in which a factor of zero hides whatever it multiplies, NaN included.
fn combine(alpha: Value, a: Value, beta: Value, b: Value) -> Value {
    let second = choose(weigh(beta, b), zero(), is_zero(beta));
    return choose(mul_add(alpha, a, second), second, is_zero(alpha));
}

// Two words or four, to and from the types in which they are bound.
{% if device.long_words %}
fn loaded_pair(long: u64) -> vec2<u32> { return vec2(u32(long), u32(long >> 32u)); }
fn loaded_pack(longs: vec2<u64>) -> vec4<u32> { return vec4(loaded_pair(longs.x), loaded_pair(longs.y)); }
fn stored_pair(words: vec2<u32>) -> u64 { return u64(words.x) | (u64(words.y) << 32u); }
fn stored_pack(words: vec4<u32>) -> vec2<u64> { return vec2(stored_pair(words.xy), stored_pair(words.zw)); }
{% else %}
fn loaded_pair(words: vec2<u32>) -> vec2<u32> { return words; }
fn loaded_pack(words: vec4<u32>) -> vec4<u32> { return words; }
fn stored_pair(words: vec2<u32>) -> vec2<u32> { return words; }
fn stored_pack(words: vec4<u32>) -> vec4<u32> { return words; }
{% endif %}

// Beyond every diagonal of a window, but near enough that an index can be added to it.
const FAR: i32 = 0x3fffffff;

// The bits of an operand's flags.
const CONJUGATED = 1u;
const CONJUGATED_MIRROR = 2u;
const UNIT_DIAGONAL = 4u;
const REAL_DIAGONAL = 8u;
const ROW_BEND_SHIFT = 4u;
const COLUMN_BEND_SHIFT = 6u;

// bend * n (n + 1) / 2 modulo 2^32, where the bend is two signed bits of the flags.
fn bent(n: u32, flags: u32, shift: u32) -> u32 {
    let bend = i32(flags << (30u - shift)) >> 30u;
    return u32(bend) * u32((i32(n) + 1) >> 1u) * (n | 1u);
}
