//! Reused host-visible memory for transfers, and the copies into and out of it.
//!
//! An idle upload chunk is mapped and an idle download chunk is not; each is the other way while the device has it.

use std::ops::Range;
use std::sync::{Arc, LazyLock, OnceLock};

use parking_lot::Mutex;
use smallvec::SmallVec;
use wgpu::{BufferUsages, MapMode, WriteOnly};

use super::Gpu;
use crate::Result;
use crate::runtime::rect::Block;

/// The most bytes that one step moves between the host and a device.
pub(in crate::runtime) const STAGING_BYTES: usize = 16 << 20;
const SMALL_CHUNK_BYTES: u64 = 256 << 10;

/// One thread copies at a fraction of the bus's rate, so copies take a thread for each of these.
const BYTES_PER_THREAD: usize = 2 << 20;
/// What a thread takes on at a time: so many bytes, or so many short rows.
const PIECE_BYTES: usize = BYTES_PER_THREAD / 4;
const MOST_PIECES_A_TURN: usize = 1024;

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

/// Copies the block's rows from `host` to the start of `staging`, and zeroes the rest of it.
pub(super) fn pack(host: &[u8], block: &Block, staging: WriteOnly<'_, [u8]>) {
    let (packed, mut padding) = staging.split_at(block.volume());
    padding.fill(0);
    let pieces = pieces(block).scan(Some(packed), |rest, piece| {
        let (to, after) = rest.take()?.split_at(piece.len());
        *rest = Some(after);
        Some((&host[piece], to))
    });
    copy(pieces, block.volume());
}

/// Copies the start of `staging` to the block's rows in `host`.
pub(super) fn unpack(mut staging: &[u8], block: &Block, mut host: &mut [u8]) {
    let mut passed = 0;
    let pieces = pieces(block).map_while(move |piece| {
        host.split_off_mut(..piece.start - passed)?;
        passed = piece.end;
        Some((staging.split_off(..piece.len())?, host.split_off_mut(..piece.len())?.into()))
    });
    copy(pieces, block.volume());
}

/// The block's bytes in order, as ranges of at most [`PIECE_BYTES`].
fn pieces(block: &Block) -> impl Iterator<Item = Range<usize>> + use<> {
    let runs =
        if block.is_contiguous() { Block { offset: block.offset, ..Block::linear(block.volume()) } } else { *block };
    runs.rows()
        .flat_map(|run| run.clone().step_by(PIECE_BYTES).map(move |start| start..run.end.min(start + PIECE_BYTES)))
}

/// Makes copies of `bytes` in all. Threads take them as they come, so one that starts late, or never, delays nothing.
fn copy<'a>(pieces: impl Iterator<Item = (&'a [u8], WriteOnly<'a, [u8]>)> + Send, bytes: usize) {
    static CORES: LazyLock<usize> = LazyLock::new(|| std::thread::available_parallelism().map_or(1, usize::from));
    let pieces = Mutex::new(pieces);
    let work = || loop {
        let (mut share, mut taken) = (SmallVec::<[_; 4]>::new(), 0);
        for (from, to) in pieces.lock().by_ref().take(MOST_PIECES_A_TURN) {
            share.push((from, to));
            taken += from.len();
            if taken >= PIECE_BYTES {
                break;
            }
        }
        if share.is_empty() {
            return;
        }
        share.into_iter().for_each(|(from, mut to)| to.copy_from_slice(from));
    };
    std::thread::scope(|scope| {
        for _ in 1..(bytes / BYTES_PER_THREAD).min(*CORES) {
            let _ = std::thread::Builder::new().spawn_scoped(scope, work);
        }
        work();
    });
}
