//! The front end, through the compiler's public interface. No device is needed.

#![cfg(feature = "opencl-c")]

mod diagnostics;
mod files;
mod language;
mod limits;
mod linking;
mod mutation;
mod preprocessor;
mod signatures;

use wgcl_translate::{Capabilities, Diagnostics, Options, Program, Source};

fn build_with(options: &str, text: &str) -> Result<Program, Diagnostics> {
    wgcl_translate::build(
        &Source::new("test.cl", text),
        &[],
        &Options::parse(options).unwrap(),
        &Capabilities::desktop(),
    )
}

fn build(text: &str) -> Result<Program, Diagnostics> {
    build_with("", text)
}

/// Expects the source to build with nothing in its log.
#[track_caller]
fn accepts(text: &str) {
    match build(text) {
        Ok(program) => assert_eq!(program.log(), "", "for:\n{text}"),
        Err(errors) => panic!("{errors}"),
    }
}

/// Expects exactly one error, whose message holds `reason`.
#[track_caller]
fn refuses(text: &str, reason: &str) {
    let start: String = text.chars().take(200).collect();
    let Err(errors) = build(text) else { panic!("this was accepted:\n{start}") };
    let messages: Vec<&str> = errors.log().lines().filter_map(|line| Some(line.split_once("error: ")?.1)).collect();
    assert!(matches!(messages[..], [only] if only.contains(reason)), "expected `{reason}` for:\n{start}\n{errors}");
}

/// A kernel with this body.
fn kernel(body: &str) -> String {
    format!("kernel void k(global int *out, constant float *table, int n) {{\n{body}\n}}\n")
}

fn effort() -> u64 {
    std::env::var("WGCL_TEST_EFFORT").map_or(1, |effort| effort.parse().unwrap())
}
