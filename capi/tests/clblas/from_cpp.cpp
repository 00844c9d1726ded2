// clBLAS.h as C++, and complex factors by value: they are unions, which a compiler may pass unlike a pair of numbers.

#define CL_TARGET_OPENCL_VERSION 120
#include <clBLAS.h>

#include <cassert>

template <typename Complex, typename Scal>
static void check_scal(cl_context context, cl_command_queue queue, Scal scal, Complex alpha, Complex x) {
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof x, &x, nullptr);
    assert(scal(1, alpha, buffer, 0, 1, 1, &queue, 0, nullptr, nullptr) == clblasSuccess);
    assert(clblasReadVector(1, sizeof x, buffer, 0, &x, 0, queue, 0, nullptr) == clblasSuccess);
    assert(CREAL(x) == -11 && CIMAG(x) == 29);
    clReleaseMemObject(buffer);
}

int main() {
    cl_uint major = 0, minor = 0, patch = 1;
    assert(clblasGetVersion(&major, &minor, &patch) == clblasSuccess);
    assert(major == clblasVersionMajor && minor == clblasVersionMinor && patch == clblasVersionPatch);

    cl_platform_id platform;
    cl_device_id device;
    assert(clGetPlatformIDs(1, &platform, nullptr) == CL_SUCCESS);
    assert(clGetDeviceIDs(platform, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU, 1, &device, nullptr) == CL_SUCCESS);
    cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, nullptr);
    assert(clblasSetup() == clblasSuccess);
    check_scal(context, queue, clblasCscal, floatComplex(2, 3), floatComplex(5, 7));
    check_scal(context, queue, clblasZscal, doubleComplex(2, 3), doubleComplex(5, 7));
    clblasTeardown();
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
}
