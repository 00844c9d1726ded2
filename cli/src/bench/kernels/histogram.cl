kernel void clear(global uint *bins) {
    bins[get_global_id(0)] = 0;
}

// Each group of 256 work-items counts its share of the bytes in local memory, then adds that to the whole.
kernel void histogram(global const uchar *in, global uint *bins, uint length) {
    local uint counts[256];
    size_t id = get_local_id(0);
    counts[id] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (size_t i = get_global_id(0); i < length; i += get_global_size(0))
        atomic_inc(&counts[in[i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&bins[id], counts[id]);
}
