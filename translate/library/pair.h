// Arithmetic on unevaluated sums, for the few steps that need more precision than T has.

#include "elementary.h"

// a + b exactly, where |a| >= |b| or a is zero.
static Pair ordered_sum(T a, T b) {
    T sum = keep(a + b);
    return (Pair)(sum, keep(b - keep(sum - a)));
}

static Pair exact_sum(T a, T b) {
    bool ordered = fabs(a) >= fabs(b);
    return ordered_sum(ordered ? a : b, ordered ? b : a);
}

#if defined(__WGCL_FUSED_FMA__) || (WIDTH == 64 && !defined(__WGCL_NATIVE_F64__))

// Hiding `a` stops a driver from reusing the rounded product in the fma.
static Pair exact_product(T a, T b) {
    T product = keep(a * b);
    return (Pair)(product, fma(keep(a), b, -product));
}

#else

// x as two halves, whose products need no rounding.
static Pair halves(T x) {
    T high = from_bits(bits(x) & ((U)-1 << (FRACTION_BITS / 2 + 1)));
    return (Pair)(high, keep(x - high));
}

static Pair exact_product(T a, T b) {
    T product = keep(a * b);
    Pair p = halves(a), q = halves(b);
    T error = keep(mad(p.x, q.y, keep(mad(p.x, q.x, -product))));
    error = keep(mad(p.y, q.y, keep(mad(p.y, q.x, error))));
    // Parts of a tiny error may have been flushed to zero, and the rest is then far worse than none.
    return (Pair)(product, fabs(product) < power_of_two(FRACTION_BITS + 8 - BIAS) ? 0 : error);
}

#endif

static Pair pair_sum(Pair a, Pair b) {
    Pair sum = exact_sum(a.x, b.x);
    return ordered_sum(sum.x, keep(sum.y + (a.y + b.y)));
}

static Pair pair_product(Pair a, Pair b) {
    Pair product = exact_product(a.x, b.x);
    return (Pair)(product.x, keep(mad(a.x, b.y, mad(a.y, b.x, product.y))));
}

// x * factor, rounded as if once.
static T times_pair(T x, Pair factor) {
    Pair product = exact_product(x, factor.x);
    return product.x + keep(mad(x, factor.y, product.y));
}

// What `quotient`, an estimate of a / b, leaves of a.
static T division_residual(T a, Pair b, T quotient) {
    Pair product = exact_product(quotient, b.x);
    return keep(keep(a - product.x) - keep(mad(quotient, b.y, product.y)));
}
