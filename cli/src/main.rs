//! The `wgcl` program. Data goes to standard output; progress, warnings and errors go to standard error.

mod bench;
mod check;
mod compile;
mod devices;
mod progress;
mod tune;

use std::fmt::Display;
use std::io::{self, Write};
use std::process::ExitCode;

use clap::Parser;

const AFTER_HELP: &str = "\
Environment:
  WGCL_DEVICE   picks a device, by its number in `wgcl devices` or by part of its name
  WGCL_PROFILE  narrows the device to another platform: metal, dx12 or minimal

Exit status:
  0  success
  1  the work failed: a source does not compile, or a result is wrong
  2  the command line or an environment variable is wrong, or a pattern selects nothing
  3  there is no usable device";

/// OpenCL and BLAS on any GPU, with no OpenCL driver
#[derive(Parser)]
#[command(name = "wgcl", version, after_help = AFTER_HELP)]
enum Command {
    Devices(devices::Arguments),
    Compile(Box<compile::Arguments>),
    Check(check::Arguments),
    Bench(Box<bench::Arguments>),
    Tune(tune::Arguments),
}

/// A command line that parses, but asks for something that cannot be.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
struct Misuse(String);

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Devices(arguments) => devices::run(&arguments),
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Check(arguments) => check::run(&arguments),
        Command::Bench(arguments) => bench::run(&arguments),
        Command::Tune(arguments) => tune::run(&arguments),
    };
    let Err(error) = outcome else { return ExitCode::SUCCESS };
    if is_broken_pipe(&error) {
        return ExitCode::SUCCESS;
    }
    eprintln!("wgcl: {error:#}");
    ExitCode::from(match error.downcast_ref() {
        Some(wgcl::Error::NoAdapter | wgcl::Error::NoSuchDevice { .. } | wgcl::Error::DeviceUnavailable { .. }) => 3,
        Some(wgcl::Error::Environment { .. }) => 2,
        _ if error.is::<Misuse>() => 2,
        _ => 1,
    })
}

/// `println!`, with an error in place of its panic when standard output is closed.
fn print(text: impl Display) -> anyhow::Result<()> {
    Ok(writeln!(io::stdout(), "{text}")?)
}

/// Whether a reader such as `head` has all that it wants, which is no failure.
fn is_broken_pipe(error: &anyhow::Error) -> bool {
    error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}
