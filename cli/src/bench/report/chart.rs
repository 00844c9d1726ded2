//! The ratios as an SVG chart on one logarithmic axis: a strip for each group with a dot for every case, losses
//! included, and below them a bar for each headline case.

use anyhow::Result;
use minijinja::value::Serde;
use minijinja::{AutoEscape, Environment, context};
use serde::Serialize;

use super::summary::{LOSS, Summary};
use super::{COMPARISONS, Row, table};
use crate::bench::rig::Side;

/// The axis runs between these powers of two. A ratio beyond them is drawn at the end.
const POWERS: std::ops::RangeInclusive<i32> = -4..=7;
const LEFT: f64 = 280.0;
const PIXELS_A_DOUBLING: f64 = 52.0;

/// A ratio as the template draws it.
#[derive(Serialize)]
struct Mark {
    name: String,
    x: f64,
    text: String,
    loss: bool,
}

impl Mark {
    fn new(name: &str, ratio: f64) -> Self {
        let doublings =
            ratio.log2().clamp((*POWERS.start()).into(), (*POWERS.end()).into()) - f64::from(*POWERS.start());
        let x = (LEFT + doublings * PIXELS_A_DOUBLING).round();
        Self { name: name.into(), x, text: table::ratio(ratio), loss: ratio < LOSS }
    }
}

#[derive(Serialize)]
struct Strip {
    mean: Mark,
    cases: Vec<Mark>,
}

#[derive(Serialize)]
struct Bar {
    mark: Mark,
    cublas: Option<Mark>,
}

/// The case against the system's OpenCL, from Rust or else from C, and which of them that is.
fn against_opencl(row: &Row) -> Option<(Mark, (Side, Side))> {
    COMPARISONS[..2].iter().find_map(|&comparison| Some((Mark::new(&row.name, row.speedup(comparison)?), comparison)))
}

pub fn draw(device: &str, rows: &[Row]) -> Result<String> {
    let strips = rows.chunk_by(|a, b| a.group == b.group).filter_map(|rows| {
        let (cases, comparisons): (Vec<_>, Vec<_>) = rows.iter().filter_map(against_opencl).unzip();
        let summary = Summary::new(&rows[0].group.name(), rows, *comparisons.first()?)?;
        let name = format!("{}: {} cases, {} lost", summary.part, summary.spread.cases, summary.losses);
        Some(Strip { mean: Mark::new(&name, summary.spread.geometric_mean), cases })
    });
    let bars = rows.iter().filter(|row| row.headline).filter_map(|row| {
        let cublas = row.speedup((Side::Rust, Side::Cuda)).map(|ratio| Mark::new(&row.name, ratio));
        Some(Bar { mark: against_opencl(row)?.0, cublas })
    });
    let tick = |power: i32| {
        let name = if power < 0 { format!("1/{}", 1 << -power) } else { format!("{}x", 1 << power) };
        Mark::new(&name, f64::from(power).exp2())
    };
    let (strips, bars): (Vec<_>, Vec<_>) = (strips.collect(), bars.collect());
    let ticks: Vec<_> = POWERS.map(tick).collect();
    let mut templates = Environment::new();
    templates.set_auto_escape_callback(|_| AutoEscape::Html);
    let values =
        context! { device, strips => Serde(strips), bars => Serde(bars), ticks => Serde(ticks), even => tick(0).x };
    Ok(templates.render_str(include_str!("chart.svg.jinja"), values)?)
}
