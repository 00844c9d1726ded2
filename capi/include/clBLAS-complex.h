/* clBLAS's complex numbers, which are OpenCL's vectors of two. */
#ifndef CLBLAS_COMPLEX_H_
#define CLBLAS_COMPLEX_H_

#ifdef __APPLE__
#include <OpenCL/cl.h>
#else
#include <CL/cl.h>
#endif

typedef cl_float2 FloatComplex;
typedef cl_double2 DoubleComplex;

/* The parts of either type. Both can be assigned to. */
#define CREAL(z) ((z).s[0])
#define CIMAG(z) ((z).s[1])

/* __inline, because C89 has no inline. */
static __inline FloatComplex floatComplex(float re, float im) {
    FloatComplex z;
    CREAL(z) = re;
    CIMAG(z) = im;
    return z;
}

static __inline DoubleComplex doubleComplex(double re, double im) {
    DoubleComplex z;
    CREAL(z) = re;
    CIMAG(z) = im;
    return z;
}

#endif
