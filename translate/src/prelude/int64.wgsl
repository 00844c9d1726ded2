// 64-bit integers on pairs of words, in two's complement. One type serves both signs; `i64_` functions read it as
// signed. Nothing here loops.

struct U64 {
    low: u32,
    high: u32,
}

// For devices that have 64-bit integers.
fn u64_from_native(x: u64) -> U64 {
    return U64(u32(x), u32(x >> 32u));
}

fn u64_to_native(x: U64) -> u64 {
    return (u64(x.high) << 32u) | u64(x.low);
}

fn i64_from_i32(x: i32) -> U64 {
    return U64(bitcast<u32>(x), bitcast<u32>(x >> 31u));
}

// The operands are in the order of WGSL's `select`.
fn u64_select(if_false: U64, if_true: U64, condition: bool) -> U64 {
    return U64(select(if_false.low, if_true.low, condition), select(if_false.high, if_true.high, condition));
}

fn u64_not(x: U64) -> U64 {
    return U64(~x.low, ~x.high);
}

fn u64_and(a: U64, b: U64) -> U64 {
    return U64(a.low & b.low, a.high & b.high);
}

fn u64_or(a: U64, b: U64) -> U64 {
    return U64(a.low | b.low, a.high | b.high);
}

fn u64_xor(a: U64, b: U64) -> U64 {
    return U64(a.low ^ b.low, a.high ^ b.high);
}

// Shift counts are taken modulo 64. Bits cross between the words in two steps, since a shift by 32 is undefined.
fn u64_shl(x: U64, count: u32) -> U64 {
    let n = count & 31u;
    let low = x.low << n;
    return u64_select(U64(low, (x.high << n) | ((x.low >> 1u) >> (31u - n))), U64(0u, low), (count & 32u) != 0u);
}

fn u64_shr(x: U64, count: u32) -> U64 {
    let n = count & 31u;
    let high = x.high >> n;
    return u64_select(U64((x.low >> n) | ((x.high << 1u) << (31u - n)), high), U64(high, 0u), (count & 32u) != 0u);
}

fn i64_shr(x: U64, count: u32) -> U64 {
    let sign = bitcast<u32>(bitcast<i32>(x.high) >> 31u);
    return u64_xor(u64_shr(u64_xor(x, U64(sign, sign)), count), U64(sign, sign));
}

fn u64_is_zero(x: U64) -> bool {
    return (x.low | x.high) == 0u;
}

fn i64_is_negative(x: U64) -> bool {
    return x.high >= 0x80000000u;
}

fn u64_eq(a: U64, b: U64) -> bool {
    return u64_is_zero(u64_xor(a, b));
}

fn u64_lt(a: U64, b: U64) -> bool {
    return select(a.high < b.high, a.low < b.low, a.high == b.high);
}

fn u64_le(a: U64, b: U64) -> bool {
    return !u64_lt(b, a);
}

fn i64_lt(a: U64, b: U64) -> bool {
    return select(bitcast<i32>(a.high) < bitcast<i32>(b.high), a.low < b.low, a.high == b.high);
}

fn i64_le(a: U64, b: U64) -> bool {
    return !i64_lt(b, a);
}

fn u64_min(a: U64, b: U64) -> U64 {
    return u64_select(b, a, u64_lt(a, b));
}

fn u64_max(a: U64, b: U64) -> U64 {
    return u64_select(a, b, u64_lt(a, b));
}

fn i64_min(a: U64, b: U64) -> U64 {
    return u64_select(b, a, i64_lt(a, b));
}

fn i64_max(a: U64, b: U64) -> U64 {
    return u64_select(a, b, i64_lt(a, b));
}

fn u64_leading_zeros(x: U64) -> u32 {
    return countLeadingZeros(select(x.high, x.low, x.high == 0u)) + select(0u, 32u, x.high == 0u);
}

fn u64_add(a: U64, b: U64) -> U64 {
    let low = a.low + b.low;
    return U64(low, a.high + b.high + u32(low < a.low));
}

fn u64_sub(a: U64, b: U64) -> U64 {
    return U64(a.low - b.low, a.high - b.high - u32(a.low < b.low));
}

fn u64_neg(x: U64) -> U64 {
    return u64_sub(U64(0u, 0u), x);
}

fn u64_neg_if(x: U64, condition: bool) -> U64 {
    return u64_select(x, u64_neg(x), condition);
}

fn i64_abs(x: U64) -> U64 {
    return u64_neg_if(x, i64_is_negative(x));
}

fn u32_mul_high(a: u32, b: u32) -> u32 {
    let first = (a >> 16u) * (b & 0xffffu) + (((a & 0xffffu) * (b & 0xffffu)) >> 16u);
    let second = (a & 0xffffu) * (b >> 16u) + (first & 0xffffu);
    return (a >> 16u) * (b >> 16u) + (first >> 16u) + (second >> 16u);
}

fn u32_mul_wide(a: u32, b: u32) -> U64 {
    return U64(a * b, u32_mul_high(a, b));
}

fn u64_mul(a: U64, b: U64) -> U64 {
    return U64(a.low * b.low, u32_mul_high(a.low, b.low) + a.low * b.high + a.high * b.low);
}

struct U128 {
    low: U64,
    high: U64,
}

fn u64_mul_wide(a: U64, b: U64) -> U128 {
    let first = u64_add(u32_mul_wide(a.high, b.low), U64(u32_mul_high(a.low, b.low), 0u));
    let second = u64_add(u32_mul_wide(a.low, b.high), U64(first.low, 0u));
    let high = u64_add(u64_add(u32_mul_wide(a.high, b.high), U64(first.high, 0u)), U64(second.high, 0u));
    return U128(U64(a.low * b.low, second.low), high);
}

fn u64_mul_high(a: U64, b: U64) -> U64 {
    return u64_mul_wide(a, b).high;
}

fn i64_mul_high(a: U64, b: U64) -> U64 {
    return u64_sub(u64_mul_high(a, b), u64_add(u64_and(i64_shr(a, 63u), b), u64_and(i64_shr(b, 63u), a)));
}

struct U64Division {
    quotient: U64,
    remainder: U64,
}

// Within 2 ULP.
fn u64_estimate(x: U64) -> f32 {
    return f32(x.high) * 0x1p32f + f32(x.low);
}

fn u64_division_step(so_far: U64Division, divisor: U64, reciprocal: f32) -> U64Division {
    let part = u64_from_f32(u64_estimate(so_far.remainder) * reciprocal);
    return U64Division(u64_add(so_far.quotient, part), u64_sub(so_far.remainder, u64_mul(part, divisor)));
}

// Each step takes away a multiple of the divisor that is estimated in f32 and is too small by less than 2^-18 of
// itself, so four steps leave under two divisors. A divisor of zero counts as one, as it does in WGSL.
fn u64_divide(a: U64, b: U64) -> U64Division {
    let divisor = U64(b.low | u32(u64_is_zero(b)), b.high);
    if (a.high | divisor.high) == 0u {
        let quotient = a.low / divisor.low;
        return U64Division(U64(quotient, 0u), U64(a.low - quotient * divisor.low, 0u));
    }
    let reciprocal = (1.0f - 0x1p-19f) / u64_estimate(divisor);
    var so_far = u64_division_step(U64Division(U64(0u, 0u), a), divisor, reciprocal);
    so_far = u64_division_step(so_far, divisor, reciprocal);
    so_far = u64_division_step(so_far, divisor, reciprocal);
    so_far = u64_division_step(so_far, divisor, reciprocal);
    let short = u64_le(divisor, so_far.remainder);
    return U64Division(
        u64_add(so_far.quotient, U64(u32(short), 0u)),
        u64_select(so_far.remainder, u64_sub(so_far.remainder, divisor), short),
    );
}

fn u64_div(a: U64, b: U64) -> U64 {
    return u64_divide(a, b).quotient;
}

fn u64_rem(a: U64, b: U64) -> U64 {
    return u64_divide(a, b).remainder;
}

fn i64_div(a: U64, b: U64) -> U64 {
    return u64_neg_if(u64_div(i64_abs(a), i64_abs(b)), i64_is_negative(u64_xor(a, b)));
}
