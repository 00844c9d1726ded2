//! The figures that people quote, each one measure over a set of cases that cuts across the groups.

use serde::{Deserialize, Serialize};

use super::summary::Spread;
use super::{Row, Unit};
use crate::bench::case::{Group, Size};
use crate::bench::rig::Side;

/// One figure for one of wgcl's sides.
#[derive(Serialize, Deserialize)]
pub struct Figure {
    pub name: String,
    pub side: Side,
    pub unit: Unit,
    #[serde(flatten)]
    pub spread: Spread,
}

#[derive(Clone, Copy)]
enum Measure {
    Time,
    Rate,
    /// How many times faster than a peer.
    Against(Side),
    /// The rate, over that of the same side's square product in the same type.
    ShareOfGemm,
    /// How many times smaller the error is than in strict mode.
    AccuracyOverStrict,
}

const OPENCL: Measure = Measure::Against(Side::OpenCl);
const CUBLAS: Measure = Measure::Against(Side::Cuda);

/// A figure's name, its measure, and which cases it covers.
type Definition = (&'static str, Measure, fn(&Row) -> bool);

const DEFINITIONS: &[Definition] = &[
    ("all BLAS / CLBlast", OPENCL, |row| row.group.is_blas()),
    ("random shapes / CLBlast", OPENCL, |row| row.group == Group::Random),
    ("large SGEMM / CLBlast", OPENCL, |row| is_large_product(row, "s") && !is_strict(row)),
    ("large SGEMM / cuBLAS", CUBLAS, |row| is_large_product(row, "s") && !is_strict(row)),
    ("large SGEMM: strict error / default", Measure::AccuracyOverStrict, |row| is_large_product(row, "s")),
    ("large strict SGEMM / cuBLAS", CUBLAS, |row| is_large_product(row, "s") && is_strict(row)),
    ("large f16 GEMM", Measure::Rate, |row| is_large_product(row, "h")),
    ("large DGEMM / CLBlast", OPENCL, |row| is_large_product(row, "d")),
    ("large ZGEMM / CLBlast", OPENCL, |row| is_large_product(row, "z")),
    ("large symm, hemm / GEMM", Measure::ShareOfGemm, |row| is_large(row, &["symm", "hemm"])),
    ("large syrk, herk / GEMM", Measure::ShareOfGemm, |row| is_large(row, &["syrk", "herk"])),
    ("large syr2k, her2k / GEMM", Measure::ShareOfGemm, |row| is_large(row, &["syr2k", "her2k"])),
    ("large trmm / GEMM", Measure::ShareOfGemm, |row| is_large(row, &["trmm"])),
    ("large trsm / GEMM", Measure::ShareOfGemm, |row| is_large(row, &["trsm"])),
    // The sum of a long vector of f16 would overflow, so its largest case is short.
    ("large level 1", Measure::Rate, |row| is_large_in(row, Group::Level1) && routine(row) != "hasum"),
    ("large gemv, ger", Measure::Rate, |row| is_large(row, &["gemv", "ger", "geru", "gerc"])),
    ("large structured level 2, no solves", Measure::Rate, is_large_structured_product),
    ("tiny launch, saxpy, sdot", Measure::Time, |row| ["launch 256", "saxpy 1024", "sdot 1024"].contains(&&*row.name)),
    ("tiny launch, wait and read", Measure::Time, |row| row.name == "launch 256, wait and read"),
    ("large write, read", Measure::Rate, |row| is_large_in(row, Group::Calls) && row.headline),
    ("first call / CLBlast", OPENCL, |row| row.group == Group::FirstCall),
    ("first call from the disk cache", Measure::Time, |row| row.group == Group::CachedCall),
    ("ordinary kernels / OpenCL", OPENCL, |row| row.group == Group::Kernels),
    ("CLBlast's, clpeak's kernels / OpenCL", OPENCL, |row| matches!(row.group, Group::Clblast | Group::Clpeak)),
    ("source to first result / OpenCL", OPENCL, |row| row.group == Group::FirstLaunch),
];

/// The figures that `rows` have cases for.
pub fn of(rows: &[Row]) -> Vec<Figure> {
    let figure = |&(name, measure, covers): &Definition, side| {
        let covered = || rows.iter().filter(|row| covers(row));
        let unit = measure.unit(covered().next()?)?;
        let values = covered().filter_map(|row| Some((measure.of(row, side, rows)?, row)));
        Some(Figure { name: name.into(), side, unit, spread: Spread::new(values, unit)? })
    };
    DEFINITIONS
        .iter()
        .flat_map(|definition| [Side::Rust, Side::C].map(|side| figure(definition, side)))
        .flatten()
        .collect()
}

impl Measure {
    fn unit(self, row: &Row) -> Option<Unit> {
        match self {
            Self::Time => Some(Unit::Seconds),
            Self::Rate => Some(row.amount()?.1),
            _ => Some(Unit::Ratio),
        }
    }

    fn of(self, row: &Row, side: Side, rows: &[Row]) -> Option<f64> {
        match self {
            Self::Time => row.seconds(side),
            Self::Rate => row.rate(side),
            Self::Against(peer) => row.speedup((side, peer)),
            Self::ShareOfGemm => {
                let square = |other: &&Row| other.name == format!("{}gemm 4096x4096x4096 NN", element(row));
                Some(row.rate(side)? / rows.iter().filter(square).find_map(|gemm| gemm.rate(side))?)
            }
            Self::AccuracyOverStrict => {
                let strict = rows.iter().find(|other| other.name.strip_suffix(" strict") == Some(&row.name))?;
                Some(strict.timing(side)?.error? / row.timing(side)?.error?)
            }
        }
    }
}

/// The first word of a BLAS case's name, such as `ssymv`.
fn routine(row: &Row) -> &str {
    row.name.split(' ').next().unwrap_or_default()
}

fn element(row: &Row) -> &str {
    routine(row).get(..1).unwrap_or_default()
}

/// The routine without the letter of its type.
fn family(row: &Row) -> &str {
    routine(row).get(1..).unwrap_or_default()
}

fn is_large_in(row: &Row, group: Group) -> bool {
    row.group == group && row.size == Size::Large
}

fn is_large(row: &Row, families: &[&str]) -> bool {
    row.group.is_blas() && row.size == Size::Large && families.contains(&family(row))
}

/// Whether it is one of GEMM's own cases, with every edge about 4096 or more.
fn is_large_product(row: &Row, letter: &str) -> bool {
    let mut edges = row.name.split(' ').nth(1).unwrap_or_default().split('x');
    (row.group, element(row), family(row)) == (Group::Gemm, letter, "gemm")
        && edges.all(|edge| edge.parse().is_ok_and(|edge: usize| edge > 4000))
}

fn is_strict(row: &Row) -> bool {
    row.name.ends_with(" strict")
}

/// A product or an update with a symmetric, Hermitian, triangular, packed or banded matrix.
fn is_large_structured_product(row: &Row) -> bool {
    let family = family(row);
    is_large_in(row, Group::Level2) && !(family.starts_with("ge") || family.ends_with("sv") || family == "omatcopy")
}
