//! `wgcl check`: the library's self-test, with all that a report of a bug needs to say.

use anyhow::{Result, ensure};
use serde_json::json;
use wgcl::Context;

use crate::Misuse;
use crate::devices::Description;
use crate::progress::Progress;

/// Tests BLAS and the compiler on this device against answers from the CPU
#[derive(clap::Args)]
pub struct Arguments {
    /// Only the checks whose name contains this text, such as 'gemm' or 'f64'
    #[arg(default_value = "", hide_default_value = true)]
    filter: String,
    /// Prints JSON
    #[arg(long)]
    json: bool,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let queue = Context::best()?.queue();
    let mut checks = wgcl::Check::all();
    checks.retain(|check| check.name().contains(&arguments.filter));
    ensure!(!checks.is_empty(), Misuse(format!("no check has {:?} in its name", arguments.filter)));
    let (version, system) = (env!("CARGO_PKG_VERSION"), format!("{} {}", std::env::consts::OS, std::env::consts::ARCH));
    let device = Description::of(queue.device());
    let progress = Progress::new("checking", checks.len());
    // Lines go out one by one, so that a driver's crash leaves a trace of where it happened.
    let say = |line: String| if arguments.json { Ok(()) } else { progress.suspend(|| crate::print(line)) };
    say(format!("wgcl {version} on {system}\n{device}\n"))?;

    let (mut outcomes, mut failed) = (Vec::new(), 0);
    for check in &checks {
        progress.step(check.name());
        let failure = check.run(&queue).err().map(|failure| failure.to_string());
        failed += usize::from(failure.is_some());
        say(format!("{:<34}{}", check.name(), failure.as_ref().map_or("ok".into(), |it| format!("FAILED: {it}"))))?;
        outcomes.push(json!({ "name": check.name(), "failure": failure }));
    }
    say(format!("\n{} of {} checks passed", checks.len() - failed, checks.len()))?;
    drop(progress);
    if arguments.json {
        let report = json!({ "version": version, "system": system, "device": device, "checks": outcomes });
        crate::print(format!("{report:#}"))?;
    }
    ensure!(failed == 0, "some checks failed; please report them with all of this output");
    Ok(())
}
