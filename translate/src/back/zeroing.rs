//! Clears local memory, which may hold another program's data, unless the kernel is seen to write it before reading it.
//!
//! The local size is known, so an index that depends on local ids alone is simply computed for every work-item. An
//! element counts as written once all the work-items have come through a barrier after storing to such indices.

use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::divergence::may_part_at_barriers;
use super::memory::{Array, Space};
use super::optimise::next_values;
use super::rewrite::{Pass, Rewriter, rewrite};
use super::specialise::invocation_index;
use crate::ir::{
    Action, ArrayId, Builder, Construct, Effect, Function, Input, Op, Region, Statement, Value, Values, evaluate,
};

/// The most stores for each work-item that are not made a loop.
const MAX_STRAIGHT_STORES: u32 = 8;

/// The most values that are computed for every work-item, and the most stores that are remembered.
const MAX_TABLES: usize = 256;

pub(super) fn clear_local_memory(function: Function, arrays: &[Array], workgroup: [u32; 3]) -> Function {
    if !arrays.iter().any(|array| matches!(array.space, Space::Workgroup(_))) {
        return function;
    }
    let mut proof = Proof {
        function: &function,
        arrays,
        workgroup,
        may_part: may_part_at_barriers(&function, false).into_iter(),
        tables: FxHashMap::default(),
        covered: FxHashMap::default(),
        unproved: BTreeSet::new(),
    };
    proof.region(&function.body, &mut Vec::new(), Path { first_time: true, in_loop: false });
    let unproved = proof.unproved;
    if unproved.is_empty() { function } else { rewrite(&function, &mut Clearer { unproved, arrays, workgroup }) }
}

/// How the work-items get to some code.
#[derive(Clone, Copy)]
struct Path {
    /// If it ever runs, it runs in the first iteration of the loop around it, which is the one that is analysed.
    first_time: bool,
    in_loop: bool,
}

struct Proof<'a> {
    function: &'a Function,
    arrays: &'a [Array],
    workgroup: [u32; 3],
    /// For each barrier that is still to come, whether only some work-items may reach it.
    may_part: std::vec::IntoIter<bool>,
    /// The value in each work-item of those that depend on local ids alone.
    tables: FxHashMap<Value, Option<Rc<[u64]>>>,
    /// The elements that are known to be written.
    covered: FxHashMap<ArrayId, Rc<[bool]>>,
    unproved: BTreeSet<ArrayId>,
}

/// Elements that each work-item has itself stored to, as an array and an index.
type Stores = Vec<(ArrayId, Value)>;

impl Proof<'_> {
    fn region(&mut self, region: &Region, stores: &mut Stores, path: Path) {
        for statement in &region.statements {
            match statement {
                Statement::Let(_) => {}
                Statement::Action(action) => self.action(action, stores, path),
                Statement::Construct(construct) => self.construct(construct, stores, path),
            }
        }
    }

    fn construct(&mut self, construct: &Construct, stores: &mut Stores, mut path: Path) {
        path.first_time &= !path.in_loop;
        if construct.is_loop() {
            path = Path { first_time: path.first_time && next_values(construct).is_some(), in_loop: true };
        }
        let (covered, mut arms) = (self.covered.clone(), Vec::new());
        for region in &construct.regions {
            let mut inner = stores.clone();
            self.region(region, &mut inner, path);
            self.covered.clone_from(&covered);
            arms.push(inner);
        }
        let mut statements = construct.regions.iter().flat_map(|region| &region.statements);
        if let [first, second] = &arms[..]
            && !statements.any(|statement| matches!(statement, Statement::Construct(_)))
        {
            let both: Stores = first[stores.len()..].iter().filter(|store| second.contains(store)).copied().collect();
            stores.extend(both);
        }
    }

    fn action(&mut self, action: &Action, stores: &mut Stores, path: Path) {
        let is_local = |array: ArrayId| {
            matches!(self.arrays[array.0].space, Space::Workgroup(_)) && !self.unproved.contains(&array)
        };
        match action.effect {
            Effect::Write(array) if is_local(array) && stores.len() < MAX_TABLES => {
                stores.push((array, action.operands[0]))
            }
            Effect::Read { array, .. } | Effect::Update(array, _) if is_local(array) => {
                let index = action.operands[0];
                let is_written = stores.contains(&(array, index)) || self.is_covered(array, index);
                self.unproved.extend((!is_written).then_some(array));
            }
            Effect::Barrier { .. } => {
                let is_reached_by_all = self.may_part.next() == Some(false);
                if is_reached_by_all && path.first_time {
                    stores.iter().for_each(|&(array, index)| self.cover(array, index));
                }
            }
            _ => {}
        }
    }

    fn cover(&mut self, array: ArrayId, index: Value) {
        let Space::Workgroup(length) = self.arrays[array.0].space else { return };
        if self.is_covered(array, index) {
            return;
        }
        let Some(indices) = self.table(index) else { return };
        let covered = Rc::make_mut(self.covered.entry(array).or_insert_with(|| vec![false; length as usize].into()));
        indices.iter().filter(|&&index| index < length.into()).for_each(|&index| covered[index as usize] = true);
    }

    fn is_covered(&mut self, array: ArrayId, index: Value) -> bool {
        let Some(covered) = self.covered.get(&array).cloned() else { return false };
        let is_covered = |&index: &u64| covered.get(index as usize) == Some(&true);
        !covered.contains(&false) || self.table(index).is_some_and(|indices| indices.iter().all(is_covered))
    }

    fn table(&mut self, value: Value) -> Option<Rc<[u64]>> {
        if self.tables.len() == MAX_TABLES || self.tables.contains_key(&value) {
            return self.tables.get(&value)?.clone();
        }
        self.tables.insert(value, None);
        let items = 0..self.workgroup.iter().product::<u32>();
        let table: Option<Rc<[u64]>> = match (self.function.constant(value), self.function.op(value)) {
            (Some(bits), _) => Some(items.map(|_| bits).collect()),
            (_, Some((Op::Input(Input::InvocationId { axis, size }), _))) => {
                let stride: u32 = self.workgroup[..usize::from(axis)].iter().product();
                Some(items.map(|item| (item / stride % size).into()).collect())
            }
            (_, Some((op, operands))) if !self.function.ty(*operands.first()?).is_float() => {
                let tables: Vec<_> = operands.iter().map(|&operand| self.table(operand)).collect::<Option<_>>()?;
                let operand = |position: usize, item: u32| tables.get(position).map_or(0, |table| table[item as usize]);
                items
                    .map(|item| evaluate(op, self.function.ty(operands[0]), &[0, 1, 2].map(|at| operand(at, item))))
                    .collect()
            }
            _ => None,
        };
        self.tables.insert(value, table.clone());
        table
    }
}

/// Starts a kernel with stores of zeros, which the work-items share, and a barrier.
struct Clearer<'a> {
    unproved: BTreeSet<ArrayId>,
    arrays: &'a [Array],
    workgroup: [u32; 3],
}

impl Pass for Clearer<'_> {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let (builder, group) = (&mut *rewriter.new, self.workgroup.iter().product::<u32>());
        let first = invocation_index(builder, self.workgroup);
        for &id in &self.unproved {
            let Array { space: Space::Workgroup(length), lane, lanes, .. } = self.arrays[id.0] else { continue };
            let clear = |builder: &mut Builder, start: Value| {
                let index = builder.op(Op::Add, &[first, start]);
                let mut operands: Values = std::iter::repeat_n(builder.constant(lane, 0), 1 + lanes as usize).collect();
                operands[0] = builder.op_with(Op::UnsignedMin, index, (length - 1).into());
                builder.effect(Effect::Write(id), &operands, &[]);
            };
            if length.div_ceil(group) <= MAX_STRAIGHT_STORES {
                for start in (0..length).step_by(group as usize) {
                    let start = builder.word(start);
                    clear(builder, start);
                }
            } else {
                let [start, end, step] = [0, length, group].map(|bits| builder.word(bits));
                builder.count(start, end, step, clear);
            }
        }
        builder.effect(Effect::Barrier { global: false }, &[], &[]);
    }
}
