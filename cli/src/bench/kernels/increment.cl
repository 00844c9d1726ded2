// As little work as a kernel can do, so that its time is the launch's.
kernel void increment(global float *values, float step) {
    values[get_global_id(0)] += step;
}
