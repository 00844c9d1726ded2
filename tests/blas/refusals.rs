//! Views and calls that must be refused, with a message that names the operand and the numbers.

use std::collections::HashSet;
use std::panic::Location;

use wgcl::blas::{self, BlasError, Matrix, Order, Triangle, Vector};
use wgcl::{Error, Result};

use crate::harness::{effort, queue, seeded};

#[track_caller]
pub fn assert_refused<T>(outcome: Result<T>, wanted: &str) {
    match outcome {
        Err(Error::Blas(error)) => assert_eq!(error.to_string(), wanted),
        Err(other) => panic!("refused for another reason: {other}"),
        Ok(_) => panic!("not refused: {wanted}"),
    }
}

/// The view must have been asked for on the line that calls this.
#[track_caller]
fn assert_view_refused<T>(outcome: Result<T>, wanted: &str) {
    let message = outcome.err().expect("a refusal").to_string();
    let place = format!("the view at {}:{}:", file!(), Location::caller().line());
    assert!(message.starts_with(&place) && message.ends_with(&format!(": {wanted}")), "{message}");
}

#[test]
fn a_refused_view_is_named_by_the_call_that_asked_for_it() -> Result<()> {
    let x = queue().context().buffer::<f32>(3)?;
    let (row, vector) = (Matrix::row_major(&x, 1, 3)?, Vector::from(&x));
    let reach =
        |shape, first: i64, last: i64| format!("{shape} elements reach from {first} to {last} in a buffer of 3");
    assert_view_refused(Vector::strided(&x, 0, 3, 1 << 30), &reach("3x1", 0, 1 << 31));
    assert_view_refused(Matrix::row_major(&x, 2, 2), &reach("2x2", 0, 3));
    assert_view_refused(Matrix::column_major(&x, 2, 2), &reach("2x2", 0, 3));
    assert_view_refused(Matrix::strided(&x, 1, [3, 1], [-1, 0]), &reach("3x1", -1, 1));
    assert_view_refused(Matrix::packed(&x, 1, Order::RowMajor, Triangle::Upper, 2), &reach("2x2", 1, 3));
    assert_view_refused(Matrix::banded(&x, 0, Order::RowMajor, [2, 2], [1, 0], 2), &reach("2x2", 1, 3));
    assert_view_refused(row.batched(2, 1), &reach("1x3", 0, 3));
    assert_view_refused(vector.batched(1 << 31, 0), "there are 2147483648 batch entries, but the most is 2147483647");

    let close = "the leading dimension is 2, but a 3x1 matrix in this layout needs at least 3";
    assert_view_refused(Matrix::new(&x, 0, Order::ColumnMajor, [3, 1], 2), close);
    assert_view_refused(Matrix::banded(&x, 0, Order::ColumnMajor, [3, 1], [2, 0], 2), close);

    assert_view_refused(row.block(.., 2..4), "columns 2..4 are not among the 3 that there are");
    assert_view_refused(row.column(3), "columns 3..4 are not among the 3 that there are");
    assert_view_refused(row.row(1), "rows 1..2 are not among the 1 that there are");
    assert_view_refused(vector.slice(..4), "elements 0..4 are not among the 3 that there are");

    let oblong =
        "a 1x3 general matrix cannot be mirrored: that takes the lower() or upper() triangle of a square matrix";
    assert_view_refused(row.symmetric(), oblong);
    assert_view_refused(row.hermitian(), oblong);
    let packed = Matrix::packed(&x, 0, Order::ColumnMajor, Triangle::Upper, 2)?;
    let bent = "a 2x2 triangular matrix cannot give a diagonal that is not stored at one stride";
    assert_view_refused(packed.diagonal(), bent);
    Ok(())
}

#[test]
fn extreme_numbers_are_refused_or_harmless() -> Result<()> {
    let queue = queue();
    let (x, y) = (queue.upload(&[1.0f32; 64])?, queue.upload(&[1.0f32; 4])?);
    let rng = &mut seeded::<f32>("extremes");
    let extremes = [0, 1, 1, 2, 2, 3, 1 << 31, 1 << 32, isize::MAX as usize, 1 << 63, usize::MAX - 1, usize::MAX];
    let mut accepted = 0;
    for _ in 0..20_000 * effort() {
        let [offset, rows, columns, p, q, leading, count] = [(); 7].map(|()| extremes[rng.usize(..extremes.len())]);
        let order = if rng.bool() { Order::RowMajor } else { Order::ColumnMajor };
        let view = match rng.u8(..5) {
            0 => Matrix::new(&x, offset, order, [rows, columns], leading),
            1 => Matrix::strided(&x, offset, [rows, columns], [p as isize, q as isize]),
            2 => Matrix::banded(&x, offset, order, [rows, columns], [p, q], leading),
            3 => Matrix::packed(&x, offset, order, Triangle::Lower, rows),
            _ => Vector::strided(&x, offset, rows, p as isize).map(Matrix::from),
        };
        let Ok(view) = view else { continue };
        let derived =
            [view.batched(count, q as isize), view.block(p.min(1).., ..q.min(2)), view.diagonal().map(Matrix::from)];
        for view in derived.into_iter().flatten().chain([view]).filter(|view| view.batch_len() == 1) {
            if let Ok(copy) = Matrix::row_major(&y, view.rows(), view.columns()) {
                blas::copy(&queue, view, copy)?;
                accepted += 1;
            }
        }
    }
    assert!(accepted > 100);
    assert!(queue.read(&y)?.iter().all(|&value| value == 1.0 || value == 0.0));
    Ok(())
}

#[test]
fn operands_must_suit_the_routine() -> Result<()> {
    let queue = queue();
    let [a, x, y] = [6, 3, 2].map(|len| queue.upload(&vec![1.0f32; len]).unwrap());
    let a = Matrix::row_major(&a, 2, 3)?;
    assert_refused(blas::axpy(&queue, 1.0, &x, &y), "axpy: x is 3x1 but y is 2x1");
    assert_refused(blas::gemv(&queue, 1.0, a.transpose(), &x, 0.0, &y), "gemv: a is 3x2 but x is 3x1");
    assert_refused(blas::scal(&queue, &x, &y), "scal: alpha is 3x1 and general, but must be one element");
    assert_refused(
        blas::trsv(&queue, a.block(.., ..2)?, &y),
        "trsv: a is 2x2 and general, but must be the lower() or upper() triangle of a square matrix",
    );
    assert_refused(
        blas::dot(&queue, &x, &x, &y),
        "dot: result is 2x1 and general, but must be one element for each vector in x",
    );
    assert_refused(
        blas::gemv(&queue, 1.0, a.batched(2, 0)?, &x, 0.0, &y),
        "gemv: a is a batch of 2, but the call needs a batch of 1",
    );
    assert_refused(
        blas::gemv(&queue, 1.0, a, &x, 0.0, Vector::strided(&y, 0, 2, 0)?),
        "gemv: elements of y share memory: its row, column and batch strides are [0, 0, 0]",
    );
    assert_refused(blas::ger(&queue, 1.0, &y, a.row(0)?, a), "ger: a is written, but overlaps y");
    assert_refused(blas::rot(&queue, &x, &x, 0.0, 1.0), "rot: x is written, but overlaps y");
    assert_refused(blas::scal(&queue, &x.slice(..1)?, &x), "scal: x is written, but overlaps alpha");
    assert_eq!((queue.read(&x)?, queue.read(&y)?), (vec![1.0; 3], vec![1.0; 2]));
    Ok(())
}

/// The check is compared with the sets of places themselves.
#[test]
fn views_overlap_exactly_when_they_share_an_element() -> Result<()> {
    let queue = queue();
    let (buffer, other) = (queue.context().buffer::<f32>(400)?, queue.context().buffer::<f32>(6)?);
    let rng = &mut seeded::<f32>("overlap");
    for _ in 0..3000 * effort() {
        let (shape, strides) = ([rng.usize(1..7), rng.usize(1..7)], [rng.isize(-14..15), rng.isize(-14..15)]);
        let (a_offset, y_offset, increment) = (rng.usize(180..220), rng.usize(150..220), rng.isize(1..15));
        let a_place = |i: usize, j: usize| a_offset as isize + i as isize * strides[0] + j as isize * strides[1];
        let a_places: HashSet<_> = (0..shape[0]).flat_map(|i| (0..shape[1]).map(move |j| a_place(i, j))).collect();
        let shares = (0..shape[0] as isize).any(|i| a_places.contains(&(y_offset as isize + i * increment)));

        let (a, tail) = (Matrix::strided(&buffer, a_offset, shape, strides)?, buffer.slice(100..)?);
        let y = Vector::strided(&tail, y_offset - 100, shape[0], increment)?;
        match blas::gemv(&queue, 0.0, a, &other.slice(..shape[1])?, 1.0, y) {
            Err(Error::Blas(BlasError::Overlap { .. })) => assert!(shares, "{a:?} and {y:?} are apart"),
            outcome => assert!(outcome.is_ok() && !shares, "{a:?} and {y:?} overlap"),
        }
    }
    Ok(())
}
