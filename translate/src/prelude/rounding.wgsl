// Rounding to nearest, ties to even, on integers. A significand is "sticky": its lowest bit is set if any bit was lost
// below it, which is all that rounding needs to know of them.

// Any count is allowed.
fn u32_shr_sticky(x: u32, count: u32) -> u32 {
    let n = min(count, 31u);
    return (x >> n) | u32(((x >> n) << n) != x);
}

fn u64_shr_sticky(x: U64, count: u32) -> U64 {
    let n = min(count, 63u);
    let by_words = u64_select(x, U64(x.high | u32(x.low != 0u), 0u), n >= 32u);
    let shifted = u64_shr(by_words, n & 31u);
    return U64(shifted.low | u32(((by_words.low << 1u) << (31u - (n & 31u))) != 0u), shifted.high);
}

fn u128_shr_sticky(x: U128, count: u32) -> U128 {
    if count >= 64u {
        return U128(u64_shr_sticky(U64(x.high.low | u32(!u64_is_zero(x.low)), x.high.high), count - 64u), U64(0u, 0u));
    }
    return U128(u64_or(u64_shr_sticky(x.low, count), u64_shl(u64_shl(x.high, 1u), 63u - count)), u64_shr(x.high, count));
}

// The bits of significand * 2^(exponent - bias - 31) in a format of at most 32 bits, without the sign. The significand's
// top bit is set, and `infinite` is the biased exponent of infinity. The leading one is added into the exponent field,
// so a carry out of the fraction, into the normal numbers or to infinity needs no case of its own.
fn narrow_float_round(exponent: i32, significand: u32, fraction_bits: u32, infinite: i32) -> u32 {
    let kept = u32_shr_sticky(significand, 29u - fraction_bits + u32(max(1 - exponent, 0)));
    let rounded = (kept + 1u + ((kept >> 2u) & 1u)) >> 2u;
    return min((u32(clamp(exponent, 1, infinite) - 1) << fraction_bits) + rounded, u32(infinite) << fraction_bits);
}

// The bits of significand * 2^(exponent - 127 - 63), for any significand.
fn f32_round(sign: u32, exponent: i32, significand: U64) -> u32 {
    let zeros = u64_leading_zeros(significand);
    let top = u64_shl(significand, zeros);
    let bits = narrow_float_round(exponent - i32(zeros), top.high | u32(top.low != 0u), 23u, 255);
    return sign | select(bits, 0u, zeros == 64u);
}

// significand * 2^(exponent - 1023 - 63), where the significand's top bit is set.
fn f64_round_normalized(sign: u32, exponent: i32, significand: U64) -> F64 {
    var aligned = significand;
    var field = u32(exponent - 1);
    if field >= 2046u {
        if exponent > 0 {
            return f64_infinity(sign);
        }
        aligned = u64_shr_sticky(significand, u32(1 - exponent));
        field = 0u;
    }
    let kept = u64_shr(aligned, 11u);
    let carry = ((aligned.low & 0x7ffu) + 0x3ffu + (kept.low & 1u)) >> 11u;
    return f64_from_bits(u64_add(kept, U64(carry, sign | (field << 20u))));
}

// The same for any significand.
fn f64_round(sign: u32, exponent: i32, significand: U64) -> F64 {
    let zeros = u64_leading_zeros(significand);
    return f64_round_normalized(sign, select(exponent - i32(zeros), 0, zeros == 64u), u64_shl(significand, zeros));
}
