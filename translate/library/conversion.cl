// The conversions from FROM_T to T that a cast does not do: saturating a float, and rounding in a direction.

#if REAL

#include "real.h"

// The nearest T, moved by one step if it lies on the wrong side of x.
static T directed(FROM_T x, bool away_from_zero) {
    T nearest = (T)x;
#if FROM_REAL
    FROM_T back = (FROM_T)fabs(nearest);
    bool over = isgreater(back, fabs(x)), under = isless(back, fabs(x));
#else
    FROM_U magnitude = abs(x), back = PASTE(PASTE(convert_, FROM_U), _sat)(fabs(nearest));
    // The largest integer rounds up to a power of two, which saturates back to it.
    bool over = back > magnitude || (magnitude == (FROM_U)-1 && FROM_WIDTH > FRACTION_BITS), under = back < magnitude;
#endif
    return from_bits(away_from_zero ? bits(nearest) + under : bits(nearest) - over);
}

T ROUTINE(convert_rtz)(FROM_T x) {
    return directed(x, false);
}

T ROUTINE(convert_rtp)(FROM_T x) {
    return directed(x, x > 0);
}

T ROUTINE(convert_rtn)(FROM_T x) {
    return directed(x, x < 0);
}

#else

#include "routine.h"

// FROM_T is float or double here. Both limits are powers of two or zero, so they are exact in it.
T ROUTINE(convert_sat)(FROM_T x) {
    FROM_T beyond = 2 * (FROM_T)(LARGEST / 2 + 1);
    return isnan(x) ? 0 : x >= beyond ? LARGEST : x <= (FROM_T)SMALLEST ? SMALLEST : (T)x;
}

#endif
