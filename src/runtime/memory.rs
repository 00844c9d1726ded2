//! Device memory: an allocation that follows its use from device to device, and ranges of it.

use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::Context;
use super::census::{Kind, Token};
use super::command::Aftermath;
use super::event::Destructors;
use super::gpu::Storage;
use crate::{Error, Result};

/// Allocations are a whole number of these, so that a kernel may view any of them as an array of `vec4<u32>`.
pub(super) const ALLOCATION_UNIT: u64 = 16;

/// The size of the buffer behind an allocation of `bytes`.
pub(super) fn padded(bytes: u64) -> u64 {
    bytes.max(1).next_multiple_of(ALLOCATION_UNIT)
}

/// The ranges that failed commands should have written, with their failures.
type Spoiled = Vec<(Range<u64>, Arc<Error>)>;

pub(super) struct Allocation {
    pub destructors: Destructors,
    /// The bytes that were asked for. The padding after them is wgcl's to overwrite.
    pub len: u64,
    /// The position in the context of the device that has the contents, and its buffer.
    home: Mutex<(usize, Arc<Storage>)>,
    /// The buffer still holds an earlier allocation's data, where this one's is all zeros.
    stale: AtomicBool,
    /// The application may hold the wgpu buffer too, so it must never serve another allocation.
    exposed: AtomicBool,
    spoiled: Mutex<Spoiled>,
    ever_spoiled: AtomicBool,
    _token: Token,
    pub context: Context,
}

impl Allocation {
    /// `len` zeros on the device at `position`.
    pub fn new(context: &Context, position: usize, len: u64) -> Result<Arc<Self>> {
        let gpu = context.gpu(position);
        let spare = gpu.spares.take(padded(len));
        let stale = spare.is_some();
        let storage = spare.map_or_else(|| gpu.allocate(len).map(Arc::new), Ok)?;
        // An application reads its own device's buffers without a word to us, so those cannot wait to be cleared.
        Ok(Self::on(context, (position, storage), len, stale, gpu.is_shared()))
    }

    /// The application's own buffer.
    pub fn adopt(context: &Context, buffer: &wgpu::Buffer) -> Result<Arc<Self>> {
        Ok(Self::on(context, (0, Arc::new(context.gpu(0).adopt(buffer)?)), buffer.size(), false, true))
    }

    fn on(context: &Context, home: (usize, Arc<Storage>), len: u64, stale: bool, exposed: bool) -> Arc<Self> {
        Arc::new(Self {
            destructors: Destructors::default(),
            len,
            home: Mutex::new(home),
            stale: stale.into(),
            exposed: exposed.into(),
            spoiled: Mutex::default(),
            ever_spoiled: AtomicBool::new(false),
            _token: Token::holding(Kind::Buffer, len),
            context: context.clone(),
        })
    }

    pub fn expose(&self) -> wgpu::Buffer {
        self.exposed.store(true, Ordering::Relaxed);
        self.storage().raw().clone()
    }

    /// Whether the buffer has yet to be cleared, which falls to the caller. It holds the lock of the device's batch.
    pub fn take_stale(&self) -> bool {
        self.stale.load(Ordering::Relaxed) && self.stale.swap(false, Ordering::Relaxed)
    }

    pub fn storage(&self) -> Arc<Storage> {
        self.home.lock().1.clone()
    }

    /// Where the host can read the memory itself, waits until the work in flight has let go of it.
    pub fn await_direct_read(&self) {
        let (position, storage) = self.home.lock().clone();
        if storage.is_mappable(wgpu::MapMode::Read) {
            self.context.gpu(position).wait(storage.last_use());
        }
    }

    /// Brings the contents to the device at `position`, through the host, once their old device is done with them.
    /// The caller holds the context's placement lock.
    pub fn move_to(&self, position: usize, aftermath: &mut Aftermath) -> Result<()> {
        let (old_position, old) = self.home.lock().clone();
        if old_position != position {
            let (from, to) = (self.context.gpu(old_position), self.context.gpu(position));
            let new = to.allocate(self.len)?;
            if !self.stale.swap(false, Ordering::Relaxed) {
                from.carry(&old, to, &new, aftermath)?;
            }
            *self.home.lock() = (position, Arc::new(new));
        }
        Ok(())
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let (position, storage) = self.home.get_mut();
        if !*self.exposed.get_mut() {
            self.context.gpu(*position).spares.keep(storage.clone());
        }
    }
}

/// A range of bytes of device memory.
#[derive(Clone)]
pub(crate) struct Region {
    pub(super) memory: Memory,
    offset: u64,
    len: u64,
    pub(super) read_only: bool,
}

#[derive(Clone)]
pub(super) enum Memory {
    Allocation(Arc<Allocation>),
    /// One of the device's pooled buffers. Commands run one after another, so they all share the same few.
    Scratch(usize),
    /// Bytes that travel with the batch, for a dispatch to read.
    Inline(Arc<[u8]>),
}

impl Region {
    pub(super) fn whole(allocation: Arc<Allocation>) -> Self {
        Self { len: allocation.len, memory: Memory::Allocation(allocation), offset: 0, read_only: false }
    }

    pub(super) fn scratch(slot: usize, len: u64) -> Self {
        Self { memory: Memory::Scratch(slot), offset: 0, len, read_only: false }
    }

    pub(super) fn inline(bytes: Arc<[u8]>) -> Self {
        Self { len: bytes.len() as u64, memory: Memory::Inline(bytes), offset: 0, read_only: true }
    }

    /// Its first byte's position in the allocation.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    pub fn len(&self) -> u64 {
        self.len
    }

    /// Its position in the allocation.
    pub fn range(&self) -> Range<u64> {
        self.offset..self.offset + self.len
    }

    /// Part of it, counted from its first byte. The caller has checked the range.
    pub fn slice(&self, range: Range<u64>) -> Self {
        debug_assert!(range.start <= range.end && range.end <= self.len, "{range:?} of {} bytes", self.len);
        self.at(self.offset + range.start..self.offset + range.end)
    }

    /// Any range of the same allocation.
    pub(super) fn at(&self, range: Range<u64>) -> Self {
        Self { offset: range.start, len: range.end - range.start, ..self.clone() }
    }

    pub fn same_allocation(&self, other: &Self) -> bool {
        match (&self.memory, &other.memory) {
            (Memory::Allocation(a), Memory::Allocation(b)) => Arc::ptr_eq(a, b),
            (Memory::Scratch(a), Memory::Scratch(b)) => a == b,
            _ => false,
        }
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.same_allocation(other) && intersect(&self.range(), &other.range())
    }

    pub(super) fn allocation(&self) -> Option<&Arc<Allocation>> {
        match &self.memory {
            Memory::Allocation(allocation) => Some(allocation),
            Memory::Scratch(_) | Memory::Inline(_) => None,
        }
    }

    /// The region as whole words that can be overwritten, if it starts on a word and ends on one or at the padding.
    pub(super) fn writable_words(&self) -> Option<Self> {
        let Range { start, end } = self.range();
        let at_padding = self.allocation().is_some_and(|allocation| allocation.len == end);
        (start % 4 == 0 && (end % 4 == 0 || at_padding)).then(|| self.at(start..end.next_multiple_of(4)))
    }

    pub(super) fn downgrade(&self) -> Option<WeakRegion> {
        let allocation = Arc::downgrade(self.allocation()?);
        Some(WeakRegion { allocation, offset: self.offset, len: self.len, read_only: self.read_only })
    }

    /// Records that a command which should have written here failed.
    pub(super) fn spoil_if(&self, written: bool, error: &Error) {
        if let Some(allocation) = self.allocation().filter(|_| written) {
            self.restore();
            allocation.spoiled.lock().push((self.range(), Arc::new(error.root_cause().clone())));
            allocation.ever_spoiled.store(true, Ordering::Release);
        }
    }

    /// Records that every byte here has been written afresh.
    pub(super) fn restore(&self) {
        let Some(mut spoiled) = self.spoiled_ranges() else { return };
        let Range { start, end } = self.range();
        let remainders = |(range, error): (Range<u64>, Arc<Error>)| {
            [(range.start..range.end.min(start), error.clone()), (range.start.max(end)..range.end, error)]
        };
        *spoiled = spoiled.drain(..).flat_map(remainders).filter(|(range, _)| !range.is_empty()).collect();
    }

    /// The failure that left some of these bytes unwritten.
    pub(super) fn spoiled_by(&self) -> Option<Arc<Error>> {
        let spoiled = self.spoiled_ranges()?;
        spoiled.iter().find(|(range, _)| intersect(range, &self.range())).map(|(_, error)| error.clone())
    }

    fn spoiled_ranges(&self) -> Option<parking_lot::MutexGuard<'_, Spoiled>> {
        let allocation = self.allocation().filter(|allocation| allocation.ever_spoiled.load(Ordering::Acquire))?;
        Some(allocation.spoiled.lock())
    }
}

impl std::fmt::Debug for Region {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "Region({:?})", self.range())
    }
}

/// A region that does not keep its allocation alive.
#[derive(Clone)]
pub(super) struct WeakRegion {
    allocation: Weak<Allocation>,
    offset: u64,
    len: u64,
    read_only: bool,
}

impl WeakRegion {
    pub fn upgrade(&self) -> Option<Region> {
        let memory = Memory::Allocation(self.allocation.upgrade()?);
        Some(Region { memory, offset: self.offset, len: self.len, read_only: self.read_only })
    }
}

pub(super) fn intersect<T: Ord + Copy>(a: &Range<T>, b: &Range<T>) -> bool {
    a.start.max(b.start) < a.end.min(b.end)
}
