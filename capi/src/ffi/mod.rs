//! What every entry point shares: handles, argument conversion, info answers, property lists and failures.
//!
//! C's promises about its pointers are relied on once, where [`FromC`] turns them into the types of this module. Those
//! types are safe to use until the call returns.

mod convert;
mod failure;
mod handle;
mod info;
mod properties;

pub(crate) use convert::{Callback, FromC, Out, OutList, slice, text};
pub(crate) use failure::{Failure, Result, ensure, failure, status};
pub(crate) use handle::{Handle, Object};
pub(crate) use info::{Info, version};
pub(crate) use properties::Properties;
