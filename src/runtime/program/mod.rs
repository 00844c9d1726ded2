//! Programs: source in either language, built for each of a context's devices.

mod binary;
#[cfg(feature = "opencl-c")]
mod opencl_c;
#[cfg(feature = "opencl-c")]
mod probe;
#[cfg(feature = "opencl-c")]
mod roots;
mod wgsl;

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wgcl_translate::Signature;

use super::argument::Value;
use super::census::{Kind, Token};
use super::gpu::Gpu;
use super::trusted::Trust;
use super::{Context, Grid, Kernel, Plan, Region, handle};
use crate::{Error, Result};

/// The build option that says that a source is WGSL.
const WGSL_OPTION: &str = "-cl-std=WGSL";

/// Source that has been checked and compiled. Each kernel becomes a driver pipeline at its first launch.
#[derive(Clone)]
pub struct Program(Arc<ProgramState>);
handle!(Program.0);

struct ProgramState {
    context: Context,
    recipe: Recipe,
    /// One for each of the context's devices.
    builds: Vec<Build>,
    signatures: Vec<Signature>,
    _token: Token,
}

/// How far a program has been taken.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ProgramKind {
    /// One compiled source, to be linked.
    Object,
    /// Objects linked with `-create-library`, to be linked again.
    Library,
    /// A program with kernels.
    Executable,
}

/// All that is needed to make a program again, on any device and with no disk. A binary holds one.
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Recipe {
    kind: ProgramKind,
    units: Vec<Unit>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Unit {
    name: String,
    source: String,
    options: String,
    headers: BTreeMap<String, String>,
}

impl Unit {
    fn is_wgsl(&self) -> bool {
        self.options.split_whitespace().any(|option| option.eq_ignore_ascii_case(WGSL_OPTION))
    }
}

/// A program as one device has it.
#[derive(Default)]
struct Build {
    log: String,
    #[cfg(feature = "opencl-c")]
    objects: Vec<wgcl_translate::Object>,
    entries: Vec<Arc<dyn Entry>>,
}

/// A kernel as one device has it, in either language.
pub(super) trait Entry: Send + Sync {
    fn signature(&self) -> &Signature;

    /// The local memory of a group, less any arguments, and the private memory of a work-item.
    fn memory_bytes(&self) -> Result<(u64, u64)>;

    /// Adds the steps of a launch to `plan`.
    fn launch(&self, plan: &mut Plan, launch: &Launch) -> Result<()>;
}

pub(super) struct Launch<'a> {
    pub gpu: &'a Gpu,
    pub grid: Grid,
    /// Each argument, checked against its parameter, with its memory if it has any.
    pub arguments: &'a [(&'a Value, Option<Region>)],
}

/// A source with its options and headers, on its way to being a [`Program`].
#[must_use]
pub struct ProgramBuilder {
    context: Context,
    unit: Unit,
    trust: Trust,
}

impl ProgramBuilder {
    /// Adds OpenCL build options, such as `-D TILE=16 -I include`. In WGSL, `-D` sets an `override`.
    pub fn options(mut self, options: &str) -> Self {
        self.unit.options = format!("{} {options}", self.unit.options).trim().to_owned();
        self
    }

    /// Says that the source is WGSL, as the option `-cl-std=WGSL` does.
    pub fn wgsl(self) -> Self {
        self.options(WGSL_OPTION)
    }

    /// Names the source in the log, and gives the folder for its `#include "..."`s.
    pub fn name(mut self, name: &str) -> Self {
        self.unit.name = name.to_owned();
        self
    }

    /// Adds a file for `#include`, which is found before any on disk. Of two with one name, the first is used.
    pub fn header(mut self, name: &str, text: &str) -> Self {
        self.unit.headers.entry(name.to_owned()).or_insert_with(|| text.to_owned());
        self
    }

    /// Compiles and links the source.
    pub fn build(self) -> Result<Program> {
        Program::make(&self.context, Recipe { kind: ProgramKind::Executable, units: vec![self.unit] }, self.trust)
    }

    /// Compiles the source, for [`Context::link`].
    pub fn compile(self) -> Result<Program> {
        Program::make(&self.context, Recipe { kind: ProgramKind::Object, units: vec![self.unit] }, self.trust)
    }

    pub(super) fn trusting(self, trust: Trust) -> Self {
        Self { trust, ..self }
    }
}

impl Context {
    /// Builds OpenCL C with no options.
    pub fn build(&self, source: &str) -> Result<Program> {
        self.program(source).build()
    }

    /// Builds WGSL. A kernel's arguments are the bindings that it uses, in order of group and binding, and then its
    /// immediates.
    pub fn build_wgsl(&self, source: &str) -> Result<Program> {
        self.program(source).wgsl().build()
    }

    /// Starts a program that needs options or headers.
    pub fn program(&self, source: &str) -> ProgramBuilder {
        let (name, source) = ("<source>".to_owned(), source.to_owned());
        let unit = Unit { name, source, options: String::new(), headers: BTreeMap::new() };
        ProgramBuilder { context: self.clone(), unit, trust: Trust::None }
    }

    /// Links objects and libraries of OpenCL C into a program or, with the option `-create-library`, a library.
    #[cfg(feature = "opencl-c")]
    pub fn link(&self, parts: &[&Program], options: &str) -> Result<Program> {
        if parts.iter().any(|part| part.context() != self) {
            return Err(Error::WrongContext { what: "a program to link" });
        }
        if parts.is_empty() || parts.iter().any(|part| part.kind() == ProgramKind::Executable) {
            return Err(Error::Link { log: "linking takes one or more objects or libraries".to_owned() });
        }
        let is_library = opencl_c::parse_options(options)?.creates_library();
        let kind = if is_library { ProgramKind::Library } else { ProgramKind::Executable };
        let units = parts.iter().flat_map(|part| part.0.recipe.units.clone()).collect();
        let link = |position: usize| {
            let objects = parts.iter().flat_map(|part| part.0.builds[position].objects.clone()).collect();
            opencl_c::link(objects, kind, |log| Error::Link { log })
        };
        let builds = (0..self.devices().len()).map(link).collect::<Result<_>>()?;
        Ok(Program::new(self, Recipe { kind, units }, builds))
    }

    /// Opens what [`Program::binary`] returned, in this release or an earlier one, on any device.
    pub fn load_program(&self, binary: &[u8]) -> Result<Program> {
        Program::make(self, binary::decode(binary)?, Trust::None)
    }
}

impl Program {
    fn make(context: &Context, mut recipe: Recipe, trust: Trust) -> Result<Self> {
        let build = |position| match &mut recipe.units[..] {
            [unit] if unit.is_wgsl() && recipe.kind == ProgramKind::Executable => {
                wgsl::build(context.gpu(position), unit, trust)
            }
            units if units.iter().any(Unit::is_wgsl) => {
                Err(Error::Options { reason: "WGSL is built in one step, and cannot be linked".to_owned() })
            }
            #[cfg(feature = "opencl-c")]
            units => opencl_c::build(context, position, units, recipe.kind),
            #[cfg(not(feature = "opencl-c"))]
            _ => Err(Error::Build { log: "OpenCL C needs wgcl's feature `opencl-c`".to_owned() }),
        };
        let builds = (0..context.devices().len()).map(build).collect::<Result<_>>()?;
        Ok(Self::new(context, recipe, builds))
    }

    fn new(context: &Context, recipe: Recipe, builds: Vec<Build>) -> Self {
        let signatures = builds[0].entries.iter().map(|entry| entry.signature().clone()).collect();
        let _token = Token::new(Kind::Program);
        Self(Arc::new(ProgramState { context: context.clone(), recipe, builds, signatures, _token }))
    }

    /// Its context.
    pub fn context(&self) -> &Context {
        &self.0.context
    }

    /// How far it has been taken.
    pub fn kind(&self) -> ProgramKind {
        self.0.recipe.kind
    }

    /// The compiler's warnings.
    pub fn log(&self) -> &str {
        &self.0.builds[0].log
    }

    /// Its kernels, in the order of the source.
    pub fn signatures(&self) -> &[Signature] {
        &self.0.signatures
    }

    /// A kernel with no argument set.
    pub fn kernel(&self, name: &str) -> Result<Kernel> {
        if self.kind() != ProgramKind::Executable {
            return Err(Error::NotExecutable);
        }
        let signature = self.signatures().iter().find(|signature| signature.name == name).ok_or_else(|| {
            let available = self.signatures().iter().map(|signature| signature.name.clone()).collect();
            Error::NoSuchKernel { name: name.to_owned(), available }
        })?;
        // Macros can give a kernel other parameters on another device, and then it is not the same kernel.
        let same = |entry: &&Arc<dyn Entry>| {
            entry.signature().name == name && entry.signature().parameters == signature.parameters
        };
        let entries = self.0.builds.iter().map(|build| build.entries.iter().find(same).cloned()).collect();
        Ok(Kernel::new(self.clone(), entries, Arc::new(signature.clone())))
    }

    /// The program as bytes for [`Context::load_program`]. They hold its source, headers and options.
    pub fn binary(&self) -> Vec<u8> {
        binary::encode(&self.0.recipe)
    }
}

/// Refuses a kernel whose groups would not fit the device's local memory.
fn check_local_memory(kernel: &str, needed: u64, gpu: &Gpu) -> Result<()> {
    let limit = gpu.device().capabilities().local_memory_bytes.into();
    if needed > limit {
        return Err(Error::KernelLimit { kernel: kernel.to_owned(), what: "bytes of local memory", needed, limit });
    }
    Ok(())
}
