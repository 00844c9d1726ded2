//! Lowers the vector loads and stores, and the atomic functions.

use super::Call;
use super::convert::{Conversion, Rounding};
use crate::ir::{self, Access, Atomic, Effect, Op, Value};
use crate::signature::Scalar;
use crate::types::{Type, is_signed};

/// What such a function does.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    /// `aligned` promises the alignment of the whole vector, in which three lanes take the room of four.
    Load {
        aligned: bool,
    },
    Store {
        aligned: bool,
        rounding: Option<Rounding>,
    },
    /// An atomic operation with the second argument: the first for signed types, the second for others.
    Update(Atomic, Atomic),
    /// An atomic operation with 1.
    Step(Atomic),
    /// An atomic load.
    Read,
    /// Sets or clears an `atomic_flag`.
    Flag(bool),
    /// `atomic_cmpxchg`, which gives the old value.
    CompareExchange,
    /// `atomic_compare_exchange`, which stores the old value over the expected one and says whether they were equal.
    CompareAndUpdate,
}

impl Call<'_> {
    pub(super) fn memory(&mut self, function: Function) -> Vec<Value> {
        let (ty, bits) = (ir::Type::from(self.scalar), ir::Type::integer(self.scalar.bytes()));
        let old = match function {
            Function::Load { aligned } => return self.load_vector(aligned),
            Function::Store { aligned, rounding } => return self.store_vector(aligned, rounding),
            Function::Update(signed, unsigned) => {
                self.atomic(if is_signed(self.scalar) { signed } else { unsigned }, &[self.arguments[1][0]])
            }
            Function::Step(atomic) => {
                let one = self.builder.constant(ty, 1);
                self.atomic(atomic, &[one])
            }
            Function::Read => {
                let access = Access { volatile: true, ..Access::aligned(ty.bytes()) };
                match ty.bytes() {
                    4 => self.builder.load(bits, self.arguments[0][0], 0, access),
                    // A volatile load may be split into words.
                    _ => {
                        let zero = self.builder.constant(bits, 0);
                        self.atomic(Atomic::Or, &[zero])
                    }
                }
            }
            Function::Flag(set) => {
                let flag = self.builder.word(set.into());
                let old = self.atomic(Atomic::Exchange, &[flag]);
                self.builder.op_with(Op::NotEqual, old, 0)
            }
            Function::CompareExchange => {
                self.atomic(Atomic::CompareExchange, &[self.arguments[1][0], self.arguments[2][0]])
            }
            Function::CompareAndUpdate => {
                let (place, access) = (self.arguments[1][0], Access::aligned(ty.bytes()));
                let expected = self.builder.load(bits, place, 0, access);
                let old = self.atomic(Atomic::CompareExchange, &[expected, self.arguments[2][0]]);
                let differed = self.builder.op(Op::NotEqual, &[old, expected]);
                self.builder.begin_if(differed);
                self.builder.store(old, place, 0, access);
                self.builder.end();
                self.builder.op(Op::Not, &[differed])
            }
        };
        match self.overload.result {
            Type::Void => Vec::new(),
            Type::Bool => vec![old],
            _ => vec![self.builder.op(Op::Bitcast(ty), &[old])],
        }
    }

    /// An atomic operation on the bits of what the first argument points to.
    fn atomic(&mut self, atomic: Atomic, values: &[Value]) -> Value {
        let bits = ir::Type::integer(self.scalar.bytes());
        let mut operands = vec![self.arguments[0][0]];
        operands.extend(values.iter().map(|&value| self.builder.op(Op::Bitcast(bits), &[value])));
        self.builder.effect(Effect::Atomic(atomic), &operands, &[bits])[0]
    }

    /// Where the vector that the last two arguments name starts, and the type of its lanes in memory.
    fn vector_place(&mut self, aligned: bool) -> (Value, Access, Scalar) {
        let last = self.arguments.len() - 1;
        let pointee = self.overload.parameters[last].pointee().expect("the last parameter is a pointer");
        let stored = pointee.ty.shape().map_or(self.scalar, |(scalar, _)| scalar);
        let stride = stored.bytes() * if aligned { self.lanes.next_power_of_two() } else { self.lanes } as u32;
        let pointer = self.builder.offset(self.arguments[last][0], self.arguments[last - 1][0], stride);
        let access = Access::aligned(if aligned { stride } else { stored.bytes() });
        (pointer, Access { volatile: pointee.is_volatile, ..access }, stored)
    }

    fn load_vector(&mut self, aligned: bool) -> Vec<Value> {
        let (pointer, access, stored) = self.vector_place(aligned);
        let load = |lane: u32| {
            let value = self.builder.load(stored.into(), pointer, lane * stored.bytes(), access);
            self.builder.convert(value, stored, self.scalar)
        };
        (0..self.lanes as u32).map(load).collect()
    }

    fn store_vector(&mut self, aligned: bool, rounding: Option<Rounding>) -> Vec<Value> {
        let (pointer, access, stored) = self.vector_place(aligned);
        // All lanes are converted first, so that the stores are neighbours and can be merged.
        for (lane, value) in (0..).zip(self.convert(Conversion { to: stored, saturate: false, rounding })) {
            self.builder.store(value, pointer, lane * stored.bytes(), access);
        }
        Vec::new()
    }
}
