// The 46 routines that clBLAS's samples cover, called as those call them, in row-major order and at offsets.

#include "operands.h"

enum { M = 4, N = 5, K = 3 };

#define ROWS clblasRowMajor
#define UPPER clblasRowMajor, clblasUpper
#define TRIANGLE clblasRowMajor, clblasUpper, clblasNoTrans, clblasNonUnit
#define LEFT_TRIANGLE clblasRowMajor, clblasLeft, clblasUpper, clblasNoTrans, clblasNonUnit

static cl_mem scratch;

static void level1(void) {
    Operand x = vector('S', N), y = vector('S', N), result;
    CALL(clblasSswap, N, STRIDED(x), STRIDED(y));
    EXPECT(x, y.value), EXPECT(y, x.value);

    x = vector('S', N), y = vector('S', N);
    CALL(clblasScopy, N, STRIDED(x), STRIDED(y));
    CALL(clblasSscal, N, 3, STRIDED(y));
    CALL(clblasSaxpy, N, 2, STRIDED(x), STRIDED(y));
    UNCHANGED(x), EXPECT(y, sum(3, x.value, 2, x.value));

    x = vector('C', N);
    CALL(clblasCsscal, N, 3, STRIDED(x));
    EXPECT(x, sum(3, x.value, 0, x.value));

    x = operand_of('S', GENERAL, FULL, (Dense){3, 1, {{2}, {-6}, {3}}}), y = vector('S', 3), result = scalar('S', 0);
    CALL(clblasSdot, 3, AT(result), STRIDED(x), STRIDED(y), scratch);
    EXPECT(result, product(adjoint(x.value), y.value)), result = scalar('S', 0);
    CALL(clblasSnrm2, 3, AT(result), STRIDED(x), scratch);
    EXPECT(result, single(7)), result = scalar('S', 0);
    CALL(clblasSasum, 3, AT(result), STRIDED(x), scratch);
    EXPECT(result, single(11));
    CALL(clblasiSamax, 3, scratch, 0, STRIDED(x), NULL);
    CHECK(holds(scratch, &(cl_uint){2}, sizeof(cl_uint)));

    CALL(clblasSrot, 3, STRIDED(x), STRIDED(y), 2, 3);
    EXPECT(x, sum(2, x.value, 3, y.value)), EXPECT(y, sum(2, y.value, -3, x.value));

    Operand a = scalar('S', 4), b = scalar('S', 3), c = scalar('S', 0), s = scalar('S', 0);
    CALL(clblasSrotg, AT(a), AT(b), AT(c), AT(s));
    EXPECT(a, single(5)), EXPECT(b, single(0.6)), EXPECT(c, single(0.8)), EXPECT(s, single(0.6));

    Operand d1 = scalar('S', 1), d2 = scalar('S', 1), x1 = scalar('S', 2), y1 = scalar('S', 1);
    Operand h = matrix('S', GENERAL, FULL, 1, 5);
    x = vector('S', N), y = vector('S', N);
    CALL(clblasSrotmg, AT(d1), AT(d2), AT(x1), AT(y1), AT(h));
    CALL(clblasSrotm, N, STRIDED(x), STRIDED(y), AT(h));
    EXPECT(d1, single(0.8)), EXPECT(d2, single(0.8)), EXPECT(x1, single(2.5)), UNCHANGED(y1);
    EXPECT(h, ((Dense){1, 5, {{0, h.value.at[0][1], -0.5, 0.5, h.value.at[0][4]}}}));
    EXPECT(x, sum(1, x.value, 0.5, y.value)), EXPECT(y, sum(-0.5, x.value, 1, y.value));
}

// The factors of the type's routines, as the library takes them and as the reference does.
#define ALPHA_S 2
#define BETA_S 3
#define ALPHA_C floatComplex(2, 5)
#define BETA_C floatComplex(3, 7)
#define ALPHA_Z doubleComplex(2, 5)
#define BETA_Z doubleComplex(3, 7)
static double complex alpha(Operand a) { return is_complex(a.type) ? 2 + 5 * I : 2; }
static double complex beta(Operand a) { return is_complex(a.type) ? 3 + 7 * I : 3; }

// Checks that a call makes c = alpha a b + beta c, where b has this many columns.
#define PRODUCT(operand, b_columns, ...)                                                                              \
    do {                                                                                                              \
        Operand a = operand, b = matrix(a.type, GENERAL, FULL, a.value.columns, b_columns);                           \
        Operand c = matrix(a.type, GENERAL, FULL, a.value.rows, b_columns);                                           \
        CALL(__VA_ARGS__, STRIDED(c));                                                                                \
        UNCHANGED(a), UNCHANGED(b), EXPECT(c, sum(alpha(a), product(a.value, b.value), beta(a), c.value));            \
    } while (0)

static Operand square(char type, Kind kind, Storage storage) { return matrix(type, kind, storage, N, N); }

static void products(void) {
    PRODUCT(matrix('S', GENERAL, FULL, M, N), 1, clblasSgemv, ROWS, clblasNoTrans, M, N, ALPHA_S, STRIDED(a),
            STRIDED(b), BETA_S);
    PRODUCT(matrix('S', GENERAL, BANDED, M, N), 1, clblasSgbmv, ROWS, clblasNoTrans, M, N, BAND, BAND, ALPHA_S,
            STRIDED(a), STRIDED(b), BETA_S);
    PRODUCT(square('S', SYMMETRIC, FULL), 1, clblasSsymv, UPPER, N, ALPHA_S, STRIDED(a), STRIDED(b), BETA_S);
    PRODUCT(square('S', SYMMETRIC, BANDED), 1, clblasSsbmv, UPPER, N, BAND, ALPHA_S, STRIDED(a), STRIDED(b), BETA_S);
    PRODUCT(square('S', SYMMETRIC, PACKED), 1, clblasSspmv, UPPER, N, ALPHA_S, AT(a), STRIDED(b), BETA_S);
    PRODUCT(square('Z', HERMITIAN, FULL), 1, clblasZhemv, UPPER, N, ALPHA_Z, STRIDED(a), STRIDED(b), BETA_Z);
    PRODUCT(square('C', HERMITIAN, BANDED), 1, clblasChbmv, UPPER, N, BAND, ALPHA_C, STRIDED(a), STRIDED(b), BETA_C);
    PRODUCT(square('C', HERMITIAN, PACKED), 1, clblasChpmv, UPPER, N, ALPHA_C, AT(a), STRIDED(b), BETA_C);

    PRODUCT(matrix('S', GENERAL, FULL, M, K), N, clblasSgemm, ROWS, clblasNoTrans, clblasNoTrans, M, N, K, ALPHA_S,
            STRIDED(a), STRIDED(b), BETA_S);
    PRODUCT(square('S', SYMMETRIC, FULL), K, clblasSsymm, ROWS, clblasLeft, clblasUpper, N, K, ALPHA_S, STRIDED(a),
            STRIDED(b), BETA_S);
    PRODUCT(square('C', HERMITIAN, FULL), K, clblasChemm, ROWS, clblasLeft, clblasUpper, N, K, ALPHA_C, STRIDED(a),
            STRIDED(b), BETA_C);
}

// Checks that a call takes b to a b, or if it solves, a b to b.
#define TRIANGULAR_CALL(solves, type, storage, columns, ...)                                                          \
    do {                                                                                                              \
        Operand a = square(type, TRIANGULAR, storage), unknown = matrix(type, GENERAL, FULL, N, columns);             \
        Dense known = product(a.value, unknown.value);                                                                \
        Operand b = operand_of(type, GENERAL, FULL, solves ? known : unknown.value);                                  \
        CALL(__VA_ARGS__);                                                                                            \
        UNCHANGED(a), UNCHANGED(unknown), EXPECT(b, solves ? unknown.value : known);                                  \
    } while (0)

static void triangles(void) {
    TRIANGULAR_CALL(false, 'S', FULL, 1, clblasStrmv, TRIANGLE, N, STRIDED(a), STRIDED(b), scratch);
    TRIANGULAR_CALL(false, 'D', FULL, 1, clblasDtrmv, TRIANGLE, N, STRIDED(a), STRIDED(b), scratch);
    TRIANGULAR_CALL(false, 'S', BANDED, 1, clblasStbmv, TRIANGLE, N, BAND, STRIDED(a), STRIDED(b), scratch);
    TRIANGULAR_CALL(false, 'S', PACKED, 1, clblasStpmv, TRIANGLE, N, AT(a), STRIDED(b), scratch);
    TRIANGULAR_CALL(false, 'S', FULL, K, clblasStrmm, LEFT_TRIANGLE, N, K, 1, STRIDED(a), STRIDED(b));
    TRIANGULAR_CALL(true, 'S', FULL, 1, clblasStrsv, TRIANGLE, N, STRIDED(a), STRIDED(b));
    TRIANGULAR_CALL(true, 'S', BANDED, 1, clblasStbsv, TRIANGLE, N, BAND, STRIDED(a), STRIDED(b));
    TRIANGULAR_CALL(true, 'S', PACKED, 1, clblasStpsv, TRIANGLE, N, AT(a), STRIDED(b));
    TRIANGULAR_CALL(true, 'S', FULL, K, clblasStrsm, LEFT_TRIANGLE, N, K, 1, STRIDED(a), STRIDED(b));
}

// Checks that a call makes a = term + factor a, where x and y have this many columns.
#define UPDATE(operand, columns, term, factor, ...)                                                                   \
    do {                                                                                                              \
        Operand a = operand;                                                                                          \
        Operand x = matrix(a.type, GENERAL, FULL, N, columns), y = matrix(a.type, GENERAL, FULL, N, columns);         \
        CALL(__VA_ARGS__);                                                                                            \
        UNCHANGED(x), UNCHANGED(y), EXPECT(a, sum(1, term, factor, a.value));                                         \
    } while (0)

static Dense once(Operand x, Operand y) {
    Dense outer = product(x.value, adjoint(y.value));
    return sum(2, outer, 0, outer);
}

static Dense twice(Operand x, Operand y) {
    return sum(alpha(x), product(x.value, adjoint(y.value)), conj(alpha(x)), product(y.value, adjoint(x.value)));
}

static void updates(void) {
    UPDATE(square('S', GENERAL, FULL), 1, once(x, y), 1, clblasSger, ROWS, N, N, 2, STRIDED(x), STRIDED(y), STRIDED(a));
    UPDATE(square('S', SYMMETRIC, FULL), 1, once(x, x), 1, clblasSsyr, UPPER, N, 2, STRIDED(x), STRIDED(a));
    UPDATE(square('S', SYMMETRIC, PACKED), 1, once(x, x), 1, clblasSspr, UPPER, N, 2, STRIDED(x), AT(a));
    UPDATE(square('C', HERMITIAN, FULL), 1, once(x, x), 1, clblasCher, UPPER, N, 2, STRIDED(x), STRIDED(a));
    UPDATE(square('C', HERMITIAN, PACKED), 1, once(x, x), 1, clblasChpr, UPPER, N, 2, STRIDED(x), AT(a));
#define XY STRIDED(x), STRIDED(y)
    UPDATE(square('S', SYMMETRIC, FULL), 1, twice(x, y), 1, clblasSsyr2, UPPER, N, ALPHA_S, XY, STRIDED(a));
    UPDATE(square('S', SYMMETRIC, PACKED), 1, twice(x, y), 1, clblasSspr2, UPPER, N, ALPHA_S, XY, AT(a));
    UPDATE(square('Z', HERMITIAN, FULL), 1, twice(x, y), 1, clblasZher2, UPPER, N, ALPHA_Z, XY, STRIDED(a));
    UPDATE(square('Z', HERMITIAN, PACKED), 1, twice(x, y), 1, clblasZhpr2, UPPER, N, ALPHA_Z, XY, AT(a));
#define RANK_K UPPER, clblasNoTrans, N, K
    UPDATE(square('S', SYMMETRIC, FULL), K, once(x, x), 3, clblasSsyrk, RANK_K, 2, STRIDED(x), 3, STRIDED(a));
    UPDATE(square('C', HERMITIAN, FULL), K, once(x, x), 3, clblasCherk, RANK_K, 2, STRIDED(x), 3, STRIDED(a));
    UPDATE(square('S', SYMMETRIC, FULL), K, twice(x, y), 3, clblasSsyr2k, RANK_K, ALPHA_S, XY, 3, STRIDED(a));
    UPDATE(square('C', HERMITIAN, FULL), K, twice(x, y), 3, clblasCher2k, RANK_K, ALPHA_C, XY, 3, STRIDED(a));
}

// Neither the samples nor Netlib's testers reach these four.
static void complex_rotations(void) {
    for (int is_z = 0; is_z < 2; is_z++) {
        char type = "CZ"[is_z];
        Operand x = vector(type, N), y = vector(type, N);
        Operand a = scalar(type, 3 * I), b = scalar(type, 4), c = scalar("SD"[is_z], 0), s = scalar(type, 0);
        if (is_z) CALL(clblasZdrot, N, XY, 2, 3);
        else CALL(clblasCsrot, N, XY, 2, 3);
        EXPECT(x, sum(2, x.value, 3, y.value)), EXPECT(y, sum(2, y.value, -3, x.value));
        CALL((is_z ? clblasZrotg : clblasCrotg), AT(a), AT(b), AT(c), AT(s));
        EXPECT(a, single(5 * I)), UNCHANGED(b), EXPECT(c, single(0.6)), EXPECT(s, single(0.8 * I));
    }
}

int main(void) {
    OK(clGetPlatformIDs(1, &platform, NULL));
    OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_GPU, 1, &device, NULL));
    cl_context_properties properties[] = {CL_CONTEXT_PLATFORM, (cl_context_properties)platform, 0};
    context = MAKE(clCreateContext, properties, 1, &device, NULL, NULL);
    queue = MAKE(clCreateCommandQueue, context, device, 0);
    OK(clblasSetup());
    scratch = MAKE(clCreateBuffer, context, CL_MEM_READ_WRITE, sizeof(Memory), NULL);
    level1();
    products();
    triangles();
    updates();
    complex_rotations();
    OK(clReleaseMemObject(scratch));
    clblasTeardown();
    return finish();
}
