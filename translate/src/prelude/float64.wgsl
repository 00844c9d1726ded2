// IEEE 754 binary64 on 32-bit integers: correctly rounded to nearest, with subnormals. An operation that gives NaN gives
// the one quiet NaN. Nothing here loops, and f32 only ever supplies estimates, so fast maths cannot change a result.

// The words of a double as they lie in memory.
struct F64 {
    low: u32,
    high: u32,
}

fn f64_from_bits(bits: U64) -> F64 {
    return F64(bits.low, bits.high);
}

fn f64_bits(x: F64) -> U64 {
    return U64(x.low, x.high);
}

// For devices that have f64, but whose `fma` rounds twice.
fn f64_from_native(x: f64) -> F64 {
    return f64_from_bits(u64_from_native(bitcast<u64>(x)));
}

fn f64_to_native(x: F64) -> f64 {
    return bitcast<f64>(u64_to_native(f64_bits(x)));
}

// The operands are in the order of WGSL's `select`.
fn f64_select(if_false: F64, if_true: F64, condition: bool) -> F64 {
    return f64_from_bits(u64_select(f64_bits(if_false), f64_bits(if_true), condition));
}

fn f64_nan() -> F64 {
    return F64(0u, 0x7ff80000u);
}

fn f64_infinity(sign: u32) -> F64 {
    return F64(0u, sign | 0x7ff00000u);
}

fn f64_sign_bit(x: F64) -> u32 {
    return x.high & 0x80000000u;
}

fn f64_exponent_field(x: F64) -> u32 {
    return (x.high >> 20u) & 0x7ffu;
}

fn f64_neg(x: F64) -> F64 {
    return F64(x.low, x.high ^ 0x80000000u);
}

fn f64_abs(x: F64) -> F64 {
    return F64(x.low, x.high & 0x7fffffffu);
}

fn f64_is_zero(x: F64) -> bool {
    return (x.low | (x.high << 1u)) == 0u;
}

fn f64_is_finite(x: F64) -> bool {
    return f64_exponent_field(x) != 0x7ffu;
}

fn f64_is_nan(x: F64) -> bool {
    return ((x.high & 0x7fffffffu) | u32(x.low != 0u)) > 0x7ff00000u;
}

fn f64_ordered(a: F64, b: F64) -> bool {
    return !(f64_is_nan(a) | f64_is_nan(b));
}

// A signed integer that sorts as the number does; both zeros give 0.
fn f64_rank(x: F64) -> U64 {
    return u64_neg_if(f64_bits(f64_abs(x)), f64_sign_bit(x) != 0u);
}

fn f64_eq(a: F64, b: F64) -> bool {
    return !f64_is_nan(a) & (u64_eq(f64_bits(a), f64_bits(b)) | (f64_is_zero(a) & f64_is_zero(b)));
}

fn f64_lt(a: F64, b: F64) -> bool {
    return f64_ordered(a, b) & i64_lt(f64_rank(a), f64_rank(b));
}

fn f64_le(a: F64, b: F64) -> bool {
    return f64_ordered(a, b) & i64_le(f64_rank(a), f64_rank(b));
}

// A NaN loses to a number, here and in `f64_max`.
fn f64_min(a: F64, b: F64) -> F64 {
    return f64_select(a, b, f64_lt(b, a) | f64_is_nan(a));
}

fn f64_max(a: F64, b: F64) -> F64 {
    return f64_select(a, b, f64_lt(a, b) | f64_is_nan(a));
}

// A finite magnitude: significand * 2^(exponent - 1023 - 52).
struct F64Parts {
    significand: U64,
    exponent: i32,
}

fn f64_parts(x: F64) -> F64Parts {
    let field = f64_exponent_field(x);
    return F64Parts(U64(x.low, (x.high & 0xfffffu) | (min(field, 1u) << 20u)), i32(max(field, 1u)));
}

// Bit 52 of the significand is set, unless x is zero.
fn f64_normalized_parts(x: F64) -> F64Parts {
    let parts = f64_parts(x);
    if f64_exponent_field(x) != 0u {
        return parts;
    }
    let shift = u64_leading_zeros(parts.significand) - 11u;
    return F64Parts(u64_shl(parts.significand, shift), 1 - i32(shift));
}

// Finite and not zero.
fn f64_is_regular(x: F64) -> bool {
    return f64_is_finite(x) & !f64_is_zero(x);
}

fn f64_add(a: F64, b: F64) -> F64 {
    let swap = u64_lt(f64_bits(f64_abs(a)), f64_bits(f64_abs(b)));
    let large = f64_select(a, b, swap);
    let small = f64_select(b, a, swap);
    let opposite = f64_sign_bit(a) != f64_sign_bit(b);
    if !f64_is_finite(large) {
        return f64_select(large, f64_nan(), f64_is_nan(large) | (opposite & !f64_is_finite(small)));
    }
    let x = f64_parts(large);
    let y = f64_parts(small);
    let aligned = u64_shr_sticky(u64_shl(y.significand, 10u), u32(x.exponent - y.exponent));
    let sum = u64_add(u64_shl(x.significand, 10u), u64_neg_if(aligned, opposite));
    return f64_round(select(f64_sign_bit(large), 0u, opposite & u64_is_zero(sum)), x.exponent + 1, sum);
}

fn f64_sub(a: F64, b: F64) -> F64 {
    return f64_add(a, f64_neg(b));
}

// The product where a factor is zero, infinite or NaN.
fn f64_irregular_product(a: F64, b: F64) -> F64 {
    let sign = f64_sign_bit(a) ^ f64_sign_bit(b);
    let finite = f64_is_finite(a) & f64_is_finite(b);
    let invalid = !f64_ordered(a, b) | (!finite & (f64_is_zero(a) | f64_is_zero(b)));
    return f64_select(f64_select(f64_infinity(sign), F64(0u, sign), finite), f64_nan(), invalid);
}

fn f64_mul(a: F64, b: F64) -> F64 {
    if !(f64_is_regular(a) & f64_is_regular(b)) {
        return f64_irregular_product(a, b);
    }
    let x = f64_normalized_parts(a);
    let y = f64_normalized_parts(b);
    let product = u64_mul_wide(u64_shl(x.significand, 11u), u64_shl(y.significand, 11u));
    let zeros = 1u - (product.high.high >> 31u);
    let significand = u64_shl(U64(product.high.low | u32(!u64_is_zero(product.low)), product.high.high), zeros);
    let sign = f64_sign_bit(a) ^ f64_sign_bit(b);
    return f64_round_normalized(sign, x.exponent + y.exponent - 1022 - i32(zeros), significand);
}

fn u128_select(if_false: U128, if_true: U128, condition: bool) -> U128 {
    return U128(u64_select(if_false.low, if_true.low, condition), u64_select(if_false.high, if_true.high, condition));
}

fn u128_add(a: U128, b: U128) -> U128 {
    let low = u64_add(a.low, b.low);
    return U128(low, u64_add(u64_add(a.high, b.high), U64(u32(u64_lt(low, a.low)), 0u)));
}

fn u128_neg_if(x: U128, condition: bool) -> U128 {
    let negated = U128(u64_neg(x.low), u64_add(u64_not(x.high), U64(u32(u64_is_zero(x.low)), 0u)));
    return u128_select(x, negated, condition);
}

// a * b + c, rounded once. Both terms start near bit 125 of 128, so bits are lost only where little can cancel.
fn f64_fma(a: F64, b: F64, c: F64) -> F64 {
    if !(f64_is_regular(a) & f64_is_regular(b) & f64_is_finite(c)) {
        let product = f64_irregular_product(a, b);
        let opposite = f64_sign_bit(product) != f64_sign_bit(c);
        if f64_is_finite(a) & f64_is_finite(b) {
            return f64_select(c, F64(0u, 0u), opposite & f64_is_zero(c));
        }
        return f64_select(product, f64_nan(), f64_is_nan(c) | (opposite & !f64_is_finite(c)));
    }
    let x = f64_normalized_parts(a);
    let y = f64_normalized_parts(b);
    let z = f64_normalized_parts(c);
    let product = u64_mul_wide(u64_shl(x.significand, 10u), u64_shl(y.significand, 10u));
    let product_exponent = x.exponent + y.exponent - 1022;
    let product_sign = f64_sign_bit(a) ^ f64_sign_bit(b);
    let addend = U128(U64(0u, 0u), u64_shl(z.significand, 9u));

    let swap = (z.exponent > product_exponent) & !f64_is_zero(c);
    let aligned = u128_shr_sticky(u128_select(addend, product, swap), u32(abs(z.exponent - product_exponent)));
    let signed_sum = u128_add(u128_select(product, addend, swap), u128_neg_if(aligned, product_sign != f64_sign_bit(c)));
    let sign = select(product_sign, f64_sign_bit(c), swap) ^ (signed_sum.high.high & 0x80000000u);
    var sum = u128_neg_if(signed_sum, i64_is_negative(signed_sum.high));
    var exponent = select(product_exponent, z.exponent, swap) + 2;
    if u64_is_zero(sum.high) {
        if u64_is_zero(sum.low) {
            return F64(0u, 0u);
        }
        sum = U128(U64(0u, 0u), sum.low);
        exponent -= 64;
    }
    let zeros = u64_leading_zeros(sum.high);
    let top = u64_or(u64_shl(sum.high, zeros), u64_shr(u64_shr(sum.low, 1u), 63u - zeros));
    let significand = U64(top.low | u32(!u64_is_zero(u64_shl(sum.low, zeros))), top.high);
    return f64_round_normalized(sign, exponent - i32(zeros), significand);
}

// Eighteen more bits of a quotient. The digit is too small by less than two, so the remainder stays under two divisors.
fn f64_division_step(so_far: U64Division, divisor: U64, reciprocal: f32) -> U64Division {
    let digit = U64(u32(f32(u64_shr(so_far.remainder, 22u).low) * reciprocal), 0u);
    let remainder = u64_sub(u64_shl(so_far.remainder, 18u), u64_mul(digit, divisor));
    return U64Division(u64_add(u64_shl(so_far.quotient, 18u), digit), remainder);
}

fn f64_div(a: F64, b: F64) -> F64 {
    let sign = f64_sign_bit(a) ^ f64_sign_bit(b);
    if !(f64_is_regular(a) & f64_is_regular(b)) {
        let inverse = f64_select(F64(0u, f64_sign_bit(b)), f64_infinity(f64_sign_bit(b)), f64_is_zero(b));
        return f64_irregular_product(a, f64_select(inverse, b, f64_is_regular(b) | f64_is_nan(b)));
    }
    let x = f64_normalized_parts(a);
    let y = f64_normalized_parts(b);
    let reciprocal = (0x1p18f - 0.25f) / f32(u64_shr(y.significand, 22u).low);
    var so_far = f64_division_step(U64Division(U64(0u, 0u), x.significand), y.significand, reciprocal);
    so_far = f64_division_step(so_far, y.significand, reciprocal);
    so_far = f64_division_step(so_far, y.significand, reciprocal);
    let quotient = u64_shl(u64_add(so_far.quotient, U64(u32(u64_le(y.significand, so_far.remainder)), 0u)), 1u);
    let inexact = !(u64_is_zero(so_far.remainder) | u64_eq(so_far.remainder, y.significand));
    return f64_round(sign, x.exponent - y.exponent + 1031, U64(quotient.low | u32(inexact), quotient.high));
}

// An f32 estimate of the root of m in [1, 4), then two Newton steps on exact residuals: 24, 40 and 54 fraction bits.
// The residuals are small, so their low 64 bits are all of them.
fn f64_sqrt(a: F64) -> F64 {
    if !f64_is_regular(a) | (f64_sign_bit(a) != 0u) {
        return f64_select(a, f64_nan(), f64_is_nan(a) | ((f64_sign_bit(a) != 0u) & !f64_is_zero(a)));
    }
    let x = f64_normalized_parts(a);
    let m = u64_shl(x.significand, u32(~x.exponent & 1));
    let estimate = f32(u64_shr(m, 22u).low) * 0x1p-30f;
    let inverse = inverseSqrt(estimate);

    let coarse = u32(estimate * inverse * 0x1p24f);
    let coarse_residual = bitcast<i32>(u64_shr(u64_sub(m, u64_shl(u32_mul_wide(coarse, coarse), 4u)), 6u).low);
    let fine = u64_add(u64_shl(U64(coarse, 0u), 16u), i64_from_i32(i32(f32(coarse_residual) * inverse * 0x1p-7f)));
    let fine_residual = bitcast<i32>(u64_shr(u64_sub(u64_shl(m, 28u), u64_mul(fine, fine)), 16u).low);
    let root = u64_add(u64_shl(fine, 14u), i64_from_i32(i32(round(f32(fine_residual) * inverse * 0x1p-11f))));

    let residual = u64_sub(u64_shl(m, 56u), u64_mul(root, root));
    let below = u64_shl(u64_sub(root, U64(u32(i64_is_negative(residual)), 0u)), 9u);
    return f64_round_normalized(0u, (x.exponent + 1023) >> 1u, U64(below.low | u32(!u64_is_zero(residual)), below.high));
}

// The bits that lie below the binary point, for |x| >= 1.
fn f64_fraction_mask(x: F64) -> U64 {
    return u64_shr(U64(0xffffffffu, 0xfffffu), clamp(f64_exponent_field(x), 1023u, 1075u) - 1023u);
}

// Adds `bias` to the magnitude's bits and drops the fraction. Below one, the result is 1 if `to_one` and 0 if not.
fn f64_to_integral(x: F64, bias: U64, to_one: bool) -> F64 {
    let whole = f64_from_bits(u64_and(u64_add(f64_bits(x), bias), u64_not(f64_fraction_mask(x))));
    return f64_select(whole, F64(0u, f64_sign_bit(x) | select(0u, 0x3ff00000u, to_one)), f64_exponent_field(x) < 1023u);
}

fn f64_trunc(x: F64) -> F64 {
    return f64_to_integral(x, U64(0u, 0u), false);
}

fn f64_floor(x: F64) -> F64 {
    let away = (f64_sign_bit(x) != 0u) & !f64_is_zero(x);
    return f64_to_integral(x, u64_select(U64(0u, 0u), f64_fraction_mask(x), away), away);
}

fn f64_ceil(x: F64) -> F64 {
    return f64_neg(f64_floor(f64_neg(x)));
}

// To the nearest integer, ties to even. In [1, 2) the units bit is the exponent's lowest, which is set.
fn f64_rint(x: F64) -> F64 {
    let mask = f64_fraction_mask(x);
    let odd = !u64_is_zero(u64_and(f64_bits(x), u64_add(mask, U64(1u, 0u)))) & !u64_is_zero(mask);
    let bias = u64_add(u64_shr(mask, 1u), U64(u32(odd), 0u));
    return f64_to_integral(x, bias, u64_lt(U64(0u, 0x3fe00000u), f64_bits(f64_abs(x))));
}
