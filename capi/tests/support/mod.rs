//! Compiles and runs other programs against the library that cargo has just built, with no other driver in sight.

mod library;

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;

use self::library::LIBRARY;

/// A program that hangs fails after this many seconds.
const TIME_LIMIT: &str = "300";

/// How a C program reaches OpenCL.
#[derive(Clone, Copy)]
pub enum Linkage {
    /// Through `libOpenCL`, which finds the library by a vendors file.
    Loader,
    /// By linking the library itself.
    Direct,
}

/// A folder for one test's programs, with a vendors file that names the library.
pub struct Scratch(tempfile::TempDir);

fn library_folder() -> PathBuf {
    LIBRARY.parent().unwrap().to_owned()
}

/// A path below this package's `tests`.
pub fn test_file(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests").join(path)
}

/// The command's standard output, once it has succeeded.
pub fn output_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}; scripts/test installs it"));
    let [printed, complaints] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} ended with {}\n{printed}{complaints}", output.status);
    printed.into_owned()
}

impl Scratch {
    pub fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("wgcl.icd"), format!("{}\n", LIBRARY.display())).unwrap();
        Self(folder)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// A command for which wgcl is the only OpenCL driver.
    pub fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new("timeout");
        command.arg(TIME_LIMIT).arg(program).env("OCL_ICD_VENDORS", self.path());
        let inherited = std::env::var_os("LD_LIBRARY_PATH").unwrap_or_default();
        let folders = [library_folder()].into_iter().chain(std::env::split_paths(&inherited));
        command.env("LD_LIBRARY_PATH", std::env::join_paths(folders).unwrap());
        command
    }

    /// Compiles a C or C++ file below `tests`, with every warning an error, and returns the program's path.
    pub fn compile(&self, source: &str, linkage: Linkage) -> PathBuf {
        let program = self.path().join(Path::new(source).file_stem().unwrap());
        let mut compiler = Command::new(if source.ends_with(".c") { "cc" } else { "c++" });
        compiler.args(["-g", "-Wall", "-Wextra", "-Werror", "-pthread", "-I"]).arg(test_file("../include"));
        compiler.arg(test_file(source)).arg("-o").arg(&program).arg("-L").arg(library_folder());
        let libraries: &[&str] = match linkage {
            Linkage::Loader => &["-Wl,--as-needed", "-lOpenCL", "-lwgcl_opencl"],
            Linkage::Direct => &["-lwgcl_opencl"],
        };
        output_of(compiler.args(libraries).args(["-ldl", "-lm"]));
        program
    }

    /// Compiles and runs a program that checks itself: under valgrind, if `WGCL_TEST_VALGRIND` is set.
    pub fn run_c(&self, source: &str, linkage: Linkage) -> String {
        let program = self.compile(source, linkage);
        if std::env::var_os("WGCL_TEST_VALGRIND").is_none() {
            return output_of(&mut self.command(program));
        }
        let mut valgrind = self.command("valgrind");
        valgrind.args(["--quiet", "--error-exitcode=9", "--fair-sched=yes", "--num-callers=40", "--leak-check=full"]);
        valgrind.args(["--show-leak-kinds=definite", "--errors-for-leak-kinds=definite"]);
        output_of(valgrind.arg(format!("--suppressions={}", test_file("support/valgrind.supp").display())).arg(program))
    }
}
