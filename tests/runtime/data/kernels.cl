kernel void axpy(float a, global const float *x, global float *y) {
    size_t i = get_global_id(0);
    y[i] += a * x[i];
}

// a[99] is c[0], and b[0] is c[51].
kernel void relay(global int *a, global int *b, global int *c) {
    a[99] = 5;
    c[51] = c[0] + 1;
    b[1] = b[0] + 1;
    a[0] = a + 99 == c;
}

typedef struct {
    char tiny;
    long wide;
    int table[100];
} Mixed;

kernel void every_kind(Mixed mixed, short4 vector, local long *shared, global long *absent, global long *output) {
    size_t i = get_local_id(0);
    shared[i] = mixed.tiny + mixed.wide + vector.w + mixed.table[90 + i] + (absent ? *absent : 1000);
    barrier(CLK_LOCAL_MEM_FENCE);
    output[i] = shared[3 - i];
}

kernel void visit(uint width, uint height, global uint *counts) {
    atomic_inc(&counts[(get_global_id(2) * height + get_global_id(1)) * width + get_global_id(0)]);
}

kernel void groups(global uint2 *output) {
    uint group = get_group_id(0) + get_group_id(1);
    output[group] = (uint2)(group, get_num_groups(0) * get_num_groups(1));
}

kernel void stray(global int *target) {
    int i = (int)get_global_id(0) - 32768;
    target[i] = target[i * 3] == 7 ? 7 : 1;
}

kernel void spin(uint count, global uint *output) {
    uint x = 1;
    for (uint i = 0; i < count; i++) {
        x = x * x + (x >> 7) + 3;
    }
    *output = x;
}
