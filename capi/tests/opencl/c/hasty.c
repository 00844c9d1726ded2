// A program that exits while the driver is still compiling its kernel.
#include "check.h"

int main(void) {
    start();
    cl_kernel kernel = kernel_of("kernel void wave(global float *x) { *x = sin(*x) * tgamma(*x); }", NULL);
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, 4, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueTask(queue, kernel, UNORDERED));
    OK(clFlush(queue));
    return failures;
}
