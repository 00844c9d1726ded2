#include "check.h"

typedef struct { int a; struct { char name[4]; float2 v; } inner; int tail[2]; } Nested;

constant int COUNT = 2 + 3;
constant float HALVES[] = {0.5f, -1.f / 4, 1 << 3, [COUNT] = (float)M_PI};
constant short GRID[][3] = {{1, 2}, 3, 4, 5, {[2] = -6}};
constant Nested NESTED[] = {1, "ab", (float2)(2, 3), 4, 5, {.inner.name = {'c'}, .tail[1] = 6}};
constant uint4 LANES = (uint4)((uint2)(1, 2), 3, 4) * 2u;
constant char GREETING[] = "hi" "\tthere";
constant char *constant WORDS[] = {"zero", "one", GREETING + 3};
constant float *constant LAST = &HALVES[5];
constant double TINY = 0x1p-1000 * 2;
extern constant long LATER[];

TEST(constants) {
    CHECK(sizeof HALVES == 24 && HALVES[R(1)] == -0.25f && HALVES[R(2)] == 8 && HALVES[R(4)] == 0 && *LAST == M_PI_F);
    CHECK(sizeof GRID == 18 && GRID[0][R(2)] == 0 && GRID[R(1)][1] == 4 && GRID[R(2)][R(2)] == -6);
    CHECK(sizeof NESTED == 2 * sizeof(Nested) && NESTED[R(0)].inner.name[1] == 'b' && NESTED[R(0)].inner.v.y == 3);
    CHECK(NESTED[R(0)].tail[1] == 5 && NESTED[R(1)].a == 0 && NESTED[R(1)].inner.name[0] == 'c' && NESTED[1].tail[R(1)] == 6);
    CHECK(LANES.y == 4 && LANES[R(3)] == 8 && sizeof GREETING == 9 && GREETING[R(2)] == 9 && "xyz"[R(1)] == 'y');
    CHECK(WORDS[R(1)][R(2)] == 'e' && *WORDS[R(2)] == 't' && TINY == 0x1p-999 && LATER[R(1)] == -2);
    constant int own[] = {7, 8};
    CHECK(own[R(1)] == 8 && __func__[R(0)] == 'c');
}

constant long LATER[] = {1, -2};

TEST(variables) {
    char zeros[130] = {0};
    int partial[5] = {R(1), [3] = 4, 5}, overridden[2][2] = {{1, 2}, {3, 4}, [0] = {R(9)}};
    CHECK(zeros[R(129)] == 0 && partial[R(2)] == 0 && partial[4] == 5 && overridden[0][0] == 9 && overridden[0][1] == 0);
    Nested nested = {.inner = {.v = R(2.f)}, 7, .a = 1}, empty = {};
    CHECK(nested.a == 1 && nested.inner.v.x == 2 && nested.inner.name[R(3)] == 0 && nested.tail[0] == 7 && empty.tail[1] == 0);
    char text[8] = "abc", exact[3] = "abc", braced[] = {"de"};
    CHECK(text[R(2)] == 'c' && text[R(7)] == 0 && exact[2] == 'c' && sizeof braced == 3);
    float2 splats[2] = {R(1), 2};
    int scalar = {R(3)}, itself = sizeof itself;
    CHECK(splats[0].y == 1 && splats[1].x == 2 && scalar == 3 && itself == 4);
    const int length = 3, primes[] = {2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61};
    int sized[length * COUNT];
    CHECK(sizeof sized == 60 && primes[R(17)] == 61 && ((int[]){4, R(5), 6})[R(1)] == 5);
    int sum = 0;
    for (int i = 0; i < R(3); i++) {
        int fresh[4] = {i};
        sum += fresh[R(0)] + fresh[R(3)]++;
    }
    CHECK(sum == 3);
}

constant short RAMP[2][6] = {[0 ... 1][1 ... 4] = 7, [1][2] = 8, 9};
constant char *constant SPELLINGS[] = {"a", [1 ... 2] = "bc"};

TEST(ranges_of_designators) {
    CHECK(RAMP[0][R(0)] == 0 && RAMP[0][R(1)] == 7 && RAMP[0][R(4)] == 7 && RAMP[0][R(5)] == 0);
    CHECK(RAMP[1][R(1)] == 7 && RAMP[1][R(2)] == 8 && RAMP[1][R(3)] == 9 && RAMP[1][R(4)] == 7);
    CHECK(sizeof SPELLINGS == 24 && SPELLINGS[R(0)][0] == 'a' && SPELLINGS[R(1)][1] == 'c' && SPELLINGS[R(2)][0] == 'b');
    int calls = R(0), once[] = {[1 ... 3] = ++calls, 5};
    CHECK(calls == 1 && once[R(0)] == 0 && once[R(1)] == 1 && once[R(3)] == 1 && once[R(4)] == 5);
    struct Pair { int a, b; } pairs[3] = {[0].a = R(2), [0 ... 2].b = R(3)};
    CHECK(pairs[0].a == 2 && pairs[0].b == 3 && pairs[R(1)].a == 0 && pairs[R(1)].b == 3);
    struct Row { int cells[3]; } rows[2] = {[1] = (struct Row){{[0 ... 1] = R(4)}}};
    CHECK(rows[0].cells[R(0)] == 0 && rows[1].cells[R(0)] == 4 && rows[1].cells[R(2)] == 0);
}
