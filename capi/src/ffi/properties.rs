//! Property lists: keys and values in turn, ended by a zero key. No key may be unknown or appear twice.

use bytemuck::Pod;
use opencl_sys::cl_int;

use super::{FromC, Info, Result, ensure};

/// A copy of a property list, which objects keep in order to answer queries about it.
#[derive(Default)]
pub(crate) struct Properties<T>(Option<Vec<[T; 2]>>);

impl<T: Pod + PartialEq> FromC<*const T> for Properties<T> {
    unsafe fn from_c(mut next: *const T) -> Result<Self> {
        if next.is_null() {
            return Ok(Self(None));
        }
        let mut pairs = Vec::new();
        // SAFETY: the caller promises a value after each key, and a zero at the end.
        unsafe {
            while *next != T::zeroed() {
                pairs.push([*next, *next.add(1)]);
                next = next.add(2);
            }
        }
        Ok(Self(Some(pairs)))
    }
}

impl<T: Pod + PartialEq + std::fmt::LowerHex> Properties<T> {
    /// The value of each of `keys` that the list has. Any other key, or a repeated one, fails with `invalid`.
    pub(crate) fn read<const N: usize>(&self, keys: [T; N], invalid: cl_int) -> Result<[Option<T>; N]> {
        let mut values = [None; N];
        for &[key, value] in self.0.iter().flatten() {
            let Some(index) = keys.iter().position(|&known| known == key) else {
                return Err(super::failure!(invalid, "{key:#x} is not a property of this object"));
            };
            ensure!(values[index].replace(value).is_none(), invalid, "property {key:#x} is given twice");
        }
        Ok(values)
    }

    /// The list as it was given: nothing at all if it was null.
    pub(crate) fn info(&self) -> Info {
        Info::list(self.0.iter().flat_map(|pairs| pairs.as_flattened().iter().copied().chain([T::zeroed()])))
    }
}
