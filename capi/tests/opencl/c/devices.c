// One context over every device that any request finds, each with its own build of one program.
#include "check.h"

enum { MOST = 16 };

static cl_uint find(cl_device_type type, cl_device_id *devices, cl_uint room) {
    cl_uint count = 0;
    cl_int status = clGetDeviceIDs(platform, type, room, devices, &count);
    EQUAL(status, count ? CL_SUCCESS : CL_DEVICE_NOT_FOUND);
    if (count > room) count = room;
    for (cl_uint i = 0; i < count; i++) CHECK(INFO(cl_device_type, clGetDeviceInfo, devices[i], CL_DEVICE_TYPE) & type);
    return count;
}

static void note_error(const char *reason, const void *details, size_t size, void *noted) {
    (void)details, (void)size;
    snprintf(noted, 200, "%s", reason);
}

int main(void) {
    start();
    cl_device_id devices[MOST];
    cl_uint count = find(CL_DEVICE_TYPE_GPU, devices, MOST / 2);
    count += find(CL_DEVICE_TYPE_CPU, devices + count, MOST / 2);
    // Software answers both requests where there is no hardware, so that programs run unchanged in CI.
    if (strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_NAME), "llvmpipe")) CHECK(count >= 2);

    char noted[200] = "";
    const char *source = "kernel void append(global long *digits) { *digits = *digits * 16 + DIGIT; }";
    cl_context all = MAKE(clCreateContext, NULL, count, devices, note_error, noted);
    EQUAL(INFO(cl_uint, clGetContextInfo, all, CL_CONTEXT_NUM_DEVICES), count);
    cl_program program = MAKE(clCreateProgramWithSource, all, 1, &source, NULL);
    for (cl_uint i = 0; i < count; i++) {
        char options[32];
        snprintf(options, sizeof options, "-DDIGIT=%u", i % 15 + 1);
        EQUAL(INFO(cl_build_status, clGetProgramBuildInfo, program, devices[i], CL_PROGRAM_BUILD_STATUS), CL_BUILD_NONE);
        OK(clBuildProgram(program, 1, &devices[i], options, NULL, NULL));
    }

    // The buffer follows the launches from one device to the next.
    cl_kernel kernel = MAKE(clCreateKernel, program, "append");
    cl_ulong expected = 0, digits = 0;
    cl_mem buffer = MAKE(clCreateBuffer, all, CL_MEM_COPY_HOST_PTR, sizeof digits, &digits);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    cl_event last = NULL;
    for (cl_uint i = 0; i < count; i++) {
        cl_command_queue own = MAKE(clCreateCommandQueue, all, devices[i], 0);
        cl_event next = NULL;
        OK(clEnqueueTask(own, kernel, last ? 1 : 0, last ? &last : NULL, &next));
        if (last) OK(clReleaseEvent(last));
        OK(clReleaseCommandQueue(own));
        last = next;
        expected = expected * 16 + i % 15 + 1;
    }
    cl_command_queue first = MAKE(clCreateCommandQueue, all, devices[0], 0);
    OK(clEnqueueReadBuffer(first, buffer, CL_TRUE, 0, sizeof digits, &digits, 1, &last, NULL));
    EQUAL(digits, expected);

    // The context's callback hears why a command was refused.
    EQUAL(clEnqueueNDRangeKernel(first, kernel, 1, NULL, SIZES(7), SIZES(2), UNORDERED), CL_INVALID_WORK_GROUP_SIZE);
    CHECK(strstr(noted, "append") && strstr(noted, "not a multiple"));

    OK(clReleaseEvent(last));
    OK(clReleaseCommandQueue(first));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    OK(clReleaseProgram(program));
    OK(clReleaseContext(all));
    return finish();
}
