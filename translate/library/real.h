// The bits of a floating-point type T. Drivers may assume that floats are finite and that zero has no sign, so the
// library decides those things on integers. A literal with an `f` is exact, or only a threshold, and serves every type.

#include "routine.h"

#if WIDTH == 16
#define FRACTION_BITS 10
#define BIAS 15
#elif WIDTH == 32
#define FRACTION_BITS 23
#define BIAS 127
#else
#define FRACTION_BITS 52
#define BIAS 1023
#endif

#define SIGN_BIT ((U)1 << (WIDTH - 1))
#define LEADING_ONE ((U)1 << FRACTION_BITS)
#define INFINITY_BITS ((U)(2 * BIAS + 1) << FRACTION_BITS)

#define bits(x) PASTE(as_, U)((T)(x))
#define from_bits(u) PASTE(as_, T)((U)(u))
#define magnitude_bits(x) ((U)(bits(x) & ~SIGN_BIT))
#define is_zero(x) (magnitude_bits(x) == 0)

// 2^n, where that is a normal number.
#define power_of_two(n) from_bits((U)((n) + BIAS) << FRACTION_BITS)

// Two results, or an unevaluated sum x + y in which y is the smaller.
typedef PASTE(T, 2) Pair;
typedef PASTE(T, 4) Quad;
