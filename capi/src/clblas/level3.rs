//! clBLAS's level 3 in terms of `wgcl::blas`.

use opencl_sys::CL_INVALID_VALUE;
use wgcl::blas::{self, Element, Matrix, Order, Side, Triangle};
use wgcl::{Event, Queue};

use super::arguments::{Diagonal, MatrixOperand, Transpose, Triangular};
use crate::ffi::{Result, ensure};

pub fn gemm<T: Element>(
    queue: &Queue,
    order: Order,
    transpose_a: Transpose,
    transpose_b: Transpose,
    m: usize,
    n: usize,
    k: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
    beta: T,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let (a, b) = (a.transposed(order, transpose_a, [m, k])?, b.transposed(order, transpose_b, [k, n])?);
    Ok(blas::gemm(queue, alpha, a, b, beta, c.matrix(order, [m, n])?)?)
}

/// The triangle of the square matrix that multiplies one of `shape` from `side`.
fn beside<T: Element>(
    a: &MatrixOperand<T>,
    order: Order,
    side: Side,
    triangle: Triangle,
    [m, n]: [usize; 2],
) -> Result<Matrix<'_, T>> {
    a.triangle(order, triangle, if side == Side::Left { m } else { n })
}

pub fn symm<T: Element>(
    queue: &Queue,
    order: Order,
    side: Side,
    triangle: Triangle,
    m: usize,
    n: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
    beta: T,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let a = beside(&a, order, side, triangle, [m, n])?;
    Ok(blas::symm(queue, side, alpha, a, b.matrix(order, [m, n])?, beta, c.matrix(order, [m, n])?)?)
}

pub fn hemm<T: Element>(
    queue: &Queue,
    order: Order,
    side: Side,
    triangle: Triangle,
    m: usize,
    n: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
    beta: T,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let a = beside(&a, order, side, triangle, [m, n])?;
    Ok(blas::hemm(queue, side, alpha, a, b.matrix(order, [m, n])?, beta, c.matrix(order, [m, n])?)?)
}

/// A factor of a rank-k update. Of the two transpositions of a complex one, the routine takes only its own.
fn factor<T: Element>(
    a: &MatrixOperand<T>,
    order: Order,
    [transpose, own]: [Transpose; 2],
    shape: [usize; 2],
) -> Result<Matrix<'_, T>> {
    let is_allowed = !T::TYPE.is_complex() || [Transpose::No, own].contains(&transpose);
    ensure!(is_allowed, CL_INVALID_VALUE, "a symmetric update takes clblasTrans, and a Hermitian one clblasConjTrans");
    a.transposed(order, transpose, shape)
}

pub fn syrk<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    n: usize,
    k: usize,
    alpha: T,
    a: MatrixOperand<T>,
    beta: T,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let a = factor(&a, order, [transpose, Transpose::Yes], [n, k])?;
    Ok(blas::syrk(queue, alpha, a, beta, c.triangle(order, triangle, n)?)?)
}

pub fn herk<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    n: usize,
    k: usize,
    alpha: T::Real,
    a: MatrixOperand<T>,
    beta: T::Real,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let a = factor(&a, order, [transpose, Transpose::Conjugate], [n, k])?;
    Ok(blas::herk(queue, alpha, a, beta, c.triangle(order, triangle, n)?)?)
}

pub fn syr2k<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    n: usize,
    k: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
    beta: T,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let [a, b] = [&a, &b].map(|operand| factor(operand, order, [transpose, Transpose::Yes], [n, k]));
    Ok(blas::syr2k(queue, alpha, a?, b?, beta, c.triangle(order, triangle, n)?)?)
}

pub fn her2k<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    n: usize,
    k: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
    beta: T::Real,
    c: MatrixOperand<T>,
) -> Result<Event> {
    let [a, b] = [&a, &b].map(|operand| factor(operand, order, [transpose, Transpose::Conjugate], [n, k]));
    Ok(blas::her2k(queue, alpha, a?, b?, beta, c.triangle(order, triangle, n)?)?)
}

pub fn trmm<T: Element>(
    queue: &Queue,
    order: Order,
    side: Side,
    triangle: Triangle,
    transpose: Transpose,
    diagonal: Diagonal,
    m: usize,
    n: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
) -> Result<Event> {
    let a = transpose.of(diagonal.of(beside(&a, order, side, triangle, [m, n])?));
    Ok(blas::trmm(queue, side, alpha, a, b.matrix(order, [m, n])?)?)
}

pub fn trsm<T: Element>(
    queue: &Queue,
    order: Order,
    side: Side,
    triangle: Triangle,
    transpose: Transpose,
    diagonal: Diagonal,
    m: usize,
    n: usize,
    alpha: T,
    a: MatrixOperand<T>,
    b: MatrixOperand<T>,
) -> Result<Event> {
    let a = transpose.of(diagonal.of(beside(&a, order, side, triangle, [m, n])?));
    Ok(blas::trsm(queue, side, alpha, a, b.matrix(order, [m, n])?)?)
}
