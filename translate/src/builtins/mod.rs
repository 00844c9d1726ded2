//! The built-in functions of OpenCL C.
//!
//! [`table`] gives each name its generic signature and its [`Lowering`]; [`overload`] picks the types for a call. A
//! call then becomes IR operations, or a call by name to a routine of the [`library`], which is written in OpenCL C and
//! linked like any other unit. Routines work on scalars, and a vector is done lane by lane.

mod convert;
mod group;
mod image;
mod library;
mod memory;
mod number;
mod overload;
mod table;

pub(crate) use self::library::{Member, library_header, library_member};
use self::overload::Generic;
pub(crate) use self::table::lookup;
use crate::Options;
use crate::ir::{self, Builder, Effect, Symbol, Value};
use crate::signature::Scalar;
use crate::types::Type;

/// A built-in name, with all of its overloads.
#[derive(Clone, Debug)]
pub(crate) struct Builtin {
    name: String,
    typing: Typing,
    lowering: Lowering,
}

/// How the arguments of a call decide its types.
#[derive(Clone, Debug)]
enum Typing {
    Generic(Generic),
    /// One argument of the same size as this result.
    SameSize(Type),
    Image(image::Function),
}

/// How a call becomes IR.
#[derive(Clone, Copy, Debug)]
enum Lowering {
    Number(number::Function),
    Convert(convert::Conversion),
    Reinterpret,
    Memory(memory::Function),
    Group(group::Function),
    Image(image::Function),
}

/// One overload of a built-in.
#[derive(Clone, Debug)]
pub(crate) struct Overload {
    /// The types that the arguments are converted to.
    pub parameters: Vec<Type>,
    pub result: Type,
    /// The scalar that the generic type stands for, and its lanes.
    shape: (Scalar, u8),
    name: String,
    lowering: Lowering,
}

impl Builtin {
    /// The overload for arguments of these types, or why there is none.
    pub fn resolve(&self, arguments: &[Type]) -> Result<Overload, String> {
        let overload::Instance { parameters, result, shape } = match &self.typing {
            Typing::Generic(generic) => generic.instance(arguments)?,
            Typing::SameSize(result) => convert::same_size(result, arguments)?,
            Typing::Image(function) => function.instance(arguments)?,
        };
        Ok(Overload { parameters, result, shape, name: self.name.clone(), lowering: self.lowering })
    }
}

impl Overload {
    /// Builds a call. `arguments` are the lanes of all arguments in order, and the lanes of the result come back.
    pub fn lower(&self, builder: &mut Builder, arguments: &[Value], options: &Options) -> Vec<Value> {
        let mut rest = arguments;
        let lanes_of = |ty: &Type| rest.split_off(..lanes(ty)).expect("the arguments match the parameters");
        let arguments = self.parameters.iter().map(lanes_of).collect();
        let (scalar, lanes) = self.shape;
        let mut call = Call { builder, overload: self, scalar, lanes: lanes.into(), arguments, options };
        match self.lowering {
            Lowering::Number(function) => call.number(function),
            Lowering::Convert(conversion) => call.convert(conversion),
            Lowering::Reinterpret => call.reinterpret(),
            Lowering::Memory(function) => call.memory(function),
            Lowering::Group(function) => call.group(function),
            Lowering::Image(function) => call.image(function),
        }
    }
}

/// A call that is being lowered.
struct Call<'a> {
    builder: &'a mut Builder,
    overload: &'a Overload,
    scalar: Scalar,
    lanes: usize,
    /// The lanes of each argument.
    arguments: Vec<&'a [Value]>,
    options: &'a Options,
}

impl Call<'_> {
    /// Calls the library's routine `name` for `types`, which are its `V` and, for a conversion, its `FROM_V`.
    fn routine(&mut self, name: &str, types: &[Type], operands: &[Value], results: &[ir::Type]) -> ir::Values {
        self.builder.effect(Effect::Call(Symbol::external(&library::symbol(name, types))), operands, results)
    }

    /// The type of each lane of the result.
    fn result_scalar(&self) -> Scalar {
        self.overload.result.shape().map_or(self.scalar, |(scalar, _)| scalar)
    }
}

/// How many IR values hold a parameter of type `ty`.
fn lanes(ty: &Type) -> usize {
    ty.shape().map_or(1, |(_, lanes)| lanes.into())
}
