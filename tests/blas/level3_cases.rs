//! Level 3 on inputs that have gone wrong in other libraries, and the calls that it must refuse.

use wgcl::blas::{self, ElementType, Kernel, Matrix, Order, Side};
use wgcl::{Complex, Profile, Result, f16};

use crate::harness::{narrowed, queue};
use crate::refusals::assert_refused;
use crate::tuning::slicing;

#[test]
fn a_zero_alpha_or_depth_only_scales() -> Result<()> {
    let queue = queue();
    let nan = queue.upload(&[f32::NAN])?;
    for (alpha, k) in [(0.0, 1), (1.0, 0)] {
        let (a, c) = (Matrix::row_major(&nan, 1, k)?, queue.upload(&[3.0f32])?);
        blas::gemm(&queue, alpha, a, a.transpose(), 2.0, (&c).into())?;
        assert_eq!(queue.read(&c)?, [6.0]);
    }
    let (zero, b) = (queue.upload(&[0.0f32])?, queue.upload(&[0.0f32])?);
    for alpha in [blas::Scalar::from(0.0f32), (&zero).into()] {
        for routine in [blas::trmm, blas::trsm] {
            queue.fill(&b, f32::NAN)?;
            routine(&queue, Side::Left, alpha, Matrix::from(&nan).lower(), (&b).into())?;
            assert_eq!(queue.read(&b)?, [0.0]);
        }
    }
    Ok(())
}

#[test]
fn an_update_that_adds_nothing_keeps_an_imaginary_diagonal_only_if_beta_is_one() -> Result<()> {
    let queue = queue();
    let a = queue.upload(&[Complex::new(f32::NAN, 0.0)])?;
    for (beta, expected) in [(1.0, Complex::new(3.0, 4.0)), (2.0, Complex::new(6.0, 0.0))] {
        let c = queue.upload(&[Complex::new(3.0f32, 4.0)])?;
        blas::herk(&queue, 0.0, (&a).into(), beta, Matrix::from(&c).upper())?;
        assert_eq!(queue.read(&c)?, [expected]);
    }
    Ok(())
}

#[test]
fn an_edge_tile_writes_nothing_after_c() -> Result<()> {
    let queue = queue();
    let (a, b) = (queue.upload(&[2.0f32])?, queue.upload(&[1.0f32, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0])?);
    let c = queue.upload(&[-1.0f32; 9])?;
    blas::gemm(&queue, 1.0, (&a).into(), Matrix::from(&b).transpose(), 0.0, Matrix::column_major(&c, 1, 7)?)?;
    assert_eq!(queue.read(&c)?, [2.0, 4.0, 6.0, 8.0, 10.0, 12.0, 14.0, -1.0, -1.0]);
    Ok(())
}

#[test]
fn a_tiny_solve_ends() -> Result<()> {
    let queue = queue();
    let a = queue.upload(&[1.0f32, f32::NAN, f32::NAN, 2.0, -1.0, f32::NAN, 3.0, -2.0, 1.0])?;
    let b = queue.upload(&[-1.0f32, -1.0, 0.5])?;
    blas::trsm(&queue, Side::Left, 1.0, Matrix::row_major(&a, 3, 3)?.lower(), (&b).into())?;
    assert_eq!(queue.read(&b)?, [-1.0, -1.0, 1.5]);
    Ok(())
}

#[test]
fn a_batch_stride_of_zero_is_for_inputs_only() -> Result<()> {
    let queue = queue();
    let (a, b, c) = (queue.upload(&[2.0f32])?, queue.upload(&[3.0f32, 4.0])?, queue.upload(&[0.0f32; 2])?);
    let batch = |buffer, stride| Matrix::row_major(buffer, 1, 1)?.batched(2, stride);
    assert_refused(
        blas::gemm(&queue, 1.0, batch(&a, 0)?, batch(&b, 1)?, 0.0, batch(&c, 0)?),
        "gemm: elements of c share memory: its row, column and batch strides are [1, 1, 0]",
    );
    blas::gemm(&queue, 1.0, batch(&a, 0)?, batch(&b, 1)?, 0.0, batch(&c, 1)?)?;
    assert_eq!(queue.read(&c)?, [6.0, 8.0]);
    Ok(())
}

#[test]
fn the_event_ends_with_the_last_kernel() -> Result<()> {
    let (queue, other) = (queue(), queue());
    let (ones, c) = (queue.upload(&[1.0f32; 129 * 129])?, queue.upload(&[f32::NAN; 129 * 129])?);
    let a = Matrix::row_major(&ones, 129, 129)?;
    blas::gemm(&queue, 1.0, a, a, 0.0, Matrix::row_major(&c, 129, 129)?)?.wait()?;
    assert_eq!(other.read(&c)?, [129.0; 129 * 129]);
    Ok(())
}

#[test]
fn a_product_fits_the_least_workgroup_memory() -> Result<()> {
    let queue = narrowed(Profile::Minimal);
    let (ones, c) = (queue.upload(&vec![1.0f32; 1 << 20])?, queue.context().buffer::<f32>(535 * 1024)?);
    let (a, b) = (Matrix::row_major(&ones, 535, 1024)?, Matrix::row_major(&ones, 1024, 1024)?);
    blas::gemm(&queue, 1.0, a, b, 0.0, Matrix::row_major(&c, 535, 1024)?)?;
    assert!(queue.read(&c)?.iter().all(|&sum| sum == 1024.0));
    Ok(())
}

#[test]
fn a_deep_product_is_not_cut_short_or_rounded_on_the_way() -> Result<()> {
    let queue = queue();
    let (ones, c) = (queue.upload(&vec![1.0f32; 200_000])?, queue.upload(&[f32::NAN; 4])?);
    for n in [1, 2] {
        let a = Matrix::row_major(&ones, n, 100_000)?;
        blas::gemm(&queue, 1.0, a, a.transpose(), 0.0, Matrix::row_major(&c, n, n)?)?;
        assert_eq!(queue.read(&c)?[..n * n], vec![100_000.0; n * n]);
    }

    // Half way, this sum is far beyond the largest f16.
    let signs: Vec<_> = (0..200_001).map(|at| if at <= 100_000 { f16::ONE } else { -f16::ONE }).collect();
    let (ones, signs) = (queue.upload(&vec![f16::ONE; signs.len()])?, queue.upload(&signs)?);
    let c = queue.upload(&[f16::NAN; 4])?;
    let [a, b] = [&ones, &signs].map(|line| Matrix::strided(line, 0, [2, line.len()], [0, 1]));
    blas::gemm(&queue, 1.0f32, a?, b?.transpose(), 0.0f32, Matrix::row_major(&c, 2, 2)?)?;
    assert_eq!(queue.read(&c)?, [f16::ONE; 4]);
    Ok(())
}

/// A small, deep product is summed in slices, whose diagonals are not real until alpha has multiplied them.
#[test]
fn a_hermitian_update_in_slices_keeps_the_imaginary_parts_of_its_sums() -> Result<()> {
    for queue in [queue(), slicing(&queue(), ElementType::C32, Kernel::fma([8, 8, 4], [2, 2], 1))] {
        let (n, k) = (3, 4000);
        let [a, b] = [Complex::new(1.0f32, 2.0), Complex::new(3.0, 0.0)].map(|value| queue.upload(&vec![value; n * k]));
        let (a, b, c) = (a?, b?, queue.context().buffer(n * n)?);
        let [a, b] = [&a, &b].map(|factor| Matrix::row_major(factor, n, k));
        blas::her2k(&queue, Complex::new(1.0, 1.0), a?, b?, 0.0, Matrix::row_major(&c, n, n)?.lower())?;
        // Each term is (1 + i)(3 + 6i) and its conjugate.
        let lower = [1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0, 1.0];
        assert_eq!(queue.read(&c)?, lower.map(|stored| Complex::new(stored * -6.0 * k as f32, 0.0)));
    }
    Ok(())
}

#[test]
fn factors_may_run_backwards_or_repeat() -> Result<()> {
    let queue = queue();
    let (x, c) = (queue.upload(&Vec::from_iter((0..16u8).map(f32::from)))?, queue.upload(&[f32::NAN; 8])?);
    let (a, b) = (Matrix::strided(&x, 12, [4, 4], [1, -4])?, Matrix::strided(&x, 1, [4, 2], [1, 0])?);
    blas::gemm(&queue, 1.0, a, b, 0.0, Matrix::strided(&c, 3, [4, 2], [-1, 4])?)?;
    assert_eq!(queue.read(&c)?, [70.0, 60.0, 50.0, 40.0, 70.0, 60.0, 50.0, 40.0]);
    Ok(())
}

#[test]
fn blocks_of_one_buffer_are_factors_and_result() -> Result<()> {
    // One step of a block LU factorisation, in place.
    let queue = queue();
    let buffer = queue.upload(&[1.0f32, 0.0, 5.0, 2.0, 1.0, 16.0, 3.0, 4.0, 50.0])?;
    let a = Matrix::row_major(&buffer, 3, 3)?;
    blas::trsm(&queue, Side::Left, 1.0, a.block(..2, ..2)?.lower().unit_diagonal(), a.block(..2, 2..)?)?;
    blas::gemm(&queue, -1.0, a.block(2.., ..2)?, a.block(..2, 2..)?, 1.0, a.block(2.., 2..)?)?;
    assert_eq!(queue.read(&buffer)?, [1.0, 0.0, 5.0, 2.0, 1.0, 6.0, 3.0, 4.0, 11.0]);
    Ok(())
}

#[test]
fn a_call_that_cannot_be_right_names_its_operands() -> Result<()> {
    let queue = queue();
    let (x, y) = (queue.context().buffer::<f32>(2048)?, queue.context().buffer::<f32>(2048)?);
    let (input, output) = (|m, n| Matrix::row_major(&x, m, n), |m, n| Matrix::row_major(&y, m, n));
    let (a, c) = (input(4, 4)?, output(4, 4)?);
    assert_refused(blas::gemm(&queue, 1.0, input(64, 32)?, input(48, 16)?, 0.0, c), "gemm: a is 64x32 but b is 48x16");
    assert_refused(blas::gemm(&queue, 1.0, a, input(4, 5)?, 0.0, c), "gemm: b is 4x5 but c is 4x4");
    assert_refused(blas::gemm(&queue, 1.0, a, c, 0.0, c), "gemm: c is written, but overlaps b");
    assert_refused(blas::gemm(&queue, 1.0, a, a, 0.0, c.lower()), "gemm: c is 4x4 and triangular, but must be general");
    assert_refused(
        blas::gemm(&queue, 1.0, Matrix::banded(&x, 0, Order::RowMajor, [4, 4], [1, 1], 3)?, a, 0.0, c),
        "gemm: a is 4x4 and banded, but must be in full or packed storage",
    );
    assert_refused(
        blas::symm(&queue, Side::Right, 1.0, a.lower(), input(4, 3)?, 0.0, c),
        "symm: b is 4x3 but a is 4x4",
    );
    assert_refused(blas::syr2k(&queue, 1.0, a, input(4, 3)?, 0.0, c.lower()), "syr2k: a is 4x4 but b is 4x3");
    assert_refused(
        blas::trsm(&queue, Side::Left, 1.0, a, c),
        "trsm: a is 4x4 and general, but must be the lower() or upper() triangle of a square matrix",
    );
    assert_refused(blas::trmm(&queue, Side::Left, 1.0, c.lower(), c), "trmm: b is written, but overlaps a");
    Ok(())
}
