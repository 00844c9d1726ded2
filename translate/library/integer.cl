// The integer functions that are not single operations, for each of the eight integer types.

#include "routine.h"

U ROUTINE(abs)(T x) {
    return x < 0 ? -(U)x : (U)x;
}

U ROUTINE(abs_diff)(T x, T y) {
    return (U)max(x, y) - (U)min(x, y);
}

T ROUTINE(clamp_integer)(T x, T low, T high) {
    return min(max(x, low), high);
}

T ROUTINE(hadd)(T x, T y) {
    return (x & y) + ((x ^ y) >> 1);
}

T ROUTINE(rhadd)(T x, T y) {
    return (x | y) - ((x ^ y) >> 1);
}

T ROUTINE(add_sat)(T x, T y) {
    T sum = (U)x + (U)y;
    return (sum < x) == (y < 0) ? sum : y < 0 ? SMALLEST : LARGEST;
}

T ROUTINE(sub_sat)(T x, T y) {
    T difference = (U)x - (U)y;
    return (difference > x) == (y < 0) ? difference : y < 0 ? LARGEST : SMALLEST;
}

T ROUTINE(mad_hi)(T x, T y, T z) {
    return (U)mul_hi(x, y) + (U)z;
}

// The sum is formed at twice the width. It fits where its high half only repeats the low half's sign.
T ROUTINE(mad_sat)(T x, T y, T z) {
    U low = (U)x * (U)y + (U)z;
    T high = (U)mul_hi(x, y) + (low < (U)z) - (z < 0);
    return high == -((T)low < 0) ? (T)low : high < 0 ? SMALLEST : LARGEST;
}

T ROUTINE(rotate)(T x, T count) {
    uint shift = (uint)count % WIDTH;
    return (U)x << shift | (U)x >> -shift % WIDTH;
}
