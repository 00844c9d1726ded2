//! The benchmark's results. Each is printed and saved as soon as it exists, so a run that is cut short loses nothing.

mod chart;
mod figures;
mod summary;
mod table;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use serde::{Deserialize, Serialize};
use serde_json::json;

use self::figures::Figure;
use self::summary::Summary;
use super::case::{Case, Group, Size, Work};
use super::method::{Method, Timing};
use super::rig::Side;

/// Where the results go.
#[derive(clap::Args)]
pub struct Outputs {
    /// Prints one JSON object a line in place of the table
    #[arg(long)]
    json: bool,
    /// Saves those lines in a file too
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Draws the ratios as an SVG chart
    #[arg(long, value_name = "FILE")]
    chart: Option<PathBuf>,
}

impl Outputs {
    /// Names a case without running it.
    pub fn list(&self, Case { name, group, size, headline, .. }: &Case) -> Result<()> {
        if self.json {
            return crate::print(json!({ "name": name, "group": group, "size": size, "headline": headline }));
        }
        crate::print(format!("{:<14}{name}", group.name()))
    }
}

/// One line of JSON.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Record {
    Setup(Setup),
    Row(Row),
    Figures(Vec<Figure>),
    Summary(Vec<Summary>),
}

/// What ran, and how.
#[derive(PartialEq, Serialize, Deserialize)]
pub struct Setup {
    version: String,
    optimised: bool,
    method: Method,
    /// What the random shapes were drawn from.
    seed: Option<u32>,
    /// Each side's device and driver, or why it is absent.
    pub sides: BTreeMap<Side, String>,
}

impl Setup {
    pub fn new(method: Method, seed: Option<u32>) -> Self {
        let version = env!("CARGO_PKG_VERSION").into();
        Self { version, optimised: !cfg!(debug_assertions), method, seed, sides: BTreeMap::new() }
    }
}

/// The results of one case.
#[derive(Serialize, Deserialize)]
pub struct Row {
    pub name: String,
    pub group: Group,
    pub size: Size,
    pub headline: bool,
    work: Work,
    /// The sides that have the case.
    pub cells: BTreeMap<Side, Cell>,
}

#[derive(Clone, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Cell {
    Timed(Timing),
    Failed { failure: String },
}

/// What a reported number counts.
#[derive(Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Unit {
    Ratio,
    Seconds,
    FlopsPerSecond,
    OperationsPerSecond,
    BytesPerSecond,
}

/// The comparisons that are reported: one of wgcl's sides, and the peer that it is held against.
const COMPARISONS: [(Side, Side); 3] = [(Side::Rust, Side::OpenCl), (Side::C, Side::OpenCl), (Side::Rust, Side::Cuda)];

impl Row {
    pub fn new(case: &Case, cells: BTreeMap<Side, Cell>) -> Self {
        let Case { group, size, headline, work, .. } = *case;
        Self { name: case.name.clone(), group, size, headline, work, cells }
    }

    fn timing(&self, side: Side) -> Option<&Timing> {
        match self.cells.get(&side)? {
            Cell::Timed(timing) => Some(timing),
            Cell::Failed { .. } => None,
        }
    }

    fn seconds(&self, side: Side) -> Option<f64> {
        Some(self.timing(side)?.seconds)
    }

    /// The work of one call, and the unit of its rate.
    fn amount(&self) -> Option<(f64, Unit)> {
        match self.work {
            Work::Flops(flops) => Some((flops, Unit::FlopsPerSecond)),
            Work::Operations(operations) => Some((operations, Unit::OperationsPerSecond)),
            Work::Bytes(bytes) => Some((bytes, Unit::BytesPerSecond)),
            Work::Unstated => None,
        }
    }

    fn rate(&self, side: Side) -> Option<f64> {
        Some(self.amount()?.0 / self.seconds(side)?)
    }

    /// How many times faster than `peer` `side` is.
    fn speedup(&self, (side, peer): (Side, Side)) -> Option<f64> {
        Some(self.seconds(peer)? / self.seconds(side)?)
    }

    fn failures(&self) -> impl Iterator<Item = (Side, &str)> {
        self.cells.iter().filter_map(|(&side, cell)| match cell {
            Cell::Failed { failure } => Some((side, failure.as_str())),
            Cell::Timed(_) => None,
        })
    }
}

pub struct Report<'a> {
    outputs: &'a Outputs,
    file: Option<File>,
    device: String,
    rows: Vec<Row>,
}

impl<'a> Report<'a> {
    pub fn new(outputs: &'a Outputs) -> Result<Self> {
        let create = |path: &PathBuf| File::create(path).with_context(|| format!("cannot write {}", path.display()));
        // A bad path for the chart is better found now than after the run.
        outputs.chart.as_ref().map(create).transpose()?;
        let file = outputs.output.as_ref().map(create).transpose()?;
        Ok(Self { outputs, file, device: String::new(), rows: Vec::new() })
    }

    pub fn add(&mut self, record: Record) -> Result<()> {
        let json = serde_json::to_string(&record)?;
        if let Some(file) = &mut self.file {
            writeln!(file, "{json}")?;
        }
        crate::print(match &record {
            _ if self.outputs.json => json,
            Record::Setup(setup) => table::setup(setup),
            Record::Row(row) if self.rows.last().is_some_and(|last| last.group == row.group) => table::row(row),
            Record::Row(row) => table::heading(row.group) + &table::row(row),
            Record::Figures(figures) => table::figures(figures),
            Record::Summary(summaries) => table::summary(summaries, &self.rows),
        })?;
        match record {
            Record::Setup(setup) if self.device.is_empty() => self.device.extend(setup.sides.into_values().next()),
            Record::Row(row) => self.rows.push(row),
            _ => {}
        }
        Ok(())
    }

    /// Sums up, and fails if wgcl did in any case. A peer's failure is only reported.
    pub fn finish(mut self) -> Result<()> {
        self.add(Record::Figures(figures::of(&self.rows)))?;
        self.add(Record::Summary(summary::of(&self.rows)))?;
        if let Some(path) = &self.outputs.chart {
            fs::write(path, chart::draw(&self.device, &self.rows)?)?;
        }
        let failed = self.rows.iter().filter(|row| row.failures().any(|failure| failure.0.is_wgcl())).count();
        ensure!(failed == 0, "wgcl failed in {failed} of {} cases", self.rows.len());
        Ok(())
    }
}

/// The setups of saved runs, then their rows by group. A later row replaces an earlier one of the same name.
pub fn read(paths: &[PathBuf]) -> Result<Vec<Record>> {
    let (mut setups, mut rows) = (Vec::new(), Vec::<Row>::new());
    let mut positions = BTreeMap::new();
    for path in paths {
        let context = || format!("cannot read {}", path.display());
        for record in serde_json::Deserializer::from_slice(&fs::read(path).with_context(context)?).into_iter() {
            match record.with_context(context)? {
                Record::Setup(setup) if !setups.contains(&setup) => setups.push(setup),
                Record::Row(row) => match *positions.entry((row.group, row.name.clone())).or_insert(rows.len()) {
                    position if position < rows.len() => rows[position] = row,
                    _ => rows.push(row),
                },
                _ => {}
            }
        }
    }
    rows.sort_by_key(|row| row.group);
    Ok(setups.into_iter().map(Record::Setup).chain(rows.into_iter().map(Record::Row)).collect())
}
