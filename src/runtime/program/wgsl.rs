//! Kernels in WGSL. The source is never rewritten: its signature is read from it, and arguments that wgpu could not
//! bind as they are go through scratch memory.

use std::sync::Arc;

use naga::back::pipeline_constants::process_overrides;
use naga::{AddressSpace, ArraySize, ScalarKind, StorageAccess, TypeInner};
use wgcl_translate::Signature;
use wgcl_translate::layout::Word;
use wgcl_translate::signature::{Access, DataType, Parameter, ParameterKind, Qualifiers, Scalar};

use super::{Build, Entry, Launch, Unit, WGSL_OPTION, check_local_memory};
use crate::runtime::argument::Value;
use crate::runtime::cache::Cache;
use crate::runtime::command::{Dispatch, Step};
use crate::runtime::gpu::{Gpu, Pipeline, PipelineSource, Slot, SlotKind, on_large_stack};
use crate::runtime::grid::GroupRules;
use crate::runtime::kernel::argument_error;
use crate::runtime::plan::word_of;
use crate::runtime::trusted::Trust;
use crate::runtime::{Plan, Region};
use crate::{ArgumentProblem, Error, GridProblem, Result};

/// naga's time grows with the square of a function's length.
const MAX_SOURCE_BYTES: usize = 1 << 20;

struct Module {
    wgsl: String,
    /// Each value by the name that wgpu knows it by.
    overrides: Vec<(String, f64)>,
    trust: Trust,
}

struct EntryPoint {
    module: Arc<Module>,
    signature: Signature,
    /// The slot of each parameter but the immediates, and the fewest bytes that it accepts.
    slots: Vec<(Slot, u64)>,
    immediate_words: u32,
    local_memory_bytes: u64,
    pipeline: Cache,
}

pub(super) fn build(gpu: &Gpu, unit: &Unit, trust: Trust) -> Result<Build> {
    let wgsl = unit.source.trim_start_matches('\u{feff}');
    if wgsl.len() > MAX_SOURCE_BYTES {
        return Err(Error::Build {
            log: format!("{} has {} bytes of WGSL; the limit is {MAX_SOURCE_BYTES}", unit.name, wgsl.len()),
        });
    }
    let definitions = definitions(&unit.options)?;
    let mut features = gpu.raw().features();
    if trust == Trust::None {
        features.remove(wgpu::Features::EXPERIMENTAL_COOPERATIVE_MATRIX);
    }
    let reflect = || {
        let module =
            naga::front::wgsl::parse_str(wgsl).map_err(|error| error.emit_to_string_with_path(wgsl, &unit.name))?;
        let mut validator = wgpu_naga_bridge::create_validator(
            features,
            wgpu::DownlevelFlags::all(),
            naga::valid::ValidationFlags::all(),
        );
        let info = validator.validate(&module).map_err(|error| error.emit_to_string_with_path(wgsl, &unit.name))?;
        let overrides = overrides(&module, &definitions);
        let constants = overrides.iter().cloned().collect();
        let shared = Arc::new(Module { wgsl: wgsl.to_owned(), overrides, trust });
        let kernels = module.entry_points.iter().filter(|entry| entry.stage == naga::ShaderStage::Compute);
        let entry_point = |entry: &naga::EntryPoint| {
            let (module, info) = process_overrides(&module, &info, Some((entry.stage, &entry.name)), &constants)
                .map_err(|error| format!("{}: {error}", entry.name))?;
            Ok(Arc::new(EntryPoint::reflect(&module, &info, &entry.name, shared.clone())?) as _)
        };
        kernels.map(entry_point).collect::<Result<_, String>>()
    };
    let entries = on_large_stack(wgsl, reflect).and_then(|entries| entries).map_err(|log| Error::Build { log })?;
    Ok(Build { entries, ..Build::default() })
}

/// The names and values of the `-D` options. OpenCL's other options mean nothing to WGSL.
fn definitions(options: &str) -> Result<Vec<(String, f64)>> {
    let refuse = |reason: String| Error::Options { reason };
    let mut words = shlex::split(options).ok_or_else(|| refuse("a quotation is not closed".to_owned()))?.into_iter();
    let mut definitions = Vec::new();
    while let Some(word) = words.next() {
        let definition = match word.strip_prefix("-D") {
            Some("") => words.next().ok_or_else(|| refuse("-D needs a name".to_owned()))?,
            Some(attached) => attached.to_owned(),
            None if word.starts_with("-cl-") || ["-w", "-Werror", "-g"].contains(&&*word) => continue,
            None => return Err(refuse(format!("{word} does not apply with {WGSL_OPTION}"))),
        };
        let (name, text) = definition.split_once('=').unwrap_or((&definition, "1"));
        let value = match text {
            "true" => Ok(1.0),
            "false" => Ok(0.0),
            number => number.trim_end_matches(['u', 'i', 'f', 'h']).parse(),
        };
        definitions
            .push((name.to_owned(), value.map_err(|_| refuse(format!("{name} must be a number, not {text:?}")))?));
    }
    Ok(definitions)
}

/// wgpu knows an override that has an `@id` by that number alone.
fn overrides(module: &naga::Module, definitions: &[(String, f64)]) -> Vec<(String, f64)> {
    let key = |name: &String| {
        let declared = module.overrides.iter().find(|(_, declared)| declared.name.as_ref() == Some(name));
        declared.and_then(|(_, declared)| declared.id).map_or_else(|| name.clone(), |id| id.to_string())
    };
    definitions.iter().map(|(name, value)| (key(name), *value)).collect()
}

impl EntryPoint {
    fn reflect(
        module: &naga::Module,
        info: &naga::valid::ModuleInfo,
        name: &str,
        shared: Arc<Module>,
    ) -> Result<Self, String> {
        let found = module.entry_points.iter().enumerate().find(|(_, entry)| entry.name == name);
        let (index, entry) = found.ok_or_else(|| format!("{name}: naga lost the entry point"))?;
        let uses = info.get_entry_point(index);
        let mut globals: Vec<_> =
            module.global_variables.iter().filter(|(handle, _)| !uses[*handle].is_empty()).collect();
        globals.sort_by_key(|(_, global)| global.binding.map_or((u32::MAX, 0), |at| (at.group, at.binding)));

        let signature = Signature {
            name: name.to_owned(),
            parameters: Vec::new(),
            required_local_size: Some(entry.workgroup_size),
            attributes: String::new(),
        };
        let mut this = Self {
            module: shared,
            signature,
            slots: Vec::new(),
            immediate_words: 0,
            local_memory_bytes: 0,
            pipeline: Cache::default(),
        };
        for (_, global) in globals {
            let variable = global.name.clone().unwrap_or_default();
            let data = data_type(module, global.ty);
            let mut parameter = Parameter {
                name: variable.clone(),
                type_name: naga::common::wgsl::TypeContext::type_to_string(&module.to_ctx(), global.ty),
                kind: ParameterKind::Value(data),
                qualifiers: Qualifiers::default(),
            };
            let kind = match global.space {
                AddressSpace::Storage { access } => {
                    let writable = access.contains(StorageAccess::STORE);
                    parameter.kind =
                        ParameterKind::Buffer { element: element_type(module, global.ty), constant: false };
                    parameter.qualifiers.constant = !writable;
                    Some(SlotKind::Storage { writable })
                }
                AddressSpace::Uniform => Some(SlotKind::Uniform),
                AddressSpace::Immediate => {
                    this.immediate_words = data.bytes.div_ceil(4);
                    None
                }
                AddressSpace::WorkGroup => {
                    this.local_memory_bytes += u64::from(data.bytes.next_multiple_of(16));
                    continue;
                }
                AddressSpace::Private => continue,
                _ => {
                    return Err(format!("{name}: {variable} is not a buffer; textures and samplers are not supported"));
                }
            };
            let slot = kind.zip(global.binding).map(|(kind, at)| Slot { group: at.group, binding: at.binding, kind });
            this.slots.extend(slot.map(|slot| (slot, data.bytes.into())));
            this.signature.parameters.push(parameter);
        }
        Ok(this)
    }

    fn compile(&self, gpu: &Gpu) -> Result<Pipeline> {
        let Module { wgsl, overrides, trust } = &*self.module;
        let index = self.slots.len() as u32;
        gpu.compile(&PipelineSource {
            label: &self.signature.name,
            wgsl,
            entry_point: Some(&self.signature.name),
            overrides: &overrides.iter().map(|(name, value)| (name.as_str(), *value)).collect::<Vec<_>>(),
            slots: self.slots.iter().map(|(slot, _)| *slot).collect(),
            words: (0..self.immediate_words).map(|word| Word::Argument { index, word }).collect(),
            // `arrayLength` must see the argument's own length.
            binding_unit: 4,
            trust: *trust,
        })
        .map(Pipeline::paced)
    }

    /// The memory to bind for a storage buffer argument: itself, or a copy where wgpu could not bind it.
    fn bindable(&self, plan: &mut Plan, launch: &Launch, index: usize, region: &Region) -> Result<Region> {
        let refuse = |problem| Err(argument_error(&self.signature, index, problem));
        let writes = |index: usize| self.slots[index].0.kind == SlotKind::Storage { writable: true };
        let (least, limit) = (self.slots[index].1, plan.capabilities().max_binding_bytes);
        if region.len() < least {
            return refuse(ArgumentProblem::Size { expected: least, given: region.len() });
        }
        if region.len() > limit {
            return refuse(ArgumentProblem::TooLarge { bytes: region.len(), limit });
        }
        let writers = (0..self.slots.len()).filter(|&other| other != index && writes(other));
        let writers = writers.filter_map(|other| Some((other, launch.arguments[other].1.as_ref()?)));
        if let Some((other, _)) = writers.clone().find(|(_, other)| writes(index) && other.overlaps(region)) {
            return refuse(ArgumentProblem::Aliased { other });
        }
        let read_beside_a_write = !writes(index) && writers.clone().any(|(_, other)| other.same_allocation(region));
        let aligned = region.offset().is_multiple_of(plan.capabilities().binding_alignment.into());
        if aligned && region.writable_words().is_some() && !read_beside_a_write {
            return Ok(region.clone());
        }
        let copy = plan.scratch(region.len().next_multiple_of(4))?;
        plan.clear(&copy.slice(copy.len() - 4..copy.len()))?;
        let copy = copy.slice(0..region.len());
        plan.copy(region, &copy)?;
        Ok(copy)
    }
}

impl Entry for EntryPoint {
    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn memory_bytes(&self) -> Result<(u64, u64)> {
        Ok((self.local_memory_bytes, 0))
    }

    fn launch(&self, plan: &mut Plan, launch: &Launch) -> Result<()> {
        let name = &self.signature.name;
        let refuse = |problem| Error::Grid { kernel: name.clone(), problem };
        let rules = GroupRules { required: self.signature.required_local_size, observed: true, may_overhang: true };
        let shape = launch.grid.shape(rules, plan.capabilities()).map_err(refuse)?;
        if shape.offset != [0; 3] {
            return Err(refuse(GridProblem::Offset));
        }
        check_local_memory(name, self.local_memory_bytes, launch.gpu)?;
        if shape.global.contains(&0) {
            return Ok(());
        }

        let pipeline = self.pipeline.get(&(), || self.compile(launch.gpu))?;
        let mut dispatch =
            Dispatch { pipeline, bindings: Default::default(), words: Default::default(), groups: shape.groups() };
        let mut copied_back = Vec::new();
        for (index, (value, region)) in launch.arguments.iter().enumerate() {
            match (self.slots.get(index).map(|(slot, _)| slot.kind), value, region) {
                (Some(SlotKind::Storage { writable }), _, Some(region)) => {
                    let bound = self.bindable(plan, launch, index, region)?;
                    if writable && !bound.same_allocation(region) {
                        copied_back.push((bound.clone(), region));
                    }
                    dispatch.bindings.push((bound, if writable { Access::ReadWrite } else { Access::Read }));
                }
                (Some(_), Value::Bytes(bytes), _) => {
                    dispatch.bindings.push((plan.constant(bytes[..].into())?, Access::Read))
                }
                (None, Value::Bytes(bytes), _) => {
                    dispatch.words.extend((0..self.immediate_words as usize).map(|word| word_of(bytes, word)));
                }
                _ => {
                    let problem = ArgumentProblem::Type { expected: "a buffer".to_owned(), given: "null".to_owned() };
                    return Err(argument_error(&self.signature, index, problem));
                }
            }
        }
        plan.push(Step::Dispatch(dispatch))?;
        copied_back.into_iter().try_for_each(|(copy, region)| plan.copy(&copy, region))
    }
}

/// A runtime-sized array counts as one element here.
fn data_type(module: &naga::Module, ty: naga::Handle<naga::Type>) -> DataType {
    let inner = &module.types[ty].inner;
    let lane = if let TypeInner::Atomic(scalar) = inner { Some(*scalar) } else { inner.scalar() };
    let scalar = lane.and_then(|lane| match (lane.kind, lane.width) {
        (ScalarKind::Float, 2) => Some(Scalar::F16),
        (ScalarKind::Float, 4) => Some(Scalar::F32),
        (ScalarKind::Float, 8) => Some(Scalar::F64),
        (ScalarKind::Sint, 2) => Some(Scalar::I16),
        (ScalarKind::Sint, 4) => Some(Scalar::I32),
        (ScalarKind::Sint, 8) => Some(Scalar::I64),
        (ScalarKind::Uint, 2) => Some(Scalar::U16),
        (ScalarKind::Uint, 4) => Some(Scalar::U32),
        (ScalarKind::Uint, 8) => Some(Scalar::U64),
        _ => None,
    });
    DataType { bytes: inner.size(module.to_ctx()), scalar }
}

fn element_type(module: &naga::Module, ty: naga::Handle<naga::Type>) -> DataType {
    match module.types[ty].inner {
        TypeInner::Array { base, stride, size: ArraySize::Dynamic | ArraySize::Constant(_) } => {
            DataType { bytes: stride, ..data_type(module, base) }
        }
        // A struct may end in an array of any length, so its size says nothing of a buffer's.
        TypeInner::Struct { .. } => DataType { bytes: 1, scalar: None },
        _ => data_type(module, ty),
    }
}
