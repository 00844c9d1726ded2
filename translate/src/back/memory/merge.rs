//! Settles the alignment of each access, and merges neighbouring stores that fill an aligned piece of memory.
//!
//! This puts vectors back together, and turns four byte stores into one word store, which then needs no atomics. A
//! store only ever moves later, past nothing that could tell.

use rustc_hash::FxHashMap;

use super::pointers::Step;
use super::{Memory, WIDEST};
use crate::back::flow::Flow;
use crate::back::provenance::{Object, Origins};
use crate::ir::{Access, Action, Effect, Function, Region, Statement, Value};

/// The most stores that wait to be merged, which bounds the work for each access.
const MAX_WAITING: usize = 64;

pub(super) fn merge_stores(function: &mut Function, origins: &Flow<Origins>, steps: &Flow<Step>, memory: &Memory) {
    let mut trusted = FxHashMap::default();
    for (_, root) in function.addresses() {
        let least = trusted.entry(memory.object_of(function, root)).or_insert(WIDEST);
        *least = memory.alignment_of(function.root(root)).min(*least);
    }
    let mut body = std::mem::take(&mut function.body);
    Merger { function, origins, steps, trusted }.region(&mut body);
    function.body = body;
}

struct Merger<'a> {
    function: &'a Function,
    origins: &'a Flow<Origins>,
    steps: &'a Flow<Step>,
    /// The most alignment that the source can promise in each object. The host may pass a buffer at any offset.
    trusted: FxHashMap<Object, u32>,
}

/// The bytes that a load or a store touches, and its place in the region.
#[derive(Clone, Copy)]
struct Site {
    position: usize,
    base: Value,
    start: i64,
    end: i64,
    access: Access,
}

impl Merger<'_> {
    fn region(&self, region: &mut Region) {
        let mut waiting: Vec<Site> = Vec::new();
        let mut pieces = Vec::new();
        for (position, statement) in region.statements.iter_mut().enumerate() {
            let site = match statement {
                Statement::Let(_) | Statement::Action(Action { effect: Effect::Call(_), .. }) => continue,
                Statement::Action(action) => self.site(position, action).map(|site| (site, action.results.is_empty())),
                Statement::Construct(construct) => {
                    construct.regions.iter_mut().for_each(|region| self.region(region));
                    None
                }
            };
            match site.filter(|(site, _)| !site.access.volatile) {
                Some((site, stores)) => {
                    if waiting.len() == MAX_WAITING || waiting.iter().any(|other| self.may_overlap(site, *other)) {
                        cut(&mut waiting, &mut pieces);
                    }
                    waiting.extend(stores.then_some(site));
                }
                None => cut(&mut waiting, &mut pieces),
            }
        }
        cut(&mut waiting, &mut pieces);

        let mut statements: Vec<Option<Statement>> = region.statements.drain(..).map(Some).collect();
        for positions in pieces {
            let mut stores = positions.iter().filter_map(|&position| match statements[position].take() {
                Some(Statement::Action(store)) => Some(store),
                _ => None,
            });
            let merged = stores.next().map(|mut first| {
                first.operands.extend(stores.map(|store| store.operands[1]));
                Statement::Action(first)
            });
            statements[positions.iter().copied().max().unwrap_or_default()] = merged;
        }
        region.statements.extend(statements.into_iter().flatten());
    }

    /// Where a load or a store goes. This also gives it the best alignment that is known.
    fn site(&self, position: usize, action: &mut Action) -> Option<Site> {
        let (Effect::Load(access) | Effect::Store(access)) = &mut action.effect else { return None };
        let pointer = action.operands[0];
        let (base, offset) = self.function.split_offset(pointer);
        let trusted = self.origins[pointer].objects.iter().filter_map(|object| self.trusted.get(object)).min();
        let (promised, proven) = (access.align.min(trusted.copied().unwrap_or(WIDEST)), self.steps[base].align);
        let (align, phase) = if proven >= promised { (proven, offset as u32) } else { (promised, access.phase) };
        *access = Access { align, phase: phase % align, volatile: access.volatile };
        let bytes = self.function.ty(*action.results.first().or(action.operands.get(1))?).bytes();
        Some(Site { position, base, start: offset.into(), end: i64::from(offset) + i64::from(bytes), access: *access })
    }

    fn may_overlap(&self, a: Site, b: Site) -> bool {
        match a.base == b.base {
            true => a.start < b.end && b.start < a.end,
            false => self.origins[a.base].objects.iter().any(|object| self.origins[b.base].objects.contains(object)),
        }
    }
}

/// Finds the largest aligned pieces that the waiting stores fill, each as the positions of its stores in memory order.
fn cut(waiting: &mut Vec<Site>, pieces: &mut Vec<Vec<usize>>) {
    waiting.sort_by_key(|site| (site.base, site.start));
    let mut rest = &waiting[..];
    while let Some(first) = rest.first() {
        let largest = i64::from(first.access.align | first.access.phase).isolate_lowest_one();
        let adjacent = rest.array_windows().take_while(|[a, b]| a.base == b.base && a.end == b.start);
        let fitting = adjacent.clone().take_while(|[_, next]| {
            next.end - first.start <= largest && (next.start - first.start) % (next.end - next.start) == 0
        });
        let whole = fitting.zip(2..).filter(|([_, next], _)| (next.end - first.start).count_ones() == 1);
        let count = if first.access.align < 4 && first.end - first.start < 4 {
            // Bytes whose alignment shows only at run time stay together until then.
            1 + adjacent.take_while(|[_, next]| next.end - next.start == first.end - first.start).count()
        } else {
            whole.last().map_or(1, |(_, count)| count)
        };
        let (piece, later) = rest.split_at(count);
        if piece.len() > 1 {
            pieces.push(piece.iter().map(|site| site.position).collect());
        }
        rest = later;
    }
    waiting.clear();
}
