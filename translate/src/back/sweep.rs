//! Removes dead code: whatever no observable effect and no returned value depends on. As in C, a loop without effects
//! is taken to end.

use crate::ir::{Action, Construct, ConstructKind, Function, Jump, Label, Region, Statement, Value, Values};

pub(super) fn sweep(function: &mut Function) {
    let mut marker = Marker {
        function,
        sources: vec![Source::None; function.values.len()],
        constructs: vec![Links::default(); function.labels],
        live: Live { values: vec![false; function.values.len()], constructs: vec![false; function.labels] },
        pending: vec![Item::Construct(Label::BODY)],
    };
    marker.index(&function.body, Label::BODY);
    let returned = marker.constructs[0].jumps.iter().flat_map(|(_, jump)| &jump.values);
    marker.pending.extend(returned.map(|&value| Item::Value(value)));
    marker.mark();
    let live = marker.live;
    live.prune(&mut function.body, &mut vec![None; function.labels]);
}

/// Whether an action matters even if its results do not. A call with no results is an entry's, yet to be inlined.
fn is_needed(action: &Action) -> bool {
    action.effect.is_observable() || action.results.is_empty()
}

/// What a produced value depends on.
#[derive(Clone, Copy)]
enum Source<'a> {
    None,
    Action(&'a Action),
    /// This position of the jumps to a construct, which repeat it or not.
    Jumps(Label, usize, bool),
}

#[derive(Clone, Default)]
struct Links<'a> {
    construct: Option<&'a Construct>,
    /// The constructs that it needs in order to run and to end as it does.
    needs: Vec<Label>,
    /// The jumps to it, and the constructs that they stand in.
    jumps: Vec<(Label, &'a Jump)>,
}

enum Item {
    Value(Value),
    Construct(Label),
}

struct Marker<'a> {
    function: &'a Function,
    sources: Vec<Source<'a>>,
    constructs: Vec<Links<'a>>,
    live: Live,
    pending: Vec<Item>,
}

impl<'a> Marker<'a> {
    fn index(&mut self, region: &'a Region, owner: Label) {
        for statement in &region.statements {
            match statement {
                Statement::Let(_) => {}
                Statement::Action(action) if is_needed(action) => {
                    self.pending.push(Item::Construct(owner));
                    self.pending.extend(action.operands.iter().map(|&value| Item::Value(value)));
                }
                Statement::Action(action) => {
                    action.results.iter().for_each(|result| self.sources[result.index()] = Source::Action(action));
                }
                Statement::Construct(construct) => {
                    let label = construct.label;
                    self.pending.extend(construct.is_routine().then_some(Item::Construct(label)));
                    self.constructs[label.index()] =
                        Links { construct: Some(construct), needs: vec![owner], jumps: vec![] };
                    for (values, repeats) in [(&construct.results[..], false), (construct.parameters(), true)] {
                        for (position, value) in values.iter().enumerate() {
                            self.sources[value.index()] = Source::Jumps(label, position, repeats);
                        }
                    }
                    construct.regions.iter().for_each(|region| self.index(region, label));
                }
            }
        }
        match (&region.exit, region.statements.last()) {
            (Some(jump), _) => self.constructs[jump.target.index()].jumps.push((owner, jump)),
            (None, Some(Statement::Construct(last))) => self.constructs[owner.index()].needs.push(last.label),
            (None, _) => {}
        }
    }

    fn mark(&mut self) {
        while let Some(item) = self.pending.pop() {
            match item {
                Item::Value(value) if !std::mem::replace(&mut self.live.values[value.index()], true) => {
                    self.value(value)
                }
                Item::Construct(label) if !std::mem::replace(&mut self.live.constructs[label.index()], true) => {
                    let links = &self.constructs[label.index()];
                    let needed = links.needs.iter().copied().chain(links.jumps.iter().map(|&(owner, _)| owner));
                    self.pending.extend(needed.map(Item::Construct));
                    if let Some(ConstructKind::If(condition)) = links.construct.map(|construct| &construct.kind) {
                        self.pending.push(Item::Value(*condition));
                    }
                }
                _ => {}
            }
        }
    }

    fn value(&mut self, value: Value) {
        let operands = match self.sources[value.index()] {
            Source::None => self.function.op(value).map_or(&[][..], |(_, operands)| operands),
            Source::Action(action) => &action.operands,
            Source::Jumps(label, position, repeats) => {
                let links = &self.constructs[label.index()];
                let jumps = links.jumps.iter().filter(|(_, jump)| jump.repeats == repeats);
                self.pending.extend(jumps.map(|(_, jump)| Item::Value(jump.values[position])));
                self.pending.push(Item::Construct(label));
                match links.construct.map(|construct| &construct.kind) {
                    Some(ConstructKind::Loop { initial, .. }) if repeats => &initial[position..=position],
                    _ => &[],
                }
            }
        };
        self.pending.extend(operands.iter().map(|&operand| Item::Value(operand)));
    }
}

struct Live {
    values: Vec<bool>,
    constructs: Vec<bool>,
}

impl Live {
    /// `receivers` holds each construct's results and parameters as they were.
    fn prune(&self, region: &mut Region, receivers: &mut [Option<[Values; 2]>]) {
        let is_live = |value: &Value| self.values[value.index()];
        let keep_for = |values: &mut Values, receivers: &Values| {
            let mut receivers = receivers.iter();
            values.retain(|_| receivers.next().is_some_and(is_live));
        };
        region.statements.retain_mut(|statement| match statement {
            Statement::Let(value) => is_live(value),
            Statement::Action(action) => is_needed(action) || action.results.iter().any(is_live),
            Statement::Construct(construct) if self.constructs[construct.label.index()] => {
                receivers[construct.label.index()] = Some([construct.results.clone(), construct.parameters().into()]);
                construct.results.retain(|result| is_live(result));
                if let ConstructKind::Loop { parameters, initial, .. } = &mut construct.kind {
                    keep_for(initial, parameters);
                    parameters.retain(|parameter| is_live(parameter));
                }
                construct.regions.iter_mut().for_each(|region| self.prune(region, receivers));
                true
            }
            Statement::Construct(_) => false,
        });
        if let Some(jump) = &mut region.exit
            && let Some(receivers) = &receivers[jump.target.index()]
        {
            keep_for(&mut jump.values, &receivers[usize::from(jump.repeats)]);
        }
    }
}
