#include "check.h"

TEST(literals) {
    CHECK(HAS_TYPE(2147483647, int) && HAS_TYPE(2147483648, long) && HAS_TYPE(0x80000000, uint));
    CHECK(HAS_TYPE(1u, uint) && HAS_TYPE(1l, long) && HAS_TYPE(4294967296u, ulong) && HAS_TYPE(0xffffffffffffffff, ulong));
    CHECK(HAS_TYPE(1.0, double) && HAS_TYPE(1.f, float) && HAS_TYPE('a', int) && HAS_TYPE(sizeof 1, ulong));
    CHECK(017 == 15 && 0b101 == 5 && 0XaB == 171 && 09.5 == 9.5 && .5e1f == 5);
    CHECK('\n' == 10 && '\377' == -1 && '\x41' == 'A' && '\'' == 39 && '\0' == 0 && 'ab' == 0x6162);
    CHECK(as_uint(0x1.8p1f) == 0x40400000 && as_uint(0x1p-149f) == 1 && as_uint(0x1.8p-149f) == 2);
    CHECK(as_uint(0x1.000001p0f) == 0x3f800000 && as_uint(0x1.00000100000000000000000000000001p0f) == 0x3f800001);
    CHECK(as_ulong(0x0.0000000000001p-1022) == 1 && as_ulong(DBL_MAX) == 0x7fefffffffffffff);
    CHECK(as_uint(1.00000005960464477539062500001f) == 0x3f800001 && as_uint(M_PI_F) == 0x40490fdb);
    CHECK(as_uint(INFINITY) == 0x7f800000 && NAN != NAN && as_ulong(M_E) == 0x4005bf0a8b145769);
}

TEST(promotions) {
    uchar byte = R(200);
    char small = R(-100);
    ushort wide = R(65535);
    CHECK(byte + byte == 400 && ~byte == -201 && -byte == -200 && HAS_TYPE(+byte, int));
    CHECK(small >> 1 == -50 && (uchar)small == 156 && (uint)small == 4294967196u);
    CHECK(wide + 1 == 65536 && (short)wide == -1 && byte << 8 == 51200);
    CHECK(!(R(-1) < 1u) && R(-1) < 1l && R(-1l) < 1u && !(R(-1l) < 1ul));
    CHECK(R(-1) + 0ul == ULONG_MAX && R(0xffffffffu) + 1l == 4294967296);
    CHECK(HAS_TYPE(1l + 1.f, float) && HAS_TYPE(1.f + 1.0, double) && HAS_TYPE(byte ? byte : byte, int));
    CHECK((R(1) ? -1 : 1u) == UINT_MAX && HAS_TYPE(byte << 1l, int) && HAS_TYPE(1.0 < 2, int));
    CHECK((byte += 100) == 44 && (small *= 2) == 56 && (wide /= -1) == 1);
    CHECK((byte *= 0.5f) == 22 && byte-- == 22 && --byte == 20);
}

TEST(integers) {
    CHECK(R(-7) / 2 == -3 && R(-7) % 2 == -1 && R(7) / R(-2) == -3 && R(7) % R(-2) == 1);
    CHECK(R(0xfffffff9u) / R(2) == 0x7ffffffc && R(-7l) / R(2) == -3 && R(ULONG_MAX) % R(10) == 5);
    CHECK(R(1) << R(33) == 2 && R(1l) << R(33) == 8589934592 && R(-8) >> R(65l) == -4 && R(1l) << R(64) == 1);
    CHECK(R(0x80000000u) >> 31 == 1 && R(LONG_MIN) >> 63 == -1 && R(0xffffffffu) * R(0xffffffffu) == 1);
    CHECK((R(6) & 3) == 2 && (R(6) | 3) == 7 && (R(6) ^ 3) == 5 && R(1) + R(2) * 3 - 4 / 2 == 5);
    CHECK((long)get_global_id(0) - 1 == -1 && get_global_id(0) - 1 == ULONG_MAX);
}

TEST(floats) {
    float nan = as_float(R(0x7fc00000));
    CHECK(nan != nan && !(nan == nan) && !(nan < 1) && !(nan >= 1) && nan && !!nan);
    CHECK((int)R(-2.9f) == -2 && (uint)R(3e9f) == 3000000000u && (long)R(-1e15) == -1000000000000000);
    CHECK((float)R(16777217) == 16777216.f && (double)R(16777217) == 16777217.0 && (float)R(ULONG_MAX) == 0x1p64f);
    CHECK(R(0.1f) != 0.1 && R(0.1f) == (float)0.1 && R(1) / 2.f == 0.5f && R(1.0) / 3 == 0x1.5555555555555p-2);
    CHECK(as_uint(-as_float(R(0))) == 0x80000000 && !as_float(R(0x80000000)));
    float f = R(1.5f);
    CHECK(f++ == 1.5f && f == 2.5f && (f -= 1) == 1.5f);
}

TEST(booleans) {
    bool b = R(256), c = R(0.25f), d = R(0), wide = R(1ul << 40);
    CHECK(b == 1 && c == true && d == false && wide && sizeof b == 1 && b + c == 2 && (float)b == 1);
    CHECK((b += 2) == 1 && (d -= 1) == 1 && (c &= 2) == 0 && ~b == -2);
    int n = R(0);
    CHECK(!(n && ++n) && n == 0 && (!n || ++n) && n == 0 && (n || ++n) && n == 1 && (R(2) && R(4)) == 1);
    CHECK((n++, n++, n) == 3 && (n ? n++ : n--) == 3 && n == 4);
}

enum colour { RED, GREEN = 5, BLUE, LAST = BLUE * 2, };
typedef enum { BELOW = -1, ABOVE = 1 } Side;

TEST(enums) {
    enum colour colour = R(RED);
    Side side = R(BELOW);
    CHECK(BLUE == 6 && LAST == 12 && HAS_TYPE(RED, int) && sizeof colour == 4);
    CHECK(colour - 1 > 0 && side < 0 && ++colour == 1);
}
