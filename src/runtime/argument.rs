//! Kernel arguments: what Rust values convert to, and their check against a parameter.

use std::any::TypeId;
use std::sync::Arc;

use bytemuck::Pod;
use half::f16;
use num_complex::Complex;
use smallvec::SmallVec;
use wgcl_translate::image::{self, Addressing};
use wgcl_translate::signature::{DataType, Parameter, ParameterKind, Scalar};

use super::memory::{Allocation, WeakRegion};
use super::{Buffer, Context, Image, ImageDescription, Sampler};
use crate::ArgumentProblem;

/// One argument of a kernel. Anything that implements [`IntoArgument`] converts to one.
#[derive(Clone)]
pub struct Argument {
    /// `None` keeps the argument's last value.
    value: Option<Value>,
    /// The Rust type, where it says more than the size.
    host_type: Option<HostType>,
    memory: Option<Arc<Allocation>>,
}

/// What a kernel remembers of an argument. It keeps no memory alive.
#[derive(Clone)]
pub(super) enum Value {
    Bytes(SmallVec<u8, 16>),
    Null,
    Buffer(WeakRegion),
    Local(u64),
    Image(WeakRegion, Arc<ImageDescription>),
    Sampler(image::Sampler),
}

#[derive(Clone, Copy)]
struct HostType {
    name: fn() -> &'static str,
    bytes: usize,
    scalar: Option<Scalar>,
}

impl HostType {
    fn of<T: 'static>() -> Self {
        /// Whether `T` is `S`, or a vector or complex number of it.
        fn made_of<T: 'static, S: 'static>() -> bool {
            let vectors =
                [TypeId::of::<[S; 2]>(), TypeId::of::<[S; 4]>(), TypeId::of::<[S; 8]>(), TypeId::of::<[S; 16]>()];
            let id = TypeId::of::<T>();
            id == TypeId::of::<S>() || id == TypeId::of::<Complex<S>>() || vectors.contains(&id)
        }
        macro_rules! first_match {
            ($($rust:ty => $scalar:ident),*) => {
                None$(.or_else(|| made_of::<T, $rust>().then_some(Scalar::$scalar)))*
            };
        }
        let scalar = first_match!(f32 => F32, i32 => I32, u32 => U32, f64 => F64, i64 => I64, u64 => U64, u8 => U8,
            i8 => I8, i16 => I16, u16 => U16, f16 => F16, usize => U64, isize => I64);
        Self { name: std::any::type_name::<T>, bytes: size_of::<T>(), scalar }
    }

    /// Whether its bits mean the same as the kernel's type. As in C, signedness is the caller's affair.
    fn agrees_with(self, kernel: DataType) -> bool {
        let same_kind = |(a, b): (Scalar, Scalar)| a.bytes() == b.bytes() && a.is_float() == b.is_float();
        self.scalar.zip(kernel.scalar).is_none_or(same_kind)
    }

    /// Whether an array of it can stand for an array of the kernel's type. Bytes, on either side, stand for anything.
    fn array_agrees_with(self, kernel: DataType) -> bool {
        let (ours, theirs) = (self.bytes as u64, u64::from(kernel.bytes.max(1)));
        ours == 1 || theirs == 1 || (self.agrees_with(kernel) && (ours % theirs == 0 || theirs % ours == 0))
    }
}

/// Local memory for a `local` pointer parameter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Local(u64);

impl Local {
    /// Room for `len` elements of `T` in each group.
    pub fn of<T>(len: usize) -> Self {
        Self((len as u64).saturating_mul(size_of::<T>() as u64))
    }
}

/// A null pointer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Null;

/// Leaves an argument as it was last set.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Keep;

impl Argument {
    /// A value given as its bytes, of which only the size is checked.
    pub fn bytes(bytes: &[u8]) -> Self {
        Self::of(Value::Bytes(bytes.into()))
    }

    fn of(value: Value) -> Self {
        Self { value: Some(value), host_type: None, memory: None }
    }

    /// The value to remember, or `None` to keep the last.
    pub(super) fn check(&self, parameter: &Parameter, context: &Context) -> Result<Option<&Value>, ArgumentProblem> {
        let Some(value) = &self.value else { return Ok(None) };
        if self.memory.as_ref().is_some_and(|allocation| allocation.context != *context) {
            return Err(ArgumentProblem::WrongContext);
        }
        let fits = match (parameter.kind, value) {
            (ParameterKind::Value(data), Value::Bytes(bytes)) => match self.host_type {
                Some(host) if !host.agrees_with(data) => false,
                _ if bytes.len() == data.bytes as usize => true,
                _ => return Err(ArgumentProblem::Size { expected: data.bytes.into(), given: bytes.len() as u64 }),
            },
            (ParameterKind::Buffer { element, .. }, Value::Buffer(_)) => {
                self.host_type.is_none_or(|host| host.array_agrees_with(element))
            }
            (ParameterKind::Buffer { .. }, Value::Null) => true,
            (ParameterKind::Local(_), Value::Local(0)) => return Err(ArgumentProblem::EmptyLocal),
            (ParameterKind::Local(_), Value::Local(_)) => true,
            (ParameterKind::Image { kind, .. }, Value::Image(_, description)) => description.kind == kind,
            (ParameterKind::Sampler, Value::Sampler(sampler)) => {
                let wraps = matches!(sampler.addressing, Addressing::Repeat | Addressing::MirroredRepeat);
                if wraps && !sampler.normalized { return Err(ArgumentProblem::Sampler) } else { true }
            }
            _ => false,
        };
        if fits {
            return Ok(Some(value));
        }
        let role = match parameter.kind {
            ParameterKind::Buffer { .. } => "a buffer for ",
            ParameterKind::Local(_) => "local memory for ",
            _ => "",
        };
        Err(ArgumentProblem::Type { expected: format!("{role}{}", parameter.type_name), given: self.describe(value) })
    }

    pub(super) fn take_value(&mut self) -> Option<Value> {
        self.value.take()
    }

    fn describe(&self, value: &Value) -> String {
        let name = self.host_type.map(|host| (host.name)());
        match value {
            Value::Bytes(bytes) => name.map_or_else(|| format!("a value of {} bytes", bytes.len()), str::to_owned),
            Value::Null => "null".to_owned(),
            Value::Buffer(_) => format!("a buffer of {}", name.unwrap_or("bytes")),
            Value::Local(_) => "local memory".to_owned(),
            Value::Image(_, description) => format!("an image of the kind {:?}", description.kind),
            Value::Sampler(_) => "a sampler".to_owned(),
        }
    }
}

/// What a kernel takes: a plain value (a number, an array for a vector, or a `#[repr(C)]` struct, all [`Pod`]),
/// a [`&Buffer`](Buffer), an [`&Image`](Image), a [`Sampler`], [`Local`] memory, [`Null`],
/// or [`Keep`].
pub trait IntoArgument {
    /// Converts it.
    fn into_argument(self) -> Argument;
}

impl IntoArgument for Sampler {
    fn into_argument(self) -> Argument {
        let Self { normalized, addressing, filter } = self;
        Argument::of(Value::Sampler(image::Sampler { normalized, addressing, filter }))
    }
}

impl IntoArgument for Argument {
    fn into_argument(self) -> Argument {
        self
    }
}

impl<T: Pod> IntoArgument for T {
    fn into_argument(self) -> Argument {
        Argument { host_type: Some(HostType::of::<T>()), ..Argument::bytes(bytemuck::bytes_of(&self)) }
    }
}

impl<T: 'static> IntoArgument for &Buffer<T> {
    fn into_argument(self) -> Argument {
        let value = self.region().downgrade().map(Value::Buffer);
        Argument { value, host_type: Some(HostType::of::<T>()), memory: self.region().allocation().cloned() }
    }
}

impl IntoArgument for &Image {
    fn into_argument(self) -> Argument {
        let value = self.buffer().region().downgrade().map(|region| Value::Image(region, self.shared_description()));
        Argument { value, host_type: None, memory: self.buffer().region().allocation().cloned() }
    }
}

impl IntoArgument for Local {
    fn into_argument(self) -> Argument {
        Argument::of(Value::Local(self.0))
    }
}

impl IntoArgument for Null {
    fn into_argument(self) -> Argument {
        Argument::of(Value::Null)
    }
}

impl IntoArgument for Keep {
    fn into_argument(self) -> Argument {
        Argument { value: None, host_type: None, memory: None }
    }
}

/// All the arguments of a launch: a tuple of up to 16, a `Vec` or an array of [`Argument`]s, or [`Keep`] to keep all.
pub trait ArgumentList {
    /// The arguments in order, or `None` to keep all.
    fn into_arguments(self) -> Option<Vec<Argument>>;
}

impl ArgumentList for Keep {
    fn into_arguments(self) -> Option<Vec<Argument>> {
        None
    }
}

impl ArgumentList for Vec<Argument> {
    fn into_arguments(self) -> Option<Vec<Argument>> {
        Some(self)
    }
}

impl<const N: usize> ArgumentList for [Argument; N] {
    fn into_arguments(self) -> Option<Vec<Argument>> {
        Some(self.into())
    }
}

macro_rules! tuples {
    () => {
        impl ArgumentList for () {
            fn into_arguments(self) -> Option<Vec<Argument>> {
                Some(Vec::new())
            }
        }
    };
    ($first:ident $($rest:ident)*) => {
        impl<$first: IntoArgument, $($rest: IntoArgument),*> ArgumentList for ($first, $($rest,)*) {
            #[allow(non_snake_case, reason = "each element is named after its type")]
            fn into_arguments(self) -> Option<Vec<Argument>> {
                let ($first, $($rest,)*) = self;
                Some(vec![$first.into_argument(), $($rest.into_argument()),*])
            }
        }
        tuples!($($rest)*);
    };
}
tuples!(A B C D E F G H I J K L M N O P);
