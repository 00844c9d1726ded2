//! Programs: making them, and what each device has built of them.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::sync::Arc;

use opencl_sys::*;
use parking_lot::Mutex;
use wgcl::ProgramKind;

use super::context::Context;
use super::device::Device;
use crate::ffi::{FromC, Handle, Info, Object, Out, Result, ensure, failure, slice};

pub(super) struct Program {
    pub context: Handle<Context>,
    pub origin: Origin,
    pub devices: Vec<Handle<Device>>,
    /// One for each device.
    pub builds: Mutex<Vec<Build>>,
    /// Each kernel holds a clone, since a program with kernels may not be built again.
    pub attachment: Arc<()>,
}

/// What a program was made from.
pub(super) enum Origin {
    Source(Source),
    Binary,
    Link,
}

/// The last build, compilation or link for one device.
#[derive(Clone)]
pub(super) struct Build {
    pub status: cl_build_status,
    pub options: String,
    pub log: String,
    /// What that made, or what was loaded.
    pub runtime: Option<wgcl::Program>,
}

impl Object for Program {
    const INVALID: cl_int = CL_INVALID_PROGRAM;
    const NAME: &str = "program";
}

impl Program {
    pub fn new(context: Handle<Context>, devices: Vec<Handle<Device>>, origin: Origin) -> Self {
        let unbuilt = Build { status: CL_BUILD_NONE, options: String::new(), log: String::new(), runtime: None };
        let builds = Mutex::new(vec![unbuilt; devices.len()]);
        Self { context, origin, devices, builds, attachment: Arc::default() }
    }

    /// Where a device's build is.
    pub fn position(&self, device: &Handle<Device>) -> Result<usize> {
        let position = self.devices.iter().position(|own| own == device);
        position.ok_or_else(|| failure!(CL_INVALID_DEVICE, "the device is not one of the program's"))
    }

    /// The devices that have an executable, each with it. There is at least one.
    pub fn executables(&self) -> Result<Vec<(Handle<Device>, wgcl::Program)>> {
        let executable = |(device, build): (&Handle<Device>, &Build)| {
            // A binary of an executable has been built once, and programs rely on not having to build it again.
            let built = build.runtime.clone().filter(|_| build.status != CL_BUILD_IN_PROGRESS);
            Some((device.clone(), built.filter(|program| program.kind() == ProgramKind::Executable)?))
        };
        let executables: Vec<_> = self.devices.iter().zip(&*self.builds.lock()).filter_map(executable).collect();
        ensure!(!executables.is_empty(), CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built");
        Ok(executables)
    }

    /// Whether its kernels tell about their arguments, which one built from source must have been asked to do.
    pub fn has_argument_info(&self) -> bool {
        let asks = |build: &Build| build.options.split_whitespace().any(|option| option == "-cl-kernel-arg-info");
        !matches!(self.origin, Origin::Source(_)) || self.builds.lock().iter().any(asks)
    }

    fn binaries(&self) -> Vec<Vec<u8>> {
        let binary = |build: &Build| build.runtime.as_ref().map(wgcl::Program::binary).unwrap_or_default();
        self.builds.lock().iter().map(binary).collect()
    }
}

/// A program's strings, joined.
pub(super) struct Source(Vec<u8>);

impl Source {
    pub fn text(&self) -> Cow<'_, str> {
        String::from_utf8_lossy(&self.0)
    }
}

impl FromC<(cl_uint, *mut *const c_char, *const usize)> for Source {
    unsafe fn from_c((count, strings, lengths): (cl_uint, *mut *const c_char, *const usize)) -> Result<Self> {
        ensure!(count > 0, CL_INVALID_VALUE, "a program has at least one string");
        let mut source = Vec::new();
        // SAFETY: the caller promises `count` strings, each with a length or ended by a zero.
        unsafe {
            for (index, &string) in slice(strings, count)?.iter().enumerate() {
                ensure!(!string.is_null(), CL_INVALID_VALUE, "string {index} is null");
                let bytes = match if lengths.is_null() { 0 } else { *lengths.add(index) } {
                    0 => CStr::from_ptr(string).to_bytes(),
                    length => std::slice::from_raw_parts(string.cast(), length),
                };
                // Programs often count a string's final zero in its length.
                source.extend(bytes.iter().take_while(|&&byte| byte != 0));
            }
        }
        Ok(Self(source))
    }
}

pub(super) fn create_with_source(context: Handle<Context>, source: Source) -> Result<Handle<Program>> {
    let devices = context.devices.clone();
    Ok(Handle::new(Program::new(context, devices, Origin::Source(source))))
}

/// # Safety
/// Each list is null or has an entry for each device, and each binary is null or has its length.
pub(super) unsafe fn create_with_binary(
    context: Handle<Context>,
    devices: Vec<Handle<Device>>,
    lengths: *const usize,
    binaries: *mut *const u8,
    statuses: *mut cl_int,
) -> Result<Handle<Program>> {
    check_devices(&context, &devices)?;
    let count = devices.len() as cl_uint;
    // SAFETY: as the caller promises.
    let (lengths, binaries) = unsafe { (slice(lengths, count)?, slice(binaries, count)?) };
    let load = |index: usize| {
        let (binary, length) = (binaries[index], lengths[index]);
        ensure!(!binary.is_null() && length > 0, CL_INVALID_VALUE, "binary {index} is null or empty");
        // SAFETY: as the caller promises.
        let loaded = context.runtime.load_program(unsafe { std::slice::from_raw_parts(binary, length) });
        loaded.map_err(|error| context.report(error).with_code(CL_INVALID_BINARY))
    };
    // Every device gets its status, even after one has failed.
    let loaded: Vec<_> = (0..devices.len()).map(load).collect();
    for (index, outcome) in loaded.iter().enumerate().filter(|_| !statuses.is_null()) {
        // SAFETY: as the caller promises.
        unsafe { Out::from_c(statuses.add(index)) }?.set(outcome.as_ref().map_or_else(|bad| bad.code, |_| CL_SUCCESS));
    }

    let mut program = Program::new(context, devices, Origin::Binary);
    for (build, loaded) in program.builds.get_mut().iter_mut().zip(loaded) {
        build.runtime = Some(loaded?);
    }
    Ok(Handle::new(program))
}

pub(super) fn create_with_built_in_kernels(
    context: Handle<Context>,
    devices: Vec<Handle<Device>>,
    _names: *const c_char,
) -> Result<Handle<Program>> {
    check_devices(&context, &devices)?;
    Err(failure!(CL_INVALID_VALUE, "wgcl has no built-in kernels"))
}

fn check_devices(context: &Context, devices: &[Handle<Device>]) -> Result<()> {
    ensure!(!devices.is_empty(), CL_INVALID_VALUE, "the program needs a device");
    devices.iter().try_for_each(|device| context.check_device(device))
}

pub(super) fn info(program: Handle<Program>, name: cl_program_info) -> Result<Info> {
    Ok(match name {
        CL_PROGRAM_REFERENCE_COUNT => Info::of::<cl_uint>(program.references()),
        CL_PROGRAM_CONTEXT => Info::handle(&program.context),
        CL_PROGRAM_NUM_DEVICES => Info::of::<cl_uint>(program.devices.len() as cl_uint),
        CL_PROGRAM_DEVICES => Info::handles(&program.devices),
        CL_PROGRAM_SOURCE => match &program.origin {
            Origin::Source(source) => Info::text(&source.0),
            Origin::Binary | Origin::Link => Info::text(""),
        },
        CL_PROGRAM_IL => Info::list::<u8>([]),
        CL_PROGRAM_BINARY_SIZES => Info::list(program.binaries().iter().map(Vec::len)),
        CL_PROGRAM_BINARIES => Info::Blocks(program.binaries()),
        CL_PROGRAM_NUM_KERNELS => Info::of::<usize>(program.executables()?[0].1.signatures().len()),
        CL_PROGRAM_KERNEL_NAMES => {
            let executables = program.executables()?;
            let names = executables[0].1.signatures().iter().map(|signature| signature.name.as_str());
            Info::text(names.collect::<Vec<_>>().join(";"))
        }
        CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT => {
            program.executables().map(|_| Info::flag(false))?
        }
        _ => return Err(Info::unknown(name)),
    })
}

pub(super) fn build_info(
    program: Handle<Program>,
    device: Handle<Device>,
    name: cl_program_build_info,
) -> Result<Info> {
    let build = &program.builds.lock()[program.position(&device)?];
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::of::<cl_build_status>(build.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
        CL_PROGRAM_BUILD_LOG => Info::text(&build.log),
        CL_PROGRAM_BINARY_TYPE => {
            Info::of::<cl_program_binary_type>(match build.runtime.as_ref().map(wgcl::Program::kind) {
                None => CL_PROGRAM_BINARY_TYPE_NONE,
                Some(ProgramKind::Object) => CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT,
                Some(ProgramKind::Library) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
                Some(ProgramKind::Executable) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
            })
        }
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Info::of::<usize>(0),
        _ => return Err(Info::unknown(name)),
    })
}
