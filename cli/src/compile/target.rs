//! naga's writers, with the options that wgpu's backends give them for a translated kernel: indices are checked, and
//! loops, divisions and local memory are left as the WGSL has them.

use anyhow::{Result, anyhow};
use clap::ValueEnum;
use naga::back::{hlsl, msl, pipeline_constants, spv};
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, Module, ResourceBinding, StorageAccess};
use wgcl_translate::Profile;

/// naga recurses into nested expressions.
const STACK_BYTES: usize = 512 << 20;

const CHECKED: BoundsCheckPolicies = BoundsCheckPolicies {
    index: BoundsCheckPolicy::Restrict,
    buffer: BoundsCheckPolicy::Restrict,
    image_load: BoundsCheckPolicy::Restrict,
    binding_array: BoundsCheckPolicy::Unchecked,
};

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Target {
    /// What wgpu takes
    Wgsl,
    /// What Metal takes
    Msl,
    /// What DX12 takes
    Hlsl,
    /// What Vulkan takes
    Spirv,
}

impl Target {
    pub fn extension(self) -> &'static str {
        ["wgsl", "metal", "hlsl", "spv"][self as usize]
    }

    pub fn usual_profile(self) -> Option<Profile> {
        match self {
            Self::Msl => Some(Profile::Metal),
            Self::Hlsl => Some(Profile::Dx12),
            Self::Wgsl | Self::Spirv => None,
        }
    }

    /// Validates `wgsl`, and writes it in this language.
    pub fn write(self, wgsl: &str, profile: Option<Profile>) -> Result<Vec<u8>> {
        std::thread::scope(|scope| {
            let writer = std::thread::Builder::new().stack_size(STACK_BYTES);
            let outcome = writer.spawn_scoped(scope, || self.write_here(wgsl, profile))?.join();
            outcome.unwrap_or_else(|_| Err(anyhow!("naga panicked")))
        })
    }

    fn write_here(self, wgsl: &str, profile: Option<Profile>) -> Result<Vec<u8>> {
        let module = naga::front::wgsl::parse_str(wgsl).map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
        let validated = Validator::new(ValidationFlags::all(), self.capabilities(profile)).validate(&module);
        let info = validated.map_err(|error| anyhow!(error.emit_to_string(wgsl)))?;
        let write = match self {
            Self::Wgsl => return Ok(wgsl.into()),
            Self::Msl => write_msl,
            Self::Hlsl => write_hlsl,
            Self::Spirv => write_spirv,
        };
        let (module, info) = pipeline_constants::process_overrides(&module, &info, None, &Default::default())?;
        write(&module, &info)
    }

    /// What both the writer and the platform have.
    fn capabilities(self, profile: Option<Profile>) -> Capabilities {
        let mut capabilities = match self {
            Self::Wgsl | Self::Spirv => spv::supported_capabilities(),
            Self::Msl => msl::supported_capabilities(),
            // naga can write it, but wgpu does not offer it.
            Self::Hlsl => hlsl::supported_capabilities() - Capabilities::FLOAT64,
        };
        if let Some(profile) = profile {
            let platform = wgcl_translate::Capabilities::desktop().narrowed(profile);
            let optional = [
                (platform.f16, Capabilities::SHADER_FLOAT16),
                (platform.f64, Capabilities::FLOAT64),
                (platform.i16, Capabilities::SHADER_INT16),
                (platform.i64, Capabilities::SHADER_INT64),
                (platform.i64_atomics, Capabilities::SHADER_INT64_ATOMIC_ALL_OPS),
                (platform.subgroup_sizes.is_some(), Capabilities::SUBGROUP),
                (platform.immediate_bytes > 0, Capabilities::IMMEDIATES),
            ];
            capabilities -= optional.into_iter().filter(|it| !it.0).map(|it| it.1).collect();
        }
        capabilities
    }
}

/// The module's bindings, each with whether it is written.
fn bindings(module: &Module) -> impl Iterator<Item = (ResourceBinding, bool)> {
    let is_written = |space| matches!(space, AddressSpace::Storage { access } if access.contains(StorageAccess::STORE));
    module
        .global_variables
        .iter()
        .filter_map(move |(_, variable)| Some((variable.binding?, is_written(variable.space))))
}

fn write_msl(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>> {
    let target = |slot, mutable| msl::BindTarget { buffer: Some(slot), mutable, ..Default::default() };
    let resources = msl::EntryPointResources {
        immediates_buffer: Some(0),
        sizes_buffer: Some(1),
        resources: bindings(module).zip(2..=u8::MAX).map(|((at, written), slot)| (at, target(slot, written))).collect(),
    };
    let options = msl::Options {
        lang_version: (3, 0),
        per_entry_point_map: module.entry_points.iter().map(|entry| (entry.name.clone(), resources.clone())).collect(),
        fake_missing_bindings: false,
        bounds_check_policies: CHECKED,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    let (code, written) = msl::write_string(module, info, &options, &Default::default())?;
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    Ok(code.into())
}

fn write_hlsl(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>> {
    let register = |register| hlsl::BindTarget { register, ..Default::default() };
    let options = hlsl::Options {
        // What FXC compiles.
        shader_model: hlsl::ShaderModel::V5_1,
        immediates_target: Some(register(0)),
        special_constants_binding: Some(register(1)),
        binding_map: bindings(module).zip(2..).map(|((binding, _), slot)| (binding, register(slot))).collect(),
        fake_missing_bindings: false,
        restrict_indexing: true,
        zero_initialize_workgroup_memory: false,
        force_loop_bounding: false,
        ..Default::default()
    };
    let mut code = String::new();
    let written = hlsl::Writer::new(&mut code, &options, &Default::default()).write(module, info, None)?;
    written.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    Ok(code.into())
}

fn write_spirv(module: &Module, info: &ModuleInfo) -> Result<Vec<u8>> {
    let options = spv::Options {
        // What Vulkan 1.3 takes.
        lang_version: (1, 6),
        flags: spv::WriterFlags::empty(),
        bounds_check_policies: CHECKED,
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::None,
        force_loop_bounding: false,
        emit_int_div_checks: false,
        ..Default::default()
    };
    Ok(bytemuck::pod_collect_to_vec(&spv::write_vec(module, info, &options, None)?))
}
