// A libblas.so.3 for Netlib's testers, whose Fortran routines run on clBLAS.
//
// A call copies every array that it was given into one buffer, runs the routine there, and copies them all back, so
// that the testers also see any write to an input or to padding.

#define CL_TARGET_OPENCL_VERSION 120
#include <clBLAS.h>
#include <complex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { CAPACITY = 1 << 20, MOST_ARRAYS = 5 };

static cl_command_queue queue;
static cl_mem buffer;
static char staging[CAPACITY];
static size_t staged_bytes;
static size_t array_count;
static struct {
    void *host;
    size_t start, bytes;
} arrays[MOST_ARRAYS];

static void check(cl_int status, const char *what) {
    if (status == CL_SUCCESS) return;
    fprintf(stderr, "%s gave status %d\n", what, status);
    exit(EXIT_FAILURE);
}

static void open_device(void) {
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    check(clGetPlatformIDs(1, &platform, NULL), "clGetPlatformIDs");
    check(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL), "clGetDeviceIDs");
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status, "clCreateContext");
    queue = clCreateCommandQueue(context, device, 0, &status);
    check(status, "clCreateCommandQueue");
    buffer = clCreateBuffer(context, CL_MEM_READ_WRITE, CAPACITY, NULL, &status);
    check(status, "clCreateBuffer");
    check(clblasSetup(), "clblasSetup");
}

// The offset in elements that an array has in the buffer. It is given its place when it is first asked about.
static size_t place(void *host, size_t count, size_t element_bytes) {
    for (size_t i = 0; i < array_count; i++) {
        if (arrays[i].host == host) return arrays[i].start / element_bytes;
    }
    size_t offset = (staged_bytes + element_bytes - 1) / element_bytes;
    staged_bytes = (offset + count) * element_bytes;
    check(staged_bytes > CAPACITY || array_count == MOST_ARRAYS ? CL_OUT_OF_RESOURCES : CL_SUCCESS, "staging");
    arrays[array_count].host = host;
    arrays[array_count].start = offset * element_bytes;
    arrays[array_count].bytes = count * element_bytes;
    memcpy(staging + arrays[array_count++].start, host, count * element_bytes);
    return offset;
}

// Its arguments are evaluated for the sake of their calls of `place`.
static void upload(int unused, ...) {
    (void)unused;
    if (!queue) open_device();
    check(clEnqueueWriteBuffer(queue, buffer, CL_FALSE, 0, staged_bytes + 1, staging, 0, NULL, NULL), "the write");
}

static void download(void) {
    check(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, staged_bytes + 1, staging, 0, NULL, NULL), "the read");
    for (size_t i = 0; i < array_count; i++) {
        // Fortran may pass a constant, in memory that cannot be written.
        const char *result = staging + arrays[i].start;
        if (memcmp(arrays[i].host, result, arrays[i].bytes) != 0) memcpy(arrays[i].host, result, arrays[i].bytes);
    }
    staged_bytes = array_count = 0;
}

#define RUN(routine, ...)                                                                                             \
    do {                                                                                                              \
        upload(0, __VA_ARGS__);                                                                                       \
        check(routine(__VA_ARGS__, 1, &queue, 0, NULL, NULL), __func__);                                              \
        download();                                                                                                   \
    } while (0)

// Fortran's arguments, which all come by address.
typedef const int *Int;
typedef const char *Letter;

static size_t size(Int n) { return *n > 0 ? (size_t)*n : 0; }
static size_t span(Int n, Int increment) { return *n > 0 ? 1 + (size(n) - 1) * (size_t)abs(*increment) : 0; }
static clblasUplo uplo(Letter letter) { return *letter == 'U' ? clblasUpper : clblasLower; }
static clblasDiag diag(Letter letter) { return *letter == 'U' ? clblasUnit : clblasNonUnit; }
static clblasSide side(Letter letter) { return *letter == 'L' ? clblasLeft : clblasRight; }
static clblasTranspose trans(Letter letter) {
    return *letter == 'N' ? clblasNoTrans : *letter == 'T' ? clblasTrans : clblasConjTrans;
}

// One of two sizes, as a transposition or a side chooses.
static Int either(Letter letter, Int plain, Int other) { return *letter == 'N' || *letter == 'L' ? plain : other; }

#define AT(p, count) buffer, place(p, count, sizeof *(p))
#define VECTOR(x, n) AT(x, span(n, inc##x)), *inc##x
#define MATRIX(a, columns) AT(a, size(ld##a) * size(columns)), size(ld##a)
#define PACKED(a, n) AT(a, size(n) * (size(n) + 1) / 2)
#define ORDER clblasColumnMajor

// routines.h defines the routines of the element type T, whose real part is a Real.
#define T float
#define Real float
#define VALUE(p) *(p)
#define FORTRAN(name) s##name##_
#define CLBLAS(name) clblasS##name
#define SPECIAL(s, d, c, z) s
#include "routines.h"

#define T double
#define Real double
#define VALUE(p) *(p)
#define FORTRAN(name) d##name##_
#define CLBLAS(name) clblasD##name
#define SPECIAL(s, d, c, z) d
#include "routines.h"

#define IS_COMPLEX
#define T float complex
#define Real float
#define VALUE(p) floatComplex(crealf(*(p)), cimagf(*(p)))
#define FORTRAN(name) c##name##_
#define CLBLAS(name) clblasC##name
#define SPECIAL(s, d, c, z) c
#include "routines.h"

#define T double complex
#define Real double
#define VALUE(p) doubleComplex(creal(*(p)), cimag(*(p)))
#define FORTRAN(name) z##name##_
#define CLBLAS(name) clblasZ##name
#define SPECIAL(s, d, c, z) z
#include "routines.h"

// clBLAS lacks the dot products of floats that are summed as doubles, so these widen their vectors.
double dsdot_(Int n, float *x, Int incx, float *y, Int incy) {
    double wide_x[span(n, incx) + 1], wide_y[span(n, incy) + 1];
    for (size_t i = 0; i < span(n, incx); i++) wide_x[i] = x[i];
    for (size_t i = 0; i < span(n, incy); i++) wide_y[i] = y[i];
    return ddot_(n, wide_x, incx, wide_y, incy);
}

float sdsdot_(Int n, float *start, float *x, Int incx, float *y, Int incy) {
    return (float)(*start + dsdot_(n, x, incx, y, incy));
}
