//! Times first calls, each side in a new process whose caches on disk, wgcl's and the drivers', are in a new folder.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::Result;
use tempfile::TempDir;

use super::case::{Case, Group};
use super::process::Twin;
use super::report::{Cell, Record, Row};
use super::rig::Side;

/// What moves the caches of wgcl, Mesa, PoCL, and NVIDIA's Vulkan and OpenCL.
const CACHE_VARIABLES: [&str; 6] = [
    "WGCL_CACHE",
    "XDG_CACHE_HOME",
    "MESA_SHADER_CACHE_DIR",
    "POCL_CACHE_DIR",
    "__GL_SHADER_DISK_CACHE_PATH",
    "CUDA_CACHE_PATH",
];

pub struct FirstCalls<'a> {
    twin: Twin<'a>,
    caches: TempDir,
}

impl<'a> FirstCalls<'a> {
    pub fn new(twin: Twin<'a>) -> Result<Self> {
        Ok(Self { twin, caches: TempDir::new()? })
    }

    /// The rows of cases that are all of one group.
    pub fn rows(&self, cases: &[Case], sides: &[Side]) -> Result<Vec<Row>> {
        let mut cells = vec![BTreeMap::new(); cases.len()];
        for &side in sides.iter().filter(|&&side| side != Side::Cuda) {
            // Cached calls find what the first calls left. Where none were timed, one process fills the caches.
            let group = cases[0].group;
            let filled_by = if group == Group::CachedCall { Group::FirstCall } else { group };
            let cache = self.caches.path().join(format!("{}-{}", filled_by.name(), side.title()));
            if group == Group::CachedCall && !cache.exists() {
                self.run(cases, side, &cache)?;
            }
            let rows = self.run(cases, side, &cache)?;
            for (case, cells) in cases.iter().zip(&mut cells) {
                match rows.iter().find(|row| row.name == case.name) {
                    Some(row) => cells.extend(row.cells.clone()),
                    None => cells.extend([(side, Cell::Failed { failure: "its process ended early".into() })]),
                }
            }
        }
        Ok(cases.iter().zip(cells).map(|(case, cells)| Row::new(case, cells)).collect())
    }

    fn run(&self, cases: &[Case], side: Side, cache: &Path) -> Result<Vec<Row>> {
        std::fs::create_dir_all(cache)?;
        let mut command = self.twin.first_calls(&Vec::from_iter(cases), side)?;
        let output = command.envs(CACHE_VARIABLES.map(|variable| (variable, cache))).output()?;
        // A driver may print among the records.
        let records = output.stdout.split(|&byte| byte == b'\n').flat_map(serde_json::from_slice);
        Ok(records.filter_map(|record| if let Record::Row(row) = record { Some(row) } else { None }).collect())
    }
}
