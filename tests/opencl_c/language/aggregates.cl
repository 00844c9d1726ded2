#include "check.h"

#define OFFSET(type, member) ((size_t)&((type *)0)->member)

typedef struct { char c; float3 v; short s; } Padded;
typedef struct __attribute__((packed)) { char c; int i; short s[2]; long l; } Packed;
typedef struct { char c; int i __attribute__((aligned(32))); } Aligned;
typedef struct { char c; int i __attribute__((packed)); } __attribute__((aligned(8))) Mixed;
#pragma pack(push, 2)
typedef struct { char c; long l; } Pragma;
#pragma pack(pop)
typedef struct { int count; global float *data; bool flag; int rest[]; } Flexible;

TEST(layout) {
    CHECK(sizeof(Padded) == 48 && OFFSET(Padded, v) == 16 && OFFSET(Padded, s) == 32 && __alignof__(Padded) == 16);
    CHECK(sizeof(Packed) == 17 && OFFSET(Packed, l) == 9 && __builtin_offsetof(Packed, s[1]) == 7);
    CHECK(sizeof(Aligned) == 64 && OFFSET(Aligned, i) == 32 && sizeof(Mixed) == 8 && OFFSET(Mixed, i) == 1);
    CHECK(sizeof(Pragma) == 10 && sizeof(Flexible) == 24 && OFFSET(Flexible, rest) == 20);
    char sized_by_offset[OFFSET(Padded, s) + 1];
    CHECK(sizeof sized_by_offset == 33 && sizeof(int[3][5]) == 60 && sizeof(union { char c[5]; short s; }) == 6);
    Packed packed[2] = {{1, R(0x12345678), {3, 4}, -5}};
    packed[R(1)] = packed[0];
    packed[R(1)].s[R(1)] += 2;
    CHECK(packed[1].i == 0x12345678 && packed[1].s[1] == 6 && packed[1].l == -5 && ((uchar *)packed)[18] == 0x78);
}

typedef struct { int x, y; } Point;
typedef struct { Point corner[2]; bool filled; } Box;

Point flipped(Point p) { return (Point){p.y, p.x}; }

TEST(structs) {
    Point p = {R(1), 2}, q = p;
    q.x = 5;
    CHECK(p.x == 1 && q.x == 5 && q.y == 2 && flipped(p).x == 2 && (R(0) ? p : q).x == 5);
    p = (Point){p.y, p.x};
    CHECK(p.x == 2 && p.y == 1 && (q = p).x == 2);
    Box box = {{p, flipped(p)}, R(7)}, copy;
    copy = box;
    copy.corner[R(1)].y++;
    CHECK(copy.corner[1].y == 3 && box.corner[1].y == 2 && copy.filled == 1 && (&copy)->corner->x == 2);
    struct tag { char outer; };
    { struct tag { int inner; }; CHECK(sizeof(struct tag) == 4); }
    CHECK(sizeof(struct tag) == 1);
}

typedef union { uint word; uchar bytes[4]; float real; struct { ushort low, high; }; } Word;
typedef union { float4 whole; float lanes[4]; float2 halves[2]; } Lanes;

Word swapped(Word w) { ushort low = w.low; w.low = w.high; w.high = low; return w; }

TEST(unions) {
    Word w = {R(0x3f800102)};
    CHECK(w.bytes[0] == 2 && w.bytes[R(3)] == 0x3f && w.high == 0x3f80 && swapped(w).word == 0x01023f80);
    w.low = 0;
    CHECK(w.real == 1.f);
    Lanes lanes = {.whole = (float4)(1, 2, 3, R(4))}, other = lanes;
    other.lanes[R(2)] = 9;
    CHECK(other.halves[1].x == 9 && other.whole.w == 4 && lanes.whole.z == 3);
}

typedef struct { int id; uchar samples[130]; int *link; } Large;

Large doubled(Large large, int index) { large.samples[index] *= 2; return large; }

TEST(large_structs) {
    int target = R(3);
    Large a = {1, {1, 2, 3}, &target};
    Large b = doubled(doubled(a, R(2)), R(2));
    CHECK(a.samples[2] == 3 && b.samples[R(2)] == 12 && b.samples[R(129)] == 0 && *b.link == 3);
    a = R(1) ? b : a;
    CHECK(a.samples[2] == 12 && doubled(a, 0).samples[R(0)] == 2 && a.samples[0] == 1);
}
