// Each group of 256 work-items sums 4096 values.
kernel void reduce(global const float *in, global float *sums) {
    local float partial[256];
    size_t id = get_local_id(0);
    float sum = 0.0f;
    for (size_t i = id; i < 4096; i += 256)
        sum += in[get_group_id(0) * 4096 + i];
    partial[id] = sum;
    for (size_t reach = get_local_size(0) / 2; reach > 0; reach /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (id < reach)
            partial[id] += partial[id + reach];
    }
    if (id == 0)
        sums[get_group_id(0)] = partial[0];
}
