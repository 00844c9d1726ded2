// Each group of 256 work-items transforms 512 points in local memory, by Stockham's radix-2 method.
kernel void fft(global const float2 *in, global float2 *out) {
    local float2 points[512];
    uint id = get_local_id(0);
    size_t start = get_group_id(0) * 512;
    float2 even = in[start + id], odd = in[start + id + 256];
    for (uint length = 1; length < 512; length *= 2) {
        uint k = id & (length - 1);
        float cosine, sine = sincos(-M_PI_F * k / length, &cosine);
        float2 turned = (float2)(odd.x * cosine - odd.y * sine, odd.x * sine + odd.y * cosine);
        points[2 * id - k] = even + turned;
        points[2 * id - k + length] = even - turned;
        barrier(CLK_LOCAL_MEM_FENCE);
        even = points[id];
        odd = points[id + 256];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    out[start + id] = even;
    out[start + id + 256] = odd;
}
