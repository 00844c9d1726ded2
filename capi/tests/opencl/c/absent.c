// Optional features that wgcl lacks are absent in the way that appendix H of the specification prescribes.
#include "check.h"

#include <CL/cl_gl.h>

#define DEVICE(type, name) INFO(type, clGetDeviceInfo, device, name)

int main(void) {
    start();
    cl_kernel kernel = kernel_of("kernel void nothing(global int *p) {}", NULL);
    cl_program program = INFO(cl_program, clGetKernelInfo, kernel, CL_KERNEL_PROGRAM);
    cl_mem buffer = MAKE(clCreateBuffer, context, 0, 256, NULL);
    char bytes[16] = {0};
    void *pointer = bytes;
    cl_ulong time = 0;

    EQUAL(DEVICE(cl_bitfield, CL_DEVICE_SVM_CAPABILITIES), 0);
    CHECK(clSVMAlloc(context, CL_MEM_READ_WRITE, 16, 0) == NULL);
    clSVMFree(context, NULL);
    EQUAL(clEnqueueSVMFree(queue, 1, &pointer, NULL, NULL, UNORDERED), CL_INVALID_OPERATION);
    EQUAL(clEnqueueSVMMemcpy(queue, CL_TRUE, bytes, bytes + 8, 8, UNORDERED), CL_INVALID_OPERATION);
    EQUAL(clEnqueueSVMMemFill(queue, bytes, "x", 1, 8, UNORDERED), CL_INVALID_OPERATION);
    EQUAL(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_READ, bytes, 8, UNORDERED), CL_INVALID_OPERATION);
    EQUAL(clEnqueueSVMUnmap(queue, bytes, UNORDERED), CL_INVALID_OPERATION);
    EQUAL(clEnqueueSVMMigrateMem(queue, 1, (const void **)&pointer, NULL, 0, UNORDERED), CL_INVALID_OPERATION);
    EQUAL(clSetKernelArgSVMPointer(kernel, 0, bytes), CL_INVALID_OPERATION);
    EQUAL(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof pointer, &pointer), CL_INVALID_OPERATION);
    EQUAL(INFO(cl_bool, clGetMemObjectInfo, buffer, CL_MEM_USES_SVM_POINTER), CL_FALSE);

    EQUAL(DEVICE(cl_bool, CL_DEVICE_PIPE_SUPPORT), CL_FALSE);
    REFUSED(CL_INVALID_OPERATION, clCreatePipe, context, 0, 4, 4, NULL);
    EQUAL(clGetPipeInfo(buffer, CL_PIPE_PACKET_SIZE, 0, NULL, NULL), CL_INVALID_MEM_OBJECT);

    EQUAL(DEVICE(cl_bitfield, CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES), 0);
    EQUAL(clSetDefaultDeviceCommandQueue(context, device, queue), CL_INVALID_OPERATION);
    EQUAL(clGetCommandQueueInfo(queue, CL_QUEUE_SIZE, 0, NULL, NULL), CL_INVALID_COMMAND_QUEUE);
    CHECK(INFO(cl_command_queue, clGetCommandQueueInfo, queue, CL_QUEUE_DEVICE_DEFAULT) == NULL);

    CHECK(!strcmp(TEXT(clGetDeviceInfo, device, CL_DEVICE_IL_VERSION), ""));
    REFUSED(CL_INVALID_OPERATION, clCreateProgramWithIL, context, bytes, sizeof bytes);
    EQUAL(clSetProgramSpecializationConstant(program, 0, 4, bytes), CL_INVALID_OPERATION);
    EQUAL(clSetProgramReleaseCallback(program, NULL, NULL), CL_INVALID_OPERATION);

    EQUAL(INFO(cl_ulong, clGetPlatformInfo, platform, CL_PLATFORM_HOST_TIMER_RESOLUTION), 0);
    EQUAL(clGetHostTimer(device, &time), CL_INVALID_OPERATION);
    EQUAL(clGetDeviceAndHostTimer(device, &time, &time), CL_INVALID_OPERATION);

    EQUAL(DEVICE(cl_uint, CL_DEVICE_IMAGE_PITCH_ALIGNMENT), 0);
    cl_image_format format = {CL_R, CL_FLOAT};
    cl_image_desc plane = {.image_type = CL_MEM_OBJECT_IMAGE2D, .image_width = 8, .image_height = 8, .buffer = buffer};
    REFUSED(CL_INVALID_OPERATION, clCreateImage, context, 0, &format, &plane, NULL);

    EQUAL(DEVICE(cl_uint, CL_DEVICE_PARTITION_MAX_SUB_DEVICES), 0);
    cl_device_partition_property equally[] = {CL_DEVICE_PARTITION_EQUALLY, 1, 0};
    EQUAL(clCreateSubDevices(device, equally, 0, NULL, NULL), CL_INVALID_VALUE);

    EQUAL(DEVICE(cl_bitfield, CL_DEVICE_EXECUTION_CAPABILITIES), CL_EXEC_KERNEL);
    EQUAL(clEnqueueNativeKernel(queue, free, NULL, 0, 0, NULL, NULL, UNORDERED), CL_INVALID_OPERATION);
    CHECK(!strcmp(TEXT(clGetDeviceInfo, device, CL_DEVICE_BUILT_IN_KERNELS), ""));
    REFUSED(CL_INVALID_VALUE, clCreateProgramWithBuiltInKernels, context, 1, &device, "any");
    CHECK(clGetExtensionFunctionAddressForPlatform(platform, "clNoSuchFunctionKHR") == NULL);

    CHECK(!strstr(TEXT(clGetDeviceInfo, device, CL_DEVICE_EXTENSIONS), "gl_sharing"));
    REFUSED(CL_INVALID_CONTEXT, clCreateFromGLBuffer, context, 0, 1);
    REFUSED(CL_INVALID_CONTEXT, clCreateFromGLTexture, context, 0, 0, 0, 1);
    EQUAL(clEnqueueAcquireGLObjects(queue, 1, &buffer, UNORDERED), CL_INVALID_CONTEXT);
    EQUAL(clGetGLObjectInfo(buffer, NULL, NULL), CL_INVALID_GL_OBJECT);

    OK(clReleaseMemObject(buffer));
    OK(clReleaseKernel(kernel));
    return finish();
}
