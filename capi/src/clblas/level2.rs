//! clBLAS's level 2 in terms of `wgcl::blas`. Full, banded and packed storage differ only in the type of `a`, and the
//! symmetric routines are the Hermitian ones on real numbers.

use wgcl::blas::{self, Element, Matrix, Order, Triangle};
use wgcl::{Event, Queue};

use super::arguments::{Band, Diagonal, MatrixOperand, Transpose, Triangular, VectorOperand};
use crate::ffi::Result;

fn product<T: Element>(
    queue: &Queue,
    alpha: T,
    a: Matrix<T>,
    x: VectorOperand<T>,
    beta: T,
    y: VectorOperand<T>,
) -> Result<Event> {
    Ok(blas::gemv(queue, alpha, a, x.vector(a.columns())?, beta, y.vector(a.rows())?)?)
}

pub fn gemv<T: Element>(
    queue: &Queue,
    order: Order,
    transpose: Transpose,
    m: usize,
    n: usize,
    alpha: T,
    a: MatrixOperand<T>,
    x: VectorOperand<T>,
    beta: T,
    y: VectorOperand<T>,
) -> Result<Event> {
    product(queue, alpha, transpose.of(a.matrix(order, [m, n])?), x, beta, y)
}

pub fn gbmv<T: Element>(
    queue: &Queue,
    order: Order,
    transpose: Transpose,
    m: usize,
    n: usize,
    below: usize,
    above: usize,
    alpha: T,
    a: MatrixOperand<T>,
    x: VectorOperand<T>,
    beta: T,
    y: VectorOperand<T>,
) -> Result<Event> {
    product(queue, alpha, transpose.of(a.banded(order, [m, n], [below, above])?), x, beta, y)
}

pub fn hemv<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    n: usize,
    alpha: T,
    a: impl Triangular<T>,
    x: VectorOperand<T>,
    beta: T,
    y: VectorOperand<T>,
) -> Result<Event> {
    product(queue, alpha, a.triangle(order, triangle, n)?.hermitian()?, x, beta, y)
}

pub fn hbmv<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    n: usize,
    k: usize,
    alpha: T,
    a: MatrixOperand<T>,
    x: VectorOperand<T>,
    beta: T,
    y: VectorOperand<T>,
) -> Result<Event> {
    hemv(queue, order, triangle, n, alpha, Band(k, a), x, beta, y)
}

pub fn trmv<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    diagonal: Diagonal,
    n: usize,
    a: impl Triangular<T>,
    x: VectorOperand<T>,
) -> Result<Event> {
    Ok(blas::trmv(queue, transpose.of(diagonal.of(a.triangle(order, triangle, n)?)), x.vector(n)?)?)
}

pub fn tbmv<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    diagonal: Diagonal,
    n: usize,
    k: usize,
    a: MatrixOperand<T>,
    x: VectorOperand<T>,
) -> Result<Event> {
    trmv(queue, order, triangle, transpose, diagonal, n, Band(k, a), x)
}

pub fn trsv<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    diagonal: Diagonal,
    n: usize,
    a: impl Triangular<T>,
    x: VectorOperand<T>,
) -> Result<Event> {
    Ok(blas::trsv(queue, transpose.of(diagonal.of(a.triangle(order, triangle, n)?)), x.vector(n)?)?)
}

pub fn tbsv<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    transpose: Transpose,
    diagonal: Diagonal,
    n: usize,
    k: usize,
    a: MatrixOperand<T>,
    x: VectorOperand<T>,
) -> Result<Event> {
    trsv(queue, order, triangle, transpose, diagonal, n, Band(k, a), x)
}

pub fn ger<T: Element>(
    queue: &Queue,
    order: Order,
    m: usize,
    n: usize,
    alpha: T,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
    a: MatrixOperand<T>,
) -> Result<Event> {
    Ok(blas::ger(queue, alpha, x.vector(m)?, y.vector(n)?, a.matrix(order, [m, n])?)?)
}

pub fn gerc<T: Element>(
    queue: &Queue,
    order: Order,
    m: usize,
    n: usize,
    alpha: T,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
    a: MatrixOperand<T>,
) -> Result<Event> {
    Ok(blas::ger(queue, alpha, x.vector(m)?, y.vector(n)?.conjugate(), a.matrix(order, [m, n])?)?)
}

pub fn her<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    n: usize,
    alpha: T::Real,
    x: VectorOperand<T>,
    a: impl Triangular<T>,
) -> Result<Event> {
    Ok(blas::her(queue, alpha, x.vector(n)?, a.triangle(order, triangle, n)?)?)
}

pub fn her2<T: Element>(
    queue: &Queue,
    order: Order,
    triangle: Triangle,
    n: usize,
    alpha: T,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
    a: impl Triangular<T>,
) -> Result<Event> {
    Ok(blas::her2(queue, alpha, x.vector(n)?, y.vector(n)?, a.triangle(order, triangle, n)?)?)
}
