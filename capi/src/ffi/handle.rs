//! Handles: the pointers by which C names objects.
//!
//! A handle points at a [`Slot`], and slots are never freed. So the ICD loader can always read a handle's dispatch
//! table, and a released or wrong-type handle is answered with an error, even while another thread releases it.

use std::any::Any;
use std::collections::VecDeque;
use std::ffi::c_void;
use std::ops::Deref;
use std::sync::{Arc, Weak};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::{cl_int, cl_uint};
use parking_lot::Mutex;

use super::{FromC, Result, ensure, failure};
use crate::opencl::DISPATCH;

/// A released handle stays invalid until this many others have been released; then it may name a new object.
const QUARANTINE: usize = 16 << 10;

/// The slots that name nothing, longest unused first.
static VACANT: Mutex<VecDeque<&'static Slot>> = Mutex::new(VecDeque::new());

/// Something that C holds by handle.
pub(crate) trait Object: Send + Sync + 'static {
    /// The code that answers a handle which does not name one of these.
    const INVALID: cl_int;
    /// What messages call it.
    const NAME: &'static str;
}

/// A reference to an object, which keeps its handle valid.
///
/// Objects hold these to the objects that they can be asked about, so C may release them in any order.
pub(crate) struct Handle<T>(Arc<Occupant<T>>);

struct Occupant<T> {
    slot: &'static Slot,
    object: T,
}

#[repr(C)]
struct Slot {
    /// `cl_khr_icd` requires this first.
    dispatch: &'static cl_icd_dispatch,
    state: Mutex<SlotState>,
}

#[derive(Default)]
struct SlotState {
    /// An `Occupant<T>`, whose dynamic type is the handle's tag.
    occupant: Option<Weak<dyn Any + Send + Sync>>,
    /// How many references C has. They are counted apart from ours, so that a release too many frees nothing in use.
    references: cl_uint,
    /// Stands for all of C's references.
    retained: Option<Arc<dyn Any + Send + Sync>>,
}

impl<T: Object> Handle<T> {
    /// Gives `object` a handle, to which C has no reference yet.
    pub(crate) fn new(object: T) -> Self {
        let reused = {
            let mut vacant = VACANT.lock();
            if vacant.len() > QUARANTINE { vacant.pop_front() } else { None }
        };
        let slot = reused.unwrap_or_else(|| Box::leak(Box::new(Slot { dispatch: &DISPATCH, state: Mutex::default() })));
        let occupant = Arc::new(Occupant { slot, object });
        slot.state.lock().occupant = Some(Arc::<Occupant<T>>::downgrade(&occupant));
        Self(occupant)
    }

    /// The pointer that C knows the object by.
    pub(crate) fn raw(&self) -> *mut c_void {
        std::ptr::from_ref(self.0.slot).cast_mut().cast()
    }

    /// Gives C a reference, which it must release.
    pub(crate) fn into_raw(self) -> *mut c_void {
        let raw = self.raw();
        let mut state = self.0.slot.state.lock();
        state.references = state.references.saturating_add(1);
        if state.retained.is_none() {
            state.retained = Some(self.0.clone());
        }
        raw
    }

    /// How many references C has.
    pub(crate) fn references(&self) -> cl_uint {
        self.0.slot.state.lock().references
    }

    /// Every `clRetain` call.
    pub(crate) fn retain(self) -> Result<()> {
        self.into_raw();
        Ok(())
    }

    /// Every `clRelease` call.
    pub(crate) fn release(self) -> Result<()> {
        let mut state = self.0.slot.state.lock();
        ensure!(state.references > 0, T::INVALID, "the {} has been released already", T::NAME);
        state.references -= 1;
        if state.references == 0 {
            // `self` outlives the lock, so the object is not dropped under it.
            state.retained = None;
        }
        Ok(())
    }
}

impl<T: Object> FromC<*mut c_void> for Handle<T> {
    unsafe fn from_c(raw: *mut c_void) -> Result<Self> {
        // SAFETY: a handle is null or was made by some ICD, so it is aligned and starts with a pointer.
        let is_ours = !raw.is_null() && std::ptr::eq(unsafe { *raw.cast::<*const cl_icd_dispatch>() }, &DISPATCH);
        ensure!(is_ours, T::INVALID, "the {} is null, or not one of wgcl's", T::NAME);
        // SAFETY: only slots point at our dispatch table, and they are never freed.
        let slot = unsafe { &*raw.cast::<Slot>() };
        let occupant = slot.state.lock().occupant.as_ref().and_then(Weak::upgrade);
        let occupant = occupant.ok_or_else(|| failure!(T::INVALID, "the {} has been released", T::NAME))?;
        occupant.downcast().map(Self).map_err(|_| failure!(T::INVALID, "the handle names no {}", T::NAME))
    }
}

impl<T> Drop for Occupant<T> {
    fn drop(&mut self) {
        self.slot.state.lock().occupant = None;
        VACANT.lock().push_back(self.slot);
    }
}

impl<T> Clone for Handle<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> PartialEq for Handle<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0.object
    }
}
