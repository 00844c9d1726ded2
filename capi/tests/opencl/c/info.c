// Every info query obeys the size rules, and describes its object.
#include "check.h"

// Checks one name: the size alone, exactly enough room, more than enough, and one byte too few.
#define OBEYS(function, ...)                                                                                          \
    do {                                                                                                              \
        static unsigned char room[1 << 14];                                                                           \
        size_t size = 1 << 20, again = 0;                                                                             \
        int before = failures;                                                                                        \
        OK(function(__VA_ARGS__, 0, NULL, &size));                                                                    \
        if (size < sizeof room) {                                                                                     \
            memset(room, 0xA5, sizeof room);                                                                          \
            if (size > 0) EQUAL(function(__VA_ARGS__, size - 1, room, NULL), CL_INVALID_VALUE);                       \
            EQUAL(room[0], 0xA5);                                                                                     \
            OK(function(__VA_ARGS__, size, room, NULL));                                                              \
            OK(function(__VA_ARGS__, sizeof room, room, &again));                                                     \
            EQUAL(room[size], 0xA5);                                                                                  \
        }                                                                                                             \
        EQUAL(again, size);                                                                                           \
        if (failures > before) fprintf(stderr, "  for the name %#x\n", name);                                         \
    } while (0)

// Checks the names from `first` to `last`, and that a name outside every query is refused.
#define ALL_OBEY(first, last, function, ...)                                                                          \
    do {                                                                                                              \
        for (cl_uint name = first; name <= last; name++) OBEYS(function, __VA_ARGS__, name);                          \
        EQUAL(function(__VA_ARGS__, 0x7777, 0, NULL, NULL), CL_INVALID_VALUE);                                        \
    } while (0)

static void platform_and_device(void) {
    ALL_OBEY(CL_PLATFORM_PROFILE, CL_PLATFORM_EXTENSIONS_WITH_VERSION, clGetPlatformInfo, platform);
    CHECK(!strcmp(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_NAME), "wgcl"));
    CHECK(!strncmp(TEXT(clGetPlatformInfo, platform, CL_PLATFORM_VERSION), "OpenCL 3.0 ", 11));
    EQUAL(INFO(cl_version, clGetPlatformInfo, platform, CL_PLATFORM_NUMERIC_VERSION), CL_MAKE_VERSION(3, 0, 0));

    ALL_OBEY(CL_DEVICE_TYPE, CL_DEVICE_DOUBLE_FP_CONFIG, clGetDeviceInfo, device);
    ALL_OBEY(CL_DEVICE_HALF_FP_CONFIG, CL_DEVICE_NUMERIC_VERSION, clGetDeviceInfo, device);
    ALL_OBEY(CL_DEVICE_EXTENSIONS_WITH_VERSION, CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT, clGetDeviceInfo, device);
    ALL_OBEY(CL_DEVICE_OPENCL_C_FEATURES, CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED, clGetDeviceInfo, device);
    CHECK(INFO(cl_platform_id, clGetDeviceInfo, device, CL_DEVICE_PLATFORM) == platform);
    EQUAL(INFO(cl_device_type, clGetDeviceInfo, device, CL_DEVICE_TYPE), CL_DEVICE_TYPE_GPU);
    EQUAL(INFO(cl_uint, clGetDeviceInfo, device, CL_DEVICE_ADDRESS_BITS), 64);

    // The two lists of extensions agree.
    cl_name_version extensions[64];
    size_t size = 0, letters = 0;
    OK(clGetDeviceInfo(device, CL_DEVICE_EXTENSIONS_WITH_VERSION, sizeof extensions, extensions, &size));
    const char *names = TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS);
    for (size_t i = 0; i < size / sizeof *extensions; i++) {
        CHECK(strstr(names, extensions[i].name));
        letters += strlen(extensions[i].name) + 1;
    }
    EQUAL(letters, strlen(names) + 1);
}

static void subnormal_doubles_are_claimed_only_where_they_are_kept(void) {
    cl_kernel kernel = kernel_of("kernel void triple(global double *x) { *x *= 3; }", "");
    cl_ulong least = 1, tripled = 3;
    cl_mem x = buffer_of(&least, sizeof least);
    OK(clSetKernelArg(kernel, 0, sizeof x, &x));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, SIZES(1), NULL, UNORDERED));
    cl_device_fp_config config = INFO(cl_device_fp_config, clGetDeviceInfo, device, CL_DEVICE_DOUBLE_FP_CONFIG);
    EQUAL((config & CL_FP_DENORM) != 0, holds(x, &tripled, sizeof tripled));
    OK(clReleaseMemObject(x));
    OK(clReleaseKernel(kernel));
}

static void device_lists(void) {
    cl_uint count = 0;
    cl_device_id found = NULL;
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_DEFAULT, 0, NULL, &count));
    EQUAL(count, 1);
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &found, NULL));
    CHECK(found == device);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ACCELERATOR, 0, NULL, &count), CL_DEVICE_NOT_FOUND);
    EQUAL(count, 0);
    EQUAL(clGetDeviceIDs(platform, 0, 1, &found, NULL), CL_INVALID_DEVICE_TYPE);
    EQUAL(clGetDeviceIDs(platform, 1 << 10, 1, &found, NULL), CL_INVALID_DEVICE_TYPE);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, &found, NULL), CL_INVALID_VALUE);
    EQUAL(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, NULL, NULL), CL_INVALID_VALUE);
}

static void context_and_queue(void) {
    ALL_OBEY(CL_CONTEXT_REFERENCE_COUNT, CL_CONTEXT_NUM_DEVICES, clGetContextInfo, context);
    CHECK(INFO(cl_device_id, clGetContextInfo, context, CL_CONTEXT_DEVICES) == device);
    ALL_OBEY(CL_QUEUE_CONTEXT, CL_QUEUE_PROPERTIES, clGetCommandQueueInfo, queue);
    ALL_OBEY(CL_QUEUE_DEVICE_DEFAULT, CL_QUEUE_DEVICE_DEFAULT, clGetCommandQueueInfo, queue);
    ALL_OBEY(CL_QUEUE_PROPERTIES_ARRAY, CL_QUEUE_PROPERTIES_ARRAY, clGetCommandQueueInfo, queue);
    CHECK(INFO(cl_context, clGetCommandQueueInfo, queue, CL_QUEUE_CONTEXT) == context);
    CHECK(INFO(cl_device_id, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE) == device);
}

static void memory_and_sampler(void) {
    cl_mem buffer = MAKE(clCreateBuffer, context, CL_MEM_READ_ONLY, 13, NULL);
    ALL_OBEY(CL_MEM_TYPE, CL_MEM_PROPERTIES, clGetMemObjectInfo, buffer);
    EQUAL(INFO(size_t, clGetMemObjectInfo, buffer, CL_MEM_SIZE), 13);
    EQUAL(INFO(cl_mem_flags, clGetMemObjectInfo, buffer, CL_MEM_FLAGS), CL_MEM_READ_ONLY);

    cl_image_format format = {CL_RG, CL_FLOAT};
    cl_mem image = MAKE(clCreateImage2D, context, 0, &format, 5, 3, 0, NULL);
    ALL_OBEY(CL_MEM_TYPE, CL_MEM_PROPERTIES, clGetMemObjectInfo, image);
    ALL_OBEY(CL_IMAGE_FORMAT, CL_IMAGE_NUM_SAMPLES, clGetImageInfo, image);
    EQUAL(INFO(cl_image_format, clGetImageInfo, image, CL_IMAGE_FORMAT).image_channel_order, CL_RG);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE), 8);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_ROW_PITCH), 40);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_SLICE_PITCH), 0);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_HEIGHT), 3);
    EQUAL(INFO(size_t, clGetImageInfo, image, CL_IMAGE_DEPTH), 0);

    cl_sampler sampler = MAKE(clCreateSampler, context, CL_TRUE, CL_ADDRESS_REPEAT, CL_FILTER_LINEAR);
    ALL_OBEY(CL_SAMPLER_REFERENCE_COUNT, CL_SAMPLER_FILTER_MODE, clGetSamplerInfo, sampler);
    ALL_OBEY(CL_SAMPLER_PROPERTIES, CL_SAMPLER_PROPERTIES, clGetSamplerInfo, sampler);
    EQUAL(INFO(cl_addressing_mode, clGetSamplerInfo, sampler, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_REPEAT);
    EQUAL(INFO(cl_filter_mode, clGetSamplerInfo, sampler, CL_SAMPLER_FILTER_MODE), CL_FILTER_LINEAR);
    OK(clReleaseSampler(sampler));
    OK(clReleaseMemObject(image));
    OK(clReleaseMemObject(buffer));
}

static void program_and_kernel(void) {
    cl_kernel kernel = kernel_of("__attribute__((reqd_work_group_size(4, 2, 1)))\n"
                                 "kernel void shift(global const float4 *restrict in, global float *out, uint by) {\n"
                                 "    local float tile[8];\n"
                                 "    tile[get_local_id(0)] = in[0].x;\n"
                                 "    barrier(CLK_LOCAL_MEM_FENCE);\n"
                                 "    out[0] = tile[by];\n"
                                 "}",
                                 "-cl-kernel-arg-info");
    cl_program program = INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    ALL_OBEY(CL_PROGRAM_REFERENCE_COUNT, CL_PROGRAM_BINARY_SIZES, clGetProgramInfo, program);
    ALL_OBEY(CL_PROGRAM_NUM_KERNELS, CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, clGetProgramInfo, program);
    ALL_OBEY(CL_PROGRAM_BUILD_STATUS, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE, clGetProgramBuildInfo, program,
             device);
    unsigned char *nowhere = NULL;
    EQUAL(clGetProgramInfo(program, CL_PROGRAM_BINARIES, sizeof nowhere - 1, &nowhere, NULL), CL_INVALID_VALUE);
    CHECK(INFO(unsigned char *, clGetProgramInfo, program, CL_PROGRAM_BINARIES) == NULL);
    CHECK(!strcmp(TEXT(clGetProgramInfo, program, CL_PROGRAM_KERNEL_NAMES), "shift"));
    CHECK(!strcmp(TEXT(clGetProgramBuildInfo, program, device, CL_PROGRAM_BUILD_OPTIONS), "-cl-kernel-arg-info"));

    ALL_OBEY(CL_KERNEL_FUNCTION_NAME, CL_KERNEL_ATTRIBUTES, clGetKernelInfo, kernel);
    EQUAL(INFO(cl_uint, clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS), 3);
    CHECK(!strcmp(TEXT(clGetKernelInfo, kernel, CL_KERNEL_ATTRIBUTES), "reqd_work_group_size(4,2,1)"));

    ALL_OBEY(CL_KERNEL_ARG_ADDRESS_QUALIFIER, CL_KERNEL_ARG_NAME, clGetKernelArgInfo, kernel, 0);
    CHECK(!strcmp(TEXT(clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_NAME), "float4*"));
    CHECK(!strcmp(TEXT(clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_NAME), "by"));
    EQUAL(INFO(cl_bitfield, clGetKernelArgInfo, kernel, 0, CL_KERNEL_ARG_TYPE_QUALIFIER),
          CL_KERNEL_ARG_TYPE_CONST | CL_KERNEL_ARG_TYPE_RESTRICT);
    EQUAL(INFO(cl_uint, clGetKernelArgInfo, kernel, 2, CL_KERNEL_ARG_ADDRESS_QUALIFIER), CL_KERNEL_ARG_ADDRESS_PRIVATE);
    EQUAL(clGetKernelArgInfo(kernel, 3, CL_KERNEL_ARG_NAME, 0, NULL, NULL), CL_INVALID_ARG_INDEX);

    ALL_OBEY(CL_KERNEL_WORK_GROUP_SIZE, CL_KERNEL_PRIVATE_MEM_SIZE, clGetKernelWorkGroupInfo, kernel, device);
    size_t required[3] = {0};
    OK(clGetKernelWorkGroupInfo(kernel, device, CL_KERNEL_COMPILE_WORK_GROUP_SIZE, sizeof required, required, NULL));
    CHECK(!memcmp(required, SIZES(4, 2, 1), sizeof required));
    CHECK(INFO(cl_ulong, clGetKernelWorkGroupInfo, kernel, device, CL_KERNEL_LOCAL_MEM_SIZE) >= 32);
    OK(clReleaseKernel(kernel));
}

static void event(void) {
    cl_command_queue timed = MAKE(clCreateCommandQueue, context, device, CL_QUEUE_PROFILING_ENABLE);
    cl_event marker = NULL;
    OK(clEnqueueMarkerWithWaitList(timed, 0, NULL, &marker));
    OK(clWaitForEvents(1, &marker));
    ALL_OBEY(CL_EVENT_COMMAND_QUEUE, CL_EVENT_CONTEXT, clGetEventInfo, marker);
    ALL_OBEY(CL_PROFILING_COMMAND_QUEUED, CL_PROFILING_COMMAND_COMPLETE, clGetEventProfilingInfo, marker);
    EQUAL(INFO(cl_command_type, clGetEventInfo, marker, CL_EVENT_COMMAND_TYPE), CL_COMMAND_MARKER);
    CHECK(INFO(cl_command_queue, clGetEventInfo, marker, CL_EVENT_COMMAND_QUEUE) == timed);
    OK(clReleaseEvent(marker));
    OK(clReleaseCommandQueue(timed));
}

int main(void) {
    start();
    platform_and_device();
    subnormal_doubles_are_claimed_only_where_they_are_kept();
    device_lists();
    context_and_queue();
    memory_and_sampler();
    program_and_kernel();
    event();
    return finish();
}
