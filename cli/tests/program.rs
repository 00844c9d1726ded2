//! The `wgcl` program, run as a user runs it.

#[cfg(any(target_os = "linux", all(unix, target_arch = "x86_64")))]
#[path = "../../capi/tests/support/library.rs"]
mod library;

use std::fs;
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

const SCALE: &str = "kernel void scale(global double *values, double factor) { values[get_global_id(0)] *= FACTOR; }
                     kernel void clear(global int *values, local int *spare) { values[get_global_id(0)] = 0; }";

struct Outcome {
    status: i32,
    output: String,
    errors: String,
}

impl Outcome {
    /// Its output, if it succeeded.
    fn text(self) -> String {
        assert_eq!(self.status, 0, "{}\n{}", self.output, self.errors);
        self.output
    }

    fn json(self) -> Vec<Value> {
        serde_json::Deserializer::from_str(&self.text()).into_iter().map(Result::unwrap).collect()
    }

    fn fails(self, status: i32, message: &str) {
        assert_eq!(self.status, status, "{}", self.errors);
        assert!(self.errors.contains(message), "{message:?} is not in {:?}", self.errors);
    }
}

fn wgcl_with(folder: &Path, environment: &[(&str, &str)], line: &str) -> Outcome {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wgcl"));
    let ended = command.current_dir(folder).envs(environment.iter().copied()).args(line.split(' ')).output().unwrap();
    let [output, errors] = [ended.stdout, ended.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: ended.status.code().expect("it ends by itself"), output, errors }
}

fn wgcl(folder: &TempDir, line: &str) -> Outcome {
    wgcl_with(folder.path(), &[], line)
}

fn folder_with(files: &[(&str, &[u8])]) -> TempDir {
    let folder = TempDir::new().unwrap();
    files.iter().for_each(|(name, bytes)| fs::write(folder.path().join(name), bytes).unwrap());
    folder
}

#[test]
fn every_command_has_help_and_refuses_unknown_options() {
    let folder = folder_with(&[]);
    for command in ["devices", "compile", "check", "bench", "tune"] {
        assert!(wgcl(&folder, &format!("{command} --help")).text().contains("--json"));
        wgcl(&folder, &format!("{command} --nonsense")).fails(2, "--nonsense");
    }
}

#[test]
fn devices_says_what_a_profile_emulates() {
    let here = Path::new(".");
    let devices = wgcl_with(here, &[("WGCL_PROFILE", "dx12")], "devices --json").json();
    assert_eq!(devices[0][0]["profile"], "dx12");
    assert!(devices[0][0]["emulated"].as_array().unwrap().contains(&"f64".into()));
    wgcl_with(here, &[("WGCL_PROFILE", "amiga")], "devices").fails(2, "amiga");
    wgcl_with(here, &[("WGCL_DEVICE", "no such thing")], "devices").fails(3, "no such thing");
}

#[test]
#[cfg(target_os = "linux")]
fn only_compile_works_without_a_gpu() {
    let folder = folder_with(&[("scale.cl", SCALE.as_bytes())]);
    let no_driver = [("VK_ICD_FILENAMES", "absent.json"), ("VK_DRIVER_FILES", "absent.json")];
    wgcl_with(folder.path(), &no_driver, "devices").fails(3, "mesa-vulkan-drivers");
    let wgsl = wgcl_with(folder.path(), &no_driver, "compile scale.cl --options -DFACTOR=factor").text();
    assert_eq!(wgsl.matches("@compute").count(), 2);
}

#[test]
fn compile_follows_the_profile_and_the_local_size() {
    // As an editor on Windows may save it.
    let source = [b"\xef\xbb\xbf// caf\xe9\r\n", SCALE.replace('\n', "\r\n").as_bytes()].concat();
    let folder = folder_with(&[("scale.cl", &source)]);
    let compile =
        |more| wgcl(&folder, &format!("compile scale.cl --options -DFACTOR=factor -k scale --json {more}")).json();
    let (desktop, metal) = (compile("--local-size 8,4"), compile("--profile metal"));
    assert_eq!(desktop[0]["parameters"], serde_json::json!(["double* values", "double factor"]));
    let code = |records: &[Value]| records[0]["code"].as_str().unwrap().to_owned();
    assert!(code(&desktop).contains("wgpu_f64") && code(&desktop).contains("@workgroup_size(8, 4, 1)"));
    assert!(!code(&metal).contains("wgpu_f64"));
}

#[test]
fn a_folder_of_wgsl_goes_through_every_writer() {
    let folder = folder_with(&[("scale.cl", SCALE.as_bytes())]);
    wgcl(&folder, "compile scale.cl --options -DFACTOR=factor --profile dx12 -o wgsl").text();
    for (target, file, mark) in [
        ("msl", "metal", &b"kernel void"[..]),
        ("hlsl", "hlsl", b"[numthreads(64"),
        ("spirv", "spv", b"\x03\x02\x23\x07"),
    ] {
        wgcl(&folder, &format!("compile wgsl --target {target} -o out")).text();
        let code = fs::read(folder.path().join(format!("out/scale.clear.{file}"))).unwrap();
        assert!(code.windows(mark.len()).any(|window| window == mark), "{target}");
    }
    // Metal has no f64, which WGSL for a desktop uses.
    wgcl(&folder, "compile scale.cl --options -DFACTOR=factor -o wgsl").text();
    wgcl(&folder, "compile wgsl --target msl -o out").fails(1, "scale.scale.wgsl");
}

#[test]
fn compile_names_what_is_wrong() {
    let folder = folder_with(&[("scale.cl", SCALE.as_bytes()), ("empty.cl", b""), ("bad.wgsl", b"fn {")]);
    wgcl(&folder, "compile scale.cl").fails(1, "scale.cl:1:");
    wgcl(&folder, "compile scale.cl --options -DFACTOR=2 -k absent").fails(1, "only scale, clear");
    wgcl(&folder, "compile scale.cl --options -DFACTOR=2 -t spirv").fails(2, "--output");
    wgcl(&folder, "compile scale.cl --options -nonsense").fails(2, "-nonsense");
    wgcl(&folder, "compile scale.cl --local-size 0").fails(2, "--local-size");
    wgcl(&folder, "compile scale.cl ./scale.cl --options -DFACTOR=2 -o out").fails(1, "output of another file");
    wgcl(&folder, "compile absent.cl").fails(1, "absent.cl");
    wgcl(&folder, "compile empty.cl bad.wgsl").fails(1, "2 of 2 files");
}

#[test]
fn check_passes_and_describes_the_device() {
    let folder = folder_with(&[]);
    for (filter, count) in [("f32", 9), ("OpenCL", 12)] {
        let report = &wgcl(&folder, &format!("check {filter} --json")).json()[0];
        assert_eq!(report["checks"].as_array().unwrap().len(), count);
        assert!(report["device"]["driver"].is_string());
    }
    wgcl(&folder, "check nothing").fails(2, "nothing");
}

#[test]
fn tune_saves_a_file_that_the_library_then_uses() {
    let folder = folder_with(&[]);
    let tuned = wgcl(&folder, "tune --budget 1 --output tuning.json --json").json();
    let in_use = wgcl_with(folder.path(), &[("WGCL_TUNING", "tuning.json")], "tune --show --json").json();
    assert_eq!(tuned[0]["tuning"], in_use[0]["tuning"]);
    assert!(in_use[0]["origin"].as_str().unwrap().contains("tuning.json"));
    wgcl(&folder, "tune --budget 1 --output tuning.json/within").fails(1, "cannot write tuning.json/within");
}

#[test]
fn bench_checks_and_times_a_case_of_each_kind() {
    let folder = folder_with(&[]);
    let cases = r"^sgemm.65x ^ctrsv.3 ^s(gemv|trsm)-batched.32x[78]x ^sgeam.6 ^sdot.1024$ ^stencil ^(write|fill.image).256.B among.1000.o ^saxpy.256$";
    let line = format!("bench --side rust --scale small --runs 1 --run-time 1 --jobs 0 --json {cases}");
    let records = wgcl(&folder, &line).json();
    let rows: Vec<_> = records.iter().filter_map(|record| record.get("row")).collect();
    assert_eq!(rows.len(), 13, "{rows:?}");
    assert!(rows.iter().all(|row| row["cells"]["rust"]["error"].as_f64().is_some_and(|error| error < 1e-5)));
}

/// A folder that has wgcl's C library under the name `library`.
#[cfg(any(target_os = "linux", all(unix, target_arch = "x86_64")))]
fn folder_with_library(files: &[(&str, &[u8])]) -> TempDir {
    let folder = folder_with(files);
    std::os::unix::fs::symlink(&*library::LIBRARY, folder.path().join("library")).unwrap();
    folder
}

/// The real clpeak takes a software device many minutes. This one names the platform that the loader gives it.
#[test]
#[cfg(target_os = "linux")]
fn bench_runs_clpeak_on_the_c_library_and_reads_its_figures() {
    use std::os::unix::fs::PermissionsExt;
    let clpeak = r#"#!/bin/sh
        echo "Platform: $(clinfo --list | sed -n 's/^Platform #0: //p')"
        case "$*" in
        '--platform 0 --device 0 --compute-sp') printf '  No half precision support! Skipped\n  float   : 4.00\n  float2  : 8.00\n' ;;
        *--compute-dp) echo '  No double precision support! Skipped' ;;
        *) echo '  clCreateBuffer (-61)' ;;
        esac"#;
    let folder = folder_with_library(&[("clpeak", clpeak.as_bytes())]);
    fs::set_permissions(folder.path().join("clpeak"), fs::Permissions::from_mode(0o755)).unwrap();
    let path = format!("{}:{}", folder.path().display(), std::env::var("PATH").unwrap());
    let bench = |cases| {
        let line = format!("bench --group clpeak --side c --library ./library --json {cases}");
        wgcl_with(folder.path(), &[("PATH", &path)], &line)
    };
    let records = bench("sp.float2?$ double$").json();
    let seconds = [1, 2, 3].map(|row| records[row]["row"]["cells"]["c"]["seconds"].as_f64());
    assert_eq!(seconds, [Some(0.25), Some(0.125), None]);
    let failed = bench("bandwidth.float$");
    assert!(failed.output.contains("clCreateBuffer (-61)"), "{}", failed.output);
    failed.fails(1, "1 of 1");
}

#[test]
#[cfg(all(unix, target_arch = "x86_64"))]
fn bench_passes_every_kind_of_scalar_to_the_c_library() {
    let folder = folder_with_library(&[]);
    let cases = "^[sdcz]gemv.[0-9] ^zher2k ^csrot ^isamax ^launch.256$ ^read.rect";
    let records =
        wgcl(&folder, &format!("bench --side c --library ./library --runs 0 --size tiny --json {cases}")).json();
    let rows: Vec<_> = records.iter().filter_map(|record| record.get("row")).collect();
    assert_eq!(rows.len(), 9, "{rows:?}");
    assert!(rows.iter().all(|row| row["cells"]["c"]["seconds"].is_number()), "{rows:?}");
}

#[test]
fn bench_draws_fresh_shapes_unless_it_is_given_a_seed() {
    let folder = folder_with(&[]);
    let shapes = |more: &str| wgcl(&folder, &format!("bench --list --group random{more}")).text();
    assert_ne!(shapes(""), shapes(""));
    assert_eq!(shapes(" --seed 7"), shapes(" --seed 7"));
    assert_eq!(wgcl(&folder, "bench --list --json ^sdot.1024$").json()[0]["group"], "level1");
    wgcl(&folder, "bench no-such-case").fails(2, "--list");
}

#[test]
fn a_replay_merges_runs_and_shows_losses_and_failures() {
    let row = |name: &str, ours: &str, theirs: f64| {
        format!(
            r#"{{"row": {{"name": "{name}", "group": "gemm", "size": "large", "headline": true, "work": {{"flops": 2e12}},
                 "cells": {{"rust": {ours}, "opencl": {{"seconds": {theirs}, "error": 0}}}}}}}}"#
        )
    };
    let (second, wrong) = (r#"{"seconds": 1, "error": 0}"#, r#"{"failure": "wrong result"}"#);
    let (first_run, second_run) = (row("won", second, 8.0) + &row("<lost>", wrong, 1.0), row("<lost>", second, 0.5));
    let folder = folder_with(&[("first", first_run.as_bytes()), ("second", second_run.as_bytes())]);
    wgcl(&folder, "bench --replay first").fails(1, "failed in 1 of 2");

    let table = wgcl(&folder, "bench --replay first --replay second --chart chart.svg").text().replace(' ', "");
    assert!(table.contains("|won|1.00s|2.00TFLOP/s||8.00s||8.00x|"), "{table}");
    assert!(table.contains("|gemm|Rust/OpenCL|2|2.00x|1|0.50x|<lost>|"), "{table}");
    let chart = fs::read_to_string(folder.path().join("chart.svg")).unwrap();
    assert!(chart.contains(r#"class="loss"><title>&lt;lost&gt;: 0.50x"#), "{chart}");
}

#[test]
fn a_replay_gives_figures_that_cut_across_groups() {
    let row = |group: &str, name: &str, seconds: f64| {
        let cells = serde_json::json!({ "rust": { "seconds": seconds }, "cuda": { "seconds": 4 } });
        let row = serde_json::json!({
            "name": name, "group": group, "size": "large", "headline": false, "work": { "flops": 1 }, "cells": cells
        });
        serde_json::json!({ "row": row }).to_string()
    };
    let rows = [
        row("gemm", "sgemm 4096x4096x4096 NN", 1.0),
        row("gemm", "sgemm 4096x16x4096 NN", 100.0),
        row("gemm", "dgemm 4096x4096x4096 NN", 3.0),
        row("level3", "strsm 4096x4096 LLN", 2.0),
        row("level3", "dtrsm 4096x4096 LLN", 24.0),
        row("cached-call", "saxpy 256", 0.001),
        row("cached-call", "sdot 256", 0.004),
    ];
    let table = wgcl(&folder_with(&[("run", rows.concat().as_bytes())]), "bench --replay run").text().replace(' ', "");
    for line in [
        "|largeSGEMM/cuBLAS|Rust|1|4.00x|4.00x|",
        "|largetrsm/GEMM|Rust|2|0.25x|0.12x|dtrsm",
        "|firstcallfromthediskcache|Rust|2|2.00ms|4.00ms|sdot256|",
    ] {
        assert!(table.contains(line), "{line} is not in {table}");
    }
}
