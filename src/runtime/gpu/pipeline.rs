//! Compiling WGSL to a pipeline, and what a dispatch of it must look like.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use wgcl_translate::layout::Word;
use wgcl_translate::{Capabilities, Layout};

use super::pace::Pace;
use super::storage::unique_id;
use super::{Gpu, panic_message};
use crate::runtime::command::Dispatch;
use crate::runtime::memory::ALLOCATION_UNIT;
use crate::runtime::trusted::{self, Trust};
use crate::runtime::{exit, platform};
use crate::{Error, GridProblem, Result};

/// One buffer binding of a pipeline.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::runtime) struct Slot {
    pub group: u32,
    pub binding: u32,
    pub kind: SlotKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(in crate::runtime) enum SlotKind {
    Storage {
        writable: bool,
    },
    Uniform,
    /// The dispatch's words, where they do not fit the immediates. It is the last slot, and takes no region.
    Words,
}

pub(in crate::runtime) struct PipelineSource<'a> {
    pub label: &'a str,
    pub wgsl: &'a str,
    pub entry_point: Option<&'a str>,
    pub overrides: &'a [(&'a str, f64)],
    /// In order of group.
    pub slots: Vec<Slot>,
    pub words: Vec<Word>,
    /// Bindings end on a multiple of this many bytes.
    pub binding_unit: u64,
    pub trust: Trust,
}

impl<'a> PipelineSource<'a> {
    /// WGSL that was generated against `layout`.
    pub fn generated(label: &'a str, wgsl: &'a str, layout: &Layout, trust: Trust) -> Self {
        let storage = layout.bindings().iter().map(|binding| SlotKind::Storage { writable: binding.writable });
        let kinds = storage.chain(layout.words_in_uniform().then_some(SlotKind::Words));
        let slots = (0..).zip(kinds).map(|(binding, kind)| Slot { group: 0, binding, kind }).collect();
        let words = layout.words().collect();
        Self { label, wgsl, entry_point: None, overrides: &[], slots, words, binding_unit: ALLOCATION_UNIT, trust }
    }
}

pub(in crate::runtime) struct Pipeline {
    pub(super) raw: wgpu::ComputePipeline,
    /// Each group's layout, with a number that identifies it.
    pub(super) groups: Vec<(u64, wgpu::BindGroupLayout)>,
    pub(super) slots: Vec<Slot>,
    pub(super) binding_unit: u64,
    /// For each axis, which word holds the id of a dispatch's first group.
    pub(super) group_base: [Option<usize>; 3],
    word_count: usize,
    /// The kernel can tell a piece of a grid from the whole.
    splittable: bool,
    /// For a user's kernel. wgcl's own are planned to be short.
    pub(super) pace: Option<Arc<Pace>>,
}

impl Drop for Pipeline {
    fn drop(&mut self) {
        exit::retains(&self.raw);
    }
}

impl Pipeline {
    pub fn word_count(&self) -> usize {
        self.word_count
    }

    /// Refuses what wgpu would, at a point where that loses nothing.
    pub fn check(&self, kernel: &str, dispatch: &Dispatch, can: &Capabilities) -> Result<()> {
        for (region, _) in &dispatch.bindings {
            let bytes = region.len() + region.offset() % u64::from(can.binding_alignment);
            if bytes > can.max_binding_bytes {
                let what = format!("an operand of {kernel}");
                return Err(Error::TooLarge { what, bytes: bytes.into(), limit: can.max_binding_bytes });
            }
        }
        match dispatch.groups.iter().position(|&count| count > can.max_groups_per_axis) {
            Some(axis) if !self.splittable => {
                let (end, limit) = (dispatch.groups[axis].into(), can.max_groups_per_axis.into());
                Err(Error::Grid { kernel: kernel.to_owned(), problem: GridProblem::GroupCount { axis, end, limit } })
            }
            _ => Ok(()),
        }
    }

    /// Declares a user's kernel that must run its grid whole.
    pub fn paced(mut self) -> Self {
        self.pace = Some(Arc::new(Pace::new(u64::MAX)));
        self
    }

    /// Declares a user's kernel that uses its group's id along an axis only through that axis's `GroupBase` word.
    #[cfg(feature = "opencl-c")]
    pub fn paced_in_pieces(mut self, device: &crate::Device, local_size: [u32; 3]) -> Self {
        // A piece fills the device, so groups that count on running at once still do.
        const RESIDENT_ITEMS_PER_UNIT: u32 = 2048;
        let groups = device.compute_units() * RESIDENT_ITEMS_PER_UNIT / local_size.iter().product::<u32>();
        self.pace = Some(Arc::new(Pace::new(groups.into())));
        self.splittable = true;
        self
    }
}

impl Gpu {
    pub fn compile(&self, source: &PipelineSource) -> Result<Pipeline> {
        let bindings = source.slots.iter().filter(|slot| matches!(slot.kind, SlotKind::Storage { .. })).count() as u64;
        let groups = source.slots.last().map_or(0, |slot| u64::from(slot.group) + 1);
        for (what, needed, limit) in [
            ("buffer bindings", bindings, self.device.capabilities().max_bindings.into()),
            ("bind groups", groups, self.raw.limits().max_bind_groups.into()),
        ] {
            if needed > limit {
                return Err(Error::KernelLimit { kernel: source.label.to_owned(), what, needed, limit });
            }
        }
        dump(source);
        let what = || format!("the kernel {}", source.label);
        let compiled = on_large_stack(source.wgsl, || self.guarded(what, || self.create_pipeline(source)));
        compiled.unwrap_or_else(|reason| Err(Error::Driver { what: what(), reason }))
    }

    fn create_pipeline(&self, source: &PipelineSource) -> Pipeline {
        let PipelineSource { label, slots, words, .. } = source;
        let group_count = slots.last().map_or(0, |slot| slot.group + 1);
        let groups: Vec<_> = (0..group_count).map(|group| (unique_id(), self.group_layout(slots, group))).collect();
        let in_uniform = slots.last().is_some_and(|slot| slot.kind == SlotKind::Words);
        let layout = self.raw.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            label: None,
            bind_group_layouts: &groups.iter().map(|(_, layout)| Some(layout)).collect::<Vec<_>>(),
            immediate_size: if in_uniform { 0 } else { 4 * words.len() as u32 },
        });
        let module = trusted::shader_module(&self.raw, label, source.wgsl, source.trust);
        let raw = self.through_disk_cache(source, |cache| {
            self.raw.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
                label: Some(label),
                layout: Some(&layout),
                module: &module,
                entry_point: source.entry_point,
                compilation_options: wgpu::PipelineCompilationOptions {
                    constants: source.overrides,
                    zero_initialize_workgroup_memory: source.trust == Trust::None,
                },
                cache,
            })
        });
        let group_base = [0, 1, 2].map(|axis| words.iter().position(|&word| word == Word::GroupBase(axis)));
        Pipeline {
            raw,
            groups,
            slots: slots.clone(),
            binding_unit: source.binding_unit,
            group_base,
            word_count: words.len(),
            pace: None,
            splittable: group_base.iter().all(Option::is_some),
        }
    }

    fn group_layout(&self, slots: &[Slot], group: u32) -> wgpu::BindGroupLayout {
        let entries = slots.iter().filter(|slot| slot.group == group).map(|slot| wgpu::BindGroupLayoutEntry {
            binding: slot.binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty: wgpu::BindingType::Buffer {
                ty: match slot.kind {
                    SlotKind::Storage { writable } => wgpu::BufferBindingType::Storage { read_only: !writable },
                    SlotKind::Uniform | SlotKind::Words => wgpu::BufferBindingType::Uniform,
                },
                has_dynamic_offset: slot.kind == SlotKind::Words,
                min_binding_size: None,
            },
            count: None,
        });
        let entries: Vec<_> = entries.collect();
        self.raw.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label: None, entries: &entries })
    }
}

/// Runs naga on a thread whose stack suits `wgsl`: it recurses once for each term of an expression, and a stack
/// overflow cannot be caught. An error is the message of a panic.
pub(in crate::runtime) fn on_large_stack<T: Send>(wgsl: &str, compile: impl FnOnce() -> T + Send) -> Result<T, String> {
    let longest_statement = wgsl.split(';').map(str::len).max().unwrap_or(0);
    let builder = std::thread::Builder::new().name("wgcl compiler".to_owned());
    let builder = builder.stack_size((32 << 20) + 4096 * longest_statement.min(1 << 18));
    std::thread::scope(|scope| {
        let thread = builder.spawn_scoped(scope, compile).map_err(|error| error.to_string())?;
        thread.join().map_err(|panic| panic_message(&*panic))
    })
}

/// Saves the WGSL in the folder that `WGCL_DUMP` names, if it is set.
fn dump(source: &PipelineSource) {
    let Some(folder) = platform::setting("WGCL_DUMP") else { return };
    let name: String = source.label.chars().take_while(|c| c.is_ascii_alphanumeric() || *c == '_').take(64).collect();
    let mut hasher = DefaultHasher::new();
    source.wgsl.hash(&mut hasher);
    let path = std::path::Path::new(&folder).join(format!("{name}-{:016x}.wgsl", hasher.finish()));
    if let Err(error) = std::fs::create_dir_all(&folder).and_then(|()| std::fs::write(&path, source.wgsl)) {
        log::warn!("WGCL_DUMP: cannot write {}: {error}", path.display());
    }
}
