//! The facts about a launch that a kernel is specialised for. Launches with equal variants share a pipeline.
//!
//! A *root* is one range of one allocation that a kernel binds. Arguments that overlap, one of them written, share a
//! root and differ by their offsets in it; all other arguments have a root each.

use crate::image::{Addressing, Filter, ImageFormat, Sampler};
use crate::signature::{Access, ParameterKind, Signature};

/// Everything about a launch that changes the generated WGSL. Scalar values are not part of it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Work-items along each axis of a group.
    pub local_size: [u32; 3],
    /// The groups overhang the grid, so work-items past the global size must do nothing. Only kernels that never
    /// [observe groups](Usage::observes_groups) are launched this way.
    pub ragged: bool,
    /// The global offset is not zero.
    pub offset: bool,
    /// One entry for each parameter.
    pub arguments: Vec<ArgumentShape>,
    /// For each root, whether it must be bound `read_write`: some argument writes to its allocation.
    pub writable_roots: Vec<bool>,
}

impl Variant {
    /// The commonest launch of a kernel, for translating it with no launch at hand.
    ///
    /// It has whole groups of `local_size`, unless the kernel requires another; no global offset; a whole buffer of its
    /// own for each pointer; `local_bytes` for each argument in local memory; RGBA images of normalised bytes; and
    /// samplers that take the nearest pixel.
    pub fn usual(signature: &Signature, usage: &Usage, local_size: [u32; 3], local_bytes: u32) -> Self {
        let sampler = Sampler { normalized: false, addressing: Addressing::ClampToEdge, filter: Filter::Nearest };
        let mut writable_roots = Vec::new();
        let arguments = signature.parameters.iter().zip(&usage.access).map(|(parameter, access)| {
            let mut placement = || {
                writable_roots.push(access.is_some_and(Access::writes));
                Placement { root: writable_roots.len() as u32 - 1, offset: Offset::Zero }
            };
            match parameter.kind {
                ParameterKind::Value(_) => ArgumentShape::Value,
                ParameterKind::Buffer { .. } => ArgumentShape::Buffer(placement()),
                ParameterKind::Local(_) => ArgumentShape::Local(local_bytes),
                ParameterKind::Image { .. } => ArgumentShape::Image(placement(), ImageFormat::RGBA8),
                ParameterKind::Sampler => ArgumentShape::Sampler(sampler),
            }
        });
        let arguments = arguments.collect();
        let local_size = signature.required_local_size.unwrap_or(local_size);
        Self { local_size, ragged: false, offset: false, arguments, writable_roots }
    }
}

/// The part of one argument that a variant fixes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ArgumentShape {
    /// A value. Its words are its bytes in order, padded with zeros.
    Value,
    /// A null pointer.
    Null,
    /// A buffer. Its one word is its offset in bytes within the root.
    Buffer(Placement),
    /// This many bytes of local memory.
    Local(u32),
    /// An image. Its words are listed by [`ImageWord`].
    Image(Placement, ImageFormat),
    /// A sampler.
    Sampler(Sampler),
}

/// Where a buffer or an image lies.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Placement {
    /// Its root. An argument that the kernel never accesses has one too, which the layout need not bind.
    pub root: u32,
    /// What is known of its offset within the root.
    pub offset: Offset,
}

/// What is known of an argument's offset within its root. A root starts at a multiple of 16 bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Offset {
    /// It starts where the root does.
    Zero,
    /// It is a multiple of this power of two, at most 16.
    MultipleOf(u8),
}

impl Offset {
    /// What a variant records of an offset of `bytes`.
    pub fn of(bytes: u64) -> Self {
        if bytes == 0 { Self::Zero } else { Self::MultipleOf(1 << bytes.trailing_zeros().min(4)) }
    }
}

/// The words of an image argument, in order. Pixel (x, y, z) is at
/// `Offset + x * pixel bytes + y * RowPitch + z * SlicePitch`. The layers of an array, a 1D array too, run along z.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ImageWord {
    /// The first pixel's offset in bytes within the root.
    Offset,
    /// Pixels along x.
    Width,
    /// Pixels along y; 1 for the 1D kinds.
    Height,
    /// Slices or layers along z; 1 where there are none.
    Depth,
    /// Bytes from one row to the next.
    RowPitch,
    /// Bytes from one slice or layer to the next.
    SlicePitch,
}

/// What a kernel does with its arguments, whatever the variant.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Usage {
    /// For each parameter, how the kernel accesses the buffer or image; `None` if it does not.
    pub access: Vec<Option<Access>>,
    /// The result may depend on the local size: the kernel uses local memory, barriers, subgroups or group ids.
    pub observes_groups: bool,
    /// Bytes of local memory that the kernel declares itself.
    pub local_memory_bytes: u32,
    /// Bytes of private arrays and structs for each work-item.
    pub private_memory_bytes: u32,
}
