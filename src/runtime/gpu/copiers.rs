//! The host's side of a transfer: copying a block's rows to and from packed memory, on several threads if it is large.

use std::ops::Range;
use std::sync::Arc;

use parking_lot::Mutex;
use rayon_core::{ThreadPool, ThreadPoolBuilder};
use smallvec::SmallVec;
use wgpu::WriteOnly;

use crate::runtime::rect::Block;

/// One thread copies at a fraction of the bus's rate, so copies take a thread for each of these.
const BYTES_PER_THREAD: usize = 1 << 20;
/// What a thread takes on at a time: so many bytes, or so many short rows.
const PIECE_BYTES: usize = BYTES_PER_THREAD / 2;
const MOST_PIECES_A_TURN: usize = 1024;
const MOST_THREADS: usize = 12;

/// The threads stay between copies, since starting them can take as long as a chunk's copy.
#[derive(Default)]
pub(super) struct Copiers(Mutex<Option<Arc<ThreadPool>>>);

impl Copiers {
    /// Copies the block's rows from `host` to the start of `staging`, and zeroes the rest of it.
    pub fn pack(&self, host: &[u8], block: &Block, staging: WriteOnly<'_, [u8]>) {
        let (packed, mut padding) = staging.split_at(block.volume());
        padding.fill(0);
        let pieces = pieces(block).scan(Some(packed), |rest, piece| {
            let (to, after) = rest.take()?.split_at(piece.len());
            *rest = Some(after);
            Some((&host[piece], to))
        });
        self.copy(pieces, block.volume());
    }

    /// Copies the start of `staging` to the block's rows in `host`.
    pub fn unpack(&self, mut staging: &[u8], block: &Block, mut host: &mut [u8]) {
        let mut passed = 0;
        let pieces = pieces(block).map_while(move |piece| {
            host.split_off_mut(..piece.start - passed)?;
            passed = piece.end;
            Some((staging.split_off(..piece.len())?, host.split_off_mut(..piece.len())?.into()))
        });
        self.copy(pieces, block.volume());
    }

    /// Makes copies of `bytes` in all. Threads take them as they come, so one that starts late takes fewer.
    fn copy<'a>(&self, pieces: impl Iterator<Item = (&'a [u8], WriteOnly<'a, [u8]>)> + Send, bytes: usize) {
        let pieces = Mutex::new(pieces);
        let work = || loop {
            let (mut share, mut taken) = (SmallVec::<_, 4>::new(), 0);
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
        let Some(pool) = (bytes >= 2 * BYTES_PER_THREAD).then(|| self.pool()).flatten() else { return work() };
        pool.in_place_scope(|scope| {
            for _ in 0..(bytes / BYTES_PER_THREAD - 1).min(pool.current_num_threads()) {
                scope.spawn(|_| work());
            }
            work();
        });
    }

    /// The threads that help the caller, unless there is no core for them or they cannot be started.
    fn pool(&self) -> Option<Arc<ThreadPool>> {
        let mut pool = self.0.lock();
        if pool.is_none() {
            let helpers = std::thread::available_parallelism().ok()?.get().min(MOST_THREADS) - 1;
            let builder = ThreadPoolBuilder::new().num_threads(helpers).thread_name(|_| "wgcl copier".to_owned());
            *pool = (helpers > 0).then(|| builder.build().ok().map(Arc::new)).flatten();
        }
        pool.clone()
    }

    /// Ends the threads until they are next needed.
    pub fn dismiss(&self) {
        self.0.lock().take();
    }
}

/// The block's bytes in order, as ranges of at most [`PIECE_BYTES`].
fn pieces(block: &Block) -> impl Iterator<Item = Range<usize>> + use<> {
    let runs =
        if block.is_contiguous() { Block { offset: block.offset, ..Block::linear(block.volume()) } } else { *block };
    runs.rows()
        .flat_map(|run| run.clone().step_by(PIECE_BYTES).map(move |start| start..run.end.min(start + PIECE_BYTES)))
}
