//! The installed program `clpeak`, run on wgcl's driver and on the system's.
//!
//! It does its own timing and checks no result. It reports rates, so a case's time is that of 10⁹ bytes or operations.

use std::collections::BTreeMap;
use std::io::ErrorKind;
use std::process::Command;
use std::sync::{Arc, OnceLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use tempfile::TempDir;

use super::case::{Case, Group, Size, Work, Workload};
use super::method::{Method, Timing, Trial};
use super::rig::{Rig, Side, Unsupported};

/// The tests that run OpenCL C, each with its option, the type that its figures are named after, and their unit.
const TESTS: [(&str, &str, Work); 5] = [
    ("global-bandwidth", "float", Work::Bytes(1e9)),
    ("compute-sp", "float", Work::Flops(1e9)),
    ("compute-dp", "double", Work::Flops(1e9)),
    ("compute-integer", "int", Work::Operations(1e9)),
    ("compute-intfast", "int", Work::Operations(1e9)),
];

const VECTOR_WIDTHS: [&str; 5] = ["", "2", "4", "8", "16"];

/// One test, which runs once on a side for all its figures.
struct Test {
    option: &'static str,
    reports: BTreeMap<Side, OnceLock<Result<String>>>,
}

struct Figure {
    test: Arc<Test>,
    label: String,
}

pub fn cases() -> Vec<Case> {
    let of_test = |(option, element, work)| {
        let test = Arc::new(Test { option, reports: [Side::C, Side::OpenCl].map(|it| (it, OnceLock::new())).into() });
        VECTOR_WIDTHS.map(|width| Case {
            name: format!("{option} {element}{width}"),
            group: Group::Clpeak,
            size: Size::Large,
            headline: false,
            work,
            footprint: 0,
            workload: Box::new(Figure { test: test.clone(), label: format!("{element}{width}") }),
        })
    };
    TESTS.into_iter().flat_map(of_test).collect()
}

impl Workload for Figure {
    fn trial(&self, _: &Rig, _: Side) -> Result<Box<dyn Trial>> {
        bail!(Unsupported)
    }

    fn measure(&self, rig: &Rig, side: Side, _: Method) -> Result<Timing> {
        let report = match self.test.reports.get(&side).ok_or(Unsupported)?.get_or_init(|| self.test.run(rig, side)) {
            Ok(report) => report,
            Err(error) if error.is::<Unsupported>() => bail!(Unsupported),
            Err(error) => bail!("{error:#}"),
        };
        // The test of double runs that of half too, which may be skipped by itself.
        ensure!(!report.contains("No double precision support"), Unsupported);
        let rate = field(report, &self.label).and_then(|text| text.parse().ok()).filter(|&rate: &f64| rate > 0.0);
        let words = || report.split_whitespace().collect::<Vec<_>>().join(" ");
        let rate = rate.ok_or_else(|| anyhow!("clpeak gave no figure: {}", words()))?;
        Ok(Timing { seconds: rate.recip(), error: None })
    }
}

impl Test {
    /// What clpeak prints for the device of `side`.
    fn run(&self, rig: &Rig, side: Side) -> Result<String> {
        let [platform, device] = rig.opencl(side)?.position().map(|index| index.to_string());
        let mut command = Command::new("clpeak");
        command.args(["--platform", &platform, "--device", &device, &format!("--{}", self.option)]);
        let vendors = TempDir::new()?;
        if side == Side::C {
            // As its only driver, the loader lists wgcl's platform and devices just as the library itself does.
            std::fs::write(vendors.path().join("wgcl.icd"), rig.library_name()?.as_encoded_bytes())?;
            command.env("OCL_ICD_VENDORS", vendors.path()).env_remove("OCL_ICD_FILENAMES");
        }
        let output = match command.output() {
            Err(error) if error.kind() == ErrorKind::NotFound => bail!(Unsupported),
            output => output.context("clpeak does not start")?,
        };
        let report = String::from_utf8_lossy(&output.stdout).into_owned();
        ensure!(output.status.success(), "clpeak ended with {}", output.status);
        let platform = field(&report, "Platform").context("clpeak found no platform")?;
        ensure!((platform == wgcl::PLATFORM_NAME) == side.is_wgcl(), "clpeak ran on the platform {platform}");
        Ok(report)
    }
}

/// The value in the line `label : value`.
fn field<'a>(report: &'a str, label: &str) -> Option<&'a str> {
    report.lines().filter_map(|line| line.split_once(':')).find(|line| line.0.trim() == label).map(|line| line.1.trim())
}
