//! A case: one row of the table, which any side may run.

use anyhow::Result;
use clap::ValueEnum;
use serde::{Deserialize, Serialize};

use super::method::{Method, Timing, Trial};
use super::rig::{Rig, Side};

pub struct Case {
    /// Unique within its group. Cases that share the first word share their source code on an OpenCL driver.
    pub name: String,
    pub group: Group,
    pub size: Size,
    /// It is among the few that `--quick` runs and that the chart names.
    pub headline: bool,
    pub work: Work,
    /// Bytes of device memory that it needs.
    pub footprint: usize,
    pub workload: Box<dyn Workload>,
}

/// What a case does.
pub trait Workload: Send + Sync {
    /// Puts the data on one side's device, or fails with [`Unsupported`](super::rig::Unsupported).
    fn trial(&self, rig: &Rig, side: Side) -> Result<Box<dyn Trial>>;

    /// Checks and times it on one side.
    fn measure(&self, rig: &Rig, side: Side, method: Method) -> Result<Timing> {
        method.measure(&mut *self.trial(rig, side)?)
    }
}

/// A part of the suite.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Group {
    /// Matrix products of many shapes
    Gemm,
    /// Vector routines
    Level1,
    /// Matrix-vector routines
    Level2,
    /// Matrix-matrix routines
    Level3,
    /// Matrix products of freshly drawn shapes
    Random,
    /// Conjugate gradients and Cholesky's factorisation
    Solvers,
    /// Ordinary OpenCL C
    Kernels,
    /// CLBlast on wgcl's driver, beside CLBlast on the system's
    Clblast,
    /// The program clpeak on both drivers; at the small scale it runs only if it is named
    Clpeak,
    /// Transfers and launches
    Calls,
    /// The first call of a BLAS routine, with every cache cold
    FirstCall,
    /// The same in a later process, from the caches on disk
    CachedCall,
    /// From OpenCL C to its first result, with every cache cold
    FirstLaunch,
}

impl Group {
    /// Whether it counts towards the mean of the whole BLAS.
    pub fn is_blas(self) -> bool {
        matches!(self, Self::Gemm | Self::Level1 | Self::Level2 | Self::Level3)
    }

    /// Whether its peer on the system's OpenCL is CLBlast, and not the same source on another driver.
    pub fn races_clblast(self) -> bool {
        !matches!(self, Self::Kernels | Self::Clblast | Self::Clpeak | Self::Calls | Self::FirstLaunch)
    }

    /// Whether it times first calls, which takes a new process.
    pub fn starts_cold(self) -> bool {
        matches!(self, Self::FirstCall | Self::CachedCall | Self::FirstLaunch)
    }

    pub fn name(self) -> String {
        spelling(self)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Size {
    Tiny,
    Middling,
    Large,
}

impl Size {
    pub const ALL: [Self; 3] = [Self::Tiny, Self::Middling, Self::Large];
}

/// What one call achieves.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Work {
    Flops(f64),
    /// On integers.
    Operations(f64),
    Bytes(f64),
    Unstated,
}

/// Which set of sizes the cases have.
#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Scale {
    /// Sizes that fill a large GPU; they need 4 GiB of its memory
    Full,
    /// Sizes for a software device or a small GPU
    Small,
}

impl Scale {
    pub fn pick<T>(self, full: T, small: T) -> T {
        if self == Self::Full { full } else { small }
    }
}

/// A value as the command line spells it.
pub fn spelling(value: impl ValueEnum) -> String {
    value.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
