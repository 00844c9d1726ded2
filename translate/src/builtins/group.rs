//! Lowers the functions that concern a work-item's place among the others: ids, barriers, shared copies and subgroups.

use super::Call;
use crate::ir::{self, Access, Effect, Op, Query, Value};
use crate::signature::Scalar;
use crate::types::{Space, Type};

/// What such a function does.
#[derive(Clone, Copy, Debug)]
pub(super) enum Function {
    Fact(Query),
    /// A fact about the axis that the argument names, and its value for an axis that does not exist.
    Axis {
        query: fn(u8) -> Query,
        otherwise: u32,
    },
    GlobalLinearId,
    LocalLinearId,
    Barrier,
    Fence,
    /// An asynchronous copy, which each work-item does its share of at once.
    Copy,
    WaitForCopies,
    /// Nothing need be done.
    Hint,
    SubgroupSize,
    SubgroupCount,
    SubgroupBarrier,
    Vote(&'static str),
    /// Reads another lane: the one that the argument names, or its `relative` combination with this lane's id.
    Shuffle {
        relative: Option<Op>,
    },
    /// A reduction or a scan: WGSL's, where it has one for the type, or else the library's.
    Collective {
        native: Option<&'static str>,
    },
}

/// The value of `CLK_LOCAL_MEM_FENCE`.
const LOCAL_FENCE: u64 = 1;

impl Call<'_> {
    pub(super) fn group(&mut self, function: Function) -> Vec<Value> {
        let value = match function {
            Function::Fact(query) => self.query(query),
            Function::Axis { query, otherwise } => self.along_axis(query, otherwise),
            Function::GlobalLinearId => self.global_linear_id(),
            Function::LocalLinearId => self.local_linear_id(),
            Function::Barrier => {
                let flags = self.builder.function().constant(self.arguments[0][0]);
                return self.perform(Effect::Barrier { global: flags.is_none_or(|flags| flags & !LOCAL_FENCE != 0) });
            }
            Function::Fence => return self.perform(Effect::Fence),
            Function::WaitForCopies => return self.perform(Effect::Barrier { global: true }),
            Function::SubgroupBarrier => return self.perform(Effect::Subgroup("subgroupBarrier")),
            Function::Hint => return Vec::new(),
            Function::Copy => return self.shared_copy(),
            Function::Shuffle { relative } => return self.read_lane(relative),
            Function::Collective { native } => return vec![self.collective(native)],
            Function::SubgroupSize => {
                let [full, id] = [Query::SubgroupSize, Query::SubgroupId].map(|query| self.query(query));
                let before = self.builder.op(Op::Mul, &[id, full]);
                let items = self.group_size();
                let left = self.builder.op(Op::Sub, &[items, before]);
                self.builder.op(Op::UnsignedMin, &[full, left])
            }
            // WGSL has this too, but Mesa 22.3 leaves out a last subgroup that is not full.
            Function::SubgroupCount => {
                let (items, full) = (self.group_size(), self.query(Query::SubgroupSize));
                let last_item = self.builder.op_with(Op::Sub, items, 1);
                let last = self.builder.op(Op::UnsignedDiv, &[last_item, full]);
                self.builder.op_with(Op::Add, last, 1)
            }
            Function::Vote(vote) => {
                let condition = self.builder.op_with(Op::NotEqual, self.arguments[0][0], 0);
                self.builder.effect(Effect::Subgroup(vote), &[condition], &[ir::Type::Bool])[0]
            }
        };
        vec![self.builder.resize(value, self.result_scalar().into(), false)]
    }

    fn perform(&mut self, effect: Effect) -> Vec<Value> {
        self.builder.effect(effect, &[], &[]).into_vec()
    }

    fn query(&mut self, query: Query) -> Value {
        self.builder.op(Op::Query(query), &[])
    }

    fn along_axis(&mut self, query: fn(u8) -> Query, otherwise: u32) -> Value {
        let mut value = self.builder.word(otherwise);
        for axis in 0..3 {
            let named = self.builder.op_with(Op::Equal, self.arguments[0][0], axis.into());
            if self.builder.function().constant(named) != Some(0) {
                let fact = self.query(query(axis));
                value = self.builder.select(named, fact, value);
            }
        }
        value
    }

    /// `x + width * (y + height * z)`, in the type `ty`.
    fn linear(&mut self, ids: [Value; 3], size: fn(u8) -> Query, ty: ir::Type) -> Value {
        let [x, y, z] = ids.map(|id| self.builder.resize(id, ty, false));
        [(1, y), (0, x)].into_iter().fold(z, |outer, (axis, id)| {
            let size = self.query(size(axis));
            let size = self.builder.resize(size, ty, false);
            let start = self.builder.op(Op::Mul, &[outer, size]);
            self.builder.op(Op::Add, &[start, id])
        })
    }

    fn global_linear_id(&mut self) -> Value {
        let ids = [0, 1, 2].map(|axis| {
            let operands = [Query::GlobalId(axis), Query::GlobalOffset(axis)].map(|query| self.query(query));
            self.builder.op(Op::Sub, &operands)
        });
        self.linear(ids, Query::GlobalSize, ir::Type::I64)
    }

    fn local_linear_id(&mut self) -> Value {
        let ids = [0, 1, 2].map(|axis| self.query(Query::LocalId(axis)));
        self.linear(ids, Query::LocalSize, ir::Type::I32)
    }

    fn group_size(&mut self) -> Value {
        let [x, y, z] = [0, 1, 2].map(|axis| self.query(Query::LocalSize(axis)));
        let area = self.builder.op(Op::Mul, &[x, y]);
        self.builder.op(Op::Mul, &[area, z])
    }

    /// `target, source, count, [stride,] event`. The stride applies to the side that is in global memory.
    fn shared_copy(&mut self) -> Vec<Value> {
        let [target, source, count] = [0, 1, 2].map(|position| self.arguments[position][0]);
        let stride = match self.arguments.len() {
            5 => self.builder.resize(self.arguments[3][0], ir::Type::I32, false),
            _ => self.builder.word(1),
        };
        let gathers = self.overload.parameters[0].pointee().is_some_and(|target| target.space == Space::Local);
        let (ty, lanes) = (ir::Type::from(self.scalar), self.lanes.next_power_of_two() as u32);
        let bytes = lanes * ty.bytes();
        let count = self.builder.resize(count, ir::Type::I32, false);
        let (first, step) = (self.local_linear_id(), self.group_size());
        self.builder.count(first, count, step, |builder, index| {
            let strided = builder.op(Op::Mul, &[index, stride]);
            let source = builder.offset(source, if gathers { strided } else { index }, bytes);
            let target = builder.offset(target, if gathers { index } else { strided }, bytes);
            let offsets = (0..lanes).map(|lane| lane * ty.bytes());
            let values: Vec<_> = offsets.map(|at| (at, builder.load(ty, source, at, Access::aligned(bytes)))).collect();
            for (at, value) in values {
                builder.store(value, target, at, Access::aligned(bytes));
            }
        });
        self.arguments[self.arguments.len() - 1].to_vec()
    }

    fn read_lane(&mut self, relative: Option<Op>) -> Vec<Value> {
        let (lanes, mut from) = (self.arguments[0], self.arguments[1][0]);
        if let Some(op) = relative {
            let own = self.query(Query::SubgroupLocalId);
            from = self.builder.op(op, &[own, from]);
        }
        let fetch = |&lane: &Value| {
            let words = self.words(lane);
            let shuffle =
                |word| self.builder.effect(Effect::Subgroup("subgroupShuffle"), &[word, from], &[ir::Type::I32]);
            let words: Vec<Value> = words.into_iter().flat_map(shuffle).collect();
            self.builder.reinterpret(&words, self.scalar.into())[0]
        };
        lanes.iter().map(fetch).collect()
    }

    fn collective(&mut self, native: Option<&'static str>) -> Value {
        let (x, ty, overload) = (self.arguments[0][0], ir::Type::from(self.scalar), self.overload);
        match (native, self.scalar) {
            // WGSL's side is unsigned. Flipping the top bit makes signed integers sort the same way.
            (Some(native @ ("subgroupMin" | "subgroupMax")), Scalar::I32) => {
                let flipped = self.builder.op_with(Op::Xor, x, 1 << 31);
                let result = self.builder.effect(Effect::Subgroup(native), &[flipped], &[ty])[0];
                self.builder.op_with(Op::Xor, result, 1 << 31)
            }
            (Some(native), _) if ty.bytes() == 4 => self.builder.effect(Effect::Subgroup(native), &[x], &[ty])[0],
            _ => self.routine(&overload.name, &[Type::Scalar(self.scalar)], &[x], &[ty])[0],
        }
    }
}
