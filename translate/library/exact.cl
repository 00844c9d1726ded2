// The functions whose results need no rounding: parts of a number, and remainders.

#include "elementary.h"

static int exponent_of(T x) {
    return (int)(normal_bits(x) >> FRACTION_BITS) - BIAS;
}

static U significand_of(T x) {
    return (normal_bits(x) & (LEADING_ONE - 1)) | LEADING_ONE;
}

// Finite and not zero.
static bool is_regular(T x) {
    return magnitude_bits(x) - 1 < INFINITY_BITS - 1;
}

int ROUTINE(ilogb)(T x) {
    return is_regular(x) ? exponent_of(x) : is_zero(x) ? FP_ILOGB0 : isnan(x) ? FP_ILOGBNAN : INT_MAX;
}

T ROUTINE(logb)(T x) {
    return is_regular(x) ? (T)exponent_of(x) : is_zero(x) ? -(T)INFINITY : fabs(x);
}

Pair ROUTINE(frexp)(T x) {
    T fraction = from_bits((bits(x) & SIGN_BIT) | (bits(0.25f) + significand_of(x)));
    return is_regular(x) ? (Pair)(fraction, (T)(exponent_of(x) + 1)) : (Pair)(x, 0);
}

T ROUTINE(ldexp)(T x, int n) {
    Pair parts = ROUTINE(frexp)(x);
    int exponent = clamp((int)parts.y + clamp(n, -4 * BIAS, 4 * BIAS), -BIAS - FRACTION_BITS - 2, BIAS + 2);
    return is_regular(x) ? copysign(scale(parts.x, exponent), x) : x;
}

Pair ROUTINE(modf)(T x) {
    return (Pair)(copysign(isinf(x) ? 0 : x - trunc(x), x), copysign(trunc(x), x));
}

T ROUTINE(round)(T x) {
    T whole = trunc(fabs(x));
    return copysign(keep(fabs(x) - whole) >= 0.5f ? whole + 1 : whole, x);
}

// The bits that one step of the long division can shift a remainder by.
#define DIGIT_BITS (WIDTH - FRACTION_BITS - 2)

// (x - q y, the low bits of |q|), where q is x / y truncated or rounded to nearest. The significands are divided as
// integers, in units of half the divisor's last place.
static Pair divide(T x, T y, bool nearest) {
    if (!isfinite(x) || isnan(y) || is_zero(y)) {
        return (Pair)((T)NAN, 0);
    }
    int unit = exponent_of(y) - 1, gap = exponent_of(x) - unit;
    if (is_zero(x) || isinf(y) || gap < 0) {
        return (Pair)(x, 0);
    }
    U remainder = significand_of(x), divisor = 2 * significand_of(y);
    uint quotient = 0;
    for (int done = 0; done < gap; done += DIGIT_BITS) {
        int shift = min(gap - done, DIGIT_BITS);
        U digit = (remainder << shift) / divisor;
        remainder = (remainder << shift) - digit * divisor;
        quotient = (quotient << shift) + (uint)digit;
    }
    bool over = nearest && 2 * remainder + (quotient & 1) > divisor;
    T magnitude = scale((T)(over ? divisor - remainder : remainder), unit - FRACTION_BITS);
    return (Pair)(negate_if(magnitude, over != signbit(x)), (T)((quotient + over) & 0x7f));
}

T ROUTINE(fmod)(T x, T y) {
    return divide(x, y, false).x;
}

T ROUTINE(remainder)(T x, T y) {
    return divide(x, y, true).x;
}

Pair ROUTINE(remquo)(T x, T y) {
    Pair result = divide(x, y, true);
    return (Pair)(result.x, negate_if(result.y, signbit(x) != signbit(y) && result.y != 0));
}
