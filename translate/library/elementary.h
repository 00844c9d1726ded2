// What the elementary functions share. They exist in float and double; half is computed in float.
//
// Drivers reassociate, so `keep` marks each value whose rounding matters. Nothing relies on `mad` being fused, or on
// division being better than 2.5 ULP.

#include "real.h"
#include "constants.h"

#define keep(x) __opaque(x)

// c0 + x * (c1 + x * ...)
#if WIDTH == 32 || defined(__WGCL_NATIVE_F64__)

#define polynomial(x, ...) __polynomial(x, __VA_ARGS__)

#else

// A driver copies hundreds of instructions for each emulated operation, so a loop compiles far sooner.
static T horner(T x, const T *coefficients, uint count) {
    T sum = coefficients[count - 1];
#pragma unroll 1
    for (uint i = count - 1; i != 0; i--) {
        sum = mad(sum, x, coefficients[i - 1]);
    }
    return sum;
}

#define polynomial(x, ...) horner(x, (const T[]){__VA_ARGS__}, sizeof((const T[]){__VA_ARGS__}) / sizeof(T))

#endif

// Adding this to a number far smaller than it rounds the number, and leaves the whole result in the sum's low bits.
// On a GPU that is several times quicker than `rint` and a conversion.
#define ROUNDER (1.5f * power_of_two(FRACTION_BITS))

// The bits of |x|, as if the exponent field could go below one in place of the subnormals.
static S normal_bits(T x) {
    S magnitude = magnitude_bits(x);
    int shift = max((int)clz(magnitude) - (WIDTH - 1 - FRACTION_BITS), 0);
    return (magnitude << shift) - ((S)shift << FRACTION_BITS);
}

// x * 2^n, for x within 2^32 of one and |n| < 2 * BIAS.
static T scale(T x, int n) {
    return keep(x * power_of_two(n >> 1)) * power_of_two(n - (n >> 1));
}

static T negate_if(T x, bool condition) {
    return from_bits(bits(x) ^ (U)condition << (WIDTH - 1));
}

// e^(x + tail) * 2^shift, to well under one ULP.
T ROUTINE(exp_scaled)(T x, T tail, int shift);

// The logarithm of a finite x > 0, to ten bits more than T has.
Pair ROUTINE(log_extended)(T x);
