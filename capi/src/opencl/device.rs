//! Devices, and what they report. Limits are the true ones, even where they are under OpenCL's minimums.

use std::sync::LazyLock;

use opencl_sys::*;
use wgcl::{DeviceKind, ImageDescription, ImageKind};

use super::platform::{self, PLATFORM, Platform};
use super::queue;
use crate::ffi::{Failure, Handle, Info, Object, OutList, Result, ensure, version};

/// The size of `long16`, the largest type, to which OpenCL aligns every buffer.
pub(super) const LARGEST_TYPE_BYTES: usize = 128;

/// Best first. These handles are never released.
static DEVICES: LazyLock<Vec<Handle<Device>>> = LazyLock::new(|| {
    // An empty list cannot say what to install.
    let devices = wgcl::Device::all().inspect_err(|error| Failure::from(error.clone()).print("clGetDeviceIDs"));
    let devices = devices.unwrap_or_default();
    // With no hardware, software is the GPU: most programs ask for one, and give a CPU long loops that suit no shader.
    let has_hardware = devices.iter().any(|device| !device.is_software());
    let kind = |device: &wgcl::Device| match has_hardware && device.is_software() {
        true => CL_DEVICE_TYPE_CPU,
        false => CL_DEVICE_TYPE_GPU,
    };
    devices.iter().map(|runtime| Device::new(runtime.clone(), kind(runtime))).collect()
});

/// The software devices again, for a request for a CPU that would otherwise find nothing. They are of both types.
static AS_CPUS: LazyLock<Vec<Handle<Device>>> = LazyLock::new(|| {
    let software = DEVICES.iter().map(|device| device.runtime.clone()).filter(wgcl::Device::is_software);
    software.map(|runtime| Device::new(runtime, CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_GPU)).collect()
});

pub(crate) struct Device {
    pub runtime: wgcl::Device,
    kind: cl_device_type,
}

impl Object for Device {
    const INVALID: cl_int = CL_INVALID_DEVICE;
    const NAME: &str = "device";
}

impl Device {
    fn new(runtime: wgcl::Device, kind: cl_device_type) -> Handle<Self> {
        Handle::new(Self { runtime, kind })
    }

    /// The largest buffer, which is the largest that a kernel can take.
    pub(super) fn max_allocation(&self) -> u64 {
        self.runtime.max_kernel_buffer_bytes().min(self.runtime.max_buffer_bytes())
    }

    /// The one size of its sub-groups, if kernels may use them.
    pub(super) fn subgroup_size(&self) -> Option<usize> {
        let offered = self.runtime.opencl_c_features().contains(&"__opencl_c_subgroups");
        self.runtime.capabilities().subgroup_sizes.as_ref().filter(|_| offered).map(|sizes| *sizes.end() as usize)
    }

    /// A sub-buffer starts at a multiple of this many bytes.
    pub(super) fn alignment(&self) -> usize {
        LARGEST_TYPE_BYTES.max(self.runtime.capabilities().binding_alignment as usize)
    }
}

/// The devices that answer a request for these types.
pub(super) fn of_type(wanted: cl_device_type) -> Result<Vec<Handle<Device>>> {
    let known = (CL_DEVICE_TYPE_CUSTOM << 1) - 1;
    let valid = wanted == CL_DEVICE_TYPE_ALL || (wanted != 0 && wanted & !known == 0);
    ensure!(valid, CL_INVALID_DEVICE_TYPE, "{wanted:#x} is not a set of device types");
    let default = DEVICES.first().filter(|_| wanted & CL_DEVICE_TYPE_DEFAULT != 0);
    let answers = |device: &&Handle<Device>| wanted & device.kind != 0 || default == Some(device);
    let devices: Vec<_> = DEVICES.iter().filter(answers).cloned().collect();
    Ok(if devices.is_empty() && wanted & CL_DEVICE_TYPE_CPU != 0 { AS_CPUS.clone() } else { devices })
}

pub(super) fn found(devices: Vec<Handle<Device>>) -> Result<Vec<Handle<Device>>> {
    ensure!(!devices.is_empty(), CL_DEVICE_NOT_FOUND, "no device is of that type");
    Ok(devices)
}

pub(super) fn list(_: Option<Handle<Platform>>, kind: cl_device_type, list: OutList<cl_device_id>) -> Result<()> {
    platform::check_room(&list)?;
    let devices = of_type(kind)?;
    list.set(devices.iter().map(Handle::raw));
    found(devices).map(drop)
}

/// Only sub-devices count references, and there are none.
pub(super) fn retain_or_release(_: Handle<Device>) -> Result<()> {
    Ok(())
}

pub(super) fn info(device: Handle<Device>, name: cl_device_info) -> Result<Info> {
    let groups = [identity, language, execution, memory, images, absences];
    groups.iter().find_map(|answer| answer(&device, name)).ok_or_else(|| Info::unknown(name))
}

fn identity(device: &Device, name: cl_device_info) -> Option<Info> {
    let Device { runtime: device, kind, .. } = device;
    Some(match name {
        CL_DEVICE_TYPE => Info::of::<cl_device_type>(*kind),
        CL_DEVICE_NAME => Info::text(device.name()),
        CL_DEVICE_VENDOR => Info::text(device.vendor()),
        CL_DEVICE_VENDOR_ID => Info::of::<cl_uint>(device.vendor_id()),
        CL_DEVICE_PLATFORM => Info::handle(&*PLATFORM),
        CL_DEVICE_PROFILE => Info::text(platform::PROFILE),
        CL_DEVICE_VERSION => Info::text(platform::VERSION),
        CL_DEVICE_NUMERIC_VERSION => Info::of::<cl_version>(platform::NUMERIC_VERSION),
        CL_DRIVER_VERSION => Info::text(env!("CARGO_PKG_VERSION")),
        // The specification's form for having passed none.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => Info::text("v0000-01-01-00"),
        CL_DEVICE_REFERENCE_COUNT => Info::of::<cl_uint>(1),
        CL_DEVICE_AVAILABLE | CL_DEVICE_COMPILER_AVAILABLE | CL_DEVICE_LINKER_AVAILABLE => Info::flag(true),
        _ => return None,
    })
}

fn language(device: &Device, name: cl_device_info) -> Option<Info> {
    let can = device.runtime.capabilities();
    let extensions = || [platform::EXTENSIONS.as_slice(), &device.runtime.extensions()].concat();
    let ieee = CL_FP_ROUND_TO_NEAREST | CL_FP_INF_NAN;
    let has_double = || extensions().contains(&"cl_khr_fp64");
    Some(match name {
        CL_DEVICE_OPENCL_C_VERSION => Info::text("OpenCL C 1.2 wgcl"),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => {
            Info::versions([(1, 0), (1, 1), (1, 2), (3, 0)].map(|(major, minor)| ("OpenCL C", version(major, minor))))
        }
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::versions(device.runtime.opencl_c_features().into_iter().map(|name| (name, version(3, 0))))
        }
        CL_DEVICE_EXTENSIONS => Info::text(extensions().join(" ")),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => Info::versions(extensions().into_iter().map(|name| (name, version(1, 0)))),
        CL_DEVICE_HALF_FP_CONFIG => Info::of::<cl_device_fp_config>(ieee),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            Info::of::<cl_device_fp_config>(ieee | if can.fused_multiply_add { CL_FP_FMA } else { 0 })
        }
        CL_DEVICE_DOUBLE_FP_CONFIG if !has_double() => Info::of::<cl_device_fp_config>(0),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE | CL_DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE => {
            Info::of::<cl_uint>(has_double().into())
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => {
            let subnormals = if device.runtime.keeps_subnormal_doubles().unwrap_or(false) { CL_FP_DENORM } else { 0 };
            Info::of::<cl_device_fp_config>(ieee | CL_FP_FMA | subnormals | if can.f64 { 0 } else { CL_FP_SOFT_FLOAT })
        }
        // Work-items fill a GPU's lanes; vectors within one gain nothing.
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_FLOAT
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => Info::of::<cl_uint>(1),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => {
            Info::of::<cl_bitfield>(CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP)
        }
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => Info::of::<cl_bitfield>(
            CL_DEVICE_ATOMIC_ORDER_RELAXED | CL_DEVICE_ATOMIC_ORDER_ACQ_REL | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP,
        ),
        // Each type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT..=CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => {
            Info::of::<cl_uint>(0)
        }
        CL_DEVICE_ADDRESS_BITS => Info::of::<cl_uint>(64),
        CL_DEVICE_ENDIAN_LITTLE => Info::flag(true),
        CL_DEVICE_MAX_PARAMETER_SIZE => Info::of::<usize>(1024),
        CL_DEVICE_PRINTF_BUFFER_SIZE => Info::of::<usize>(wgcl::translate::layout::REPORT_BYTES as usize),
        _ => return None,
    })
}

fn execution(device: &Device, name: cl_device_info) -> Option<Info> {
    let can = device.runtime.capabilities();
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => Info::of::<cl_uint>(device.runtime.compute_units()),
        // wgpu does not report it, and programs that rank devices multiply by it, so it cannot be 0.
        CL_DEVICE_MAX_CLOCK_FREQUENCY => Info::of::<cl_uint>(1000),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => Info::of::<cl_uint>(3),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(can.max_group_extent.map(|size| size as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => Info::of::<usize>(can.max_group_size as usize),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => {
            Info::of::<usize>(can.subgroup_sizes.as_ref().map_or(32, |sizes| *sizes.end() as usize))
        }
        CL_DEVICE_MAX_NUM_SUB_GROUPS => {
            Info::of::<cl_uint>(device.subgroup_size().map_or(0, |size| can.max_group_size.div_ceil(size as u32)))
        }
        CL_DEVICE_EXECUTION_CAPABILITIES => Info::of::<cl_device_exec_capabilities>(CL_EXEC_KERNEL),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => Info::of::<cl_command_queue_properties>(queue::SUPPORTED_FLAGS),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => Info::of::<usize>(device.runtime.timer_resolution_ns() as usize),
        CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => Info::flag(true),
        _ => return None,
    })
}

fn memory(device: &Device, name: cl_device_info) -> Option<Info> {
    let can = device.runtime.capabilities();
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => Info::of::<cl_ulong>(device.runtime.memory_bytes()),
        // Constant memory is global memory that a kernel does not write.
        CL_DEVICE_MAX_MEM_ALLOC_SIZE | CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => {
            Info::of::<cl_ulong>(device.max_allocation())
        }
        CL_DEVICE_MAX_CONSTANT_ARGS => Info::of::<cl_uint>(max_memory_arguments(device)),
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => Info::of::<cl_uint>(8 * device.alignment() as cl_uint),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => Info::of::<cl_uint>(LARGEST_TYPE_BYTES as cl_uint),
        // wgpu does not describe caches; these are a typical GPU's.
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => Info::of::<cl_device_mem_cache_type>(CL_READ_WRITE_CACHE),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => Info::of::<cl_uint>(128),
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => Info::of::<cl_ulong>(1 << 20),
        CL_DEVICE_LOCAL_MEM_TYPE => Info::of::<cl_device_local_mem_type>(CL_LOCAL),
        CL_DEVICE_LOCAL_MEM_SIZE => Info::of::<cl_ulong>(can.local_memory_bytes.into()),
        CL_DEVICE_HOST_UNIFIED_MEMORY => {
            Info::flag(matches!(device.runtime.kind(), DeviceKind::Integrated | DeviceKind::Software))
        }
        _ => return None,
    })
}

fn images(device: &Device, name: cl_device_info) -> Option<Info> {
    let limit = |kind, axis: usize| Info::of::<usize>(ImageDescription::max_size(kind)[axis]);
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => Info::flag(true),
        CL_DEVICE_MAX_READ_IMAGE_ARGS | CL_DEVICE_MAX_WRITE_IMAGE_ARGS => {
            Info::of::<cl_uint>(max_memory_arguments(device))
        }
        CL_DEVICE_MAX_SAMPLERS => Info::of::<cl_uint>(16),
        CL_DEVICE_IMAGE2D_MAX_WIDTH => limit(ImageKind::D2, 0),
        CL_DEVICE_IMAGE2D_MAX_HEIGHT => limit(ImageKind::D2, 1),
        CL_DEVICE_IMAGE3D_MAX_WIDTH => limit(ImageKind::D3, 0),
        CL_DEVICE_IMAGE3D_MAX_HEIGHT => limit(ImageKind::D3, 1),
        CL_DEVICE_IMAGE3D_MAX_DEPTH => limit(ImageKind::D3, 2),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => limit(ImageKind::D1Buffer, 0),
        CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => limit(ImageKind::D2Array, 2),
        _ => return None,
    })
}

/// Buffers and images share the device's bindings, and each takes a pointer's 8 of the 1024 bytes of arguments.
fn max_memory_arguments(device: &Device) -> cl_uint {
    device.runtime.capabilities().max_bindings.min(128)
}

/// The answers that appendix H of the specification prescribes for optional features that are absent.
fn absences(_: &Device, name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_ERROR_CORRECTION_SUPPORT
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => Info::flag(false),
        CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_MAX_PIPE_ARGS..=CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE..=CL_DEVICE_MAX_ON_DEVICE_EVENTS => Info::of::<cl_uint>(0),
        CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES
        | CL_DEVICE_SVM_CAPABILITIES => Info::of::<cl_bitfield>(0),
        CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE | CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE => Info::of::<usize>(0),
        CL_DEVICE_PARTITION_PROPERTIES | CL_DEVICE_PARTITION_TYPE => Info::of::<cl_device_partition_property>(0),
        CL_DEVICE_PARENT_DEVICE => Info::handle::<Device>(None),
        CL_DEVICE_BUILT_IN_KERNELS | CL_DEVICE_IL_VERSION => Info::text(""),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION | CL_DEVICE_ILS_WITH_VERSION => Info::versions([]),
        _ => return None,
    })
}
