//! clBLAS as C and C++ programs see it. Each program checks itself.

#![cfg(target_os = "linux")]

#[path = "../support/mod.rs"]
mod support;

use support::{Linkage, Scratch};

#[test]
fn the_sampled_routines_are_right_and_leave_no_live_object() {
    let scratch = Scratch::new();
    let program = scratch.compile("clblas/samples.c", Linkage::Loader);
    let output = scratch.command(program).env("WGCL_LEAKS", "1").output().unwrap();
    let complaints = String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && complaints.contains("wgcl: 0 objects were never released"), "{complaints}");
}

#[test]
fn statuses_and_events() {
    Scratch::new().run_c("clblas/statuses.c", Linkage::Direct);
}

#[test]
fn the_helpers() {
    Scratch::new().run_c("clblas/helpers.c", Linkage::Direct);
}

#[test]
fn from_cpp() {
    Scratch::new().run_c("clblas/from_cpp.cpp", Linkage::Loader);
}
