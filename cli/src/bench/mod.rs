//! `wgcl bench`: times wgcl beside its peers, in one process and on the same data.
//!
//! A [`Case`] is a row and a [`Side`] is a column. A result is checked before its time counts, except by clpeak, which
//! is a program of its own. A failure costs only its own cell.

mod blas;
mod case;
mod clpeak;
mod driver;
mod first_call;
mod kernels;
mod method;
mod native;
mod peers;
mod process;
mod report;
mod rig;
mod solvers;
mod transfers;
mod warm_up;

use std::collections::BTreeSet;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Result, anyhow, ensure};
use regex_lite::Regex;
use wgcl::Device;

use self::case::{Case, Group, Scale, Size};
use self::first_call::FirstCalls;
use self::method::Method;
use self::process::Twin;
use self::report::{Cell, Record, Report, Row, Setup};
use self::rig::{Rig, Side, Unsupported};
use crate::Misuse;
use crate::progress::Progress;

/// Times wgcl beside CLBlast, cuBLAS and the system's OpenCL, where those are present
#[derive(clap::Args)]
pub struct Arguments {
    /// Only the cases whose name matches one of these regular expressions, such as '^sgemm 4096'
    #[arg(value_name = "PATTERN")]
    patterns: Vec<Regex>,
    /// Only these groups
    #[arg(long, short, value_delimiter = ',')]
    group: Vec<Group>,
    /// Only these sizes
    #[arg(long, value_delimiter = ',')]
    size: Vec<Size>,
    /// Only these sides
    #[arg(long, value_delimiter = ',')]
    side: Vec<Side>,
    /// Only the headline cases, with one run each
    #[arg(long, short)]
    quick: bool,
    /// Adds this many matrix products of freshly drawn shapes [default: 20 with --group random, and otherwise none]
    #[arg(long, value_name = "COUNT")]
    random: Option<u16>,
    /// Draws the shapes of an earlier run again
    #[arg(long)]
    seed: Option<u32>,
    /// Which sizes the cases have [default: small on a software device, and otherwise full]
    #[arg(long)]
    scale: Option<Scale>,
    /// The most runs to take the median of; 0 times the first call [default: 3]
    #[arg(long)]
    runs: Option<u8>,
    /// The least length of a run
    #[arg(long, value_name = "MS", default_value_t = 50)]
    run_time: u16,
    /// Threads that compile kernels beforehand; 0 compiles each as its case comes up [default: every core]
    #[arg(long, short)]
    jobs: Option<u8>,
    /// wgcl's C library, if it is neither beside this program nor installed
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    /// Prints the names of the cases and runs nothing
    #[arg(long)]
    list: bool,
    /// Compiles the cases' kernels into the caches on disk, and times nothing
    #[arg(long, conflicts_with_all = ["list", "replay", "runs", "output", "chart"])]
    compile_only: bool,
    /// Runs nothing, and reports the rows that --output saved; a later file's row replaces an earlier one's
    #[arg(long, value_name = "FILE", conflicts_with = "list")]
    replay: Vec<PathBuf>,
    #[command(flatten)]
    outputs: report::Outputs,
}

impl Arguments {
    fn selects(&self, name: &str, group: Group, size: Size, headline: bool) -> bool {
        (self.patterns.is_empty() || self.patterns.iter().any(|pattern| pattern.is_match(name)))
            && (self.group.is_empty() || self.group.contains(&group))
            && (self.size.is_empty() || self.size.contains(&size))
            && (headline || !self.quick || group == Group::Random)
    }

    fn random_shapes(&self) -> usize {
        self.random.map_or(if self.group.contains(&Group::Random) { 20 } else { 0 }, usize::from)
    }

    fn cases(&self, scale: Scale, seed: u32) -> Vec<Case> {
        let mut cases = blas::cases(scale, self.random_shapes(), seed.into());
        cases.extend([solvers::cases(scale), kernels::cases(scale), transfers::cases(scale)].into_iter().flatten());
        // clpeak chooses its own sizes, which take a software device many minutes.
        if scale == Scale::Full || self.group.contains(&Group::Clpeak) {
            cases.extend(clpeak::cases());
        }
        let mut names = BTreeSet::new();
        cases.retain(|case| names.insert((case.group, case.name.clone())));
        cases.retain(|case| self.selects(&case.name, case.group, case.size, case.headline));
        cases.sort_by_key(|case| case.group);
        cases
    }
}

pub fn run(arguments: &Arguments) -> Result<()> {
    if !arguments.replay.is_empty() {
        return replay(arguments);
    }
    let start = Instant::now();
    let device = Device::best()?;
    let scale = arguments.scale.unwrap_or(if device.is_software() { Scale::Small } else { Scale::Full });
    let seed = arguments.seed.unwrap_or_else(|| fastrand::u32(..));
    let cases = arguments.cases(scale, seed);
    ensure!(!cases.is_empty(), Misuse("no case matches; `wgcl bench --list` names them all".into()));
    if arguments.list {
        return cases.iter().try_for_each(|case| arguments.outputs.list(case));
    }
    let runs = arguments.runs.map_or(if arguments.quick { 1 } else { 3 }, usize::from);
    let method = Method { runs, run_milliseconds: arguments.run_time.into() };
    let mut report = Report::new(&arguments.outputs)?;

    let mut rig = Rig::new(device, arguments.library.as_deref());
    let mut setup = Setup::new(method, (arguments.random_shapes() > 0).then_some(seed));
    let mut sides = Vec::new();
    for side in Side::ALL.into_iter().filter(|side| arguments.side.is_empty() || arguments.side.contains(side)) {
        let opened = rig.open(side).inspect(|_| sides.push(side));
        setup.sides.insert(side, opened.unwrap_or_else(|reason| format!("absent: {reason:#}")));
    }
    report.add(Record::Setup(setup))?;
    ensure!(!sides.is_empty(), "no side could be opened");

    let threads =
        arguments.jobs.map_or_else(|| std::thread::available_parallelism().map_or(1, usize::from), usize::from);
    // A process that times nothing but first calls is the one that `first_call` starts.
    let (here, cold) = cases.split_at(cases.partition_point(|case| runs == 0 || !case.group.starts_cold()));
    let twin = Twin { scale, library: arguments.library.as_deref() };
    if runs > 0 && threads > 0 {
        warm_up::warm_up(&mut rig, twin, here, &sides, threads)?;
    }
    if arguments.compile_only {
        return Ok(());
    }
    let warm = start.elapsed();
    let progress = Progress::new("timing", here.len() + cold.chunk_by(|a, b| a.group == b.group).count());
    for case in here {
        progress.step(&case.name);
        let cells = sides.iter().filter_map(|&side| Some((side, measure(&mut rig, case, side, method)?))).collect();
        progress.suspend(|| report.add(Record::Row(Row::new(case, cells))))?;
    }
    let first_calls = FirstCalls::new(twin)?;
    for cases in cold.chunk_by(|a, b| a.group == b.group) {
        progress.step(&cases[0].group.name());
        let rows = first_calls.rows(cases, &sides)?;
        progress.suspend(|| rows.into_iter().try_for_each(|row| report.add(Record::Row(row))))?;
    }
    drop(progress);
    eprintln!("The run took {:.0?}, of which {warm:.0?} went to warming up.", start.elapsed());
    report.finish()
}

/// One cell of the table, unless the side does not have the case.
fn measure(rig: &mut Rig, case: &Case, side: Side, method: Method) -> Option<Cell> {
    match attempt(|| case.workload.measure(rig, side, method)) {
        Ok(timing) => Some(Cell::Timed(timing)),
        Err(error) if error.is::<Unsupported>() => None,
        Err(error) => {
            let aftermath = rig.recover(side).err().map(|error| format!("; the side is lost: {error:#}"));
            Some(Cell::Failed { failure: format!("{error:#}{}", aftermath.unwrap_or_default()) })
        }
    }
}

/// Runs `action`, for which a panic is one more way to fail.
fn attempt<T>(action: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(action)).unwrap_or_else(|_| Err(anyhow!("it panicked")))
}

fn replay(arguments: &Arguments) -> Result<()> {
    let records = report::read(&arguments.replay)?;
    let mut report = Report::new(&arguments.outputs)?;
    for record in records {
        match &record {
            Record::Row(row) if !arguments.selects(&row.name, row.group, row.size, row.headline) => {}
            _ => report.add(record)?,
        }
    }
    report.finish()
}
