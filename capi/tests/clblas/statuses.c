// What each kind of bad argument is answered with, and how events and queues behave.

#include "operands.h"

#define QUEUE 1, &queue, UNORDERED
#define GEMM(m, a, lda, b, ldb, c, ldc)                                                                               \
    clblasSgemm(clblasRowMajor, clblasNoTrans, clblasNoTrans, m, 2, 2, 1, a, 0, lda, b, 0, ldb, 0, c, 0, ldc, QUEUE)

static const float four[] = {1, 2, 3, 4};
static cl_mem x, y, z;

static void refusals(void) {
    EQUAL(GEMM(2, NULL, 2, y, 2, z, 2), clblasInvalidMatA);
    EQUAL(GEMM(2, x, 2, (cl_mem)queue, 2, z, 2), clblasInvalidMatB);
    EQUAL(GEMM(2, x, 2, y, 2, NULL, 2), clblasInvalidMatC);
    EQUAL(GEMM(2, x, 1, y, 2, z, 2), clblasInvalidLeadDimA);
    EQUAL(GEMM(2, x, 2, y, 1, z, 2), clblasInvalidLeadDimB);
    EQUAL(GEMM(2, x, 2, y, 2, z, 1), clblasInvalidLeadDimC);
    EQUAL(GEMM(2, x, 3, y, 2, z, 2), clblasInsufficientMemMatA);
    EQUAL(GEMM(2, x, 2, y, SIZE_MAX, z, 2), clblasInsufficientMemMatB);
    EQUAL(GEMM(2, x, 2, y, 2, z, 3), clblasInsufficientMemMatC);
    EQUAL(GEMM(SIZE_MAX, x, 2, y, 2, z, 2), clblasInvalidDim);
    EQUAL(GEMM(2, x, 2, y, 2, x, 2), clblasInvalidValue);

    EQUAL(clblasSaxpy(3, 1, NULL, 0, 1, y, 0, 1, QUEUE), clblasInvalidVecX);
    EQUAL(clblasSaxpy(3, 1, x, 0, 1, NULL, 0, 1, QUEUE), clblasInvalidVecY);
    EQUAL(clblasSspr(clblasRowMajor, clblasUpper, 2, 1, x, 0, 0, z, 0, QUEUE), clblasInvalidIncX);
    EQUAL(clblasSaxpy(3, 1, x, 0, 1, y, 0, 0, QUEUE), clblasInvalidIncY);
    EQUAL(clblasSaxpy(3, 1, x, 0, 1 << 30, y, 0, 1, QUEUE), clblasInsufficientMemVecX);
    EQUAL(clblasSaxpy(3, 1, x, 0, 1, y, SIZE_MAX, -1, QUEUE), clblasInsufficientMemVecY);
    EQUAL(clblasSdot(3, z, 4, x, 0, 1, y, 0, 1, NULL, QUEUE), clblasInsufficientMemVecX);
    EQUAL(clblasSspr(clblasRowMajor, clblasUpper, 3, 1, x, 0, 1, z, 0, QUEUE), clblasInsufficientMemMatA);
    EQUAL(clblasSspr(clblasRowMajor, (clblasUplo)2, 2, 1, x, 0, 1, z, 0, QUEUE), clblasInvalidValue);
    EQUAL(clblasCherk(clblasRowMajor, clblasUpper, clblasTrans, 1, 1, 1, x, 0, 1, 0, z, 0, 1, QUEUE),
          clblasInvalidValue);

    EQUAL(clblasSscal(4, 2, x, 0, 1, 0, &queue, UNORDERED), clblasInvalidValue);
    EQUAL(clblasSscal(4, 2, x, 0, 1, 1, &(cl_command_queue){NULL}, UNORDERED), clblasInvalidCommandQueue);
    EQUAL(clblasSscal(4, 2, x, 0, 1, 1, &queue, 1, NULL, NULL), clblasInvalidEventWaitList);
    cl_context other = MAKE(clCreateContext, NULL, 1, &device, NULL, NULL);
    cl_mem foreign = MAKE(clCreateBuffer, other, 0, sizeof four, NULL);
    EQUAL(clblasScopy(4, foreign, 0, 1, y, 0, 1, QUEUE), clblasInvalidContext);
    OK(clReleaseMemObject(foreign)), OK(clReleaseContext(other));

    // As in the reference BLAS, these are not errors, and do nothing.
    CALL(clblasSscal, 0, 2, x, 0, 1);
    CALL(clblasSscal, 4, 2, x, 0, -1);
    CHECK(holds(x, four, sizeof four) && holds(y, four, sizeof four) && holds(z, four, sizeof four));
}

// A routine waits for its wait list, and each queue gets an event that follows it.
static void events(void) {
    cl_command_queue queues[] = {queue, MAKE(clCreateCommandQueue, context, device, 0)};
    cl_event gate = MAKE(clCreateUserEvent, context), done[2];
    OK(clblasSscal(4, 2, x, 0, 1, 2, queues, 1, &gate, done));
    CHECK(INFO(cl_command_queue, clGetEventInfo, done[1], CL_EVENT_COMMAND_QUEUE) == queues[1]);
    CHECK(INFO(cl_int, clGetEventInfo, done[1], CL_EVENT_COMMAND_EXECUTION_STATUS) > CL_COMPLETE);
    OK(clSetUserEventStatus(gate, CL_COMPLETE));
    float doubled[4];
    OK(clEnqueueReadBuffer(queues[1], x, CL_TRUE, 0, sizeof doubled, doubled, UNORDERED));
    EQUAL(doubled[3], 8);
    OK(clReleaseEvent(gate)), OK(clReleaseEvent(done[0])), OK(clReleaseEvent(done[1]));
    OK(clReleaseCommandQueue(queues[1]));
}

int main(void) {
    start();
    x = buffer_of(four, sizeof four), y = buffer_of(four, sizeof four), z = buffer_of(four, sizeof four);
    EQUAL(clblasSscal(4, 2, x, 0, 1, QUEUE), clblasNotInitialized);
    OK(clblasSetup());
    refusals();
    events();
    clblasTeardown();
    EQUAL(clblasSscal(4, 2, x, 0, 1, QUEUE), clblasNotInitialized);
    OK(clReleaseMemObject(x)), OK(clReleaseMemObject(y)), OK(clReleaseMemObject(z));
    return finish();
}
