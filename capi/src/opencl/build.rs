//! Building, compiling and linking programs. Each ends before its call returns, and its callback is called from there.

use std::borrow::Cow;
use std::ffi::c_char;
use std::sync::Arc;

use opencl_sys::*;
use wgcl::{Error, ProgramKind};

use super::ObjectCallback;
use super::context::Context;
use super::device::Device;
use super::program::{Origin, Program};
use crate::ffi::{Callback, Failure, FromC, Handle, Result, ensure, failure, slice, text};

/// The codes by which one of the three calls reports bad options and bad source.
struct Codes {
    options: cl_int,
    source: cl_int,
}

const BUILDING: Codes = Codes { options: CL_INVALID_BUILD_OPTIONS, source: CL_BUILD_PROGRAM_FAILURE };
const COMPILING: Codes = Codes { options: CL_INVALID_COMPILER_OPTIONS, source: CL_COMPILE_PROGRAM_FAILURE };
const LINKING: Codes = Codes { options: CL_INVALID_LINKER_OPTIONS, source: CL_LINK_PROGRAM_FAILURE };

/// Files for `#include`: each name, and the program whose source it stands for.
pub(super) struct Headers<'a>(Vec<(Cow<'a, str>, Handle<Program>)>);

impl FromC<(cl_uint, *const cl_program, *mut *const c_char)> for Headers<'_> {
    unsafe fn from_c((count, programs, names): (cl_uint, *const cl_program, *mut *const c_char)) -> Result<Self> {
        // SAFETY: the caller promises `count` strings and as many handles.
        let (names, programs) = unsafe {
            let names: Option<Vec<_>> = slice(names, count)?.iter().map(|&name| text(name)).collect();
            (names, Vec::<Handle<Program>>::from_c((count, programs))?)
        };
        let names = names.ok_or_else(|| failure!(CL_INVALID_VALUE, "a header's name is null"))?;
        Ok(Self(names.into_iter().zip(programs).collect()))
    }
}

pub(super) fn build(
    program: Handle<Program>,
    devices: Vec<Handle<Device>>,
    options: Option<Cow<str>>,
    on_end: Option<Callback<ObjectCallback>>,
) -> Result<()> {
    let (options, context) = (options.unwrap_or_default(), &program.context.runtime);
    ensure!(!matches!(program.origin, Origin::Link), CL_INVALID_OPERATION, "a linked program is not built again");
    let positions = start(&program, &devices)?;
    let outcomes = match &program.origin {
        Origin::Source(source) => vec![context.program(&source.text()).options(&options).build(); positions.len()],
        Origin::Binary | Origin::Link => {
            let builds = program.builds.lock().clone();
            let loaded = positions.iter().filter_map(|&position| builds[position].runtime.clone());
            let finish = |part: wgcl::Program| match part.kind() {
                ProgramKind::Executable => Ok(part),
                ProgramKind::Object | ProgramKind::Library => context.link(&[&part], ""),
            };
            loaded.map(finish).collect()
        }
    };
    end(&program, positions.into_iter().zip(outcomes), &options, BUILDING, on_end)
}

pub(super) fn compile(
    program: Handle<Program>,
    devices: Vec<Handle<Device>>,
    options: Option<Cow<str>>,
    Headers(headers): Headers,
    on_end: Option<Callback<ObjectCallback>>,
) -> Result<()> {
    let options = options.unwrap_or_default();
    let mut builder = program.context.runtime.program(&source_of(&program)?).options(&options);
    for (name, header) in &headers {
        builder = builder.header(name, &source_of(header)?);
    }
    let positions = start(&program, &devices)?;
    let outcome = builder.compile();
    end(&program, positions.into_iter().map(|position| (position, outcome.clone())), &options, COMPILING, on_end)
}

fn source_of(program: &Program) -> Result<Cow<'_, str>> {
    match &program.origin {
        Origin::Source(source) => Ok(source.text()),
        Origin::Binary | Origin::Link => Err(failure!(CL_INVALID_OPERATION, "the program has no source")),
    }
}

pub(super) fn link(
    context: Handle<Context>,
    devices: Vec<Handle<Device>>,
    options: Option<Cow<str>>,
    inputs: Vec<Handle<Program>>,
    on_end: Option<Callback<ObjectCallback>>,
) -> Result<(Handle<Program>, Option<Failure>)> {
    ensure!(!inputs.is_empty(), CL_INVALID_VALUE, "there is no program to link");
    ensure!(inputs.iter().all(|input| input.context == context), CL_INVALID_PROGRAM, "an input has another context");
    devices.iter().try_for_each(|device| context.check_device(device))?;
    let devices = if devices.is_empty() { context.devices.clone() } else { devices };
    let options = options.unwrap_or_default();

    let mut outcomes = Vec::new();
    for (position, device) in devices.iter().enumerate() {
        let parts: Vec<_> = inputs.iter().filter_map(|input| linkable(input, device)).collect();
        // A device for which no input is compiled is left out.
        if !parts.is_empty() {
            ensure!(
                parts.len() == inputs.len(),
                CL_INVALID_OPERATION,
                "an input is not a compiled object or a library"
            );
            outcomes.push((position, context.runtime.link(&parts.iter().collect::<Vec<_>>(), &options)));
        }
    }
    ensure!(!outcomes.is_empty(), CL_INVALID_OPERATION, "no input is a compiled object or a library");
    // With bad options the link cannot begin, and there is no program.
    if let (_, Err(error @ Error::Options { .. })) = &outcomes[0] {
        return Err(Failure::from(error.clone()).with_code(LINKING.options));
    }
    let program = Handle::new(Program::new(context, devices, Origin::Link));
    let failure = end(&program, outcomes.into_iter(), &options, LINKING, on_end).err();
    Ok((program, failure))
}

fn linkable(input: &Program, device: &Handle<Device>) -> Option<wgcl::Program> {
    let part = input.builds.lock()[input.position(device).ok()?].runtime.clone();
    part.filter(|part| part.kind() != ProgramKind::Executable)
}

/// Marks the builds for `devices`, or for all if there are none, as in progress, and returns their positions.
fn start(program: &Program, devices: &[Handle<Device>]) -> Result<Vec<usize>> {
    let devices = if devices.is_empty() { &program.devices } else { devices };
    let positions = devices.iter().map(|device| program.position(device)).collect::<Result<Vec<_>>>()?;
    ensure!(Arc::strong_count(&program.attachment) == 1, CL_INVALID_OPERATION, "the program has kernels");
    let mut builds = program.builds.lock();
    let idle = positions.iter().all(|&position| builds[position].status != CL_BUILD_IN_PROGRESS);
    ensure!(idle, CL_INVALID_OPERATION, "the program's last build has not ended");
    positions.iter().for_each(|&position| builds[position].status = CL_BUILD_IN_PROGRESS);
    Ok(positions)
}

/// Records each device's outcome, calls the callback, and returns the first failure.
fn end(
    program: &Handle<Program>,
    outcomes: impl Iterator<Item = (usize, wgcl::Result<wgcl::Program>)>,
    options: &str,
    codes: Codes,
    on_end: Option<Callback<ObjectCallback>>,
) -> Result<()> {
    let mut first_error = None;
    for (position, outcome) in outcomes {
        let build = &mut program.builds.lock()[position];
        options.clone_into(&mut build.options);
        (build.status, build.log) = match &outcome {
            Ok(made) => (CL_BUILD_SUCCESS, made.log().to_owned()),
            Err(Error::Build { log } | Error::Link { log }) => (CL_BUILD_ERROR, log.clone()),
            Err(other) => (CL_BUILD_ERROR, other.to_string()),
        };
        // A binary stays, since there is nothing else to build from.
        if outcome.is_ok() || !matches!(program.origin, Origin::Binary) {
            build.runtime = outcome.clone().ok();
        }
        first_error = first_error.or(outcome.err());
    }
    if let Some(callback) = on_end {
        callback.about(program)();
    }
    first_error.map_or(Ok(()), |error| {
        let code = if matches!(error, Error::Options { .. }) { codes.options } else { codes.source };
        Err(Failure::from(error).with_code(code))
    })
}
