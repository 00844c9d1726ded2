// The helpers that make, read, write, copy and fill vectors and matrices.

#include "operands.h"

#define WAITS queue, 0, NULL
#define HOLDS(buffer, ...) CHECK(holds(buffer, (const int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__}))
#define SAME(host, ...) EQUAL(memcmp(host, (const int[]){__VA_ARGS__}, sizeof(int[]){__VA_ARGS__}), 0)

// Calls a helper in the form that waits, or in the one that gives an event.
#define MOVE(helper, ...)                                                                                             \
    do {                                                                                                              \
        cl_event event_ = NULL;                                                                                       \
        OK(is_async ? helper##Async(__VA_ARGS__, WAITS, &event_) : helper(__VA_ARGS__, WAITS));                       \
        if (is_async) OK(clWaitForEvents(1, &event_)), OK(clReleaseEvent(event_));                                    \
    } while (0)

static int digits[] = {1, 2, 3, 4, 5, 6, 7, 8, 9};
static const size_t INT = sizeof(int);

static void vectors(bool is_async) {
    cl_mem a = buffer_of(digits, sizeof digits), b = buffer_of(digits, sizeof digits);
    int host[3] = {0};
    MOVE(clblasFillVector, 2, INT, a, 1, &(int){-1});
    MOVE(clblasWriteVector, 2, INT, digits, 7, a, 3);
    MOVE(clblasCopyVector, 3, INT, a, 2, b, 0);
    MOVE(clblasReadVector, 2, INT, b, 2, host, 1);
    MOVE(clblasWriteVector, 0, INT, digits, 0, a, 0);
    HOLDS(a, 1, -1, -1, 8, 9, 6), HOLDS(b, -1, 8, 9, 4), SAME(host, 0, 9, 4);
    OK(clReleaseMemObject(a)), OK(clReleaseMemObject(b));
}

static void matrices(bool is_async) {
    cl_mem a = buffer_of(digits, sizeof digits), b = buffer_of(digits, sizeof digits);
    int host[4] = {0};
    MOVE(clblasFillMatrix, clblasColumnMajor, INT, a, 0, 3, 1, 3, &(int){0});
    MOVE(clblasWriteMatrix, clblasRowMajor, 2, 1, INT, digits, 7, 1, a, 1, 3);
    HOLDS(a, 0, 8, 3, 0, 9, 6, 0, 8, 9);
    MOVE(clblasCopyMatrix, clblasColumnMajor, 2, 2, INT, a, 0, 3, b, 1, 2);
    MOVE(clblasReadMatrix, clblasRowMajor, 2, 2, INT, b, 1, 3, host, 0, 2);
    HOLDS(b, 1, 0, 8, 0, 9, 6), SAME(host, 0, 8, 9, 6);
    OK(clReleaseMemObject(a)), OK(clReleaseMemObject(b));
}

// Blocks of 3x3 matrices.
static void blocks(bool is_async) {
    cl_mem a = buffer_of(digits, sizeof digits), b = buffer_of(digits, sizeof digits);
    int host[9] = {0};
    MOVE(clblasFillSubMatrix, clblasRowMajor, INT, a, 0, 3, 3, 3, 1, 0, 2, 1, &(int){0});
    MOVE(clblasWriteSubMatrix, clblasRowMajor, INT, digits, 0, 3, 3, 3, 2, 0, a, 0, 3, 3, 3, 0, 1, 1, 2);
    HOLDS(a, 1, 7, 8, 0, 5, 6, 0, 8, 9);
    MOVE(clblasCopySubMatrix, clblasColumnMajor, INT, a, 0, 3, 3, 3, 1, 0, b, 0, 3, 3, 3, 0, 1, 1, 2);
    MOVE(clblasReadSubMatrix, clblasColumnMajor, INT, b, 0, 3, 3, 3, 0, 1, host, 0, 3, 3, 3, 1, 0, 2, 2);
    HOLDS(b, 1, 2, 3, 7, 5, 6, 5, 8, 9), SAME(host, 0, 7, 5, 0, 5, 8, 0, 0, 0);
    EQUAL(clblasFillSubMatrix(clblasRowMajor, INT, a, 0, 3, 3, 3, 0, 2, 1, 2, host, WAITS), clblasInvalidValue);
    EQUAL(clblasFillVector(10, INT, a, 0, host, WAITS), clblasInvalidValue);
    OK(clReleaseMemObject(a)), OK(clReleaseMemObject(b));
}

static void constructors(void) {
    size_t leading = 0, bytes = 0;
    OK(clblasMatrixSizeInfo(clblasColumnMajor, 2, 3, INT, 1, &leading, &bytes));
    EQUAL(leading, 3), EQUAL(bytes, 9 * INT);
    cl_mem a = MAKE(clblasCreateMatrix, context, clblasRowMajor, 2, 3, INT, 1, &leading, NULL);
    EQUAL(leading, 4), EQUAL(INFO(size_t, clGetMemObjectInfo, a, CL_MEM_SIZE), 8 * INT);
    cl_mem b = MAKE(clblasCreateMatrixWithLd, context, clblasRowMajor, 2, 3, INT, 5, &bytes);
    EQUAL(bytes, 10 * INT);
    REFUSED(clblasInvalidValue, clblasCreateMatrixWithLd, context, clblasRowMajor, 2, 3, INT, 2, NULL);
    cl_mem c = MAKE(clblasCreateMatrixFromHost, context, clblasColumnMajor, 2, 2, INT, 3, digits, 1, 4, WAITS);
    HOLDS(c, 2, 3, 0, 6, 7, 0);
    OK(clReleaseMemObject(a)), OK(clReleaseMemObject(b)), OK(clReleaseMemObject(c));
}

int main(void) {
    start();
    for (int is_async = 0; is_async < 2; is_async++) vectors(is_async), matrices(is_async), blocks(is_async);
    constructors();
    return finish();
}
