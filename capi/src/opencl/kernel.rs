//! Kernels: making them, their arguments, and queries.

use std::borrow::Cow;
use std::ffi::c_void;
use std::sync::Arc;

use opencl_sys::*;
use wgcl::translate::signature::{Access, Parameter, ParameterKind};
use wgcl::{Argument, IntoArgument, Local, Null, Signature};

use super::device::Device;
use super::memory::Memory;
use super::program::Program;
use super::sampler::Sampler;
use crate::ffi::{FromC, Handle, Info, Object, OutList, Result, ensure, failure};

#[derive(Clone)]
pub(super) struct Kernel {
    pub program: Handle<Program>,
    /// One for each device that the program is built for, since each may have had other options. Never empty.
    builds: Vec<(Handle<Device>, wgcl::Kernel)>,
    _attachment: Arc<()>,
}

impl Object for Kernel {
    const INVALID: cl_int = CL_INVALID_KERNEL;
    const NAME: &str = "kernel";
}

impl Kernel {
    fn new(program: &Handle<Program>, name: &str) -> Result<Handle<Self>> {
        let kernel_of = |(device, built): (_, wgcl::Program)| Ok((device, built.kernel(name)?));
        let builds = program.executables()?.into_iter().map(kernel_of).collect::<Result<Vec<_>>>()?;
        let agree =
            builds.iter().all(|(_, kernel)| kernel.signature().parameters == builds[0].1.signature().parameters);
        ensure!(agree, CL_INVALID_KERNEL_DEFINITION, "{name} has other parameters on another device");
        Ok(Handle::new(Self { program: program.clone(), builds, _attachment: program.attachment.clone() }))
    }

    /// The kernel as it was built for `device`.
    pub fn on(&self, device: &Handle<Device>) -> Result<&wgcl::Kernel> {
        let build = self.builds.iter().find(|(built_for, _)| built_for == device).map(|(_, kernel)| kernel);
        build.ok_or_else(|| failure!(CL_INVALID_PROGRAM_EXECUTABLE, "the program is not built for the device"))
    }

    /// The build that a query is about. It need not name the device if there is only one.
    fn asked_about(&self, device: Option<Handle<Device>>) -> Result<(Handle<Device>, &wgcl::Kernel)> {
        ensure!(device.is_some() || self.builds.len() == 1, CL_INVALID_DEVICE, "the kernel has several devices");
        let device = device.unwrap_or_else(|| self.builds[0].0.clone());
        let kernel = self.on(&device).map_err(|missing| missing.with_code(CL_INVALID_DEVICE))?;
        Ok((device, kernel))
    }

    fn signature(&self) -> &Signature {
        self.builds[0].1.signature()
    }

    fn parameter(&self, index: cl_uint) -> Result<&Parameter> {
        let Signature { name, parameters, .. } = self.signature();
        let parameter = parameters.get(index as usize);
        parameter.ok_or_else(|| {
            failure!(CL_INVALID_ARG_INDEX, "{name} has {} arguments, so none is {index}", parameters.len())
        })
    }
}

pub(super) fn create(program: Handle<Program>, name: Option<Cow<str>>) -> Result<Handle<Kernel>> {
    Kernel::new(&program, &name.ok_or_else(|| failure!(CL_INVALID_VALUE, "the kernel's name is null"))?)
}

pub(super) fn create_all(program: Handle<Program>, list: OutList<cl_kernel>) -> Result<()> {
    let executables = program.executables()?;
    // A kernel that the devices disagree about is left out.
    let names = executables[0].1.signatures().iter().map(|signature| &signature.name);
    let kernels: Vec<_> = names.filter_map(|name| Kernel::new(&program, name).ok()).collect();
    let fits = list.capacity().is_none_or(|capacity| capacity >= kernels.len());
    ensure!(fits, CL_INVALID_VALUE, "the list has no room for {} kernels", kernels.len());
    list.set(kernels.into_iter().map(Handle::into_raw));
    Ok(())
}

pub(super) fn clone(kernel: Handle<Kernel>) -> Result<Handle<Kernel>> {
    Ok(Handle::new(Kernel::clone(&kernel)))
}

/// # Safety
/// `value` is null or has `size` bytes, which are a handle or null where the parameter takes an object.
pub(super) unsafe fn set_argument(
    kernel: Handle<Kernel>,
    index: cl_uint,
    size: usize,
    value: *const c_void,
) -> Result<()> {
    let Parameter { name, kind, .. } = kernel.parameter(index)?;
    let expected = match kind {
        ParameterKind::Value(data) => data.bytes as usize,
        ParameterKind::Local(_) => size,
        _ => size_of::<cl_mem>(),
    };
    let may_be_null = matches!(kind, ParameterKind::Buffer { .. } | ParameterKind::Local(_));
    ensure!(may_be_null || !value.is_null(), CL_INVALID_ARG_VALUE, "{name} needs a value");
    ensure!(size == expected, CL_INVALID_ARG_SIZE, "{name} takes {expected} bytes, not {size}");
    let handle = || match value.is_null() {
        true => std::ptr::null_mut(),
        // SAFETY: it is called only where the parameter takes an object, and `size` is then a handle's.
        false => unsafe { value.cast::<cl_mem>().read_unaligned() },
    };

    let argument = match *kind {
        // SAFETY: as the caller promises.
        ParameterKind::Value(_) => Argument::bytes(unsafe { std::slice::from_raw_parts(value.cast(), size) }),
        ParameterKind::Local(_) => {
            ensure!(value.is_null(), CL_INVALID_ARG_VALUE, "{name} is local memory, which has only a size");
            Local::of::<u8>(size).into_argument()
        }
        // SAFETY: as the caller promises.
        ParameterKind::Buffer { .. } => match unsafe { Option::<Handle<Memory>>::from_c(handle()) }? {
            Some(memory) => memory.buffer()?.into_argument(),
            None => Null.into_argument(),
        },
        ParameterKind::Image { access, .. } => {
            // SAFETY: as the caller promises.
            let memory = unsafe { Handle::<Memory>::from_c(handle()) }?;
            let denied = (access.reads() && memory.flags.has(CL_MEM_WRITE_ONLY))
                || (access.writes() && memory.flags.has(CL_MEM_READ_ONLY));
            ensure!(!denied, CL_INVALID_ARG_VALUE, "the image's flags forbid what the kernel does with {name}");
            memory.image()?.into_argument()
        }
        ParameterKind::Sampler => {
            // SAFETY: as the caller promises.
            let sampler = unsafe { Handle::<Sampler>::from_c(handle()) }?;
            ensure!(sampler.context == kernel.program.context, CL_INVALID_SAMPLER, "the sampler has another context");
            sampler.runtime.into_argument()
        }
    };
    let (first, others) = (&kernel.builds[0].1, &kernel.builds[1..]);
    others.iter().try_for_each(|(_, other)| other.set(index as usize, argument.clone()))?;
    Ok(first.set(index as usize, argument)?)
}

pub(super) fn info(kernel: Handle<Kernel>, name: cl_kernel_info) -> Result<Info> {
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&kernel.signature().name),
        CL_KERNEL_NUM_ARGS => Info::of::<cl_uint>(kernel.signature().parameters.len() as cl_uint),
        CL_KERNEL_REFERENCE_COUNT => Info::of::<cl_uint>(kernel.references()),
        CL_KERNEL_CONTEXT => Info::handle(&kernel.program.context),
        CL_KERNEL_PROGRAM => Info::handle(&kernel.program),
        CL_KERNEL_ATTRIBUTES => Info::text(&kernel.signature().attributes),
        _ => return Err(Info::unknown(name)),
    })
}

pub(super) fn argument_info(kernel: Handle<Kernel>, index: cl_uint, name: cl_kernel_arg_info) -> Result<Info> {
    let parameter = kernel.parameter(index)?;
    let available = kernel.program.has_argument_info();
    ensure!(available, CL_KERNEL_ARG_INFO_NOT_AVAILABLE, "the program was built without -cl-kernel-arg-info");
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&parameter.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(&parameter.type_name),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of::<cl_kernel_arg_address_qualifier>(match parameter.kind {
            ParameterKind::Buffer { constant: true, .. } => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            ParameterKind::Buffer { .. } | ParameterKind::Image { .. } => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            ParameterKind::Local(_) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            ParameterKind::Value(_) | ParameterKind::Sampler => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of::<cl_kernel_arg_access_qualifier>(match parameter.kind {
            ParameterKind::Image { access: Access::Read, .. } => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            ParameterKind::Image { access: Access::Write, .. } => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            ParameterKind::Image { access: Access::ReadWrite, .. } => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let given = parameter.qualifiers;
            let bit = |present: bool, bit: cl_uint| if present { bit.into() } else { 0 };
            // The headers make this type 64 bits wide; opencl-sys has it as 32.
            Info::of::<cl_bitfield>(
                bit(given.constant, CL_KERNEL_ARG_TYPE_CONST)
                    | bit(given.restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                    | bit(given.volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            )
        }
        _ => return Err(Info::unknown(name)),
    })
}

pub(super) fn group_info(
    kernel: Handle<Kernel>,
    device: Option<Handle<Device>>,
    name: cl_kernel_work_group_info,
) -> Result<Info> {
    let (device, kernel) = kernel.asked_about(device)?;
    let needs = || kernel.info(&device.runtime).map_err(super::launch::late_failure);
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => Info::of::<usize>(needs()?.max_group_size as usize),
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => Info::of::<usize>(needs()?.preferred_group_multiple as usize),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            Info::list(kernel.signature().required_local_size.unwrap_or_default().map(|size| size as usize))
        }
        CL_KERNEL_LOCAL_MEM_SIZE => Info::of::<cl_ulong>(needs()?.local_memory_bytes),
        CL_KERNEL_PRIVATE_MEM_SIZE => Info::of::<cl_ulong>(needs()?.private_memory_bytes),
        _ => return Err(Info::unknown(name)),
    })
}

/// The input of a sub-group query: a local size, or a number of sub-groups.
pub(super) struct Sizes<'a>(&'a [usize]);

impl FromC<(usize, *const c_void)> for Sizes<'_> {
    unsafe fn from_c((bytes, first): (usize, *const c_void)) -> Result<Self> {
        if first.is_null() || !bytes.is_multiple_of(size_of::<usize>()) {
            return Ok(Self(&[]));
        }
        // SAFETY: the caller promises `bytes` of sizes.
        Ok(Self(unsafe { std::slice::from_raw_parts(first.cast(), bytes / size_of::<usize>()) }))
    }
}

pub(super) fn subgroup_info(
    kernel: Handle<Kernel>,
    device: Option<Handle<Device>>,
    name: cl_kernel_sub_group_info,
    Sizes(input): Sizes,
) -> Result<Info> {
    let (device, kernel) = kernel.asked_about(device)?;
    let size = device.subgroup_size().ok_or_else(|| failure!(CL_INVALID_OPERATION, "the device has no sub-groups"))?;
    let most = kernel.info(&device.runtime).map_err(super::launch::late_failure)?.max_group_size as usize;
    Ok(match (name, input) {
        (CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE, [_] | [_, _] | [_, _, _]) => Info::of::<usize>(size),
        (CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE, [_] | [_, _] | [_, _, _]) => {
            Info::of::<usize>(input.iter().copied().fold(1, usize::saturating_mul).div_ceil(size))
        }
        (CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT, &[count]) => {
            let items = count.saturating_mul(size);
            Info::Axes(if (1..=most).contains(&items) { [items, 1, 1] } else { [0; 3] })
        }
        (CL_KERNEL_MAX_NUM_SUB_GROUPS, _) => Info::of::<usize>(most.div_ceil(size)),
        (CL_KERNEL_COMPILE_NUM_SUB_GROUPS, _) => Info::of::<usize>(0),
        _ => return Err(failure!(CL_INVALID_VALUE, "{name:#x} is not a sub-group query of {} sizes", input.len())),
    })
}
