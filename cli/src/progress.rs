//! A progress bar on standard error. It shows only on a terminal, and leaves nothing behind.

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub struct Progress(ProgressBar);

impl Progress {
    pub fn new(activity: &'static str, steps: usize) -> Self {
        let style = ProgressStyle::with_template("{prefix} {bar:30} {percent:>3}% {elapsed} {wide_msg}");
        let bar = ProgressBar::new(steps as u64).with_style(style.expect("the template is valid"));
        Self(bar.with_prefix(activity).with_finish(ProgressFinish::AndClear))
    }

    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// Says how far along the work is, from 0 to 1.
    pub fn reach(&self, fraction: f64, message: String) {
        self.0.set_message(message);
        self.0.set_position((fraction * self.0.length().unwrap_or(0) as f64) as u64);
    }

    /// Starts the next step.
    pub fn step(&self, name: &str) {
        self.0.set_message(name.to_owned());
        self.0.inc(1);
    }

    /// Hides the bar while `print` runs.
    pub fn suspend<T>(&self, print: impl FnOnce() -> T) -> T {
        self.0.suspend(print)
    }
}
