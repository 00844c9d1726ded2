// Logarithms and the inverse hyperbolic functions: x = 2^k (1 + f), with 1 + f within a factor sqrt 2 of one.

#include "pair.h"

// (f, k). Where x is not finite and positive, f is 0 and k is the logarithm, which any scaling leaves as it is.
static Pair reduce(T x) {
    S normal = bits(x);
    if (bits(x) - LEADING_ONE >= INFINITY_BITS - LEADING_ONE) {
        if (bits(x) - 1 >= INFINITY_BITS - 1) {
            return (Pair)(0, is_zero(x) ? -(T)INFINITY : signbit(x) ? (T)NAN : x);
        }
        normal = normal_bits(x);
    }
    S k = (normal - (S)bits(M_SQRT1_2)) >> FRACTION_BITS;
    return (Pair)(keep(from_bits(normal - (k << FRACTION_BITS)) - 1), (T)(int)k);
}

// log(1 + f) / f - 1. Double would need over twenty terms in f, so it uses log(1 + f) = 2 atanh s for s = f / (2 + f),
// and 2s = f - s f.
static T excess(T f) {
#if WIDTH == 32
    return f * polynomial(f, LOG1P_SERIES);
#else
    T inverse = 1 / (2 + f), s = f * inverse;
    return mad(s * s, polynomial(s * s, TWO_THIRDS.x, LOG_SERIES), -f) * inverse;
#endif
}

// log(1 + f) * factor
static T rebased(T f, Pair factor) {
    return mad(f, factor.x, keep(f * mad(excess(f), factor.x, factor.y)));
}

T ROUTINE(log)(T x) {
    Pair reduced = reduce(x);
    return mad(reduced.y, (T)M_LN2, mad(reduced.x, excess(reduced.x), reduced.x));
}

T ROUTINE(log2)(T x) {
    Pair reduced = reduce(x);
    return reduced.y + rebased(reduced.x, LOG2_E);
}

T ROUTINE(log10)(T x) {
    Pair reduced = reduce(x);
    T k = reduced.y;
    return isfinite(k) ? mad(k, SHORT_LOG10_2.x, keep(mad(k, SHORT_LOG10_2.y, rebased(reduced.x, LOG10_E)))) : k;
}

// What the rounding of 1 + x loses comes back as a first-order correction.
T ROUTINE(log1p)(T x) {
    T sum = keep(1 + x);
    Pair reduced = reduce(sum);
    T k = reduced.y, f = k == 0 ? x : reduced.x;
    T correction = k == 0 ? 0 : keep(x - keep(sum - 1)) / sum;
    T tail = keep(mad(f, excess(f), mad(k, SHORT_LN_2.y, correction)));
    return is_zero(x) ? x : isfinite(k) ? mad(k, SHORT_LN_2.x, keep(f + tail)) : k;
}

Pair ROUTINE(log_extended)(T x) {
    Pair reduced = reduce(x);
    T f = reduced.x, k = reduced.y;
    Pair divisor = ordered_sum(2, f);
    T inverse = 1 / divisor.x, s = keep(f * inverse);
    Pair square = exact_product(s, s);
    T z = square.x;
    Pair series = ordered_sum(TWO_THIRDS.x, keep(mad(z, polynomial(z, LOG_SERIES), TWO_THIRDS.y)));
    Pair cubic = pair_product(pair_product(square, (Pair)(s, 0)), series);
    // The error in s, times the derivative 2 / (1 - z).
    T correction = division_residual(f, divisor, s) * inverse * polynomial(z, 2, 2, 2);
    Pair sum = ordered_sum(2 * s, cubic.x);
    return pair_sum((Pair)(k * SHORT_LN_2.x, k * SHORT_LN_2.y), (Pair)(sum.x, sum.y + cubic.y + correction));
}

// Above this, 1 + x^2 rounds to x^2, so asinh x and acosh x are log x + log 2.
#define LARGE power_of_two(FRACTION_BITS + 2)

T ROUTINE(asinh)(T x) {
    T a = fabs(x);
    bool large = a > LARGE;
    T logarithm = log1p(large ? a : a + keep(a * a / (1 + sqrt(mad(a, a, 1)))));
    return copysign(large ? logarithm + (T)M_LN2 : logarithm, x);
}

T ROUTINE(acosh)(T x) {
    T t = keep(x - 1);
    bool large = x > LARGE;
    T logarithm = log1p(large ? x : t + sqrt(mad(t, t, 2 * t)));
    return x < 1 ? (T)NAN : large ? logarithm + (T)M_LN2 : logarithm;
}

T ROUTINE(atanh)(T x) {
    T a = fabs(x), twice = 2 * a;
    if (magnitude_bits(x) >= bits(1)) {
        return magnitude_bits(x) == bits(1) ? copysign((T)INFINITY, x) : (T)NAN;
    }
    return copysign(0.5f * log1p(twice + keep(twice * a / keep(1 - a))), x);
}
