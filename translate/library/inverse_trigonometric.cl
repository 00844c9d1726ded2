// The inverse circular functions: a multiple of pi/2, plus or minus a polynomial in a reduced argument.

#include "pair.h"

// turns * pi + head + tail, where `turns` is 0, 1/2 or 1.
static T angle(T turns, T head, T tail) {
    return keep(mad(turns, PI.x, head)) + keep(mad(turns, PI.y, tail));
}

// An unevaluated asin a for a <= 1/2, and above that acos a = 2 asin sqrt((1 - a) / 2).
static Pair arc(T a) {
    T z = a <= 0.5f ? a * a : mad(a, -0.5f, 0.5f);
    T head = a <= 0.5f ? a : 2 * sqrt(z);
    return (Pair)(head, head * z * polynomial(z, ASIN_SERIES));
}

T ROUTINE(asin)(T x) {
    Pair part = arc(fabs(x));
    T value = fabs(x) <= 0.5f ? part.x + keep(part.y) : angle(0.5f, -part.x, -part.y);
    return magnitude_bits(x) > bits(1) ? (T)NAN : copysign(value, x);
}

T ROUTINE(acos)(T x) {
    Pair part = arc(fabs(x));
    bool small = fabs(x) <= 0.5f, subtract = small != signbit(x);
    T value = angle(small ? 0.5f : signbit(x) ? 1 : 0, negate_if(part.x, subtract), negate_if(part.y, subtract));
    return magnitude_bits(x) > bits(1) ? (T)NAN : value;
}

// turns * pi + atan t, for |t| <= 1.
static T arc_tangent(T turns, T t) {
    return angle(turns, t, t * (t * t) * polynomial(t * t, ATAN_SERIES));
}

T ROUTINE(atan)(T x) {
    T a = fabs(x);
    return copysign(arc_tangent(a > 1 ? 0.5f : 0, a > 1 ? -1 / a : a), x);
}

T ROUTINE(atan2)(T y, T x) {
    bool steep = magnitude_bits(y) > magnitude_bits(x);
    T large = fabs(steep ? y : x), small = fabs(steep ? x : y);
    // A GPU divides through the reciprocal, which must be a normal number.
    T factor = large > 0x1p64f ? 0x1p-32f : large < 0x1p-64f ? 0x1p32f : 1;
    T ratio = isinf(small) || small == large ? 1 : keep(small * factor) / keep(large * factor);
    ratio = small == 0 ? 0 : ratio;
    T value = arc_tangent(steep ? 0.5f : signbit(x) ? 1 : 0, negate_if(ratio, steep != signbit(x)));
    return isnan(x) || isnan(y) ? (T)NAN : copysign(value, y);
}

static T half_turns(T radians) {
    return copysign(times_pair(radians, INVERSE_PI), radians);
}

T ROUTINE(asinpi)(T x) {
    return half_turns(asin(x));
}

T ROUTINE(acospi)(T x) {
    return half_turns(acos(x));
}

T ROUTINE(atanpi)(T x) {
    return half_turns(atan(x));
}

T ROUTINE(atan2pi)(T y, T x) {
    return half_turns(atan2(y, x));
}
