// Values of one or two bytes inside the words of a buffer. `offset` counts bytes and is a multiple of `size`.

// WGSL functions cannot take pointers to buffers, so the caller finishes a store:
//     atomicAnd(&word, store.keep);
//     atomicOr(&word, store.bits);
// Neighbouring bytes are never disturbed, and work-items that race to store one value all leave that value.
struct SubWordStore {
    keep: u32,
    bits: u32,
}

fn sub_word_store(offset: u32, size: u32, value: u32) -> SubWordStore {
    let shift = (offset & 3u) * 8u;
    let mask = ((1u << (size * 8u)) - 1u) << shift;
    let bits = (value << shift) & mask;
    return SubWordStore(~mask | bits, bits);
}

fn sub_word_load(word: u32, offset: u32, size: u32) -> u32 {
    return (word >> ((offset & 3u) * 8u)) & ((1u << (size * 8u)) - 1u);
}
