//! Measures a kernel's [`Speed`], by the host's clock over products run back to back on random numbers.
//!
//! A GPU that idles between kernels lowers its clocks, and then runs several times slower for seconds. So the device is
//! kept busy, and a timing counts only while a fixed product is as quick as it has been.

use std::time::{Duration, Instant};

use num_complex::Complex;

use super::sample::{Trial, encode};
use super::select::{flops_per_product, splitting_nanoseconds};
use super::{Kernel, Speed};
use crate::blas::{self, ElementType};
use crate::{Buffer, Queue, Result};

/// Runs shorter than this read slow, since starting and waiting count for too much.
const LEAST_RUN: Duration = Duration::from_millis(5);

/// A product is made deep enough to take about this long, if the estimate of its speed is right.
const PRODUCT_NANOSECONDS: f32 = 2e7;

/// The factors of a product that is too small to time are deepened, up to this size.
const MOST_FACTOR_BYTES: usize = 64 << 20;

/// How long an idle GPU may take to raise its clocks.
const WARMING: Duration = Duration::from_millis(1500);

/// The random numbers repeat after this many: a prime, so that no two nearby rows are alike.
const PERIOD: usize = 4093;

pub(super) struct Stopwatch<'q> {
    queue: &'q Queue,
    compute_units: usize,
    bandwidth: f32,
    /// Random numbers of each type that has been timed, to serve as both factors.
    factors: [Option<Buffer<u8>>; ElementType::ALL.len()],
    output: Buffer<u8>,
    /// The time of the yardstick at full clocks.
    yardstick: f32,
}

impl<'q> Stopwatch<'q> {
    pub fn new(queue: &'q Queue, compute_units: u32) -> Result<Self> {
        // Larger than the caches of a GPU.
        let len = if queue.device().is_software() { 2 << 20 } else { 30 << 20 };
        let (source, target) = (queue.context().buffer::<f32>(len)?, queue.context().buffer::<f32>(len)?);
        let (compute_units, factors, output) = (compute_units as usize, Default::default(), target.bytes());
        let mut stopwatch = Self { queue, compute_units, bandwidth: 1.0, factors, output, yardstick: f32::INFINITY };
        let start = Instant::now();
        stopwatch.keep_warm(|| start.elapsed() < WARMING)?;
        let copying = nanoseconds(queue, LEAST_RUN, || blas::copy(queue, &source, &target).map(drop))?;
        Ok(Self { bandwidth: 2.0 * (len * size_of::<f32>()) as f32 / copying, ..stopwatch })
    }

    /// Keeps a GPU busy for as long as `is_waiting`.
    pub fn keep_warm(&mut self, is_waiting: impl Fn() -> bool) -> Result<()> {
        while !self.queue.device().is_software() && is_waiting() {
            self.is_at_full_clocks(4 * LEAST_RUN)?;
        }
        Ok(())
    }

    /// Whether a fixed product, the yardstick, is about as quick as it has ever been.
    fn is_at_full_clocks(&mut self, run: Duration) -> Result<bool> {
        if self.queue.device().is_software() {
            return Ok(true);
        }
        let plain = Kernel::plain(ElementType::F32, self.queue.device().capabilities());
        let now = self.time(&Trial::timed(ElementType::F32, plain), [2048, 2048], 2048, run)?;
        self.yardstick = self.yardstick.min(now);
        Ok(now <= 1.15 * self.yardstick)
    }

    /// A kernel's speed, measured once more if the clocks had fallen by the end.
    pub fn speed(&mut self, trial: &Trial) -> Result<Speed> {
        self.settle()?;
        let speed = self.measure(trial)?;
        if self.is_at_full_clocks(LEAST_RUN)? {
            return Ok(speed);
        }
        self.settle()?;
        self.measure(trial)
    }

    /// Works the device until its clocks are up. If they stay down, as on a hot one, that becomes the measure.
    fn settle(&mut self) -> Result<()> {
        let (start, mut run) = (Instant::now(), LEAST_RUN);
        while !self.is_at_full_clocks(run)? {
            run = 4 * LEAST_RUN;
            if start.elapsed() > 2 * WARMING {
                self.yardstick = f32::INFINITY;
            }
        }
        Ok(())
    }

    /// Bytes read and written in a nanosecond.
    pub fn bandwidth(&self) -> f32 {
        self.bandwidth
    }

    fn measure(&mut self, trial: &Trial) -> Result<Speed> {
        let (element, [tile_m, tile_n, _]) = (trial.element, trial.kernel.tile.map(|side| side as usize));
        // Tiles form a block of `compute_units` times `crowd`, as near to square as that number allows.
        let units = self.compute_units;
        let fold = [4, 2].into_iter().find(|fold| units.is_multiple_of(*fold)).unwrap_or(1);
        let shape = |crowd: usize| [units / fold * tile_m, fold * crowd * tile_n];
        let flops = |[m, n]: [usize; 2]| flops_per_product(element) * (m * n) as f32;
        let crowded = shape((8 * 128 * 128 / (tile_m * tile_n)).clamp(4, 128));
        let estimate = Speed::estimate(&trial.kernel, element, self.queue.device());
        let deep = ((PRODUCT_NANOSECONDS * estimate.crowded / flops(crowded)) as usize).clamp(512, 4096) / 256 * 256;
        let shallow = (deep / 8).max(128);

        let (deep_time, shallow_time) =
            (self.time(trial, crowded, deep, LEAST_RUN)?, self.time(trial, crowded, shallow, LEAST_RUN)?);
        let per_depth = ((deep_time - shallow_time) / (deep - shallow) as f32).max(0.5 * deep_time / deep as f32);
        let overhead = (deep_time / per_depth - deep as f32).max(0.0);
        let [m, n] = shape(1);
        let deeper = (MOST_FACTOR_BYTES / ((m + n) * element.bytes() as usize) / 256 * 256).clamp(deep, 4 * deep);
        let alone = flops([m, n]) * (deeper as f32 + overhead) / self.time(trial, [m, n], deeper, LEAST_RUN)?;
        let crowded = flops(crowded) / per_depth;
        Ok(Speed { crowded, alone: alone.min(crowded), overhead })
    }

    /// Nanoseconds in the kernel itself.
    fn time(&mut self, trial: &Trial, [m, n]: [usize; 2], k: usize, run: Duration) -> Result<f32> {
        let bytes = trial.element.bytes() as usize;
        if self.output.len() < m * n * bytes {
            self.output = self.queue.context().buffer(m * n * bytes)?;
        }
        let factors = self.random(trial.element, (m + n) * k)?;
        let buffers = [factors.slice(..m * k * bytes)?, factors.slice(m * k * bytes..)?, self.output.clone()];
        let queue = trial.queue(self.queue)?;
        let whole = nanoseconds(&queue, run, || trial.multiply(&queue, &buffers, [m, n, k]))?;
        let splitting = splitting_nanoseconds(((m + n) * k * bytes) as f32 / self.bandwidth);
        Ok(if trial.kernel.splits() { (whole - splitting).max(0.2 * whole) } else { whole })
    }

    fn random(&mut self, element: ElementType, len: usize) -> Result<Buffer<u8>> {
        match &mut self.factors[element as usize] {
            Some(buffer) if buffer.len() >= len * element.bytes() as usize => Ok(buffer.clone()),
            slot => {
                let mut random = fastrand::Rng::with_seed(1);
                let period = encode(element, (0..PERIOD).map(|_| Complex::new(random.f64() - 0.5, random.f64() - 0.5)));
                let buffer = self.queue.upload(&period.repeat(len.div_ceil(PERIOD)))?;
                self.queue.finish()?;
                Ok(slot.insert(buffer).clone())
            }
        }
    }
}

/// The time of one `enqueue`: the quicker of two runs, after others have warmed the device and sized them.
fn nanoseconds(queue: &Queue, least_run: Duration, enqueue: impl Fn() -> Result<()>) -> Result<f32> {
    let run = |count: u32| -> Result<Duration> {
        let start = Instant::now();
        (0..count).try_for_each(|_| enqueue())?;
        queue.finish()?;
        Ok(start.elapsed() / count)
    };
    run(1)?;
    let count = least_run.div_duration_f32(run(1)?).ceil().clamp(1.0, 1000.0) as u32;
    Ok(run(count)?.min(run(count)?).as_secs_f32() * 1e9)
}
