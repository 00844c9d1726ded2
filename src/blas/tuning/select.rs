//! Chooses the kernel for a product, and into how many slices to cut its depth.
//!
//! Each kernel has a [`Speed`], from which a small model predicts its time on any shape; the quickest wins. The
//! choice depends on nothing but the shape and the data, so results repeat bit for bit.

use serde::{Deserialize, Serialize};

use super::kernel::{Core, Kernel, is_emulated};
use super::{Entry, Tuning};
use crate::blas::ElementType;
use crate::{Device, DeviceKind};

/// Nanoseconds that one more dispatch costs, on a GPU and on a CPU, which wakes its threads for each.
const DISPATCH_NS: f32 = 3500.0;
const SOFTWARE_DISPATCH_NS: f32 = 30_000.0;

/// A copy of a factor repays a kernel that uses each of its elements this many times.
const COPY_FROM_REUSE: usize = 3000;

/// A slice's depth is a multiple of this, which every kernel's step divides.
pub(crate) const SLICE_GRAIN: usize = 64;

/// How fast a kernel runs on a device.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Speed {
    /// GFLOP/s on a deep product with many tiles for each compute unit.
    pub crowded: f32,
    /// GFLOP/s on a deep product with one tile for each compute unit, where nothing hides a wait.
    pub alone: f32,
    /// The depth of product that takes as long as starting a tile and writing it out.
    pub overhead: f32,
}

impl Speed {
    /// A guess from the kind of device, and from how often the kernel uses each element that it moves.
    pub(super) fn estimate(kernel: &Kernel, element: ElementType, device: &Device) -> Self {
        let single = match device.kind() {
            DeviceKind::Discrete => 30_000.0,
            DeviceKind::Integrated | DeviceKind::Other => 2_000.0,
            DeviceKind::Software => 50.0,
        };
        let slowdown = match (element.real(), kernel.core) {
            _ if is_emulated(element, device.capabilities()) => 200.0,
            (ElementType::F64, _) if !device.is_software() => 32.0,
            (ElementType::F64, _) => 2.0,
            (ElementType::F16, Core::Matrix(_)) => 0.25,
            (_, Core::Matrix(_) | Core::Split(_)) => 0.6,
            _ => 1.0,
        };
        let moves = |sides: &[u32]| 1.0 / sides[0] as f32 + 1.0 / sides[1] as f32;
        let (move_cost, ends) = if kernel.core == Core::Fma { (1.0, 16.0) } else { (8.0, 64.0) };
        let crowded = single / slowdown / (1.0 + move_cost * (8.0 * moves(&kernel.tile) + 2.0 * moves(&kernel.part)));
        let busy = if device.is_software() { 1.0 } else { (kernel.invocations() as f32 / 256.0).min(1.0) * 0.7 };
        Self { crowded, alone: crowded * busy, overhead: ends + 0.75 * kernel.tile[2] as f32 }
    }

    pub(super) fn is_sane(&self) -> bool {
        [self.crowded, self.alone, 1.0 + self.overhead].iter().all(|figure| figure.is_normal() && *figure > 0.0)
    }
}

/// What the choice of a kernel depends on.
pub(crate) struct Problem {
    /// The type of the factors.
    pub element: ElementType,
    /// m, n and k.
    pub size: [usize; 3],
    pub batch: usize,
    /// Only a triangle of C is computed.
    pub has_triangular_output: bool,
    /// C is written element by element.
    pub has_ragged_output: bool,
    /// A factor is triangular, so that tiles are half as deep on average.
    pub has_triangular_factor: bool,
    /// Which factors matrix units can only read from an aligned copy.
    pub unaligned: [bool; 2],
}

impl Problem {
    /// A product of general, aligned matrices.
    pub fn general(element: ElementType, size: [usize; 3], batch: usize) -> Self {
        Self {
            element,
            size,
            batch,
            has_triangular_output: false,
            has_ragged_output: false,
            has_triangular_factor: false,
            unaligned: [false; 2],
        }
    }

    /// The tiles of `kernel` that have anything to compute.
    fn tiles(&self, kernel: &Kernel) -> usize {
        let [down, across] = [0, 1].map(|axis| self.size[axis].div_ceil(kernel.tile[axis] as usize));
        self.batch * if self.has_triangular_output { (down * across + down.max(across)) / 2 } else { down * across }
    }
}

/// A kernel and how to run it.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    pub kernel: Kernel,
    pub slices: usize,
    pub nanoseconds: f32,
}

type Rated = (Kernel, Speed);

/// A [`Tuning`] made ready for one device: every kernel fits it, and has a speed.
pub(crate) struct Selector {
    compute_units: usize,
    /// Bytes in a nanosecond.
    bandwidth: f32,
    dispatch_nanoseconds: f32,
    may_slice: bool,
    /// Its kernels need no proof on first use.
    pub is_proven: bool,
    /// Products are not cut to save memory.
    pub is_forced: bool,
    /// [`COPY_FROM_REUSE`], but for trials.
    pub copy_from_reuse: usize,
    /// For each element type, the listed kernels, then the one to use when none of them may be.
    kernels: [(Vec<Rated>, Rated); ElementType::ALL.len()],
}

impl Selector {
    pub fn new(tuning: &Tuning, device: &Device) -> Self {
        let kernels = ElementType::ALL.map(|element| {
            let rate =
                |kernel, speed: Option<Speed>| (kernel, speed.unwrap_or(Speed::estimate(&kernel, element, device)));
            // f16 is computed with as f32, by the same FMA kernels.
            let borrowed = tuning.kernels(element.working()).iter().filter(|entry| entry.kernel.core == Core::Fma);
            let entries = tuning.kernels(element).iter().chain(borrowed.filter(|_| element != element.working()));
            let both_ways = entries.flat_map(|&Entry { kernel, speed }| {
                // Staging treats rows and columns alike, so the mirror image of such a kernel is as fast.
                let mirrored = (kernel.stages > 0 && kernel.tile[0] != kernel.tile[1]).then(|| kernel.mirrored());
                [kernel].into_iter().chain(mirrored).map(move |kernel| (kernel, speed))
            });
            let fitting = both_ways.filter(|(kernel, _)| kernel.fits(element, device));
            let plain = Kernel::plain(element, device.capabilities());
            (fitting.map(|(kernel, speed)| rate(kernel, speed)).collect(), rate(plain, None))
        });
        Self {
            compute_units: tuning.compute_units_of(device) as usize,
            bandwidth: tuning.bandwidth_of(device),
            dispatch_nanoseconds: if device.is_software() { SOFTWARE_DISPATCH_NS } else { DISPATCH_NS },
            may_slice: true,
            is_proven: tuning.is_proven && tuning.was_measured_on(device),
            is_forced: tuning.is_forced,
            copy_from_reuse: COPY_FROM_REUSE,
            kernels,
        }
    }

    /// This selector with nothing that would keep its first kernel from running as it is listed.
    pub(super) fn for_trial(mut self) -> Self {
        self.kernels.iter_mut().for_each(|(listed, _)| listed.truncate(1));
        Self { is_proven: true, copy_from_reuse: usize::MAX, may_slice: false, ..self }
    }

    /// The quickest way to run a product by a kernel that `is_allowed` accepts, in at most so many slices.
    pub fn choose(&self, problem: &Problem, most_slices: usize, is_allowed: impl Fn(&Kernel) -> bool) -> Choice {
        let whole = self.choose_kernel(problem, 1, &is_allowed);
        // Slices cannot repay their extra dispatch here, and a small call cannot afford the search.
        if !self.may_slice || whole.nanoseconds < 1.5 * self.dispatch_nanoseconds {
            return whole;
        }
        let (first, others) = self.allowed(problem.element, is_allowed);
        [first]
            .into_iter()
            .chain(others)
            .flat_map(|rated| self.sliced(problem, rated, most_slices))
            .fold(whole, quicker)
    }

    /// The same in exactly so many slices.
    pub fn choose_kernel(&self, problem: &Problem, slices: usize, is_allowed: impl Fn(&Kernel) -> bool) -> Choice {
        let (first, others) = self.allowed(problem.element, is_allowed);
        others.map(|rated| self.predict(problem, rated, slices)).fold(self.predict(problem, first, slices), quicker)
    }

    /// The first of the kernels that may be used, and the others.
    fn allowed(
        &self,
        element: ElementType,
        is_allowed: impl Fn(&Kernel) -> bool,
    ) -> (&Rated, impl Iterator<Item = &Rated>) {
        let (listed, plain) = &self.kernels[element as usize];
        let mut others = listed.iter().filter(move |(kernel, _)| is_allowed(kernel));
        (others.next().unwrap_or(plain), others)
    }

    /// The ways to cut a kernel's product into slices, which help where there are too few tiles to fill the device.
    fn sliced(&self, problem: &Problem, rated: &Rated, most_slices: usize) -> impl Iterator<Item = Choice> {
        let (k, tiles) = (problem.size[2], problem.tiles(&rated.0));
        let most = most_slices.min(k / SLICE_GRAIN);
        let mut last = 1;
        let counts = [1, 2, 4, 8, 16].map(|crowd| (crowd * self.compute_units / tiles).min(most));
        let distinct = counts.into_iter().filter(move |&slices| slices > std::mem::replace(&mut last, slices.max(1)));
        distinct.map(move |slices| self.predict(problem, rated, k.div_ceil(slice_depth(k, slices))))
    }

    /// The factors here were fitted to the H100's times over random shapes.
    fn predict(&self, problem: &Problem, &(kernel, speed): &Rated, slices: usize) -> Choice {
        let &Problem { element, size, batch, unaligned, .. } = problem;
        let ([m, n, k], [tile_m, tile_n, tile_k]) = (size.map(|side| side as f32), kernel.tile.map(|side| side as f32));
        let units = self.compute_units as f32;

        // The busiest compute unit sets the time. Its tiles overlap, until it is as fast as it gets.
        let crowd = (problem.tiles(&kernel) * slices) as f32 / units;
        let crowd = if problem.has_triangular_factor { (0.5 * crowd + 0.25).max(1.0) } else { crowd.ceil() };
        let depth = (slice_depth(size[2], slices) as f32).min((k / tile_k).ceil() * tile_k) + speed.overhead;
        // Lagging and writing C element by element compete for registers, which matrix units have few of to spare.
        let is_cramped = kernel.lags && problem.has_ragged_output && matches!(kernel.core, Core::Matrix(_));
        let flops = flops_per_product(element) * tile_m * tile_n * depth * units * if is_cramped { 1.08 } else { 1.0 };
        let arithmetic = flops * (crowd / speed.crowded).max(1.0 / speed.alone + 0.7 * (crowd - 1.0) / speed.crowded);

        let moving =
            |elements: f32, element: ElementType| elements * (batch as f32 * element.bytes() as f32) / self.bandwidth;
        let [a, b, c] = [m * k, n * k, m * n].map(|elements| moving(elements, element));
        let pass = |is_needed: bool, time: f32| if is_needed { self.dispatch_nanoseconds + time } else { 0.0 };
        let preparation = match kernel.core {
            Core::Fma => 0.0,
            Core::Matrix(_) => pass(unaligned[0], 3.0 * a) + pass(unaligned[1], 3.0 * b),
            Core::Split(_) => splitting_nanoseconds(a + b),
        };
        let gathering = pass(slices > 1, 0.75 * moving(m * n * slices as f32, element.working()));
        let nanoseconds = preparation + arithmetic.max(a + b + c) + 0.25 * arithmetic.min(a + b + c) + gathering;
        Choice { kernel, slices, nanoseconds }
    }
}

fn quicker(first: Choice, second: Choice) -> Choice {
    if second.nanoseconds < first.nanoseconds { second } else { first }
}

/// What splitting adds to a product whose factors take `reading` nanoseconds to read: three more
/// dispatches, in which they move three times.
pub(super) fn splitting_nanoseconds(reading: f32) -> f32 {
    3.0 * DISPATCH_NS + 4.4 * reading
}

/// The depth of each slice but the last.
pub(crate) fn slice_depth(k: usize, slices: usize) -> usize {
    k.div_ceil(slices).next_multiple_of(SLICE_GRAIN)
}

/// Real operations in one multiply-add.
pub(super) fn flops_per_product(element: ElementType) -> f32 {
    if element.is_complex() { 8.0 } else { 2.0 }
}
