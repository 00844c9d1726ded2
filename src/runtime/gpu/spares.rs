//! Buffers that were freed a moment ago, for programs that make and release the same temporaries in every call.
//!
//! A driver takes milliseconds over a large allocation. Whoever takes a spare must clear it before its first use.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::Storage;
use crate::runtime::{Device, DeviceKind};

const MOST_BUFFERS: usize = 256;
const LIFETIME: Duration = Duration::from_secs(1);

pub(in crate::runtime) struct Spares {
    most_bytes: u64,
    shelf: Mutex<Shelf>,
}

#[derive(Default)]
struct Shelf {
    /// The oldest first, each with the time when it was freed.
    buffers: VecDeque<(Instant, Arc<Storage>)>,
    bytes: u64,
}

impl Spares {
    pub(super) fn new(device: &Device) -> Self {
        let most_bytes = if device.kind() == DeviceKind::Discrete { 1 << 30 } else { 128 << 20 };
        Self { most_bytes, shelf: Mutex::default() }
    }

    /// Keeps a buffer that nothing uses any more.
    pub fn keep(&self, storage: Arc<Storage>) {
        if storage.raw().size() <= self.most_bytes {
            let mut shelf = self.shelf.lock();
            shelf.bytes += storage.raw().size();
            shelf.buffers.push_back((Instant::now(), storage));
            shelf.free_while(|shelf| shelf.bytes > self.most_bytes || shelf.buffers.len() > MOST_BUFFERS);
        }
    }

    /// A buffer of exactly this size, with stale contents.
    pub fn take(&self, size: u64) -> Option<Arc<Storage>> {
        let mut shelf = self.shelf.lock();
        let found = shelf.buffers.iter().rposition(|(_, storage)| storage.raw().size() == size)?;
        shelf.bytes -= size;
        shelf.buffers.remove(found).map(|(_, storage)| storage)
    }

    pub(super) fn free_old(&self) {
        self.shelf.lock().free_while(|shelf| shelf.buffers.front().is_some_and(|(at, _)| at.elapsed() > LIFETIME));
    }

    /// Returns whether there was any.
    pub(super) fn free_all(&self) -> bool {
        !std::mem::take(&mut *self.shelf.lock()).buffers.is_empty()
    }
}

impl Shelf {
    fn free_while(&mut self, is_over: impl Fn(&Self) -> bool) {
        while is_over(self)
            && let Some((_, oldest)) = self.buffers.pop_front()
        {
            self.bytes -= oldest.raw().size();
        }
    }
}
