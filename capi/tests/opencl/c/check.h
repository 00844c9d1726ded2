// What the C tests share. A failed check prints its line and the test goes on; `finish` gives the exit status.
#pragma once

#define CL_TARGET_OPENCL_VERSION 300
#define CL_USE_DEPRECATED_OPENCL_1_0_APIS
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#define CL_USE_DEPRECATED_OPENCL_1_2_APIS
#define CL_USE_DEPRECATED_OPENCL_2_2_APIS
#include <CL/cl.h>
#include <CL/cl_ext.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <threads.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define SIZES(...) ((const size_t[]){__VA_ARGS__})
// The last three arguments of a command that waits for nothing and whose event nobody wants.
#define UNORDERED 0, NULL, NULL

#define EQUAL(actual, expected) check_equal((long long)(actual), (long long)(expected), #actual, __FILE__, __LINE__)
#define CHECK(condition) EQUAL(!!(condition), true)
#define OK(call) EQUAL(call, CL_SUCCESS)
// Calls a function that ends with a place for its status, and gives what it made.
#define MAKE(function, ...)                                                                                           \
    ({                                                                                                                \
        cl_int status_ = 1;                                                                                           \
        void *made_ = function(__VA_ARGS__, &status_);                                                                \
        check_equal(status_, CL_SUCCESS, #function, __FILE__, __LINE__);                                              \
        made_;                                                                                                        \
    })
// Checks that such a function fails with `expected` and makes nothing.
#define REFUSED(expected, function, ...)                                                                              \
    do {                                                                                                              \
        cl_int status_ = 1;                                                                                           \
        CHECK(function(__VA_ARGS__, &status_) == NULL);                                                               \
        check_equal(status_, expected, #function, __FILE__, __LINE__);                                                \
    } while (0)
// The answer to a query, which must have exactly the size of `type`.
#define INFO(type, function, ...)                                                                                     \
    ({                                                                                                                \
        type answer_ = {0};                                                                                           \
        size_t size_ = 0;                                                                                             \
        OK(function(__VA_ARGS__, sizeof answer_, &answer_, &size_));                                                  \
        EQUAL(size_, sizeof answer_);                                                                                 \
        answer_;                                                                                                      \
    })
// The answer to a query that gives a string. It lasts until the next such query.
#define TEXT(function, ...) (OK(function(__VA_ARGS__, sizeof last_text, last_text, NULL)), last_text)

static atomic_int failures;
static char last_text[1 << 14];
static cl_platform_id platform;
static cl_device_id device;
static cl_context context;
static cl_command_queue queue;

static inline void check_equal(long long actual, long long expected, const char *what, const char *file, int line) {
    if (actual != expected) {
        fprintf(stderr, "%s:%d: %s gave %lld, not %lld\n", file, line, what, actual, expected);
        failures++;
    }
}

static inline void start(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 1, &device, NULL));
    if (failures) exit(EXIT_FAILURE);
    context = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    queue = MAKE(clCreateCommandQueue, context, device, 0);
}

static inline int finish(void) {
    OK(clFinish(queue));
    OK(clReleaseCommandQueue(queue));
    OK(clReleaseContext(context));
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}

static inline cl_mem buffer_of(const void *bytes, size_t size) {
    return MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, size, (void *)bytes);
}

static inline bool holds(cl_mem buffer, const void *expected, size_t size) {
    void *actual = calloc(size, 1);
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, size, actual, UNORDERED));
    bool same = memcmp(actual, expected, size) == 0;
    free(actual);
    return same;
}

static inline cl_program program_of(const char *source) {
    return MAKE(clCreateProgramWithSource, context, 1, &source, NULL);
}

// Builds `source`, and returns its only kernel.
static inline cl_kernel kernel_of(const char *source, const char *options) {
    cl_program program = program_of(source);
    OK(clBuildProgram(program, 0, NULL, options, NULL, NULL));
    fputs(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_LOG), stderr);
    cl_kernel kernel = NULL;
    OK(clCreateKernelsInProgram(program, 1, &kernel, NULL));
    OK(clReleaseProgram(program));
    return kernel;
}

// Waits for callbacks on other threads to bring `counter` to `value`, and gives up after half a minute.
#define AWAIT_COUNT(counter, value)                                                                                   \
    do {                                                                                                              \
        for (int naps = 0; counter < value && naps < 3000; naps++)                                                    \
            thrd_sleep(&(struct timespec){.tv_nsec = 10000000}, NULL);                                                \
        EQUAL(counter, value);                                                                                        \
    } while (0)

// A number below `limit`, from a fixed sequence.
static inline size_t below(size_t limit) {
    static unsigned long long state = 1;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state >> 33) % limit;
}

static inline void scramble(void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++) ((unsigned char *)bytes)[i] = (unsigned char)below(256);
}

// How many rounds a random sweep makes.
static inline int rounds(int usual) {
    const char *effort = getenv("WGCL_TEST_EFFORT");
    return usual * (effort ? atoi(effort) : 1);
}
