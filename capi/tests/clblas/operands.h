// Small row-major operands for the C tests, the textbook operations on what they mean, and a check of their contents.
#pragma once

#include "../opencl/c/check.h"
#include <clBLAS.h>
#include <complex.h>
#include <math.h>

enum { MOST = 6, OFFSET = 1, LEADING = 7, BAND = 1, ELEMENTS = OFFSET + MOST * LEADING };

typedef struct {
    size_t rows, columns;
    double complex at[MOST][MOST];
} Dense;

// Of all but a general matrix, the upper triangle is stored.
typedef enum { GENERAL, TRIANGULAR, SYMMETRIC, HERMITIAN } Kind;
typedef enum { FULL, BANDED, PACKED } Storage;

typedef struct {
    char type; // S, D, C or Z
    Kind kind;
    Storage storage;
    Dense value;
    cl_mem buffer;
} Operand;

// The arguments for an operand. A vector is a matrix of one column, so its increment is the leading dimension.
#define AT(operand) (operand).buffer, OFFSET
#define STRIDED(operand) AT(operand), LEADING

#define EACH(dense) for (size_t i = 0; i < (dense).rows; i++) for (size_t j = 0; j < (dense).columns; j++)

static inline bool is_complex(char type) { return type == 'C' || type == 'Z'; }
static inline bool is_double(char type) { return type == 'D' || type == 'Z'; }

// Where element (i, j) is, or -1.
static inline long place(const Operand *a, size_t i, size_t j) {
    size_t below = a->kind == GENERAL ? BAND : 0;
    if ((a->kind != GENERAL && i > j) || (a->storage == BANDED && (i > j + below || j > i + BAND))) return -1;
    if (a->storage == PACKED) return OFFSET + i * (2 * a->value.rows - i - 1) / 2 + j;
    return OFFSET + i * LEADING + (a->storage == BANDED ? below + j - i : j);
}

// The real numbers in a buffer of either precision.
typedef union {
    float singles[2 * ELEMENTS];
    double doubles[2 * ELEMENTS];
} Memory;

static inline Operand operand_of(char type, Kind kind, Storage storage, Dense value) {
    Operand a = {type, kind, storage, value, NULL};
    Memory memory;
    memset(&memory, 0xff, sizeof memory); // NaNs
    size_t parts = 1 + is_complex(type);
    EACH(value) for (size_t part = 0; part < parts && place(&a, i, j) >= 0; part++) {
        double number = part ? cimag(value.at[i][j]) : creal(value.at[i][j]);
        if (is_double(type)) memory.doubles[parts * place(&a, i, j) + part] = number;
        else memory.singles[parts * place(&a, i, j) + part] = number;
    }
    a.buffer = buffer_of(&memory, sizeof memory);
    return a;
}

// An operand of small whole numbers. A triangle's diagonal is large, so that it can be solved with.
static inline Operand matrix(char type, Kind kind, Storage storage, size_t rows, size_t columns) {
    Operand a = {type, kind, storage, {rows, columns, {{0}}}, NULL};
    EACH(a.value) if (place(&a, i, j) >= 0) {
        double complex z = 1.0 + below(5) + (i == j && kind == TRIANGULAR ? 20 : 0);
        if (is_complex(type) && !(i == j && kind == HERMITIAN)) z += I * (1.0 + below(5));
        if (kind >= SYMMETRIC) a.value.at[j][i] = kind == HERMITIAN ? conj(z) : z;
        a.value.at[i][j] = z;
    }
    return operand_of(type, kind, storage, a.value);
}

static inline Operand vector(char type, size_t n) { return matrix(type, GENERAL, FULL, n, 1); }
static inline Dense single(double complex z) { return (Dense){1, 1, {{z}}}; }
static inline Operand scalar(char type, double complex z) { return operand_of(type, GENERAL, FULL, single(z)); }

static inline Dense adjoint(Dense a) {
    Dense b = {a.columns, a.rows, {{0}}};
    EACH(a) b.at[j][i] = conj(a.at[i][j]);
    return b;
}

static inline Dense product(Dense a, Dense b) {
    Dense c = {a.rows, b.columns, {{0}}};
    EACH(c) for (size_t k = 0; k < a.columns; k++) c.at[i][j] += a.at[i][k] * b.at[k][j];
    return c;
}

static inline Dense sum(double complex alpha, Dense a, double complex beta, Dense b) {
    EACH(a) a.at[i][j] = alpha * a.at[i][j] + beta * b.at[i][j];
    return a;
}

#define EXPECT(operand, wanted) expect(operand, wanted, __FILE__, __LINE__)

// Checks an operand's stored elements, and releases it.
static inline void expect(Operand a, Dense wanted, const char *file, int line) {
    Memory memory;
    OK(clEnqueueReadBuffer(queue, a.buffer, CL_TRUE, 0, sizeof memory, &memory, UNORDERED));
    size_t parts = 1 + is_complex(a.type);
    EACH(wanted) for (size_t part = 0; part < parts && place(&a, i, j) >= 0; part++) {
        size_t index = parts * place(&a, i, j) + part;
        double found = is_double(a.type) ? memory.doubles[index] : memory.singles[index];
        double error = fabs(found - (part ? cimag(wanted.at[i][j]) : creal(wanted.at[i][j])));
        double tolerance = (is_double(a.type) ? 1e-14 : 1e-5) * (1 + cabs(wanted.at[i][j]));
        check_equal(error <= tolerance, true, "an element being right", file, line);
    }
    OK(clReleaseMemObject(a.buffer));
}

// Checks that an input is as it was, and releases it.
#define UNCHANGED(operand) EXPECT(operand, (operand).value)

// Calls a routine, waits for its event and releases that.
#define CALL(routine, ...)                                                                                            \
    do {                                                                                                              \
        cl_event event_ = NULL;                                                                                       \
        EQUAL(routine(__VA_ARGS__, 1, &queue, 0, NULL, &event_), clblasSuccess);                                      \
        OK(clWaitForEvents(1, &event_));                                                                              \
        OK(clReleaseEvent(event_));                                                                                   \
    } while (0)
