// The error and gamma functions.

#include "pair.h"

// erf x for |x| <= 1.
static T small_erf(T x) {
    return mad(x, polynomial(x * x, ERF_SERIES), x);
}

// erfc a for a >= 1/2. The exponential magnifies any error in a^2, so the square is exact.
static T large_erfc(T a) {
    T inside = min(a, (T)(WIDTH == 32 ? 11 : 28));
    Pair square = exact_product(inside, inside);
    T factor = polynomial((inside - 3) / (inside + 3), ERFC_SERIES) / mad(2, inside, 1);
    return keep(factor) * ROUTINE(exp_scaled)(-square.x, -square.y, 0);
}

T ROUTINE(erf)(T x) {
    return isnan(x) ? x : copysign(fabs(x) <= 1 ? small_erf(x) : 1 - keep(large_erfc(fabs(x))), x);
}

T ROUTINE(erfc)(T x) {
    if (fabs(x) < 0.5f) {
        return 1 - keep(small_erf(x));
    }
    T upper = large_erfc(fabs(x));
    return isnan(x) ? x : signbit(x) ? 2 - keep(upper) : upper;
}

// From here on, Stirling's series is accurate.
#define STIRLING_FROM 8

// log gamma a, for a >= STIRLING_FROM where that is far from overflowing.
static Pair stirling(T a) {
    T inverse = 1 / a;
    T series = keep(mad(inverse, polynomial(inverse * inverse, STIRLING_SERIES), LOG_SQRT_2PI.y));
    Pair leading = pair_product(ROUTINE(log_extended)(a), ordered_sum(a, -0.5f));
    return pair_sum(pair_sum(leading, (Pair)(-a, 0)), ordered_sum(LOG_SQRT_2PI.x, series));
}

// gamma a / gamma(1 + t), where t = a - rint(a) and a < STIRLING_FROM. Each factor is exact.
static T falling_product(T a) {
    T product = 1, whole = rint(a);
#pragma unroll
    for (int i = 1; i < STIRLING_FROM; i++) {
        product *= i < whole ? keep(a - i) : 1;
    }
    return product;
}

// 1 / gamma(1 + t) - 1, where t is x itself up to 1/2, and then |x| - rint |x|.
static T inverse_gamma_excess(T x) {
    T t = fabs(x) <= 0.5f ? x : keep(fabs(x) - rint(fabs(x)));
    return keep(t * polynomial(t, GAMMA_SERIES));
}

// gamma(a) gamma(-a), by the reflection formula.
static T reflection(T a) {
    return -PI.x / keep(a * sinpi(a));
}

static bool is_pole(T x) {
    return is_zero(x) || (signbit(x) && trunc(x) == x);
}

T ROUTINE(tgamma)(T x) {
    T a = fabs(x);
    if (isnan(x) || is_pole(x)) {
        return is_zero(x) ? copysign((T)INFINITY, x) : (T)NAN;
    }
    bool reflect = signbit(x) && a > 0.5f;
    T reflected = reflect ? reflection(a) : 1;
    if (a < STIRLING_FROM) {
        T excess = inverse_gamma_excess(x), above = falling_product(a);
        T below = a <= 0.5f ? mad(x, excess, x) : keep(1 + excess);
        return below == 1 && !reflect ? above : (reflect ? reflected * below : above) / (reflect ? above : below);
    }
    Pair logarithm = stirling(min(a, (T)256));
    // Next to a pole the reflection is large, so 1 / gamma a is scaled to keep it from underflowing first.
    T power = ROUTINE(exp_scaled)(negate_if(logarithm.x, reflect), negate_if(logarithm.y, reflect), 32 * reflect);
    return reflect ? keep(power * reflected) * 0x1p-32f : power;
}

// log gamma a, for a finite a > 1/2. The zeros at 1 and 2 keep their relative accuracy.
static T log_gamma(T a, T excess) {
    if (a >= STIRLING_FROM) {
        return a > power_of_two(FRACTION_BITS + 4) ? a * keep(log(a) - 1) : stirling(a).x;
    }
    return log1p(keep(keep(falling_product(a) - 1) - excess) / (1 + excess));
}

// (log |gamma x|, the sign of gamma x)
Pair ROUTINE(lgamma_r)(T x) {
    T a = fabs(x);
    if (!isfinite(x) || is_pole(x)) {
        return (Pair)(isnan(x) ? x : (T)INFINITY, isinf(x) && !signbit(x) ? 1 : 0);
    }
    // gamma x is gamma(1 + x) / x near zero, and the reflection over gamma |x| further left.
    bool small = a <= 0.5f, reflect = signbit(x) && !small;
    T excess = inverse_gamma_excess(x);
    T factor = small ? mad(x, excess, x) : reflect ? reflection(a) : 1;
    T logarithm = log(fabs(factor));
    T value = small ? -logarithm : logarithm + negate_if(log_gamma(a, excess), reflect);
    return (Pair)(value, copysign((T)1, factor));
}

T ROUTINE(lgamma)(T x) {
    return ROUTINE(lgamma_r)(x).x;
}
