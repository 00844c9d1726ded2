/* The clBLAS 2.12 interface, as wgcl provides it. Link with -lwgcl_opencl.
 *
 * A routine checks its arguments, enqueues its work and returns. If it returns anything but clblasSuccess, it has
 * written nothing and made no event; run with WGCL_LOG=1 to see the reason. The letter after "clblas" is the element
 * type: S is cl_float, D is cl_double, C is FloatComplex and Z is DoubleComplex. op(A) is A, its transpose or its
 * conjugate transpose, as trans says. A scratch buffer is never used, and may be NULL.
 */
#ifndef CLBLAS_H_
#define CLBLAS_H_

#include <clBLAS-complex.h>
#include <clBLAS.version.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef enum clblasOrder_ { clblasRowMajor, clblasColumnMajor } clblasOrder;
typedef enum clblasTranspose_ { clblasNoTrans, clblasTrans, clblasConjTrans } clblasTranspose;
typedef enum clblasUplo_ { clblasUpper, clblasLower } clblasUplo;
typedef enum clblasDiag_ { clblasUnit, clblasNonUnit } clblasDiag;
typedef enum clblasSide_ { clblasLeft, clblasRight } clblasSide;

typedef enum clblasStatus_ {
    clblasSuccess = CL_SUCCESS,
    clblasInvalidValue = CL_INVALID_VALUE, /* Also: an output overlaps another operand. */
    clblasInvalidCommandQueue = CL_INVALID_COMMAND_QUEUE,
    clblasInvalidContext = CL_INVALID_CONTEXT,
    clblasInvalidMemObject = CL_INVALID_MEM_OBJECT,
    clblasInvalidDevice = CL_INVALID_DEVICE,
    clblasInvalidEventWaitList = CL_INVALID_EVENT_WAIT_LIST,
    clblasOutOfResources = CL_OUT_OF_RESOURCES,
    clblasOutOfHostMemory = CL_OUT_OF_HOST_MEMORY,
    clblasInvalidOperation = CL_INVALID_OPERATION,
    clblasCompilerNotAvailable = CL_COMPILER_NOT_AVAILABLE,
    clblasBuildProgramFailure = CL_BUILD_PROGRAM_FAILURE,

    clblasNotImplemented = -1024,
    clblasNotInitialized,
    /* The operand is not a buffer. */
    clblasInvalidMatA, clblasInvalidMatB, clblasInvalidMatC, clblasInvalidVecX, clblasInvalidVecY,
    /* A size is 2^31 or more. */
    clblasInvalidDim,
    /* The leading dimension is too small, or the increment is zero. */
    clblasInvalidLeadDimA, clblasInvalidLeadDimB, clblasInvalidLeadDimC, clblasInvalidIncX, clblasInvalidIncY,
    /* The operand reaches past the end of its buffer. */
    clblasInsufficientMemMatA, clblasInsufficientMemMatB, clblasInsufficientMemMatC,
    clblasInsufficientMemVecX, clblasInsufficientMemVecY
} clblasStatus;

/* Call clblasSetup before any routine, and clblasTeardown once for each clblasSetup. */
clblasStatus clblasSetup(void);
void clblasTeardown(void);
clblasStatus clblasGetVersion(cl_uint *major, cl_uint *minor, cl_uint *patch);

/* The groups of parameters that the declarations below share. Offsets, leading dimensions and increments count
 * elements. */
#define WGCL_AT(p) cl_mem p, size_t off##p
#define WGCL_VECTOR(x) WGCL_AT(x), int inc##x
#define WGCL_MATRIX(A) WGCL_AT(A), size_t ld##A
/* A matrix's place and shape, and the first row and column of a block of it. */
#define WGCL_BLOCK(A) size_t off##A, size_t ld##A, size_t rows##A, size_t columns##A, \
    size_t row##A, size_t column##A
#define WGCL_WAITS cl_command_queue queue, cl_uint numWaits, const cl_event *waits
/* The work goes to the first queue. Unless events is NULL, it receives one event for each queue, to be released. */
#define WGCL_QUEUES cl_uint numQueues, cl_command_queue *queues, cl_uint numWaits, const cl_event *waits, \
    cl_event *events

/* ---- Level 1 ---- */

/* x <-> y */
clblasStatus clblasSswap(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDswap(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasCswap(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZswap(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);

/* y = x */
clblasStatus clblasScopy(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDcopy(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasCcopy(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZcopy(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);

/* x = alpha x */
clblasStatus clblasSscal(size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasDscal(size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasCscal(size_t n, FloatComplex alpha, WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasZscal(size_t n, DoubleComplex alpha, WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasCsscal(size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasZdscal(size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_QUEUES);

/* y = alpha x + y */
clblasStatus clblasSaxpy(size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDaxpy(size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasCaxpy(size_t n, FloatComplex alpha, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZaxpy(size_t n, DoubleComplex alpha, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_QUEUES);

/* result = x^T y */
clblasStatus clblasSdot(size_t n, WGCL_AT(result), WGCL_VECTOR(x), WGCL_VECTOR(y), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDdot(size_t n, WGCL_AT(result), WGCL_VECTOR(x), WGCL_VECTOR(y), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasCdotu(size_t n, WGCL_AT(result), WGCL_VECTOR(x), WGCL_VECTOR(y), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasZdotu(size_t n, WGCL_AT(result), WGCL_VECTOR(x), WGCL_VECTOR(y), cl_mem scratch, WGCL_QUEUES);

/* result = x^H y */
clblasStatus clblasCdotc(size_t n, WGCL_AT(result), WGCL_VECTOR(x), WGCL_VECTOR(y), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasZdotc(size_t n, WGCL_AT(result), WGCL_VECTOR(x), WGCL_VECTOR(y), cl_mem scratch, WGCL_QUEUES);

/* result = the Euclidean norm of x, a real number */
clblasStatus clblasSnrm2(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDnrm2(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasScnrm2(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDznrm2(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);

/* result = the sum of |re| + |im| over x, a real number */
clblasStatus clblasSasum(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDasum(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasScasum(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDzasum(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);

/* result = the first index, a cl_uint counted from 1, of the largest |re| + |im| in x */
clblasStatus clblasiSamax(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasiDamax(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasiCamax(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasiZamax(size_t n, WGCL_AT(result), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);

/* Makes the plane rotation (c, s), with c real, that takes (a, b) to (r, 0), and sets a = r */
clblasStatus clblasSrotg(WGCL_AT(a), WGCL_AT(b), WGCL_AT(c), WGCL_AT(s), WGCL_QUEUES);
clblasStatus clblasDrotg(WGCL_AT(a), WGCL_AT(b), WGCL_AT(c), WGCL_AT(s), WGCL_QUEUES);
clblasStatus clblasCrotg(WGCL_AT(a), WGCL_AT(b), WGCL_AT(c), WGCL_AT(s), WGCL_QUEUES);
clblasStatus clblasZrotg(WGCL_AT(a), WGCL_AT(b), WGCL_AT(c), WGCL_AT(s), WGCL_QUEUES);

/* Makes the five numbers of a modified Givens rotation */
clblasStatus clblasSrotmg(WGCL_AT(d1), WGCL_AT(d2), WGCL_AT(x1), WGCL_AT(y1), WGCL_AT(h), WGCL_QUEUES);
clblasStatus clblasDrotmg(WGCL_AT(d1), WGCL_AT(d2), WGCL_AT(x1), WGCL_AT(y1), WGCL_AT(h), WGCL_QUEUES);

/* (x, y) = (c x + s y, c y - s x) */
clblasStatus clblasSrot(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), cl_float c, cl_float s, WGCL_QUEUES);
clblasStatus clblasDrot(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), cl_double c, cl_double s, WGCL_QUEUES);
clblasStatus clblasCsrot(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), cl_float c, cl_float s, WGCL_QUEUES);
clblasStatus clblasZdrot(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), cl_double c, cl_double s, WGCL_QUEUES);

/* Applies a modified Givens rotation to (x, y) */
clblasStatus clblasSrotm(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_AT(h), WGCL_QUEUES);
clblasStatus clblasDrotm(size_t n, WGCL_VECTOR(x), WGCL_VECTOR(y), WGCL_AT(h), WGCL_QUEUES);

/* ---- Level 2 ---- */

/* y = alpha op(A) x + beta y, for general A: full, then banded */
clblasStatus clblasSgemv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, cl_float alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), cl_float beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDgemv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, cl_double alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), cl_double beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasCgemv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, FloatComplex alpha,
    WGCL_MATRIX(A), WGCL_VECTOR(x), FloatComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZgemv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, DoubleComplex alpha,
    WGCL_MATRIX(A), WGCL_VECTOR(x), DoubleComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasSgbmv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, size_t kl, size_t ku,
    cl_float alpha, WGCL_MATRIX(A), WGCL_VECTOR(x), cl_float beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDgbmv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, size_t kl, size_t ku,
    cl_double alpha, WGCL_MATRIX(A), WGCL_VECTOR(x), cl_double beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasCgbmv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, size_t kl, size_t ku,
    FloatComplex alpha, WGCL_MATRIX(A), WGCL_VECTOR(x), FloatComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZgbmv(clblasOrder order, clblasTranspose trans, size_t m, size_t n, size_t kl, size_t ku,
    DoubleComplex alpha, WGCL_MATRIX(A), WGCL_VECTOR(x), DoubleComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);

/* y = alpha A x + beta y, for symmetric or Hermitian A: full, banded, then packed */
clblasStatus clblasSsymv(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_MATRIX(A), WGCL_VECTOR(x),
    cl_float beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDsymv(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_MATRIX(A), WGCL_VECTOR(x),
    cl_double beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasChemv(clblasOrder order, clblasUplo uplo, size_t n, FloatComplex alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), FloatComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZhemv(clblasOrder order, clblasUplo uplo, size_t n, DoubleComplex alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), DoubleComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasSsbmv(clblasOrder order, clblasUplo uplo, size_t n, size_t k, cl_float alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), cl_float beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDsbmv(clblasOrder order, clblasUplo uplo, size_t n, size_t k, cl_double alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), cl_double beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasChbmv(clblasOrder order, clblasUplo uplo, size_t n, size_t k, FloatComplex alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), FloatComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZhbmv(clblasOrder order, clblasUplo uplo, size_t n, size_t k, DoubleComplex alpha, WGCL_MATRIX(A),
    WGCL_VECTOR(x), DoubleComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasSspmv(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_AT(AP), WGCL_VECTOR(x),
    cl_float beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasDspmv(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_AT(AP), WGCL_VECTOR(x),
    cl_double beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasChpmv(clblasOrder order, clblasUplo uplo, size_t n, FloatComplex alpha, WGCL_AT(AP), WGCL_VECTOR(x),
    FloatComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);
clblasStatus clblasZhpmv(clblasOrder order, clblasUplo uplo, size_t n, DoubleComplex alpha, WGCL_AT(AP), WGCL_VECTOR(x),
    DoubleComplex beta, WGCL_VECTOR(y), WGCL_QUEUES);

/* x = op(A) x, for triangular A: full, banded, then packed */
clblasStatus clblasStrmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDtrmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasCtrmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasZtrmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasStbmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDtbmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasCtbmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasZtbmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasStpmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasDtpmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasCtpmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);
clblasStatus clblasZtpmv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), cl_mem scratch, WGCL_QUEUES);

/* x = op(A)^-1 x, for triangular A: full, banded, then packed */
clblasStatus clblasStrsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasDtrsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasCtrsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasZtrsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasStbsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasDtbsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasCtbsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasZtbsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n, size_t k,
    WGCL_MATRIX(A), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasStpsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasDtpsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasCtpsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), WGCL_QUEUES);
clblasStatus clblasZtpsv(clblasOrder order, clblasUplo uplo, clblasTranspose trans, clblasDiag diag, size_t n,
    WGCL_AT(AP), WGCL_VECTOR(x), WGCL_QUEUES);

/* A = alpha x y^T + A */
clblasStatus clblasSger(clblasOrder order, size_t m, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasDger(clblasOrder order, size_t m, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasCgeru(clblasOrder order, size_t m, size_t n, FloatComplex alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasZgeru(clblasOrder order, size_t m, size_t n, DoubleComplex alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);

/* A = alpha x y^H + A */
clblasStatus clblasCgerc(clblasOrder order, size_t m, size_t n, FloatComplex alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasZgerc(clblasOrder order, size_t m, size_t n, DoubleComplex alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);

/* A = alpha x x^H + A, on one triangle: full, then packed */
clblasStatus clblasSsyr(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_MATRIX(A),
    WGCL_QUEUES);
clblasStatus clblasDsyr(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_MATRIX(A),
    WGCL_QUEUES);
clblasStatus clblasCher(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_MATRIX(A),
    WGCL_QUEUES);
clblasStatus clblasZher(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_MATRIX(A),
    WGCL_QUEUES);
clblasStatus clblasSspr(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_AT(AP),
    WGCL_QUEUES);
clblasStatus clblasDspr(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_AT(AP),
    WGCL_QUEUES);
clblasStatus clblasChpr(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_AT(AP),
    WGCL_QUEUES);
clblasStatus clblasZhpr(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_AT(AP),
    WGCL_QUEUES);

/* A = alpha x y^H + conj(alpha) y x^H + A, on one triangle: full, then packed */
clblasStatus clblasSsyr2(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasDsyr2(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasCher2(clblasOrder order, clblasUplo uplo, size_t n, FloatComplex alpha, WGCL_VECTOR(x),
    WGCL_VECTOR(y), WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasZher2(clblasOrder order, clblasUplo uplo, size_t n, DoubleComplex alpha, WGCL_VECTOR(x),
    WGCL_VECTOR(y), WGCL_MATRIX(A), WGCL_QUEUES);
clblasStatus clblasSspr2(clblasOrder order, clblasUplo uplo, size_t n, cl_float alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_AT(AP), WGCL_QUEUES);
clblasStatus clblasDspr2(clblasOrder order, clblasUplo uplo, size_t n, cl_double alpha, WGCL_VECTOR(x), WGCL_VECTOR(y),
    WGCL_AT(AP), WGCL_QUEUES);
clblasStatus clblasChpr2(clblasOrder order, clblasUplo uplo, size_t n, FloatComplex alpha, WGCL_VECTOR(x),
    WGCL_VECTOR(y), WGCL_AT(AP), WGCL_QUEUES);
clblasStatus clblasZhpr2(clblasOrder order, clblasUplo uplo, size_t n, DoubleComplex alpha, WGCL_VECTOR(x),
    WGCL_VECTOR(y), WGCL_AT(AP), WGCL_QUEUES);

/* ---- Level 3 ---- */

/* C = alpha op(A) op(B) + beta C */
clblasStatus clblasSgemm(clblasOrder order, clblasTranspose transA, clblasTranspose transB, size_t m, size_t n,
    size_t k, cl_float alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), cl_float beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasDgemm(clblasOrder order, clblasTranspose transA, clblasTranspose transB, size_t m, size_t n,
    size_t k, cl_double alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), cl_double beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasCgemm(clblasOrder order, clblasTranspose transA, clblasTranspose transB, size_t m, size_t n,
    size_t k, FloatComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), FloatComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZgemm(clblasOrder order, clblasTranspose transA, clblasTranspose transB, size_t m, size_t n,
    size_t k, DoubleComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), DoubleComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);

/* C = alpha A B + beta C, or alpha B A + beta C, for symmetric, then Hermitian A */
clblasStatus clblasSsymm(clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, cl_float alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), cl_float beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasDsymm(clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, cl_double alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), cl_double beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasCsymm(clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, FloatComplex alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), FloatComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZsymm(clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, DoubleComplex alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), DoubleComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasChemm(clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, FloatComplex alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), FloatComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZhemm(clblasOrder order, clblasSide side, clblasUplo uplo, size_t m, size_t n, DoubleComplex alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), DoubleComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);

/* C = alpha op(A) op(A)^T + beta C, on one triangle; then the Hermitian form */
clblasStatus clblasSsyrk(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, cl_float alpha,
    WGCL_MATRIX(A), cl_float beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasDsyrk(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, cl_double alpha,
    WGCL_MATRIX(A), cl_double beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasCsyrk(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    FloatComplex alpha, WGCL_MATRIX(A), FloatComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZsyrk(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    DoubleComplex alpha, WGCL_MATRIX(A), DoubleComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasCherk(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, cl_float alpha,
    WGCL_MATRIX(A), cl_float beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZherk(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, cl_double alpha,
    WGCL_MATRIX(A), cl_double beta, WGCL_MATRIX(C), WGCL_QUEUES);

/* C = alpha op(A) op(B)^T + alpha op(B) op(A)^T + beta C, on one triangle; then the Hermitian form */
clblasStatus clblasSsyr2k(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k, cl_float alpha,
    WGCL_MATRIX(A), WGCL_MATRIX(B), cl_float beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasDsyr2k(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    cl_double alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), cl_double beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasCsyr2k(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    FloatComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), FloatComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZsyr2k(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    DoubleComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), DoubleComplex beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasCher2k(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    FloatComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), cl_float beta, WGCL_MATRIX(C), WGCL_QUEUES);
clblasStatus clblasZher2k(clblasOrder order, clblasUplo uplo, clblasTranspose trans, size_t n, size_t k,
    DoubleComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), cl_double beta, WGCL_MATRIX(C), WGCL_QUEUES);

/* B = alpha op(A) B, or alpha B op(A), for triangular A */
clblasStatus clblasStrmm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, cl_float alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);
clblasStatus clblasDtrmm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, cl_double alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);
clblasStatus clblasCtrmm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, FloatComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);
clblasStatus clblasZtrmm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, DoubleComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);

/* B = alpha op(A)^-1 B, or alpha B op(A)^-1, for triangular A */
clblasStatus clblasStrsm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, cl_float alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);
clblasStatus clblasDtrsm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, cl_double alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);
clblasStatus clblasCtrsm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, FloatComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);
clblasStatus clblasZtrsm(clblasOrder order, clblasSide side, clblasUplo uplo, clblasTranspose trans, clblasDiag diag,
    size_t m, size_t n, DoubleComplex alpha, WGCL_MATRIX(A), WGCL_MATRIX(B), WGCL_QUEUES);

/* ---- Making and moving matrices ----
 *
 * Sizes and offsets count elements of element_size bytes. Each function that moves data waits for it to arrive, and
 * its Async form gives an event instead. */

/* The leading dimension and the bytes of a matrix with padding elements after each row or column */
clblasStatus clblasMatrixSizeInfo(clblasOrder order, size_t rows, size_t columns, size_t element_size, size_t padding,
    size_t *ld, size_t *bytes);

/* A new buffer for a matrix */
cl_mem clblasCreateMatrix(cl_context context, clblasOrder order, size_t rows, size_t columns, size_t element_size,
    size_t padding, size_t *ld, size_t *bytes, cl_int *status);
cl_mem clblasCreateMatrixWithLd(cl_context context, clblasOrder order, size_t rows, size_t columns, size_t element_size,
    size_t ld, size_t *bytes, cl_int *status);
cl_mem clblasCreateMatrixFromHost(cl_context context, clblasOrder order, size_t rows, size_t columns,
    size_t element_size, size_t ld, void *host, size_t offHost, size_t ldHost, WGCL_WAITS, cl_int *status);

/* From A on the host to B on the device */
clblasStatus clblasWriteVector(size_t n, size_t element_size, const void *A, size_t offA, cl_mem B, size_t offB,
    WGCL_WAITS);
clblasStatus clblasWriteVectorAsync(size_t n, size_t element_size, const void *A, size_t offA, cl_mem B, size_t offB,
    WGCL_WAITS, cl_event *event);
clblasStatus clblasWriteMatrix(clblasOrder order, size_t rows, size_t columns, size_t element_size, const void *A,
    size_t offA, size_t ldA, cl_mem B, size_t offB, size_t ldB, WGCL_WAITS);
clblasStatus clblasWriteMatrixAsync(clblasOrder order, size_t rows, size_t columns, size_t element_size, const void *A,
    size_t offA, size_t ldA, cl_mem B, size_t offB, size_t ldB, WGCL_WAITS, cl_event *event);
clblasStatus clblasWriteSubMatrix(clblasOrder order, size_t element_size, const void *A, WGCL_BLOCK(A), cl_mem B,
    WGCL_BLOCK(B), size_t rows, size_t columns, WGCL_WAITS);
clblasStatus clblasWriteSubMatrixAsync(clblasOrder order, size_t element_size, const void *A, WGCL_BLOCK(A), cl_mem B,
    WGCL_BLOCK(B), size_t rows, size_t columns, WGCL_WAITS, cl_event *event);

/* From A on the device to B on the host */
clblasStatus clblasReadVector(size_t n, size_t element_size, cl_mem A, size_t offA, void *B, size_t offB, WGCL_WAITS);
clblasStatus clblasReadVectorAsync(size_t n, size_t element_size, cl_mem A, size_t offA, void *B, size_t offB,
    WGCL_WAITS, cl_event *event);
clblasStatus clblasReadMatrix(clblasOrder order, size_t rows, size_t columns, size_t element_size, cl_mem A,
    size_t offA, size_t ldA, void *B, size_t offB, size_t ldB, WGCL_WAITS);
clblasStatus clblasReadMatrixAsync(clblasOrder order, size_t rows, size_t columns, size_t element_size, cl_mem A,
    size_t offA, size_t ldA, void *B, size_t offB, size_t ldB, WGCL_WAITS, cl_event *event);
clblasStatus clblasReadSubMatrix(clblasOrder order, size_t element_size, cl_mem A, WGCL_BLOCK(A), void *B,
    WGCL_BLOCK(B), size_t rows, size_t columns, WGCL_WAITS);
clblasStatus clblasReadSubMatrixAsync(clblasOrder order, size_t element_size, cl_mem A, WGCL_BLOCK(A), void *B,
    WGCL_BLOCK(B), size_t rows, size_t columns, WGCL_WAITS, cl_event *event);

/* From A to B, both on the device */
clblasStatus clblasCopyVector(size_t n, size_t element_size, cl_mem A, size_t offA, cl_mem B, size_t offB, WGCL_WAITS);
clblasStatus clblasCopyVectorAsync(size_t n, size_t element_size, cl_mem A, size_t offA, cl_mem B, size_t offB,
    WGCL_WAITS, cl_event *event);
clblasStatus clblasCopyMatrix(clblasOrder order, size_t rows, size_t columns, size_t element_size, cl_mem A,
    size_t offA, size_t ldA, cl_mem B, size_t offB, size_t ldB, WGCL_WAITS);
clblasStatus clblasCopyMatrixAsync(clblasOrder order, size_t rows, size_t columns, size_t element_size, cl_mem A,
    size_t offA, size_t ldA, cl_mem B, size_t offB, size_t ldB, WGCL_WAITS, cl_event *event);
clblasStatus clblasCopySubMatrix(clblasOrder order, size_t element_size, cl_mem A, WGCL_BLOCK(A), cl_mem B,
    WGCL_BLOCK(B), size_t rows, size_t columns, WGCL_WAITS);
clblasStatus clblasCopySubMatrixAsync(clblasOrder order, size_t element_size, cl_mem A, WGCL_BLOCK(A), cl_mem B,
    WGCL_BLOCK(B), size_t rows, size_t columns, WGCL_WAITS, cl_event *event);

/* Sets each element of A to *value */
clblasStatus clblasFillVector(size_t n, size_t element_size, cl_mem A, size_t offA, const void *value, WGCL_WAITS);
clblasStatus clblasFillVectorAsync(size_t n, size_t element_size, cl_mem A, size_t offA, const void *value, WGCL_WAITS,
    cl_event *event);
clblasStatus clblasFillMatrix(clblasOrder order, size_t element_size, cl_mem A, size_t offA, size_t ldA, size_t rows,
    size_t columns, const void *value, WGCL_WAITS);
clblasStatus clblasFillMatrixAsync(clblasOrder order, size_t element_size, cl_mem A, size_t offA, size_t ldA,
    size_t rows, size_t columns, const void *value, WGCL_WAITS, cl_event *event);
clblasStatus clblasFillSubMatrix(clblasOrder order, size_t element_size, cl_mem A, WGCL_BLOCK(A), size_t rows,
    size_t columns, const void *value, WGCL_WAITS);
clblasStatus clblasFillSubMatrixAsync(clblasOrder order, size_t element_size, cl_mem A, WGCL_BLOCK(A), size_t rows,
    size_t columns, const void *value, WGCL_WAITS, cl_event *event);

#undef WGCL_AT
#undef WGCL_VECTOR
#undef WGCL_MATRIX
#undef WGCL_BLOCK
#undef WGCL_WAITS
#undef WGCL_QUEUES

#ifdef __cplusplus
}
#endif

#endif
