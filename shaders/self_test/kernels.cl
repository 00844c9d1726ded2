// The parts of OpenCL C that GPUs and their compilers differ on. Each kernel runs as one group of 64 work-items, and
// turns 64 random words into 64 others. Floating-point results are given as their bits.

#define ID get_global_id(0)
#define CHECK(name) kernel void name(global const uint *in, global uint *out)

// A number from 1 up to 2.
float fraction(uint word) {
    return as_float(word >> 9 | 0x3f800000u);
}

CHECK(integers) {
    int a = in[ID], b = in[63 - ID] >> 20 | 1;
    out[ID] = a / b + a % b + (a >> (b & 31)) + clz(b) + mul_hi(a, b) + rotate(a, 7);
}

CHECK(longs) {
    ulong a = upsample(in[ID], in[63 - ID]), mixed = a * a / (a >> 37 | 1) + (a << 13);
    out[ID] = mixed >> 32 ^ mixed;
}

CHECK(bytes) {
    global uchar *to = (global uchar *)out;
    for (size_t i = ID; i < 256; i += 64)
        to[i] = ((global const uchar *)in)[255 - i] + 1;
}

CHECK(barriers) {
    local uint sums[64];
    sums[ID] = in[ID];
    for (uint reach = 1; reach < 64; reach *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        uint before = ID >= reach ? sums[ID - reach] : 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[ID] += before;
    }
    out[ID] = sums[ID];
}

CHECK(atomics) {
    atomic_add(&out[in[ID] % 8], in[ID]);
}

// The comparisons that fast maths gets wrong.
CHECK(specials) {
    float nan = as_float(in[ID] | 0x7fc00000u), infinity = as_float(as_uint(nan) & 0x7f800000u);
    out[ID] = (nan != nan) + 2 * (nan == nan) + 4 * isnan(nan) + 8 * isinf(infinity) + 16 * (fmax(nan, 1.0f) == 1.0f);
}

// The rounding error of a sum, which a compiler that reassociates would take for zero.
CHECK(rounding) {
    float large = 1024.0f * fraction(in[ID]), small = fraction(in[63 - ID]), sum = large + small;
    out[ID] = as_uint(small - (sum - large) + 0x1p-12f);
}

CHECK(halves) {
    float value = fraction(in[ID]);
    out[ID] = 0;
    vstore_half_rtz(value, 2 * ID, (global half *)out);
    out[ID] = as_uint(vload_half(2 * ID, (global half *)out));
}

CHECK(exponential) {
    out[ID] = as_uint(exp(32.0f * fraction(in[ID])));
}

CHECK(sine) {
    out[ID] = as_uint(sin(1024.0f * fraction(in[ID])));
}

CHECK(power) {
    out[ID] = as_uint(pow(fraction(in[ID]), 16.0f * fraction(in[63 - ID])));
}

// The low word of a result, in which every bit of the arithmetic shows.
CHECK(doubles) {
    double a = in[ID], b = in[63 - ID] | 1;
    out[ID] = as_ulong(fma(a / b, a, b));
}
