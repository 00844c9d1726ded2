//! A C program as a whole process: how it exits, and what its environment variables and standard error tell.

use std::process::Command;

use crate::support::{Linkage, Scratch};

/// Whether the command succeeded, and what it wrote to standard error.
fn complaints(command: &mut Command) -> (bool, String) {
    let output = command.output().unwrap();
    (output.status.success(), String::from_utf8_lossy(&output.stderr).into_owned())
}

#[test]
fn a_careless_program_exits_quietly_unless_asked() {
    let scratch = Scratch::new();
    let program = scratch.compile("opencl/c/careless.c", Linkage::Loader);
    let (succeeded, said) = complaints(&mut scratch.command(&program));
    assert!(succeeded && !said.contains("wgcl"), "{said}");

    let trace = scratch.path().join("trace.json");
    let mut asking = scratch.command(&program);
    let (succeeded, said) = complaints(asking.env("WGCL_LOG", "1").env("WGCL_LEAKS", "1").env("WGCL_TRACE", &trace));
    assert!(succeeded, "{said}");
    assert!(said.contains("wgcl: clCreateBuffer: a buffer has 1 to "), "{said}");
    assert!(said.contains("Buffer of 123456 bytes, made at:"), "{said}");
    assert!(std::fs::read_to_string(trace).unwrap().contains("\"tally\""));
}

#[test]
fn with_no_adapter_the_driver_says_what_to_install() {
    let scratch = Scratch::new();
    let mut command = scratch.command(scratch.compile("opencl/c/careless.c", Linkage::Direct));
    let nowhere = scratch.path().join("no-driver.json");
    let (succeeded, said) = complaints(command.env("VK_ICD_FILENAMES", &nowhere).env("VK_DRIVER_FILES", &nowhere));
    assert!(!succeeded && said.contains("mesa-vulkan-drivers") && said.contains("gave -1, not 0"), "{said}");
}

#[test]
fn a_program_may_exit_while_its_kernel_is_being_compiled() {
    let scratch = Scratch::new();
    let mut command = scratch.command(scratch.compile("opencl/c/hasty.c", Linkage::Loader));
    let (succeeded, said) = complaints(command.env("MESA_SHADER_CACHE_DISABLE", "true"));
    assert!(succeeded, "{said}");
}
