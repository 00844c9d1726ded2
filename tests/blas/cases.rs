//! Kinds of fault that other GPU libraries have had, and the edges of BLAS's semantics, for levels 1 and 2.

use wgcl::blas::{self, Element, Extreme, Matrix, Order, Vector};
use wgcl::{Complex, Context, Profile, Queue, Result, f16};

use crate::harness::{narrowed, number, queue, seeded};

fn iamax<'a, T: Element>(queue: &Queue, x: impl Into<Vector<'a, T>>) -> Result<u32> {
    let index = queue.context().buffer(1)?;
    blas::iamax(queue, x, &index)?;
    Ok(queue.read(&index)?[0])
}

fn nrm2<T: Element<Real = T>>(queue: &Queue, x: &[T]) -> Result<f64> {
    let norm = queue.context().buffer(1)?;
    blas::nrm2(queue, &queue.upload(x)?, &norm)?;
    Ok(queue.read(&norm)?[0].widen().re)
}

#[test]
fn iamax_counts_elements_of_the_vector_and_weighs_both_parts() -> Result<()> {
    let queue = queue();
    let x = queue.upload(&[99.0f32, 1.0, 50.0, -5.0, 50.0, 3.0])?;
    assert_eq!(iamax(&queue, Vector::strided(&x, 1, 3, 2)?)?, 1);
    assert_eq!(iamax(&queue, &queue.upload(&[Complex::new(2.0f32, 0.0), Complex::new(1.0, 3.0)])?)?, 1);
    Ok(())
}

#[test]
fn iamax_treats_nan_as_the_reference_does() -> Result<()> {
    let queue = queue();
    assert_eq!(iamax(&queue, &queue.upload(&[1.0, f32::NAN, 2.0, f32::NAN])?)?, 2);
    assert_eq!(iamax(&queue, &queue.upload(&[f32::NAN, f32::INFINITY, 2.0])?)?, 0);
    assert_eq!(iamax(&queue, &queue.upload(&[0.0f32; 3])?)?, 0);
    Ok(())
}

#[test]
fn a_search_in_which_nothing_stands_out_finds_the_first_element() -> Result<()> {
    let (queue, index) = (queue(), queue().context().buffer(1)?);
    let mut long = vec![1.0f32; 50_000];
    (long[0], long[40_000]) = (f32::NAN, 0.0);
    for (x, wanted) in [(vec![f32::INFINITY, f32::NAN, f32::INFINITY], 1), (long, 1), (Vec::new(), 0)] {
        blas::find_extreme(&queue, Extreme::Smallest, 1, &queue.upload(&x)?, &index)?;
        assert_eq!(queue.read(&index)?, [wanted]);
    }
    Ok(())
}

#[test]
fn nrm2_neither_overflows_nor_underflows() -> Result<()> {
    let queue = queue();
    for scale in [1e-36f32, 1e-25, 1e25, 6e37] {
        let norm = nrm2(&queue, &[0.0, 3.0 * scale, 1e-37f32.min(scale * 1e-9), -4.0 * scale])?;
        assert!((norm / f64::from(5.0 * scale) - 1.0).abs() < 1e-6, "{norm} at {scale}");
    }
    for scale in [1e-305, 1e305] {
        assert!((nrm2(&queue, &[3.0 * scale, 4.0 * scale])? / (5.0 * scale) - 1.0).abs() < 1e-15);
    }
    assert_eq!(nrm2(&queue, &[f16::from_f32(30_000.0), f16::from_f32(40_000.0)])?, 49_984.0);
    assert_eq!(nrm2(&queue, &[1.0, f32::INFINITY, f32::NEG_INFINITY])?, f64::INFINITY);
    assert!(nrm2(&queue, &[1.0, f32::NAN, 1e38])?.is_nan());
    Ok(())
}

#[test]
fn one_buffer_is_read_and_written() -> Result<()> {
    let queue = queue();
    let x = queue.upload(&[1.0f32, 2.0, 3.0, 4.0])?;
    blas::axpy(&queue, 1.0, &x.slice(..2)?, &x.slice(2..)?)?;
    assert_eq!(queue.read(&x)?, [1.0, 2.0, 4.0, 6.0]);
    blas::axpy(&queue, 2.0, &x, &x)?;
    assert_eq!(queue.read(&x)?, [3.0, 6.0, 12.0, 18.0]);
    Ok(())
}

/// Longer than the memory through which a software device exchanges them.
#[test]
fn long_vectors_are_swapped_to_their_ends() -> Result<()> {
    let (queue, rising) = (queue(), Vec::from_iter((0..140_001).map(|i| i as f32)));
    let falling = Vec::from_iter(rising.iter().map(|value| -value));
    let (x, y) = (queue.upload(&rising)?, queue.upload(&falling)?);
    blas::swap(&queue, &x, &y)?;
    assert!(queue.read(&x)? == falling && queue.read(&y)? == rising);
    Ok(())
}

#[test]
fn an_lu_factorisation_runs_on_blocks_of_one_buffer() -> Result<()> {
    // The product of [1, 0, 0; 2, 1, 0; 3, 4, 1] and [1, 5, 6; 0, 1, 7; 0, 0, 8], with b = A [1, 1, 1] beside it.
    let queue = queue();
    let buffer = queue.upload(&[1.0f32, 5.0, 6.0, 12.0, 2.0, 11.0, 19.0, 32.0, 3.0, 19.0, 54.0, 76.0])?;
    let whole = Matrix::row_major(&buffer, 3, 4)?;
    let (a, b) = (whole.block(.., ..3)?, whole.column(3)?);
    for k in 0..2 {
        blas::ger(&queue, -1.0, a.column(k)?.slice(k + 1..)?, a.row(k)?.slice(k + 1..)?, a.block(k + 1.., k + 1..)?)?;
    }
    blas::trsv(&queue, a.lower().unit_diagonal(), b)?;
    blas::trsv(&queue, a.upper(), b)?;
    assert_eq!(queue.read(&buffer)?, [1.0, 5.0, 6.0, 1.0, 2.0, 1.0, 7.0, 1.0, 3.0, 4.0, 8.0, 1.0]);
    Ok(())
}

#[test]
fn emulated_f64_keeps_every_bit() -> Result<()> {
    let queue = narrowed(Profile::Metal);
    let (x, y) = (queue.upload(&[2f64.powi(-40)])?, queue.upload(&[1.0f64])?);
    blas::axpy(&queue, 1.0, &x, &y)?;
    assert_eq!(queue.read(&y)?, [1.0 + 2f64.powi(-40)]);
    Ok(())
}

#[test]
fn long_sums_are_not_cut_short() -> Result<()> {
    let (queue, len) = (queue(), 3_000_000);
    let one = queue.upload(&[1.0f32])?;
    let (ones, sum) = (Vector::strided(&one, 0, len, 0)?, queue.context().buffer(1)?);
    blas::dot(&queue, ones, ones, &sum)?;
    assert_eq!(queue.read(&sum)?, [len as f32]);
    blas::gemv(&queue, 2.0, Matrix::from(ones).transpose(), ones, 0.0, &sum)?;
    assert_eq!(queue.read(&sum)?, [2.0 * len as f32]);
    Ok(())
}

/// 144 MB, where lavapipe and the `minimal` profile bind 128 MiB.
#[test]
fn a_matrix_larger_than_a_real_binding() -> Result<()> {
    let (queue, n) = (queue(), 6000);
    let (buffer, y) = (queue.context().buffer(n * n)?, queue.context().buffer(n)?);
    let (x, index) = (queue.upload(&(0..n).map(|i| i as f32).collect::<Vec<_>>())?, queue.context().buffer(1)?);
    let (one, a) = (queue.upload(&[1.0f32])?, Matrix::row_major(&buffer, n, n)?);
    let ones = Vector::strided(&one, 0, n, 0)?;
    blas::ger(&queue, 1.0, ones, &x, a)?;
    blas::gemv(&queue, 1.0, a.lower().symmetric()?, ones, 0.0, &y)?;
    let row_sum = |i: usize| (i * (i + 1) / 2 + i * (n - 1 - i)) as f32;
    assert!(queue.read(&y)?.iter().enumerate().all(|(i, sum)| (sum - row_sum(i)).abs() <= 1e-6 * row_sum(i)));
    queue.write(&buffer.slice(n * n - 2..n * n - 1)?, &[-1e9])?;
    blas::iamax(&queue, &buffer, &index)?;
    assert_eq!(queue.read(&index)?, [(n * n - 2) as u32]);
    Ok(())
}

#[test]
fn a_batch_may_have_more_entries_than_a_dispatch_has_groups() -> Result<()> {
    let (queue, count) = (queue(), 66_000);
    let x = queue.upload(&(0..count).map(|i| i as f32).collect::<Vec<_>>())?;
    let two = queue.upload(&[2.0f32])?;
    blas::trmv(&queue, Matrix::from(&two).lower(), Vector::from(&x).slice(..1)?.batched(count, 1)?)?;
    assert!(queue.read(&x)?.iter().enumerate().all(|(i, &value)| value == 2.0 * i as f32));
    Ok(())
}

#[test]
fn implied_zeros_do_not_multiply() -> Result<()> {
    let queue = queue();
    let a = queue.upload(&[1.0f32; 9])?;
    let x = queue.upload(&[1.0, 2.0, f32::INFINITY])?;
    blas::trmv(&queue, Matrix::row_major(&a, 3, 3)?.lower(), &x)?;
    assert_eq!(queue.read(&x)?, [1.0, 3.0, f32::INFINITY]);
    let x = queue.upload(&[f32::INFINITY, 2.0, 3.0])?;
    blas::trsv(&queue, Matrix::banded(&a, 0, Order::RowMajor, [3, 3], [0, 0], 1)?, &x)?;
    assert_eq!(queue.read(&x)?, [f32::INFINITY, 2.0, 3.0]);
    Ok(())
}

#[test]
fn a_solve_is_exact_where_the_quotients_are() -> Result<()> {
    let queue = queue();
    let diagonal: Vec<f32> = (1..200u8).map(f32::from).collect();
    let (a, x) = (queue.upload(&diagonal)?, queue.upload(&diagonal.iter().map(|d| 3.0 * d).collect::<Vec<_>>())?);
    blas::trsv(&queue, Matrix::banded(&a, 0, Order::ColumnMajor, [199, 199], [0, 0], 1)?, &x)?;
    // Only a GPU with neither a fused multiply-add nor an IEEE division may miss by an ulp.
    let is_exact = queue.device().is_software() || queue.device().capabilities().fused_multiply_add;
    assert!(queue.read(&x)?.iter().all(|x| (x - 3.0).abs() <= if is_exact { 0.0 } else { 1e-6 }));
    Ok(())
}

#[test]
fn a_zero_on_the_device_hides_nans_too() -> Result<()> {
    let queue = queue();
    let (nan, zero, two) = (queue.upload(&[f32::NAN])?, queue.upload(&[0.0f32])?, queue.upload(&[2.0f32])?);
    let y = queue.upload(&[3.0f32])?;
    blas::gemv(&queue, &zero, Matrix::from(&nan), &nan, &two, &y)?;
    blas::ger(&queue, &zero, &nan, &nan, Matrix::from(&y))?;
    assert_eq!(queue.read(&y)?, [6.0]);
    blas::gemv(&queue, &two, Matrix::from(&y), &y, &zero, &nan)?;
    assert_eq!(queue.read(&nan)?, [72.0]);
    Ok(())
}

#[test]
fn a_matrix_with_no_columns_leaves_y_alone() -> Result<()> {
    let queue = queue();
    let (nothing, y) = (queue.context().buffer(0)?, queue.upload(&[3.0f32])?);
    blas::gemv(&queue, 1.0, Matrix::row_major(&nothing, 1, 0)?, &nothing, 2.0, &y)?;
    assert_eq!(queue.read(&y)?, [3.0]);
    Ok(())
}

#[test]
fn a_real_factor_scales_the_parts_separately() -> Result<()> {
    let queue = queue();
    let x = queue.upload(&[Complex::new(f32::INFINITY, 1.0)])?;
    blas::scal(&queue, 2.0, &x)?;
    assert_eq!(queue.read(&x)?, [Complex::new(f32::INFINITY, 2.0)]);
    Ok(())
}

#[test]
fn results_repeat_bit_for_bit() -> Result<()> {
    let (queue, rng) = (queue(), &mut seeded::<f32>("repeat"));
    let data = queue.upload(&(0..100_000).map(|_| f32::narrow(number::<f32>(rng))).collect::<Vec<_>>())?;
    let run = || {
        let sums = queue.context().buffer::<f32>(5)?;
        blas::dot(&queue, &data, &data, &sums.slice(4..)?)?;
        let a = Matrix::row_major(&data, 4, 25_000)?;
        blas::gemv(&queue, 1.0, a, a.row(0)?, 0.0, &sums.slice(..4)?)?;
        queue.read(&sums.cast::<u32>()?)
    };
    let first = run()?;
    (0..5).try_for_each(|_| run().map(|again| assert_eq!(again, first)))
}

#[test]
fn threads_race_on_cold_caches() -> Result<()> {
    let device = queue().device().narrowed(Profile::Minimal);
    let contexts = [Context::new(std::slice::from_ref(&device))?, Context::new(&[device])?];
    std::thread::scope(|scope| {
        let run = |thread: usize| {
            let queue = contexts[thread % 2].queue();
            let (x, y) = (queue.upload(&[1.0f32; 100])?, queue.upload(&[0.5f32; 100])?);
            blas::axpy(&queue, thread as f32, &x, &y)?;
            queue.read(&y).map(|y| assert_eq!(y, [thread as f32 + 0.5; 100]))
        };
        let threads: Vec<_> = (0..8).map(|thread| scope.spawn(move || run(thread))).collect();
        threads.into_iter().try_for_each(|thread| thread.join().unwrap())
    })
}
