//! Forward data flow: one fact for each value, joined over all the jumps and stores that can set it.
//!
//! A step runs again only when something that it read has grown, so a fact that travels backwards, one variable in each
//! turn of a loop, costs no more than one that travels forwards.

use std::collections::BTreeSet;
use std::hash::Hash;
use std::ops::Index;

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use crate::ir::{Construct, Function, Region, Statement, Value};

/// A fact that only ever grows, and only so far. The default is the least.
pub(super) trait Lattice: Clone + Default + PartialEq {
    /// Grows to cover `other` as well.
    fn join(&mut self, other: &Self);
}

/// A fact for each value of a function.
#[derive(Clone, Debug)]
pub(super) struct Flow<T>(Vec<T>);

impl<T> Index<Value> for Flow<T> {
    type Output = T;

    fn index(&self, value: Value) -> &T {
        &self.0[value.index()]
    }
}

/// A [`Flow`] in the making, with a fact too for each `Place` in memory.
pub(super) struct Solver<'a, T, Place = ()> {
    function: &'a Function,
    values: Vec<Cell<T>>,
    places: FxHashMap<Place, Cell<T>>,
    /// The position of the step that is running, and of those that must run again.
    current: u32,
    stale: BTreeSet<u32>,
}

#[derive(Clone, Default)]
struct Cell<T> {
    fact: T,
    /// The steps that have read the fact since it last grew.
    readers: SmallVec<u32, 4>,
}

impl<T: Lattice> Cell<T> {
    fn raise(&mut self, fact: &T, stale: &mut BTreeSet<u32>) {
        if self.fact != *fact {
            let before = self.fact.clone();
            self.fact.join(fact);
            if self.fact != before {
                stale.extend(self.readers.drain(..));
            }
        }
    }
}

enum Step<'a> {
    /// An operation or an action, and its operands.
    Transfer(&'a Statement, &'a [Value]),
    /// A value that a jump carries, and the one that it sets.
    Jump(Value, Value),
}

impl<'a, T: Lattice, Place: Eq + Hash> Solver<'a, T, Place> {
    pub fn new(function: &'a Function) -> Self {
        let values = vec![Cell::default(); function.values.len()];
        Self { function, values, places: FxHashMap::default(), current: 0, stale: BTreeSet::new() }
    }

    /// Joins `fact` into what is known of `value`.
    pub fn raise(&mut self, value: Value, fact: &T) {
        self.values[value.index()].raise(fact, &mut self.stale);
    }

    /// Joins what is known of `source` into what is known of `value`.
    pub fn pass(&mut self, source: Value, value: Value) {
        let fact = self[source].clone();
        self.raise(value, &fact);
    }

    /// Joins what is known of `value` into what `place` holds.
    pub fn store(&mut self, value: Value, place: Place) {
        self.places.entry(place).or_default().raise(&self.values[value.index()].fact, &mut self.stale);
    }

    /// Joins what `place` holds into what is known of `value`.
    pub fn load(&mut self, place: Place, value: Value) {
        let contents = self.places.entry(place).or_default();
        contents.readers.push(self.current);
        self.values[value.index()].raise(&contents.fact, &mut self.stale);
    }

    /// Applies `transfer` to every operation and action, and again whenever an operand or a place that it loaded grows.
    pub fn solve(&mut self, mut transfer: impl FnMut(&mut Self, &Statement)) {
        let mut steps = Vec::new();
        list_steps(self.function, &self.function.body, &mut vec![None; self.function.labels], &mut steps);
        let mut first_round = 0..steps.len() as u32;
        while let Some(position) = first_round.next().or_else(|| self.next_stale()) {
            self.current = position;
            match steps[position as usize] {
                Step::Transfer(statement, operands) => {
                    operands.iter().for_each(|operand| self.values[operand.index()].readers.push(position));
                    transfer(self, statement);
                }
                Step::Jump(source, receiver) => {
                    self.values[source.index()].readers.push(position);
                    self.pass(source, receiver);
                }
            }
        }
    }

    pub fn finish(self) -> Flow<T> {
        Flow(self.values.into_iter().map(|cell| cell.fact).collect())
    }

    /// Going on to the end before starting over lets a fact gather all that it can before it is passed on.
    fn next_stale(&mut self) -> Option<u32> {
        let next = *self.stale.range(self.current + 1..).next().or(self.stale.first())?;
        self.stale.take(&next)
    }
}

impl<T, Place> Index<Value> for Solver<'_, T, Place> {
    type Output = T;

    fn index(&self, value: Value) -> &T {
        &self.values[value.index()].fact
    }
}

fn list_steps<'a>(
    function: &'a Function,
    region: &'a Region,
    constructs: &mut [Option<&'a Construct>],
    steps: &mut Vec<Step<'a>>,
) {
    let jumps = |sources: &'a [Value], receivers: &'a [Value]| {
        sources.iter().zip(receivers).map(|(&source, &receiver)| Step::Jump(source, receiver))
    };
    for statement in &region.statements {
        match statement {
            Statement::Let(value) => {
                steps.push(Step::Transfer(statement, function.op(*value).map_or(&[], |(_, operands)| operands)));
            }
            Statement::Action(action) => steps.push(Step::Transfer(statement, &action.operands)),
            Statement::Construct(construct) => {
                constructs[construct.label.index()] = Some(construct);
                steps.extend(jumps(construct.operands(), construct.parameters()));
                construct.regions.iter().for_each(|region| list_steps(function, region, constructs, steps));
            }
        }
    }
    if let Some(jump) = &region.exit
        && let Some(target) = constructs[jump.target.index()]
    {
        steps.extend(jumps(&jump.values, target.receivers(jump)));
    }
}
