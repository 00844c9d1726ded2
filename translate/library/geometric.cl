// The geometric functions of a vector V of one to four lanes, in float and double.

#include "real.h"

// `f` over the lanes of p, from the left.
#if LANES == 1
#define FOLD(f, p) (p)
#elif LANES == 2
#define FOLD(f, p) f((p).x, (p).y)
#elif LANES == 3
#define FOLD(f, p) f(f((p).x, (p).y), (p).z)
#else
#define FOLD(f, p) f(f(f((p).x, (p).y), (p).z), (p).w)
#endif

#define ADD(a, b) ((a) + (b))

T ROUTINE(dot)(V p, V q) {
    V products = p * q;
    return FOLD(ADD, products);
}

#if LANES >= 3

V ROUTINE(cross)(V p, V q) {
    V product = 0;
    product.xyz = p.yzx * q.zxy - p.zxy * q.yzx;
    return product;
}

#endif

// The exponent of the largest lane. Dividing by its power of two keeps the squares in range.
static int exponent_of(V p) {
    V sizes = fabs(p);
    return clamp((int)(bits(FOLD(max, sizes)) >> FRACTION_BITS) - BIAS, 1 - BIAS, BIAS - 1);
}

T ROUTINE(length)(V p) {
    int exponent = exponent_of(p);
    V scaled = __opaque(p * power_of_two(-exponent));
    return LANES == 1 ? fabs(FOLD(ADD, p)) : sqrt(dot(scaled, scaled)) * power_of_two(exponent);
}

T ROUTINE(distance)(V p, V q) {
    return length(p - q);
}

// Where some lanes are infinite, they count as ones and the others as zeros.
V ROUTINE(normalize)(V p) {
    V scaled = __opaque(p * power_of_two(-exponent_of(p)));
    if (isinf(dot(scaled, scaled))) {
        scaled = copysign(isinf(p) ? (V)1 : (V)0, p);
    }
    T square = dot(scaled, scaled);
    return is_zero(square) ? p : scaled * rsqrt(square);
}

T ROUTINE(fast_length)(V p) {
    return sqrt(dot(p, p));
}

T ROUTINE(fast_distance)(V p, V q) {
    return ROUTINE(fast_length)(p - q);
}

V ROUTINE(fast_normalize)(V p) {
    T square = dot(p, p);
    return square == 0 ? p : p * rsqrt(square);
}
