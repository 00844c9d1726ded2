// Minima, maxima and the common functions, in float and double.

#include "real.h"

T ROUTINE(fmin)(T x, T y) {
    return isnan(x) ? y : isnan(y) ? x : min(x, y);
}

T ROUTINE(fmax)(T x, T y) {
    return isnan(x) ? y : isnan(y) ? x : max(x, y);
}

T ROUTINE(minmag)(T x, T y) {
    return isless(fabs(x), fabs(y)) ? x : isless(fabs(y), fabs(x)) ? y : fmin(x, y);
}

T ROUTINE(maxmag)(T x, T y) {
    return isgreater(fabs(x), fabs(y)) ? x : isgreater(fabs(y), fabs(x)) ? y : fmax(x, y);
}

T ROUTINE(fdim)(T x, T y) {
    return isunordered(x, y) ? (T)NAN : x > y ? x - y : 0;
}

T ROUTINE(clamp)(T x, T low, T high) {
    return isnan(high) ? fmax(x, low) : min(fmax(x, low), high);
}

T ROUTINE(degrees)(T x) {
    return x * (T)(180 / M_PI);
}

T ROUTINE(radians)(T x) {
    return x * (T)(M_PI / 180);
}

T ROUTINE(mix)(T x, T y, T a) {
    return mad(y - x, a, x);
}

T ROUTINE(step)(T edge, T x) {
    return x < edge ? 0 : 1;
}

T ROUTINE(smoothstep)(T start, T end, T x) {
    T t = min(max((x - start) / (end - start), (T)0), (T)1);
    return t * t * mad(-2, t, 3);
}

T ROUTINE(sign)(T x) {
    return isnan(x) ? 0 : is_zero(x) ? x : copysign((T)1, x);
}
