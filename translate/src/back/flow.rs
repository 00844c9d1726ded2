//! Forward data flow: one fact for each value, joined over all the jumps that can set it.

use std::ops::Index;

use crate::ir::{Construct, ConstructKind, Function, Region, Statement, Value};

/// A fact that only ever grows, and only so far. The default is the least.
pub(super) trait Lattice: Clone + Default + PartialEq {
    /// Grows to cover `other` as well.
    fn join(&mut self, other: &Self);
}

/// A fact for each value of a function.
#[derive(Clone, Debug)]
pub(super) struct Flow<T> {
    facts: Vec<T>,
    changed: bool,
}

impl<T: Lattice> Flow<T> {
    pub fn new(function: &Function) -> Self {
        Self { facts: vec![T::default(); function.values.len()], changed: false }
    }

    /// Joins `fact` into what is known of `value`.
    pub fn raise(&mut self, value: Value, fact: &T) {
        let known = &mut self.facts[value.index()];
        if known != fact {
            let before = known.clone();
            known.join(fact);
            self.changed |= *known != before;
        }
    }

    /// Joins what is known of `source` into what is known of `value`.
    pub fn pass(&mut self, source: Value, value: Value) {
        let fact = self[source].clone();
        self.raise(value, &fact);
    }

    /// Applies `transfer` to every operation and action until no fact grows.
    pub fn solve(&mut self, function: &Function, mut transfer: impl FnMut(&mut Self, &Statement)) {
        let mut constructs = vec![None; function.labels];
        self.changed = true;
        while std::mem::take(&mut self.changed) {
            self.region(&function.body, &mut constructs, &mut transfer);
        }
    }

    fn region<'a>(
        &mut self,
        region: &'a Region,
        constructs: &mut [Option<&'a Construct>],
        transfer: &mut impl FnMut(&mut Self, &Statement),
    ) {
        for statement in &region.statements {
            let Statement::Construct(construct) = statement else {
                transfer(self, statement);
                continue;
            };
            constructs[construct.label.index()] = Some(construct);
            if let ConstructKind::Loop { parameters, initial, .. } = &construct.kind {
                initial.iter().zip(parameters).for_each(|(&source, &value)| self.pass(source, value));
            }
            construct.regions.iter().for_each(|region| self.region(region, constructs, transfer));
        }
        if let Some(jump) = &region.exit
            && let Some(target) = constructs[jump.target.index()]
        {
            jump.values.iter().zip(target.receivers(jump)).for_each(|(&source, &value)| self.pass(source, value));
        }
    }
}

impl<T> Index<Value> for Flow<T> {
    type Output = T;

    fn index(&self, value: Value) -> &T {
        &self.facts[value.index()]
    }
}
