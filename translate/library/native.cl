// The functions that may trade accuracy for speed, on WGSL's own exp2, log2, sin and cos. They exist in float.

#include "real.h"

T ROUTINE(native_exp)(T x) {
    return native_exp2(x * M_LOG2E_F);
}

T ROUTINE(native_exp10)(T x) {
    return native_exp2(x * (float)(M_LN10 / M_LN2));
}

T ROUTINE(native_log)(T x) {
    return native_log2(x) * M_LN2_F;
}

T ROUTINE(native_log10)(T x) {
    return native_log2(x) * (float)(M_LN2 / M_LN10);
}

T ROUTINE(native_powr)(T x, T y) {
    return native_exp2(y * native_log2(x));
}

T ROUTINE(native_tan)(T x) {
    return native_sin(x) / native_cos(x);
}

Pair ROUTINE(relaxed_sincos)(T x) {
    return (Pair)(native_sin(x), native_cos(x));
}

// Even relaxed, pow takes a zero exponent, and a negative x with a whole one.
T ROUTINE(relaxed_pow)(T x, T y) {
    T magnitude = native_powr(fabs(x), y);
    return y == 0 ? 1 : x < 0 && trunc(0.5f * y) != 0.5f * y ? -magnitude : magnitude;
}
