//! Compiles the cases' kernels on every core before anything is timed, by making each call once.
//!
//! wgcl compiles on threads. NVIDIA's OpenCL builds one program at a time in a process, so the system's driver is given
//! processes of its own, which leave their work in its cache on disk.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::process::Stdio;
use std::sync::{Condvar, Mutex, PoisonError};

use anyhow::Result;

use super::case::{Case, Group};
use super::process::Twin;
use super::rig::{Rig, Side};
use crate::progress::Progress;

/// Each process has a context of its own on the device, which takes some of its memory.
const MOST_PROCESSES: usize = 16;

/// What the threads share: the calls still to make, and the device memory still free.
struct Backlog<'a> {
    calls: Vec<(&'a Case, Side)>,
    free_bytes: usize,
}

/// Failures of cases are left for the timed run to report.
pub fn warm_up(rig: &mut Rig, twin: Twin, cases: &[Case], sides: &[Side], jobs: usize) -> Result<()> {
    let sources = if sides.contains(&Side::OpenCl) { one_for_each_source(cases) } else { Vec::new() };
    let mut processes = Vec::new();
    for job in 0..jobs.min(MOST_PROCESSES).min(sources.len()) {
        let share: Vec<_> = sources.iter().copied().skip(job).step_by(jobs.min(MOST_PROCESSES)).collect();
        processes.push(twin.first_calls(&share, Side::OpenCl)?.stdout(Stdio::null()).spawn()?);
    }
    rig.rehearse(|rig| on_threads(rig, wgcl_calls(cases, sides), jobs));
    let progress = Progress::new("compiling", processes.len());
    for mut process in processes {
        progress.step("on the system's OpenCL");
        process.wait()?;
    }
    Ok(())
}

fn on_threads(rig: &Rig, calls: Vec<(&Case, Side)>, threads: usize) {
    let progress = Progress::new("compiling", calls.len());
    let budget = (rig.device().memory_bytes() / 2) as usize;
    let needs = |case: &Case| case.footprint.min(budget);
    let (backlog, freed) = (Mutex::new(Backlog { calls, free_bytes: budget }), Condvar::new());
    let lock = || backlog.lock().unwrap_or_else(PoisonError::into_inner);
    let take = || {
        let is_blocked = |it: &mut Backlog| it.calls.last().is_some_and(|call| needs(call.0) > it.free_bytes);
        let mut backlog = freed.wait_while(lock(), is_blocked).unwrap_or_else(PoisonError::into_inner);
        let call = backlog.calls.pop()?;
        backlog.free_bytes -= needs(call.0);
        Some(call)
    };
    std::thread::scope(|scope| {
        for _ in 0..threads {
            scope.spawn(|| {
                while let Some((case, side)) = take() {
                    progress.step(&case.name);
                    super::attempt(|| call_once(rig, case, side)).ok();
                    lock().free_bytes += needs(case);
                    freed.notify_all();
                }
            });
        }
    });
}

fn call_once(rig: &Rig, case: &Case, side: Side) -> Result<()> {
    let mut trial = case.workload.trial(rig, side)?;
    trial.call()?;
    trial.finish()
}

/// The smallest calls come last, and within a size Rust's, whose shaders the C library then finds in the driver's cache.
fn wgcl_calls<'a>(cases: &'a [Case], sides: &[Side]) -> Vec<(&'a Case, Side)> {
    let sides = sides.iter().filter(|side| side.is_wgcl());
    let mut calls: Vec<_> = sides.flat_map(|&side| cases.iter().map(move |case| (case, side))).collect();
    calls.sort_by_key(|&(case, side)| Reverse((case.size, side)));
    calls
}

/// An OpenCL driver compiles a source once for all sizes, so the smallest will do. Another process would not draw the
/// same random shapes, clpeak compiles for itself, and transfers compile nothing.
fn one_for_each_source(cases: &[Case]) -> Vec<&Case> {
    let gains = |case: &&Case| !matches!(case.group, Group::Random | Group::Clpeak | Group::Calls);
    let mut cases: Vec<_> = cases.iter().filter(gains).collect();
    cases.sort_by_key(|case| case.size);
    let mut sources = HashSet::new();
    cases.retain(|case| sources.insert(case.name.split(' ').next()));
    cases
}
