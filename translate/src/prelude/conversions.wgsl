// Conversions, named RESULT_from_OPERAND. Those to a float round to nearest, ties to even, and keep subnormals. Those to
// an integer truncate and saturate, and give 0 for NaN. A half travels in the low 16 bits of a word.

fn f32_from_u64(x: U64) -> f32 {
    return bitcast<f32>(f32_round(0u, 127 + 63, x));
}

fn f32_from_i64(x: U64) -> f32 {
    return bitcast<f32>(f32_round(x.high & 0x80000000u, 127 + 63, i64_abs(x)));
}

fn f64_from_u64(x: U64) -> F64 {
    return f64_round(0u, 1023 + 63, x);
}

fn f64_from_i64(x: U64) -> F64 {
    return f64_round(x.high & 0x80000000u, 1023 + 63, i64_abs(x));
}

fn f64_from_u32(x: u32) -> F64 {
    let zeros = countLeadingZeros(x);
    let top = x << (zeros & 31u);
    return F64(top << 21u, select(((1053u - zeros) << 20u) + (top >> 11u), 0u, x == 0u));
}

fn f64_from_i32(x: i32) -> F64 {
    let bits = bitcast<u32>(x);
    let magnitude = f64_from_u32(select(bits, 0u - bits, x < 0));
    return F64(magnitude.low, magnitude.high | (bits & 0x80000000u));
}

// The whole part of significand * 2^(exponent - 63), where the significand's top bit is set.
fn u64_whole_part(significand: U64, exponent: i32, nan: bool) -> U64 {
    let whole = u64_select(u64_shr(significand, u32(63 - exponent)), U64(0xffffffffu, 0xffffffffu), exponent > 63);
    return u64_select(whole, U64(0u, 0u), (exponent < 0) | nan);
}

fn i64_from_magnitude(magnitude: U64, negative: bool) -> U64 {
    let limit = u64_select(U64(0xffffffffu, 0x7fffffffu), U64(0u, 0x80000000u), negative);
    return u64_select(u64_neg_if(magnitude, negative), limit, i64_is_negative(magnitude));
}

// A sign bit makes the bits compare above infinity's, as a NaN's do; both give 0.
fn u64_from_f32_bits(bits: u32) -> U64 {
    return u64_whole_part(U64(0u, (bits << 8u) | 0x80000000u), i32(bits >> 23u) - 127, bits > 0x7f800000u);
}

fn u64_from_f32(x: f32) -> U64 {
    return u64_from_f32_bits(bitcast<u32>(x));
}

fn i64_from_f32(x: f32) -> U64 {
    return i64_from_magnitude(u64_from_f32_bits(bitcast<u32>(x) & 0x7fffffffu), bitcast<i32>(x) < 0);
}

fn u64_from_f64(x: F64) -> U64 {
    let significand = u64_shl(f64_parts(x).significand, 11u);
    return u64_whole_part(significand, i32(f64_exponent_field(x)) - 1023, f64_is_nan(x) | (f64_sign_bit(x) != 0u));
}

fn i64_from_f64(x: F64) -> U64 {
    return i64_from_magnitude(u64_from_f64(f64_abs(x)), f64_sign_bit(x) != 0u);
}

fn u32_from_f64(x: F64) -> u32 {
    let whole = u64_from_f64(x);
    return select(whole.low, 0xffffffffu, whole.high != 0u);
}

fn i32_from_f64(x: F64) -> i32 {
    let negative = f64_sign_bit(x) != 0u;
    let magnitude = min(u32_from_f64(f64_abs(x)), 0x7fffffffu + u32(negative));
    return bitcast<i32>(select(magnitude, 0u - magnitude, negative));
}

fn f64_from_f32(x: f32) -> F64 {
    let bits = bitcast<u32>(x);
    let parts = f32_normalized_parts(bits);
    let exponent = select(u32(parts.exponent + 1023 - 127), 0x7ffu, parts.exponent == 255);
    let high = select(((exponent - 1u) << 20u) + (parts.significand >> 3u), 0u, parts.significand == 0u);
    return F64(parts.significand << 29u, (bits & 0x80000000u) | high);
}

// The magnitude of x in a format of at most 32 bits. What is too small to have a leading one rounds to 0 all the same.
fn narrow_float_from_f64(x: F64, fraction_bits: u32, infinite: i32) -> u32 {
    let top = u64_shl(f64_bits(x), 11u);
    let exponent = i32(f64_exponent_field(x)) - 1023 + (infinite >> 1u);
    let bits = narrow_float_round(exponent, top.high | 0x80000000u | u32(top.low != 0u), fraction_bits, infinite);
    return bits | (u32(f64_is_nan(x)) << (fraction_bits - 1u));
}

fn f32_from_f64(x: F64) -> f32 {
    return bitcast<f32>(f64_sign_bit(x) | narrow_float_from_f64(x, 23u, 255));
}

fn f16_bits_from_f64(x: F64) -> u32 {
    return (f64_sign_bit(x) >> 16u) | narrow_float_from_f64(x, 10u, 31);
}

fn f16_bits_from_f32(x: f32) -> u32 {
    let bits = bitcast<u32>(x);
    let magnitude = bits & 0x7fffffffu;
    let rounded = narrow_float_round(i32(magnitude >> 23u) - 127 + 15, (bits << 8u) | 0x80000000u, 10u, 31);
    return ((bits >> 16u) & 0x8000u) | rounded | select(0u, 0x200u, magnitude > 0x7f800000u);
}

// Ignores the high 16 bits.
fn f32_from_f16_bits(bits: u32) -> f32 {
    let magnitude = bits & 0x7fffu;
    let normal = (magnitude << 13u) + select((127u - 15u) << 23u, (255u - 31u) << 23u, magnitude >= 0x7c00u);
    let subnormal = bitcast<u32>(f32(magnitude) * 0x1p-24f);
    return bitcast<f32>(((bits & 0x8000u) << 16u) | select(normal, subnormal, magnitude < 0x400u));
}
