// Property lists refuse unknown keys, repeated keys and bad values, and come back from queries as they were given.
#include "check.h"

#define LIST(type, ...) ((const type[]){__VA_ARGS__})

static void contexts(void) {
    typedef cl_context_properties property;
    property ours = (property)platform, given[] = {CL_CONTEXT_PLATFORM, ours, CL_CONTEXT_INTEROP_USER_SYNC, 1, 0};
    cl_context made = MAKE(clCreateContextFromType, given, CL_DEVICE_TYPE_DEFAULT, NULL, NULL);
    property answer[COUNT(given)] = {0};
    OK(clGetContextInfo(made, CL_CONTEXT_PROPERTIES, sizeof answer, answer, NULL));
    CHECK(!memcmp(answer, given, sizeof given));
    OK(clReleaseContext(made));
    size_t size = 1;
    OK(clGetContextInfo(context, CL_CONTEXT_PROPERTIES, 0, NULL, &size));
    EQUAL(size, 0);

    REFUSED(CL_INVALID_PROPERTY, clCreateContext, LIST(property, 0x7777, 0, 0), 1, &device, NULL, NULL);
    REFUSED(CL_INVALID_PROPERTY, clCreateContext,
            LIST(property, CL_CONTEXT_PLATFORM, ours, CL_CONTEXT_PLATFORM, ours, 0), 1, &device, NULL, NULL);
    REFUSED(CL_INVALID_PROPERTY, clCreateContext, LIST(property, CL_CONTEXT_INTEROP_USER_SYNC, 2, 0), 1, &device, NULL,
            NULL);
    REFUSED(CL_INVALID_VALUE, clCreateContext, given, 0, NULL, NULL, NULL);
    REFUSED(CL_INVALID_VALUE, clCreateContext, given, 1, &device, NULL, &size);
    REFUSED(CL_DEVICE_NOT_FOUND, clCreateContextFromType, given, CL_DEVICE_TYPE_ACCELERATOR, NULL, NULL);

    // A device that is listed twice counts once.
    made = MAKE(clCreateContext, NULL, 2, LIST(cl_device_id, device, device), NULL, NULL);
    EQUAL(INFO(cl_uint, clGetContextInfo, made, CL_CONTEXT_NUM_DEVICES), 1);
    OK(clReleaseContext(made));
}

static void queues(void) {
    typedef cl_queue_properties property;
    property given[] = {CL_QUEUE_PROPERTIES, CL_QUEUE_PROFILING_ENABLE, 0}, answer[COUNT(given)] = {0};
    cl_command_queue made = MAKE(clCreateCommandQueueWithProperties, context, device, given);
    OK(clGetCommandQueueInfo(made, CL_QUEUE_PROPERTIES_ARRAY, sizeof answer, answer, NULL));
    CHECK(!memcmp(answer, given, sizeof given));
    EQUAL(INFO(cl_bitfield, clGetCommandQueueInfo, made, CL_QUEUE_PROPERTIES), CL_QUEUE_PROFILING_ENABLE);
    OK(clReleaseCommandQueue(made));

#define BAD_QUEUE(code, ...)                                                                                          \
    REFUSED(code, clCreateCommandQueueWithProperties, context, device, LIST(property, __VA_ARGS__, 0))
    BAD_QUEUE(CL_INVALID_VALUE, 0x7777, 0);
    BAD_QUEUE(CL_INVALID_VALUE, CL_QUEUE_PROPERTIES, 0, CL_QUEUE_PROPERTIES, 0);
    BAD_QUEUE(CL_INVALID_VALUE, CL_QUEUE_PROPERTIES, 1 << 20);
    BAD_QUEUE(CL_INVALID_VALUE, CL_QUEUE_SIZE, 1024);
    BAD_QUEUE(CL_INVALID_VALUE, CL_QUEUE_PROPERTIES, CL_QUEUE_ON_DEVICE);
    BAD_QUEUE(CL_INVALID_QUEUE_PROPERTIES, CL_QUEUE_PROPERTIES,
              CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE);
    REFUSED(CL_INVALID_VALUE, clCreateCommandQueue, context, device, 1 << 20);
}

static void samplers(void) {
    typedef cl_sampler_properties property;
    cl_sampler made = MAKE(clCreateSamplerWithProperties, context, LIST(property, 0));
    EQUAL(INFO(cl_bool, clGetSamplerInfo, made, CL_SAMPLER_NORMALIZED_COORDS), CL_TRUE);
    EQUAL(INFO(cl_addressing_mode, clGetSamplerInfo, made, CL_SAMPLER_ADDRESSING_MODE), CL_ADDRESS_CLAMP);
    EQUAL(INFO(cl_filter_mode, clGetSamplerInfo, made, CL_SAMPLER_FILTER_MODE), CL_FILTER_NEAREST);
    EQUAL(INFO(property, clGetSamplerInfo, made, CL_SAMPLER_PROPERTIES), 0);
    OK(clReleaseSampler(made));

#define BAD_SAMPLER(...)                                                                                              \
    REFUSED(CL_INVALID_VALUE, clCreateSamplerWithProperties, context, LIST(property, __VA_ARGS__, 0))
    BAD_SAMPLER(0x7777, 0);
    BAD_SAMPLER(CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR, CL_SAMPLER_FILTER_MODE, CL_FILTER_LINEAR);
    BAD_SAMPLER(CL_SAMPLER_FILTER_MODE, CL_ADDRESS_CLAMP);
    BAD_SAMPLER(CL_SAMPLER_FILTER_MODE, (1ULL << 32) + CL_FILTER_LINEAR);
    BAD_SAMPLER(CL_SAMPLER_NORMALIZED_COORDS, CL_FALSE, CL_SAMPLER_ADDRESSING_MODE, CL_ADDRESS_REPEAT);
}

static void memory(void) {
    typedef cl_mem_properties property;
    cl_mem made = MAKE(clCreateBufferWithProperties, context, LIST(property, 0), 0, 4, NULL);
    EQUAL(INFO(property, clGetMemObjectInfo, made, CL_MEM_PROPERTIES), 0);
    OK(clReleaseMemObject(made));
    REFUSED(CL_INVALID_PROPERTY, clCreateBufferWithProperties, context, LIST(property, 0x7777, 0, 0), 0, 4, NULL);
    cl_image_format format = {CL_R, CL_FLOAT};
    cl_image_desc line = {.image_type = CL_MEM_OBJECT_IMAGE1D, .image_width = 4};
    REFUSED(CL_INVALID_PROPERTY, clCreateImageWithProperties, context, LIST(property, 0x7777, 0, 0), 0, &format, &line,
            NULL);
}

int main(void) {
    start();
    contexts();
    queues();
    samplers();
    memory();
    return finish();
}
