//! This program once more, to make the first call of some cases in a process of its own.

use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::Result;

use super::case::{Case, Scale, spelling};
use super::rig::Side;

/// What a new process needs in order to have the same cases and sides as this one.
#[derive(Clone, Copy)]
pub struct Twin<'a> {
    pub scale: Scale,
    pub library: Option<&'a Path>,
}

impl Twin<'_> {
    /// A command that makes each case's call once on `side`, and prints the rows as JSON.
    pub fn first_calls(&self, cases: &[&Case], side: Side) -> Result<Command> {
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["bench", "--json", "--runs", "0", "--side", &spelling(side), "--scale", &spelling(self.scale)]);
        command.args(self.library.iter().flat_map(|library| ["--library".as_ref(), library.as_os_str()]));
        for case in cases {
            command.args(["--group", &spelling(case.group), &format!("^{}$", regex_lite::escape(&case.name))]);
        }
        command.stderr(Stdio::null());
        Ok(command)
    }
}
