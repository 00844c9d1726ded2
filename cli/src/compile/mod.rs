//! `wgcl compile`: OpenCL C to WGSL, and WGSL on to what each of wgpu's backends hands its driver. It needs no GPU.

mod target;

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use serde::Serialize;
use wgcl_translate::{Capabilities, Options, Profile, Source, Variant};

use self::target::Target;
use crate::Misuse;
use crate::progress::Progress;

/// Translates OpenCL C to WGSL, or either of them to MSL, HLSL or SPIR-V; needs no GPU
#[derive(clap::Args)]
pub struct Arguments {
    /// OpenCL C files, .wgsl files, or folders, which stand for the .cl and .wgsl files in them
    #[arg(required = true, value_name = "FILE")]
    inputs: Vec<PathBuf>,
    /// The language to write
    #[arg(long, short, default_value = "wgsl")]
    target: Target,
    /// The platform to translate for: metal, dx12 or minimal [default: metal for MSL, dx12 for HLSL, and otherwise a
    /// desktop GPU under Vulkan]
    #[arg(long, short)]
    profile: Option<Profile>,
    /// Only this kernel
    #[arg(long, short, value_name = "NAME")]
    kernel: Option<String>,
    /// Build options as clBuildProgram takes them, such as '-D N=4 -I include'
    #[arg(long, allow_hyphen_values = true, default_value = "", hide_default_value = true, value_parser = Options::parse)]
    options: Options,
    /// The size of a group, for kernels that do not require one
    #[arg(long, value_name = "X[,Y[,Z]]", default_value = "64", value_parser = parse_local_size)]
    local_size: [u32; 3],
    /// The size of each argument in local memory
    #[arg(long, value_name = "BYTES", default_value_t = 1024, value_parser = clap::value_parser!(u32).range(1..))]
    local_bytes: u32,
    /// Writes a file for each kernel into this folder, and prints nothing
    #[arg(long, short, value_name = "FOLDER")]
    output: Option<PathBuf>,
    /// Prints one JSON object a line, with each kernel's parameters and code
    #[arg(long, conflicts_with = "output")]
    json: bool,
}

fn parse_local_size(text: &str) -> Result<[u32; 3]> {
    let sizes = text.split(',').map(|size| Ok(size.trim().parse::<std::num::NonZeroU32>()?.get()));
    let sizes = sizes.collect::<Result<Vec<_>>>()?;
    ensure!(sizes.len() <= 3, "a group has at most three axes");
    Ok(std::array::from_fn(|axis| sizes.get(axis).copied().unwrap_or(1)))
}

/// The WGSL of one kernel, or of a whole WGSL file.
#[derive(Serialize)]
struct Shader {
    kernel: Option<String>,
    parameters: Vec<String>,
    #[serde(skip)]
    wgsl: String,
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let is_printable = arguments.target != Target::Spirv || arguments.output.is_some();
    ensure!(is_printable, Misuse("SPIR-V is not text; name a folder for it with --output".into()));
    let files = files(&arguments.inputs)?;
    // A bar would tangle with code that is being printed.
    let progress =
        if arguments.output.is_some() { Progress::new("compiling", files.len()) } else { Progress::hidden() };
    let (mut failures, mut written) = (0, BTreeSet::new());
    for file in &files {
        progress.step(&file.to_string_lossy());
        match arguments.compile(file, &mut written).with_context(|| file.display().to_string()) {
            Err(error) if files.len() > 1 && !crate::is_broken_pipe(&error) => {
                progress.suspend(|| eprintln!("{error:#}"));
                failures += 1;
            }
            outcome => outcome?,
        }
    }
    ensure!(failures == 0, "{failures} of {} files do not compile", files.len());
    Ok(())
}

fn has_extension(path: &Path, wanted: &str) -> bool {
    path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted))
}

fn files(inputs: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let mut files = Vec::new();
    for input in inputs {
        if input.is_dir() {
            let entries = fs::read_dir(input).with_context(|| input.display().to_string())?;
            let mut sources = entries.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
            sources.retain(|path| has_extension(path, "cl") || has_extension(path, "wgsl"));
            ensure!(!sources.is_empty(), "{} has no .cl or .wgsl file", input.display());
            sources.sort();
            files.extend(sources);
        } else {
            files.push(input.clone());
        }
    }
    Ok(files)
}

impl Arguments {
    fn profile(&self) -> Option<Profile> {
        self.profile.or(self.target.usual_profile())
    }

    /// `written` holds the files that this run has made so far.
    fn compile(&self, file: &Path, written: &mut BTreeSet<PathBuf>) -> Result<()> {
        let source = Source::from_bytes(file.to_string_lossy(), &fs::read(file)?);
        let shaders = if has_extension(file, "wgsl") {
            vec![Shader {
                kernel: None,
                parameters: Vec::new(),
                wgsl: source.text.trim_start_matches('\u{feff}').into(),
            }]
        } else {
            self.translate(&source)?
        };
        for shader in &shaders {
            let code = self.target.write(&shader.wgsl, self.profile())?;
            if let Some(folder) = &self.output {
                let mut name = file.file_stem().unwrap_or_default().to_owned();
                shader.kernel.iter().for_each(|kernel| name.push(format!(".{kernel}")));
                name.push(format!(".{}", self.target.extension()));
                let path = folder.join(name);
                ensure!(written.insert(path.clone()), "{} is already the output of another file", path.display());
                let saved = fs::create_dir_all(folder).and_then(|()| fs::write(&path, code));
                saved.with_context(|| format!("cannot write {}", path.display()))?;
            } else if self.json {
                let mut record = serde_json::to_value(shader)?;
                record["file"] = source.name.as_str().into();
                record["code"] = String::from_utf8(code)?.into();
                crate::print(record)?;
            } else {
                if let Some(kernel) = shader.kernel.as_ref().filter(|_| shaders.len() > 1) {
                    crate::print(format!("// The module of kernel {kernel}."))?;
                }
                io::stdout().write_all(&code)?;
            }
        }
        Ok(())
    }

    fn translate(&self, source: &Source) -> Result<Vec<Shader>> {
        let capabilities = self.profile().into_iter().fold(Capabilities::desktop(), Capabilities::narrowed);
        let does_not_build = |diagnostics| anyhow::anyhow!("it does not build:\n{diagnostics}");
        let program = wgcl_translate::build(source, &[], &self.options, &capabilities).map_err(does_not_build)?;
        eprint!("{}", program.log());
        let mut shaders = Vec::new();
        for (index, signature) in program.signatures().iter().enumerate() {
            if self.kernel.as_ref().is_none_or(|wanted| *wanted == signature.name) {
                let usage = program.usage(index).map_err(does_not_build)?;
                let variant = Variant::usual(signature, usage, self.local_size, self.local_bytes);
                let parameters =
                    signature.parameters.iter().map(|it| format!("{} {}", it.type_name, it.name)).collect();
                let wgsl = program.translate(index, &variant).map_err(does_not_build)?.wgsl;
                shaders.push(Shader { kernel: Some(signature.name.clone()), parameters, wgsl });
            }
        }
        let names: Vec<_> = program.signatures().iter().map(|signature| signature.name.as_str()).collect();
        match &self.kernel {
            _ if names.is_empty() => bail!("it has no kernel"),
            Some(wanted) if shaders.is_empty() => bail!("it has no kernel {wanted:?}, only {}", names.join(", ")),
            _ => Ok(shaders),
        }
    }
}
