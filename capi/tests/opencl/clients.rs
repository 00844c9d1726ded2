//! Other people's OpenCL bindings, each running a kernel through the ICD loader.

use crate::support::{Scratch, output_of, test_file};

#[test]
fn clinfo_lists_every_property() {
    let listing = output_of(&mut Scratch::new().command("clinfo"));
    let says = |property, value| listing.lines().any(|line| line.contains(property) && line.contains(value));
    assert!(says("Platform Name", "wgcl") && says("Device Extensions", "cl_khr_fp64"), "{listing}");
    // clinfo prints these for a query that failed, and for one whose answer had the wrong size.
    assert!(!listing.contains(" : error ") && !listing.contains("size mismatch"), "{listing}");
}

#[test]
fn pyopencl_runs_a_kernel() {
    let scratch = Scratch::new();
    // Debian's Python, which is the one that has Debian's PyOpenCL.
    let mut python = scratch.command("/usr/bin/python3");
    python.arg(test_file("opencl/pyopencl_client.py")).env("XDG_CACHE_HOME", scratch.path());
    // The second run builds from the binary that the first has cached.
    for _ in 0..2 {
        assert_eq!(output_of(&mut python), "wgcl [0.0, 1.0, 4.0, 9.0, 16.0]\n");
    }
}

#[test]
fn the_opencl3_crate_runs_a_kernel() {
    let scratch = Scratch::new();
    let mut cargo = scratch.command(env!("CARGO"));
    cargo.args(["run", "--quiet", "--locked", "--target-dir", env!("CARGO_TARGET_TMPDIR")]);
    assert_eq!(output_of(cargo.current_dir(test_file("opencl3-client"))), "wgcl [7, 14, 21]\n");
}
