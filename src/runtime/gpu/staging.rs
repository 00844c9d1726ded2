//! Reused host-visible memory for transfers, and the copies into and out of it.
//!
//! An idle upload chunk is mapped and an idle download chunk is not; each is the other way while the device has it.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;
use wgpu::{BufferUsages, MapMode, WriteOnly};

use super::Gpu;
use crate::Result;
use crate::runtime::rect::Block;

/// The most bytes that one step moves between the host and a device.
pub(in crate::runtime) const STAGING_BYTES: usize = 16 << 20;
const SMALL_CHUNK_BYTES: u64 = 256 << 10;

/// One thread copies at a fraction of the bus's rate, so copies take a thread for each of these.
const BYTES_PER_THREAD: usize = 2 << 20;

pub(super) struct Chunk {
    pub buffer: wgpu::Buffer,
    pub mode: MapMode,
    used: u64,
    /// Set when the mapping that was last asked for has been granted or refused.
    mapped: Arc<OnceLock<bool>>,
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

    /// Asks for the mapping, which is granted once the device is done with the chunk.
    pub fn request_mapping(&mut self) {
        self.mapped = Arc::default();
        let mapped = self.mapped.clone();
        let end = if self.mode == MapMode::Read { self.used } else { self.bytes() };
        self.buffer.map_async(self.mode, ..end, move |outcome| {
            let _ = mapped.set(outcome.is_ok());
        });
    }

    pub fn mapping(&self) -> Option<bool> {
        self.mapped.get().copied()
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
        Ok(Chunk { buffer: self.create_buffer(size, usage)?, mode, used: 0, mapped: Arc::default() })
    }
}

/// Copies the block's rows from `host` to the start of `staging`, and zeroes the rest of it.
pub(super) fn pack(host: &[u8], block: &Block, staging: WriteOnly<'_, [u8]>) {
    let (mut rest, mut padding) = staging.split_at(block.volume());
    padding.fill(0);
    for row in runs(block) {
        let (to, after) = rest.split_at(row.len());
        copy(&host[row], to);
        rest = after;
    }
}

/// Copies the start of `staging` to the block's rows in `host`.
pub(super) fn unpack(mut staging: &[u8], block: &Block, host: &mut [u8]) {
    for row in runs(block) {
        let (from, after) = staging.split_at(row.len());
        copy(from, (&mut host[row]).into());
        staging = after;
    }
}

fn runs(block: &Block) -> impl Iterator<Item = Range<usize>> {
    if block.is_contiguous() { Block { offset: block.offset, ..Block::linear(block.volume()) } } else { *block }.rows()
}

fn copy(from: &[u8], mut to: WriteOnly<'_, [u8]>) {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    if from.len() < 2 * BYTES_PER_THREAD {
        return to.copy_from_slice(from);
    }
    let mut pieces = Vec::new();
    for from in from.chunks(BYTES_PER_THREAD / 4) {
        let (piece, rest) = to.split_at(from.len());
        pieces.push((from, piece));
        to = rest;
    }
    // Threads take pieces as they come, so one that starts late, or not at all, delays nothing.
    let pieces = Mutex::new(pieces);
    let work = || std::iter::from_fn(|| pieces.lock().pop()).for_each(|(from, mut to)| to.copy_from_slice(from));
    std::thread::scope(|scope| {
        for _ in 1..(from.len() / BYTES_PER_THREAD).min(*CORES) {
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
