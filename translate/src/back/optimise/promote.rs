//! Turns variables into values, and reads constant tables at constant places.
//!
//! A private root is promoted if it is only ever loaded and stored at constant offsets. It is cut into *cells*, which
//! no access divides, and each jump carries the cells that its target changes.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use crate::back::rewrite::{Pass, Rewriter, rewrite};
use crate::ir::{
    Action, Construct, ConstructKind, Effect, Function, Global, Jump, Label, Module, Op, Region, Root, RootId,
    Statement, Type, Value, Values,
};

/// A construct with more than a few jumps may have them carry this many values in all. A `switch` whose every case sets
/// another variable would need the square of its size, so its variables stay in memory.
const MAX_CARRIED: usize = 1 << 14;
const FEW_JUMPS: usize = 16;

/// The most values that one jump may carry. No GPU has so many registers, and the printer cannot cut a jump in two.
const MAX_WIDTH: usize = 2048;

/// `function` with more of its memory in values, if there is any such memory.
pub(super) fn promote(function: &Function, module: &Module) -> Option<Function> {
    let mut accesses = promotable(function);
    let mut promoter = Promoter::new(function, module, &accesses);
    let crowded = promoter.crowded_roots();
    if !crowded.is_empty() {
        crowded.iter().for_each(|root| accesses[root.0 as usize].clear());
        promoter = Promoter::new(function, module, &accesses);
    }
    let mut is_worthwhile = !promoter.cells.is_empty();
    function.body.walk_actions(|action| is_worthwhile |= promoter.table_entry(action).is_some());
    is_worthwhile.then(|| rewrite(function, &mut promoter))
}

/// The root and offset of a pointer, if both are constant.
fn place(function: &Function, pointer: Value) -> Option<(RootId, i64)> {
    let (base, offset) = function.split_offset(pointer);
    Some((function.as_address(base)?, offset.into()))
}

/// The pointer and type of a load or a store.
fn accessed(function: &Function, action: &Action) -> Option<(Value, Type)> {
    match action.effect {
        Effect::Load(_) => Some((action.operands[0], function.ty(action.results[0]))),
        Effect::Store(_) => Some((action.operands[0], function.ty(action.operands[1]))),
        _ => None,
    }
}

/// For each root, the offset and type of its accesses, in order; none if it cannot be promoted.
fn promotable(function: &Function) -> Vec<Vec<(i64, Type)>> {
    let mut accesses = vec![Vec::new(); function.roots.len()];
    let mut escapes: Vec<bool> = function.roots.iter().map(|root| !matches!(root, Root::Private { .. })).collect();
    let mut escape = |values: &[Value]| {
        values.iter().filter_map(|&value| place(function, value)).for_each(|(root, _)| escapes[root.0 as usize] = true);
    };
    function.body.walk(&mut |statement| match statement {
        Statement::Let(value) if place(function, *value).is_some() => {}
        Statement::Let(value) => escape(function.op(*value).map_or(&[], |(_, operands)| operands)),
        Statement::Action(action) => match accessed(function, action) {
            Some((pointer, ty)) => {
                if let Some((root, offset)) = place(function, pointer) {
                    accesses[root.0 as usize].push((offset, ty));
                }
                escape(&action.operands[1..]);
            }
            None => escape(&action.operands),
        },
        Statement::Construct(construct) => {
            if let ConstructKind::Loop { initial, .. } = &construct.kind {
                escape(initial);
            }
        }
    });
    function.body.walk_jumps(|jump| escape(&jump.values));
    accesses.iter_mut().zip(escapes).filter(|(_, escapes)| *escapes).for_each(|(accesses, _)| accesses.clear());
    accesses.iter_mut().for_each(|accesses| accesses.sort_by_key(|&(offset, ty)| (offset, ty != Type::Pointer)));
    accesses
}

struct Cell {
    root: RootId,
    ty: Type,
    name: Arc<str>,
    /// What it holds at this point of the copy.
    value: Option<Value>,
    home: Home,
}

/// The region outside which a cell's contents do not matter.
#[derive(Clone, Copy, PartialEq)]
enum Home {
    Unseen,
    /// It is first stored in a region, and only used in the rest of that: how deep the region is, and which it is.
    Region(usize, (Label, usize)),
    Function,
}

/// What a constant table holds at some place.
enum Entry<'a> {
    Bits(u64),
    Pointer(&'a crate::ir::Relocation),
}

struct Promoter<'a> {
    function: &'a Function,
    module: &'a Module,
    cells: Vec<Cell>,
    /// The cell that starts at each place. The cells of one access are consecutive.
    starts: FxHashMap<(RootId, i64), usize>,
    /// For each construct, the cells that it changes, and what they held before it.
    changed_in: Vec<Vec<usize>>,
    on_entry: Vec<Vec<Option<Value>>>,
}

impl<'a> Promoter<'a> {
    fn new(function: &'a Function, module: &'a Module, accesses: &[Vec<(i64, Type)>]) -> Self {
        let mut promoter = Self {
            function,
            module,
            cells: Vec::new(),
            starts: FxHashMap::default(),
            changed_in: vec![Vec::new(); function.labels],
            on_entry: vec![Vec::new(); function.labels],
        };
        (0..).zip(accesses).for_each(|(root, accesses)| promoter.cut(RootId(root), accesses));
        if !promoter.cells.is_empty() {
            promoter.find_homes(&function.body, &mut Vec::new());
            promoter.find_changes(&function.body, &mut Vec::new(), &mut FxHashSet::default());
        }
        promoter
    }

    /// The roots that some construct changes whose jumps would carry too much.
    fn crowded_roots(&self) -> Vec<RootId> {
        let mut jumps = vec![0; self.function.labels];
        self.function.body.walk_jumps(|jump| jumps[jump.target.index()] += 1);
        let is_crowded = |(cells, jumps): &(&Vec<usize>, usize)| {
            cells.len() > MAX_WIDTH || (*jumps > FEW_JUMPS && cells.len() * jumps > MAX_CARRIED)
        };
        let crowded = self.changed_in.iter().zip(jumps).filter(is_crowded);
        crowded.flat_map(|(cells, _)| cells).map(|&cell| self.cells[cell].root).collect()
    }

    /// Makes the cells of a root from its sorted accesses. Overlapping accesses of different extents share integer
    /// cells.
    fn cut(&mut self, root: RootId, mut accesses: &[(i64, Type)]) {
        let Root::Private { name, .. } = self.function.root(root) else { return };
        while let Some(&(start, first)) = accesses.first() {
            let (mut end, mut boundaries) = (start + 1, 0);
            while let Some((&(offset, ty), rest)) = accesses.split_first().filter(|(access, _)| access.0 < end) {
                end = end.max(offset + i64::from(ty.bytes()));
                boundaries |= (offset - start) | i64::from(ty.bytes());
                accesses = rest;
            }
            let size = 1 << boundaries.trailing_zeros();
            let ty = if end - start == i64::from(size) { first } else { Type::integer(size) };
            for offset in (start..end).step_by(size as usize) {
                self.starts.insert((root, offset), self.cells.len());
                self.cells.push(Cell { root, ty, name: name.clone(), value: None, home: Home::Unseen });
            }
        }
    }

    /// The cells that an action loads or stores.
    fn cells_of(&self, action: &Action) -> Option<std::ops::Range<usize>> {
        let (pointer, ty) = accessed(self.function, action)?;
        let first = *self.starts.get(&place(self.function, pointer)?)?;
        Some(first..first + (ty.bytes() / self.cells[first].ty.bytes()) as usize)
    }

    fn table_entry(&self, action: &Action) -> Option<Entry<'a>> {
        let (pointer, ty) = accessed(self.function, action).filter(|_| matches!(action.effect, Effect::Load(_)))?;
        let (root, offset) = place(self.function, pointer)?;
        let Root::Global(symbol) = self.function.root(root) else { return None };
        let Global::Constant { bytes, pointers } = &*self.module.globals[symbol] else { return None };
        let (start, size) = (usize::try_from(offset).ok()?, ty.bytes() as usize);
        if ty == Type::Pointer || !pointers.is_empty() {
            let pointer = pointers.iter().find(|pointer| pointer.at as usize == start && ty == Type::Pointer);
            return pointer.map(Entry::Pointer);
        }
        Some(Entry::Bits(bytes.get(start..start + size)?.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte))))
    }

    fn find_homes(&mut self, region: &Region, open: &mut Vec<(Label, usize)>) {
        for statement in &region.statements {
            match statement {
                Statement::Let(_) => {}
                Statement::Action(action) => {
                    let cells = self.cells_of(action).unwrap_or_default();
                    for cell in &mut self.cells[cells] {
                        cell.home = match (cell.home, open.last()) {
                            (Home::Unseen, Some(&here)) if action.results.is_empty() => Home::Region(open.len(), here),
                            (Home::Region(depth, home), _) if open.get(depth - 1) == Some(&home) => cell.home,
                            _ => Home::Function,
                        };
                    }
                }
                Statement::Construct(construct) => {
                    for (position, region) in construct.regions.iter().enumerate() {
                        open.push((construct.label, position));
                        self.find_homes(region, open);
                        open.pop();
                    }
                }
            }
        }
    }

    fn find_changes(&mut self, region: &Region, open: &mut Vec<Label>, known: &mut FxHashSet<(Label, usize)>) {
        for statement in &region.statements {
            match statement {
                Statement::Action(action) if action.results.is_empty() => {
                    for cell in self.cells_of(action).unwrap_or_default() {
                        let depth = if let Home::Region(depth, _) = self.cells[cell].home { depth } else { 0 };
                        for &label in open[depth..].iter().rev().take_while(|&&label| known.insert((label, cell))) {
                            self.changed_in[label.index()].push(cell);
                        }
                    }
                }
                Statement::Construct(construct) => {
                    open.push(construct.label);
                    construct.regions.iter().for_each(|region| self.find_changes(region, open, known));
                    open.pop();
                }
                _ => {}
            }
        }
    }

    fn read(&self, rewriter: &mut Rewriter, cell: usize) -> Value {
        self.cells[cell].value.unwrap_or_else(|| rewriter.new.constant(self.cells[cell].ty, 0))
    }

    fn write(&mut self, rewriter: &mut Rewriter, cell: usize, value: Value) {
        rewriter.new.name(value, &self.cells[cell].name);
        self.cells[cell].value = Some(value);
    }
}

/// The bits of `values` as values of type `ty`.
fn retyped(rewriter: &mut Rewriter, values: &[Value], ty: Type) -> Values {
    if rewriter.new.ty(values[0]) == ty { values.into() } else { rewriter.new.reinterpret(values, ty).into() }
}

impl Pass for Promoter<'_> {
    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        let value = match (&action.effect, self.cells_of(action), self.table_entry(action)) {
            (Effect::Store(_), Some(cells), _) => {
                let value = rewriter.get(action.operands[1]);
                let parts = retyped(rewriter, &[value], self.cells[cells.start].ty);
                return cells.zip(parts).for_each(|(cell, part)| self.write(rewriter, cell, part));
            }
            (Effect::Load(access), Some(cells), _) => {
                let ty = self.function.ty(action.results[0]);
                let parts: Values = cells.map(|cell| self.read(rewriter, cell)).collect();
                let value = retyped(rewriter, &parts, ty)[0];
                // People make a float volatile to keep it from the optimiser.
                if access.volatile && ty.is_float() { rewriter.new.op(Op::Opaque, &[value]) } else { value }
            }
            (_, _, Some(Entry::Bits(bits))) => rewriter.new.constant(self.function.ty(action.results[0]), bits),
            (_, _, Some(Entry::Pointer(pointer))) => {
                let target = rewriter.new.address(Root::Global(pointer.target.clone()));
                rewriter.new.offset_bytes(target, pointer.offset)
            }
            _ => return rewriter.copy_action(action),
        };
        rewriter.set(action.results[0], value);
    }

    fn construct(&mut self, rewriter: &mut Rewriter, construct: &Construct) {
        let label = construct.label.index();
        self.on_entry[label] = self.changed_in[label].iter().map(|&cell| self.cells[cell].value).collect();
        rewriter.copy_construct(self, construct);
    }

    fn enter(&mut self, construct: &Construct, _: usize) {
        if let ConstructKind::If(_) = construct.kind {
            let label = construct.label.index();
            for (&cell, &value) in self.changed_in[label].iter().zip(&self.on_entry[label]) {
                self.cells[cell].value = value;
            }
        }
    }

    fn send(&mut self, rewriter: &mut Rewriter, jump: &Jump) -> Values {
        let mut values = rewriter.get_all(&jump.values);
        values.extend(self.changed_in[jump.target.index()].iter().map(|&cell| self.read(rewriter, cell)));
        values
    }

    fn receive(&mut self, rewriter: &mut Rewriter, target: Label, old: &[Value], new: &[Value]) {
        rewriter.set_all(old, new);
        for (position, &value) in new[old.len()..].iter().enumerate() {
            self.write(rewriter, self.changed_in[target.index()][position], value);
        }
    }
}
