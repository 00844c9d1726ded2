//! Generic signatures, and the choice of one instance for a call.
//!
//! Vector arguments fix the lanes. Of the element types, the one that changes the arguments least wins. Where C's
//! overloading would call that ambiguous, as in `max(int, uint)` or `pow(float, double)`, the usual arithmetic
//! conversions decide, as they do for an operator. A doubtful conversion, such as that of a `float` to an integer, is made
//! only where the other arguments leave one choice.

use crate::signature::Scalar;
use crate::types::{Qualified, SCALARS, Space, Type, integer_like, is_signed, scalar_name};

/// A parameter or a result, in terms of the generic type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Slot {
    /// The generic type: a scalar, or a vector of it.
    Gentype,
    /// One lane of it.
    Element,
    /// The unsigned integers of its width and lanes.
    Unsigned,
    /// The integers of its width and lanes, of either sign.
    Condition,
    /// The integers of twice its width.
    Doubled,
    /// `int` for a scalar, and the signed integers of its width for a vector.
    Truth,
    /// This scalar, with its lanes.
    Each(Scalar),
    /// This scalar alone.
    One(Scalar),
    /// The unsigned integers of its width, with any lanes.
    Mask,
    /// Its element, with the lanes of the last argument.
    Shuffled,
    /// A pointer that is only read through.
    Source(&'static Slot),
    /// A pointer that is written through.
    Target(&'static Slot),
    /// A pointer to global or local memory that is written through.
    Shared(&'static Slot),
    Event,
    Bool,
    Void,
}

/// The lanes that a generic type may have.
pub(super) const ANY_LANES: &[u8] = &[1, 2, 3, 4, 8, 16];

/// The overloads of one name.
#[derive(Clone, Copy, Debug)]
pub(super) struct Generic {
    /// What the generic type's elements may be. An earlier one wins a tie.
    pub scalars: &'static [Scalar],
    pub lanes: &'static [u8],
    pub parameters: &'static [Slot],
    /// A call has at least this many arguments, and at most this many. The last parameter repeats.
    pub arity: (usize, usize),
    pub result: Slot,
}

/// The types of one overload.
pub(super) struct Instance {
    pub parameters: Vec<Type>,
    pub result: Type,
    pub shape: (Scalar, u8),
}

// What a conversion costs. One that keeps the value costs the distance between the types in `SCALARS`.
const INTEGER_TO_FLOAT: usize = 20;
const NARROWING: usize = 100;
const SIMILAR_POINTEE: usize = 1000;
const DOUBTFUL: usize = 100_000;

impl Generic {
    /// The instance that suits `arguments` best, or what was expected.
    pub fn instance(&self, arguments: &[Type]) -> Result<Instance, String> {
        check_arity(self.arity, arguments)?;
        let slots = || self.parameters.iter().chain(self.parameters.last().into_iter().cycle()).zip(arguments);
        let lanes = slots().filter_map(|(slot, argument)| slot.lanes_from(argument)).max().unwrap_or(1);
        let lanes = if let &[only] = self.lanes { only } else { lanes };
        if !self.lanes.contains(&lanes) {
            return Err(format!("it takes {} lanes", listed(self.lanes.iter().map(u8::to_string))));
        }
        let candidates = self.scalars.iter().filter_map(|&scalar| {
            let shape = (scalar, lanes);
            let parameters: Vec<Type> = slots().map(|(slot, argument)| slot.ty(shape, argument)).collect();
            let costs = slots().zip(&parameters).map(|((slot, argument), parameter)| slot.cost(argument, parameter));
            let result = self.result.ty(shape, arguments.last().unwrap_or(&Type::Void));
            Some((costs.sum::<Option<usize>>()?, Instance { parameters, result, shape }))
        });
        let mut candidates: Vec<(usize, Instance)> = candidates.collect();
        candidates.sort_by_key(|(cost, _)| *cost);
        let is_guess = matches!(candidates[..], [(best, _), (next, _), ..] if best >= DOUBTFUL && best == next);
        candidates.into_iter().next().filter(|_| !is_guess).map(|(_, instance)| instance).ok_or_else(|| {
            let shape = (self.scalars[0], lanes);
            let example: Vec<String> = slots().map(|(slot, argument)| slot.ty(shape, argument).to_string()).collect();
            let others = listed(self.scalars[1..].iter().map(|&scalar| scalar_name(scalar).to_owned()));
            let others = if others.is_empty() { others } else { format!(", or the same for {others}") };
            format!("it takes ({}){others}", example.join(", "))
        })
    }
}

/// Refuses fewer than `least` or more than `most` arguments.
pub(super) fn check_arity((least, most): (usize, usize), arguments: &[Type]) -> Result<(), String> {
    match (least, most) {
        _ if (least..=most).contains(&arguments.len()) => Ok(()),
        (1, 1) => Err("it takes 1 argument".to_owned()),
        _ if least == most => Err(format!("it takes {least} arguments")),
        _ => Err(format!("it takes {least} to {most} arguments")),
    }
}

/// "a, b or c".
fn listed(items: impl Iterator<Item = String>) -> String {
    match items.collect::<Vec<_>>().as_slice() {
        [first @ .., last] if !first.is_empty() => format!("{} or {last}", first.join(", ")),
        few => few.concat(),
    }
}

impl Slot {
    /// The lanes that `argument` gives the generic type.
    fn lanes_from(self, argument: &Type) -> Option<u8> {
        match self {
            Self::Gentype | Self::Unsigned | Self::Condition | Self::Each(_) => Some(argument.shape()?.1),
            Self::Source(to) | Self::Target(to) | Self::Shared(to) => to.lanes_from(&argument.pointee()?.ty),
            _ => None,
        }
    }

    /// Its type for a generic type of this shape, where `argument` settles what the slot leaves open.
    fn ty(self, (scalar, lanes): (Scalar, u8), argument: &Type) -> Type {
        let (given, given_lanes) = argument.shape().unwrap_or((Scalar::I32, 1));
        let pointer = |to: &Slot, is_const: bool, allowed: &[Space]| {
            let given = argument.pointee();
            let space = given.map(|given| given.space).filter(|space| allowed.contains(space)).unwrap_or(allowed[0]);
            let is_volatile = given.is_some_and(|given| given.is_volatile);
            Qualified { ty: to.ty((scalar, lanes), argument), space, is_const, is_volatile, align: None }.pointer()
        };
        match self {
            Self::Gentype => Type::numeric(scalar, lanes),
            Self::Element => Type::Scalar(scalar),
            Self::Unsigned => Type::numeric(integer_like(scalar, false), lanes),
            Self::Condition => Type::numeric(integer_like(scalar, is_signed(given)), lanes),
            Self::Doubled => Type::numeric(SCALARS[rank(scalar) + 2], lanes),
            Self::Truth if lanes == 1 => Type::INT,
            Self::Truth => Type::Vector(integer_like(scalar, true), lanes),
            Self::Each(scalar) => Type::numeric(scalar, lanes),
            Self::One(scalar) => Type::Scalar(scalar),
            Self::Mask => Type::Vector(integer_like(scalar, false), given_lanes.max(2)),
            Self::Shuffled => Type::Vector(scalar, given_lanes.max(2)),
            Self::Source(to) => pointer(to, true, &[Space::Global, Space::Local, Space::Private, Space::Constant]),
            Self::Target(to) => pointer(to, false, &[Space::Global, Space::Local, Space::Private]),
            Self::Shared(to) => pointer(to, false, &[Space::Global, Space::Local]),
            Self::Event => Type::Event,
            Self::Bool => Type::Bool,
            Self::Void => Type::Void,
        }
    }

    /// The cost of passing `argument` as `parameter`, if that is allowed.
    fn cost(self, argument: &Type, parameter: &Type) -> Option<usize> {
        match (argument, parameter) {
            _ if argument == parameter => Some(0),
            (Type::Bool, _) => self.cost(&Type::INT, parameter),
            (&Type::Scalar(from), &(Type::Scalar(to) | Type::Vector(to, _))) => {
                match (from.is_float(), to.is_float()) {
                    (true, false) if !matches!(self, Self::One(_) | Self::Each(_)) => Some(DOUBTFUL),
                    (false, true) => Some(INTEGER_TO_FLOAT),
                    _ => Some(rank(to).checked_sub(rank(from)).unwrap_or(NARROWING)),
                }
            }
            (Type::Scalar(from), Type::Event) => (!from.is_float()).then_some(0),
            (Type::Pointer(from), Type::Pointer(to)) if from.space == to.space && (to.is_const || !from.is_const) => {
                match (&from.ty, &to.ty) {
                    (from, to) if from == to => Some(0),
                    // Other compilers only warn of `char *` for `uchar *`, or of `ushort *` for `half *`.
                    (&Type::Scalar(from), &Type::Scalar(to))
                        if !from.is_float() && from.bytes() == to.bytes() && (!to.is_float() || to == Scalar::F16) =>
                    {
                        Some(SIMILAR_POINTEE)
                    }
                    // An atomic operation on another type would be no use.
                    _ => (!matches!(self, Self::Shared(_))).then_some(DOUBTFUL),
                }
            }
            _ => None,
        }
    }
}

fn rank(scalar: Scalar) -> usize {
    SCALARS.iter().take_while(|&&other| other != scalar).count()
}
