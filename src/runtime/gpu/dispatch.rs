//! Encoding a dispatch: cutting its grid into pieces, and binding its memory.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::batch::{AMPLE_GROUPS, Encoder, LIGHT_GROUP_BYTES};
use super::storage::Bound;
use super::{SlotKind, Storage, pace};
use crate::Result;
use crate::runtime::Region;
use crate::runtime::command::Dispatch;
use crate::runtime::memory::Memory;

/// The most inline memory of one command, with each region rounded up to [`INLINE_ALIGNMENT`].
pub(in crate::runtime) const INLINE_BYTES: usize = 64 << 10;
/// Every device accepts binding offsets that are multiples of this.
pub(in crate::runtime) const INLINE_ALIGNMENT: usize = 256;
const INLINE_BUFFER_BYTES: usize = 4 * INLINE_BYTES;

/// Host bytes that a batch's dispatches read. They reach the device together, ahead of the batch, because a copy
/// between two dispatches ends their pass and costs ten times what they do.
#[derive(Default)]
pub(super) struct Inlined {
    pub bytes: Vec<u8>,
    /// The offset of each region's bytes, by their address. The batch's commands keep them alive.
    offsets: FxHashMap<usize, u64>,
}

impl Inlined {
    fn append(bytes: &mut Vec<u8>, more: &[u8]) -> u64 {
        let offset = bytes.len();
        bytes.extend_from_slice(more);
        bytes.resize(bytes.len().next_multiple_of(INLINE_ALIGNMENT), 0);
        offset as u64
    }

    fn place(&mut self, shared: &Arc<[u8]>) -> u64 {
        *self.offsets.entry(shared.as_ptr().addr()).or_insert_with(|| Self::append(&mut self.bytes, shared))
    }
}

impl Encoder<'_> {
    pub fn dispatch(&mut self, dispatch: &mut Dispatch) -> Result<()> {
        let groups = dispatch.groups;
        let total = count(groups);
        let paced = dispatch.pipeline.pace.as_ref().map(|pace| (pace, pace.seconds_per_group(total)));
        let mut room = paced.map_or(u64::MAX, |(pace, seconds_per_group)| pace.piece(seconds_per_group));
        let limit = self.gpu.device.capabilities().max_groups_per_axis;
        let steps = groups.map(|along| {
            let step = u64::from(along.min(limit)).min(room);
            room /= step;
            step as u32
        });

        let starts = |axis: usize| (0..groups[axis]).step_by(steps[axis] as usize);
        for base in starts(2).flat_map(|z| starts(1).flat_map(move |y| starts(0).map(move |x| [x, y, z]))) {
            for (word, start) in dispatch.pipeline.group_base.into_iter().zip(base) {
                word.into_iter().for_each(|word| dispatch.words[word] = start);
            }
            let piece = [0, 1, 2].map(|axis| steps[axis].min(groups[axis] - base[axis]));
            let seconds = paced.map_or(0.0, |(_, seconds_per_group)| seconds_per_group * count(piece) as f64);
            if self.batch.open.seconds > 0.0 && self.batch.open.seconds + seconds > pace::SUBMISSION_SECONDS {
                self.submit();
            }
            self.dispatch_piece(dispatch, piece)?;
            self.batch.open.seconds += seconds;
            if let Some((pace, _)) = paced {
                self.batch.open.contents.workload.add(pace, count(piece), total);
            }
        }
        // Counted last, so that this alone does not part the pieces of one grid.
        self.batch.open.groups += total.min(AMPLE_GROUPS);
        self.batch.open.looped_groups += weight(dispatch, total).saturating_sub(total);
        Ok(())
    }

    fn dispatch_piece(&mut self, dispatch: &Dispatch, [x, y, z]: [u32; 3]) -> Result<()> {
        let Dispatch { pipeline, bindings, words, .. } = dispatch;
        let words: &[u8] = bytemuck::cast_slice(words);
        if self.batch.open.inlined.bytes.len() + INLINE_BYTES + words.len() > INLINE_BUFFER_BYTES {
            self.submit();
        }
        self.make_room();

        let mut words_offset = None;
        let mut groups = SmallVec::<wgpu::BindGroup, 1>::new();
        for (group, layout) in (0..).zip(&pipeline.groups) {
            let mut entries = SmallVec::<Bound, 5>::new();
            for (position, slot) in pipeline.slots.iter().enumerate().filter(|(_, slot)| slot.group == group) {
                let (storage, offset, size) = if slot.kind == SlotKind::Words {
                    words_offset = Some(Inlined::append(&mut self.batch.open.inlined.bytes, words) as u32);
                    (self.inline_buffer()?, 0, words.len().next_multiple_of(16) as u64)
                } else {
                    self.binding(&bindings[position].0, pipeline.binding_unit)?
                };
                storage.note_use(self.batch.serial());
                entries.push(Bound { binding: slot.binding, storage, offset, size });
            }
            groups.push(self.gpu.bind_group(layout, &entries)?);
        }

        let pass = self.batch.open.pass(&self.gpu.raw);
        pass.set_pipeline(&pipeline.raw);
        (0..).zip(&groups).for_each(|(index, group)| pass.set_bind_group(index, group, words_offset.as_slice()));
        if words_offset.is_none() && !words.is_empty() {
            pass.set_immediates(0, words);
        }
        pass.dispatch_workgroups(x, y, z);
        Ok(())
    }

    /// The buffer, offset and size of a binding that covers `region` in whole `unit`s.
    fn binding(&mut self, region: &Region, unit: u64) -> Result<(Arc<Storage>, u64, u64)> {
        let (storage, base) = match &region.memory {
            Memory::Inline(bytes) => (self.inline_buffer()?, self.batch.open.inlined.place(bytes)),
            _ => (self.storage(region), 0),
        };
        let alignment = u64::from(self.gpu.device.capabilities().binding_alignment);
        // An empty region at the very end of its allocation still needs something to bind.
        let start = region.offset().min(storage.raw().size() - 1) / alignment * alignment;
        Ok((storage, base + start, (region.range().end - start).max(1).next_multiple_of(unit)))
    }

    fn inline_buffer(&mut self) -> Result<Arc<Storage>> {
        let slot = &mut self.batch.inline_buffer;
        match slot {
            Some(storage) => Ok(storage.clone()),
            None => Ok(slot.insert(Arc::new(self.gpu.allocate(INLINE_BUFFER_BYTES as u64)?)).clone()),
        }
    }
}

/// How many groups of the lightest work a dispatch of `groups` amounts to. Few groups that loop over much memory count
/// for more. A quarter of the bound bytes count: kernels bind an operand twice, or use only part of it.
fn weight(dispatch: &Dispatch, groups: u64) -> u64 {
    let bytes: u64 = dispatch.bindings.iter().map(|(region, _)| region.len()).sum();
    (bytes / 4 / LIGHT_GROUP_BYTES).clamp(groups, groups.saturating_mul(16)).min(AMPLE_GROUPS)
}

fn count(groups: [u32; 3]) -> u64 {
    groups.into_iter().fold(1, |total, along| total.saturating_mul(along.into()))
}
