//! The compiler's public face: sources become objects, objects a program, and a program's kernels WGSL.

use crate::diagnostics::Diagnostics;
use crate::variant::Usage;
use crate::{Capabilities, Options, Signature};

/// A file of OpenCL C.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// Its name, for diagnostics and `#include`.
    pub name: String,
    /// Its text.
    pub text: String,
}

impl Source {
    /// A source called `name`.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        Self { name: name.into(), text: text.into() }
    }

    /// A source from the bytes of a file. Bytes that are not UTF-8, as in a Latin-1 comment, are replaced.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Self {
        Self::new(name, String::from_utf8_lossy(bytes))
    }
}

/// One compiled source, ready to be linked.
#[derive(Clone, Debug)]
pub struct Object {
    log: String,
    included: Vec<Source>,
}

impl Object {
    /// The warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// Every file that the source included. Passing them as `headers` compiles it again with no disk.
    pub fn included(&self) -> &[Source] {
        &self.included
    }
}

/// Linked objects, whose kernels can be translated.
#[derive(Clone, Debug)]
pub struct Program {
    log: String,
    signatures: Vec<Signature>,
}

impl Program {
    /// The warnings.
    pub fn log(&self) -> &str {
        &self.log
    }

    /// The kernels, in the order of the source.
    pub fn signatures(&self) -> &[Signature] {
        &self.signatures
    }

    /// What the kernel at this index of [`signatures`](Self::signatures) does with its arguments.
    pub fn usage(&self, _kernel: usize) -> Result<&Usage, Diagnostics> {
        Err(unsupported())
    }
}

/// Compiles one source. Includes are looked up in `headers` by name, then on disk.
pub fn compile(_: &Source, _: &[Source], _: &Options, _: &Capabilities) -> Result<Object, Diagnostics> {
    Err(unsupported())
}

/// Joins objects into a program.
pub fn link(_: &[Object]) -> Result<Program, Diagnostics> {
    Err(unsupported())
}

/// Compiles and links one source.
pub fn build(
    source: &Source,
    headers: &[Source],
    options: &Options,
    capabilities: &Capabilities,
) -> Result<Program, Diagnostics> {
    link(&[compile(source, headers, options, capabilities)?])
}

fn unsupported() -> Diagnostics {
    Diagnostics::new("error: OpenCL C is not supported yet".into())
}
