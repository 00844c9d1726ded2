//! Maps. A map is a read into a copy of the object on the host, and an unmap writes that region back.
//!
//! The copy is the application's own memory under `CL_MEM_USE_HOST_PTR`. Otherwise the first map allocates it, and it
//! lasts as long as the object, so that later maps find their pages ready.

use std::ffi::c_void;

use opencl_sys::*;
use parking_lot::Mutex;
use wgcl::Rect;

use super::host::{HostMemory, Placement};
use super::image::{Area, is_stacked};
use super::memory::Memory;
use super::queue::{Order, Queue};
use super::transfer::Exchange;
use crate::ffi::{FromC, Handle, Out, Result, ensure, failure};

/// The maps of one memory object.
#[derive(Default)]
pub(super) struct Maps {
    copy: Mutex<Option<HostMemory>>,
    open: Mutex<Vec<Map>>,
}

struct Map {
    exchange: Exchange,
    writes_back: bool,
}

impl Maps {
    pub fn count(&self) -> usize {
        self.open.lock().len()
    }
}

impl Memory {
    /// The object's bytes on the host, and its row and slice pitches there.
    fn host_copy(&self) -> Result<(HostMemory, (usize, usize))> {
        let description = self.image.as_ref().map(wgcl::Image::description);
        let packed = description.map_or((0, 0), |image| (image.row_pitch, image.slice_pitch));
        if let Some((host, pitches)) = &self.host {
            return Ok((host.clone(), if *pitches == (0, 0) { packed } else { *pitches }));
        }
        let mut copy = self.maps.copy.lock();
        let host = copy.take().map_or_else(|| HostMemory::zeroed(self.bytes.len()), Ok)?;
        Ok((copy.insert(host).clone(), packed))
    }
}

pub(super) fn map_buffer(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<*mut u8> {
    memory.buffer()?.slice(offset..offset.saturating_add(size))?;
    ensure!(size > 0, CL_INVALID_VALUE, "a map has at least one byte");
    let host = memory.host_copy()?.0.part(offset..offset + size);
    let exchange = Exchange { in_device: Rect::packed(offset), host, in_host: Placement::linear(0, size)? };
    map(&queue, &memory, flags, exchange, CL_COMMAND_MAP_BUFFER, order.blocking(blocking))
}

pub(super) fn map_image(
    queue: Handle<Queue>,
    memory: Handle<Memory>,
    blocking: bool,
    flags: cl_map_flags,
    area: Area,
    PitchesOut(row_pitch, slice_pitch): PitchesOut,
    order: Order,
) -> Result<*mut u8> {
    let image = memory.image()?;
    let stacked = is_stacked(image.description().kind);
    let can_tell = row_pitch.is_wanted() && (slice_pitch.is_wanted() || !stacked);
    ensure!(can_tell, CL_INVALID_VALUE, "a map of an image needs a place for each of its pitches");
    let window = area.within(image)?;
    let (in_device, extent) = image.locate(window)?;

    let ([x, y, z], (whole, pitches)) = (window.origin, memory.host_copy()?);
    let in_whole = Placement::new([x * image.description().format.pixel_bytes(), y, z], extent, pitches)?;
    let host = whole.part(in_whole.rect.offset..in_whole.end);
    let exchange = Exchange { in_device, host, in_host: Placement::new([0; 3], extent, pitches)? };
    let mapped = map(&queue, &memory, flags, exchange, CL_COMMAND_MAP_IMAGE, order.blocking(blocking))?;
    row_pitch.set(pitches.0);
    slice_pitch.set(if stacked { pitches.1 } else { 0 });
    Ok(mapped)
}

/// Where C wants the row and slice pitches of a map.
pub(super) struct PitchesOut(Out<usize>, Out<usize>);

impl FromC<(*mut usize, *mut usize)> for PitchesOut {
    unsafe fn from_c((row, slice): (*mut usize, *mut usize)) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        unsafe { Ok(Self(Out::from_c(row)?, Out::from_c(slice)?)) }
    }
}

fn map(
    queue: &Handle<Queue>,
    memory: &Memory,
    flags: cl_map_flags,
    exchange: Exchange,
    kind: cl_command_type,
    order: Order,
) -> Result<*mut u8> {
    memory.check_context(queue)?;
    let discards = flags == CL_MAP_WRITE_INVALIDATE_REGION;
    let valid = discards || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure!(valid, CL_INVALID_VALUE, "{flags:#x} is not a set of map flags");
    if flags & CL_MAP_READ != 0 {
        memory.flags.check_host_reads()?;
    }
    if flags & !CL_MAP_READ != 0 {
        memory.flags.check_host_writes()?;
    }
    queue.enqueue(
        kind,
        order,
        |queue| if discards { nothing(queue) } else { exchange.clone().download(queue, memory) },
    )?;
    let mapped = exchange.host.start();
    // With no flag at all, the application may have meant either.
    memory.maps.open.lock().push(Map { exchange, writes_back: flags != CL_MAP_READ });
    Ok(mapped)
}

pub(super) fn unmap(queue: Handle<Queue>, memory: Handle<Memory>, mapped: *mut c_void, order: Order) -> Result<()> {
    memory.check_context(&queue)?;
    let map = {
        let mut open = memory.maps.open.lock();
        let index = open.iter().position(|map| map.exchange.host.start() == mapped.cast());
        open.remove(index.ok_or_else(|| failure!(CL_INVALID_VALUE, "{mapped:p} is not a map of this memory object"))?)
    };
    let enqueued = queue.enqueue(CL_COMMAND_UNMAP_MEM_OBJECT, order, |queue| {
        if map.writes_back { map.exchange.clone().upload(queue, &memory) } else { nothing(queue) }
    });
    enqueued.inspect_err(|_| memory.maps.open.lock().push(map))
}

/// A command that does no work. A marker would wait for more than the wait list in an out-of-order queue.
fn nothing(queue: &wgcl::Queue) -> wgcl::Result<wgcl::Event> {
    queue.migrate::<u8>(&[])
}
