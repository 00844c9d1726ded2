// Powers and roots. A general power is e^(y log x), with the logarithm and the product carried as pairs.

#include "pair.h"

// |x|^y, for any x and y but NaN.
T ROUTINE(magnitude_power)(T x, Pair y) {
    if (is_zero(x) || isinf(x)) {
        return is_zero(x) == signbit(y.x) ? (T)INFINITY : 0;
    }
    // Past this, the power of anything but one is out of range. The bound keeps the product finite.
    T limit = power_of_two(FRACTION_BITS + 13);
    Pair exponent = pair_product(ROUTINE(log_extended)(fabs(x)), (Pair)(min(max(y.x, -limit), limit), y.y));
    return ROUTINE(exp_scaled)(exponent.x, exponent.y, 0);
}

// Exactly, though a float holds only 24 bits.
static Pair pair_from_int(int n) {
    return ordered_sum((T)(n & ~0xff), (T)(n & 0xff));
}

T ROUTINE(pow)(T x, T y) {
    bool whole = trunc(y) == y;
    bool odd = whole && trunc(0.5f * y) != 0.5f * y;
    T power = negate_if(ROUTINE(magnitude_power)(x, (Pair)(y, 0)), signbit(x) && odd);
    bool invalid = isnan(x) || isnan(y) || (signbit(x) && !is_zero(x) && !isinf(x) && !whole);
    return is_zero(y) || bits(x) == bits(1) ? 1 : invalid ? (T)NAN : power;
}

T ROUTINE(powr)(T x, T y) {
    bool indeterminate = is_zero(y) ? is_zero(x) || isinf(x) : isinf(y) && bits(x) == bits(1);
    bool invalid = indeterminate || isnan(x) || isnan(y) || (signbit(x) && !is_zero(x));
    return invalid ? (T)NAN : ROUTINE(magnitude_power)(x, (Pair)(y, 0));
}

T ROUTINE(pown)(T x, int n) {
    T power = negate_if(ROUTINE(magnitude_power)(x, pair_from_int(n)), signbit(x) && (n & 1));
    return n == 0 ? 1 : isnan(x) ? x : power;
}

T ROUTINE(rootn)(T x, int n) {
    Pair degree = pair_from_int(n);
    T inverse = keep(1 / degree.x);
    Pair y = ordered_sum(inverse, division_residual(1, degree, inverse) * inverse);
    T root = negate_if(ROUTINE(magnitude_power)(x, y), signbit(x) && (n & 1));
    return n == 0 || isnan(x) || (signbit(x) && !is_zero(x) && !(n & 1)) ? (T)NAN : root;
}

// One step of Newton's method for the cube root of m, with an exact residual.
static T refine_cube_root(T root, T m) {
    Pair square = exact_product(root, root);
    return root + keep(division_residual(m, square, root) / (3 * square.x));
}

T ROUTINE(cbrt)(T x) {
    S normal = normal_bits(x);
    // BIAS is added twice more so that the division rounds down.
    int third = (uint)((int)(normal >> FRACTION_BITS) + 2 * BIAS) / 3 - BIAS;
    T m = from_bits(normal - ((S)(3 * third) << FRACTION_BITS));
    T root = refine_cube_root(native_exp2(native_log2((float)m) * (1.0f / 3)), m);
#if WIDTH == 64
    root = refine_cube_root(root, m);
#endif
    return is_zero(x) || !isfinite(x) ? x : copysign(root * power_of_two(third), x);
}

T ROUTINE(hypot)(T x, T y) {
    int exponent = clamp((int)(max(magnitude_bits(x), magnitude_bits(y)) >> FRACTION_BITS) - BIAS, 1 - BIAS, BIAS - 1);
    T a = keep(x * power_of_two(-exponent)), b = keep(y * power_of_two(-exponent));
    return isinf(x) || isinf(y) ? (T)INFINITY : sqrt(mad(a, a, b * b)) * power_of_two(exponent);
}
