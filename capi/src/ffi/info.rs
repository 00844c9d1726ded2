//! The answer to an info query, and the one place that applies the specification's size rules to it.

use std::ffi::c_void;

use bytemuck::Pod;
use opencl_sys::{CL_INVALID_VALUE, CL_NAME_VERSION_MAX_NAME_SIZE, cl_bool, cl_uint, cl_version};

use super::{Failure, Handle, Object, Out, Result, ensure, failure};

/// What a `clGet*Info` call answers.
pub(crate) enum Info {
    /// Bytes to copy out.
    Bytes(Vec<u8>),
    /// A size along each axis, of which the caller takes as many as it has room for.
    Axes([usize; 3]),
    /// Blocks to copy to where an array of the caller's pointers says, as `CL_PROGRAM_BINARIES` has it.
    Blocks(Vec<Vec<u8>>),
}

impl Info {
    /// One value. Callers name `T`, since its size is part of the answer.
    pub(crate) fn of<T: Pod>(value: T) -> Self {
        Self::list([value])
    }

    /// An array.
    pub(crate) fn list<T: Pod>(values: impl IntoIterator<Item = T>) -> Self {
        let mut bytes = Vec::new();
        values.into_iter().for_each(|value| bytes.extend_from_slice(bytemuck::bytes_of(&value)));
        Self::Bytes(bytes)
    }

    /// A `cl_bool`.
    pub(crate) fn flag(value: bool) -> Self {
        Self::of::<cl_bool>(value.into())
    }

    /// A string with its final zero.
    pub(crate) fn text(text: impl AsRef<[u8]>) -> Self {
        Self::Bytes([text.as_ref(), &[0]].concat())
    }

    /// A handle, or null.
    pub(crate) fn handle<'a, T: Object>(handle: impl Into<Option<&'a Handle<T>>>) -> Self {
        Self::of::<usize>(handle.into().map_or(0, |handle| handle.raw() as usize))
    }

    /// An array of handles.
    pub(crate) fn handles<T: Object>(handles: &[Handle<T>]) -> Self {
        Self::list(handles.iter().map(|handle| handle.raw() as usize))
    }

    /// An array of `cl_name_version`.
    pub(crate) fn versions<'a>(entries: impl IntoIterator<Item = (&'a str, cl_version)>) -> Self {
        let mut bytes = Vec::new();
        for (name, version) in entries {
            bytes.extend(version.to_ne_bytes());
            let padded = name.bytes().chain(std::iter::repeat(0));
            bytes.extend(padded.take(CL_NAME_VERSION_MAX_NAME_SIZE - 1).chain([0]));
        }
        Self::Bytes(bytes)
    }

    /// The failure that answers a name which the query does not have.
    pub(crate) fn unknown(name: cl_uint) -> Failure {
        failure!(CL_INVALID_VALUE, "{name:#x} is not a name that this query takes")
    }

    /// Gives the answer to C.
    ///
    /// # Safety
    /// `destination` is null or has room for `capacity` bytes. For blocks, it holds pointers that are each null or
    /// have room for their block.
    pub(crate) unsafe fn write(self, capacity: usize, destination: *mut c_void, size_out: Out<usize>) -> Result<()> {
        let size = match &self {
            Self::Bytes(bytes) => bytes.len(),
            Self::Axes(axes) if destination.is_null() => size_of_val(axes),
            Self::Axes(_) => (capacity / size_of::<usize>()).clamp(1, 3) * size_of::<usize>(),
            Self::Blocks(blocks) => blocks.len() * size_of::<*mut u8>(),
        };
        // A null destination asks for the size alone, and its capacity is then ignored.
        if !destination.is_null() {
            ensure!(
                capacity >= size,
                CL_INVALID_VALUE,
                "the answer has {size} bytes, but there is room for {capacity}"
            );
            let copy = |bytes: &[u8], to: *mut u8| {
                if !to.is_null() {
                    // SAFETY: the caller promises the room, and `bytes` is our own allocation.
                    unsafe { to.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) }
                }
            };
            match &self {
                Self::Bytes(bytes) => copy(bytes, destination.cast()),
                Self::Axes(axes) => copy(&bytemuck::bytes_of(axes)[..size], destination.cast()),
                Self::Blocks(blocks) => {
                    for (index, block) in blocks.iter().enumerate() {
                        // SAFETY: `capacity` covers one pointer for each block.
                        copy(block, unsafe { destination.cast::<*mut u8>().add(index).read() });
                    }
                }
            }
        }
        size_out.set(size);
        Ok(())
    }
}

/// `CL_MAKE_VERSION`, with no patch number.
pub(crate) const fn version(major: u32, minor: u32) -> cl_version {
    major << 22 | minor << 12
}
