//! Reused host-visible memory for transfers.
//!
//! An idle upload chunk is mapped and an idle download chunk is not; each is the other way while the device has it.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use wgpu::{BufferUsages, MapMode};

use super::Gpu;
use crate::Result;

/// The most bytes that one step moves between the host and a device.
pub(in crate::runtime) const STAGING_BYTES: usize = 16 << 20;
const SMALL_CHUNK_BYTES: u64 = 256 << 10;

pub(super) struct Chunk {
    pub buffer: wgpu::Buffer,
    pub mode: MapMode,
    used: u64,
}

/// A request to map a buffer, which wgpu answers once the device is done with it.
pub(super) struct MapRequest(Arc<OnceLock<bool>>);

impl MapRequest {
    pub fn new(buffer: &wgpu::Buffer, mode: MapMode, range: Range<u64>) -> Self {
        let answer = Arc::new(OnceLock::new());
        let request = Self(answer.clone());
        buffer.map_async(mode, range, move |outcome| {
            let _ = answer.set(outcome.is_ok());
        });
        request
    }

    /// Whether it was granted, once that is known.
    pub fn answer(&self) -> Option<bool> {
        self.0.get().copied()
    }
}

impl Chunk {
    pub fn bytes(&self) -> u64 {
        self.buffer.size()
    }

    /// Takes room for `bytes`, which is a multiple of 4, if there is any.
    pub fn take(&mut self, bytes: u64) -> Option<Range<u64>> {
        let start = self.used.next_multiple_of(64);
        (start + bytes <= self.bytes()).then(|| {
            self.used = start + bytes;
            start..self.used
        })
    }

    pub fn request_mapping(&self) -> MapRequest {
        let end = if self.mode == MapMode::Read { self.used } else { self.bytes() };
        MapRequest::new(&self.buffer, self.mode, 0..end)
    }
}

#[derive(Default)]
pub(super) struct Pools(Mutex<Vec<Chunk>>);

impl Pools {
    /// Takes back a mapped chunk.
    pub fn recycle(&self, mut chunk: Chunk) {
        if chunk.mode == MapMode::Read {
            chunk.buffer.unmap();
        }
        chunk.used = 0;
        self.0.lock().push(chunk);
    }

    pub fn trim(&self) {
        self.0.lock().retain(|chunk| chunk.bytes() == SMALL_CHUNK_BYTES);
    }
}

impl Gpu {
    /// An empty chunk with room for `bytes`.
    pub(super) fn staging_chunk(&self, mode: MapMode, bytes: u64) -> Result<Chunk> {
        // A read that is widened to whole words can be a little longer than the step's limit.
        let size = if bytes <= SMALL_CHUNK_BYTES { SMALL_CHUNK_BYTES } else { STAGING_BYTES as u64 + 64 };
        let mut idle = self.staging.0.lock();
        if let Some(found) = idle.iter().rposition(|chunk| chunk.mode == mode && chunk.bytes() == size) {
            return Ok(idle.swap_remove(found));
        }
        drop(idle);
        let usage = match mode {
            MapMode::Read => BufferUsages::MAP_READ | BufferUsages::COPY_DST,
            MapMode::Write => BufferUsages::MAP_WRITE | BufferUsages::COPY_SRC,
        };
        Ok(Chunk { buffer: self.create_buffer(size, usage)?, mode, used: 0 })
    }
}
