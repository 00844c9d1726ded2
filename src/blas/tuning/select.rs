//! Chooses the kernel for a product, and into how many slices to cut its depth.
//!
//! Each kernel has a [`Speed`], from which a small model predicts its time on any shape; the quickest wins. The
//! choice depends on nothing but the shape and the data, so results repeat bit for bit.

use serde::{Deserialize, Serialize};

use super::kernel::{Core, Kernel, is_emulated};
use super::{Entry, Tuning};
use crate::blas::ElementType;
use crate::{Device, DeviceKind};

/// Nanoseconds that one more dispatch costs.
const DISPATCH_NS: f32 = 2500.0;

/// Dispatches that a split product adds: a clear, two passes over the factors, and the idle FMA kernel.
const SPLIT_DISPATCHES: f32 = 5.0;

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
        let (move_cost, overhead) = if kernel.core == Core::Fma { (1.0, 24.0) } else { (8.0, 96.0) };
        let crowded = single / slowdown / (1.0 + move_cost * (8.0 * moves(&kernel.tile) + 2.0 * moves(&kernel.part)));
        let busy = if device.is_software() { 1.0 } else { (kernel.invocations() as f32 / 256.0).min(1.0) * 0.7 };
        Self { crowded, alone: crowded * busy, overhead }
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
    /// The part of the work that triangles leave.
    pub share: f32,
    /// Which factors matrix units can only read from an aligned copy.
    pub unaligned: [bool; 2],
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
    /// The most memory for the sums of slices.
    slice_bytes: u64,
    /// Its kernels need no proof on first use.
    pub is_proven: bool,
    /// A kernel gets an aligned copy of a factor whose elements it uses this many times.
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
            slice_bytes: device.capabilities().window_bytes(),
            is_proven: tuning.is_proven && tuning.was_measured_on(device),
            copy_from_reuse: if device.is_software() { 256 } else { 3000 },
            kernels,
        }
    }

    /// This selector with nothing that would keep its first kernel from running as it is listed.
    pub(super) fn for_trial(mut self) -> Self {
        self.kernels.iter_mut().for_each(|(listed, _)| listed.truncate(1));
        Self { is_proven: true, copy_from_reuse: usize::MAX, slice_bytes: 0, ..self }
    }

    /// The quickest of the kernels that `is_allowed` accepts.
    pub fn choose(&self, problem: &Problem, is_allowed: impl Fn(&Kernel) -> bool) -> Choice {
        let (listed, plain) = &self.kernels[problem.element as usize];
        let choices = listed.iter().filter(|(kernel, _)| is_allowed(kernel)).map(|rated| self.slice(problem, rated));
        choices.reduce(quicker).unwrap_or_else(|| self.slice(problem, plain))
    }

    /// The best number of slices for one kernel. They help where there are too few tiles to fill the device.
    fn slice(&self, problem: &Problem, (kernel, speed): &Rated) -> Choice {
        let [m, n, k] = problem.size;
        let tiles = m.div_ceil(kernel.tile[0] as usize) * n.div_ceil(kernel.tile[1] as usize) * problem.batch;
        let choice = |slices| {
            let nanoseconds = self.predict(problem, kernel, speed, tiles, slices);
            Choice { kernel: *kernel, slices, nanoseconds }
        };
        // The slices' sums may take as much memory as the operands, and one binding.
        let bytes = |elements: usize, element: ElementType| elements as u64 * u64::from(element.bytes());
        let room = bytes((m + n) * k + m * n, problem.element).min(self.slice_bytes / problem.batch as u64);
        let most = (k / SLICE_GRAIN).min((room / bytes(m * n, problem.element.working())) as usize);
        if most < 2 || tiles >= 8 * self.compute_units {
            return choice(1);
        }
        let filling = [1, 2, 4, 8, 16].map(|crowd| (crowd * self.compute_units / tiles).clamp(1, most));
        filling.into_iter().map(|slices| choice(k.div_ceil(slice_depth(k, slices)))).fold(choice(1), quicker)
    }

    fn predict(&self, problem: &Problem, kernel: &Kernel, speed: &Speed, tiles: usize, slices: usize) -> f32 {
        let &Problem { element, size, batch, share, unaligned } = problem;
        let ([m, n, k], [tile_m, tile_n, tile_k]) = (size.map(|side| side as f32), kernel.tile.map(|side| side as f32));
        let units = self.compute_units as f32;

        // The busiest compute unit sets the time. Its tiles overlap, until it is as fast as it gets.
        let crowd = ((tiles * slices) as f32 * share / units).ceil();
        let depth = (slice_depth(size[2], slices) as f32).min((k / tile_k).ceil() * tile_k) + speed.overhead;
        let flops = flops_per_product(element) * tile_m * tile_n * depth * units;
        let arithmetic = flops * (crowd / speed.crowded).max(1.0 / speed.alone + 0.7 * (crowd - 1.0) / speed.crowded);

        let moving =
            |elements: f32, element: ElementType| elements * (batch as f32 * element.bytes() as f32) / self.bandwidth;
        let [a, b, c] = [m * k, n * k, m * n].map(|elements| moving(elements, element));
        let copy = |is_needed: bool, time: f32| if is_needed { DISPATCH_NS + 2.5 * time } else { 0.0 };
        let preparation = match kernel.core {
            Core::Fma => 0.0,
            Core::Matrix(_) => copy(unaligned[0], a) + copy(unaligned[1], b),
            Core::Split(_) => splitting_nanoseconds(a + b),
        };
        let gathering = if slices > 1 { DISPATCH_NS + moving(m * n * slices as f32, element.working()) } else { 0.0 };
        preparation + arithmetic.max(a + b + c) + 0.2 * arithmetic.min(a + b + c) + gathering
    }
}

fn quicker(first: Choice, second: Choice) -> Choice {
    if second.nanoseconds < first.nanoseconds { second } else { first }
}

/// What splitting adds to a product whose factors take `reading` nanoseconds to read: they move three times.
pub(super) fn splitting_nanoseconds(reading: f32) -> f32 {
    SPLIT_DISPATCHES * DISPATCH_NS + 3.5 * reading
}

/// The depth of each slice but the last.
pub(crate) fn slice_depth(k: usize, slices: usize) -> usize {
    k.div_ceil(slices).next_multiple_of(SLICE_GRAIN)
}

/// Real operations in one multiply-add.
pub(super) fn flops_per_product(element: ElementType) -> f32 {
    if element.is_complex() { 8.0 } else { 2.0 }
}
