// Exponentials and the hyperbolic functions: x = k log 2 + r, so e^x = 2^k e^r with |r| <= (log 2) / 2.

#include "elementary.h"

// p * 2^(k + shift), where p is near one and `rounded` is k + ROUNDER. If that sum is NaN, or k was too large for it,
// then p means nothing and is not used.
static T doubled(T p, T rounded, int shift) {
    U doublings = bits(rounded) - bits(ROUNDER) + shift;
    if (doublings + (BIAS - 2) <= 2 * (BIAS - 2)) {
        return from_bits(bits(p) + (doublings << FRACTION_BITS));
    }
    if (doublings + 2 * (BIAS - 2) <= 4 * (BIAS - 2)) {
        return scale(p, (int)doublings);
    }
    return isnan(rounded) ? rounded : rounded > ROUNDER ? (T)INFINITY : 0;
}

// x - k * step, where `rounded` is k + ROUNDER.
static T less_multiple(T x, T rounded, Pair step) {
    T k = keep(rounded - ROUNDER);
    return mad(k, -step.y, keep(mad(k, -step.x, x)));
}

static T reduced_exp(T r) {
    return polynomial(r, 1, 1, EXP_SERIES);
}

// e^x * 2^shift
static T exponential(T x, int shift) {
    T rounded = keep(mad(x, LOG2_E.x, ROUNDER));
    return doubled(reduced_exp(less_multiple(x, rounded, SHORT_LN_2)), rounded, shift);
}

// e^(x + tail - k log 2) - 1. The reduced argument is rounded only for the terms past the first.
static T reduced_expm1(T x, T tail, T k) {
    T head = keep(mad(k, -SHORT_LN_2.x, x)), rest = keep(mad(k, -SHORT_LN_2.y, tail)), r = head + rest;
    return keep(head + keep(mad(r * r, polynomial(r, EXP_SERIES), rest)));
}

T ROUTINE(exp_scaled)(T x, T tail, int shift) {
    T rounded = keep(mad(x, LOG2_E.x, ROUNDER));
    return doubled(1 + reduced_expm1(x, tail, keep(rounded - ROUNDER)), rounded, shift);
}

T ROUTINE(exp)(T x) {
    return exponential(x, 0);
}

T ROUTINE(exp2)(T x) {
    T rounded = keep(x + ROUNDER);
    return doubled(reduced_exp(keep(x - keep(rounded - ROUNDER)) * (T)M_LN2), rounded, 0);
}

T ROUTINE(exp10)(T x) {
    T rounded = keep(mad(x, (T)(M_LN10 / M_LN2), ROUNDER));
    return doubled(reduced_exp(keep(less_multiple(x, rounded, SHORT_LOG10_2)) * (T)M_LN10), rounded, 0);
}

// 2^k (p + 1) - 1 is formed at half its size, where the largest k does not overflow.
T ROUTINE(expm1)(T x) {
    T inside = min(max(x, (T)-FRACTION_BITS), (BIAS + 2) * (T)M_LN2);
    T k = min(rint(inside * LOG2_E.x), (T)(BIAS + 1));
    T power = power_of_two((int)k - 1);
    T halved = keep(mad(power, reduced_expm1(inside, 0, k), keep(power - 0.5f)));
    return isnan(x) || fabs(x) < power_of_two(-FRACTION_BITS - 2) ? x : 2 * halved;
}

T ROUTINE(sinh)(T x) {
    T a = fabs(x);
    if (a < 1) {
        return copysign(mad(a * a * polynomial(a * a, SINH_SERIES), a, a), x);
    }
    T halved = exponential(a, -1);
    return copysign(halved - 0.25f / halved, x);
}

T ROUTINE(cosh)(T x) {
    T halved = exponential(fabs(x), -1);
    return halved + 0.25f / halved;
}

T ROUTINE(tanh)(T x) {
    T a = fabs(x);
    if (a < 0.55f) {
        return copysign(mad(a * a * polynomial(a * a, TANH_SERIES), a, a), x);
    }
    return copysign(1 - 2 / (exponential(2 * a, 0) + 1), x);
}
