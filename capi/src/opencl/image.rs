//! Making images, their formats, and the regions that commands name in them.
//!
//! OpenCL puts the layers of a 1D array on the second axis, and the runtime on the third. [`Area`] is where they swap.

use std::ffi::c_void;

use opencl_sys::*;
use wgcl::{ChannelOrder, ChannelType, ImageDescription, ImageFormat, ImageKind, Rect, Window};

use super::Constants;
use super::context::Context;
use super::host::{HostMemory, Placement};
use super::memory::{Flags, Memory};
use crate::ffi::{Failure, FromC, Handle, Info, OutList, Properties, Result, ensure, failure};

const KINDS: Constants<ImageKind> = Constants(&[
    (CL_MEM_OBJECT_IMAGE1D, ImageKind::D1),
    (CL_MEM_OBJECT_IMAGE1D_BUFFER, ImageKind::D1Buffer),
    (CL_MEM_OBJECT_IMAGE1D_ARRAY, ImageKind::D1Array),
    (CL_MEM_OBJECT_IMAGE2D, ImageKind::D2),
    (CL_MEM_OBJECT_IMAGE2D_ARRAY, ImageKind::D2Array),
    (CL_MEM_OBJECT_IMAGE3D, ImageKind::D3),
]);
const ORDERS: Constants<ChannelOrder> = Constants(&[
    (CL_R, ChannelOrder::R),
    (CL_A, ChannelOrder::A),
    (CL_RG, ChannelOrder::Rg),
    (CL_RGBA, ChannelOrder::Rgba),
    (CL_BGRA, ChannelOrder::Bgra),
]);
const CHANNELS: Constants<ChannelType> = Constants(&[
    (CL_UNORM_INT8, ChannelType::Unorm8),
    (CL_UNORM_INT16, ChannelType::Unorm16),
    (CL_SNORM_INT8, ChannelType::Snorm8),
    (CL_SNORM_INT16, ChannelType::Snorm16),
    (CL_SIGNED_INT8, ChannelType::I8),
    (CL_SIGNED_INT16, ChannelType::I16),
    (CL_SIGNED_INT32, ChannelType::I32),
    (CL_UNSIGNED_INT8, ChannelType::U8),
    (CL_UNSIGNED_INT16, ChannelType::U16),
    (CL_UNSIGNED_INT32, ChannelType::U32),
    (CL_HALF_FLOAT, ChannelType::F16),
    (CL_FLOAT, ChannelType::F32),
]);

impl FromC<*const cl_image_format> for ImageFormat {
    unsafe fn from_c(raw: *const cl_image_format) -> Result<Self> {
        // SAFETY: the caller promises null or one format.
        let Some(&cl_image_format { image_channel_order: order, image_channel_data_type: channel }) =
            (unsafe { raw.as_ref() })
        else {
            return Err(failure!(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "the image format is null"));
        };
        let known = (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel);
        let format =
            ORDERS.meaning(order).zip(CHANNELS.meaning(channel)).map(|(order, channel)| Self { order, channel });
        let valid = known && format.is_none_or(is_valid);
        ensure!(valid, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR, "{order:#x} and {channel:#x} are not an image format");
        format.ok_or_else(|| failure!(CL_IMAGE_FORMAT_NOT_SUPPORTED, "wgcl lacks the format {order:#x}, {channel:#x}"))
    }
}

/// OpenCL has BGRA for 8-bit channels only.
fn is_valid(format: ImageFormat) -> bool {
    format.order != ChannelOrder::Bgra || format.channel.bytes() == 1
}

fn constants(format: ImageFormat) -> [cl_uint; 2] {
    [ORDERS.constant(format.order), CHANNELS.constant(format.channel)]
}

pub(super) fn type_of(image: &wgcl::Image) -> cl_mem_object_type {
    KINDS.constant(image.description().kind)
}

/// Whether the image has slices or layers.
pub(super) fn is_stacked(kind: ImageKind) -> bool {
    matches!(kind, ImageKind::D1Array | ImageKind::D2Array | ImageKind::D3)
}

pub(super) fn supported_formats(
    _: Handle<Context>,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    list: OutList<cl_image_format>,
) -> Result<()> {
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure!(KINDS.meaning(kind).is_some(), CL_INVALID_VALUE, "{kind:#x} is not a type of image");
    ensure!(list.capacity() != Some(0), CL_INVALID_VALUE, "the list has room for no entry");
    // Images that one kernel both reads and writes are an optional feature.
    let orders = ChannelOrder::ALL.into_iter().filter(|_| flags & CL_MEM_KERNEL_READ_AND_WRITE == 0);
    let formats = orders.flat_map(|order| ChannelType::ALL.map(|channel| ImageFormat { order, channel }));
    let formats: Vec<_> = formats.filter(|&format| is_valid(format)).map(constants).collect();
    list.set(
        formats
            .into_iter()
            .map(|[order, channel]| cl_image_format { image_channel_order: order, image_channel_data_type: channel }),
    );
    Ok(())
}

/// A `cl_image_desc`.
pub(super) struct Shape {
    kind: ImageKind,
    size: [usize; 3],
    /// The row and slice pitches of the host's pixels.
    pitches: (usize, usize),
    buffer: Option<Handle<Memory>>,
}

impl FromC<*const cl_image_desc> for Shape {
    unsafe fn from_c(raw: *const cl_image_desc) -> Result<Self> {
        let invalid = |reason: &str| failure!(CL_INVALID_IMAGE_DESCRIPTOR, "{reason}");
        // SAFETY: the caller promises null or one description.
        let given = unsafe { raw.as_ref() }.ok_or_else(|| invalid("the image description is null"))?;
        let kind = KINDS.meaning(given.image_type).ok_or_else(|| invalid("the image's type is not one of image"))?;
        let plain = given.num_mip_levels == 0 && given.num_samples == 0;
        ensure!(plain, CL_INVALID_IMAGE_DESCRIPTOR, "wgcl does not offer mipmaps or multisampling");
        let [height, depth] = match kind {
            ImageKind::D1 | ImageKind::D1Buffer => [1, 1],
            ImageKind::D1Array => [1, given.image_array_size],
            ImageKind::D2 => [given.image_height, 1],
            ImageKind::D2Array => [given.image_height, given.image_array_size],
            ImageKind::D3 => [given.image_height, given.image_depth],
        };
        // SAFETY: the caller promises a handle or null there.
        let buffer = unsafe { Option::from_c(given.buffer) }.map_err(|bad| invalid(&bad.reason))?;
        let pitches = (given.image_row_pitch, if is_stacked(kind) { given.image_slice_pitch } else { 0 });
        Ok(Self { kind, size: [given.image_width, height, depth], pitches, buffer })
    }
}

/// # Safety
/// As for [`create_with_properties`].
pub(super) unsafe fn create(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: ImageFormat,
    shape: Shape,
    host: *mut c_void,
) -> Result<Handle<Memory>> {
    // SAFETY: the caller's promise is passed on.
    unsafe { create_with_properties(context, Properties::default(), flags, format, shape, host) }
}

/// OpenCL 1.1's 2D image.
///
/// # Safety
/// As for [`create_with_properties`].
pub(super) unsafe fn create_2d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: ImageFormat,
    (width, height, row_pitch): (usize, usize, usize),
    host: *mut c_void,
) -> Result<Handle<Memory>> {
    let shape = Shape { kind: ImageKind::D2, size: [width, height, 1], pitches: (row_pitch, 0), buffer: None };
    // SAFETY: the caller's promise is passed on.
    unsafe { create(context, flags, format, shape, host) }.map_err(without_descriptor)
}

/// OpenCL 1.1's 3D image.
///
/// # Safety
/// As for [`create_with_properties`].
pub(super) unsafe fn create_3d(
    context: Handle<Context>,
    flags: cl_mem_flags,
    format: ImageFormat,
    (width, height, depth, row_pitch, slice_pitch): (usize, usize, usize, usize, usize),
    host: *mut c_void,
) -> Result<Handle<Memory>> {
    let (size, pitches) = ([width, height, depth], (row_pitch, slice_pitch));
    let shape = Shape { kind: ImageKind::D3, size, pitches, buffer: None };
    // SAFETY: the caller's promise is passed on.
    unsafe { create(context, flags, format, shape, host) }.map_err(without_descriptor)
}

/// OpenCL 1.1 has no descriptor to blame.
fn without_descriptor(failure: Failure) -> Failure {
    if failure.code == CL_INVALID_IMAGE_DESCRIPTOR { failure.with_code(CL_INVALID_IMAGE_SIZE) } else { failure }
}

/// # Safety
/// `host` is null or has the pixels that `shape` describes, which with `CL_MEM_USE_HOST_PTR` outlive the image.
pub(super) unsafe fn create_with_properties(
    context: Handle<Context>,
    properties: Properties<cl_mem_properties>,
    flags: cl_mem_flags,
    format: ImageFormat,
    Shape { kind, size, pitches, buffer }: Shape,
    host: *mut c_void,
) -> Result<Handle<Memory>> {
    properties.read([], CL_INVALID_PROPERTY)?;
    let flags = Flags::new(flags)?;
    flags.check_host_pointer(host)?;
    ensure!(!size.contains(&0), CL_INVALID_IMAGE_DESCRIPTOR, "an image has at least one pixel along each axis");
    let description = ImageDescription::new(kind, format, size);
    match (kind, buffer) {
        (ImageKind::D1Buffer, Some(buffer)) => {
            return Ok(Handle::new(Memory { properties, ..view_of(buffer, &context, flags, &description)? }));
        }
        (ImageKind::D2, Some(_)) => return Err(failure!(CL_INVALID_OPERATION, "wgcl makes no 2D image of a buffer")),
        (ImageKind::D1Buffer, None) | (_, Some(_)) => {
            return Err(failure!(CL_INVALID_IMAGE_DESCRIPTOR, "a buffer goes with the type of a 1D image buffer"));
        }
        (_, None) => {}
    }
    ensure!(!host.is_null() || pitches == (0, 0), CL_INVALID_IMAGE_DESCRIPTOR, "pitches go with a host pointer");

    let image = context.runtime.image(&description).map_err(|error| context.report(error))?;
    let in_host = host_placement(&image, image.whole(), pitches).and_then(|placement| {
        let Rect { row_pitch, slice_pitch, .. } = placement.rect;
        let whole = row_pitch.is_multiple_of(format.pixel_bytes()) && slice_pitch.is_multiple_of(row_pitch);
        ensure!(whole, CL_INVALID_VALUE, "a row pitch is whole pixels, and a slice pitch whole rows");
        Ok(placement)
    });
    let Placement { rect, extent, end } = in_host.map_err(|bad| bad.with_code(CL_INVALID_IMAGE_DESCRIPTOR))?;
    // SAFETY: as the caller promises.
    let host = unsafe { HostMemory::borrowed(host, end) }.ok();
    if let Some(host) = host.clone() {
        context.runtime.queue().write_rect_async(image.buffer(), Rect::default(), host, rect, extent)?.wait()?;
    }
    let host = host.filter(|_| flags.has(CL_MEM_USE_HOST_PTR)).map(|host| (host, (rect.row_pitch, rect.slice_pitch)));
    let memory = Memory::new(context, flags, image.buffer().clone());
    Ok(Handle::new(Memory { image: Some(image), host, properties, ..memory }))
}

/// An image whose pixels are a buffer's bytes.
fn view_of(
    buffer: Handle<Memory>,
    context: &Handle<Context>,
    flags: Flags,
    description: &ImageDescription,
) -> Result<Memory> {
    let usable = buffer.image.is_none() && buffer.context == *context;
    ensure!(usable, CL_INVALID_IMAGE_DESCRIPTOR, "an image's buffer must be a buffer, and of the same context");
    let flags = flags.inheriting(buffer.flags)?;
    let image = wgcl::Image::from_buffer(&buffer.bytes, description);
    let image = image.map_err(|error| Failure::from(error).with_code(CL_INVALID_IMAGE_SIZE))?;
    let bytes = image.buffer().clone();
    Ok(Memory { image: Some(image), ..Memory::view(buffer, 0, flags, bytes) })
}

/// Where a window's pixels lie in host memory that starts with the first of them.
pub(super) fn host_placement(image: &wgcl::Image, window: Window, pitches: (usize, usize)) -> Result<Placement> {
    let placement = Placement::new([0; 3], image.locate(window)?.1, pitches)?;
    let (Rect { row_pitch, slice_pitch, .. }, [width, rows, _]) = (placement.rect, placement.extent);
    ensure!(row_pitch >= width, CL_INVALID_VALUE, "the row pitch is {row_pitch} bytes, but a row takes {width}");
    ensure!(slice_pitch / rows >= row_pitch, CL_INVALID_VALUE, "the slice pitch is less than {rows} rows");
    ensure!(is_stacked(image.description().kind) || pitches.1 == 0, CL_INVALID_VALUE, "the image has no slices");
    Ok(placement)
}

/// An origin and a region in pixels, along OpenCL's axes.
#[derive(Clone, Copy)]
pub(super) struct Area {
    pub origin: [usize; 3],
    pub region: [usize; 3],
}

impl FromC<(*const usize, *const usize)> for Area {
    unsafe fn from_c((origin, region): (*const usize, *const usize)) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        unsafe { Ok(Self { origin: FromC::from_c(origin)?, region: FromC::from_c(region)? }) }
    }
}

impl Area {
    /// The runtime's window, whose bounds the runtime checks.
    pub fn within(self, image: &wgcl::Image) -> Result<Window> {
        ensure!(!self.region.contains(&0), CL_INVALID_VALUE, "a region has at least one pixel along each axis");
        let layered = image.description().kind == ImageKind::D1Array;
        let axes = |[x, y, z]: [usize; 3]| if layered { [x, z, y] } else { [x, y, z] };
        Ok(Window { origin: axes(self.origin), size: axes(self.region) })
    }
}

pub(super) fn info(memory: Handle<Memory>, name: cl_image_info) -> Result<Info> {
    use ImageKind::{D1Array, D2, D2Array, D3};
    let &ImageDescription { kind, format, size: [width, height, depth], row_pitch, slice_pitch } =
        memory.image()?.description();
    let given = memory.host.as_ref().filter(|_| memory.parent.is_none());
    let (row_pitch, slice_pitch) = given.map_or((row_pitch, slice_pitch), |&(_, pitches)| pitches);
    // What an image of this kind does not have is 0.
    let size_if = |has: bool, size: usize| Info::of::<usize>(if has { size } else { 0 });
    Ok(match name {
        CL_IMAGE_FORMAT => Info::of::<[cl_uint; 2]>(constants(format)),
        CL_IMAGE_ELEMENT_SIZE => Info::of::<usize>(format.pixel_bytes()),
        CL_IMAGE_ROW_PITCH => Info::of::<usize>(row_pitch),
        CL_IMAGE_SLICE_PITCH => size_if(is_stacked(kind), slice_pitch),
        CL_IMAGE_WIDTH => Info::of::<usize>(width),
        CL_IMAGE_HEIGHT => size_if(matches!(kind, D2 | D2Array | D3), height),
        CL_IMAGE_DEPTH => size_if(kind == D3, depth),
        CL_IMAGE_ARRAY_SIZE => size_if(matches!(kind, D1Array | D2Array), depth),
        CL_IMAGE_BUFFER => Info::handle(memory.parent.as_ref().map(|(buffer, _)| buffer)),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of::<cl_uint>(0),
        _ => return Err(Info::unknown(name)),
    })
}
