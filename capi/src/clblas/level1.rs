//! clBLAS's level 1 in terms of `wgcl::blas`.

use wgcl::blas::{self, Element, Extreme, Real};
use wgcl::{Event, Queue};

use super::arguments::{Operand, VectorOperand};
use crate::ffi::Result;

pub fn swap<T: Element>(queue: &Queue, n: usize, x: VectorOperand<T>, y: VectorOperand<T>) -> Result<Event> {
    Ok(blas::swap(queue, x.vector(n)?, y.vector(n)?)?)
}

pub fn copy<T: Element>(queue: &Queue, n: usize, x: VectorOperand<T>, y: VectorOperand<T>) -> Result<Event> {
    let first = y.first_lasting(n);
    Ok(blas::copy(queue, x.repeating(n)?.slice(first..)?, y.repeating(n)?.slice(first..)?)?)
}

pub fn scal<T: Element>(queue: &Queue, n: usize, alpha: T, x: VectorOperand<T>) -> Result<Event> {
    Ok(blas::scal(queue, alpha, x.forwards(n)?)?)
}

pub fn real_scal<T: Element>(queue: &Queue, n: usize, alpha: T::Real, x: VectorOperand<T>) -> Result<Event> {
    scal(queue, n, T::narrow(alpha.widen()), x)
}

pub fn axpy<T: Element>(queue: &Queue, n: usize, alpha: T, x: VectorOperand<T>, y: VectorOperand<T>) -> Result<Event> {
    Ok(blas::axpy(queue, alpha, x.repeating(n)?, y.vector(n)?)?)
}

pub fn dot<T: Element>(
    queue: &Queue,
    n: usize,
    result: Operand<T>,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
) -> Result<Event> {
    Ok(blas::dot(queue, x.repeating(n)?, y.repeating(n)?, &result.elements(1)?)?)
}

pub fn dotc<T: Element>(
    queue: &Queue,
    n: usize,
    result: Operand<T>,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
) -> Result<Event> {
    Ok(blas::dot(queue, x.repeating(n)?.conjugate(), y.repeating(n)?, &result.elements(1)?)?)
}

pub fn nrm2<T: Element>(queue: &Queue, n: usize, result: Operand<T::Real>, x: VectorOperand<T>) -> Result<Event> {
    Ok(blas::nrm2(queue, x.vector(n)?, &result.elements(1)?)?)
}

pub fn asum<T: Element>(queue: &Queue, n: usize, result: Operand<T::Real>, x: VectorOperand<T>) -> Result<Event> {
    Ok(blas::asum(queue, x.forwards(n)?, &result.elements(1)?)?)
}

pub fn amax<T: Element>(queue: &Queue, n: usize, result: Operand<u32>, x: VectorOperand<T>) -> Result<Event> {
    Ok(blas::find_extreme(queue, Extreme::Largest, 1, x.forwards(n)?, &result.elements(1)?)?)
}

pub fn rotg<T: Element>(
    queue: &Queue,
    a: Operand<T>,
    b: Operand<T>,
    c: Operand<T::Real>,
    s: Operand<T>,
) -> Result<Event> {
    Ok(blas::rotg(queue, &a.elements(1)?, &b.elements(1)?, &c.elements(1)?, &s.elements(1)?)?)
}

pub fn rotmg<T: Real>(
    queue: &Queue,
    d1: Operand<T>,
    d2: Operand<T>,
    x1: Operand<T>,
    y1: Operand<T>,
    h: Operand<T>,
) -> Result<Event> {
    Ok(blas::rotmg(queue, &d1.elements(1)?, &d2.elements(1)?, &x1.elements(1)?, &y1.elements(1)?, &h.elements(5)?)?)
}

pub fn rot<T: Element>(
    queue: &Queue,
    n: usize,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
    c: T::Real,
    s: T::Real,
) -> Result<Event> {
    Ok(blas::rot(queue, x.vector(n)?, y.vector(n)?, c, s)?)
}

pub fn rotm<T: Real>(
    queue: &Queue,
    n: usize,
    x: VectorOperand<T>,
    y: VectorOperand<T>,
    h: Operand<T>,
) -> Result<Event> {
    Ok(blas::rotm(queue, x.vector(n)?, y.vector(n)?, &h.elements(5)?)?)
}
