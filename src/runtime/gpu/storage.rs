//! wgpu buffers, and the cache of bind groups over them. A cached bind group dies with any of its buffers.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wgpu::{BufferUsages, MapMode};

use super::Gpu;
use crate::runtime::exit;
use crate::runtime::memory::padded;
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
    mappable: BufferUsages,
    ever_bound: AtomicBool,
    /// The serial number of the last batch that uses it.
    last_use: AtomicU64,
    bind_groups: Arc<BindGroups>,
}

impl Storage {
    pub fn raw(&self) -> &wgpu::Buffer {
        &self.raw
    }

    pub fn last_use(&self) -> u64 {
        self.last_use.load(Relaxed)
    }

    pub(super) fn note_use(&self, serial: u64) {
        self.last_use.store(serial, Relaxed);
    }

    /// Whether the host can get at its memory for `mode`.
    pub fn is_mappable(&self, mode: MapMode) -> bool {
        self.mappable.contains(match mode {
            MapMode::Read => BufferUsages::MAP_READ,
            MapMode::Write => BufferUsages::MAP_WRITE,
        })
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
type BindGroupKey = (u64, SmallVec<[u64; 3], 5>);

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
        let mut usage = REQUIRED_USAGE | BufferUsages::UNIFORM | self.mappable();
        if self.shared {
            usage |= BufferUsages::VERTEX | BufferUsages::INDEX | BufferUsages::INDIRECT;
        }
        self.create_buffer(padded(bytes), usage).map(|raw| self.storage(raw))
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
        let (id, mappable, bind_groups) = (unique_id(), raw.usage() & self.mappable(), self.bind_groups.clone());
        Storage { id, raw, mappable, ever_bound: false.into(), last_use: 0.into(), bind_groups }
    }

    /// How the host may use buffers where memory is unified. On a GPU, wgpu makes all writable mappings
    /// write-combined, and reading those is slower than staging. An application's device has work that we do not see.
    fn mappable(&self) -> BufferUsages {
        match self.device.is_software() {
            _ if self.shared || !self.raw.features().contains(wgpu::Features::MAPPABLE_PRIMARY_BUFFERS) => {
                BufferUsages::empty()
            }
            true => BufferUsages::MAP_WRITE | BufferUsages::MAP_READ,
            false => BufferUsages::MAP_WRITE,
        }
    }

    pub(super) fn create_buffer(&self, size: u64, usage: BufferUsages) -> Result<wgpu::Buffer> {
        let mapped_at_creation = usage == BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC;
        let descriptor = wgpu::BufferDescriptor { label: None, size, usage, mapped_at_creation };
        let create = || self.guarded(|| format!("a buffer of {size} bytes"), || self.raw.create_buffer(&descriptor));
        create().or_else(|error| if self.spares.free_all() { create() } else { Err(error) })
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
