//! The vector forms of the built-ins, the choice between overloads, and the calls that are refused.

use std::fmt::Write;

use crate::sweep::{EMULATED, NATIVE, kernel};

/// Each is true. `one` is 1, though the compiler cannot know it, and `bytes` holds 0, 1, 2 and so on.
const CLAIMS: &[&str] = &[
    // Where overloading is ambiguous, the usual arithmetic conversions decide.
    "max(-one, 1u) == UINT_MAX",
    "sizeof(pow(1.0f, 2)) == 4 && sizeof(pow(1.0f, 2.0)) == 8 && sizeof(pow((half)1, 2)) == 2 && sizeof(sqrt(2)) == 4",
    "sizeof(min((char)1, (char)2)) == 1 && sizeof(min(get_global_id(0), 2)) == 8 && sizeof(mad24(1ul, 2, 3)) == 4",
    // A doubtful conversion is made where the other arguments leave one choice.
    "mad24(2.9f * one, 3, 4) == 10 && (vstore2((ushort2)(one, 2), 0, (void *)words), words[1] == 2)",
    "all(fmax((float3)(-one, 2, NAN), 0.5f) == (float3)(0.5f, 2, 0.5f))",
    "all(clamp((char4)(-9, 0, 3, 9) * (char)one, (char)-2, (char)4) == (char4)(-2, 0, 3, 4))",
    "all(step(one, (float2)(0, 2)) == (float2)(0, 1)) && all(ldexp((float2)(1, 3), one) == (float2)(2, 6))",
    "all(isnan((double2)(NAN, one)) == (long2)(-1, 0)) && isnan(NAN * one) == 1",
    "all(isless((half2)(0, 2), (half2)one) == (short2)(-1, 0))",
    "all(select((int2)5, (int2)6, (int2)(one, -one)) == (int2)(5, 6)) && select(5, 6, one) == 6",
    "bitselect(2.0f * one, -1.0f, -0.0f) == -2.0f",
    "any((short3)(0, one, -one)) && !all((short3)(-1, one, -1))",
    "upsample((char)-one, (uchar)2) == -254 && all(upsample((uint2)(one, 2), (uint2)3) == (ulong2)(0x100000003, 0x200000003))",
    "mad24(-3 * one, 1 << 20, 5) == 5 - (3 << 20)",
    "all(shuffle((int4)(5, 6, 7, 8), (uint2)(3 * one, 5 * one)) == (int2)(8, 6))",
    "all(shuffle2((double2)(5, 6), (double2)(7, 8), (ulong4)(3, 0, 6, 1) * (ulong)one) == (double4)(8, 5, 7, 6))",
    "as_uint((uchar4)(one, 2, 3, 4)) == 0x04030201 && all(as_short4((long)-2 * one) == (short4)(-2, -1, -1, -1))",
    "all(as_int3((float4)(0, one, 2, 3)) == (int3)(0, 0x3f800000, 0x40000000))",
    "all(frexp((float3)(8 * one, 0.75f, 0), &exponents) == (float3)(0.5f, 0.75f, 0)) && all(exponents == (int3)(4, 0, 0))",
    "all(vload3(one, bytes + 2) == (uchar3)(5, 6, 7)) && all(vload2(one, (global uint *)bytes) == (uint2)(0x0b0a0908, 0x0f0e0d0c))",
    "vload_half(0, (global half *)bytes) == 0x1p-16f",
    "vloada_half3(one, (global half *)bytes).x == vload_half4(0, (global half *)bytes + 4).x",
    "vstore_half2_rtp((double2)(one + 1e-12, -1e9), 1, (half *)words), words[2] == 0x3c01 && words[3] == 0xfbff",
    "vstorea_half3((float3)(one, 2, 1e9f), 1, (half *)words), words[4] == 0x3c00 && words[6] == 0x7c00",
    "vstore3((ushort3)(one, 2, 3), 1, words), words[3] == 1 && words[5] == 3 && words[6] == 0x7c00",
    "dot((float4)(one, 2, 3, 4), (float4)(5, 6, 7, 8)) == 70",
    "all(cross((float4)(one, 2, 3, 9), (float4)(4, 5, 6, 9)) == (float4)(-3, 6, -3, 0))",
    "fabs(length((float2)(3e30f * one, 4e30f)) / 5e30f - 1) < 1e-6f && length(-2.0f * one) == 2",
    "fabs(distance((double3)(1e-200 * one, 2e-200, 2e-200), (double3)0) * 1e200 - 3) < 1e-14",
    "fast_distance(normalize((float2)(3e-30f * one, -4e-30f)), (float2)(0.6f, -0.8f)) < 1e-6f",
    "fast_length(normalize((float3)(-INFINITY * one, 5, 0)) + (float3)(1, 0, 0)) < 1e-6f",
    "all(normalize((float2)(one - 1)) == 0) && all(fast_normalize((float2)(one - 1)) == 0)",
    "get_global_size(one + 5) == 1 && get_global_id(one + 5) == 0 && get_work_dim() == 1",
    "as_uint(nan(5u * one)) == 0x7fc00005 && sizeof(nan(0ul)) == 8",
];

#[test]
fn claims_hold() {
    let mut source = String::from(
        "#pragma OPENCL EXTENSION cl_khr_fp16 : enable
         kernel void test(int one, global uchar *bytes, global int *holds) {
             int3 exponents;
             ushort words[8] __attribute__((aligned(16)));\n",
    );
    for (number, claim) in CLAIMS.iter().enumerate() {
        writeln!(source, "holds[{number}] = ({claim});").unwrap();
    }
    source += "}";
    for queue in [&*NATIVE, &*EMULATED] {
        let bytes = queue.upload(&(0..64).collect::<Vec<u8>>()).unwrap();
        let holds = queue.context().buffer::<i32>(CLAIMS.len()).unwrap();
        queue.launch(&kernel(queue, &source), 1, (1, &bytes, &holds)).unwrap();
        let failed: Vec<_> = CLAIMS.iter().zip(queue.read(&holds).unwrap()).filter(|(_, holds)| *holds != 1).collect();
        assert!(failed.is_empty(), "{failed:#?}");
    }
}

#[test]
fn a_call_with_no_overload_says_what_was_expected() {
    let refused = [
        ("sin(1.0f, 2.0f)", "it takes 1 argument"),
        ("abs(1.5f)", "it takes (char), or the same for uchar"),
        ("fmax((float2)0, (float4)0)", "it takes (float4, float4), or the same for double or half"),
        ("dot((float8)0, (float8)0)", "it takes 1, 2, 3 or 4 lanes"),
        ("convert_int4((float2)0)", "it takes (char4)"),
        ("vload2(0, (global void *)floats)", "it takes (ulong, global const char *)"),
        ("as_int(1L)", "of 4 bytes"),
        ("atomic_add(floats, 1.0f)", "it takes (global int *, int)"),
        ("vstore2((int2)0, 0, fixed)", "it takes (char2, ulong, global char *)"),
        ("write_imagef(image, (int2)0, (float4)0)", "the image is read_only"),
        ("read_imagef(image, (int4)0)", "it takes (read_only image2d_t, int2)"),
        ("convert_float_sat(1)", "convert_float_sat"),
    ];
    for (call, reason) in refused {
        let source =
            format!("kernel void test(global float *floats, constant int *fixed, image2d_t image) {{ {call}; }}");
        let error = NATIVE.context().build(&source).expect_err(call).to_string();
        assert!(error.contains(reason), "{error}");
    }
}
