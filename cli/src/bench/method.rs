//! How a call is timed: checked first, then run back to back by the wall clock, with all host work included.

use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde::{Deserialize, Serialize};
use wgcl::Complex;

/// Two runs that agree this well need no third: any median of them all would lie between the two.
const AGREEMENT: f64 = 1.02;

/// A call this slow is timed once.
const SLOW_CALL: Duration = Duration::from_millis(400);

/// One call that is ready to run on one side.
pub trait Trial {
    /// Enqueues the call.
    fn call(&mut self) -> Result<()>;

    /// Waits for all calls.
    fn finish(&mut self) -> Result<()>;

    /// Holds the result of the first call against the reference, and gives its relative error.
    fn check(&mut self) -> Result<f64>;

    /// Restores the data that calls in place have changed.
    fn reset(&mut self) -> Result<()> {
        Ok(())
    }
}

/// How long to measure.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Method {
    /// The most runs of a case. With none, the first call is what is timed.
    pub runs: usize,
    /// The least length of a run.
    pub run_milliseconds: u64,
}

/// The time of a call whose result was not found wrong.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Timing {
    pub seconds: f64,
    /// The 2-norm of the errors at the sampled entries, over that of the entries. Only clpeak's is unknown.
    pub error: Option<f64>,
}

impl Method {
    pub fn measure(&self, trial: &mut dyn Trial) -> Result<Timing> {
        trial.finish()?;
        let first = batch(trial, 1)?;
        let error = Some(trial.check()?);
        let mut times: Vec<f64> = Vec::new();
        while times.len() < self.runs {
            trial.reset()?;
            trial.finish()?;
            let time = self.run(trial, times.last().copied())?;
            let agrees = self.runs <= 3 && times.iter().any(|&other| time.max(other) < time.min(other) * AGREEMENT);
            times.push(time);
            if agrees || time > SLOW_CALL.as_secs_f64() {
                break;
            }
        }
        times.sort_by(f64::total_cmp);
        let median = times.get(times.len() / 2).map(|upper| (upper + times[(times.len() - 1) / 2]) / 2.0);
        Ok(Timing { seconds: median.unwrap_or(first.as_secs_f64()), error })
    }

    /// The seconds a call takes over one run, whose batches grow until they have filled it.
    fn run(&self, trial: &mut dyn Trial, mut estimate: Option<f64>) -> Result<f64> {
        let length = Duration::from_millis(self.run_milliseconds);
        let (mut calls, mut elapsed) = (0, Duration::ZERO);
        while calls == 0 || elapsed < length {
            let left = (length.saturating_sub(elapsed)).as_secs_f64();
            // A little more than is needed, so that the run does not end on a string of short batches.
            let count = estimate.map_or(1, |seconds| (1.02 * left / seconds) as u32 + 1);
            elapsed += batch(trial, count)?;
            calls += count;
            estimate = Some(elapsed.as_secs_f64() / f64::from(calls));
        }
        Ok(elapsed.as_secs_f64() / f64::from(calls))
    }
}

fn batch(trial: &mut dyn Trial, calls: u32) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..calls {
        trial.call()?;
    }
    trial.finish()?;
    Ok(start.elapsed())
}

/// Compares results with their references, and sums up how far they lie apart.
#[derive(Default)]
pub struct Errors {
    squared_errors: f64,
    squared_values: f64,
}

impl Errors {
    /// Fails unless `found` is within `tolerance` of `expected`, which NaN never is.
    pub fn compare<T: Into<Complex<f64>>>(&mut self, found: T, expected: T, tolerance: f64) -> Result<()> {
        let (found, expected) = (found.into(), expected.into());
        let error = (found - expected).norm();
        let within = error <= tolerance;
        let shown = |it: Complex<f64>| if it.im == 0.0 { format!("{:e}", it.re) } else { format!("{it:e}") };
        ensure!(within, "wrong result: {} where {} is right to within {tolerance:.1e}", shown(found), shown(expected));
        self.squared_errors += error * error;
        self.squared_values += expected.norm_sqr();
        Ok(())
    }

    pub fn relative(&self) -> f64 {
        (self.squared_errors / self.squared_values.max(f64::MIN_POSITIVE)).sqrt()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Counting {
        calls: u32,
        result: f64,
    }

    impl Trial for Counting {
        fn call(&mut self) -> Result<()> {
            self.calls += 1;
            Ok(())
        }

        fn finish(&mut self) -> Result<()> {
            Ok(())
        }

        fn check(&mut self) -> Result<f64> {
            let mut errors = Errors::default();
            errors.compare(self.result, 4.0, 1.0).map(|()| errors.relative())
        }
    }

    #[test]
    fn only_a_right_result_is_timed() {
        let method = Method { runs: 3, run_milliseconds: 0 };
        for result in [6.0, f64::NAN] {
            let mut wrong = Counting { calls: 0, result };
            assert!(method.measure(&mut wrong).is_err());
            assert_eq!(wrong.calls, 1);
        }
        let mut right = Counting { calls: 0, result: 5.0 };
        assert_eq!(method.measure(&mut right).unwrap().error, Some(0.25));
        assert!(right.calls >= 3);
    }
}
