//! Products with known answers, for checking a kernel and for timing it.
//!
//! Their factors are numbers whose sums every type holds exactly, so a right kernel matches bit for bit.

use half::f16;
use num_complex::Complex;

use super::{Kernel, Selector, Tuning, settings};
use crate::blas::level3::{Planner, Product};
use crate::blas::view::{Axis, Factor, View};
use crate::blas::{Element, ElementType, Shape};
use crate::{Buffer, Queue, QueueOptions, Result};

/// The lines of a checked factor start at multiples of this, so that the kernel reads them where they are.
const ALIGNMENT: usize = 8;

/// A kernel at one of its tasks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Trial {
    pub kernel: Kernel,
    pub element: ElementType,
    /// Which factors are contiguous along k.
    pub along_k: [bool; 2],
}

impl Trial {
    /// The task on which a kernel is timed. Large tiles get their factors copied into the layout that suits them,
    /// and thin ones often meet the one that suits them least.
    pub fn timed(element: ElementType, kernel: Kernel) -> Self {
        let shorter_side = kernel.tile[0].min(kernel.tile[1]);
        Self { kernel, element, along_k: [shorter_side <= 16, shorter_side < 128] }
    }

    /// A new queue that runs only this kernel, in one slice. The user's own queue may be waiting for the user.
    pub fn queue(&self, beside: &Queue) -> Result<Queue> {
        let queue = Queue::new(beside.context(), beside.device(), QueueOptions::default())?;
        let tuning = Tuning::single(self.element, self.kernel);
        Ok(settings::with_selector(&queue, Selector::new(&tuning, queue.device()).for_trial()))
    }

    /// Enqueues `C = A Bᵀ`, where `buffers` hold A, B and C.
    pub fn multiply(&self, queue: &Queue, buffers: &[Buffer<u8>; 3], [m, n, k]: [usize; 3]) -> Result<()> {
        let factor = |which: usize, rows: usize| {
            let [row_stride, column_stride] = strides(rows, k, self.along_k[which]).map(|stride| stride as i64);
            View::new(buffers[which].region(), self.element, Axis::new(rows, row_stride), Axis::new(k, column_stride))
        };
        let c = View::dense(buffers[2].region(), self.element, Shape(m, n), 1);
        let (a, b) = (factor(0, m), factor(1, n));
        let mut planner = Planner::new(queue, "gemm trial", &[&a, &b, &c])?;
        planner.multiply(Product { alpha: Factor::ONE, a, b, beta: Factor::ZERO, c })?;
        planner.submit().map(drop)
    }
}

fn strides(rows: usize, k: usize, along_k: bool) -> [usize; 2] {
    if along_k { [k.next_multiple_of(ALIGNMENT), 1] } else { [1, rows.next_multiple_of(ALIGNMENT)] }
}

/// Whether the kernel gets every element right in products that are ragged in m, n and k.
pub(super) fn check(beside: &Queue, trial: &Trial) -> Result<bool> {
    let mut random = fastrand::Rng::with_seed(1);
    let mut small = || f64::from(random.i32(1..=3)) * if random.bool() { 1.0 } else { -1.0 };
    if !trial.kernel.splits() {
        return is_exact(beside, trial, 147, |_, _| small());
    }
    // In each term one number needs its low half, and the other keeps the sum within 24 bits.
    let both_halves = |which, l| if l % 2 == which { 4097.0 + 2.0 * small() } else { 1024.0 * small() };
    // Beside one large element, the low halves of the rest are subnormal, and must not be flushed.
    let subnormal = |which: usize, l| [[16384.0, 1.0 + 2f64.powi(-15)], [0.0, 1.0]][which][usize::from(l > 0)];
    Ok(is_exact(beside, trial, 147, both_halves)? && is_exact(beside, trial, 225, subnormal)?)
}

/// Whether a product of depth `k` is exact. `part` gives a real or imaginary part, for a factor and a depth.
fn is_exact(beside: &Queue, trial: &Trial, k: usize, mut part: impl FnMut(usize, usize) -> f64) -> Result<bool> {
    let (m, n) = (trial.kernel.tile[0] as usize + 3, trial.kernel.tile[1] as usize + 5);
    let mut element =
        |which, l| Complex::new(part(which, l), if trial.element.is_complex() { part(which, l) } else { 0.0 });
    let [a, b] =
        [(0, m), (1, n)].map(|(which, rows)| (0..rows * k).map(|at| element(which, at % k)).collect::<Vec<_>>());

    let queue = trial.queue(beside)?;
    let upload = |values: &[Complex<f64>], along_k: bool| {
        let rows = values.len() / k;
        let [row_stride, column_stride] = strides(rows, k, along_k);
        let mut stored = vec![Complex::from(f64::NAN); (rows * row_stride).max(k * column_stride)];
        for (at, value) in values.iter().enumerate() {
            stored[at / k * row_stride + at % k * column_stride] = *value;
        }
        queue.upload(&encode(trial.element, stored))
    };
    let c = queue.upload(&encode(trial.element, vec![Complex::from(f64::NAN); m * n]))?;
    let buffers = [upload(&a, trial.along_k[0])?, upload(&b, trial.along_k[1])?, c];
    trial.multiply(&queue, &buffers, [m, n, k])?;

    let dot = |a: &[Complex<f64>], b: &[Complex<f64>]| a.iter().zip(b).map(|(a, b)| a * b).sum();
    let expected = b.chunks(k).flat_map(|column| a.chunks(k).map(move |row| dot(row, column)));
    Ok(queue.read(&buffers[2])? == encode(trial.element, expected))
}

/// The bytes of some numbers as elements of one type.
pub(super) fn encode(element: ElementType, values: impl IntoIterator<Item = Complex<f64>>) -> Vec<u8> {
    fn bytes<T: Element>(values: impl IntoIterator<Item = Complex<f64>>) -> Vec<u8> {
        bytemuck::cast_slice(&values.into_iter().map(T::narrow).collect::<Vec<_>>()).to_vec()
    }
    match element {
        ElementType::F16 => bytes::<f16>(values),
        ElementType::F32 => bytes::<f32>(values),
        ElementType::F64 => bytes::<f64>(values),
        ElementType::C32 => bytes::<Complex<f32>>(values),
        ElementType::C64 => bytes::<Complex<f64>>(values),
    }
}
