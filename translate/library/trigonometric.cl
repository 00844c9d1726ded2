// The circular functions: |x| = q pi/2 + r with |r| <= pi/4, then a polynomial in r chosen by the quadrant q.

#include "pair.h"

#if WIDTH == 32

// Below this, a quadrant's product with the first three HALF_PI_PIECES is exact.
#define MODERATE 6400.0f
#define QUARTER_PI_BITS 0xc90fdaa2u

// A word of the binary fraction 2/pi, after one word of zeros. It is a vector so that a kernel needs no table bound.
static U two_over_pi(uint index) {
    uint8 words = (uint8)(0, 0xa2f9836e, 0x4e441529, 0xfc2757d1, 0xf534ddc0, 0xdb629599, 0x3c439041, 0xfe5163ab);
    return shuffle(words, (uint2)index).x;
}

#else

#define MODERATE 0x1p20f
#define QUARTER_PI_BITS 0xc90fdaa22168c235ul

static constant ulong two_over_pi_words[] = {
    0x0000000000000000, 0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
    0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484, 0xe99c7026b45f7e41,
    0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f, 0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d, 0x7527bac7ebe5f17b, 0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b6bab,
};

static U two_over_pi(uint index) {
    return two_over_pi_words[index];
}

#endif

// The high word of (high, low) << shift.
static U funnel(U high, U low, uint shift) {
    return high << shift | low >> 1 >> (WIDTH - 1 - shift);
}

// A reduced angle is (r, q + ROUNDER).
#define quadrant_of(reduced) ((uint)bits((reduced).y))

// Reduces a large a, on integers. Only three words of 2/pi matter: those before them give multiples of four
// quadrants, and those after them too little. No number lies so near a multiple of pi/2 that a whole word cancels.
Pair ROUTINE(reduce_large_angle)(T a) {
    U m = (bits(a) & (LEADING_ONE - 1)) | LEADING_ONE;
    uint first_bit = (uint)(bits(a) >> FRACTION_BITS) - BIAS - FRACTION_BITS - 2 + WIDTH;
    uint index = first_bit / WIDTH, shift = first_bit % WIDTH;
    U w0 = two_over_pi(index), w1 = two_over_pi(index + 1), w2 = two_over_pi(index + 2), w3 = two_over_pi(index + 3);
    U middle = funnel(w1, w2, shift), carried = mul_hi(m, funnel(w2, w3, shift));
    U low = m * middle + carried;
    U high = m * funnel(w0, w1, shift) + mul_hi(m, middle) + (low < carried);

    // The top two bits are the quadrant. The rest, read as signed, is the distance to the nearest one.
    U sign = (S)(high << 2) >> (WIDTH - 1);
    uint quadrant = (uint)((high >> (WIDTH - 2)) - sign);
    high = funnel(high, low, 2) ^ sign;
    int zeros = (int)clz(high);
    U angle = mul_hi(funnel(high, low << 2 ^ sign, zeros), QUARTER_PI_BITS);
    return (Pair)(negate_if((T)angle * power_of_two(1 - WIDTH - zeros), sign != 0), ROUNDER + quadrant);
}

// Reduces |x|. r is NaN where x is not finite.
static Pair reduce(T x) {
    T a = fabs(x);
    if (magnitude_bits(x) >= bits(MODERATE)) {
        return isfinite(x) ? ROUTINE(reduce_large_angle)(a) : (Pair)((T)NAN, 0);
    }
    T rounded = keep(mad(a, 2 * INVERSE_PI.x, ROUNDER)), q = keep(rounded - ROUNDER);
    T exact = keep(mad(q, -HALF_PI_PIECES.y, keep(mad(q, -HALF_PI_PIECES.x, a))));
    return (Pair)(mad(q, -HALF_PI_PIECES.w, keep(mad(q, -HALF_PI_PIECES.z, exact))), rounded);
}

// Reduces pi |x|, where x is finite. r is zero exactly where 2x is whole.
static Pair reduce_half_turns(T x) {
    T turns = keep(fabs(x) - 2 * trunc(0.5f * fabs(x)));
    T rounded = keep(mad(turns, 2, ROUNDER));
    return (Pair)(times_pair(keep(mad(keep(rounded - ROUNDER), -0.5f, turns)), PI), rounded);
}

// sin(r + q pi/2). Neighbouring work-items differ in q, so a branch would save neither series.
static T sine(T r, uint q) {
    T z = r * r;
    T cos_r = polynomial(z, 1, -0.5f, COS_SERIES), sin_r = mad(z * polynomial(z, SIN_SERIES), r, r);
    return from_bits(bits(q & 1 ? cos_r : sin_r) ^ ((U)q << (WIDTH - 2) & SIGN_BIT));
}

// tan(r + q pi/2)
static T tangent(T r, uint q) {
    T z = r * r;
    T value = mad(z * polynomial(z, TAN_SERIES), r, r);
    return q & 1 ? -1 / value : value;
}

// An odd function of x, from its `value` at |x|.
static T odd(T x, T value) {
    return from_bits(bits(value) ^ (bits(x) & SIGN_BIT));
}

T ROUTINE(sin)(T x) {
    Pair reduced = reduce(x);
    return odd(x, sine(reduced.x, quadrant_of(reduced)));
}

T ROUTINE(cos)(T x) {
    Pair reduced = reduce(x);
    return sine(reduced.x, quadrant_of(reduced) + 1);
}

Pair ROUTINE(sincos)(T x) {
    Pair reduced = reduce(x);
    return (Pair)(odd(x, sine(reduced.x, quadrant_of(reduced))), sine(reduced.x, quadrant_of(reduced) + 1));
}

T ROUTINE(tan)(T x) {
    Pair reduced = reduce(x);
    return odd(x, tangent(reduced.x, quadrant_of(reduced)));
}

T ROUTINE(sinpi)(T x) {
    Pair reduced = reduce_half_turns(x);
    T value = sine(reduced.x, quadrant_of(reduced));
    return isfinite(x) ? odd(x, is_zero(value) ? 0 : value) : (T)NAN;
}

T ROUTINE(cospi)(T x) {
    Pair reduced = reduce_half_turns(x);
    T value = sine(reduced.x, quadrant_of(reduced) + 1);
    return isfinite(x) ? from_bits(is_zero(value) ? 0 : bits(value)) : (T)NAN;
}

T ROUTINE(tanpi)(T x) {
    Pair reduced = reduce_half_turns(x);
    uint q = quadrant_of(reduced);
    T value = is_zero(reduced.x) ? negate_if(q & 1 ? (T)INFINITY : 0, q & 2) : tangent(reduced.x, q);
    return isfinite(x) ? odd(x, value) : (T)NAN;
}
