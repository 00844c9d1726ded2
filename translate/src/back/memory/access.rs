//! Loads, stores, atomics and `printf`, as reads and writes of array elements.

use super::Array;
use super::arrays::{REPORT, View, piece_bytes};
use super::bytes::{Bytes, replace_bits};
use super::pointers::{Lowering, Pointer};
use crate::back::provenance::Object;
use crate::back::report::{self, Print};
use crate::back::rewrite::Rewriter;
use crate::ir::{Access, Action, ArrayId, Atomic, Builder, Effect, Op, Type, Unroll, Value, Values};

impl Lowering<'_, '_> {
    pub(super) fn lower_action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        let stored = |ty: Type| if ty == Type::Pointer { Type::I64 } else { ty };
        let result = action.results.first().map(|&result| stored(rewriter.old.ty(result)));
        let values = match &action.effect {
            Effect::Load(_) | Effect::Store(_) | Effect::Atomic(_) => &action.operands[1..],
            Effect::Print(_) => &action.operands[..],
            Effect::Barrier { global } => {
                self.elements.clear();
                let is_shared = |array: &Array| array.reloaded && array.is_buffer();
                let global = *global && self.memory.arrays.iter().any(is_shared);
                rewriter.new.effect(Effect::Barrier { global }, &[], &[]);
                return;
            }
            effect => {
                if effect.is_observable() {
                    self.elements.clear();
                }
                return rewriter.copy_action(action);
            }
        };
        let values: Values = values.iter().map(|&value| self.bits(rewriter, value)).collect();
        let value = match &action.effect {
            Effect::Print(format) => {
                let types = values.iter().map(|&value| rewriter.new.ty(value)).collect();
                self.memory.prints.push(Print { format: format.clone(), types });
                Some(report::append(rewriter.new, REPORT, self.memory.prints.len() as u32, &values))
            }
            effect => {
                let pointer = self.pointer(rewriter, action.operands[0]);
                let may_reach = |object: &&Object| match effect {
                    Effect::Load(_) => true,
                    Effect::Store(_) => **object != Object::Constants,
                    _ => matches!(object, Object::Buffer(_) | Object::Local(_)),
                };
                let objects: Vec<Object> =
                    self.origins[action.operands[0]].objects.iter().filter(may_reach).copied().collect();
                self.in_each(rewriter.new, &objects, pointer, result, |this, builder, view| match (effect, result) {
                    (&Effect::Load(access), Some(ty)) => Some(this.load(builder, view, pointer, ty, access)),
                    (&Effect::Atomic(atomic), _) => Some(this.atomic(builder, view.narrow, pointer, atomic, &values)),
                    (&Effect::Store(access), _) => {
                        this.store(builder, view.narrow, pointer, &values, access);
                        None
                    }
                    _ => None,
                })
            }
        };
        if let Some((&result, value)) = action.results.first().zip(value) {
            self.set_bits(rewriter, result, value);
        }
    }

    /// Makes an access in whichever of `objects` the pointer's tag names. Through null, a load gives zero.
    fn in_each(
        &mut self,
        builder: &mut Builder,
        objects: &[Object],
        pointer: Pointer,
        result: Option<Type>,
        access: impl Fn(&mut Self, &mut Builder, View) -> Option<Value>,
    ) -> Option<Value> {
        let Some((last, others)) = objects.split_last() else { return result.map(|ty| builder.constant(ty, 0)) };
        if others.is_empty() {
            return access(self, builder, self.views[last]);
        }
        let block = builder.begin_block();
        let arm = |this: &mut Self, builder: &mut Builder, object: &Object| {
            let value = access(this, builder, this.views[object]);
            builder.break_to(block, value.as_slice());
            this.elements.clear();
        };
        for object in others {
            let chosen = builder.op_with(Op::Equal, pointer.tag, object.tag().into());
            builder.begin_if(chosen);
            arm(self, builder, object);
            builder.end();
        }
        arm(self, builder, last);
        builder.end().first().copied()
    }

    fn load(&mut self, builder: &mut Builder, view: View, pointer: Pointer, ty: Type, access: Access) -> Value {
        let id = view.wide.filter(|wide| self.memory.arrays[wide.0].width() <= access.align).unwrap_or(view.narrow);
        let array = &self.memory.arrays[id.0];
        let (lane, width) = (array.lane, array.width());
        let piece = piece_bytes(access, ty.bytes()).min(lane.bytes());
        let mut pieces = Values::new();
        for at in (0..ty.bytes()).step_by(piece as usize) {
            let (pointer, access) = (pointer.after(at.into()), access.after(at));
            let (index, within) = locate(builder, pointer, access, width);
            let lanes = self.read(builder, id, index, access.volatile);
            let whole = lanes[(access.phase % width / lane.bytes()) as usize];
            pieces.push(if piece == lane.bytes() {
                whole
            } else {
                let bits = builder.op(Op::Bitcast(Type::integer(lane.bytes())), &[whole]);
                let shift = shift_in_lane(builder, within, lane);
                let shifted = builder.op(Op::UnsignedShiftRight, &[bits, shift]);
                builder.resize(shifted, Type::integer(piece), false)
            });
        }
        builder.reinterpret(&pieces, ty)[0]
    }

    fn store(&mut self, builder: &mut Builder, id: ArrayId, pointer: Pointer, values: &[Value], access: Access) {
        let Array { lane, lanes, atomic, .. } = self.memory.arrays[id.0];
        let (width, bytes) = (lane.bytes() * lanes, values.iter().map(|&value| builder.ty(value).bytes()).sum());
        let piece = piece_bytes(access, bytes).min(width);
        self.elements.remove(&id);
        if atomic && piece < 4 && width == 4 {
            return self.store_bytes(builder, id, pointer, values, access);
        }
        let parts = recut(builder, values, if piece == width { lane } else { Type::integer(piece) });
        for (at, parts) in (0..bytes).step_by(piece as usize).zip(parts.chunks(lanes as usize)) {
            let (index, within) = locate(builder, pointer.after(at.into()), access.after(at), width);
            if piece == width {
                let operands: Values = [index].into_iter().chain(parts.iter().copied()).collect();
                builder.effect(Effect::Write(id), &operands, &[]);
                continue;
            }
            let (word, shift) = (Type::integer(width), shift_in_lane(builder, within, lane));
            let [mask, bits] =
                [builder.constant(word, Type::integer(piece).mask()), builder.resize(parts[0], word, false)]
                    .map(|unshifted| builder.op(Op::ShiftLeft, &[unshifted, shift]));
            if atomic {
                replace_bits(builder, id, index, mask, bits);
            } else {
                let others = builder.op(Op::Not, &[mask]);
                let old = builder.effect(Effect::Read { array: id, volatile: false }, &[index], &[lane])[0];
                let old = builder.op(Op::Bitcast(word), &[old]);
                let kept = builder.op(Op::And, &[old, others]);
                let new = builder.op(Op::Or, &[kept, bits]);
                let new = builder.op(Op::Bitcast(lane), &[new]);
                builder.effect(Effect::Write(id), &[index, new], &[]);
            }
        }
    }

    fn store_bytes(&self, builder: &mut Builder, array: ArrayId, pointer: Pointer, values: &[Value], access: Access) {
        let is_plain_buffer = self.memory.arrays[array.0].is_buffer() && !access.volatile;
        let subgroups =
            self.memory.kernel.capabilities.subgroup_sizes.as_ref().filter(|_| is_plain_buffer && access.align < 4);
        let mut bytes = recut(builder, values, Type::I8);
        let (length, revisited) = (bytes.len() as u32, self.memory.arrays[array.0].revisited);
        bytes.resize(bytes.len().next_multiple_of(4), builder.constant(Type::I8, 0));
        for (at, bits) in (0..length).step_by(4).zip(recut(builder, &bytes, Type::I32)) {
            let (offset, align) = (pointer.after(at.into()).offset(builder), piece_bytes(access, 4));
            Bytes { array, offset, align, bits, count: (length - at).min(4), revisited }.store(builder, subgroups);
        }
    }

    fn atomic(
        &mut self,
        builder: &mut Builder,
        id: ArrayId,
        pointer: Pointer,
        atomic: Atomic,
        values: &[Value],
    ) -> Value {
        self.elements.clear();
        let Array { lane, signed, .. } = self.memory.arrays[id.0];
        let index = pointer.index(builder, lane.bytes());
        let exchange = |builder: &mut Builder, expected: Value, value: Value| {
            builder.effect(Effect::Update(id, Atomic::CompareExchange), &[index, expected, value], &[lane, Type::Bool])
        };
        match atomic {
            // WGSL's exchange may fail although the values are equal.
            Atomic::CompareExchange => {
                let (label, _) = builder.begin_loop(&[], Unroll::Unwanted);
                let outcome = exchange(builder, values[0], values[1]);
                let differs = builder.op(Op::NotEqual, &[outcome[0], values[0]]);
                let done = builder.op(Op::Or, &[outcome[1], differs]);
                builder.break_if(done, label, &outcome[..1]);
                builder.end()[0]
            }
            // An array has one order for its own minimum and maximum.
            Atomic::UnsignedMin | Atomic::UnsignedMax if signed => {
                let guess = builder.constant(lane, 0);
                let (label, expected) = builder.begin_loop(&[guess], Unroll::Unwanted);
                let op = if atomic == Atomic::UnsignedMin { Op::UnsignedMin } else { Op::UnsignedMax };
                let value = builder.op(op, &[expected[0], values[0]]);
                let outcome = exchange(builder, expected[0], value);
                builder.break_if(outcome[1], label, &outcome[..1]);
                builder.continue_to(label, &outcome[..1]);
                builder.end()[0]
            }
            _ => builder.effect(Effect::Update(id, atomic), &[index, values[0]], &[lane])[0],
        }
    }

    /// The lanes of an element. The lanes of a vector share one read.
    fn read(&mut self, builder: &mut Builder, id: ArrayId, index: Value, volatile: bool) -> Values {
        let array = &self.memory.arrays[id.0];
        let types = &[array.lane; 4][..array.lanes as usize];
        let mut read = || builder.effect(Effect::Read { array: id, volatile }, &[index], types);
        if volatile {
            self.elements.clear();
            return read();
        }
        self.elements.entry(id).or_default().entry(index).or_insert_with(read).clone()
    }
}

/// The index of the element that holds a byte, and a number that equals the byte's place in it modulo `width`.
fn locate(builder: &mut Builder, pointer: Pointer, access: Access, width: u32) -> (Value, Value) {
    if access.align < width {
        return (pointer.index(builder, width), pointer.offset(builder));
    }
    let within = access.phase % width;
    (pointer.after(-i64::from(within)).index(builder, width), builder.word(within))
}

/// How many bits of its lane lie below a byte.
fn shift_in_lane(builder: &mut Builder, byte: Value, lane: Type) -> Value {
    // GPUs mask a shift's count for nothing.
    let bits = builder.op_with(Op::Mul, byte, 8);
    builder.op_with(Op::And, bits, (lane.bits() - 1).into())
}

/// The bytes of `values` as values of type `ty`. Each value is aligned to its own size among them.
fn recut(builder: &mut Builder, values: &[Value], ty: Type) -> Values {
    let (mut parts, word) = (Values::new(), Type::integer(ty.bytes()));
    let (mut partial, mut filled) = (builder.constant(word, 0), 0);
    for &value in values {
        let own = builder.ty(value);
        if own.bytes() >= ty.bytes() {
            parts.extend(builder.reinterpret(&[value], ty));
            continue;
        }
        let bits = builder.op(Op::Bitcast(Type::integer(own.bytes())), &[value]);
        let bits = builder.resize(bits, word, false);
        let bits = builder.op_with(Op::ShiftLeft, bits, filled.into());
        (partial, filled) = (builder.op(Op::Or, &[partial, bits]), filled + own.bits());
        if filled == ty.bits() {
            parts.push(builder.op(Op::Bitcast(ty), &[partial]));
            (partial, filled) = (builder.constant(word, 0), 0);
        }
    }
    parts
}
