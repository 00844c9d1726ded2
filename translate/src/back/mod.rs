//! From the IR to WGSL. docs/translator.md tells the whole story.
//!
//! [`Kernel::new`] does what holds for every launch: it inlines, optimises, and finds what the kernel accesses.
//! [`Kernel::translate`] builds one variant in, lowers what WGSL lacks, and prints.

mod arguments;
mod batch;
mod bounds;
mod delay;
mod divergence;
mod fences;
mod floats;
mod flow;
mod lavapipe;
mod legalise;
mod loops;
mod memory;
mod optimise;
mod prefetch;
mod printf;
mod provenance;
mod report;
mod rewrite;
mod specialise;
mod speculate;
mod sweep;
mod uniformity;
mod wgsl;
mod zeroing;

use std::sync::Arc;

use rustc_hash::FxHashSet;

use self::flow::Flow;
use self::memory::Memory;
use self::optimise::{Helpers, inline, optimise};
pub(crate) use self::provenance::makes_pointers_from_bits;
use self::provenance::{Object, Origins, provenance};
pub use self::report::{Report, ReportFormat};
use crate::diagnostics::Diagnostic;
use crate::ir::{Effect, Function, Global, Module, Op, Query, Root, RootId, Statement, Symbol};
use crate::signature::{Access, ParameterKind};
use crate::variant::{ArgumentShape, Usage};
use crate::{Capabilities, Layout, Signature, Variant};

/// The most branches that accesses may need in all, where their pointers can reach several objects.
const MAX_CHOICES: usize = 250_000;

/// One variant of a kernel, ready to become a pipeline.
///
/// It needs no loop bounding, division checks or zeroing of workgroup memory. It keeps its own variables' indices in
/// range, so it needs bounds checks only on a device that does not confine accesses to storage buffers by itself.
#[derive(Clone, Debug)]
pub struct Translation {
    /// A whole WGSL module with one entry point.
    pub wgsl: String,
    /// Its bindings and scalars.
    pub layout: Layout,
    /// The bytes to bind as [`Source::Constants`](crate::layout::Source::Constants).
    pub constants: Vec<u8>,
    /// How to read [`Source::Report`](crate::layout::Source::Report) after a launch.
    pub report: ReportFormat,
}

/// A kernel, inlined and optimised.
#[derive(Debug)]
pub(crate) struct Kernel {
    module: Arc<Module>,
    signature: Signature,
    capabilities: Capabilities,
    function: Function,
    helpers: Helpers,
    origins: Flow<Origins>,
    usage: Usage,
    uses_subgroups: bool,
}

impl Kernel {
    /// Prepares the kernel whose entry is `entry`, or refuses it.
    pub fn new(
        module: Arc<Module>,
        entry: &Function,
        signature: &Signature,
        capabilities: &Capabilities,
    ) -> Result<Self, Diagnostic> {
        let (function, helpers) = inline(&arguments::receive_values(entry, signature), &module)?;
        let object_of = |root: RootId| match function.root(root) {
            &Root::Argument(index) => match signature.parameters[index as usize].kind {
                ParameterKind::Local(_) => Object::Local(root),
                _ => Object::Buffer(index),
            },
            _ => own_object(&module, &function, root),
        };
        let origins = provenance(&function, object_of)?;
        let usage = Usage {
            access: vec![None; signature.parameters.len()],
            observes_groups: false,
            local_memory_bytes: 0,
            private_memory_bytes: 0,
        };
        let (signature, capabilities) = (signature.clone(), capabilities.clone());
        let mut kernel =
            Self { module, signature, capabilities, function, helpers, origins, usage, uses_subgroups: false };
        kernel.survey()?;
        Ok(kernel)
    }

    pub fn usage(&self) -> &Usage {
        &self.usage
    }

    /// The WGSL for one variant, or the limit of the device that it passes.
    pub fn translate(&self, variant: &Variant) -> Result<Translation, Diagnostic> {
        self.check(variant)?;
        // WGSL numbers subgroups only in workgroups of one dimension.
        let workgroup =
            if self.uses_subgroups { [variant.local_size.iter().product(), 1, 1] } else { variant.local_size };
        let entry = optimise(specialise::specialise(&self.function, &self.origins, variant, workgroup), &self.module);
        let Capabilities { needs_uniform_barriers, fxc, .. } = self.capabilities;
        let entry = if needs_uniform_barriers { uniformity::align_barriers(entry, &self.module, fxc) } else { entry };
        let mut memory = Memory::new(self, variant);
        let mut lower = |function: &Function| -> Result<Function, Diagnostic> {
            let function = fences::order(memory.lower(function)?, &mut memory.arrays);
            let function = speculate::speculate_loads(function, &memory.arrays);
            let function = zeroing::clear_local_memory(function, &memory.arrays, workgroup);
            let function = prefetch::prefetch_tiles(function, &memory.arrays);
            let function = batch::batch(function, &memory.arrays, &self.module);
            let function = delay::delay_stores(function, &memory.arrays);
            let function = loops::guard(function, &memory.arrays);
            let function = floats::protect(&function, &self.module, &self.capabilities);
            let function = bounds::clamp_indices(legalise::legalise(&function, &self.capabilities), &memory.arrays);
            Ok(if fxc { uniformity::hide_races(&function, &mut memory.arrays, workgroup) } else { function })
        };
        let entry = lower(&entry)?;
        let mut helpers = Vec::new();
        let (mut pending, mut seen) = (self.helpers_of(&entry), FxHashSet::default());
        while let Some(symbol) = pending.pop() {
            if seen.insert(symbol.clone()) {
                let helper = lower(&self.helpers[&symbol])?;
                pending.extend(self.helpers_of(&helper));
                helpers.push((symbol, helper));
            }
        }
        let cap = self.capabilities.loop_iteration_cap.filter(|&cap| lavapipe::may_reach(cap, &entry, &helpers));
        let mut shader = wgsl::Shader { entry, helpers, workgroup, probes_loop_cap: cap.is_some() };
        if self.capabilities.loop_iteration_cap.is_some() {
            for function in shader.helpers.iter_mut().map(|(_, helper)| helper).chain([&mut shader.entry]) {
                *function = lavapipe::harden(function);
            }
        }
        let (wgsl, layout) = wgsl::print(shader, &memory.arrays, &self.signature, &self.capabilities)?;
        let report = ReportFormat::new(memory.prints, &memory.tables.bytes, cap);
        Ok(Translation { wgsl, layout, constants: memory.tables.bytes, report })
    }

    /// The helpers that `function` calls.
    fn helpers_of(&self, function: &Function) -> Vec<Symbol> {
        function.body.calls().into_iter().filter(|&symbol| self.helpers.contains_key(symbol)).cloned().collect()
    }

    /// Refuses a variant that is not one of this kernel's.
    fn check(&self, variant: &Variant) -> Result<(), Diagnostic> {
        let has_root = |root: u32| (root as usize) < variant.writable_roots.len();
        let fits = |(shape, parameter): (&ArgumentShape, &crate::signature::Parameter)| match (shape, parameter.kind) {
            (ArgumentShape::Buffer(placement), ParameterKind::Buffer { .. })
            | (ArgumentShape::Image(placement, _), ParameterKind::Image { .. }) => has_root(placement.root),
            (ArgumentShape::Value, ParameterKind::Value(_))
            | (ArgumentShape::Null, ParameterKind::Buffer { .. })
            | (ArgumentShape::Local(_), ParameterKind::Local(_))
            | (ArgumentShape::Sampler(_), ParameterKind::Sampler) => true,
            _ => false,
        };
        let (Signature { name, parameters, .. }, most) = (&self.signature, self.capabilities.max_group_size);
        let group = variant.local_size.iter().fold(1, |product: u32, &size| product.saturating_mul(size));
        let problem =
            if variant.arguments.len() != parameters.len() || !variant.arguments.iter().zip(parameters).all(fits) {
                format!("the variant's arguments do not match the parameters of `{name}`")
            } else if !(1..=most).contains(&group) {
                format!("a group of `{name}` has {group} work-items, but the device allows from 1 to {most}")
            } else {
                return Ok(());
            };
        Err(Diagnostic::error(self.function.span, problem))
    }

    /// Fills in what the kernel uses.
    fn survey(&mut self) -> Result<(), Diagnostic> {
        let (function, usage) = (&self.function, &mut self.usage);
        let (mut variables, mut chooses_image, mut choices) = (FxHashSet::default(), false, 0);
        function.body.walk(&mut |statement| match statement {
            Statement::Let(value) => match function.op(*value) {
                Some((
                    Op::Query(Query::GroupId(_) | Query::GroupCount(_) | Query::LocalId(_) | Query::LocalSize(_)),
                    _,
                )) => {
                    usage.observes_groups = true;
                }
                Some((Op::Query(Query::SubgroupId | Query::SubgroupLocalId | Query::SubgroupSize), _)) => {
                    self.uses_subgroups = true;
                }
                Some((Op::Image(_), &[image])) => chooses_image |= self.origins[image].objects.len() > 1,
                _ => {}
            },
            Statement::Action(action) => {
                let access = match action.effect {
                    Effect::Load(_) => Access::Read,
                    Effect::Store(_) => Access::Write,
                    Effect::Atomic(_) => Access::ReadWrite,
                    Effect::Barrier { .. } => return usage.observes_groups = true,
                    Effect::Subgroup(_) => return self.uses_subgroups = true,
                    _ => return,
                };
                let objects = &self.origins[action.operands[0]].objects;
                choices += objects.len().saturating_sub(1);
                for &object in objects {
                    if let Object::Buffer(index) = object {
                        let known = &mut usage.access[index as usize];
                        *known =
                            Some(if known.is_none_or(|known| known == access) { access } else { Access::ReadWrite });
                    } else {
                        variables.insert(object);
                    }
                }
            }
            Statement::Construct(_) => {}
        });
        for object in variables {
            let (total, root) = match object {
                Object::Local(root) => (&mut usage.local_memory_bytes, root),
                Object::Private(root) => (&mut usage.private_memory_bytes, root),
                _ => continue,
            };
            *total = total.saturating_add(declared_bytes(&self.module, function.root(root)));
            usage.observes_groups |= matches!(object, Object::Local(_));
        }
        usage.observes_groups |= self.uses_subgroups;
        let problem = if chooses_image {
            "an image cannot be chosen at run time".to_owned()
        } else if choices > MAX_CHOICES {
            format!("its pointers need {choices} choices between buffers or variables, but the limit is {MAX_CHOICES}")
        } else {
            return Ok(());
        };
        Err(Diagnostic::error(function.span, problem))
    }
}

/// The object of a root that is not an argument.
fn own_object(module: &Module, function: &Function, root: RootId) -> Object {
    match function.root(root) {
        Root::Global(symbol) if matches!(*module.globals[symbol], Global::Constant { .. }) => Object::Constants,
        Root::Global(_) | Root::Argument(_) | Root::Ballot => Object::Local(root),
        Root::Private { .. } | Root::Passed { .. } => Object::Private(root),
    }
}

/// The size of a private or local variable; 0 for any other root.
fn declared_bytes(module: &Module, root: &Root) -> u32 {
    match root {
        Root::Private { bytes, .. } => *bytes,
        Root::Passed { .. } => 8,
        Root::Ballot => 4,
        Root::Global(symbol) => match *module.globals[symbol] {
            Global::Local { bytes } => bytes,
            Global::Constant { .. } => 0,
        },
        Root::Argument(_) => 0,
    }
}
