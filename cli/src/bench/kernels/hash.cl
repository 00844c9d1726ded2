// Rounds of a multiply and xor-shift hash. The multiplier is 2^64 over the golden ratio.
kernel void hash(global ulong *out, uint rounds) {
    ulong state = get_global_id(0);
    for (uint round = 0; round < rounds; round++) {
        state = (state + round) * 0x9e3779b97f4a7c15UL;
        state ^= state >> 29;
    }
    out[get_global_id(0)] = state;
}
