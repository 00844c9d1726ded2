//! The exported clBLAS functions: each C signature, and the Rust function that does the work.

use std::ffi::{c_int, c_void};

use opencl_sys::*;
use wgcl::Complex;
use wgcl::blas::Element;

use super::arguments::{Operand, Role};
use super::{enqueue, level1, level2, level3, matrices};
use crate::ffi::{FromC, Out, status};
use crate::opencl::{Order, construct};

// A `cl_float2` or `cl_double2` is passed by value as a C struct of two numbers is.
type S = f32;
type D = f64;
type C = Complex<f32>;
type Z = Complex<f64>;

/// Defines each routine of some families, from the kinds of their arguments and the element type of each name.
macro_rules! routines {
    ($($level:ident::$work:ident $kinds:tt $($element:ident $name:ident),+;)*) => {
        $($(routine!([$name $level::$work $element] [] [] $kinds);)+)*
    };
}

/// Turns each kind of argument in turn into C's parameters and one Rust argument, then defines the routine.
macro_rules! routine {
    ([$name:ident $level:ident::$work:ident $element:ident] [$($parameters:tt)*] [$($arguments:tt)*] ()) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            $($parameters)*
            queue_count: cl_uint, queues: *const cl_command_queue,
            wait_count: cl_uint, waits: *const cl_event, events: *mut cl_event,
        ) -> cl_int {
            // SAFETY: the caller keeps the promises that clBLAS.h asks for, which are these functions'.
            status(stringify!($name), || unsafe {
                enqueue((queue_count, queues), (wait_count, waits), events, &mut |queue| {
                    $level::$work::<$element>(queue, $($arguments)*)
                })
            })
        }
    };
    ($routine:tt [$($c:tt)*] [$($rust:tt)*] (option $($rest:tt)*)) => {
        routine!($routine [$($c)* option: c_int,] [$($rust)* FromC::from_c(option)?,] ($($rest)*));
    };
    ($routine:tt [$($c:tt)*] [$($rust:tt)*] (size $($rest:tt)*)) => {
        routine!($routine [$($c)* size: usize,] [$($rust)* size,] ($($rest)*));
    };
    ([$name:ident $level:ident::$work:ident $T:ident] [$($c:tt)*] [$($rust:tt)*] (scalar $($rest:tt)*)) => {
        routine!([$name $level::$work $T] [$($c)* scalar: $T,] [$($rust)* scalar,] ($($rest)*));
    };
    ([$name:ident $level:ident::$work:ident $T:ident] [$($c:tt)*] [$($rust:tt)*] (real $($rest:tt)*)) => {
        routine!([$name $level::$work $T] [$($c)* real: <$T as Element>::Real,] [$($rust)* real,] ($($rest)*));
    };
    ($routine:tt [$($c:tt)*] $rust:tt (scratch $($rest:tt)*)) => {
        routine!($routine [$($c)* _scratch: cl_mem,] $rust ($($rest)*));
    };
    ($routine:tt $c:tt $rust:tt (x $($rest:tt)*)) => { routine!($routine $c $rust ([X c_int] $($rest)*)); };
    ($routine:tt $c:tt $rust:tt (y $($rest:tt)*)) => { routine!($routine $c $rust ([Y c_int] $($rest)*)); };
    ($routine:tt $c:tt $rust:tt (P $($rest:tt)*)) => { routine!($routine $c $rust ([A] $($rest)*)); };
    ($routine:tt $c:tt $rust:tt (place $($rest:tt)*)) => { routine!($routine $c $rust ([Scalar] $($rest)*)); };
    ($routine:tt $c:tt $rust:tt ($matrix:ident $($rest:tt)*)) => {
        routine!($routine $c $rust ([$matrix usize] $($rest)*));
    };
    ($routine:tt [$($c:tt)*] [$($rust:tt)*] ([$role:ident] $($rest:tt)*)) => {
        routine!(
            $routine [$($c)* buffer: cl_mem, offset: usize,]
            [$($rust)* Operand::<_, ()>::from_c((Role::$role, buffer, offset, ()))?,] ($($rest)*)
        );
    };
    ($routine:tt [$($c:tt)*] [$($rust:tt)*] ([$role:ident $step:ty] $($rest:tt)*)) => {
        routine!(
            $routine [$($c)* buffer: cl_mem, offset: usize, step: $step,]
            [$($rust)* Operand::<_, $step>::from_c((Role::$role, buffer, offset, step))?,] ($($rest)*)
        );
    };
}

// A, B and C are matrices, P is a packed one, x and y are vectors, and a place is a buffer and an offset.
routines! {
    level1::swap(size x y) S clblasSswap, D clblasDswap, C clblasCswap, Z clblasZswap;
    level1::copy(size x y) S clblasScopy, D clblasDcopy, C clblasCcopy, Z clblasZcopy;
    level1::scal(size scalar x) S clblasSscal, D clblasDscal, C clblasCscal, Z clblasZscal;
    level1::real_scal(size real x) C clblasCsscal, Z clblasZdscal;
    level1::axpy(size scalar x y) S clblasSaxpy, D clblasDaxpy, C clblasCaxpy, Z clblasZaxpy;
    level1::dot(size place x y scratch) S clblasSdot, D clblasDdot, C clblasCdotu, Z clblasZdotu;
    level1::dotc(size place x y scratch) C clblasCdotc, Z clblasZdotc;
    level1::nrm2(size place x scratch) S clblasSnrm2, D clblasDnrm2, C clblasScnrm2, Z clblasDznrm2;
    level1::asum(size place x scratch) S clblasSasum, D clblasDasum, C clblasScasum, Z clblasDzasum;
    level1::amax(size place x scratch) S clblasiSamax, D clblasiDamax, C clblasiCamax, Z clblasiZamax;
    level1::rotg(place place place place) S clblasSrotg, D clblasDrotg, C clblasCrotg, Z clblasZrotg;
    level1::rotmg(place place place place place) S clblasSrotmg, D clblasDrotmg;
    level1::rot(size x y real real) S clblasSrot, D clblasDrot, C clblasCsrot, Z clblasZdrot;
    level1::rotm(size x y place) S clblasSrotm, D clblasDrotm;

    level2::gemv(option option size size scalar A x scalar y)
        S clblasSgemv, D clblasDgemv, C clblasCgemv, Z clblasZgemv;
    level2::gbmv(option option size size size size scalar A x scalar y)
        S clblasSgbmv, D clblasDgbmv, C clblasCgbmv, Z clblasZgbmv;
    level2::hemv(option option size scalar A x scalar y) S clblasSsymv, D clblasDsymv, C clblasChemv, Z clblasZhemv;
    level2::hbmv(option option size size scalar A x scalar y)
        S clblasSsbmv, D clblasDsbmv, C clblasChbmv, Z clblasZhbmv;
    level2::hemv(option option size scalar P x scalar y) S clblasSspmv, D clblasDspmv, C clblasChpmv, Z clblasZhpmv;
    level2::trmv(option option option option size A x scratch)
        S clblasStrmv, D clblasDtrmv, C clblasCtrmv, Z clblasZtrmv;
    level2::tbmv(option option option option size size A x scratch)
        S clblasStbmv, D clblasDtbmv, C clblasCtbmv, Z clblasZtbmv;
    level2::trmv(option option option option size P x scratch)
        S clblasStpmv, D clblasDtpmv, C clblasCtpmv, Z clblasZtpmv;
    level2::trsv(option option option option size A x) S clblasStrsv, D clblasDtrsv, C clblasCtrsv, Z clblasZtrsv;
    level2::tbsv(option option option option size size A x) S clblasStbsv, D clblasDtbsv, C clblasCtbsv, Z clblasZtbsv;
    level2::trsv(option option option option size P x) S clblasStpsv, D clblasDtpsv, C clblasCtpsv, Z clblasZtpsv;
    level2::ger(option size size scalar x y A) S clblasSger, D clblasDger, C clblasCgeru, Z clblasZgeru;
    level2::gerc(option size size scalar x y A) C clblasCgerc, Z clblasZgerc;
    level2::her(option option size real x A) S clblasSsyr, D clblasDsyr, C clblasCher, Z clblasZher;
    level2::her(option option size real x P) S clblasSspr, D clblasDspr, C clblasChpr, Z clblasZhpr;
    level2::her2(option option size scalar x y A) S clblasSsyr2, D clblasDsyr2, C clblasCher2, Z clblasZher2;
    level2::her2(option option size scalar x y P) S clblasSspr2, D clblasDspr2, C clblasChpr2, Z clblasZhpr2;

    level3::gemm(option option option size size size scalar A B scalar C)
        S clblasSgemm, D clblasDgemm, C clblasCgemm, Z clblasZgemm;
    level3::symm(option option option size size scalar A B scalar C)
        S clblasSsymm, D clblasDsymm, C clblasCsymm, Z clblasZsymm;
    level3::hemm(option option option size size scalar A B scalar C) C clblasChemm, Z clblasZhemm;
    level3::syrk(option option option size size scalar A scalar C)
        S clblasSsyrk, D clblasDsyrk, C clblasCsyrk, Z clblasZsyrk;
    level3::herk(option option option size size real A real C) C clblasCherk, Z clblasZherk;
    level3::syr2k(option option option size size scalar A B scalar C)
        S clblasSsyr2k, D clblasDsyr2k, C clblasCsyr2k, Z clblasZsyr2k;
    level3::her2k(option option option size size scalar A B real C) C clblasCher2k, Z clblasZher2k;
    level3::trmm(option option option option option size size scalar A B)
        S clblasStrmm, D clblasDtrmm, C clblasCtrmm, Z clblasZtrmm;
    level3::trsm(option option option option option size size scalar A B)
        S clblasStrsm, D clblasDtrsm, C clblasCtrsm, Z clblasZtrsm;
}

/// Defines a function that returns a status.
macro_rules! function {
    ($name:ident($($parameter:ident: $type:ty),*) $body:block) => {
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name($($parameter: $type),*) -> cl_int {
            // SAFETY: the caller keeps the promises that clBLAS.h asks for, which are the body's.
            status(stringify!($name), || unsafe { $body })
        }
    };
}

/// Defines helpers that move data, each in a form that waits and a form that gives an event.
macro_rules! movers {
    ($(
        [$blocking:ident $asynchronous:ident]($($parameter:ident: $type:ty),*) => $work:ident($($argument:expr),*);
    )*) => {$(
        function!($blocking($($parameter: $type,)* queue: cl_command_queue, count: cl_uint, waits: *const cl_event) {
            let order = Order::from_c((count, waits, std::ptr::null_mut()))?.blocking(true);
            matrices::$work($($argument,)* FromC::from_c(queue)?, order)
        });
        function!($asynchronous(
            $($parameter: $type,)* queue: cl_command_queue, count: cl_uint, waits: *const cl_event, event: *mut cl_event
        ) {
            matrices::$work($($argument,)* FromC::from_c(queue)?, Order::from_c((count, waits, event))?)
        });
    )*};
}

/// Defines the six helpers that move a vector, a matrix or a block from an `$a` to a `$b`.
macro_rules! transfers {
    ($($work:ident($a:ty, $b:ty) $vector:tt $matrix:tt $block:tt;)*) => {$(
        movers! {
            $vector(n: usize, size: usize, a: $a, a_offset: usize, b: $b, b_offset: usize) => $work(
                FromC::from_c((COLUMN_MAJOR, size, [n, 1]))?,
                (FromC::from_c(a)?, (a_offset, n, [n, 1], [0, 0])),
                (FromC::from_c(b)?, (b_offset, n, [n, 1], [0, 0]))
            );
            $matrix(
                layout: c_int, m: usize, n: usize, size: usize,
                a: $a, a_offset: usize, lda: usize, b: $b, b_offset: usize, ldb: usize
            ) => $work(
                FromC::from_c((layout, size, [m, n]))?,
                (FromC::from_c(a)?, (a_offset, lda, [m, n], [0, 0])),
                (FromC::from_c(b)?, (b_offset, ldb, [m, n], [0, 0]))
            );
            $block(
                layout: c_int, size: usize,
                a: $a, a_offset: usize, lda: usize, a_rows: usize, a_columns: usize, a_row: usize, a_column: usize,
                b: $b, b_offset: usize, ldb: usize, b_rows: usize, b_columns: usize, b_row: usize, b_column: usize,
                m: usize, n: usize
            ) => $work(
                FromC::from_c((layout, size, [m, n]))?,
                (FromC::from_c(a)?, (a_offset, lda, [a_rows, a_columns], [a_row, a_column])),
                (FromC::from_c(b)?, (b_offset, ldb, [b_rows, b_columns], [b_row, b_column]))
            );
        }
    )*};
}

const COLUMN_MAJOR: c_int = 1;

type Host = *const c_void;

transfers! {
    write(Host, cl_mem) [clblasWriteVector clblasWriteVectorAsync] [clblasWriteMatrix clblasWriteMatrixAsync]
        [clblasWriteSubMatrix clblasWriteSubMatrixAsync];
    read(cl_mem, Host) [clblasReadVector clblasReadVectorAsync] [clblasReadMatrix clblasReadMatrixAsync]
        [clblasReadSubMatrix clblasReadSubMatrixAsync];
    copy(cl_mem, cl_mem) [clblasCopyVector clblasCopyVectorAsync] [clblasCopyMatrix clblasCopyMatrixAsync]
        [clblasCopySubMatrix clblasCopySubMatrixAsync];
}

movers! {
    [clblasFillVector clblasFillVectorAsync](n: usize, size: usize, a: cl_mem, offset: usize, value: Host) => fill(
        FromC::from_c((COLUMN_MAJOR, size, [n, 1]))?, (FromC::from_c(a)?, (offset, n, [n, 1], [0, 0])), value
    );
    [clblasFillMatrix clblasFillMatrixAsync](
        layout: c_int, size: usize, a: cl_mem, offset: usize, lda: usize, m: usize, n: usize, value: Host
    ) => fill(FromC::from_c((layout, size, [m, n]))?, (FromC::from_c(a)?, (offset, lda, [m, n], [0, 0])), value);
    [clblasFillSubMatrix clblasFillSubMatrixAsync](
        layout: c_int, size: usize, a: cl_mem, offset: usize, lda: usize, rows: usize, columns: usize,
        row: usize, column: usize, m: usize, n: usize, value: Host
    ) => fill(
        FromC::from_c((layout, size, [m, n]))?,
        (FromC::from_c(a)?, (offset, lda, [rows, columns], [row, column])),
        value
    );
}

function!(clblasGetVersion(major: *mut cl_uint, minor: *mut cl_uint, patch: *mut cl_uint) {
    super::version(Out::from_c(major)?, Out::from_c(minor)?, Out::from_c(patch)?)
});

function!(clblasMatrixSizeInfo(
    layout: c_int, m: usize, n: usize, size: usize, padding: usize, leading: *mut usize, bytes: *mut usize
) {
    let matrix = FromC::from_c((layout, size, [m, n]))?;
    matrices::size(&matrix, padding, Out::from_c(leading)?, Out::from_c(bytes)?).map(drop)
});

/// Defines functions that make a buffer for an `m` by `n` matrix, and end with a place for the status.
macro_rules! constructors {
    ($($name:ident($context:ident, $matrix:ident, $($parameter:ident: $type:ty),*) $body:block)*) => {$(
        #[unsafe(no_mangle)]
        unsafe extern "C" fn $name(
            context: cl_context, layout: c_int, m: usize, n: usize, size: usize,
            $($parameter: $type,)* code: *mut cl_int,
        ) -> cl_mem {
            // SAFETY: the caller keeps the promises that clBLAS.h asks for, which are the body's.
            unsafe {
                construct(stringify!($name), code, || {
                    let ($context, $matrix) = (FromC::from_c(context)?, FromC::from_c((layout, size, [m, n]))?);
                    $body
                })
            }
        }
    )*};
}

constructors! {
    clblasCreateMatrix(context, matrix, padding: usize, leading: *mut usize, bytes: *mut usize) {
        let leading = matrices::size(&matrix, padding, Out::from_c(leading)?, Out::default())?;
        matrices::create(context, &matrix, leading, Out::from_c(bytes)?)
    }
    clblasCreateMatrixWithLd(context, matrix, leading: usize, bytes: *mut usize) {
        matrices::create(context, &matrix, leading, Out::from_c(bytes)?)
    }
    clblasCreateMatrixFromHost(
        context, matrix, leading: usize, host: Host, offset: usize, host_leading: usize,
        queue: cl_command_queue, count: cl_uint, waits: *const cl_event
    ) {
        let (queue, order) = (FromC::from_c(queue)?, Order::from_c((count, waits, std::ptr::null_mut()))?);
        matrices::create_from_host(context, matrix, leading, (host, offset, host_leading), queue, order)
    }
}

#[unsafe(no_mangle)]
extern "C" fn clblasSetup() -> cl_int {
    status("clblasSetup", super::setup)
}

#[unsafe(no_mangle)]
extern "C" fn clblasTeardown() {
    super::teardown();
}
