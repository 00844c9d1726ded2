// A mix of transcendental functions. The host defines REAL as float or double.
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

kernel void maths(global const REAL *in, global REAL *out) {
    REAL x = in[get_global_id(0)];
    out[get_global_id(0)] = exp(-x) * sin(9 * x) + log(x + 2) * cos(5 * x) + pow(x + 1, x) + atan(4 * x) + tanh(x);
}
