#include "check.h"

typedef unsigned int uint;
typedef int Count;

static int later(char);
static inline bool is_odd(long x) { return x & 1; }
uchar narrowed(int x) { return x; }
void bump(int *counter, int by) { if (by == 0) return; *counter += by; }
int bumped(int *counter) { return ++*counter; }
float3 scaled(float3 v, float by) { v *= by; return v; }

__attribute__((overloadable)) int kind(int x) { return 1; }
__attribute__((overloadable)) int kind(float x) { return 2; }
__attribute__((overloadable)) int kind(float4 x) { return 3; }
__attribute__((overloadable)) int kind(global uint *x) { return 4; }
__attribute__((overloadable)) int kind(private int *x) { return 5; }

// Names that WGSL reserves, or that its built-ins have.
int loop(int let, int var, int f32, int _, int __x, int array) { int fn = let + var; return fn * f32 + _ + __x + array; }

TEST(calls) {
    CHECK(later(R(257)) == 1 && is_odd(R(3)) && !is_odd(R(1l << 32)) && narrowed(R(511)) == 255);
    int counter = R(0);
    bump(&counter, R(0));
    bump(&counter, 2.9f);
    CHECK(counter == 2 && bumped(&counter) == 3);
    int slots[5] = {0};
    slots[bumped(&counter)] += 5;
    CHECK(counter == 4 && slots[4] == 5 && sizeof(bumped(&counter)) == 4 && counter == 4);
    float3 v = R(2.f);
    CHECK(scaled(v, 3).z == 6 && v.z == 2 && scaled(1, 4).x == 4);
    CHECK(kind('a') == 1 && kind((short)1) == 1 && kind(1.f) == 2 && kind(v.xxxx) == 3 && kind(verdicts) == 4 && kind(slots) == 5);
    CHECK(loop(R(1), 2, 3, 4, 5, 6) == 24);
}

static int later(char c) { return c; }

TEST(scopes) {
    Count outer = R(1);
    { int Count = 2, min = 3; Count *= outer; CHECK(Count * min == 6); }
    { typedef float Count; Count outer = 0.5f; CHECK(outer == 0.5f); }
    CHECK((Count)2.5f == 2 && min(outer, 0) == 0);
}

TEST(called_by_another) {
    CHECK(zero == 0);
}

TEST(calls_a_kernel) {
    called_by_another(verdicts, zero);
}

typedef float Blend(float *weight, char steps, char more);
Blend old_style;

float old_style(weight, steps, more)
    char more, steps;
    float *weight;
{
    return *weight * steps - more;
}

TEST(older_and_rarer_declarations) {
    float half_weight = R(0.5f);
    CHECK(old_style(&half_weight, R(6), 1) == 2);
}

TEST(an_omitted_operand_is_evaluated_once) {
    int count = R(0), sized[0 ?: 3 ?: 4];
    CHECK((count++ ?: 7) == 7 && (count++ ?: 7) == 1 && count == 2 && sizeof sized == 12);
    int *none = 0;
    CHECK((none ?: &count) == &count && (R(0) ?: 0.5f) == 0.5f && HAS_TYPE(count ?: 0.5f, float));
}

TEST(built_in_functions_of_clang) {
    CHECK(__builtin_bswap32(R(0x01020304)) == 0x04030201 && __builtin_bswap64(R(0x0102L)) == 0x0201000000000000);
    CHECK(__builtin_ctz(R(40)) == 3 && __builtin_ctzl(R(1L << 40)) == 40);
}
