//! Common sequences of operations: conversions, addresses, copies and counted loops. All go through the builder's rules.

use super::{Access, Builder, Effect, Op, Type, Unroll, Value};
use crate::signature::Scalar;
use crate::types::is_signed;

/// The longest copy or clearing, in accesses, that is not a loop.
const MAX_STRAIGHT_ACCESSES: u32 = 64;

impl Builder {
    /// An integer or a `Bool` as an integer of any width; `signed` is how to read it.
    pub fn resize(&mut self, value: Value, ty: Type, signed: bool) -> Value {
        match self.ty(value).bits() {
            bits if bits == ty.bits() => value,
            bits if bits > ty.bits() => self.op(Op::Truncate(ty), &[value]),
            _ if signed => self.op(Op::SignExtend(ty), &[value]),
            _ => self.op(Op::ZeroExtend(ty), &[value]),
        }
    }

    /// C's conversion of a number of type `from` to `to`.
    pub fn convert(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let ty = Type::from(to);
        let op = match (from.is_float(), to.is_float()) {
            (false, false) => return self.resize(value, ty, is_signed(from)),
            (true, true) => Op::FloatToFloat(ty),
            (false, true) if is_signed(from) => Op::SignedToFloat(ty),
            (false, true) => Op::UnsignedToFloat(ty),
            (true, false) if is_signed(to) => Op::FloatToSigned(ty),
            (true, false) => Op::FloatToUnsigned(ty),
        };
        self.op(op, &[value])
    }

    /// The bits of `lanes`, in memory order, as lanes of another type. The sizes must divide evenly.
    pub fn reinterpret(&mut self, lanes: &[Value], ty: Type) -> Vec<Value> {
        let from = self.ty(lanes[0]);
        let (narrow, integer) = (Type::integer(from.bytes()), Type::integer(ty.bytes()));
        let lanes: Vec<Value> = lanes.iter().map(|&lane| self.op(Op::Bitcast(narrow), &[lane])).collect();
        let mut results = Vec::new();
        for group in lanes.chunks((ty.bytes() / from.bytes()).max(1) as usize) {
            let mut whole = self.resize(group[0], if from.bytes() < ty.bytes() { integer } else { narrow }, false);
            for (position, &lane) in group.iter().enumerate().skip(1) {
                let lane = self.resize(lane, integer, false);
                let lane = self.op_with(Op::ShiftLeft, lane, position as u64 * u64::from(from.bits()));
                whole = self.op(Op::Or, &[whole, lane]);
            }
            for position in 0..(from.bytes() / ty.bytes()).max(1) {
                let part = self.op_with(Op::UnsignedShiftRight, whole, (position * ty.bits()).into());
                let part = self.resize(part, integer, false);
                results.push(self.op(Op::Bitcast(ty), &[part]));
            }
        }
        results
    }

    /// `pointer` moved by `index` elements of `stride` bytes. The index is an `I32` or an `I64`, of either sign.
    pub fn offset(&mut self, pointer: Value, index: Value, stride: u32) -> Value {
        let index = self.resize(index, Type::I32, true);
        self.op(Op::Offset(stride), &[pointer, index])
    }

    /// `pointer` moved by a constant.
    pub fn offset_bytes(&mut self, pointer: Value, bytes: i32) -> Value {
        let bytes = self.word(bytes as u32);
        self.op(Op::Offset(1), &[pointer, bytes])
    }

    /// `index` where `condition` is as `wanted`, and otherwise 0.
    pub fn index_if(&mut self, condition: Value, wanted: bool, index: Value) -> Value {
        let zero = self.word(0);
        if wanted { self.select(condition, index, zero) } else { self.select(condition, zero, index) }
    }

    /// Loads the value `bytes` after `pointer`; `access` describes `pointer` itself.
    pub fn load(&mut self, ty: Type, pointer: Value, bytes: u32, access: Access) -> Value {
        let pointer = self.offset_bytes(pointer, bytes as i32);
        self.effect(Effect::Load(access.after(bytes)), &[pointer], &[ty])[0]
    }

    /// Stores a value `bytes` after `pointer`; `access` describes `pointer` itself.
    pub fn store(&mut self, value: Value, pointer: Value, bytes: u32, access: Access) {
        let pointer = self.offset_bytes(pointer, bytes as i32);
        self.effect(Effect::Store(access.after(bytes)), &[pointer, value], &[]);
    }

    /// Stores a value of any type, `Bool` included, in a variable of eight bytes.
    pub fn put(&mut self, value: Value, variable: Value) {
        let value = if self.ty(value) == Type::Bool { self.resize(value, Type::I32, false) } else { value };
        self.store(value, variable, 0, Access::aligned(8));
    }

    /// Loads what was [`put`](Self::put) in a variable.
    pub fn fetch(&mut self, ty: Type, variable: Value) -> Value {
        let value = self.load(if ty == Type::Bool { Type::I32 } else { ty }, variable, 0, Access::aligned(8));
        if ty == Type::Bool { self.op_with(Op::NotEqual, value, 0) } else { value }
    }

    /// Copies `bytes` from `source`, or stores zeros if there is none. Both pointers are multiples of `align`. Copying
    /// a struct's members one by one instead gives better code, since their types are kept.
    pub fn copy(&mut self, target: Value, source: Option<Value>, bytes: u32, align: u32) {
        let size = (align | bytes | 4).isolate_lowest_one();
        let copy_one = |builder: &mut Self, index: Value, access: Access| {
            let value = match source.map(|source| builder.offset(source, index, size)) {
                Some(source) => builder.load(Type::integer(size), source, 0, access),
                None => builder.constant(Type::integer(size), 0),
            };
            let target = builder.offset(target, index, size);
            builder.store(value, target, 0, access);
        };
        if bytes / size <= MAX_STRAIGHT_ACCESSES {
            for position in 0..bytes / size {
                let index = self.word(position);
                copy_one(self, index, Access::aligned(align).after(position * size));
            }
        } else {
            let [first, end, step] = [0, bytes / size, 1].map(|bits| self.word(bits));
            self.count(first, end, step, |builder, index| copy_one(builder, index, Access::aligned(size)));
        }
    }

    /// Builds `for (index = first; index < end; index += step) body`, on unsigned integers.
    pub fn count(&mut self, first: Value, end: Value, step: Value, body: impl FnOnce(&mut Self, Value)) {
        let (label, index) = self.begin_loop(&[first], Unroll::Unstated);
        let done = self.op(Op::UnsignedLessEqual, &[end, index[0]]);
        self.break_if(done, label, &[]);
        body(self, index[0]);
        let next = self.op(Op::Add, &[index[0], step]);
        self.continue_to(label, &[next]);
        self.end();
    }
}
