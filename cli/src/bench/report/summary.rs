//! Geometric means of the ratios, each with its losses. Only cases that both sides got right take part.

use serde::{Deserialize, Serialize};

use super::{COMPARISONS, Row};
use crate::bench::rig::Side;

/// A ratio under this is a loss and not noise.
pub const LOSS: f64 = 0.95;

/// One comparison over one part of the suite.
#[derive(Serialize, Deserialize)]
pub struct Summary {
    pub part: String,
    pub side: Side,
    pub peer: Side,
    pub cases: usize,
    pub geometric_mean: f64,
    pub losses: usize,
    pub worst: f64,
    pub worst_case: String,
}

impl Summary {
    pub fn new<'a>(part: &str, rows: impl IntoIterator<Item = &'a Row>, (side, peer): (Side, Side)) -> Option<Self> {
        let ratios: Vec<_> = rows.into_iter().filter_map(|row| Some((row.speedup((side, peer))?, &row.name))).collect();
        let &(worst, worst_case) = ratios.iter().min_by(|a, b| a.0.total_cmp(&b.0))?;
        Some(Self {
            part: part.into(),
            side,
            peer,
            cases: ratios.len(),
            geometric_mean: (ratios.iter().map(|ratio| ratio.0.ln()).sum::<f64>() / ratios.len() as f64).exp(),
            losses: ratios.iter().filter(|ratio| ratio.0 < LOSS).count(),
            worst,
            worst_case: worst_case.clone(),
        })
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
