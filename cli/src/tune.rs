//! `wgcl tune`: the library's search for the quickest GEMM kernels, with a progress bar.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use wgcl::Context;
use wgcl::blas::{self, Tuning};

use crate::progress::Progress;

/// Finds the quickest GEMM kernels for this device, and saves them for every program that uses wgcl
#[derive(clap::Args)]
pub struct Arguments {
    /// How long to search
    #[arg(long, short, value_name = "SECONDS", default_value_t = 120, value_parser = clap::value_parser!(u32).range(1..))]
    budget: u32,
    /// Saves the result here, for WGCL_TUNING to name, and leaves the device's tuning as it is
    #[arg(long, short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Searches nothing, and prints the tuning that is in use
    #[arg(long, conflicts_with_all = ["budget", "output"])]
    show: bool,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let queue = Context::best()?.queue();
    let device = queue.device();
    let (tuning, origin) = if arguments.show {
        let tuning = Tuning::of(device)?;
        let origin = tuning.origin().to_owned();
        (tuning, origin)
    } else {
        arguments.output.as_deref().map_or(Ok(()), check_writable)?;
        let (progress, budget) = (Progress::new("tuning", 1000), Duration::from_secs(arguments.budget.into()));
        let tuning = blas::tune(&queue, budget, |step| progress.reach(step.fraction.into(), step.to_string()))?;
        let path = match &arguments.output {
            Some(path) => tuning.save_as(path).map(|()| path.clone())?,
            None => tuning.save(device)?,
        };
        (tuning, format!("saved in {}", path.display()))
    };
    if arguments.json {
        return crate::print(format!("{:#}", json!({ "device": device.name(), "origin": origin, "tuning": tuning })));
    }
    crate::print(format!("{}: {origin}\n{tuning}", device.name()))
}

/// A bad path is better found now than after the search.
fn check_writable(path: &Path) -> Result<()> {
    ensure!(!path.is_dir(), "cannot write {}: it is a folder", path.display());
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let probe = std::fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    probe.map(drop).with_context(|| format!("cannot write {}", path.display()))
}
