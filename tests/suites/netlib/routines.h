// The Fortran BLAS for one element type. adapter.c defines the macros, and includes this once for each type.

#ifdef IS_COMPLEX
#define FORTRAN_EITHER(real, hermitian) FORTRAN(hermitian)
#define CLBLAS_EITHER(real, hermitian) CLBLAS(hermitian)
#else
#define FORTRAN_EITHER(real, hermitian) FORTRAN(real)
#define CLBLAS_EITHER(real, hermitian) CLBLAS(real)
#endif

// Level 1

void FORTRAN(swap)(Int n, T *x, Int incx, T *y, Int incy) { RUN(CLBLAS(swap), size(n), VECTOR(x, n), VECTOR(y, n)); }
void FORTRAN(copy)(Int n, T *x, Int incx, T *y, Int incy) { RUN(CLBLAS(copy), size(n), VECTOR(x, n), VECTOR(y, n)); }
void FORTRAN(scal)(Int n, T *alpha, T *x, Int incx) { RUN(CLBLAS(scal), size(n), VALUE(alpha), VECTOR(x, n)); }

void FORTRAN(axpy)(Int n, T *alpha, T *x, Int incx, T *y, Int incy) {
    RUN(CLBLAS(axpy), size(n), VALUE(alpha), VECTOR(x, n), VECTOR(y, n));
}

#define DOT(fortran, routine)                                                                                         \
    T fortran(Int n, T *x, Int incx, T *y, Int incy) {                                                                \
        T result = -1;                                                                                                \
        RUN(routine, size(n), AT(&result, 1), VECTOR(x, n), VECTOR(y, n), NULL);                                      \
        return result;                                                                                                \
    }
DOT(FORTRAN_EITHER(dot, dotu), CLBLAS_EITHER(dot, dotu))

#define REDUCTION(Result, fortran, routine)                                                                           \
    Result fortran(Int n, T *x, Int incx) {                                                                           \
        Result result = -1;                                                                                           \
        RUN(routine, size(n), AT(&result, 1), VECTOR(x, n), NULL);                                                    \
        return result;                                                                                                \
    }
REDUCTION(Real, SPECIAL(snrm2_, dnrm2_, scnrm2_, dznrm2_),
          SPECIAL(clblasSnrm2, clblasDnrm2, clblasScnrm2, clblasDznrm2))
REDUCTION(Real, SPECIAL(sasum_, dasum_, scasum_, dzasum_),
          SPECIAL(clblasSasum, clblasDasum, clblasScasum, clblasDzasum))
REDUCTION(int, SPECIAL(isamax_, idamax_, icamax_, izamax_),
          SPECIAL(clblasiSamax, clblasiDamax, clblasiCamax, clblasiZamax))

#ifdef IS_COMPLEX
DOT(FORTRAN(dotc), CLBLAS(dotc))

void SPECIAL(, , csscal_, zdscal_)(Int n, Real *alpha, T *x, Int incx) {
    RUN(SPECIAL(, , clblasCsscal, clblasZdscal), size(n), *alpha, VECTOR(x, n));
}
#else
void FORTRAN(rotg)(T *a, T *b, T *c, T *s) { RUN(CLBLAS(rotg), AT(a, 1), AT(b, 1), AT(c, 1), AT(s, 1)); }

void FORTRAN(rotmg)(T *d1, T *d2, T *x1, T *y1, T *h) {
    RUN(CLBLAS(rotmg), AT(d1, 1), AT(d2, 1), AT(x1, 1), AT(y1, 1), AT(h, 5));
}

void FORTRAN(rot)(Int n, T *x, Int incx, T *y, Int incy, T *c, T *s) {
    RUN(CLBLAS(rot), size(n), VECTOR(x, n), VECTOR(y, n), *c, *s);
}

void FORTRAN(rotm)(Int n, T *x, Int incx, T *y, Int incy, T *h) {
    RUN(CLBLAS(rotm), size(n), VECTOR(x, n), VECTOR(y, n), AT(h, 5));
}
#endif

// Level 2

void FORTRAN(gemv)(Letter t, Int m, Int n, T *alpha, T *a, Int lda, T *x, Int incx, T *beta, T *y, Int incy) {
    RUN(CLBLAS(gemv), ORDER, trans(t), size(m), size(n), VALUE(alpha), MATRIX(a, n), VECTOR(x, either(t, n, m)),
        VALUE(beta), VECTOR(y, either(t, m, n)));
}

void FORTRAN(gbmv)(Letter t, Int m, Int n, Int kl, Int ku, T *alpha, T *a, Int lda, T *x, Int incx, T *beta, T *y,
                   Int incy) {
    RUN(CLBLAS(gbmv), ORDER, trans(t), size(m), size(n), size(kl), size(ku), VALUE(alpha), MATRIX(a, n),
        VECTOR(x, either(t, n, m)), VALUE(beta), VECTOR(y, either(t, m, n)));
}

void FORTRAN_EITHER(symv, hemv)(Letter u, Int n, T *alpha, T *a, Int lda, T *x, Int incx, T *beta, T *y, Int incy) {
    RUN(CLBLAS_EITHER(symv, hemv), ORDER, uplo(u), size(n), VALUE(alpha), MATRIX(a, n), VECTOR(x, n), VALUE(beta),
        VECTOR(y, n));
}

void FORTRAN_EITHER(sbmv, hbmv)(Letter u, Int n, Int k, T *alpha, T *a, Int lda, T *x, Int incx, T *beta, T *y,
                                Int incy) {
    RUN(CLBLAS_EITHER(sbmv, hbmv), ORDER, uplo(u), size(n), size(k), VALUE(alpha), MATRIX(a, n), VECTOR(x, n),
        VALUE(beta), VECTOR(y, n));
}

void FORTRAN_EITHER(spmv, hpmv)(Letter u, Int n, T *alpha, T *a, T *x, Int incx, T *beta, T *y, Int incy) {
    RUN(CLBLAS_EITHER(spmv, hpmv), ORDER, uplo(u), size(n), VALUE(alpha), PACKED(a, n), VECTOR(x, n), VALUE(beta),
        VECTOR(y, n));
}

// The products take a scratch buffer after x, and the solves nothing.
#define TRIANGULAR(full, banded, packed, ...)                                                                         \
    void FORTRAN(full)(Letter u, Letter t, Letter d, Int n, T *a, Int lda, T *x, Int incx) {                          \
        RUN(CLBLAS(full), ORDER, uplo(u), trans(t), diag(d), size(n), MATRIX(a, n), __VA_ARGS__);                     \
    }                                                                                                                 \
    void FORTRAN(banded)(Letter u, Letter t, Letter d, Int n, Int k, T *a, Int lda, T *x, Int incx) {                 \
        RUN(CLBLAS(banded), ORDER, uplo(u), trans(t), diag(d), size(n), size(k), MATRIX(a, n), __VA_ARGS__);          \
    }                                                                                                                 \
    void FORTRAN(packed)(Letter u, Letter t, Letter d, Int n, T *a, T *x, Int incx) {                                 \
        RUN(CLBLAS(packed), ORDER, uplo(u), trans(t), diag(d), size(n), PACKED(a, n), __VA_ARGS__);                   \
    }
TRIANGULAR(trmv, tbmv, tpmv, VECTOR(x, n), NULL)
TRIANGULAR(trsv, tbsv, tpsv, VECTOR(x, n))

#define GER(fortran, routine)                                                                                         \
    void fortran(Int m, Int n, T *alpha, T *x, Int incx, T *y, Int incy, T *a, Int lda) {                             \
        RUN(routine, ORDER, size(m), size(n), VALUE(alpha), VECTOR(x, m), VECTOR(y, n), MATRIX(a, n));                \
    }
GER(FORTRAN_EITHER(ger, geru), CLBLAS_EITHER(ger, geru))

void FORTRAN_EITHER(syr, her)(Letter u, Int n, Real *alpha, T *x, Int incx, T *a, Int lda) {
    RUN(CLBLAS_EITHER(syr, her), ORDER, uplo(u), size(n), *alpha, VECTOR(x, n), MATRIX(a, n));
}

void FORTRAN_EITHER(spr, hpr)(Letter u, Int n, Real *alpha, T *x, Int incx, T *a) {
    RUN(CLBLAS_EITHER(spr, hpr), ORDER, uplo(u), size(n), *alpha, VECTOR(x, n), PACKED(a, n));
}

void FORTRAN_EITHER(syr2, her2)(Letter u, Int n, T *alpha, T *x, Int incx, T *y, Int incy, T *a, Int lda) {
    RUN(CLBLAS_EITHER(syr2, her2), ORDER, uplo(u), size(n), VALUE(alpha), VECTOR(x, n), VECTOR(y, n), MATRIX(a, n));
}

void FORTRAN_EITHER(spr2, hpr2)(Letter u, Int n, T *alpha, T *x, Int incx, T *y, Int incy, T *a) {
    RUN(CLBLAS_EITHER(spr2, hpr2), ORDER, uplo(u), size(n), VALUE(alpha), VECTOR(x, n), VECTOR(y, n), PACKED(a, n));
}

// Level 3

void FORTRAN(gemm)(Letter ta, Letter tb, Int m, Int n, Int k, T *alpha, T *a, Int lda, T *b, Int ldb, T *beta, T *c,
                   Int ldc) {
    RUN(CLBLAS(gemm), ORDER, trans(ta), trans(tb), size(m), size(n), size(k), VALUE(alpha), MATRIX(a, either(ta, k, m)),
        MATRIX(b, either(tb, n, k)), VALUE(beta), MATRIX(c, n));
}

#define SYMM(name)                                                                                                    \
    void FORTRAN(name)(Letter s, Letter u, Int m, Int n, T *alpha, T *a, Int lda, T *b, Int ldb, T *beta, T *c,       \
                       Int ldc) {                                                                                     \
        RUN(CLBLAS(name), ORDER, side(s), uplo(u), size(m), size(n), VALUE(alpha), MATRIX(a, either(s, m, n)),        \
            MATRIX(b, n), VALUE(beta), MATRIX(c, n));                                                                 \
    }
SYMM(symm)

#define SYRK(name, Scalar, value)                                                                                     \
    void FORTRAN(name)(Letter u, Letter t, Int n, Int k, Scalar *alpha, T *a, Int lda, Scalar *beta, T *c, Int ldc) { \
        RUN(CLBLAS(name), ORDER, uplo(u), trans(t), size(n), size(k), value(alpha), MATRIX(a, either(t, k, n)),       \
            value(beta), MATRIX(c, n));                                                                               \
    }
SYRK(syrk, T, VALUE)

#define SYR2K(name, Beta, value)                                                                                      \
    void FORTRAN(name)(Letter u, Letter t, Int n, Int k, T *alpha, T *a, Int lda, T *b, Int ldb, Beta *beta, T *c,    \
                       Int ldc) {                                                                                     \
        RUN(CLBLAS(name), ORDER, uplo(u), trans(t), size(n), size(k), VALUE(alpha), MATRIX(a, either(t, k, n)),       \
            MATRIX(b, either(t, k, n)), value(beta), MATRIX(c, n));                                                   \
    }
SYR2K(syr2k, T, VALUE)

#define TRMM(name)                                                                                                    \
    void FORTRAN(name)(Letter s, Letter u, Letter t, Letter d, Int m, Int n, T *alpha, T *a, Int lda, T *b, Int ldb) {\
        RUN(CLBLAS(name), ORDER, side(s), uplo(u), trans(t), diag(d), size(m), size(n), VALUE(alpha),                 \
            MATRIX(a, either(s, m, n)), MATRIX(b, n));                                                                \
    }
TRMM(trmm)
TRMM(trsm)

#ifdef IS_COMPLEX
GER(FORTRAN(gerc), CLBLAS(gerc))
SYMM(hemm)
SYRK(herk, Real, *)
SYR2K(her2k, Real, *)
#endif

#undef T
#undef Real
#undef VALUE
#undef FORTRAN
#undef CLBLAS
#undef SPECIAL
#undef FORTRAN_EITHER
#undef CLBLAS_EITHER
