// What WGSL's f32 does not promise: a multiply-add that rounds once.

// A finite magnitude: significand * 2^(exponent - 127 - 23), where bit 23 of the significand is set unless it is zero.
struct F32Parts {
    significand: u32,
    exponent: i32,
}

fn f32_normalized_parts(bits: u32) -> F32Parts {
    let field = (bits >> 23u) & 0xffu;
    let significand = (bits & 0x7fffffu) | (min(field, 1u) << 23u);
    let shift = countLeadingZeros(significand) - 8u;
    return F32Parts(significand << shift, i32(max(field, 1u)) - i32(shift));
}

// a * b + c, rounded once. Both terms start near bit 61 of 64, so bits are lost only where little can cancel.
fn f32_fma(a: f32, b: f32, c: f32) -> f32 {
    let bits = bitcast<vec3<u32>>(vec3(a, b, c));
    let magnitudes = bits & vec3(0x7fffffffu);
    if (max(magnitudes.x, magnitudes.y) >= 0x7f800000u) | (min(magnitudes.x, magnitudes.y) == 0u) {
        return a * b + c;
    }
    if magnitudes.z >= 0x7f800000u {
        return c;
    }
    let x = f32_normalized_parts(bits.x);
    let y = f32_normalized_parts(bits.y);
    let z = f32_normalized_parts(bits.z);
    let product = u32_mul_wide(x.significand << 7u, y.significand << 7u);
    let product_exponent = x.exponent + y.exponent - 126;
    let addend = U64(0u, z.significand << 6u);

    let swap = (z.exponent > product_exponent) & (magnitudes.z != 0u);
    let aligned = u64_shr_sticky(u64_select(addend, product, swap), u32(abs(z.exponent - product_exponent)));
    let sum = u64_add(u64_select(product, addend, swap), u64_neg_if(aligned, (bits.x ^ bits.y ^ bits.z) >= 0x80000000u));
    let sign = select((select(bits.x ^ bits.y, bits.z, swap) ^ sum.high) & 0x80000000u, 0u, u64_is_zero(sum));
    return bitcast<f32>(f32_round(sign, select(product_exponent, z.exponent, swap) + 2, i64_abs(sum)));
}
