//! Finds the quickest kernels on the device at hand.
//!
//! The search keeps one kernel for each core and size of tile, since each size suits some shape of product. It times
//! the kernels in use first, so that running out of time never leaves a tuning worse than it was, then a guess for
//! each size, and then the neighbours of every kernel that takes the lead.

use std::collections::{BTreeMap, HashSet, VecDeque};
use std::time::{Duration, Instant};
use std::{fmt, mem, thread};

use super::kernel::{Core, Kernel, MatrixUnits, planes};
use super::sample::{self, Trial};
use super::stopwatch::Stopwatch;
use super::{Entry, Problem, Selector, Speed, Tuning};
use crate::blas::ElementType::{self, C32, C64, F16, F32, F64};
use crate::{Device, Queue, Result};

/// The order in which types get their share of the time.
const ELEMENTS: [ElementType; 5] = [F32, F16, F64, C32, C64];

/// What [`tune`] has just done.
#[derive(Clone, Copy, Debug)]
pub struct TuneProgress {
    /// How much of the search is over, from 0 to 1, by time or by kernels, whichever is more.
    pub fraction: f32,
    /// The type of the factors.
    element: ElementType,
    /// The kernel that was tried.
    kernel: Kernel,
    /// Its speed, or `None` if it failed to compile or gave a wrong result.
    #[doc(hidden)]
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
    let incumbents = ELEMENTS
        .into_iter()
        .flat_map(|element| tuning.kernels(element).iter().map(move |entry| Trial::timed(element, entry.kernel)));
    let mut search = Search::default();
    search.propose(device, incumbents);
    let incumbents = search.waiting.clone();
    search.propose(device, seeds(device).into_iter());

    let mut stopwatch = Stopwatch::new(queue, tuning.compute_units_of(device))?;
    let (mut tried, mut fraction) = (0, 0f32);
    while start.elapsed() < budget && !search.waiting.is_empty() {
        // Compiling takes far longer than timing, so each batch is compiled and checked on all cores.
        let cores = thread::available_parallelism().map_or(1, usize::from);
        let batch: Vec<_> = search.waiting.drain(..cores.min(search.waiting.len())).collect();
        for (trial, is_right) in batch.iter().zip(check_all(queue, &batch, &mut stopwatch)?) {
            let speed = if is_right { Some(stopwatch.speed(trial)?) } else { None };
            if speed.is_some() && search.admit(trial.element, Entry { kernel: trial.kernel, speed }) {
                search.propose(device, neighbours(trial.kernel).map(|kernel| Trial::timed(trial.element, kernel)));
            }
            tried += 1;
            let spent = start.elapsed().div_duration_f32(budget).min(1.0);
            fraction = fraction.max(spent).max(tried as f32 / search.proposed.len() as f32);
            progress(&TuneProgress { fraction, element: trial.element, kernel: trial.kernel, speed });
            if spent >= 1.0 {
                break;
            }
        }
    }

    // Measured speeds cannot be weighed against estimated ones, so a type changes all its kernels or none.
    search.winners.retain(|element, _| incumbents.iter().skip(tried).all(|trial| trial.element != *element));
    let measured: Vec<_> = search.winners.keys().copied().collect();
    tuning.kernels.extend(search.winners);
    tuning.gigabytes_per_second = Some(stopwatch.bandwidth());
    prune(&mut tuning, &measured, device);
    Ok(Tuning { device: Some(device.name().to_owned()), origin: "a search".to_owned(), is_proven: false, ..tuning })
}

fn check_all(queue: &Queue, trials: &[Trial], stopwatch: &mut Stopwatch) -> Result<Vec<bool>> {
    thread::scope(|scope| {
        let checks: Vec<_> = trials.iter().map(|trial| scope.spawn(|| sample::check(queue, trial))).collect();
        stopwatch.keep_warm(|| checks.iter().any(|check| !check.is_finished()))?;
        Ok(checks.into_iter().map(|check| matches!(check.join(), Ok(Ok(true)))).collect())
    })
}

/// Drops those types' kernels that no shape would choose, since each one costs every call a little time.
fn prune(tuning: &mut Tuning, elements: &[ElementType], device: &Device) {
    const SIDES: [usize; 11] = [4, 16, 32, 64, 250, 600, 1000, 1400, 2050, 4000, 8000];
    let selector = Selector::new(tuning, device);
    for (&element, entries) in tuning.kernels.iter_mut().filter(|(element, _)| elements.contains(element)) {
        let mut chosen = HashSet::new();
        for [m, n] in SIDES.into_iter().flat_map(|m| SIDES.map(|n| [m, n])).filter(|[m, n]| m >= n) {
            for (k, batch) in [(64, 1), (32, 10_000), (512, 1), (512, 30), (1500, 1), (4000, 1), (100_000, 1)] {
                let problem = Problem { has_ragged_output: m % 8 != 0, ..Problem::general(element, [m, n, k], batch) };
                chosen.insert(selector.choose(&problem, usize::MAX, |_| true).kernel);
                chosen.insert(selector.choose(&problem, usize::MAX, |kernel| !kernel.splits()).kernel);
            }
        }
        let is_chosen = |kernel: Kernel| chosen.contains(&kernel) || chosen.contains(&kernel.mirrored());
        entries.retain(|entry| entry.speed.is_none() || is_chosen(entry.kernel));
    }
}

#[derive(Default)]
struct Search {
    proposed: HashSet<Trial>,
    waiting: VecDeque<Trial>,
    winners: BTreeMap<ElementType, Vec<Entry>>,
}

impl Search {
    /// Queues the trials that are new and that the device can run.
    fn propose(&mut self, device: &Device, trials: impl Iterator<Item = Trial>) {
        let fitting = trials.filter(|trial| trial.kernel.fits(trial.element, device) && is_sensible(trial));
        self.waiting.extend(fitting.filter(|trial| self.proposed.insert(*trial)));
    }

    /// Whether an entry takes the lead among those with its core and size of tile.
    fn admit(&mut self, element: ElementType, entry: Entry) -> bool {
        // A deep step suits a deep product, and wastes most of itself on a shallow one.
        let class =
            |kernel: Kernel| (mem::discriminant(&kernel.core), kernel.tile[0], kernel.tile[1], kernel.tile[2] > 32);
        // A kernel is also chosen for products that cannot crowd the device, so both figures count.
        let merit = |entry: &Entry| entry.speed.map_or(0.0, |speed| speed.crowded.powi(4) * speed.alone);
        let winners = self.winners.entry(element).or_default();
        match winners.iter_mut().find(|winner| class(winner.kernel) == class(entry.kernel)) {
            Some(winner) if merit(winner) >= merit(&entry) => return false,
            Some(winner) => *winner = entry,
            None => winners.push(entry),
        }
        true
    }
}

/// A first guess for each type, core and size of tile.
fn seeds(device: &Device) -> Vec<Trial> {
    const TILES: [[u32; 2]; 10] =
        [[128, 128], [256, 128], [128, 64], [64, 64], [64, 32], [32, 32], [64, 16], [128, 8], [32, 16], [16, 16]];
    let subgroup_size = if device.vendor() == "AMD" { 64 } else { 32 };
    let units = [(16, 4), (16, 1), (8, 1)].map(|(fragment, slot)| MatrixUnits { fragment, subgroup_size, slot });
    let mut trials = Vec::new();
    for ([m, n], element) in TILES.into_iter().flat_map(|tile| ELEMENTS.map(|element| (tile, element))) {
        let lanes = element.working().lanes();
        let mut kernels = Vec::new();
        if device.is_software() {
            // A CPU has caches in place of workgroup memory, and is quickest when its lanes share their columns.
            let part = [(m / 32).max(lanes), (n / 2).clamp(lanes, 32)];
            kernels.push(Kernel::fma([8 * part[0], part[1], 2], part, 0));
        } else {
            let least = if m * n >= 128 * 128 { 8 } else { lanes.max(m.min(n) / 16) };
            let single = Kernel::fma([m, n, 8], [least.max(m / 16), least], 2);
            // A small tile has too few invocations for a compute unit, unless several teams share its depths.
            let teams = 128 / single.invocations();
            kernels.push(if teams > 2 {
                Kernel { tile: [m, n, 8 * teams], stages: 1, teams, ..single }
            } else {
                single
            });
            // Splitting pays only where both factors are used many times.
            let cores = units.into_iter().flat_map(|units| [Core::Matrix(units), Core::Split(units)]);
            for core in cores.filter(|core| n * planes(element) >= 64 || matches!(core, Core::Matrix(_))) {
                let most = if matches!(core, Core::Split(_)) { [64, 32] } else { [64, 64] };
                let part = [(m, most[0]), (n, most[1])]
                    .map(|(side, most)| (side / 2).max(16).min(most / planes(element)).min(side));
                kernels.push(Kernel { core, lags: m >= 64, ..Kernel::fma([m, n, 32], part, 1) });
            }
        }
        trials.extend(kernels.into_iter().map(|kernel| Trial::timed(element, kernel)));
    }
    trials
}

/// Whether its sums can stay in registers. f16 needs no FMA kernels, since it uses those of f32.
fn is_sensible(&Trial { kernel, element, .. }: &Trial) -> bool {
    let sum_bytes = kernel.tile[0] * kernel.tile[1] * element.working().bytes();
    sum_bytes <= 512 * kernel.invocations() && (element != F16 || kernel.core != Core::Fma)
}

/// The kernels with the same tile that differ in one choice.
fn neighbours(kernel: Kernel) -> impl Iterator<Item = Kernel> {
    let Kernel { tile: [m, n, k], part: [part_m, part_n], stages, lags, teams, .. } = kernel;
    let parts =
        [[2 * part_m, part_n], [part_m / 2, part_n], [part_m, 2 * part_n], [part_m, part_n / 2], [part_n, part_m]];
    let others = [2 * k, k / 2].map(|k| Kernel { tile: [m, n, k], ..kernel }).into_iter();
    let others = others.chain([Kernel { lags: !lags, ..kernel }, Kernel { stages: 3 - stages, ..kernel }]);
    let others = others.chain([2 * teams, teams / 2].map(|teams| Kernel { teams, ..kernel }));
    others.chain(parts.map(|part| Kernel { part, ..kernel })).filter(move |_| stages > 0)
}
