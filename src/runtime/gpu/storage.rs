//! wgpu buffers, and the cache of bind groups over them. A cached bind group dies with any of its buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wgpu::BufferUsages;

use super::Gpu;
use crate::runtime::exit;
use crate::runtime::memory::ALLOCATION_UNIT;
use crate::{Error, Result};

const REQUIRED_USAGE: BufferUsages = BufferUsages::STORAGE.union(BufferUsages::COPY_SRC).union(BufferUsages::COPY_DST);

/// Bounds the memory of the cache, and the time that dropping a buffer spends searching it.
const MAX_BIND_GROUPS: usize = 2048;

/// A number that no other buffer or bind group layout has had.
pub(super) fn unique_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(0);
    NEXT.fetch_add(1, Relaxed)
}

pub(in crate::runtime) struct Storage {
    id: u64,
    raw: wgpu::Buffer,
    ever_bound: AtomicBool,
    bind_groups: Arc<BindGroups>,
}

impl Storage {
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.raw
    }
}

impl Drop for Storage {
    fn drop(&mut self) {
        if !exit::retains(&self.raw) && *self.ever_bound.get_mut() {
            self.bind_groups.0.lock().retain(|(_, ranges), _| ranges.iter().all(|&[id, ..]| id != self.id));
        }
    }
}

/// A layout's id, and the id, offset and size of each buffer.
type BindGroupKey = (u64, SmallVec<[[u64; 3]; 5]>);

#[derive(Default)]
pub(super) struct BindGroups(Mutex<FxHashMap<BindGroupKey, wgpu::BindGroup>>);

/// One entry of a bind group.
pub(super) struct Bound {
    pub binding: u32,
    pub storage: Arc<Storage>,
    pub offset: u64,
    pub size: u64,
}

impl Gpu {
    /// A zeroed buffer with room for `bytes`.
    pub fn allocate(&self, bytes: u64) -> Result<Storage> {
        let mut usage = REQUIRED_USAGE | BufferUsages::UNIFORM;
        if self.shared {
            usage |= BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::INDIRECT;
        }
        self.create_buffer(bytes.max(1).next_multiple_of(ALLOCATION_UNIT), usage).map(|raw| self.storage(raw))
    }

    pub fn adopt(&self, raw: &wgpu::Buffer) -> Result<Storage> {
        if !raw.usage().contains(REQUIRED_USAGE) {
            return Err(Error::MissingUsage { missing: REQUIRED_USAGE - raw.usage() });
        }
        // wgpu does not say which device a buffer is from, but it refuses to encode a stranger.
        let trial = || {
            let mut encoder = self.raw.create_command_encoder(&Default::default());
            encoder.clear_buffer(raw, 0, None);
            drop(encoder.finish());
        };
        self.guarded(|| "the wgpu buffer".to_owned(), trial)?;
        Ok(self.storage(raw.clone()))
    }

    fn storage(&self, raw: wgpu::Buffer) -> Storage {
        Storage { id: unique_id(), raw, ever_bound: AtomicBool::new(false), bind_groups: self.bind_groups.clone() }
    }

    pub(super) fn create_buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage.contains(BufferUsages::MAP_WRITE);
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        self.guarded(|| format!("a buffer of {size} bytes"), || self.raw.create_buffer(&descriptor))
    }

    pub(super) fn bind_group(
        &self,
        (layout_id, layout): &(u64, wgpu::BindGroupLayout),
        entries: &[Bound],
    ) -> Result<wgpu::BindGroup> {
        let key = (*layout_id, entries.iter().map(|bound| [bound.storage.id, bound.offset, bound.size]).collect());
        let mut cache = self.bind_groups.0.lock();
        if let Some(group) = cache.get(&key) {
            return Ok(group.clone());
        }
        let entries = entries.iter().map(|Bound { binding, storage, offset, size }| {
            storage.ever_bound.store(true, Relaxed);
            let range =
                wgpu::BufferBinding { buffer: &storage.raw, offset: *offset, size: wgpu::BufferSize::new(*size) };
            wgpu::BindGroupEntry { binding: *binding, resource: wgpu::BindingResource::Buffer(range) }
        });
        let descriptor = wgpu::BindGroupDescriptor { label: None, layout, entries: &entries.collect::<Vec<_>>() };
        let group = self.guarded(|| "a kernel's bindings".to_owned(), || self.raw.create_bind_group(&descriptor))?;
        if cache.len() == MAX_BIND_GROUPS {
            cache.clear();
        }
        cache.insert(key, group.clone());
        Ok(group)
    }
}
