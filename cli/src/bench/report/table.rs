//! The results as Markdown whose columns line up in a terminal too. Widths are fixed, since rows come one at a time.

use super::figures::Figure;
use super::summary::{LOSS, Spread, Summary};
use super::{COMPARISONS, Cell, Row, Setup, Unit};
use crate::bench::case::Group;
use crate::bench::rig::Side;

/// The widths of the columns, with a negative one for text that is aligned left.
const ROW_WIDTHS: &[isize] = &[-38, 9, 13, 9, 9, 9, 9, 9, 9];
const FIGURE_WIDTHS: &[isize] = &[-36, -4, 5, 13, 13, -38];
const SUMMARY_WIDTHS: &[isize] = &[-12, -16, 5, 8, 10, 7, -38];

fn line(widths: &[isize], cells: impl IntoIterator<Item = impl AsRef<str>>) -> String {
    let cells = widths.iter().zip(cells).map(|(&width, cell)| match (cell.as_ref(), width.unsigned_abs()) {
        (cell, room) if width < 0 => format!("| {cell:<room$} "),
        (cell, room) => format!("| {cell:>room$} "),
    });
    cells.collect::<String>() + "|"
}

fn titles(widths: &[isize], titles: &[&str]) -> String {
    let rule = widths.iter().map(|&width| "-".repeat(width.unsigned_abs() - 1) + if width < 0 { "-" } else { ":" });
    format!("\n{}\n{}\n", line(widths, titles), line(widths, rule))
}

/// A value with about three digits and the largest of `units`, each 1000 times the last, that it fills.
fn scaled(value: f64, units: &[&str]) -> String {
    let power = ((value.log10() / 3.0).max(0.0) as usize).min(units.len() - 1);
    let value = value / 1000f64.powi(power as i32);
    let decimals = if value < 0.1 { 3 } else { 2 - (value.log10().max(0.0) as usize).min(2) };
    format!("{value:.decimals$}{}", units[power])
}

fn quantity(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Ratio => scaled(value, &["x"]),
        Unit::Seconds => scaled(value * 1e6, &[" µs", " ms", " s"]),
        Unit::FlopsPerSecond => scaled(value / 1e6, &[" MFLOP/s", " GFLOP/s", " TFLOP/s"]),
        Unit::OperationsPerSecond => scaled(value / 1e6, &[" Mop/s", " Gop/s", " Top/s"]),
        Unit::BytesPerSecond => scaled(value / 1e6, &[" MB/s", " GB/s", " TB/s"]),
    }
}

pub fn ratio(ratio: f64) -> String {
    quantity(ratio, Unit::Ratio)
}

pub fn setup(setup: &Setup) -> String {
    let build = if setup.optimised { "" } else { ", unoptimised, so small cases read slow" };
    let timed = match setup.method.runs {
        0 => "its first call".into(),
        1 => format!("the mean over one run of at least {} ms", setup.method.run_milliseconds),
        runs => format!("the median of up to {runs} runs of at least {} ms", setup.method.run_milliseconds),
    };
    let mut lines = vec![format!("wgcl {}{build}. A case's time is {timed}.\n", setup.version)];
    lines.extend(setup.sides.iter().map(|(side, description)| format!("- {}: {description}", side.title())));
    lines.extend(setup.seed.map(|seed| format!("- Random shapes: --seed {seed}")));
    lines.join("\n")
}

pub fn heading(group: Group) -> String {
    let peer = if group.races_clblast() { "CLBlast" } else { "OpenCL" };
    let (versus, from_c) = (format!("x {peer}"), "from C");
    titles(ROW_WIDTHS, &[&group.name(), "Rust", "rate", "C", peer, "cuBLAS", &versus, from_c, "x cuBLAS"])
}

pub fn row(row: &Row) -> String {
    let time = |side| match row.cells.get(&side) {
        Some(Cell::Timed(timing)) => quantity(timing.seconds, Unit::Seconds),
        Some(Cell::Failed { .. }) => "failed".into(),
        None => String::new(),
    };
    let rate = row.rate(Side::Rust).or(row.rate(Side::C)).zip(row.amount()).map(|(rate, work)| quantity(rate, work.1));
    let mut cells = vec![row.name.clone(), time(Side::Rust), rate.unwrap_or_default()];
    cells.extend([Side::C, Side::OpenCl, Side::Cuda].map(time));
    cells.extend(COMPARISONS.map(|comparison| row.speedup(comparison).map(ratio).unwrap_or_default()));
    line(ROW_WIDTHS, cells)
}

pub fn figures(figures: &[Figure]) -> String {
    if figures.is_empty() {
        return String::new();
    }
    let lines = figures.iter().map(|Figure { name, side, unit, spread }| {
        let [mean, worst] = [spread.geometric_mean, spread.worst].map(|value| quantity(value, *unit));
        line(FIGURE_WIDTHS, [name, side.title(), &spread.cases.to_string(), &mean, &worst, &spread.worst_case])
    });
    let heading = titles(FIGURE_WIDTHS, &["figure", "from", "cases", "geo mean", "worst", "in"]);
    heading + &lines.collect::<Vec<_>>().join("\n")
}

pub fn summary(summaries: &[Summary], rows: &[Row]) -> String {
    let mut lines = Vec::new();
    for Summary { part, side, peer, losses, spread: Spread { cases, geometric_mean, worst, worst_case } } in summaries {
        let (comparison, mean) = (format!("{} / {}", side.title(), peer.title()), ratio(*geometric_mean));
        let cells = [part, &comparison, &cases.to_string(), &mean, &losses.to_string(), &ratio(*worst), worst_case];
        lines.push(line(SUMMARY_WIDTHS, cells));
    }
    if let Some(first) = lines.first_mut() {
        let names = ["summary", "speed of", "cases", "geo mean", &format!("under {LOSS}"), "worst", "in"];
        first.insert_str(0, &titles(SUMMARY_WIDTHS, &names));
    }
    lines.push(String::new());
    for row in rows {
        lines.extend(row.failures().map(|(side, failure)| format!("- {} on {}: {failure}", row.name, side.title())));
    }
    lines.join("\n")
}
