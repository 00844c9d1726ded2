//! Kernels in OpenCL C: building them, and specialising them for each launch.

use std::io::Write;
use std::sync::Arc;

use parking_lot::Mutex;
use wgcl_translate::layout::{REPORT_HEADER_BYTES, Source, Word};
use wgcl_translate::signature::Access;
use wgcl_translate::variant::{ArgumentShape, Offset, Placement, Usage};
use wgcl_translate::{Diagnostics, Layout, Object, Options, ReportFormat, Signature, Variant};

use super::roots::Roots;
use super::{Build, Entry, Launch, ProgramKind, Unit, check_local_memory, probe};
use crate::runtime::argument::Value;
use crate::runtime::cache::Cache;
use crate::runtime::command::{Dispatch, HostSink, Step};
use crate::runtime::gpu::{Gpu, Pipeline, PipelineSource};
use crate::runtime::grid::{GroupRules, Shape};
use crate::runtime::kernel::argument_error;
use crate::runtime::plan::word_of;
use crate::runtime::rect::Block;
use crate::runtime::trusted::Trust;
use crate::runtime::{Context, Device, Plan, Region, platform};
use crate::{ArgumentProblem, Error, Result};

/// Local arguments grow to a multiple of this where there is room, so that nearby sizes share a pipeline.
const LOCAL_ROUNDING: u64 = 256;

impl Device {
    /// The OpenCL extensions that its kernels may use. `WGCL_FP64=off` hides `cl_khr_fp64`.
    pub fn extensions(&self) -> Vec<&'static str> {
        without_hidden(wgcl_translate::extensions(self.capabilities()))
    }

    /// The optional features of OpenCL C 3.0 that its kernels may use.
    pub fn opencl_c_features(&self) -> Vec<&'static str> {
        without_hidden(wgcl_translate::opencl_c_features(self.capabilities()))
    }
}

fn fp64_is_hidden() -> bool {
    platform::setting("WGCL_FP64").is_some_and(|setting| setting == "off")
}

fn without_hidden(mut names: Vec<&'static str>) -> Vec<&'static str> {
    if fp64_is_hidden() {
        names.retain(|name| !name.ends_with("_fp64"));
    }
    names
}

pub(super) fn parse_options(text: &str) -> Result<Options> {
    let options = Options::parse(text).map_err(|error| Error::Options { reason: error.to_string() })?;
    Ok(if fp64_is_hidden() { options.without_fp64() } else { options })
}

fn build_error(diagnostics: Diagnostics) -> Error {
    Error::Build { log: diagnostics.to_string() }
}

/// Compiles the units for one device, adding to each the files that it included.
pub(super) fn build(context: &Context, position: usize, units: &mut [Unit], kind: ProgramKind) -> Result<Build> {
    let capabilities = &probe::findings(&context.devices()[position])?.capabilities;
    let compile = |unit: &mut Unit| {
        let headers: Vec<_> = unit.headers.iter().map(|(name, text)| wgcl_translate::Source::new(name, text)).collect();
        let (source, options) = (wgcl_translate::Source::new(&unit.name, &unit.source), parse_options(&unit.options)?);
        let object = wgcl_translate::compile(&source, &headers, &options, capabilities).map_err(build_error)?;
        unit.headers.extend(object.included().iter().map(|file| (file.name.clone(), file.text.clone())));
        Ok(object)
    };
    link(units.iter_mut().map(compile).collect::<Result<_>>()?, kind, |log| Error::Build { log })
}

pub(super) fn link(objects: Vec<Object>, kind: ProgramKind, failure: fn(String) -> Error) -> Result<Build> {
    if kind != ProgramKind::Executable {
        return Ok(Build { log: objects.iter().map(Object::log).collect(), objects, entries: Vec::new() });
    }
    let program = wgcl_translate::link(&objects).map_err(|diagnostics| failure(diagnostics.to_string()))?;
    let entry = |index| Arc::new(Translated { program: program.clone(), index, variants: Cache::default() }) as _;
    let entries = (0..program.signatures().len()).map(entry).collect();
    Ok(Build { log: program.log().to_owned(), objects: Vec::new(), entries })
}

struct Translated {
    program: wgcl_translate::Program,
    index: usize,
    variants: Cache,
}

/// One variant, ready to run.
struct Compiled {
    pipeline: Arc<Pipeline>,
    layout: Layout,
    constants: Arc<[u8]>,
    report: ReportFormat,
}

impl Entry for Translated {
    fn signature(&self) -> &Signature {
        &self.program.signatures()[self.index]
    }

    fn memory_bytes(&self) -> Result<(u64, u64)> {
        self.usage().map(|usage| (usage.local_memory_bytes.into(), usage.private_memory_bytes.into()))
    }

    fn launch(&self, plan: &mut Plan, launch: &Launch) -> Result<()> {
        let (signature, usage, can) = (self.signature(), self.usage()?, plan.capabilities());
        let rules = GroupRules {
            required: signature.required_local_size,
            observed: usage.observes_groups,
            may_overhang: false,
        };
        let shape =
            launch.grid.shape(rules, can).map_err(|problem| Error::Grid { kernel: signature.name.clone(), problem })?;

        let memory =
            || launch.arguments.iter().zip(&usage.access).map(|((_, region), access)| (region.as_ref(), *access));
        let roots = Roots::new(memory());
        let alignment = u64::from(can.binding_alignment);
        let offset_in_root = |index: usize| {
            let (region, root) = launch.arguments[index].1.as_ref().zip(roots.of_argument[index])?;
            Some(region.offset() - roots.roots[root].0.offset() / alignment * alignment)
        };
        for (index, (region, access)) in memory().enumerate() {
            let Some((region, access)) = region.zip(access) else { continue };
            plan.check(region, access)?;
            let (bytes, limit) = (offset_in_root(index).unwrap_or(0) + region.len(), can.max_binding_bytes);
            if bytes > limit {
                return Err(argument_error(signature, index, ArgumentProblem::TooLarge { bytes, limit }));
            }
        }

        let local_unit = self.local_unit(launch, usage)?;
        let shape_of = |(index, (value, _)): (usize, &(&Value, _))| {
            let root = roots.of_argument[index].unwrap_or(0) as u32;
            let placement = Placement { root, offset: Offset::of(offset_in_root(index).unwrap_or(0)) };
            match value {
                Value::Bytes(_) => ArgumentShape::Value,
                Value::Null => ArgumentShape::Null,
                Value::Buffer(_) => ArgumentShape::Buffer(placement),
                Value::Local(bytes) => ArgumentShape::Local(bytes.next_multiple_of(local_unit) as u32),
                Value::Image(_, description) => ArgumentShape::Image(placement, description.format),
                Value::Sampler(sampler) => ArgumentShape::Sampler(*sampler),
            }
        };
        let variant = Variant {
            local_size: shape.local,
            ragged: shape.ragged,
            offset: shape.offset != [0; 3],
            arguments: launch.arguments.iter().enumerate().map(shape_of).collect(),
            writable_roots: roots.writable(),
        };
        if shape.global.contains(&0) {
            return Ok(());
        }
        let compiled = self.variants.get(&variant, || self.compile(launch.gpu, &variant))?;

        let argument_word = |index: usize, word: usize| match launch.arguments[index].0 {
            Value::Bytes(bytes) => word_of(bytes, word),
            Value::Image(_, image) if word > 0 => {
                let [width, height, depth] = image.size;
                [width, height, depth, image.row_pitch, image.slice_pitch][word - 1] as u32
            }
            _ => offset_in_root(index).unwrap_or(0) as u32,
        };
        self.dispatch(plan, &compiled, &shape, &roots, argument_word)
    }
}

impl Translated {
    fn usage(&self) -> Result<&Usage> {
        self.program.usage(self.index).map_err(build_error)
    }

    /// Checks that the local memory fits, and returns the multiple to which local arguments can be rounded.
    fn local_unit(&self, launch: &Launch, usage: &Usage) -> Result<u64> {
        let total = |unit: u64| {
            let sizes =
                launch.arguments.iter().map(|(value, _)| if let Value::Local(bytes) = value { *bytes } else { 0 });
            sizes
                .map(|bytes| bytes.div_ceil(unit).saturating_mul(unit))
                .fold(usage.local_memory_bytes.into(), u64::saturating_add)
        };
        let fits = |unit| check_local_memory(&self.signature().name, total(unit), launch.gpu).map(|()| unit);
        fits(LOCAL_ROUNDING).or_else(|_| fits(1))
    }

    fn compile(&self, gpu: &Gpu, variant: &Variant) -> Result<Compiled> {
        let translation = self.program.translate(self.index, variant).map_err(build_error)?;
        let source = PipelineSource::generated(
            &self.signature().name,
            &translation.wgsl,
            &translation.layout,
            Trust::Translated,
        );
        let pipeline = Arc::new(gpu.compile(&source)?.paced_in_pieces(gpu.device(), variant.local_size));
        let mut constants = translation.constants;
        constants.resize(constants.len().max(1).next_multiple_of(16), 0);
        Ok(Compiled { pipeline, layout: translation.layout, constants: constants.into(), report: translation.report })
    }

    fn dispatch(
        &self,
        plan: &mut Plan,
        compiled: &Arc<Compiled>,
        shape: &Shape,
        roots: &Roots,
        argument_word: impl Fn(usize, usize) -> u32,
    ) -> Result<()> {
        let groups = shape.groups();
        let words = compiled.layout.words().map(|word| match word {
            Word::GroupBase(_) | Word::Zero => 0,
            Word::GroupCount(axis) => groups[usize::from(axis)],
            Word::GlobalSize(axis) => shape.global[usize::from(axis)],
            Word::GlobalOffset(axis) => shape.offset[usize::from(axis)],
            Word::Dimensions => shape.dimensions,
            Word::Argument { index, word } => argument_word(index as usize, word as usize),
        });
        let mut dispatch = Dispatch {
            pipeline: compiled.pipeline.clone(),
            bindings: Default::default(),
            words: words.collect(),
            groups,
        };

        let (mut constants, mut report) = (None::<Region>, None);
        for binding in compiled.layout.bindings() {
            dispatch.bindings.push(match (binding.source, &constants) {
                (Source::Root(root), _) => {
                    let (region, access) = &roots.roots[root as usize];
                    (region.clone(), access.unwrap_or(Access::Read))
                }
                (Source::Constants, Some(region)) => (region.clone(), Access::Read),
                (Source::Constants, None) => {
                    (constants.insert(plan.constant(compiled.constants.clone())?).clone(), Access::Read)
                }
                (Source::Report, _) => {
                    let region = plan.scratch(compiled.report.bytes().into())?;
                    plan.push(Step::Clear(region.slice(0..REPORT_HEADER_BYTES.into())))?;
                    (report.insert(region).clone(), Access::ReadWrite)
                }
            });
        }
        plan.push(Step::Dispatch(dispatch))?;
        report.map_or(Ok(()), |region| self.collect_report(plan, compiled.clone(), &region))
    }

    /// Reads the report after the launch, prints what the kernel printed, and fails the command on a fault.
    fn collect_report(&self, plan: &mut Plan, compiled: Arc<Compiled>, region: &Region) -> Result<()> {
        let block = Block::linear(region.len() as usize);
        let bytes = Arc::new(Mutex::new(vec![0u8; block.volume()]));
        plan.download(region, block, &(bytes.clone() as HostSink), block)?;
        let kernel = self.signature().name.clone();
        plan.work.epilogue = Some(Box::new(move || {
            let report = compiled.report.decode(&bytes.lock());
            if !report.printed.is_empty() {
                let mut stdout = std::io::stdout().lock();
                // As with C's printf, a closed stream loses the text and fails nothing.
                let _ = stdout.write_all(&report.printed).and_then(|()| stdout.flush());
            }
            report.fault.map_or(Ok(()), |reason| Err(Error::KernelFault { kernel, reason }))
        }));
        Ok(())
    }
}
