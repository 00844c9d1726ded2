//! Shapes the matrix-vector core to a matrix: see `level2/product.wgsl` for the terms.
//!
//! Three wishes compete: lanes along the grain of memory, so that loads are long runs; enough invocations to keep the
//! device busy; and few lanes beyond the edges of a band. Whatever is chosen, the slices cover every stored element.

use crate::blas::Shape;
use crate::blas::machine::{MOST_STEPS, Machine, lanes};
use crate::blas::view::View;

/// Lanes that load a run of memory long enough for full bandwidth.
const LONG_RUN: usize = 32;

/// Lanes that are enough for a matrix in cache.
const SHORT_RUN: usize = 4;

/// A matrix of up to this many bytes is likely in cache.
const CACHED_BYTES: u64 = 16 << 20;

/// A band with fewer diagonals is thin.
const THIN_BAND: usize = 16;

/// A team takes up to this many steps in less time than the dispatch that would add up its slices.
const STEPS_WORTH_A_DISPATCH: usize = 16;

/// A slice has at least this many steps, so that its sums are a small part of the traffic.
const STEPS_IN_A_SLICE: usize = 4;

/// The columns that a CPU can read down side by side, each in its own page and stream of prefetches.
const CPU_COLUMNS: usize = 32;

/// How a matrix is dealt out.
pub(super) struct Teams {
    pub threads: usize,
    /// The rows and columns that an invocation loads in one step.
    pub patch: Shape,
    /// If the matrix is loaded in packs, how far into one it may start.
    pub skew: Option<u32>,
    pub row_lanes: usize,
    pub column_lanes: usize,
    /// Groups down the matrix.
    pub groups: usize,
    pub slices: usize,
    /// Columns in a slice.
    pub slice: usize,
}

/// What the choices depend on.
struct Job<'a> {
    machine: Machine<'a>,
    a: &'a View<'a>,
    entries: usize,
    runs_down: bool,
    /// The most stored elements in a row.
    width: usize,
    is_band: bool,
    bytes: u64,
}

impl Teams {
    pub fn new(machine: Machine, a: &View, entries: usize) -> Self {
        let Shape(rows, columns) = a.shape();
        let width = (a.structure.last - a.structure.first + 1).clamp(1, columns as i64) as usize;
        let bytes = (rows as u64 * width as u64).saturating_mul(entries as u64 * u64::from(a.element.bytes()));
        let runs_down = a.runs_down_columns();
        let job = Job { machine, a, entries, runs_down, width, is_band: width < columns, bytes };

        let packs = job.packs();
        let (skew, period) = packs.unwrap_or((0, 1));

        let patch = job.patch(packs.is_some());
        let patches = Shape((rows + if runs_down { skew } else { 0 }).div_ceil(patch.0), width.div_ceil(patch.1));

        // The invocations to put on each row so that the device is busy. A triangle leaves half of them idle.
        let busy_threads = machine.busy_threads * if a.is_general() { 1 } else { 2 };
        let wanted = busy_threads.div_ceil(patches.0 * entries).min(patches.1);
        let (row_lanes, column_lanes) = match runs_down || a.is_mirrored() {
            true => job.lanes_down(patch, patches, wanted),
            false => (period, job.lanes_across(patches, wanted)),
        };

        // A team's rows start at different columns of a band, and a pack may start before the first of them.
        let slack = match packs {
            Some(_) if !runs_down => {
                if a.is_general() {
                    skew
                } else {
                    patch.1 - 1
                }
            }
            _ => 0,
        };
        let reach = (width + row_lanes * patch.0).min(columns) + slack;
        let step = column_lanes * patch.1;
        let steps = reach.div_ceil(step);
        let steps_each = steps.div_ceil(job.slices(steps, wanted / column_lanes)).min(MOST_STEPS);
        Self {
            threads: machine.threads,
            patch,
            skew: packs.map(|_| skew as u32),
            row_lanes,
            column_lanes,
            groups: patches.0.next_multiple_of(row_lanes).div_ceil(machine.threads / column_lanes),
            slices: steps.div_ceil(steps_each),
            slice: steps_each * step,
        }
    }
}

impl Job<'_> {
    /// If packs are to be loaded: how far into one a line may start, and the period with which that repeats.
    fn packs(&self) -> Option<(usize, usize)> {
        let grain = if self.runs_down { *self.a } else { self.a.transpose() };
        let period = grain.skew_period()?;
        // Each row can have its own skew, at the price of teams that are `period` times as tall.
        let suits = grain.skew().is_some() || !self.runs_down && period * LONG_RUN <= self.width;
        let is_worthwhile = !self.a.is_mirrored() && self.machine.prefers_packs(self.a.element, self.bytes);
        (suits && is_worthwhile).then(|| (grain.most_skew(), period))
    }

    fn patch(&self, packs: bool) -> Shape {
        let run = self.machine.run(self.a.element, packs);
        match packs {
            true if self.runs_down => Shape(run, 4),
            true => Shape(if self.a.is_general() || self.machine.is_cpu { 4 } else { 2 }, run),
            false if self.machine.emulates(self.a.element) => Shape(1, 1),
            false => Shape(if self.is_band && self.width < THIN_BAND { 2 } else { run.max(2) }, 2 * run.min(2)),
        }
    }

    /// The row lanes and column lanes where memory runs down the columns, in one half at least.
    fn lanes_down(&self, patch: Shape, patches: Shape, wanted: usize) -> (usize, usize) {
        let (threads, is_mirrored) = (self.machine.threads, self.a.is_mirrored());
        // A team as tall as a quarter of a band's width wastes a fifth of its loads.
        let in_band = lanes(self.width / (4 * patch.0), SHORT_RUN, 2 * SHORT_RUN);
        let most_rows = lanes(patches.0, 1, if self.is_band || is_mirrored { in_band.min(threads) } else { threads });
        let least_rows = if self.bytes > CACHED_BYTES { LONG_RUN } else { SHORT_RUN }.min(most_rows);
        let least_columns = if is_mirrored { lanes(patches.1 / 2, 1, SHORT_RUN) } else { 1 };
        let column_lanes = lanes(wanted, least_columns, threads / least_rows);
        (most_rows.min(threads / column_lanes), column_lanes)
    }

    /// The column lanes where memory runs along the rows.
    fn lanes_across(&self, patches: Shape, wanted: usize) -> usize {
        let threads = self.machine.threads;
        let run = if self.is_band {
            lanes(patches.1 / 4, SHORT_RUN, LONG_RUN)
        } else {
            lanes(patches.1 / 8, LONG_RUN, threads)
        };
        lanes(wanted, lanes(patches.1, 1, run), threads)
    }

    /// How many slices to cut rows of this many steps into.
    fn slices(&self, steps: usize, wanted: usize) -> usize {
        let (machine, rows) = (self.machine, self.a.rows.len);
        let slices = if machine.is_cpu && self.runs_down && self.width.min(rows) > 8 * CPU_COLUMNS {
            self.width / CPU_COLUMNS
        } else if steps * machine.threads <= STEPS_WORTH_A_DISPATCH * Machine::THREADS {
            1
        } else {
            wanted.min(steps / STEPS_IN_A_SLICE)
        };
        let slice_bytes = rows as u64 * self.entries as u64 * u64::from(self.a.element.working().bytes());
        slices.min((machine.capabilities.window_bytes() / slice_bytes) as usize).max(1)
    }
}
