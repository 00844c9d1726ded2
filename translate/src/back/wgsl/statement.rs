//! Prints the statements of one function.
//!
//! The results of a construct and the parameters of a loop are `var`s that jumps assign. A block that a jump cannot
//! reach by falling off the ends of regions is a `loop` that runs once, and a jump through several loops sets a flag.

use rustc_hash::FxHashMap;

use super::expression::bare;
use super::nesting::{MAX_DEPTH, MAX_EXITS, Nesting};
use super::parts::{Parts, has_parts, with_one_return};
use super::{Scope, shape};
use crate::back::memory::Space;
use crate::ir::{ArrayId, Construct, ConstructKind, Function, Jump, Label, Region, Statement, Type, Value};

/// An operation that is used once is written where it is used, unless that makes a longer expression than this.
const MAX_NESTED_TEXT: usize = 72;

/// A function's text.
pub(super) struct Printed {
    pub parameters: Vec<String>,
    pub text: String,
    /// The whole functions that its parts and routines have become.
    pub parts: String,
    pub nesting: Nesting,
}

pub(super) struct Body<'a, 'm> {
    pub(super) function: &'a Function,
    pub(super) scope: &'a mut Scope<'m>,
    /// The expression for each value.
    pub(super) texts: Vec<String>,
    /// How often each operation and each result of an action is used. A use in another region counts twice.
    pub(super) uses: Vec<u32>,
    /// For each result, the value that most jumps give it, if there is one, and its lead. A result may start as that.
    usual: FxHashMap<Value, (Value, u32)>,
    /// Whether each construct is a `loop` in WGSL.
    is_breakable: Vec<bool>,
    open: Vec<Open<'a>>,
    lines: Vec<(usize, String)>,
    pub(super) depth: usize,
    pub(super) nesting: Nesting,
    /// How many `break`s and `continue`s the open loops have had.
    exits: usize,
    /// How it was cut, if it was, and the functions that have been printed apart.
    parts: Option<Parts>,
    apart: String,
    /// The arrays of this function that it uses.
    pub(super) variables: Vec<ArrayId>,
    /// The type that the function returns, and what it does before it returns nothing.
    result: &'a str,
    epilogue: Option<&'a str>,
}

/// A construct that is being printed.
struct Open<'a> {
    construct: &'a Construct,
    /// For a jump that leaves it and for one that repeats it: a line where a flag can be declared, and that flag.
    flags: [(usize, Option<String>); 2],
    /// The jumps further out that break out of it on their way: the position of their target, and whether they repeat.
    passing: Vec<(usize, bool)>,
}

impl<'a, 'm> Body<'a, 'm> {
    /// Counts uses, and finds the constructs that need a `break`. `reach` is as in [`region`](Self::region).
    fn survey(
        &mut self,
        region: &'a Region,
        open: &mut Vec<&'a Construct>,
        reach: usize,
        uses: &mut FxHashMap<Value, (usize, u32)>,
    ) {
        let depth = open.len();
        // A use in another region counts as many, so that no work moves into a loop.
        let used = |uses: &mut FxHashMap<Value, (usize, u32)>, values: &[Value], weight: u32| {
            for value in values {
                uses.entry(*value).and_modify(|(home, count)| *count += if *home == depth { weight } else { 2 });
            }
        };
        for (position, statement) in region.statements.iter().enumerate() {
            match statement {
                Statement::Let(value) => {
                    used(uses, self.function.op(*value).map_or(&[], |(_, operands)| operands), 1);
                    uses.insert(*value, (depth, 0));
                }
                Statement::Action(action) => {
                    used(uses, &action.operands, 1);
                    uses.extend(action.results.iter().map(|&result| (result, (depth, 0))));
                }
                Statement::Construct(construct) => {
                    used(uses, construct.operands(), 1);
                    self.is_breakable[construct.label.index()] = construct.is_loop();
                    let reach = inner_reach(region, position, construct, reach, depth);
                    open.push(construct);
                    construct.regions.iter().for_each(|region| self.survey(region, open, reach, uses));
                    open.pop();
                }
            }
        }
        if let Some(jump) = &region.exit {
            // A loop's next values are computed before any of them is assigned.
            used(uses, &jump.values, if jump.repeats { 2 } else { 1 });
            let Some(target) = open.iter().rposition(|open| open.label == jump.target) else { return };
            self.is_breakable[jump.target.index()] |= target < reach;
            for &left in &open[target + 1..] {
                self.is_breakable[left.label.index()] |= self.is_apart(left);
            }
            for (&result, &value) in open[target].results.iter().zip(&jump.values).filter(|_| !jump.repeats) {
                let (leader, lead) = self.usual.entry(result).or_insert((value, 0));
                match (*leader == value, *lead) {
                    (true, _) => *lead += 1,
                    // Of two values, the earlier is the more likely to be there before the construct.
                    (false, 1) if value < *leader => *leader = value,
                    (false, 0) => (*leader, *lead) = (value, 1),
                    (false, _) => *lead -= 1,
                }
            }
        }
    }

    /// Falling off the end of `region` gets to the end of each open construct from position `reach` on.
    fn region(&mut self, region: &'a Region, reach: usize) {
        for (position, statement) in region.statements.iter().enumerate() {
            match statement {
                Statement::Let(value) => {
                    let text = self.expression(*value);
                    let is_short = text.len() <= MAX_NESTED_TEXT && self.function.values[value.index()].name.is_none();
                    let is_input = self.function.op(*value).is_some_and(|(_, operands)| operands.is_empty());
                    self.texts[value.index()] = match is_input || (is_short && self.uses[value.index()] == 1) {
                        true => text,
                        false => self.declare("let", *value, &text),
                    };
                    self.carry(&[*value]);
                }
                Statement::Action(action) => {
                    self.action(action);
                    self.carry(&action.results);
                }
                Statement::Construct(construct) => {
                    self.construct(construct, inner_reach(region, position, construct, reach, self.open.len()));
                }
            }
        }
        if let Some(jump) = &region.exit {
            self.jump(jump, reach);
        }
    }

    fn construct(&mut self, construct: &'a Construct, reach: usize) {
        for &result in &construct.results {
            // A value that the construct itself computes has no text yet.
            let start = self.usual.get(&result).copied().map(|(value, _)| self.text(value)).unwrap_or_default();
            if start.is_empty() {
                self.usual.remove(&result);
            }
            self.variable(result, &start);
        }
        for (&parameter, &first) in construct.parameters().iter().zip(construct.operands()) {
            let first = self.text(first);
            self.variable(parameter, &first);
        }
        let mut passing = match &construct.kind {
            ConstructKind::Routine(symbol) => {
                let outer = (std::mem::replace(&mut self.depth, 1), std::mem::take(&mut self.nesting));
                let name = self.scope.function(symbol);
                let passing = self.print_apart(&name, construct, reach);
                self.scope.nestings.insert(symbol.clone(), std::mem::take(&mut self.nesting));
                (self.depth, self.nesting) = outer;
                passing
            }
            _ if self.is_apart(construct) => {
                let name = self.scope.fresh("part");
                self.line(format!("{name}();"));
                self.print_apart(&name, construct, reach)
            }
            _ => self.contents(construct, reach),
        };
        passing.sort_unstable();
        passing.dedup();
        for (target, repeats) in passing {
            let (flag, keyword) = (self.flag(target, repeats), self.keyword(target, repeats).0);
            let exit = self.exit(keyword);
            self.line(format!("if {flag} {{ {exit} }}"));
        }
    }

    /// Prints the contents of a construct as a function.
    fn print_apart(&mut self, name: &str, construct: &'a Construct, reach: usize) -> Vec<(usize, bool)> {
        let start = self.lines.len();
        let passing = self.contents(construct, reach);
        self.apart += &format!("\nfn {name}() {{\n{}}}\n", indented(&self.lines.split_off(start), self.depth));
        passing
    }

    /// Prints the regions of a construct, and gives the jumps that are [`passing`](Open::passing) out of it.
    fn contents(&mut self, construct: &'a Construct, reach: usize) -> Vec<(usize, bool)> {
        let (is_breakable, exits) = (self.is_breakable[construct.label.index()], self.exits);
        let before = self.blank_line();
        if is_breakable {
            self.open_brace("loop {".into());
        }
        let flags = [(before, None), (self.blank_line(), None)];
        self.open.push(Open { construct, flags, passing: Vec::new() });
        match construct.kind {
            ConstructKind::If(condition) => self.arms(condition, &construct.regions, reach),
            _ => self.region(&construct.regions[0], reach),
        }
        if is_breakable {
            if !construct.is_loop() {
                let exit = self.exit("break");
                self.line(exit);
            }
            self.close_brace();
            self.exits = exits;
        }
        self.open.pop().map(|open| open.passing).unwrap_or_default()
    }

    fn arms(&mut self, condition: Value, regions: &'a [Region], reach: usize) {
        let condition = self.text(condition);
        let head = self.lines.len();
        self.open_brace(format!("if {} {{", bare(&condition)));
        self.region(&regions[0], reach);
        let middle = self.lines.len();
        self.lines.push((self.depth - 1, "} else {".into()));
        self.region(&regions[1], reach);
        if self.lines.len() == middle + 1 {
            self.lines.pop();
        } else if middle == head + 1 {
            (self.lines[head].1, self.lines[middle].1) = (format!("if !{condition} {{"), String::new());
        }
        self.close_brace();
    }

    fn jump(&mut self, jump: &Jump, reach: usize) {
        let mut values: Vec<String> = jump.values.iter().map(|&value| self.text(value)).collect();
        let Some(target) = self.open.iter().rposition(|open| open.construct.label == jump.target) else {
            return self.leave_function(&values);
        };
        let construct = self.open[target].construct;
        let receivers = construct.receivers(jump);
        for ((text, &value), &receiver) in values.iter_mut().zip(&jump.values).zip(receivers) {
            // Parameters that trade places.
            if jump.repeats && value != receiver && receivers.contains(&value) {
                *text = self.declare("let", value, text);
            }
        }
        for ((text, value), receiver) in values.iter().zip(&jump.values).zip(receivers) {
            if value != receiver && self.usual.get(receiver).is_none_or(|(start, _)| start != value) {
                self.line(format!("{} = {};", self.texts[receiver.index()], bare(text)));
            }
        }
        if target < reach || jump.repeats != construct.is_loop() {
            let (keyword, arrives) = self.keyword(target, jump.repeats);
            if !arrives {
                let flag = self.flag(target, jump.repeats);
                self.line(format!("{flag} = true;"));
            }
            let exit = self.exit(keyword);
            self.line(exit);
        }
    }

    /// A `break` or a `continue`, which may have to look as if it were not always taken.
    fn exit(&mut self, keyword: &str) -> String {
        self.exits += 1;
        match self.exits > MAX_EXITS {
            true => format!("if {} {{ {keyword}; }}", self.scope.hidden_truth()),
            false => format!("{keyword};"),
        }
    }

    fn leave_function(&mut self, values: &[String]) {
        self.lines.extend(self.epilogue.map(|epilogue| (self.depth, epilogue.to_owned())));
        match values {
            [] if self.open.is_empty() => {}
            [] => self.line("return;".into()),
            [value] => self.line(format!("return {};", bare(value))),
            _ => self.line(format!("return {}({});", self.result, values.join(", "))),
        }
    }

    /// The next step toward an open construct, and whether it is the last.
    fn keyword(&mut self, target: usize, repeats: bool) -> (&'static str, bool) {
        let is_breakable = |open: &Open| self.is_breakable[open.construct.label.index()];
        match self.open.iter().rposition(is_breakable).filter(|&innermost| innermost != target) {
            Some(innermost) => {
                self.open[innermost].passing.push((target, repeats));
                ("break", false)
            }
            None => (if repeats { "continue" } else { "break" }, true),
        }
    }

    fn flag(&mut self, target: usize, repeats: bool) -> String {
        let (line, flag) = &mut self.open[target].flags[usize::from(repeats)];
        let declare = || {
            let (keyword, flag) = match self.parts {
                Some(_) => ("", self.scope.slot(Type::Bool)),
                None => ("var ", self.scope.fresh(if repeats { "repeating" } else { "leaving" })),
            };
            self.lines[*line].1 = format!("{keyword}{flag} = false;");
            flag
        };
        flag.get_or_insert_with(declare).clone()
    }

    fn is_apart(&self, construct: &Construct) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.is_apart(construct))
    }

    fn crosses(&self, value: Value) -> bool {
        self.parts.as_ref().is_some_and(|parts| parts.crosses(value))
    }

    /// Copies computed values to where other parts can see them, if they need to.
    fn carry(&mut self, values: &[Value]) {
        for &value in values {
            if self.crosses(value) {
                self.variable(value, &self.texts[value.index()].clone());
            }
        }
    }

    /// Declares the `var` or the slot of a value. It starts as `start`, unless that is empty.
    fn variable(&mut self, value: Value, start: &str) {
        let ty = self.function.ty(value);
        self.texts[value.index()] = if self.crosses(value) {
            let slot = self.scope.slot(ty);
            self.lines.extend((!start.is_empty()).then(|| (self.depth, format!("{slot} = {};", bare(start)))));
            slot
        } else if start.is_empty() {
            let (name, ty) = (self.name(value), self.scope.ty(ty));
            self.line(format!("var {name}: {ty};"));
            name
        } else {
            self.declare("var", value, start)
        };
    }

    fn name(&mut self, value: Value) -> String {
        self.scope.fresh(self.function.values[value.index()].name.as_deref().unwrap_or_default())
    }

    pub(super) fn declare(&mut self, keyword: &str, value: Value, text: &str) -> String {
        let name = self.name(value);
        self.line(format!("{keyword} {name} = {};", bare(text)));
        name
    }

    pub(super) fn line(&mut self, text: String) {
        self.nesting.deepest = self.nesting.deepest.max(self.depth);
        self.lines.push((self.depth, text));
    }

    /// A line that is printed only if it is filled in later.
    fn blank_line(&mut self) -> usize {
        self.line(String::new());
        self.lines.len() - 1
    }

    fn open_brace(&mut self, text: String) {
        self.line(text);
        self.depth += 1;
    }

    fn close_brace(&mut self) {
        self.depth -= 1;
        self.line("}".into());
    }
}

/// Prints a function that returns the WGSL type `result`; or that returns nothing, after running `epilogue`.
pub(super) fn print_function(
    mut function: Function,
    scope: &mut Scope,
    result: &str,
    epilogue: Option<&str>,
) -> Printed {
    let (has_parts, mut returns) = (has_parts(&function), 0);
    function.body.walk_jumps(|jump| returns += usize::from(jump.target == Label::BODY));
    if has_parts || returns > MAX_EXITS {
        function = with_one_return(&function);
    }
    shape::reshape(&mut function);
    scope.shares_built_ins |= has_parts;
    let parts = has_parts.then(|| Parts::cut(&mut function));
    let mut body = Body {
        function: &function,
        scope,
        texts: vec![String::new(); function.values.len()],
        uses: vec![0; function.values.len()],
        usual: FxHashMap::default(),
        is_breakable: vec![false; function.labels],
        open: Vec::new(),
        lines: Vec::new(),
        depth: 1,
        nesting: Nesting::default(),
        exits: 0,
        parts,
        apart: String::new(),
        variables: Vec::new(),
        result,
        epilogue,
    };
    let mut uses = FxHashMap::default();
    body.survey(&function.body, &mut Vec::new(), 0, &mut uses);
    uses.into_iter().for_each(|(value, (_, count))| body.uses[value.index()] = count);
    let mut parameters = Vec::new();
    for &parameter in &function.parameters {
        body.texts[parameter.index()] = body.name(parameter);
        parameters.push(format!("{}: {}", body.texts[parameter.index()], body.scope.ty(function.ty(parameter))));
    }
    body.carry(&function.parameters);
    body.region(&function.body, 0);
    if function.body.exit.is_none() && !result.is_empty() {
        body.line(format!("return {result}();"));
    }

    let mut text = String::new();
    for &array in &body.variables {
        if let Space::Function(length) = body.scope.arrays[array.0].space {
            let variable = format!("{}: array<{}, {length}>;\n", body.scope.array(array), body.scope.element(array));
            match has_parts {
                true => body.scope.private.extend(["var<private> ", &variable]),
                false => text.extend(["    var ", &variable]),
            }
        }
    }
    text += &indented(&body.lines, 1);
    Printed { parameters, text, parts: body.apart, nesting: body.nesting }
}

/// The body of a function whose outermost lines are at depth `base`.
fn indented(lines: &[(usize, String)], base: usize) -> String {
    let indent = |depth: usize| std::iter::repeat_n("    ", (1 + depth - base).min(MAX_DEPTH));
    let lines = lines.iter().filter(|(_, line)| !line.is_empty());
    lines.flat_map(|(depth, line)| indent(*depth).chain([line.as_str(), "\n"])).collect()
}

/// The reach of the regions of the construct at `position` in `region`, around which `depth` constructs are open.
fn inner_reach(region: &Region, position: usize, construct: &Construct, reach: usize, depth: usize) -> usize {
    let ends_region = position + 1 == region.statements.len() && region.exit.is_none();
    if ends_region && !construct.is_loop() { reach } else { depth }
}
