//! The sides that a case runs on, all on the same hardware. A side that cannot be opened is left out, with its reason.

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use wgcl::{Context, Device, Queue};

use super::driver::Memory;
use super::peers::{Cuda, Dialect, Module, OpenCl, OpenClBlas, Wanted};

/// Who runs a case.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[value(rename_all = "lower")]
pub enum Side {
    /// wgcl, through its Rust interface
    Rust,
    /// wgcl, through its OpenCL and clBLAS library
    C,
    /// The system's OpenCL driver, with CLBlast for BLAS
    OpenCl,
    /// cuBLAS
    Cuda,
}

impl Side {
    pub const ALL: [Self; 4] = [Self::Rust, Self::C, Self::OpenCl, Self::Cuda];

    pub fn is_wgcl(self) -> bool {
        matches!(self, Self::Rust | Self::C)
    }

    pub fn title(self) -> &'static str {
        ["Rust", "C", "OpenCL", "cuBLAS"][self as usize]
    }
}

/// A side is absent, or does not have what a case needs. That is no failure.
#[derive(Debug, thiserror::Error)]
#[error("not available")]
pub struct Unsupported;

pub struct Rig {
    device: Device,
    library: Option<PathBuf>,
    clblast: Result<Module>,
    rehearsing: bool,
    rust: Option<Context>,
    c: Option<(Module, OpenCl)>,
    opencl: Option<OpenCl>,
    cuda: Option<Cuda>,
}

impl Rig {
    /// A rig with no side open. `library` is wgcl's C library, if it is not in a usual place.
    pub fn new(device: Device, library: Option<&Path>) -> Self {
        let clblast = Module::open(&["libclblast.so.1".into(), file_name("clblast")]);
        Self {
            device,
            library: library.map(Path::to_owned),
            clblast,
            rehearsing: false,
            rust: None,
            c: None,
            opencl: None,
            cuda: None,
        }
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Opens a side, and says what it is.
    pub fn open(&mut self, side: Side) -> Result<String> {
        let device = &self.device;
        Ok(match side {
            Side::Rust => {
                self.rust = None;
                self.rust = Some(Context::new(std::slice::from_ref(device))?);
                let profile = device.profile().map(|profile| format!(", as {profile}")).unwrap_or_default();
                format!("{}, {}, {}{profile}", device.name(), device.backend(), device.driver())
            }
            Side::C => {
                self.c = None;
                let module = Module::open(&self.library_candidates())?;
                self.c.insert((module, OpenCl::open(module, Wanted::Wgcl, device)?)).1.description()
            }
            Side::OpenCl => {
                self.opencl = None;
                let names = ["/System/Library/Frameworks/OpenCL.framework/OpenCL", "OpenCL.dll", "libOpenCL.so.1"];
                let driver = self.opencl.insert(OpenCl::open(Module::open(&names)?, Wanted::Other, device)?);
                format!("{}, {} CLBlast", driver.description(), if self.clblast.is_ok() { "with" } else { "without" })
            }
            Side::Cuda => {
                self.cuda = None;
                ensure!(!device.is_software(), "it does not run on a software device");
                self.cuda.insert(Cuda::open(device.name())?).description()
            }
        })
    }

    /// Beside the program as Cargo builds them, in the `lib` folder of an installation, and wherever the system looks.
    fn library_candidates(&self) -> Vec<PathBuf> {
        if let Some(path) = &self.library {
            return vec![path.clone()];
        }
        let (name, program) = (file_name("wgcl_opencl"), std::env::current_exe().unwrap_or_default());
        vec![program.with_file_name(&name), program.with_file_name("../lib").join(&name), name.into()]
    }

    /// Opens a side again if a failure has broken its context.
    pub fn recover(&mut self, side: Side) -> Result<()> {
        let works = match side {
            Side::Rust => still_works(&self.rust()?),
            Side::C | Side::OpenCl => still_works(&self.opencl(side)?),
            Side::Cuda => still_works(&self.cuda()?),
        };
        works.or_else(|_| self.open(side).map(drop))
    }

    /// Runs `action` with a Rust side that compiles its calls and does not run them.
    pub fn rehearse(&mut self, action: impl FnOnce(&Self)) {
        self.rehearsing = true;
        action(self);
        self.rehearsing = false;
    }

    pub fn rust(&self) -> Result<Queue> {
        // A queue of its own, so that one case's failure is not reported to another.
        let queue = self.rust.as_ref().ok_or(Unsupported)?.queue();
        Ok(if self.rehearsing { queue.rehearsal() } else { queue })
    }

    /// wgcl's driver for the C side, and otherwise the system's.
    pub fn opencl(&self, side: Side) -> Result<OpenCl> {
        let driver = if side == Side::C { self.c.as_ref().map(|c| &c.1) } else { self.opencl.as_ref() };
        Ok(driver.ok_or(Unsupported)?.clone())
    }

    /// The name by which wgcl's C library was loaded.
    pub fn library_name(&self) -> Result<&OsStr> {
        Ok(self.c.as_ref().ok_or(Unsupported)?.0.name())
    }

    pub fn clblas(&self) -> Result<OpenClBlas> {
        let (module, driver) = self.c.clone().ok_or(Unsupported)?;
        OpenClBlas::new(Dialect::ClBlas, module, driver)
    }

    /// CLBlast on the driver of `side`.
    pub fn clblast(&self, side: Side) -> Result<OpenClBlas> {
        OpenClBlas::new(Dialect::ClBlast, *self.clblast.as_ref().or(Err(Unsupported))?, self.opencl(side)?)
    }

    pub fn cuda(&self) -> Result<Cuda> {
        self.cuda.ok_or(Unsupported)?.enter()
    }
}

fn file_name(library: &str) -> String {
    format!("{DLL_PREFIX}{library}{DLL_SUFFIX}")
}

fn still_works(memory: &impl Memory) -> Result<()> {
    memory.read(&memory.upload(&[0; 16])?, 0, &mut [0; 16])
}
