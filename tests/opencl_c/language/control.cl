#include "check.h"

int classify(int x) {
    if (x < 0) return -1;
    else if (x == 0) return 0;
    else if (x < 3) x += 100;
    else if (x < 5) x += 200;
    else if (x < 7) { if (x == 5) return 55; }
    else if (x++ == 7) x += 300;
    else x += 400;
    return x;
}

TEST(branches) {
    CHECK(classify(R(-4)) == -1 && classify(R(0)) == 0 && classify(R(2)) == 102 && classify(R(4)) == 204);
    CHECK(classify(R(5)) == 55 && classify(R(6)) == 6 && classify(R(7)) == 308 && classify(R(8)) == 409);
    int x = 0;
    if (R(1)) if (R(0)) x = 1; else x = 2;
    CHECK(x == 2 && (R(0) ? 1 : R(0) ? 2 : R(1) ? 3 : 4) == 3);
}

TEST(loops) {
    int sum = 0, i = 100;
    for (int i = 0, j = 10; i < R(10); i++, j--) {
        if (i == 2) continue;
        if (i > j) break;
        sum += i;
    }
    CHECK(sum == 13 && i == 100);
    i = R(0);
    do { if (++i < 3) continue; sum++; } while (i < 5);
    CHECK(sum == 16 && i == 5);
    do { if (R(1)) continue; sum = 0; } while (0);
    do { if (R(1)) break; sum = 0; } while (0);
    while (i--) for (;;) { sum++; break; }
    CHECK(sum == 21 && i == -1);
    #pragma unroll
    for (i = 0; i < 4; i++) _Pragma("unroll 1") for (int j = 0; j <= i; j++) sum += j;
    CHECK(sum == 31 && i == 4);
    CHECK(({ int t = R(3); while (t < 20) t *= 2; t + 1; }) == 25);
}

int falls(int x) {
    int trace = 0;
    switch (x) {
        int skipped;
    case 1: trace += 1;
    case 2:
    case 3: trace += 10; if (x == 2) break;
    default: skipped = 100; trace += skipped;
    case -1: trace += 1000; break;
    case 10 ... 19: return 7;
    case 4: { trace = 4; }
    }
    return trace;
}

TEST(switches) {
    CHECK(falls(R(1)) == 1111 && falls(R(2)) == 10 && falls(R(3)) == 1110 && falls(R(9)) == 1100);
    CHECK(falls(R(-1)) == 1000 && falls(R(19)) == 7 && falls(R(20)) == 1100 && falls(R(4)) == 4);
    int sum = 0;
    for (int i = 0; i < R(6); i++) {
        switch (i % 3) {
        case 0: continue;
        case 1: switch (i) { case 1: sum += 1; break; default: sum += 20; } sum += 300;
        default: sum += 4000;
        }
        sum += 50000;
    }
    CHECK(sum == 216621);
    switch (R(1l << 32)) { case 0: sum = 0; break; case 1l << 32: sum = 1; }
    switch ((uchar)R(255)) { case -1: sum = 0; }
    switch (R(5)) {}
    switch (R(0xffffffffu)) case -1: sum += 2;
    CHECK(sum == 3);
}
