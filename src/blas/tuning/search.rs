//! Finds the quickest kernels on the device at hand.
//!
//! The search keeps one kernel for each core and size of tile, since each size suits some shape of product. It times
//! the kernels in use first, so that running out of time never leaves a tuning worse than it was.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use super::kernel::{Core, Kernel, MatrixUnits};
use super::sample::{self, Trial};
use super::stopwatch::Stopwatch;
use super::{Entry, Speed, Tuning};
use crate::blas::ElementType::{self, C32, C64, F16, F32, F64};
use crate::{Device, Queue, Result};

/// The order in which types get their share of the time.
const ELEMENTS: [ElementType; 5] = [F32, F16, F64, C32, C64];

/// What [`tune`] has just done.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct TuneProgress {
    /// How much of the search is over, from 0 to 1, by time or by kernels, whichever is more.
    pub fraction: f32,
    /// The type of the factors.
    pub element: ElementType,
    /// The kernel that was tried.
    pub kernel: Kernel,
    /// Its speed, or `None` if it failed to compile or gave a wrong result.
    pub speed: Option<Speed>,
}

impl fmt::Display for TuneProgress {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.speed {
            Some(speed) => write!(f, "{} {}: {:.1} GFLOP/s", self.element, self.kernel, speed.crowded),
            None => write!(f, "{} {}: rejected", self.element, self.kernel),
        }
    }
}

/// Searches for the quickest GEMM kernels on a queue's device, checking each against a known answer.
///
/// No kernel is started once `budget` has passed. [`Tuning::save`] makes the result the device's default, and
/// [`Tuning::apply`] uses it at once. Timings are only as good as the device is idle.
///
/// ```
/// use std::time::Duration;
///
/// let queue = wgcl::Context::best()?.queue();
/// let tuning = wgcl::blas::tune(&queue, Duration::from_millis(100), |progress| println!("{progress}"))?;
/// let tuned_queue = tuning.apply(&queue);
/// # Ok::<(), wgcl::Error>(())
/// ```
pub fn tune(queue: &Queue, budget: Duration, mut progress: impl FnMut(&TuneProgress)) -> Result<Tuning> {
    let (start, device) = (Instant::now(), queue.device());
    let mut tuning = Tuning::of(device)?;
    let incumbents: Vec<_> = ELEMENTS
        .into_iter()
        .flat_map(|element| tuning.kernels(element).iter().map(move |entry| Trial::timed(element, entry.kernel)))
        .filter(|trial| trial.kernel.fits(trial.element, device))
        .collect();
    let challengers = challengers(device).into_iter().filter(|trial| !incumbents.contains(trial));
    let trials: Vec<_> = incumbents.iter().copied().chain(challengers).collect();

    let mut stopwatch = Stopwatch::new(queue, tuning.compute_units_of(device))?;
    let mut winners = BTreeMap::<_, Vec<Entry>>::new();
    let mut tried = 0;
    // Compiling takes far longer than timing, so each batch is compiled and checked on all cores.
    'search: for batch in trials.chunks(thread::available_parallelism().map_or(1, usize::from)) {
        if start.elapsed() >= budget {
            break;
        }
        for (trial, is_right) in batch.iter().zip(check_all(queue, batch)) {
            let speed = if is_right { Some(stopwatch.speed(trial)?) } else { None };
            if speed.is_some() {
                admit(winners.entry(trial.element).or_default(), Entry { kernel: trial.kernel, speed });
            }
            tried += 1;
            let fraction = (tried as f32 / trials.len() as f32).max(start.elapsed().div_duration_f32(budget)).min(1.0);
            progress(&TuneProgress { fraction, element: trial.element, kernel: trial.kernel, speed });
            if start.elapsed() >= budget {
                break 'search;
            }
        }
    }

    // Measured speeds cannot be weighed against estimated ones, so a type changes all its kernels or none.
    winners.retain(|element, _| incumbents.iter().skip(tried).all(|trial| trial.element != *element));
    tuning.kernels.extend(winners);
    tuning.gigabytes_per_second = Some(stopwatch.bandwidth());
    Ok(Tuning { device: Some(device.name().to_owned()), origin: "a search".to_owned(), is_proven: false, ..tuning })
}

fn check_all(queue: &Queue, trials: &[Trial]) -> Vec<bool> {
    thread::scope(|scope| {
        let checks: Vec<_> = trials.iter().map(|trial| scope.spawn(|| sample::check(queue, trial))).collect();
        checks.into_iter().map(|check| matches!(check.join(), Ok(Ok(true)))).collect()
    })
}

/// Adds an entry, unless a quicker one has the same core and size of tile.
fn admit(winners: &mut Vec<Entry>, entry: Entry) {
    let class = |kernel: Kernel| (mem::discriminant(&kernel.core), kernel.tile[0], kernel.tile[1]);
    // Large tiles are chosen to fill the device and small ones when nothing can, so both figures count.
    let merit = |entry: &Entry| entry.speed.map_or(0.0, |speed| speed.crowded * speed.crowded * speed.alone);
    match winners.iter_mut().find(|winner| class(winner.kernel) == class(entry.kernel)) {
        Some(winner) if merit(winner) < merit(&entry) => *winner = entry,
        Some(_) => {}
        None => winners.push(entry),
    }
}

/// Every kernel worth trying. The types take turns, each with its large tiles first.
fn challengers(device: &Device) -> Vec<Trial> {
    let mut ranked = Vec::new();
    for element in ELEMENTS {
        let fitting = candidates(element, device).into_iter().filter(|kernel| kernel.fits(element, device));
        ranked.extend(fitting.map(|kernel| Trial::timed(element, kernel)).enumerate());
    }
    ranked.sort_by_key(|(rank, _)| *rank);
    ranked.into_iter().map(|(_, trial)| trial).collect()
}

fn candidates(element: ElementType, device: &Device) -> Vec<Kernel> {
    const TILES: [[u32; 2]; 9] =
        [[128, 128], [256, 128], [128, 64], [64, 64], [64, 32], [128, 16], [32, 32], [64, 8], [16, 16]];
    const FMA_PARTS: [[u32; 2]; 7] = [[16, 8], [8, 8], [8, 4], [4, 4], [4, 2], [2, 2], [1, 1]];
    const MATRIX_PARTS: [[u32; 2]; 5] = [[64, 64], [64, 32], [32, 32], [32, 16], [16, 16]];

    if device.is_software() {
        // A CPU has caches in place of workgroup memory, and is quickest when a row of lanes shares its columns.
        let parts = [[8, 16], [4, 32], [4, 16], [8, 8], [4, 8], [2, 8], [4, 4], [2, 2]].into_iter();
        let direct = parts.map(|[m, n]| Kernel::fma([8 * m, n, 1], [m, n], 0));
        return direct.filter(|_| element != F16).collect();
    }
    let mut cores = Vec::from_iter((element != F16).then_some(Core::Fma));
    let subgroup_size = if device.vendor() == "AMD" { 64 } else { 32 };
    for (fragment, slot) in [(16, 4), (16, 1), (8, 1)] {
        let units = MatrixUnits { fragment, subgroup_size, slot };
        cores.extend([Core::Matrix(units), Core::Split(units)]);
    }
    let mut kernels = Vec::new();
    for (tile, core) in TILES.into_iter().flat_map(|tile| cores.iter().map(move |&core| (tile, core))) {
        let (parts, depths) = match core {
            Core::Fma => (&FMA_PARTS[..], [8, 16]),
            Core::Matrix(_) if element == F16 => (&MATRIX_PARTS[..], [32, 64]),
            _ => (&MATRIX_PARTS[..], [16, 32]),
        };
        for (&part, depth) in parts.iter().flat_map(|part| depths.map(|depth| (part, depth))) {
            let staged = [2, 1].map(|stages| Kernel { core, tile: [tile[0], tile[1], depth], part, stages, trial: 0 });
            // Sums beyond 512 bytes an invocation do not stay in registers.
            let sum_bytes = |kernel: &Kernel| tile[0] * tile[1] * element.working().bytes() / kernel.invocations();
            let is_sensible = |kernel: &Kernel| (64..=256).contains(&kernel.invocations()) && sum_bytes(kernel) <= 512;
            kernels.extend(staged.into_iter().find(|kernel| kernel.fits(element, device)).filter(is_sensible));
        }
    }
    kernels
}
