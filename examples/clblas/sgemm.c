/* A program written for clBLAS, which runs on wgcl unchanged. After scripts/install, build it with CMake or with
 *
 *     cc sgemm.c $(pkg-config --cflags --libs clBLAS) -o sgemm
 */

#define CL_TARGET_OPENCL_VERSION 120
#include <clBLAS.h>
#include <stdio.h>
#include <stdlib.h>

enum { M = 2, N = 2, K = 3 };

static void check(cl_int status, const char *what) {
    if (status != CL_SUCCESS) {
        fprintf(stderr, "%s gave status %d\n", what, status);
        exit(EXIT_FAILURE);
    }
}

static cl_mem upload(cl_context context, float *values, size_t bytes) {
    cl_int status;
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, bytes, values, &status);
    check(status, "clCreateBuffer");
    return buffer;
}

int main(void) {
    float a[M * K] = {1, 2, 3, 4, 5, 6}, b[K * N] = {7, 8, 9, 10, 11, 12}, c[M * N] = {0};
    const float expected[M * N] = {58, 64, 139, 154};

    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    check(clblasSetup(), "clblasSetup");

    cl_mem buffers[] = {upload(context, a, sizeof a), upload(context, b, sizeof b), upload(context, c, sizeof c)};
    cl_event done;
    check(clblasSgemm(clblasRowMajor, clblasNoTrans, clblasNoTrans, M, N, K, 1.0f, buffers[0], 0, K, buffers[1], 0, N,
                      0.0f, buffers[2], 0, N, 1, &queue, 0, NULL, &done),
          "clblasSgemm");
    check(clEnqueueReadBuffer(queue, buffers[2], CL_TRUE, 0, sizeof c, c, 1, &done, NULL), "clEnqueueReadBuffer");

    clReleaseEvent(done);
    for (int i = 0; i < 3; i++)
        clReleaseMemObject(buffers[i]);
    clblasTeardown();
    clReleaseCommandQueue(queue);
    clReleaseContext(context);

    printf("A B = [[%g, %g], [%g, %g]]\n", c[0], c[1], c[2], c[3]);
    for (int i = 0; i < M * N; i++)
        if (c[i] != expected[i])
            return EXIT_FAILURE;
    return EXIT_SUCCESS;
}
