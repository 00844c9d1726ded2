//! Between wgpu's features and limits and wgcl's [`Capabilities`], in both directions.

use wgcl_translate::signature::Scalar;
use wgcl_translate::{Capabilities, CooperativeMatrix, Profile};
use wgpu::{DeviceType, Features};

use super::device::{MESA, NVIDIA};

const I64_ATOMICS: Features = Features::SHADER_INT64_ATOMIC_ALL_OPS.union(Features::SHADER_INT64_ATOMIC_MIN_MAX);

/// Mesa's software drivers long ended an invocation's loops here; the probe finds those that no longer do.
pub(super) const SOFTWARE_LOOP_CAP: u32 = 65_535;

/// What a device with these features and limits can do.
pub(super) fn capabilities(adapter: &wgpu::Adapter, features: Features, limits: &wgpu::Limits) -> Capabilities {
    let info = adapter.get_info();
    let has = |wanted| features.contains(wanted);
    let max_buffer_bytes = limits.max_buffer_size & !15;
    let matrices = has(Features::EXPERIMENTAL_COOPERATIVE_MATRIX | Features::SUBGROUP | Features::SHADER_F16);
    let mut can = Capabilities::minimal();
    can.f16 = has(Features::SHADER_F16);
    can.f64 = has(Features::SHADER_F64 | Features::SHADER_INT64);
    can.i16 = has(Features::SHADER_I16);
    can.i64 = has(Features::SHADER_INT64);
    can.i64_atomics = has(Features::SHADER_INT64 | I64_ATOMICS);
    can.subgroup_sizes = has(Features::SUBGROUP).then_some(info.subgroup_min_size..=info.subgroup_max_size);
    can.cooperative_matrices = if matrices { cooperative_matrices(adapter) } else { Vec::new() };
    can.fused_multiply_add =
        info.backend == wgpu::Backend::Metal || (info.backend == wgpu::Backend::Vulkan && info.vendor == NVIDIA);
    can.misrounds_f64 = info.vendor == MESA;
    can.loop_iteration_cap = (info.device_type == DeviceType::Cpu).then_some(SOFTWARE_LOOP_CAP);
    // wgpu offers 64-bit integers under DXC alone. An application's own device may not have asked for them.
    can.fxc = info.backend == wgpu::Backend::Dx12 && !adapter.features().contains(Features::SHADER_INT64);
    can.needs_uniform_barriers = can.fxc || info.vendor == MESA;
    can.immediate_bytes = if has(Features::IMMEDIATES) { limits.max_immediate_size } else { 0 };
    can.max_bindings = limits
        .max_storage_buffers_per_shader_stage
        .min(limits.max_bindings_per_bind_group.saturating_sub(1))
        .min(limits.max_buffers_and_acceleration_structures_per_shader_stage.saturating_sub(1));
    can.max_binding_bytes = (limits.max_storage_buffer_binding_size & !15).min(max_buffer_bytes);
    can.max_buffer_bytes = max_buffer_bytes;
    can.binding_alignment = limits.min_storage_buffer_offset_alignment.max(16);
    can.local_memory_bytes = limits.max_compute_workgroup_storage_size;
    can.max_group_size = limits.max_compute_invocations_per_workgroup;
    can.max_group_extent =
        [limits.max_compute_workgroup_size_x, limits.max_compute_workgroup_size_y, limits.max_compute_workgroup_size_z];
    can.max_groups_per_axis = limits.max_compute_workgroups_per_dimension;
    can
}

fn cooperative_matrices(adapter: &wgpu::Adapter) -> Vec<CooperativeMatrix> {
    let scalar = |ty| match ty {
        wgpu::CooperativeScalarType::F16 => Scalar::F16,
        wgpu::CooperativeScalarType::F32 => Scalar::F32,
        wgpu::CooperativeScalarType::I32 => Scalar::I32,
        wgpu::CooperativeScalarType::U32 => Scalar::U32,
    };
    let offered = adapter.cooperative_matrix_properties().into_iter();
    // With 128-bit vectors, as on Arm, lavapipe lists matrices that it lacks, and refuses a device that asks for them.
    let lanes = adapter.get_info().subgroup_max_size;
    offered
        .filter(|shape| matches!((shape.m_size, shape.n_size, shape.k_size), (8, 8, 8) | (16, 16, 16)))
        .filter(|shape| shape.m_size <= lanes)
        .map(|shape| CooperativeMatrix {
            size: shape.m_size,
            input: scalar(shape.ab_type),
            accumulator: scalar(shape.cr_type),
        })
        .collect()
}

/// What a device that has `can` offers when it stands in for another platform.
pub(super) fn imitating(profile: Profile, can: Capabilities, info: &wgpu::AdapterInfo) -> Capabilities {
    let mut can = can.narrowed(profile);
    // lavapipe lists no f32 matrices, but lowers them as it does the rest. Nothing else off a Mac runs Metal's f32 GEMM.
    let singles = CooperativeMatrix { size: 8, input: Scalar::F32, accumulator: Scalar::F32 };
    let matrices = &mut can.cooperative_matrices;
    if info.vendor == MESA && !matrices.is_empty() && !matrices.contains(&singles) {
        matrices.push(singles);
    }
    can
}

/// The features of `adapter` behind `can`, and no others, so that wgpu rejects a shader that oversteps a profile.
pub(super) fn features(adapter: &wgpu::Adapter, can: &Capabilities, profile: Option<Profile>) -> Features {
    let unified = matches!(adapter.get_info().device_type, DeviceType::IntegratedGpu | DeviceType::Cpu);
    let wanted = [
        (unified && profile != Some(Profile::Minimal), Features::MAPPABLE_PRIMARY_BUFFERS),
        (can.f16, Features::SHADER_F16),
        (can.f64, Features::SHADER_F64),
        (can.i16, Features::SHADER_I16),
        (can.i64, Features::SHADER_INT64),
        (can.i64_atomics, I64_ATOMICS),
        (can.subgroup_sizes.is_some(), Features::SUBGROUP | Features::SUBGROUP_BARRIER),
        (!can.cooperative_matrices.is_empty(), Features::EXPERIMENTAL_COOPERATIVE_MATRIX),
        (can.immediate_bytes > 0, Features::IMMEDIATES),
        (profile != Some(Profile::Minimal), Features::TIMESTAMP_QUERY),
        (profile.is_none(), Features::PIPELINE_CACHE | Features::SHADER_FLOAT32_ATOMIC),
    ];
    wanted.into_iter().filter_map(|(on, features)| on.then_some(features)).fold(Features::empty(), Features::union)
        & adapter.features()
}

/// The limits of `adapter`, lowered to `can` where a shader could overstep them.
pub(super) fn limits(adapter: &wgpu::Adapter, can: &Capabilities) -> wgpu::Limits {
    wgpu::Limits {
        max_immediate_size: can.immediate_bytes,
        max_compute_workgroup_storage_size: can.local_memory_bytes,
        max_compute_invocations_per_workgroup: can.max_group_size,
        max_storage_buffer_binding_size: can.max_binding_bytes,
        ..adapter.limits()
    }
}
