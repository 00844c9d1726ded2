// Null, released and wrong-type handles get their specified codes, and objects may be released in any order.
#define _GNU_SOURCE
#include "check.h"
#include <CL/cl_icd.h>
#include <dlfcn.h>

enum kind { CONTEXT, QUEUE, BUFFER, SAMPLER, PROGRAM, KERNEL, EVENT, KINDS };
static const cl_int invalid[KINDS] = {CL_INVALID_CONTEXT, CL_INVALID_COMMAND_QUEUE, CL_INVALID_MEM_OBJECT,
                                      CL_INVALID_SAMPLER, CL_INVALID_PROGRAM,       CL_INVALID_KERNEL,
                                      CL_INVALID_EVENT};

#define FOR_KIND(kind, verb, handle)                                                                                  \
    (kind == CONTEXT   ? cl##verb##Context(handle)                                                                    \
     : kind == QUEUE   ? cl##verb##CommandQueue(handle)                                                               \
     : kind == BUFFER  ? cl##verb##MemObject(handle)                                                                  \
     : kind == SAMPLER ? cl##verb##Sampler(handle)                                                                    \
     : kind == PROGRAM ? cl##verb##Program(handle)                                                                    \
     : kind == KERNEL  ? cl##verb##Kernel(handle)                                                                     \
                       : cl##verb##Event(handle))

static cl_int count_references(enum kind kind, void *handle, cl_uint *count) {
    switch (kind) {
    case CONTEXT: return clGetContextInfo(handle, CL_CONTEXT_REFERENCE_COUNT, sizeof *count, count, NULL);
    case QUEUE: return clGetCommandQueueInfo(handle, CL_QUEUE_REFERENCE_COUNT, sizeof *count, count, NULL);
    case BUFFER: return clGetMemObjectInfo(handle, CL_MEM_REFERENCE_COUNT, sizeof *count, count, NULL);
    case SAMPLER: return clGetSamplerInfo(handle, CL_SAMPLER_REFERENCE_COUNT, sizeof *count, count, NULL);
    case PROGRAM: return clGetProgramInfo(handle, CL_PROGRAM_REFERENCE_COUNT, sizeof *count, count, NULL);
    case KERNEL: return clGetKernelInfo(handle, CL_KERNEL_REFERENCE_COUNT, sizeof *count, count, NULL);
    default: return clGetEventInfo(handle, CL_EVENT_REFERENCE_COUNT, sizeof *count, count, NULL);
    }
}

// Makes one object of each kind in a context of their own, with a write of 7 under way in the buffer.
static void make_family(void *family[KINDS]) {
    static const cl_int seven = 7;
    const char *source = "kernel void store(global int *p) { *p = 7; }";
    family[CONTEXT] = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    family[QUEUE] = MAKE(clCreateCommandQueue, family[CONTEXT], device, 0);
    family[BUFFER] = MAKE(clCreateBuffer, family[CONTEXT], 0, 4, NULL);
    family[SAMPLER] = MAKE(clCreateSampler, family[CONTEXT], CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
    family[PROGRAM] = MAKE(clCreateProgramWithSource, family[CONTEXT], 1, &source, NULL);
    OK(clBuildProgram(family[PROGRAM], 0, NULL, NULL, NULL, NULL));
    family[KERNEL] = MAKE(clCreateKernel, family[PROGRAM], "store");
    OK(clSetKernelArg(family[KERNEL], 0, sizeof(cl_mem), &family[BUFFER]));
    cl_event written = NULL;
    OK(clEnqueueWriteBuffer(family[QUEUE], family[BUFFER], CL_FALSE, 0, 4, &seven, 0, NULL, &written));
    family[EVENT] = written;
}

static void is_refused(enum kind kind, void *handle) {
    cl_uint count = 77;
    EQUAL(FOR_KIND(kind, Retain, handle), invalid[kind]);
    EQUAL(FOR_KIND(kind, Release, handle), invalid[kind]);
    EQUAL(count_references(kind, handle, &count), invalid[kind]);
    EQUAL(count, 77);
}

static void bad_handles(void) {
    void *family[KINDS];
    make_family(family);
    for (enum kind kind = 0; kind < KINDS; kind++) {
        is_refused(kind, NULL);
        is_refused(kind, platform);
        is_refused(kind, device);
        for (enum kind other = 0; other < KINDS; other++)
            if (other != kind) is_refused(kind, family[other]);
    }
    EQUAL(clRetainDevice(family[CONTEXT]), CL_INVALID_DEVICE);
    EQUAL(clGetDeviceIDs(family[CONTEXT], CL_DEVICE_TYPE_ALL, 0, NULL, &(cl_uint){0}), CL_INVALID_PLATFORM);
    EQUAL(clSetKernelArg(family[KERNEL], 0, sizeof(cl_mem), &family[EVENT]), CL_INVALID_MEM_OBJECT);
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&family[BUFFER], NULL), CL_INVALID_EVENT_WAIT_LIST);
    EQUAL(clWaitForEvents(1, (cl_event *)&family[BUFFER]), CL_INVALID_EVENT);

    // These are valid, but belong to another context than `queue`.
    EQUAL(clEnqueueMarkerWithWaitList(queue, 1, (cl_event *)&family[EVENT], NULL), CL_INVALID_CONTEXT);
    EQUAL(clEnqueueFillBuffer(queue, family[BUFFER], "x", 1, 0, 4, UNORDERED), CL_INVALID_CONTEXT);
    EQUAL(clEnqueueTask(queue, family[KERNEL], UNORDERED), CL_INVALID_CONTEXT);

    for (enum kind kind = 0; kind < KINDS; kind++) {
        cl_uint count = 0;
        OK(FOR_KIND(kind, Retain, family[kind]));
        OK(count_references(kind, family[kind], &count));
        EQUAL(count, 2);
        OK(FOR_KIND(kind, Release, family[kind]));
    }
    OK(clFinish(family[QUEUE]));
    for (enum kind kind = 0; kind < KINDS; kind++) OK(FOR_KIND(kind, Release, family[kind]));

    // New objects do not take over the old handles.
    void *next[KINDS];
    make_family(next);
    for (enum kind kind = 0; kind < KINDS; kind++) is_refused(kind, family[kind]);
    for (enum kind kind = 0; kind < KINDS; kind++) OK(FOR_KIND(kind, Release, next[kind]));
}

static atomic_int destroyed;

static void buffer_destroyed(cl_mem buffer, void *turn) {
    CHECK(buffer != NULL);
    EQUAL(destroyed++, (size_t)turn);
}

static void context_destroyed(cl_context context, void *turn) {
    CHECK(context != NULL);
    EQUAL(destroyed++, (size_t)turn);
}

// Destructor callbacks run once each, the last registered first, and a context's after those of its buffers.
static void any_release_order(void) {
    void *family[KINDS];
    make_family(family);
    destroyed = 0;
    OK(clSetMemObjectDestructorCallback(family[BUFFER], buffer_destroyed, (void *)1));
    OK(clSetMemObjectDestructorCallback(family[BUFFER], buffer_destroyed, (void *)0));
    OK(clSetContextDestructorCallback(family[CONTEXT], context_destroyed, (void *)3));
    OK(clSetContextDestructorCallback(family[CONTEXT], context_destroyed, (void *)2));
    for (int left = KINDS; left > 0;) {
        enum kind kind = below(KINDS);
        if (!family[kind]) continue;
        CHECK(destroyed <= 2);
        if (family[QUEUE] && family[BUFFER]) {
            cl_int value = 0;
            OK(clEnqueueReadBuffer(family[QUEUE], family[BUFFER], CL_TRUE, 0, 4, &value, UNORDERED));
            EQUAL(value, 7);
            cl_context owner = INFO(cl_context, clGetCommandQueueInfo, family[QUEUE], CL_QUEUE_CONTEXT);
            EQUAL(INFO(cl_uint, clGetContextInfo, owner, CL_CONTEXT_NUM_DEVICES), 1);
        }
        OK(FOR_KIND(kind, Release, family[kind]));
        family[kind] = NULL;
        left--;
    }
    AWAIT_COUNT(destroyed, 4);
}

// A release too many is an error, and frees nothing that another object needs.
static void over_release(void) {
    cl_context owner = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_command_queue dependant = MAKE(clCreateCommandQueue, owner, device, 0);
    OK(clReleaseContext(owner));
    EQUAL(clReleaseContext(owner), CL_INVALID_CONTEXT);
    OK(clEnqueueBarrier(dependant));
    OK(clFinish(dependant));
    OK(clReleaseCommandQueue(dependant));
}

// A released handle is kept from reuse for a long while, but not for ever, so that memory levels off.
static void handles_are_reused(void) {
    cl_sampler first = NULL;
    for (int made = 0; made < 40000; made++) {
        cl_sampler sampler = MAKE(clCreateSampler, context, CL_FALSE, CL_ADDRESS_NONE, CL_FILTER_NEAREST);
        EQUAL(INFO(cl_uint, clGetSamplerInfo, sampler, CL_SAMPLER_REFERENCE_COUNT), 1);
        OK(clReleaseSampler(sampler));
        if (sampler == first) {
            CHECK(made > 16384);
            return;
        }
        if (!first) first = sampler;
    }
    CHECK(!"a handle was reused");
}

// A slot that is null crashes the loader, and one that is bound to the loader's own function loops for ever.
static void dispatch_table(void) {
    void **slots = *(void ***)platform;
    size_t count = offsetof(cl_icd_dispatch, clSetContextDestructorCallback) / sizeof *slots + 1;
    for (size_t i = 0; i < count; i++) {
        Dl_info owner = {0};
        CHECK(dladdr(slots[i], &owner) && strstr(owner.dli_fname, "libwgcl_opencl"));
    }
}

int main(void) {
    start();
    bad_handles();
    for (int round = 0; round < rounds(12); round++) any_release_order();
    over_release();
    handles_are_reused();
    dispatch_table();
    return finish();
}
