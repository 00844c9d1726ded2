#include "check.h"

typedef struct Node { int value; struct Node *next; } Node;
typedef union { global uint *words; global uchar *bytes; global uint2 *pairs; } View;
typedef float4 __attribute__((aligned(4))) Loose;

void swap(int **a, int **b) { int *kept = *a; *a = *b; *b = kept; }
int second_row(int rows[][3], int column) { return rows[1][column]; }

TEST(arithmetic) {
    int a[2][3] = {{0, 1, 2}, {3, 4, 5}}, *p = a[0], *end = &a[1][2], (*row)[3] = a + R(1);
    CHECK(*(p + R(2)) == 2 && R(1)[p] == 1 && end - p == 5 && p - end == -5 && end[R(-2)] == 3 && *(end - R(1u)) == 4);
    CHECK(p < end && end >= p && p != end && p + 5 == end && (*row)[R(1)] == 4 && second_row(a, R(2)) == 5);
    CHECK(*p++ == 0 && *++p == 2 && (*p)++ == 2 && *(p -= R(1l)) == 1 && a[0][2] == 3 && sizeof *row == 12);
    CHECK((char *)end - (char *)a == 20 && (uintptr_t)end - (uintptr_t)p == 16 && ((size_t)end & 3) == 0);
    int *none = NULL, *some = R(1) ? p : 0;
    CHECK(!none && some && none == 0 && some != NULL && (none ? 1 : 2) == 2);
}

TEST(casts) {
    uint words[4] = {0x03020100, R(0x07060504), 0, 0};
    uchar *bytes = (uchar *)words;
    bytes[R(9)] = 0xab;
    CHECK(bytes[R(5)] == 5 && *(ushort *)(bytes + 6) == 0x0706 && words[2] == 0xab00 && ((uint *)(void *)bytes)[1] == 0x07060504);
    float reals[8] = {0, 1, 2, 3, 4, 5, 6, R(7)};
    CHECK((*(Loose *)(reals + R(1))).w == 4 && *(uint *)&reals[1] == 0x3f800000);
    float4 v = R(1.f);
    ((float *)&v)[R(2)] = 5;
    CHECK(v.z == 5 && v.w == 1);
    View view = {verdicts};
    view.pairs += 1;
    view.bytes -= R(8);
    CHECK(view.words == verdicts);
}

TEST(indirection) {
    int x = R(1), y = 2, *p = &x, *q = &y;
    swap(&p, &q);
    *(R(1) ? p : q) += 10;
    CHECK(x == 1 && y == 12 && *q == 1);
    Node last = {3, 0}, middle = {2, &last}, first = {R(1), &middle};
    int sum = 0;
    for (Node *node = &first; node; node = node->next) sum = 10 * sum + node->value;
    CHECK(sum == 123);
    local int shared[4];
    local int *cursor = shared + R(1);
    volatile local int *watched = shared;
    *cursor++ = 7;
    *cursor = 8;
    CHECK(watched[1] == 7 && shared[R(2)] == 8);
}
