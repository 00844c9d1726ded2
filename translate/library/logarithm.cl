// Logarithms and the inverse hyperbolic functions: x = 2^k (1 + f) with 1 + f within a factor sqrt 2 of one, and
// log(1 + f) = 2 atanh s with s = f / (2 + f).

#include "pair.h"

// (f, k)
static Pair reduce(T x) {
    S normal = normal_bits(x);
    S k = (normal - (S)bits(M_SQRT1_2)) >> FRACTION_BITS;
    return (Pair)(keep(from_bits(normal - (k << FRACTION_BITS)) - 1), (T)(int)k);
}

// log(1 + f) - f. Since 2s = f - f^2/2 + s f^2/2, the division's error reaches only the third-order term.
static T excess(T f) {
    T s = f / (2 + f), z = s * s, half_square = 0.5f * f * f;
    return keep(mad(s, mad(z, polynomial(z, TWO_THIRDS.x, LOG_SERIES), half_square), -half_square));
}

// `logarithm` where x is finite and positive.
static T within_domain(T x, T logarithm) {
    if (bits(x) - 1 < INFINITY_BITS - 1) {
        return logarithm;
    }
    return is_zero(x) ? -(T)INFINITY : signbit(x) ? (T)NAN : x;
}

// k log 2 + log(1 + f) + correction
static T natural(T f, T k, T correction) {
    return mad(k, SHORT_LN_2.x, keep(f + keep(excess(f) + keep(mad(k, SHORT_LN_2.y, correction)))));
}

// log(1 + f) * factor
static T rebased(T f, Pair factor) {
    return keep(mad(f, factor.x, keep(mad(excess(f), factor.x, f * factor.y))));
}

T ROUTINE(log)(T x) {
    Pair reduced = reduce(x);
    return within_domain(x, natural(reduced.x, reduced.y, 0));
}

T ROUTINE(log2)(T x) {
    Pair reduced = reduce(x);
    return within_domain(x, reduced.y + rebased(reduced.x, LOG2_E));
}

T ROUTINE(log10)(T x) {
    Pair reduced = reduce(x);
    T k = reduced.y;
    return within_domain(x, mad(k, SHORT_LOG10_2.x, keep(mad(k, SHORT_LOG10_2.y, rebased(reduced.x, LOG10_E)))));
}

// What the rounding of 1 + x loses comes back as a first-order correction.
T ROUTINE(log1p)(T x) {
    T sum = keep(1 + x);
    Pair reduced = reduce(sum);
    bool near_zero = reduced.y == 0;
    T correction = near_zero ? 0 : keep(x - keep(sum - 1)) / sum;
    T logarithm = within_domain(sum, natural(near_zero ? x : reduced.x, reduced.y, correction));
    return magnitude_bits(x) < bits(power_of_two(-FRACTION_BITS - 2)) ? x : logarithm;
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
