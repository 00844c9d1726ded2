//! Reads, writes, copies and fills of buffers and images. The runtime checks bounds and overlap.
//!
//! # Safety
//! Each `unsafe` function here needs its host pointer to be null, or valid for the region until the command has ended.

use std::ffi::c_void;

use opencl_sys::*;
use wgcl::{Color, Rect};

use super::device::LARGEST_TYPE_BYTES;
use super::host::{HostMemory, Placement};
use super::image::{Area, host_placement};
use super::memory::Memory;
use super::queue::{Order, Queue};
use crate::ffi::{FromC, Handle, Result, ensure};

/// A blocking write up to this size may return once its bytes are taken, since the wait would cost more than the write.
const UNAWAITED_WRITE_BYTES: usize = 512 << 10;

/// One region in two pieces of linear memory: a buffer and the host, or a copy's source and destination.
pub(crate) struct Regions(pub Placement, pub Placement);

type Sizes = *const usize;

impl FromC<(Sizes, Sizes, Sizes, usize, usize, usize, usize)> for Regions {
    unsafe fn from_c(raw: (Sizes, Sizes, Sizes, usize, usize, usize, usize)) -> Result<Self> {
        let (first, second, region, first_row, first_slice, second_row, second_slice) = raw;
        // SAFETY: the caller's promise is passed on.
        let [first, second, region] = [first, second, region].map(|sizes| unsafe { <[usize; 3]>::from_c(sizes) });
        let region = region?;
        ensure!(!region.contains(&0), CL_INVALID_VALUE, "a region has at least one byte along each axis");
        let place = |origin, pitches| {
            let placement = Placement::new(origin, region, pitches)?;
            let Rect { row_pitch, slice_pitch, .. } = placement.rect;
            let valid = slice_pitch / region[1] >= row_pitch || slice_pitch.is_multiple_of(row_pitch);
            ensure!(valid, CL_INVALID_VALUE, "the slice pitch {slice_pitch} is less than {} rows", region[1]);
            Ok(placement)
        };
        Ok(Self(place(first?, (first_row, first_slice))?, place(second?, (second_row, second_slice))?))
    }
}

impl Regions {
    fn linear(first_offset: usize, second_offset: usize, size: usize) -> Result<Self> {
        Ok(Self(Placement::linear(first_offset, size)?, Placement::linear(second_offset, size)?))
    }
}

/// A region of a memory object's bytes, and the same region of host memory.
#[derive(Clone)]
pub(super) struct Exchange {
    pub in_device: Rect,
    pub host: HostMemory,
    pub in_host: Placement,
}

impl Exchange {
    unsafe fn of_buffer(memory: &Memory, Regions(in_buffer, in_host): Regions, host: *const c_void) -> Result<Self> {
        memory.buffer()?;
        // SAFETY: as the caller promises.
        Ok(Self { in_device: in_buffer.rect, host: unsafe { HostMemory::borrowed(host, in_host.end) }?, in_host })
    }

    unsafe fn of_image(memory: &Memory, area: Area, pitches: (usize, usize), host: *const c_void) -> Result<Self> {
        let image = memory.image()?;
        let window = area.within(image)?;
        let (in_device, in_host) = (image.locate(window)?.0, host_placement(image, window, pitches)?);
        // SAFETY: as the caller promises.
        Ok(Self { in_device, host: unsafe { HostMemory::borrowed(host, in_host.end) }?, in_host })
    }

    pub fn download(self, queue: &wgcl::Queue, memory: &Memory) -> wgcl::Result<wgcl::Event> {
        queue.read_rect_async(&memory.bytes, self.in_device, self.host, self.in_host.rect, self.in_host.extent)
    }

    pub fn upload(self, queue: &wgcl::Queue, memory: &Memory) -> wgcl::Result<wgcl::Event> {
        queue.write_rect_async(&memory.bytes, self.in_device, self.host, self.in_host.rect, self.in_host.extent)
    }

    fn read(self, queue: &Handle<Queue>, memory: &Memory, kind: cl_command_type, order: Order) -> Result<()> {
        memory.check_context(queue)?;
        memory.flags.check_host_reads()?;
        queue.enqueue(kind, order, |queue| self.download(queue, memory))
    }

    fn write(self, queue: &Handle<Queue>, memory: &Memory, kind: cl_command_type, order: Order) -> Result<()> {
        memory.check_context(queue)?;
        memory.flags.check_host_writes()?;
        let Placement { rect, extent, end } = self.in_host;
        if end - rect.offset <= UNAWAITED_WRITE_BYTES && queue.hides_the_wait(&order) {
            let written = queue.runtime.write_rect(&memory.bytes, self.in_device, self.host.as_ref(), rect, extent);
            return written.map(drop).map_err(|error| queue.context.report(error));
        }
        queue.enqueue(kind, order, |queue| self.upload(queue, memory))
    }
}

pub(super) unsafe fn read_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: *mut c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let exchange = unsafe { Exchange::of_buffer(&buffer, Regions::linear(offset, 0, size)?, host) }?;
    exchange.read(&queue, &buffer, CL_COMMAND_READ_BUFFER, order.blocking(blocking))
}

pub(super) unsafe fn write_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    offset: usize,
    size: usize,
    host: *const c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let exchange = unsafe { Exchange::of_buffer(&buffer, Regions::linear(offset, 0, size)?, host) }?;
    exchange.write(&queue, &buffer, CL_COMMAND_WRITE_BUFFER, order.blocking(blocking))
}

pub(crate) unsafe fn read_rect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    regions: Regions,
    host: *mut c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let exchange = unsafe { Exchange::of_buffer(&buffer, regions, host) }?;
    exchange.read(&queue, &buffer, CL_COMMAND_READ_BUFFER_RECT, order.blocking(blocking))
}

pub(crate) unsafe fn write_rect(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    blocking: bool,
    regions: Regions,
    host: *const c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let exchange = unsafe { Exchange::of_buffer(&buffer, regions, host) }?;
    exchange.write(&queue, &buffer, CL_COMMAND_WRITE_BUFFER_RECT, order.blocking(blocking))
}

pub(super) unsafe fn read_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    area: Area,
    pitches: (usize, usize),
    host: *mut c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let exchange = unsafe { Exchange::of_image(&image, area, pitches, host) }?;
    exchange.read(&queue, &image, CL_COMMAND_READ_IMAGE, order.blocking(blocking))
}

pub(super) unsafe fn write_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    blocking: bool,
    area: Area,
    pitches: (usize, usize),
    host: *const c_void,
    order: Order,
) -> Result<()> {
    // SAFETY: the caller's promise is passed on.
    let exchange = unsafe { Exchange::of_image(&image, area, pitches, host) }?;
    exchange.write(&queue, &image, CL_COMMAND_WRITE_IMAGE, order.blocking(blocking))
}

pub(super) fn copy_buffer(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_offset: usize,
    to_offset: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    copy(&queue, [&from, &to], Regions::linear(from_offset, to_offset, size)?, CL_COMMAND_COPY_BUFFER, order)
}

pub(crate) fn copy_rect(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    regions: Regions,
    order: Order,
) -> Result<()> {
    let (source, destination) = (regions.0.rect, regions.1.rect);
    let alike = source.row_pitch == destination.row_pitch || source.slice_pitch == destination.slice_pitch;
    ensure!(from != to || alike, CL_INVALID_VALUE, "a copy within a buffer cannot change both pitches");
    copy(&queue, [&from, &to], regions, CL_COMMAND_COPY_BUFFER_RECT, order)
}

fn copy(
    queue: &Handle<Queue>,
    [from, to]: [&Memory; 2],
    Regions(source, destination): Regions,
    kind: cl_command_type,
    order: Order,
) -> Result<()> {
    from.check_context(queue).and(to.check_context(queue))?;
    let (from, to) = (from.buffer()?, to.buffer()?);
    queue.enqueue(kind, order, |queue| queue.copy_rect(from, source.rect, to, destination.rect, source.extent))
}

pub(super) fn copy_image(
    queue: Handle<Queue>,
    from: Handle<Memory>,
    to: Handle<Memory>,
    from_origin: [usize; 3],
    to_origin: [usize; 3],
    region: [usize; 3],
    order: Order,
) -> Result<()> {
    let (from, to) = (from.image()?, to.image()?);
    let window = Area { origin: from_origin, region }.within(from)?;
    let origin = Area { origin: to_origin, region }.within(to)?.origin;
    queue.enqueue(CL_COMMAND_COPY_IMAGE, order, |queue| queue.copy_image(from, window, to, origin))
}

pub(super) fn copy_image_to_buffer(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    buffer: Handle<Memory>,
    area: Area,
    offset: usize,
    order: Order,
) -> Result<()> {
    let (image, buffer) = (image.image()?, buffer.buffer()?.slice(offset..)?);
    let window = area.within(image)?;
    queue.enqueue(CL_COMMAND_COPY_IMAGE_TO_BUFFER, order, |queue| queue.copy_image_to_buffer(image, window, &buffer))
}

pub(super) fn copy_buffer_to_image(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    image: Handle<Memory>,
    offset: usize,
    area: Area,
    order: Order,
) -> Result<()> {
    let (buffer, image) = (buffer.buffer()?.slice(offset..)?, image.image()?);
    let window = area.within(image)?;
    queue.enqueue(CL_COMMAND_COPY_BUFFER_TO_IMAGE, order, |queue| queue.copy_buffer_to_image(&buffer, image, window))
}

pub(super) unsafe fn fill_buffer(
    queue: Handle<Queue>,
    buffer: Handle<Memory>,
    pattern: *const c_void,
    pattern_size: usize,
    offset: usize,
    size: usize,
    order: Order,
) -> Result<()> {
    buffer.check_context(&queue)?;
    let is_a_type = pattern_size.is_power_of_two() && pattern_size <= LARGEST_TYPE_BYTES;
    ensure!(is_a_type, CL_INVALID_VALUE, "a pattern has the size of a scalar or vector type, not {pattern_size}");
    ensure!(offset.is_multiple_of(pattern_size), CL_INVALID_VALUE, "a fill starts at a multiple of the pattern's size");
    // SAFETY: as the caller promises.
    let (buffer, pattern) = (buffer.buffer()?, unsafe { HostMemory::borrowed(pattern, pattern_size) }?);
    queue.enqueue(CL_COMMAND_FILL_BUFFER, order, |queue| {
        queue.fill_rect(buffer, Rect::packed(offset), pattern.as_ref(), [size, 1, 1])
    })
}

pub(super) unsafe fn fill_image(
    queue: Handle<Queue>,
    image: Handle<Memory>,
    colour: *const c_void,
    area: Area,
    order: Order,
) -> Result<()> {
    let image = image.image()?;
    // SAFETY: the caller promises four 32-bit components.
    let bits = bytemuck::pod_read_unaligned(unsafe { HostMemory::borrowed(colour, 16) }?.as_ref());
    let (window, colour) = (area.within(image)?, Color::from_bits(bits, image.description().format.channel));
    queue.enqueue(CL_COMMAND_FILL_IMAGE, order, |queue| queue.fill_image(image, window, colour))
}
