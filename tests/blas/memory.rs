//! A routine's extra device memory, as Vulkan's allocator sees it: at most the size of its operands, and pooled.

use fastrand::Rng;
use wgcl::blas::{self, Core, Element, ElementType, Kernel, Matrix, Order, Side, Triangle, Tuning, Vector};
use wgcl::{Buffer, Complex, Event, Queue, Result, f16};

use crate::harness::{effort, own_device, seeded, size};
use crate::tuning::{matrix_units, slicing};

/// The least that the pool hands out, and what it and the allocator may add by rounding up.
const PAGE_BYTES: u64 = 4096;

/// Gives a queue its kernels for an element type.
type Tuner = fn(Queue, ElementType) -> Queue;

/// The H100 runs on its measurements as it is. A software device takes those of them that fit it.
fn as_on_the_h100(queue: Queue, _: ElementType) -> Queue {
    let is_measured = |tuning: &Tuning| {
        tuning.kernels(ElementType::F32).iter().any(|entry| entry.kernel.lags && entry.speed.is_some())
    };
    let tuning = Tuning::shipped().unwrap().into_iter().find(is_measured).unwrap();
    if queue.device().is_software() { tuning.apply(&queue) } else { queue }
}

/// With matrix units where the device and the type allow, so that `f32` is split, and always with many slices.
fn greedy(queue: Queue, element: ElementType) -> Queue {
    let on_units = matrix_units(queue.device()).map(|units| Kernel {
        core: if element == ElementType::F16 { Core::Matrix(units) } else { Core::Split(units) },
        ..Kernel::fma([units.fragment, units.fragment, 16], [units.fragment; 2], 1)
    });
    let kernel = on_units.filter(|kernel| kernel.fits(element, queue.device()));
    slicing(&queue, element, kernel.unwrap_or(Kernel::fma([8, 8, 4], [4, 4], 1)))
}

/// Makes a call twice on a new device, with buffers of these lengths that its operands fill.
#[track_caller]
fn check_tuned<T: Element, const N: usize>(
    tune: Tuner,
    lengths: [usize; N],
    call: impl Fn(&Queue, &[Buffer<T>; N]) -> Result<Event>,
) {
    let (context, device) = own_device(128 << 20);
    let (queue, buffers) = (tune(context.queue(), T::TYPE), lengths.map(|len| context.buffer::<T>(len).unwrap()));
    buffers.iter().for_each(|buffer| queue.fill(buffer, T::narrow(1.0.into())).unwrap().wait().unwrap());
    let allocated = || device.generate_allocator_report().expect("Vulkan has a report").total_allocated_bytes;
    // A rehearsal runs the proofs of kernels, whose own operands are not the call's workspace.
    call(&queue.rehearsal(), &buffers).unwrap().wait().unwrap();
    let before = allocated();
    let [cold, warm] = [(); 2].map(|()| call(&queue, &buffers).unwrap().wait().map(|()| allocated()).unwrap());
    let (extra, operands) = (cold.saturating_sub(before), (size_of::<T>() * lengths.iter().sum::<usize>()) as u64);
    let most = operands.max(PAGE_BYTES) + PAGE_BYTES;
    assert!(extra <= most, "{extra} bytes for {operands} in {} operands of {lengths:?}", T::TYPE);
    assert!(warm <= cold, "a warm call allocated {} bytes", warm - cold);
}

#[track_caller]
fn check<const N: usize>(lengths: [usize; N], call: impl Fn(&Queue, &[Buffer<f16>; N]) -> Result<Event>) {
    check_tuned(|queue, _| queue, lengths, call);
}

/// In `f16`, whose partial sums are twice as wide as its elements, and on the shapes with the fewest elements a row.
#[test]
fn workspace_is_pooled_and_no_larger_than_the_operands() {
    let (long, n) = (1 << 18, 1600);
    check([long, 1], |queue, [x, norm]| blas::nrm2(queue, x, norm));
    check([8 * long, long, 8], |queue, [a, x, y]| blas::gemv(queue, 1.0, Matrix::row_major(a, 8, long)?, x, 0.0, y));
    check([n * (n + 1) / 2, n, n], |queue, [a, x, y]| {
        blas::gemv(queue, 1.0, Matrix::packed(a, 0, Order::RowMajor, Triangle::Upper, n)?.symmetric()?, x, 0.0, y)
    });
    // One matrix serves a batch, whose partial sums would be larger than everything else.
    check([768 * 768, 768 * 48, 768 * 48], |queue, [a, x, y]| {
        let [x, y] = [x, y].map(|vectors| Vector::from(vectors).slice(..768)?.batched(48, 768));
        blas::gemv(queue, 1.0, Matrix::row_major(a, 768, 768)?.lower().symmetric()?, x?, 0.0, y?)
    });
    check([long, long], |queue, [a, x]| {
        blas::trmv(queue, Matrix::banded(a, 0, Order::RowMajor, [long, long], [0, 0], 1)?, x)
    });
    check([long / 2, long / 4], |queue, [a, x]| {
        let a = Matrix::banded(a, 0, Order::RowMajor, [64, 64], [1, 0], 2)?.batched(long / 256, 128)?;
        blas::trsv(queue, a, Vector::from(x).slice(..64)?.batched(long / 256, 64)?)
    });
    check([16 * 16, 16 * 1001], |queue, [a, x]| {
        blas::trsv(queue, Matrix::row_major(a, 16, 16)?.lower(), Vector::from(x).slice(..16)?.batched(1001, 16)?)
    });
}

/// Whole, the first call would keep `f32` sums, the second unpack A, and the third add slices to its two copies.
#[test]
fn level_3_is_cut_until_its_workspace_is_no_larger_than_the_operands() {
    let n = 512;
    check([2 * n, n * n], |queue, [a, c]| {
        let a = Matrix::column_major(a, n, 2)?;
        blas::syr2k(queue, 1.0, a, a, 0.0, Matrix::column_major(c, n, n)?.lower())
    });
    check([n * (n + 1) / 2, 2 * n, 2 * n], |queue, [a, b, c]| {
        let a = Matrix::packed(a, 0, Order::ColumnMajor, Triangle::Upper, n)?;
        blas::symm(queue, Side::Left, 1.0, a, Matrix::column_major(b, n, 2)?, 0.0, Matrix::column_major(c, n, 2)?)
    });
    check([n * n, 8 * n], |queue, [a, b]| {
        blas::trmm(queue, Side::Left, 1.0, Matrix::column_major(a, n, n)?.lower(), Matrix::column_major(b, n, 8)?)
    });
    // Only a cut across A helps here, however wide B is.
    check([n * (n + 1) / 2, 4 * n * n], |queue, [a, b]| {
        let a = Matrix::packed(a, 0, Order::ColumnMajor, Triangle::Upper, n)?;
        blas::trmm(queue, Side::Left, 1.0, a, Matrix::column_major(b, n, 4 * n)?)
    });
}

/// The routines that [`check_routine`] knows.
const ROUTINES: usize = 11;

/// A batch of matrices that fill a buffer.
fn filling<T: Element>(buffer: &Buffer<T>, order: Order, shape @ [rows, columns]: [usize; 2]) -> Result<Matrix<'_, T>> {
    let matrix = Matrix::new(buffer, 0, order, shape, if order == Order::RowMajor { columns } else { rows })?;
    matrix.batched(buffer.len() / (rows * columns), (rows * columns) as isize)
}

/// One of the routines that take workspace, in random layouts. A is sometimes packed, or shared by a batch.
fn check_routine<T: Element>(tune: Tuner, rng: &mut Rng, routine: usize, [m, n, k]: [usize; 3]) {
    let entries = if m.max(n).max(k) < 64 { rng.usize(1..100) } else { 1 };
    let (a_entries, is_packed) = (if rng.bool() { entries } else { 1 }, entries == 1 && rng.bool());
    let [p, q, r] = [(); 3].map(|()| if rng.bool() { Order::RowMajor } else { Order::ColumnMajor });
    let (one, stored) = (T::narrow(1.0.into()), if is_packed { k * (k + 1) / 2 } else { k * k * a_entries });
    fn half<T: Element>(a: &Buffer<T>, order: Order, k: usize) -> Result<Matrix<'_, T>> {
        if a.len() < k * k {
            Matrix::packed(a, 0, order, Triangle::Lower, k)
        } else {
            Ok(filling(a, order, [k, k])?.lower())
        }
    }
    let (a_len, b_len, c_len) = (m * k * a_entries, k * n * entries, m * n * entries);
    let [x_len, y_len] = [k, m].map(|len| len * entries);
    match routine {
        0 => check_tuned(tune, [a_len, b_len, c_len], |queue, [a, b, c]| {
            blas::gemm(queue, one, filling::<T>(a, p, [m, k])?, filling(b, q, [k, n])?, one, filling(c, r, [m, n])?)
        }),
        1 => check_tuned(tune, [stored, b_len, b_len], |queue, [a, b, c]| {
            blas::symm(queue, Side::Left, one, half(a, p, k)?, filling(b, q, [k, n])?, one, filling(c, r, [k, n])?)
        }),
        2 => check_tuned(tune, [a_len, m * y_len], |queue, [a, c]| {
            blas::syrk(queue, one, filling(a, p, [m, k])?, one, filling(c, r, [m, m])?.upper())
        }),
        3 => check_tuned(tune, [a_len, m * x_len, m * y_len], |queue, [a, b, c]| {
            blas::syr2k(queue, one, filling(a, p, [m, k])?, filling(b, q, [m, k])?, one, filling(c, r, [m, m])?.lower())
        }),
        4 => check_tuned(tune, [stored, b_len], |queue, [a, b]| {
            blas::trmm(queue, Side::Left, one, half(a, p, k)?, filling(b, q, [k, n])?)
        }),
        5 => check_tuned(tune, [stored, b_len], |queue, [a, b]| {
            blas::trsm(queue, Side::Right, one, half(a, p, k)?, filling(b, q, [n, k])?)
        }),
        6 => check_tuned(tune, [a_len, x_len, y_len], |queue, [a, x, y]| {
            let (x, y) = (filling(x, q, [k, 1])?.column(0)?, filling(y, r, [m, 1])?.column(0)?);
            blas::gemv(queue, one, filling(a, p, [m, k])?, x, one, y)
        }),
        7 => check_tuned(tune, [stored, x_len, x_len], |queue, [a, x, y]| {
            let (x, y) = (filling(x, q, [k, 1])?.column(0)?, filling(y, r, [k, 1])?.column(0)?);
            blas::gemv(queue, one, half(a, p, k)?.symmetric()?, x, one, y)
        }),
        8 => check_tuned(tune, [stored, x_len], |queue, [a, x]| {
            blas::trmv(queue, half::<T>(a, p, k)?, filling(x, q, [k, 1])?.column(0)?)
        }),
        9 => check_tuned(tune, [stored, x_len], |queue, [a, x]| {
            blas::trsv(queue, half::<T>(a, p, k)?, filling(x, q, [k, 1])?.column(0)?)
        }),
        _ => check_tuned(tune, [m * k, m * k, 1], |queue, [x, y, sum]| blas::dot::<T>(queue, x, y, sum)),
    }
}

/// Each type takes a few of the routines, and with more effort all of them.
fn random_routines<T: Element>() {
    let rng = &mut seeded::<T>("workspace");
    for round in 0..2 * effort() {
        let shape = [size(rng, 200), size(rng, 200), size(rng, 600)];
        let tune = [as_on_the_h100, greedy][rng.usize(..2)];
        check_routine::<T>(tune, rng, (2 * T::TYPE as usize + round) % ROUTINES, shape);
    }
}

#[test]
fn the_bound_holds_for_each_routine_and_type() {
    for_each_type!(random_routines());
}

/// The halves are as large as the factors, so their padding and the guard must come out of C's share.
#[test]
fn a_split_product_counts_its_guard_and_its_padding() {
    let rng = &mut seeded::<f32>("split workspace");
    for (routine, shape) in [(0, [70, 65, 257]), (0, [5, 5, 2001]), (4, [1, 65, 400])] {
        check_routine::<f32>(greedy, rng, routine, shape);
    }
    check_routine::<Complex<f32>>(greedy, rng, 3, [33, 1, 129]);
}
