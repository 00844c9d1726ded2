//! Prints the statements of one function.
//!
//! The results of a construct and the parameters of a loop are `var`s that jumps assign. A block that a jump cannot
//! reach by falling off the ends of regions is a `loop` that runs once, and a jump through several loops sets a flag.

use rustc_hash::FxHashMap;

use super::expression::bare;
use super::{Scope, shape};
use crate::back::memory::Space;
use crate::diagnostics::Diagnostic;
use crate::ir::{ArrayId, Construct, ConstructKind, Function, Jump, Region, Statement, Value};

/// WGSL allows 127 nested braces, but lavapipe silently goes wrong at 80.
const MAX_DEPTH: usize = 72;

/// An operation that is used once is written where it is used, unless that makes a longer expression than this.
const MAX_NESTED_TEXT: usize = 72;

/// A function's text.
pub(super) struct Printed {
    pub parameters: Vec<String>,
    pub text: String,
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
    depth: usize,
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
                    match &construct.kind {
                        ConstructKind::Block => {}
                        ConstructKind::If(condition) => used(uses, &[*condition], 1),
                        ConstructKind::Loop { initial, .. } => {
                            used(uses, initial, 1);
                            self.is_breakable[construct.label.index()] = true;
                        }
                    }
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
                }
                Statement::Action(action) => self.action(action),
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
            self.texts[result.index()] = if start.is_empty() {
                self.usual.remove(&result);
                let (name, ty) = (self.name(result), self.scope.ty(self.function.ty(result)));
                self.line(format!("var {name}: {ty};"));
                name
            } else {
                self.declare("var", result, &start)
            };
        }
        if let ConstructKind::Loop { parameters, initial, .. } = &construct.kind {
            for (&parameter, &first) in parameters.iter().zip(initial) {
                let first = self.text(first);
                self.texts[parameter.index()] = self.declare("var", parameter, &first);
            }
        }
        let is_breakable = self.is_breakable[construct.label.index()];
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
        let Some(Open { mut passing, .. }) = self.open.pop() else { return };
        if is_breakable {
            if !construct.is_loop() {
                self.line("break;".into());
            }
            self.close_brace();
        }
        passing.sort_unstable();
        passing.dedup();
        for (target, repeats) in passing {
            let (flag, keyword) = (self.flag(target, repeats), self.keyword(target, repeats).0);
            self.line(format!("if {flag} {{ {keyword}; }}"));
        }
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
            self.line(format!("{keyword};"));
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
        let flag = flag.get_or_insert_with(|| self.scope.fresh(if repeats { "repeating" } else { "leaving" }));
        self.lines[*line].1 = format!("var {flag} = false;");
        flag.clone()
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
) -> Result<Printed, Diagnostic> {
    shape::reshape(&mut function);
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
    body.region(&function.body, 0);
    if function.body.exit.is_none() && !result.is_empty() {
        body.line(format!("return {result}();"));
    }

    let mut text = String::new();
    for &array in &body.variables {
        if let Space::Function(length) = body.scope.arrays[array.0].space {
            text += &format!("    var {}: array<{}, {length}>;\n", body.scope.array(array), body.scope.element(array));
        }
    }
    for (depth, line) in body.lines.iter().filter(|(_, line)| !line.is_empty()) {
        if *depth > MAX_DEPTH {
            let message = format!("the control flow of `{}` nests more than {MAX_DEPTH} deep", function.name);
            return Err(Diagnostic::error(function.span, message));
        }
        text.extend(std::iter::repeat_n("    ", *depth).chain([line.as_str(), "\n"]));
    }
    Ok(Printed { parameters, text })
}

/// The reach of the regions of the construct at `position` in `region`, around which `depth` constructs are open.
fn inner_reach(region: &Region, position: usize, construct: &Construct, reach: usize, depth: usize) -> usize {
    let ends_region = position + 1 == region.statements.len() && region.exit.is_none();
    if ends_region && !construct.is_loop() { reach } else { depth }
}
