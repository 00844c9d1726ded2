// The pull on each body from all the others. A body is its position and, in w, its mass.
kernel void nbody(global const float4 *bodies, global float4 *pulls, uint count, float softening) {
    local float4 tile[256];
    float3 position = bodies[get_global_id(0)].xyz, pull = 0.0f;
    for (uint start = 0; start < count; start += 256) {
        tile[get_local_id(0)] = bodies[start + get_local_id(0)];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint i = 0; i < 256; i++) {
            float3 apart = tile[i].xyz - position;
            float nearness = rsqrt(dot(apart, apart) + softening);
            pull += tile[i].w * nearness * nearness * nearness * apart;
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0.0f);
}
