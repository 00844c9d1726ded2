// A program that makes one bad call, releases nothing, and exits with work in flight and work that can never start.
#include "check.h"

int main(void) {
    start();
    REFUSED(CL_INVALID_BUFFER_SIZE, clCreateBuffer, context, 0, 0, NULL);
    cl_kernel kernel = kernel_of("kernel void tally(global int *x) { x[get_global_id(0)]++; }", NULL);
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, 123456, NULL);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    for (int launch = 0; launch < 200; launch++) {
        OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(123456 / 4), NULL, UNORDERED));
        if (launch == 0) OK(clFinish(queue));
    }
    OK(clFlush(queue));
    cl_event never = MAKE(clCreateUserEvent, context);
    OK(clEnqueueMarkerWithWaitList(queue, 1, &never, NULL));
    return failures;
}
