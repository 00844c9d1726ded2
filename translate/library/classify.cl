// The functions that depend on the very format of T, half included: classes, signs, neighbours and comparisons.

#include "real.h"

int ROUTINE(isnan)(T x) {
    return magnitude_bits(x) > INFINITY_BITS;
}

int ROUTINE(isinf)(T x) {
    return magnitude_bits(x) == INFINITY_BITS;
}

int ROUTINE(isfinite)(T x) {
    return magnitude_bits(x) < INFINITY_BITS;
}

int ROUTINE(isnormal)(T x) {
    return (U)(magnitude_bits(x) - LEADING_ONE) < INFINITY_BITS - LEADING_ONE;
}

int ROUTINE(signbit)(T x) {
    return bits(x) >= SIGN_BIT;
}

int ROUTINE(isunordered)(T x, T y) {
    return max(magnitude_bits(x), magnitude_bits(y)) > INFINITY_BITS;
}

int ROUTINE(isordered)(T x, T y) {
    return !isunordered(x, y);
}

int ROUTINE(isequal)(T x, T y) {
    return isordered(x, y) & (x == y);
}

int ROUTINE(isnotequal)(T x, T y) {
    return !isequal(x, y);
}

int ROUTINE(isless)(T x, T y) {
    return isordered(x, y) & (x < y);
}

int ROUTINE(islessequal)(T x, T y) {
    return isordered(x, y) & (x <= y);
}

int ROUTINE(isgreater)(T x, T y) {
    return isless(y, x);
}

int ROUTINE(isgreaterequal)(T x, T y) {
    return islessequal(y, x);
}

int ROUTINE(islessgreater)(T x, T y) {
    return isordered(x, y) & !(x == y);
}

T ROUTINE(copysign)(T x, T y) {
    return from_bits(magnitude_bits(x) | (bits(y) & SIGN_BIT));
}

T ROUTINE(nan)(U code) {
    return from_bits((code & ~SIGN_BIT) | INFINITY_BITS | LEADING_ONE / 2);
}

// An integer that counts the numbers in order; both zeros give 0.
static S rank(T x) {
    return signbit(x) ? -(S)magnitude_bits(x) : (S)magnitude_bits(x);
}

T ROUTINE(nextafter)(T x, T y) {
    bool outwards = (rank(x) < rank(y)) != signbit(x);
    U next = is_zero(x) ? (bits(y) & SIGN_BIT) | 1 : outwards ? bits(x) + 1 : bits(x) - 1;
    return isunordered(x, y) ? (T)NAN : rank(x) == rank(y) ? y : from_bits(next);
}

Pair ROUTINE(fract)(T x) {
    T fraction = min((T)(x - floor(x)), from_bits(bits(1) - 1));
    return (Pair)(isnan(x) || is_zero(x) ? x : isinf(x) ? copysign((T)0, x) : fraction, is_zero(x) ? x : floor(x));
}
