// Inclusive prefix sums within blocks of 256, and each block's total.
kernel void scan_blocks(global const uint *in, global uint *out, global uint *totals) {
    local uint sums[256];
    uint id = get_local_id(0);
    uint sum = in[get_global_id(0)];
    for (uint reach = 1; reach < 256; reach *= 2) {
        sums[id] = sum;
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id >= reach)
            sum += sums[id - reach];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[get_global_id(0)] = sum;
    if (id == 255)
        totals[get_group_id(0)] = sum;
}

// Adds to each block the total of all the blocks before it.
kernel void add_totals(global uint *out, global const uint *scanned_totals) {
    size_t block = get_group_id(0);
    if (block > 0)
        out[get_global_id(0)] += scanned_totals[block - 1];
}
