// Exponentials and the hyperbolic functions: x = k log 2 + r, so e^x = 2^k e^r with |r| <= (log 2) / 2.

#include "elementary.h"

// Past this, every exponential has overflowed or underflowed.
#define ARGUMENT_LIMIT ((T)(BIAS + FRACTION_BITS + 2))

static T bounded(T x, T limit) {
    return min(max(x, -limit), limit);
}

// e^r - 1 for r = head + tail.
static T reduced_expm1(T head, T tail) {
    T r = head + tail;
    return keep(head + keep(mad(r * r, polynomial(r, EXP_SERIES), tail)));
}

// e^(x + tail - k log 2) - 1.
static T expm1_less_doublings(T x, T tail, T k) {
    return reduced_expm1(keep(mad(k, -SHORT_LN_2.x, x)), mad(k, -SHORT_LN_2.y, tail));
}

T ROUTINE(exp_scaled)(T x, T tail, int shift) {
    T inside = bounded(x, BIAS + 1);
    T k = rint(inside * LOG2_E.x);
    return scale(1 + expm1_less_doublings(inside, inside == x ? tail : 0, k), (int)k + shift);
}

T ROUTINE(exp)(T x) {
    return isnan(x) ? x : ROUTINE(exp_scaled)(x, 0, 0);
}

T ROUTINE(exp2)(T x) {
    T inside = bounded(x, ARGUMENT_LIMIT);
    T k = rint(inside);
    return isnan(x) ? x : scale(1 + reduced_expm1(keep(inside - k) * (T)M_LN2, 0), (int)k);
}

T ROUTINE(exp10)(T x) {
    T inside = bounded(x, ARGUMENT_LIMIT / 3);
    T k = rint(inside * (T)(M_LN10 / M_LN2));
    T r = keep(mad(k, -SHORT_LOG10_2.y, keep(mad(k, -SHORT_LOG10_2.x, inside))));
    return isnan(x) ? x : scale(1 + reduced_expm1(r * (T)M_LN10, 0), (int)k);
}

// 2^k (p + 1) - 1 is formed at half its size, where the largest k does not overflow.
T ROUTINE(expm1)(T x) {
    T inside = min(max(x, (T)-FRACTION_BITS), (BIAS + 2) * (T)M_LN2);
    T k = min(rint(inside * LOG2_E.x), (T)(BIAS + 1));
    T power = power_of_two((int)k - 1);
    T halved = keep(mad(power, expm1_less_doublings(inside, 0, k), keep(power - 0.5f)));
    return isnan(x) || fabs(x) < power_of_two(-FRACTION_BITS - 2) ? x : 2 * halved;
}

T ROUTINE(sinh)(T x) {
    T a = fabs(x);
    if (a < 1) {
        return copysign(mad(a * a * polynomial(a * a, SINH_SERIES), a, a), x);
    }
    T halved = ROUTINE(exp_scaled)(a, 0, -1);
    return isnan(x) ? x : copysign(halved - 0.25f / halved, x);
}

T ROUTINE(cosh)(T x) {
    T halved = ROUTINE(exp_scaled)(fabs(x), 0, -1);
    return isnan(x) ? x : halved + 0.25f / halved;
}

T ROUTINE(tanh)(T x) {
    T a = fabs(x);
    if (a < 0.55f) {
        return copysign(mad(a * a * polynomial(a * a, TANH_SERIES), a, a), x);
    }
    T growth = ROUTINE(exp_scaled)(2 * min(a, (T)FRACTION_BITS), 0, 0);
    return isnan(x) ? x : copysign(1 - keep(2 / (growth + 1)), x);
}
