//! How long users' kernels take, so that no submission runs into a desktop's two-second watchdog.
//!
//! Nothing is known of a kernel's first grid, so it is taken to be slow. After that, each submission's time is a bound
//! on the time of every kernel in it. A bound that is too high only makes the next submissions shorter and their
//! bounds tighter.

use std::sync::Arc;

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

/// The most work that one submission is meant to hold. It leaves room for an estimate that is several times too low.
pub(super) const SUBMISSION_SECONDS: f64 = 0.25;
/// What a grid that has not been timed is taken to need: 16 submissions, which cost a fast one 0.3 ms, once.
const UNKNOWN_SECONDS: f64 = 16.0 * SUBMISSION_SECONDS;
/// A group's work can grow with the grid, so a timing holds only for grids up to this many times as large.
const REACH: u64 = 4;
/// An estimate falls by at most this factor at a time: two submissions that are seen to end together look instant.
const STEEPEST_FALL: f64 = 4.0;

/// What is known of one pipeline's speed.
pub(in crate::runtime) struct Pace {
    least_piece: u64,
    timing: Mutex<Option<Timing>>,
}

#[derive(Clone, Copy)]
struct Timing {
    seconds_per_group: f64,
    largest_grid: u64,
}

impl Pace {
    /// For a kernel whose grids are cut into pieces of at least this many groups.
    pub fn new(least_piece: u64) -> Self {
        Self { least_piece: least_piece.max(1), timing: Mutex::default() }
    }

    pub(super) fn seconds_per_group(&self, grid: u64) -> f64 {
        let timing = self.timing.lock().filter(|timing| grid / REACH <= timing.largest_grid);
        timing.map_or(UNKNOWN_SECONDS / grid as f64, |timing| timing.seconds_per_group)
    }

    /// The most groups that one submission should hold.
    pub(super) fn piece(&self, seconds_per_group: f64) -> u64 {
        self.least_piece.max((SUBMISSION_SECONDS / seconds_per_group) as u64)
    }
}

/// The users' kernels in one submission: for each, its groups there and its largest grid.
#[derive(Default)]
pub(super) struct Workload(FxHashMap<usize, (Arc<Pace>, u64, u64)>);

impl Workload {
    pub fn add(&mut self, pace: &Arc<Pace>, groups: u64, grid: u64) {
        let (_, all_groups, largest) = self.0.entry(Arc::as_ptr(pace).addr()).or_insert_with(|| (pace.clone(), 0, 0));
        *all_groups = all_groups.saturating_add(groups);
        *largest = grid.max(*largest);
    }

    /// Learns from the time that the whole submission took.
    pub fn took(self, seconds: f64) {
        for (pace, groups, largest_grid) in self.0.into_values() {
            let mut timing = pace.timing.lock();
            let seen = Timing { seconds_per_group: seconds / groups as f64, largest_grid };
            *timing = Some(timing.map_or(seen, |before| Timing {
                seconds_per_group: seen.seconds_per_group.max(before.seconds_per_group / STEEPEST_FALL),
                largest_grid: largest_grid.max(before.largest_grid),
            }));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn piece(pace: &Pace, grid: u64) -> u64 {
        pace.piece(pace.seconds_per_group(grid))
    }

    fn run(pace: &Arc<Pace>, groups: u64, grid: u64, seconds: f64) {
        let mut workload = Workload::default();
        workload.add(pace, groups, grid);
        workload.took(seconds);
    }

    #[test]
    fn a_grid_is_cut_until_it_is_known_to_be_fast() {
        let pace = Arc::new(Pace::new(8));
        assert_eq!((piece(&pace, 1024), piece(&pace, 16)), (64, 8));
        run(&pace, 64, 1024, 0.001);
        assert!(piece(&pace, 4096) >= 4096);
        assert_eq!(piece(&pace, 8192), 512);
    }

    #[test]
    fn a_slow_kernel_gets_small_pieces_and_one_fast_reading_does_not_undo_that() {
        let pace = Arc::new(Pace::new(8));
        run(&pace, 64, 1024, 1.0);
        assert_eq!(piece(&pace, 1024), 16);
        run(&pace, 16, 1024, 0.0);
        assert_eq!(piece(&pace, 1024), 64);
    }
}
