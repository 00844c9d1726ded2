//! A queue's writes, reads, copies and fills: each checks its ranges and makes one command.

mod steps;

use std::sync::Arc;

use bytemuck::Pod;
use parking_lot::Mutex;
use wgcl_translate::signature::Access;

use super::command::{HostSink, HostSource};
use super::rect::Block;
use super::{Buffer, Event, Extent, Plan, Queue, Rect, trusted};
use crate::{Error, Result};

impl Queue {
    /// A new buffer that holds a copy of `data`, ready for every queue.
    pub fn upload<T: Pod>(&self, data: &[T]) -> Result<Buffer<T>> {
        let buffer = self.context().buffer_on(self.position(), data.len())?;
        // Nothing else can know of the buffer yet, so the write need not wait its turn.
        Queue::on(self.context(), self.position(), Default::default()).write(&buffer, data)?;
        Ok(buffer)
    }

    /// Replaces the buffer's contents with `data`, which has the same length and may be reused at once.
    pub fn write<T: Pod>(&self, buffer: &Buffer<T>, data: &[T]) -> Result<Event> {
        same_length("write", data.len(), buffer.len())?;
        let (bytes, whole) = (bytemuck::cast_slice(data), Rect::default());
        self.write_rect(&buffer.bytes(), whole, bytes, whole, [bytes.len(), 1, 1])
    }

    /// Waits for the buffer's contents.
    pub fn read<T: Pod>(&self, buffer: &Buffer<T>) -> Result<Vec<T>> {
        let mut data = host_vec(buffer.len())?;
        self.read_into(buffer, &mut data)?;
        Ok(data)
    }

    /// Waits for the buffer's contents, and puts them in `data`, which has the same length.
    pub fn read_into<T: Pod>(&self, buffer: &Buffer<T>, data: &mut [T]) -> Result<()> {
        same_length("read", buffer.len(), data.len())?;
        let (extent, whole) = ([size_of_val(data), 1, 1], Rect::default());
        self.read_rect(&buffer.bytes(), whole, bytemuck::cast_slice_mut(data), whole, extent)
    }

    /// Copies between buffers of one length that do not overlap.
    pub fn copy<T: Pod>(&self, from: &Buffer<T>, to: &Buffer<T>) -> Result<Event> {
        same_length("copy", from.len(), to.len())?;
        self.transfer("copy", |plan| plan.copy(from.region(), to.region()))
    }

    /// Sets every element to `value`.
    pub fn fill<T: Pod>(&self, buffer: &Buffer<T>, value: T) -> Result<Event> {
        self.fill_rect(&buffer.bytes(), Rect::default(), bytemuck::bytes_of(&value), [buffer.bytes().len(), 1, 1])
    }

    /// Moves buffers to this queue's device ahead of their use.
    pub fn migrate<T>(&self, buffers: &[&Buffer<T>]) -> Result<Event> {
        self.transfer("migrate", |plan| {
            plan.work.resident = buffers.iter().map(|buffer| buffer.region().clone()).collect();
            plan.work.resident.iter().try_for_each(|region| plan.check(region, Access::Read))
        })
    }

    /// Writes a block of `host` to a block of `buffer`. `host` is read only once the wait list allows.
    pub fn write_rect_async(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        host: impl AsRef<[u8]> + Send + 'static,
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        self.write_block(buffer, in_buffer, Arc::new(Mutex::new(host)), in_host, extent)
    }

    /// Writes a block of `host`, which may be reused at once, to a block of `buffer`.
    pub fn write_rect(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        host: &[u8],
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        trusted::lend(host, |source| self.write_block(buffer, in_buffer, source, in_host, extent))
    }

    /// Reads a block of `buffer` into a block of `host`, without waiting. `host` is written before the event ends.
    pub fn read_rect_async(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        host: impl AsMut<[u8]> + Send + 'static,
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        self.read_block(buffer, in_buffer, Arc::new(Mutex::new(host)), in_host, extent)
    }

    /// Waits for a block of `buffer`, and puts it in a block of `host`.
    pub fn read_rect(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        host: &mut [u8],
        in_host: Rect,
        extent: Extent,
    ) -> Result<()> {
        // For a small read, the second wait would cost more than staging.
        if extent.into_iter().fold(1, usize::saturating_mul) >= 1 << 20 {
            buffer.region().allocation().inspect(|allocation| allocation.await_direct_read());
        }
        trusted::lend_mut(host, |sink| self.read_block(buffer, in_buffer, sink, in_host, extent)?.wait())
    }

    /// Copies between two blocks that share no byte. They may lie in one buffer.
    pub fn copy_rect(
        &self,
        from: &Buffer<u8>,
        in_from: Rect,
        to: &Buffer<u8>,
        in_to: Rect,
        extent: Extent,
    ) -> Result<Event> {
        let source = Block::new("the copy's source", in_from, extent, from.len() as u64)?;
        let destination = Block::new("the copy's destination", in_to, extent, to.len() as u64)?;
        self.transfer("copy", |plan| plan.copy_block(from.region(), source, to.region(), destination))
    }

    /// Fills each row of a block with copies of `pattern`, whose length divides the row's.
    pub fn fill_rect(&self, buffer: &Buffer<u8>, in_buffer: Rect, pattern: &[u8], extent: Extent) -> Result<Event> {
        let block = Block::new("the fill", in_buffer, extent, buffer.len() as u64)?;
        if pattern.is_empty() || !extent[0].is_multiple_of(pattern.len()) {
            return Err(Error::Misaligned {
                what: "the fill's row",
                bytes: extent[0] as u64,
                unit: pattern.len() as u64,
            });
        }
        self.transfer("fill", |plan| plan.fill(buffer.region(), block, pattern))
    }

    fn write_block(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        source: HostSource,
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        let to = Block::new("the write", in_buffer, extent, buffer.len() as u64)?;
        let from = Block::new("the write's host memory", in_host, extent, (*source.lock()).as_ref().len() as u64)?;
        self.transfer("write", |plan| plan.upload(&source, from, buffer.region(), to))
    }

    pub(super) fn read_block(
        &self,
        buffer: &Buffer<u8>,
        in_buffer: Rect,
        sink: HostSink,
        in_host: Rect,
        extent: Extent,
    ) -> Result<Event> {
        let from = Block::new("the read", in_buffer, extent, buffer.len() as u64)?;
        let to = Block::new("the read's host memory", in_host, extent, (*sink.lock()).as_mut().len() as u64)?;
        self.transfer("read", |plan| plan.download(buffer.region(), from, &sink, to))
    }

    fn transfer(&self, name: &str, build: impl FnOnce(&mut Plan) -> Result<()>) -> Result<Event> {
        let mut plan = self.plan(name);
        build(&mut plan)?;
        plan.submit()
    }
}

fn same_length(what: &'static str, from: usize, to: usize) -> Result<()> {
    if from == to { Ok(()) } else { Err(Error::LengthMismatch { what, from, to }) }
}

pub(super) fn host_vec<T: Pod>(len: usize) -> Result<Vec<T>> {
    bytemuck::try_zeroed_vec(len).map_err(|()| Error::OutOfMemory { what: format!("{len} elements on the host") })
}
