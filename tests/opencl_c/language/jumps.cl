#include "check.h"

int search(int wanted) {
    int i, j;
    for (i = 0; i < 5; i++)
        for (j = 0; j < 5; j++) {
            if (j > i) goto next;
            if (i * j == wanted) goto found;
            continue;
        next:
            break;
        }
    return -1;
found:
    return 10 * i + j;
}

int collatz(int n) {
    int steps = 0;
again:
    if (n == 1) goto done;
    steps++;
    if (n & 1) goto odd;
    n /= 2;
    goto again;
odd:
    n = 3 * n + 1;
    goto again;
done:
    return steps;
}

// Into a loop, into an arm, and from one arm to the other.
int tangle(int entry) {
    int trace = 0, i = 1;
    if (entry == 1) goto middle;
    if (entry == 2) goto other;
    for (i = 0; i < 2; i++) {
        trace = trace * 10 + 1;
    middle:
        if (i == 0) {
        first:
            trace = trace * 10 + 2;
        } else {
            trace = trace * 10 + 3;
            if (entry == 3) goto first;
        other:
            trace = trace * 10 + 4;
        }
    }
    return trace;
}

int duff(int count) {
    int sum = 0, rounds = (count + 3) / 4;
    switch (count % 4) {
    case 0: do { sum += 1000;
    case 3:      sum += 100;
    case 2:      sum += 10;
    case 1:      sum += 1;
            } while (--rounds > 0);
    }
    return sum;
}

int between_cases(int x) {
    int trace = 0;
    if (x == 9) goto shared;
retry:
    switch (x) {
    case 0: trace += 1; goto shared;
    case 1: trace += 20; x = 0; goto retry;
    case 2: trace += 300;
    shared: trace += 4000; break;
    case 3: trace += 50000; goto shared;
    }
    return trace;
}

TEST(gotos) {
    CHECK(search(R(6)) == 32 && search(R(0)) == 0 && search(R(7)) == -1);
    CHECK(collatz(R(1)) == 0 && collatz(R(27)) == 111);
    CHECK(tangle(R(0)) == 12134 && tangle(R(1)) == 34 && tangle(R(2)) == 4 && tangle(R(3)) == 12132);
}

TEST(cases_anywhere) {
    CHECK(duff(R(1)) == 1 && duff(R(4)) == 1111 && duff(R(7)) == 1222 && duff(R(10)) == 2233);
    CHECK(between_cases(R(0)) == 4001 && between_cases(R(1)) == 4021 && between_cases(R(2)) == 4300);
    CHECK(between_cases(R(3)) == 54000 && between_cases(R(9)) == 4000 && between_cases(R(4)) == 0);
}
