//! The compiler's public face: sources become objects, objects a program, and a program's kernels WGSL.
//!
//! Building checks and lowers the whole source, but a kernel is optimised only when it is first asked about, unless
//! that is the way to learn whether its pointers can be traced. All work runs on a thread with a large stack, so no
//! source can overflow the caller's, and a panic becomes an error.

use std::sync::{Arc, OnceLock};
use std::thread;

use crate::diagnostics::{Diagnostic, Diagnostics};
use crate::front::{self, Linked, Unit};
use crate::variant::Usage;
use crate::{Capabilities, Options, Signature, Translation, Variant, back};

/// Enough for the deepest source that the limits admit, in a build with no optimisation. Unused pages cost nothing.
const STACK_BYTES: usize = 256 << 20;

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

/// One compiled source, ready to be linked. It is cheap to clone.
#[derive(Clone, Debug)]
pub struct Object(Arc<Unit>);

impl Object {
    /// The warnings.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// Every file that the source included. Passing them as `headers` compiles it again with no disk.
    pub fn included(&self) -> &[Source] {
        &self.0.included
    }
}

/// Linked objects, whose kernels can be translated. It is cheap to clone.
#[derive(Clone)]
pub struct Program(Arc<Kernels>);

struct Kernels {
    linked: Linked,
    log: String,
    signatures: Vec<Signature>,
    optimised: Vec<OnceLock<Result<back::Kernel, Diagnostics>>>,
}

impl Program {
    /// The warnings.
    pub fn log(&self) -> &str {
        &self.0.log
    }

    /// The kernels, in the order of the source.
    pub fn signatures(&self) -> &[Signature] {
        &self.0.signatures
    }

    /// What the kernel at this index of [`signatures`](Self::signatures) does with its arguments.
    pub fn usage(&self, kernel: usize) -> Result<&Usage, Diagnostics> {
        Ok(self.optimised(kernel)?.usage())
    }

    /// The WGSL of the kernel at this index of [`signatures`](Self::signatures), for launches of one variant.
    pub fn translate(&self, kernel: usize, variant: &Variant) -> Result<Translation, Diagnostics> {
        let kernel = self.optimised(kernel)?;
        isolated(|| kernel.translate(variant).map_err(|diagnostic| self.render(&diagnostic)))
    }

    fn optimised(&self, index: usize) -> Result<&back::Kernel, Diagnostics> {
        let missing = || Diagnostics::new(format!("error: the program has no kernel number {index}\n"));
        let optimise = || {
            let linked = &self.0.linked;
            let mut kernels =
                linked.units.iter().flat_map(|unit| unit.kernels.iter().map(move |kernel| (unit, kernel)));
            let (unit, kernel) = kernels.nth(index).ok_or_else(missing)?;
            let module = Arc::new(linked.module(&kernel.entry, &unit.capabilities)?);
            back::Kernel::new(module, &kernel.entry, &kernel.signature, &unit.capabilities)
                .map_err(|diagnostic| self.render(&diagnostic))
        };
        self.0
            .optimised
            .get(index)
            .ok_or_else(missing)?
            .get_or_init(|| isolated(optimise))
            .as_ref()
            .map_err(Clone::clone)
    }

    fn render(&self, diagnostic: &Diagnostic) -> Diagnostics {
        Diagnostics::new(diagnostic.render(&self.0.linked.maps()))
    }
}

impl std::fmt::Debug for Program {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Program").field("signatures", &self.0.signatures).finish_non_exhaustive()
    }
}

/// Compiles one source. Includes are looked up in `headers` by name, then on disk.
pub fn compile(
    source: &Source,
    headers: &[Source],
    options: &Options,
    capabilities: &Capabilities,
) -> Result<Object, Diagnostics> {
    isolated(|| front::compile(source, headers, options, capabilities)).map(|unit| Object(Arc::new(unit)))
}

/// Joins objects into a program.
pub fn link(objects: &[Object]) -> Result<Program, Diagnostics> {
    let (doubtful, linked) = isolated(|| {
        let linked = Linked::new(objects.iter().map(|object| object.0.clone()).collect())?;
        Ok((linked.kernels_reaching(back::makes_pointers_from_bits), linked))
    })?;
    let signatures: Vec<Signature> =
        objects.iter().flat_map(|object| &object.0.kernels).map(|kernel| kernel.signature.clone()).collect();
    let optimised = signatures.iter().map(|_| OnceLock::new()).collect();
    let program =
        Program(Arc::new(Kernels { linked, log: objects.iter().map(Object::log).collect(), signatures, optimised }));
    for kernel in doubtful {
        program.optimised(kernel)?;
    }
    Ok(program)
}

/// Compiles and links one source.
///
/// ```
/// use wgcl_translate::{Capabilities, Options, Source, build};
///
/// let source = Source::new("scale.cl", "kernel void scale(global float *x, float a) { x[get_global_id(0)] *= a; }");
/// let program = build(&source, &[], &Options::default(), &Capabilities::desktop())?;
/// assert_eq!(program.signatures()[0].parameters[0].type_name, "float*");
/// # Ok::<(), wgcl_translate::Diagnostics>(())
/// ```
pub fn build(
    source: &Source,
    headers: &[Source],
    options: &Options,
    capabilities: &Capabilities,
) -> Result<Program, Diagnostics> {
    link(&[compile(source, headers, options, capabilities)?])
}

/// Runs part of the compiler on a thread of its own.
fn isolated<T: Send>(work: impl FnOnce() -> Result<T, Diagnostics> + Send) -> Result<T, Diagnostics> {
    thread::scope(|scope| {
        let worker =
            thread::Builder::new().name("wgcl compiler".into()).stack_size(STACK_BYTES).spawn_scoped(scope, work);
        let worker = worker
            .map_err(|error| Diagnostics::new(format!("error: cannot start the compiler's thread: {error}\n")))?;
        worker.join().unwrap_or_else(|panic| {
            let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            Err(Diagnostics::new(format!(
                "error: a bug in the compiler stopped it: {}\n",
                reason.unwrap_or("no reason given")
            )))
        })
    })
}
