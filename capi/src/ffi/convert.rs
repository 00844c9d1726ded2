//! C's arguments as Rust values. The rules that hold for an argument wherever it appears are checked here, once.

use std::borrow::Cow;
use std::ffi::{CStr, c_char, c_void};

use opencl_sys::{CL_FALSE, CL_INVALID_VALUE, cl_bool, cl_uint};

use super::{Handle, Object, Result, ensure, failure};

/// A value that C passes as `C`: one argument, or a tuple of neighbours such as a count and a pointer.
pub(crate) trait FromC<C>: Sized {
    /// Checks and converts.
    ///
    /// # Safety
    /// Each pointer is null or is what the OpenCL specification requires of it. The result does not outlive the call
    /// that received `raw`, unless the specification makes C keep it valid for longer.
    unsafe fn from_c(raw: C) -> Result<Self>;
}

impl<T> FromC<T> for T {
    unsafe fn from_c(raw: T) -> Result<T> {
        Ok(raw)
    }
}

impl FromC<cl_bool> for bool {
    unsafe fn from_c(raw: cl_bool) -> Result<bool> {
        Ok(raw != CL_FALSE)
    }
}

impl<T: Object> FromC<*mut c_void> for Option<Handle<T>> {
    unsafe fn from_c(raw: *mut c_void) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        (!raw.is_null()).then(|| unsafe { Handle::from_c(raw) }).transpose()
    }
}

impl<T: Object> FromC<(cl_uint, *const *mut c_void)> for Vec<Handle<T>> {
    unsafe fn from_c((count, handles): (cl_uint, *const *mut c_void)) -> Result<Self> {
        // SAFETY: the caller promises `count` handles.
        unsafe { slice(handles, count)?.iter().map(|&raw| Handle::from_c(raw)).collect() }
    }
}

impl<T> FromC<*const T> for Option<&T> {
    unsafe fn from_c(raw: *const T) -> Result<Self> {
        // SAFETY: the caller promises null or one `T`.
        Ok(unsafe { raw.as_ref() })
    }
}

/// An origin or a region.
impl FromC<*const usize> for [usize; 3] {
    unsafe fn from_c(raw: *const usize) -> Result<Self> {
        ensure!(!raw.is_null(), CL_INVALID_VALUE, "an origin or a region is null");
        // SAFETY: the caller promises three sizes.
        Ok(unsafe { *raw.cast() })
    }
}

impl FromC<*const c_char> for Option<Cow<'_, str>> {
    unsafe fn from_c(raw: *const c_char) -> Result<Self> {
        // SAFETY: the caller's promise is passed on.
        Ok(unsafe { text(raw) })
    }
}

/// A string that may be null.
///
/// # Safety
/// `raw` is null or ends in a zero, and outlives the result.
pub(crate) unsafe fn text<'a>(raw: *const c_char) -> Option<Cow<'a, str>> {
    // SAFETY: as the caller promises.
    (!raw.is_null()).then(|| unsafe { CStr::from_ptr(raw) }.to_string_lossy())
}

/// A list. The specification makes every list null exactly when its count is 0.
///
/// # Safety
/// `first` is null or points at `count` items, which outlive the result.
pub(crate) unsafe fn slice<'a, T>(first: *const T, count: cl_uint) -> Result<&'a [T]> {
    match (first.is_null(), count) {
        (true, 0) => Ok(&[]),
        // SAFETY: as the caller promises.
        (false, 1..) => Ok(unsafe { std::slice::from_raw_parts(first, count as usize) }),
        (true, _) => Err(failure!(CL_INVALID_VALUE, "a list of {count} is null")),
        (false, _) => Err(failure!(CL_INVALID_VALUE, "a list of 0 is not null")),
    }
}

/// Where C wants a result, if it wants it.
pub(crate) struct Out<T>(*mut T);

impl<T> FromC<*mut T> for Out<T> {
    unsafe fn from_c(raw: *mut T) -> Result<Self> {
        Ok(Self(raw))
    }
}

impl<T> Default for Out<T> {
    fn default() -> Self {
        Self(std::ptr::null_mut())
    }
}

impl<T> Out<T> {
    /// Whether the pointer is not null.
    pub(crate) fn is_wanted(&self) -> bool {
        !self.0.is_null()
    }

    /// Stores `value`, if it is wanted.
    pub(crate) fn set(self, value: T) {
        if self.is_wanted() {
            // SAFETY: `from_c`'s caller promised room for one `T`.
            unsafe { self.0.write(value) }
        }
    }
}

/// Where C wants a list and its length, either of which it may not want.
pub(crate) struct OutList<T> {
    capacity: usize,
    items: *mut T,
    count: Out<cl_uint>,
}

impl<T> FromC<(cl_uint, *mut T, *mut cl_uint)> for OutList<T> {
    unsafe fn from_c((capacity, items, count): (cl_uint, *mut T, *mut cl_uint)) -> Result<Self> {
        Ok(Self { capacity: capacity as usize, items, count: Out(count) })
    }
}

impl<T> OutList<T> {
    /// How many items there is room for, if the items are wanted.
    pub(crate) fn capacity(&self) -> Option<usize> {
        (!self.items.is_null()).then_some(self.capacity)
    }

    /// Whether the items or their count are wanted.
    pub(crate) fn is_wanted(&self) -> bool {
        self.capacity().is_some() || self.count.is_wanted()
    }

    /// Stores the count of all the items, and takes as many of them as fit.
    pub(crate) fn set(self, items: impl ExactSizeIterator<Item = T>) {
        let room = self.capacity().unwrap_or(0);
        self.count.set(items.len() as cl_uint);
        for (index, item) in items.take(room).enumerate() {
            // SAFETY: `from_c`'s caller promised room for `capacity` items.
            unsafe { self.items.add(index).write(item) }
        }
    }
}

/// A function of the application's, and the pointer to give back to it.
pub(crate) struct Callback<F> {
    function: F,
    data: *mut c_void,
}

// SAFETY: the specification lets any thread call a callback, and we never follow `data`.
unsafe impl<F: Send> Send for Callback<F> {}
// SAFETY: as for `Send`.
unsafe impl<F: Sync> Sync for Callback<F> {}

impl<F: Copy> Callback<F> {
    /// The function, and its last argument.
    pub(crate) fn parts(&self) -> (F, *mut c_void) {
        (self.function, self.data)
    }
}

impl<F> FromC<(Option<F>, *mut c_void)> for Callback<F> {
    unsafe fn from_c((function, data): (Option<F>, *mut c_void)) -> Result<Self> {
        let function = function.ok_or_else(|| failure!(CL_INVALID_VALUE, "the callback is null"))?;
        Ok(Self { function, data })
    }
}

impl<F> FromC<(Option<F>, *mut c_void)> for Option<Callback<F>> {
    unsafe fn from_c((function, data): (Option<F>, *mut c_void)) -> Result<Self> {
        ensure!(function.is_some() || data.is_null(), CL_INVALID_VALUE, "there is user data but no callback");
        Ok(function.map(|function| Callback { function, data }))
    }
}
