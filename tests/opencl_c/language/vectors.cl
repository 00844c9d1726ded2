#include "check.h"

#define SAME(a, ...) all((a) == (__VA_ARGS__))

typedef float Quad __attribute__((ext_vector_type(4)));

TEST(literals) {
    int2 pair = (int2)(R(2), 3);
    CHECK(SAME((int4)(1, pair, 4), (int4)(1, 2, 3, 4)) && SAME((int3)(R(7)), (int3)(7, 7, 7)));
    CHECK((float2)(R(1), 2).y == 2.f && (int4)(pair, pair).s2 == 2 && (Quad)(1, 2, 3, R(4)).w == 4);
    CHECK(SAME((uchar2)R(257), (uchar2)(1, 1)) && SAME((int2)(R(1.9f)), 1) && SAME((int2)((R(1), 5)), 5));
    CHECK(SAME((int4)true, -1) && SAME((__typeof__(pair))(R(2), 3), pair));
    int4 braces = {pair, R(8), 9}, splat = R(6);
    CHECK(SAME(braces, (int4)(2, 3, 8, 9)) && SAME(splat, 6) && SAME(pair, (int2){R(2), 3}));
    CHECK(sizeof(float3) == 16 && sizeof(char3) == 4 && __alignof__(double16) == 128 && sizeof pair.xxx == 16);
    CHECK(vec_step(float3) == 4 && vec_step(pair) == 2 && vec_step(int) == 1);
}

TEST(swizzles) {
    int16 v = (int16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15) + R(0);
    CHECK(v.sF == 15 && v.Sa == 10 && SAME(v.s3210, (int4)(3, 2, 1, 0)) && SAME(v.hi.odd.lo, (int2)(9, 11)));
    CHECK(SAME(v.even.even, (int4)(0, 4, 8, 12)) && (v + 1).lo.hi.w == 8 && v[R(13)] == 13 && (v * 2)[R(3)] == 6);
    int4 w = v.s0123;
    w.wzyx = w;
    CHECK(SAME(w, (int4)(3, 2, 1, 0)));
    w.xz += (int2)(10, 20);
    w.odd.y = 7;
    w.yw.yx++;
    CHECK(SAME(w, (int4)(13, 3, 21, 8)));
    w[R(2)] = -1;
    w.lo = R(0);
    CHECK(SAME(w, (int4)(0, 0, -1, 8)) && w.zwx[R(1)] == 8);
    int3 three = v.s456;
    three.hi = (int2)(1, 2);
    CHECK(SAME(three, (int3)(4, 5, 1)) && three.even.y == 1 && three.odd.x == 5);
}

TEST(operators) {
    uchar4 bytes = (uchar4)(1, 128, 200, R(255));
    CHECK(SAME(bytes + bytes, (uchar4)(2, 0, 144, 254)) && SAME(-bytes, (uchar4)(255, 128, 56, 1)));
    CHECK(SAME(bytes << R(9), (uchar4)(2, 0, 144, 254)) && SAME(bytes >> (uchar4)(0, 7, 8, 4), (uchar4)(1, 1, 200, 15)));
    CHECK(HAS_TYPE(bytes > bytes, char4) && HAS_TYPE((double2)1 == 1, long2) && HAS_TYPE(!(float3)1, int3));
    float4 f = (float4)(0, 1, -2, R(4));
    CHECK(SAME(f > 0, (int4)(0, -1, 0, -1)) && SAME(!f, (int4)(-1, 0, 0, 0)) && SAME(2 * f, f + f));
    CHECK(SAME(f && f.wzyx, (int4)(0, -1, -1, 0)) && SAME(f || 0, (int4)(0, -1, -1, -1)));
    int4 test = (int4)(1, -1, 0, R(INT_MIN));
    CHECK(SAME(test ? f : 9.f, (float4)(9, 1, 9, 4)) && SAME(test ? 1 : 2, (int4)(2, 1, 2, 1)));
    CHECK(SAME(R(1) ? f : 0.f, f) && SAME(R(0) ? f : 3, 3.f));
    long2 wide = (long2)(R(-7), 1l << 40);
    CHECK(SAME(wide / 2, (long2)(-3, 1l << 39)) && SAME(wide % 4, (long2)(-3, 0)) && SAME(~wide, -wide - 1));
    CHECK(SAME(test++, (int4)(1, -1, 0, INT_MIN)) && SAME(test <<= 1, (int4)(4, 0, 2, 2)));
}
