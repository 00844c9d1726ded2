// Kernels: each kind of argument, cloning, and grids.
#include "check.h"
#include <stdint.h>

static cl_int launch(cl_kernel kernel, cl_uint axes, const size_t *offset, const size_t *global, const size_t *local) {
    return clEnqueueNDRangeKernel(queue, kernel, axes, offset, global, local, UNORDERED);
}

static void arguments(void) {
    cl_kernel kernel = kernel_of("typedef struct { char tag; long big; } Pair;\n"
                                 "kernel void mix(global int *out, global int *maybe, local int *tile, short small,\n"
                                 "                Pair pair, int3 triple) {\n"
                                 "    int i = get_local_id(0);\n"
                                 "    tile[i] = i + small + pair.tag + (int)(pair.big >> 32) + triple.z;\n"
                                 "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                 "    out[i] = tile[1 - i] + (maybe ? *maybe : 0);\n"
                                 "}",
                                 NULL);
    cl_mem out = MAKE(clCreateBuffer, context, 0, 8, NULL), extra = buffer_of(&(cl_int){100000}, 4), null = NULL;
    struct {
        cl_char tag;
        cl_long big;
    } pair = {100, 1000LL << 32};
    cl_short small = 10;
    cl_int3 triple = {.s = {0, 0, 10000}};

    EQUAL(clSetKernelArg(kernel, 6, sizeof out, &out), CL_INVALID_ARG_INDEX);
    EQUAL(clSetKernelArg(kernel, 0, 4, &out), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 2, 0, NULL), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 2, 8, &out), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 3, sizeof small, NULL), CL_INVALID_ARG_VALUE);
    EQUAL(clSetKernelArg(kernel, 3, 4, &triple), CL_INVALID_ARG_SIZE);
    EQUAL(clSetKernelArg(kernel, 5, 12, &triple), CL_INVALID_ARG_SIZE);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(clSetKernelArg(kernel, 1, sizeof null, &null));
    OK(clSetKernelArg(kernel, 2, 8, NULL));
    OK(clSetKernelArg(kernel, 3, sizeof small, &small));
    OK(clSetKernelArg(kernel, 4, sizeof pair, &pair));
    EQUAL(launch(kernel, 1, NULL, SIZES(2), SIZES(2)), CL_INVALID_KERNEL_ARGS);
    OK(clSetKernelArg(kernel, 5, sizeof triple, &triple));
    CHECK(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, NULL, CL_KERNEL_LOCAL_MEM_SIZE) >= 8);

    // A clone starts with the same arguments, and then goes its own way.
    cl_kernel clone = MAKE(clCloneKernel, kernel);
    OK(clSetKernelArg(clone, 1, sizeof extra, &extra));
    OK(launch(kernel, 1, NULL, SIZES(2), SIZES(2)));
    CHECK(holds(out, (cl_int[]){11111, 11110}, 8));

    // A launch keeps the arguments that it was enqueued with, even those that are released before it runs.
    cl_event gate = MAKE(clCreateUserEvent, context);
    OK(clEnqueueNDRangeKernel(queue, clone, 1, NULL, SIZES(2), SIZES(2), 1, &gate, NULL));
    OK(clSetKernelArg(clone, 1, sizeof(cl_mem), NULL));
    OK(clReleaseMemObject(extra));
    OK(clReleaseKernel(clone));
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(holds(out, (cl_int[]){111111, 111110}, 8));

    OK(clSetKernelArg(kernel, 2, INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_LOCAL_MEM_SIZE) + 4, NULL));
    EQUAL(launch(kernel, 1, NULL, SIZES(2), SIZES(2)), CL_OUT_OF_RESOURCES);
    OK(clReleaseEvent(gate));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

static void grids(void) {
    cl_kernel kernel = kernel_of("kernel void ids(global uint *out) {\n"
                                 "    size_t index = 0, id = 0;\n"
                                 "    for (int axis = 2; axis >= 0; axis--) {\n"
                                 "        size_t along = get_global_id(axis);\n"
                                 "        index = index * get_global_size(axis) + along - get_global_offset(axis);\n"
                                 "        id = id * 100 + along;\n"
                                 "    }\n"
                                 "    out[index] = id;\n"
                                 "}",
                                 NULL);
    enum { MANY = 65537 };
    static cl_uint expected[MANY];
    cl_mem out = buffer_of(expected, sizeof expected);
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));

    // A grid with no work-items runs nothing, but has an event.
    cl_event nothing = NULL;
    OK(clEnqueueNDRangeKernel(queue, kernel, 2, SIZES(5, 5), SIZES(4, 0), NULL, 0, NULL, &nothing));
    OK(clWaitForEvents(1, &nothing));
    OK(clReleaseEvent(nothing));
    CHECK(holds(out, expected, sizeof expected));

    OK(launch(kernel, 3, SIZES(10, 20, 30), SIZES(3, 2, 5), NULL));
    for (cl_uint i = 0; i < 30; i++) expected[i] = (30 + i / 6) * 10000 + (20 + i / 3 % 2) * 100 + 10 + i % 3;
    CHECK(holds(out, expected, sizeof expected));

    // More groups than one dispatch can have.
    OK(launch(kernel, 1, NULL, SIZES(MANY), SIZES(1)));
    for (cl_uint i = 0; i < MANY; i++) expected[i] = i;
    CHECK(holds(out, expected, sizeof expected));

    size_t most = INFO(size_t, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_WORK_GROUP_SIZE);
    EQUAL(launch(kernel, 0, NULL, SIZES(1), NULL), CL_INVALID_WORK_DIMENSION);
    EQUAL(launch(kernel, 4, NULL, SIZES(1, 1, 1, 1), NULL), CL_INVALID_WORK_DIMENSION);
    EQUAL(launch(kernel, 1, SIZES(SIZE_MAX), SIZES(2), NULL), CL_INVALID_GLOBAL_OFFSET);
    EQUAL(launch(kernel, 1, NULL, SIZES(7), SIZES(2)), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(launch(kernel, 1, NULL, SIZES(8), SIZES(0)), CL_INVALID_WORK_GROUP_SIZE);
    EQUAL(launch(kernel, 2, NULL, SIZES(most, 2), SIZES(most, 2)), CL_INVALID_WORK_GROUP_SIZE);
    CHECK(holds(out, expected, sizeof expected));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

// The host's answers about sub-groups are the kernel's own, or sub-groups are absent from both.
static void subgroups(void) {
    cl_kernel kernel = kernel_of("kernel void count(global uint *out) {\n"
                                 "#ifdef __opencl_c_subgroups\n"
                                 "    out[0] = get_max_sub_group_size(), out[1] = get_num_sub_groups();\n"
                                 "#endif\n"
                                 "}",
                                 "-cl-std=CL3.0");
#define ASK(name, ...) clGetKernelSubGroupInfo, kernel, device, name, sizeof(size_t[]){__VA_ARGS__}, SIZES(__VA_ARGS__)
#define ANSWER(...) INFO(size_t, __VA_ARGS__)
    cl_uint expected[2] = {0};
    cl_mem out = buffer_of(expected, sizeof expected);
    if (INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_MAX_NUM_SUB_GROUPS) == 0) {
        EQUAL(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_MAX_NUM_SUB_GROUPS, 0, NULL, 0, NULL, NULL),
              CL_INVALID_OPERATION);
    } else {
        expected[0] = (cl_uint)ANSWER(ASK(CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, 100));
        expected[1] = (cl_uint)ANSWER(ASK(CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 100));
        EQUAL(ANSWER(ASK(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, 3)), 3 * expected[0]);
        EQUAL(ANSWER(ASK(CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, SIZE_MAX)), 0);
        EQUAL(clGetKernelSubGroupInfo(kernel, device, CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, 0, NULL, 0, NULL, NULL),
              CL_INVALID_VALUE);
    }
    OK(clSetKernelArg(kernel, 0, sizeof out, &out));
    OK(launch(kernel, 1, NULL, SIZES(100), SIZES(100)));
    CHECK(holds(out, expected, sizeof expected));
    OK(clReleaseMemObject(out));
    OK(clReleaseKernel(kernel));
}

static void largest_buffer(void) {
    cl_kernel kernel = kernel_of("kernel void last(global uint *all, ulong count) { all[count - 1] = 42; }", NULL);
    cl_ulong count = INFO(cl_ulong, clGetDeviceInfo, device, CL_DEVICE_MAX_MEM_ALLOC_SIZE) / 4;
    cl_mem all = MAKE(clCreateBuffer, context, 0, 4 * count, NULL);
    cl_uint last = 0;
    OK(clSetKernelArg(kernel, 0, sizeof all, &all));
    OK(clSetKernelArg(kernel, 1, sizeof count, &count));
    OK(clEnqueueTask(queue, kernel, UNORDERED));
    OK(clEnqueueReadBuffer(queue, all, CL_TRUE, 4 * count - 4, 4, &last, UNORDERED));
    EQUAL(last, 42);
    OK(clReleaseMemObject(all));
    OK(clReleaseKernel(kernel));
}

int main(void) {
    start();
    arguments();
    grids();
    subgroups();
    largest_buffer();
    return finish();
}
