//! Building a command step by step, and the dispatch of wgcl's own kernels.

use std::fmt::Debug;
use std::hash::Hash;

use smallvec::SmallVec;
use wgcl_translate::layout::{Binding, Source, Word};
use wgcl_translate::signature::Access;
use wgcl_translate::{Capabilities, Layout};

use super::command::{Dispatch, Step, Work};
use super::gpu::PipelineSource;
use super::memory::Memory;
use super::queue::Fence;
use super::trusted::Trust;
use super::{Device, Event, Queue, Region};
use crate::{Error, Result};

/// One variant of one of wgcl's own kernels. The value is the key under which its pipeline is cached.
///
/// These kernels run without bounds checks, loop bounds or zeroed workgroup memory.
pub(crate) trait Shader: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// WGSL with one entry point. The runtime appends the declarations of the [`Arguments`] and, if the source calls
    /// it, `fn group_id(workgroup_id: vec3<u32>) -> vec3<u32>`, which a grid of over 65,535 groups along an axis needs.
    fn source(&self, capabilities: &Capabilities) -> Result<String>;
}

/// The operands and scalars of one dispatch. Their names, types and order must follow from the [`Shader`].
#[derive(Default)]
pub(crate) struct Arguments {
    operands: SmallVec<(Region, Access), 8>,
    /// The name and the element type of each operand.
    declarations: SmallVec<(&'static str, &'static str), 8>,
    words: SmallVec<u32, 32>,
    /// The name of each scalar and, if its words are numbered, how many there are.
    scalars: SmallVec<(&'static str, Option<u8>), 32>,
}

impl Arguments {
    pub fn new() -> Self {
        Self::default()
    }

    /// Declares `name: array<element>`, and `args.{name}_offset`: the region's first byte within that array.
    pub fn read(&mut self, name: &'static str, element: &'static str, region: &Region) {
        self.operand(name, element, region, Access::Read);
    }

    /// As [`read`](Self::read), for an operand that is also written.
    pub fn write(&mut self, name: &'static str, element: &'static str, region: &Region) {
        self.operand(name, element, region, Access::ReadWrite);
    }

    pub fn operand(&mut self, name: &'static str, element: &'static str, region: &Region, access: Access) {
        self.operands.push((region.clone(), access));
        self.declarations.push((name, element));
    }

    /// Declares `args.{name}: u32`.
    pub fn word(&mut self, name: &'static str, value: u32) {
        self.words.push(value);
        self.scalars.push((name, None));
    }

    /// Declares `args.{name}_0`, `args.{name}_1` and so on: the bytes as `u32`s, padded with zeros.
    pub fn bytes(&mut self, name: &'static str, bytes: &[u8]) {
        let count = bytes.len().div_ceil(4);
        self.words.extend((0..count).map(|word| word_of(bytes, word)));
        self.scalars.push((name, Some(count as u8)));
    }

    /// A bit for each operand, set if some operand writes to its allocation: wgpu wants all of those `read_write`.
    fn writable(&self) -> u32 {
        let written =
            |region| self.operands.iter().any(|(other, access)| access.writes() && other.same_allocation(region));
        self.operands.iter().enumerate().map(|(bit, (region, _))| u32::from(written(region)) << bit).sum()
    }

    /// The layout of the scalars' words followed by the operands' offsets.
    fn layout(&self, capabilities: &Capabilities, writable: u32) -> Layout {
        let mut layout = Layout::new(capabilities);
        let scalars = self.scalars.iter().flat_map(|&(name, count)| match count {
            Some(count) => (0..count).map(|word| format!("{name}_{word}")).collect(),
            None => vec![name.to_owned()],
        });
        let offsets = self.declarations.iter().map(|(name, _)| format!("{name}_offset"));
        for (index, name) in (0..).zip(scalars.chain(offsets)) {
            layout.word(Word::Argument { index, word: 0 }, &name);
        }
        for (root, &(name, element)) in (0..).zip(&self.declarations) {
            let (source, writable) = (Source::Root(root), writable >> root & 1 == 1);
            layout.bind(Binding { name: name.to_owned(), element: element.to_owned(), source, writable });
        }
        layout
    }
}

/// One little-endian word of `bytes`, which are taken to be followed by zeros.
pub(super) fn word_of(bytes: &[u8], word: usize) -> u32 {
    bytes.iter().skip(4 * word).take(4).rev().fold(0, |high, &byte| high << 8 | u32::from(byte))
}

/// A command under construction. Its steps run in order, each seeing what the earlier ones wrote.
/// Nothing happens unless it is submitted.
pub(crate) struct Plan<'a> {
    queue: &'a Queue,
    name: &'a str,
    pub(super) work: Work,
    pub(super) inline_bytes: usize,
}

impl<'a> Plan<'a> {
    pub(super) fn new(queue: &'a Queue, name: &'a str) -> Self {
        Self { queue, name, work: Work::default(), inline_bytes: 0 }
    }

    pub fn device(&self) -> &'a Device {
        self.queue.device()
    }

    pub fn capabilities(&self) -> &'a Capabilities {
        self.device().capabilities()
    }

    /// Pooled device memory with stale contents, for this plan alone.
    pub fn scratch(&mut self, bytes: u64) -> Result<Region> {
        self.work.scratch.push(0);
        self.enlarge(&Region::scratch(self.work.scratch.len() - 1, 0), bytes)
    }

    /// The same [`scratch`](Self::scratch) memory, now of at least `bytes` bytes.
    pub fn enlarge(&mut self, scratch: &Region, bytes: u64) -> Result<Region> {
        let limit = self.capabilities().max_buffer_bytes;
        if bytes > limit {
            return Err(Error::TooLarge { what: format!("{}'s workspace", self.name), bytes: bytes.into(), limit });
        }
        let Memory::Scratch(slot) = scratch.memory else { unreachable!("only scratch memory is enlarged") };
        self.work.scratch[slot] = self.work.scratch[slot].max(bytes);
        Ok(Region::scratch(slot, self.work.scratch[slot]))
    }

    /// Runs one of wgcl's own kernels, compiling it first if this device has not yet.
    pub fn dispatch<S: Shader>(&mut self, shader: &S, groups: [u32; 3], arguments: &Arguments) -> Result<()> {
        if groups.contains(&0) {
            return Ok(());
        }
        let (gpu, capabilities, writable) = (self.queue.gpu(), self.capabilities(), arguments.writable());
        let pipeline = gpu.pipelines().get(&(shader.clone(), writable), || {
            let mut layout = arguments.layout(capabilities, writable);
            let mut wgsl = shader.source(capabilities)?;
            if wgsl.contains("group_id(") {
                let [x, y, z] = [0, 1, 2].map(|axis| layout.group_id("id", axis));
                wgsl += &format!("\nfn group_id(id: vec3<u32>) -> vec3<u32> {{ return vec3({x}, {y}, {z}); }}");
            }
            wgsl += &format!("\n{}", layout.declarations());
            gpu.compile(&PipelineSource::generated(&format!("{shader:?}"), &wgsl, &layout, Trust::Full))
        })?;

        let alignment = u64::from(capabilities.binding_alignment);
        let mut words = arguments.words.clone();
        words.extend(arguments.operands.iter().map(|(region, _)| (region.offset() % alignment) as u32));
        words.resize(pipeline.word_count(), 0);
        self.push(Step::Dispatch(Dispatch {
            pipeline,
            bindings: arguments.operands.iter().cloned().collect(),
            words,
            groups,
        }))
    }

    /// Lets the device's watchdog see progress here, between two long dispatches.
    pub fn checkpoint(&mut self) {
        self.work.steps.push(Step::Checkpoint);
    }

    /// Adds a step, after the checks that every step needs to be valid for wgpu.
    pub(super) fn push(&mut self, step: Step) -> Result<()> {
        let mut outcome = Ok(());
        step.for_each_region(|region, access| {
            if let Err(error) = self.check(region, access) {
                outcome = Err(error);
            }
        });
        outcome?;
        if let Step::Dispatch(dispatch) = &step {
            dispatch.pipeline.check(self.name, dispatch, self.capabilities())?;
        }
        self.work.steps.push(step);
        Ok(())
    }

    pub(super) fn check(&self, region: &Region, access: Access) -> Result<()> {
        if region.allocation().is_some_and(|allocation| allocation.context != *self.queue.context()) {
            return Err(Error::WrongContext { what: "the buffer" });
        }
        if region.read_only && access.writes() { Err(Error::ReadOnly) } else { Ok(()) }
    }

    pub fn submit(self) -> Result<Event> {
        self.queue.enqueue(self.name, self.work, Fence::default())
    }
}
