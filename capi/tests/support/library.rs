//! The C library as it stands now, for tests that load it. `cargo test` does not say where it puts a `cdylib`.

use std::env::consts::DLL_SUFFIX;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;

use serde_json::Value;

pub static LIBRARY: LazyLock<PathBuf> = LazyLock::new(|| {
    // With the whole workspace selected, the build shares its dependencies with the tests.
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    cargo.args(["build", "--quiet", "--locked", "--lib", "--message-format=json-render-diagnostics"]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    let messages = cargo.stderr(Stdio::inherit()).output().unwrap().stdout;
    let mut messages = serde_json::Deserializer::from_slice(&messages).into_iter::<Value>().map(Result::unwrap);
    let artifact = messages.find(|message| message["target"]["name"] == "wgcl_opencl").expect("the library builds");
    let mut files = artifact["filenames"].as_array().unwrap().iter().filter_map(Value::as_str);
    files.find(|file| file.ends_with(DLL_SUFFIX)).unwrap().into()
});
