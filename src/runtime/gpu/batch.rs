//! The open batch: what it holds, when it is full, and how a command's steps enter it.

use std::ops::Range;
use std::sync::Arc;

use super::dispatch::Inlined;
use super::timeline::Contents;
use super::timestamps::{Edge, Queries};
use super::{Gpu, STAGING_BYTES, Storage, pace, panic_message};
use crate::runtime::command::{Aftermath, Command, Step, Work};
use crate::runtime::memory::Memory;
use crate::runtime::{Region, Times};
use crate::{Error, Result};

/// A submit costs as much as seven dispatches, so a batch takes many; Metal allows only so many passes.
pub(super) const MAX_OPERATIONS: usize = 256;
/// About 50 µs of the lightest work on a large GPU: more than a submit costs, so a hungry device need not wait.
pub(super) const AMPLE_GROUPS: u64 = 16_384;
/// The memory that one group of such work moves.
pub(super) const LIGHT_GROUP_BYTES: u64 = 8 << 10;
/// Drivers time each submission, so one holds only so many large steps.
const MAX_GROUPS: u64 = 16 * AMPLE_GROUPS;

#[derive(Default)]
pub(super) struct Batch {
    /// How many batches have been sealed. The open one has the next serial number.
    pub sealed: u64,
    pub open: Recording,
    scratch: Vec<Option<Arc<Storage>>>,
    /// Receives each batch's inlined bytes just before the batch runs.
    pub inline_buffer: Option<Arc<Storage>>,
    pub queries: Option<Queries>,
    /// The addresses that unfinished downloads will write, each with its batch's serial number.
    pub arriving: Vec<(Range<usize>, u64)>,
}

#[derive(Default)]
pub(super) struct Recording {
    /// Declared first because a pass must end before its encoder.
    pass: Option<wgpu::ComputePass<'static>>,
    encoder: Option<wgpu::CommandEncoder>,
    pub inlined: Inlined,
    pub contents: Contents,
    operations: usize,
    pub groups: u64,
    /// What its looping groups amount to beyond their number. It hastens work to a hungry device, but fills no batch.
    pub looped_groups: u64,
    /// How long its users' kernels are expected to take.
    pub seconds: f64,
    pub staged_bytes: u64,
}

impl Recording {
    pub fn is_empty(&self) -> bool {
        self.operations == 0
    }

    fn is_ample(&self) -> bool {
        self.groups + self.looped_groups >= AMPLE_GROUPS
    }

    fn is_full(&self) -> bool {
        self.operations >= MAX_OPERATIONS
            || self.groups >= MAX_GROUPS
            || self.seconds >= pace::SUBMISSION_SECONDS
            || self.staged_bytes >= STAGING_BYTES as u64 / 2
    }

    /// The encoder, with no pass open.
    pub fn encoder(&mut self, device: &wgpu::Device) -> &mut wgpu::CommandEncoder {
        self.pass = None;
        self.encoder.get_or_insert_with(|| device.create_command_encoder(&Default::default()))
    }

    pub fn begin_pass(&mut self, device: &wgpu::Device, descriptor: &wgpu::ComputePassDescriptor) {
        self.pass = Some(self.encoder(device).begin_compute_pass(descriptor).forget_lifetime());
    }

    /// The open compute pass, which consecutive dispatches share.
    pub fn pass(&mut self, device: &wgpu::Device) -> &mut wgpu::ComputePass<'static> {
        let encoder = self.encoder.get_or_insert_with(|| device.create_command_encoder(&Default::default()));
        self.pass.get_or_insert_with(|| encoder.begin_compute_pass(&Default::default()).forget_lifetime())
    }

    pub fn finish(&mut self) -> Option<wgpu::CommandBuffer> {
        self.pass = None;
        self.encoder.take().map(wgpu::CommandEncoder::finish)
    }
}

impl Batch {
    pub fn serial(&self) -> u64 {
        self.sealed + 1
    }

    pub fn release_scratch(&mut self) {
        self.scratch.clear();
    }
}

/// The batch while one command goes into it.
pub(super) struct Encoder<'a> {
    pub gpu: &'a Gpu,
    pub batch: &'a mut Batch,
    pub aftermath: &'a mut Aftermath,
    /// The device's clock has to see the command's work.
    pub timed: bool,
}

impl Gpu {
    /// Gives a command its place in the device's order. A doomed command gets one too, and so ends in its turn.
    pub fn encode(self: &Arc<Self>, mut command: Box<Command>, aftermath: &mut Aftermath) {
        let mut batch = self.batch.lock();
        let first_serial = batch.serial();
        if command.doom.is_none() {
            let mut encoder = Encoder { gpu: self, batch: &mut batch, aftermath, timed: command.timed };
            let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| encoder.command(&mut command)));
            let panicked =
                |panic: Box<_>| Error::Driver { what: "a command".to_owned(), reason: panic_message(&*panic) };
            command.doom = outcome.map_err(panicked).and_then(|encoded| encoded).err();
        }
        command.event.submit(self, batch.serial(), command.doom.clone(), aftermath);
        // Without timestamps, a command is timed from the host, so it needs a submission of its own.
        let alone = command.timed && batch.queries.is_none();
        batch.open.operations += usize::from(command.work.steps.is_empty() || batch.open.is_empty());
        batch.open.contents.commands.push((first_serial, command));
        if batch.open.operations >= MAX_OPERATIONS {
            self.delegate_submission(batch, aftermath);
            self.throttle(aftermath);
        } else if alone || batch.open.is_full() || (batch.open.is_ample() && self.timeline.is_hungry()) {
            self.submit_and_unlock(batch);
            self.throttle(aftermath);
        } else {
            drop(batch);
        }
        self.worker.wake();
    }
}

impl Encoder<'_> {
    fn command(&mut self, command: &mut Command) -> Result<()> {
        self.gpu.check_alive()?;
        let Work { steps, scratch, .. } = &mut command.work;
        self.reserve_scratch(scratch)?;
        steps.iter().for_each(|step| self.clear_stale(step, steps.len() == 1));
        if command.timed {
            command.event.record_time(|times| times.submitted = Times::now());
            self.timestamp(&command.event, Edge::Start)?;
        }
        for step in steps {
            self.step(step)?;
        }
        if command.timed { self.timestamp(&command.event, Edge::End) } else { Ok(()) }
    }

    /// Clears the spare buffers that `step` is the first to use, unless it is a whole command that fills them.
    fn clear_stale(&mut self, step: &Step, is_only_step: bool) {
        step.for_each_region(|region, _| {
            let Some(storage) = region.allocation().filter(|it| it.take_stale()).map(|it| it.storage()) else { return };
            let is_upload = is_only_step && matches!(step, Step::Upload { .. });
            if !(is_upload && region.len() == storage.raw().size()) {
                self.operation(&[&storage]).clear_buffer(storage.raw(), 0, None);
            }
        });
    }

    fn step(&mut self, step: &mut Step) -> Result<()> {
        match step {
            Step::Dispatch(dispatch) => self.dispatch(dispatch)?,
            Step::Copy { from, to } => {
                let (source, target) = (self.storage(from), self.storage(to));
                let encoder = self.operation(&[&source, &target]);
                encoder.copy_buffer_to_buffer(source.raw(), from.offset(), target.raw(), to.offset(), to.len());
                self.batch.open.groups += (to.len() / LIGHT_GROUP_BYTES).min(AMPLE_GROUPS);
            }
            Step::Clear(region) => {
                let storage = self.storage(region);
                self.operation(&[&storage]).clear_buffer(storage.raw(), region.offset(), Some(region.len()));
                self.batch.open.groups += (region.len() / LIGHT_GROUP_BYTES).min(AMPLE_GROUPS);
            }
            Step::Upload { source, block, to } => {
                let storage = self.storage(to);
                source.take().map_or(Ok(()), |source| self.upload(source, block, &storage, to.range()))?;
            }
            Step::Download { from, sink, block } => {
                self.download(&self.storage(from), from.range(), sink.clone(), *block)?;
            }
            Step::Checkpoint => self.submit(),
        }
        Ok(())
    }

    pub fn submit(&mut self) {
        self.gpu.submit(self.batch);
        self.gpu.throttle(self.aftermath);
    }

    /// Counts one more operation, in a new batch if this one is full.
    pub fn make_room(&mut self) {
        if self.batch.open.is_full() {
            self.submit();
        }
        self.batch.open.operations += 1;
    }

    /// The encoder, for one more operation on `buffers`.
    pub fn operation(&mut self, buffers: &[&Storage]) -> &mut wgpu::CommandEncoder {
        self.make_room();
        buffers.iter().for_each(|buffer| buffer.note_use(self.batch.serial()));
        self.batch.open.encoder(&self.gpu.raw)
    }

    fn reserve_scratch(&mut self, sizes: &[u64]) -> Result<()> {
        let slots = &mut self.batch.scratch;
        slots.resize(slots.len().max(sizes.len()), None);
        for (slot, &bytes) in slots.iter_mut().zip(sizes) {
            if slot.as_ref().is_none_or(|storage| storage.raw().size() < bytes) {
                // Growing by an eighth at least keeps slowly growing sizes from allocating every time.
                let held = slot.take().map_or(0, |storage| storage.raw().size());
                let roomy = bytes.max(held + held / 8).next_multiple_of(4096);
                *slot = Some(Arc::new(self.gpu.allocate(roomy.min(self.gpu.device.max_buffer_bytes()))?));
            }
        }
        Ok(())
    }

    pub fn storage(&self, region: &Region) -> Arc<Storage> {
        match &region.memory {
            Memory::Allocation(allocation) => allocation.storage(),
            Memory::Scratch(slot) => self.batch.scratch[*slot].clone().expect("scratch is reserved before the steps"),
            Memory::Inline(_) => unreachable!("only dispatches take inline memory, and they place it themselves"),
        }
    }
}
