//! Geometric means of the ratios, each with its losses. Only cases that both sides got right take part.

use serde::{Deserialize, Serialize};

use super::{COMPARISONS, Row, Unit};
use crate::bench::rig::Side;

/// A ratio under this is a loss and not noise.
pub const LOSS: f64 = 0.95;

/// The middle and the bad end of one measure over some cases.
#[derive(Serialize, Deserialize)]
pub struct Spread {
    pub cases: usize,
    pub geometric_mean: f64,
    pub worst: f64,
    pub worst_case: String,
}

impl Spread {
    pub fn new<'a>(values: impl Iterator<Item = (f64, &'a Row)>, unit: Unit) -> Option<Self> {
        let mut values: Vec<_> = values.filter(|value| value.0.is_normal()).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let &(worst, row) = if unit == Unit::Seconds { values.last() } else { values.first() }?;
        let geometric_mean = (values.iter().map(|value| value.0.ln()).sum::<f64>() / values.len() as f64).exp();
        Some(Self { cases: values.len(), geometric_mean, worst, worst_case: row.name.clone() })
    }
}

/// One comparison over one part of the suite.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub part: String,
    pub side: Side,
    pub peer: Side,
    pub losses: usize,
    #[serde(flatten)]
    pub spread: Spread,
}

impl Summary {
    pub fn new<'a>(part: &str, rows: impl IntoIterator<Item = &'a Row>, (side, peer): (Side, Side)) -> Option<Self> {
        let ratios: Vec<_> = rows.into_iter().filter_map(|row| Some((row.speedup((side, peer))?, row))).collect();
        let losses = ratios.iter().filter(|ratio| ratio.0 < LOSS).count();
        Some(Self { part: part.into(), side, peer, losses, spread: Spread::new(ratios.into_iter(), Unit::Ratio)? })
    }
}

/// Each group, and the whole BLAS where more than one of its groups ran.
pub fn of(rows: &[Row]) -> Vec<Summary> {
    let groups = || rows.chunk_by(|a, b| a.group == b.group);
    let mut summaries = Vec::new();
    if groups().filter(|rows| rows[0].group.is_blas()).count() > 1 {
        let blas = || rows.iter().filter(|row| row.group.is_blas());
        summaries.extend(COMPARISONS.into_iter().filter_map(|comparison| Summary::new("all BLAS", blas(), comparison)));
    }
    for rows in groups() {
        summaries.extend(COMPARISONS.into_iter().filter_map(|it| Summary::new(&rows[0].group.name(), rows, it)));
    }
    summaries
}
