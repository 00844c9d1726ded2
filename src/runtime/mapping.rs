//! A buffer's contents on the host: read without blocking, or mapped to be changed and written back.

use std::future::Future;
use std::ops::{Deref, DerefMut};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Poll, ready};

use bytemuck::Pod;
use parking_lot::Mutex;

use super::transfer::host_vec;
use super::{Buffer, Event, Queue, Rect};
use crate::Result;

/// A typed vector seen as bytes.
struct Elements<T>(Vec<T>);

impl<T: Pod> AsRef<[u8]> for Elements<T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(&self.0)
    }
}

impl<T: Pod> AsMut<[u8]> for Elements<T> {
    fn as_mut(&mut self) -> &mut [u8] {
        bytemuck::cast_slice_mut(&mut self.0)
    }
}

/// A read in progress. Await it, or [`wait`](Self::wait) for it, to get the data.
#[must_use = "the data is lost unless the read is awaited or waited for"]
pub struct Readback<T> {
    event: Event,
    data: Arc<Mutex<Elements<T>>>,
}

impl<T> Readback<T> {
    /// The read's event, for wait lists.
    pub fn event(&self) -> &Event {
        &self.event
    }

    /// Blocks until the data has arrived.
    pub fn wait(self) -> Result<Vec<T>> {
        self.event.wait().map(|()| self.take())
    }

    fn take(&self) -> Vec<T> {
        std::mem::take(&mut self.data.lock().0)
    }
}

impl<T> Future for Readback<T> {
    type Output = Result<Vec<T>>;

    fn poll(mut self: Pin<&mut Self>, task: &mut std::task::Context<'_>) -> Poll<Self::Output> {
        Poll::Ready(ready!(Pin::new(&mut self.event).poll(task)).map(|()| self.take()))
    }
}

/// What a mapping is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapMode {
    /// It starts with the buffer's contents, and changes to it are discarded.
    Read,
    /// It starts with the buffer's contents, and is written back.
    ReadWrite,
    /// It starts as zeros, which saves the read, and is written back.
    Overwrite,
}

/// A buffer's elements as a slice on the host. Dropping it unmaps it.
pub struct Mapping<T: Pod + Send> {
    data: Vec<T>,
    write_back: Option<(Queue, Buffer<u8>)>,
}

impl<T: Pod + Send> Mapping<T> {
    /// Writes the elements back, unless the mode was [`MapMode::Read`], and returns that command's event.
    pub fn unmap(mut self) -> Result<Option<Event>> {
        self.write_back()
    }

    fn write_back(&mut self) -> Result<Option<Event>> {
        let Some((queue, buffer)) = self.write_back.take() else { return Ok(None) };
        let data = Elements(std::mem::take(&mut self.data));
        queue.write_rect_async(&buffer, Rect::default(), data, Rect::default(), [buffer.len(), 1, 1]).map(Some)
    }
}

impl<T: Pod + Send> Drop for Mapping<T> {
    fn drop(&mut self) {
        // `map` made the write's checks, so only a lost device can fail it, and every later call reports that.
        let _ = self.write_back();
    }
}

impl<T: Pod + Send> Deref for Mapping<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.data
    }
}

impl<T: Pod + Send> DerefMut for Mapping<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.data
    }
}

impl Queue {
    /// Starts to read the buffer, without waiting.
    pub fn read_async<T: Pod + Send>(&self, buffer: &Buffer<T>) -> Result<Readback<T>> {
        let data = Arc::new(Mutex::new(Elements(host_vec(buffer.len())?)));
        let (bytes, whole) = (buffer.bytes(), Rect::default());
        let event = self.read_block(&bytes, whole, data.clone(), whole, [bytes.len(), 1, 1])?;
        Ok(Readback { event, data })
    }

    /// Waits for the buffer's contents, as a slice that can be changed.
    pub fn map<T: Pod + Send>(&self, buffer: &Buffer<T>, mode: MapMode) -> Result<Mapping<T>> {
        let written = mode != MapMode::Read;
        if written {
            self.plan("map").check(buffer.region(), wgcl_translate::signature::Access::Write)?;
        }
        let data = if mode == MapMode::Overwrite { host_vec(buffer.len())? } else { self.read(buffer)? };
        Ok(Mapping { data, write_back: written.then(|| (self.clone(), buffer.bytes())) })
    }
}
