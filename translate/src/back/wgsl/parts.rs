//! Cuts a long function into parts, since naga takes time in the square of a function's length.
//!
//! A part is a run of statements inside a new block. Like a routine, it is printed as a function with no parameters:
//! the values that cross its edge live in private variables, and a jump out of it sets a flag, as one out of a loop
//! does. Drivers inline all that away. Unlike any other block, a part leaves its values visible after it.

use crate::back::rewrite::splice;
use crate::ir::{Builder, Construct, ConstructKind, Function, Jump, Label, Region, Statement, Value, Values};

/// The most statements in a function that is left whole.
const LONG_FUNCTION: usize = 10_000;

/// A part ends once it has this many statements and assignments.
const PART: usize = 500;

/// Whether a function is printed as several.
pub(in crate::back) fn has_parts(function: &Function) -> bool {
    function.body.size() > LONG_FUNCTION || function.has_routines()
}

/// `function` with a single return, at its end.
pub(super) fn with_one_return(function: &Function) -> Function {
    let mut builder = Builder::new(&function.name, function.span, &function.results);
    let parameters: Values = function.parameters.iter().map(|&value| builder.parameter(function.ty(value))).collect();
    let results = splice(&mut builder, function, &parameters);
    builder.break_to(Label::BODY, &results);
    builder.finish()
}

/// How a function was cut.
pub(super) struct Parts {
    /// The number of the first part's label.
    first: usize,
    /// Whether each value is used or assigned outside the WGSL function that defines it.
    crosses: Vec<bool>,
}

impl Parts {
    pub fn cut(function: &mut Function) -> Self {
        let mut parts = Self { first: function.labels, crosses: vec![false; function.values.len()] };
        let mut body = std::mem::take(&mut function.body);
        cut(function, &mut body, false);
        function.body = body;
        let (homes, constructs) = (vec![None; function.values.len()], vec![None; function.labels]);
        let mut tracer = Tracer { function, parts: &mut parts, homes, constructs };
        tracer.define(&function.parameters, Label::BODY);
        tracer.region(&function.body, Label::BODY);
        parts
    }

    /// Whether a construct is printed as a function.
    pub fn is_apart(&self, construct: &Construct) -> bool {
        construct.label.index() >= self.first || construct.is_routine()
    }

    pub fn crosses(&self, value: Value) -> bool {
        self.crosses[value.index()]
    }
}

/// Gathers most of a region into parts, the innermost first, and gives the length of what stays.
fn cut(function: &mut Function, region: &mut Region, is_loop: bool) -> usize {
    let (mut run, mut run_length, mut length) = (Vec::new(), 0, 0);
    // Some drivers need a loop's first exit to be one of its own.
    let mut awaits_exit = is_loop;
    for mut statement in std::mem::take(&mut region.statements) {
        run_length += 1;
        if let Statement::Construct(construct) = &mut statement {
            let is_loop = construct.is_loop();
            let inner: usize = construct.regions.iter_mut().map(|region| cut(function, region, is_loop)).sum();
            run_length += if construct.is_routine() { 0 } else { inner };
        }
        let is_exit = matches!(statement, Statement::Construct(_)) && std::mem::take(&mut awaits_exit);
        run.push(statement);
        if is_exit {
            region.statements.append(&mut run);
            length += std::mem::take(&mut run_length);
        } else if run_length >= PART {
            region.statements.push(part(function.new_label(), std::mem::take(&mut run)));
            (length, run_length) = (length + 1, 0);
        }
    }
    region.statements.append(&mut run);
    length + run_length + region.exit.as_ref().map_or(0, |jump| jump.values.len())
}

fn part(label: Label, statements: Vec<Statement>) -> Statement {
    let exit = Some(Jump { target: label, repeats: false, values: Values::new() });
    let regions = vec![Region { statements, exit }];
    Statement::Construct(Box::new(Construct { label, kind: ConstructKind::Block, regions, results: Values::new() }))
}

/// Finds the values that cross. A WGSL function goes by the label of its construct.
struct Tracer<'a> {
    function: &'a Function,
    parts: &'a mut Parts,
    homes: Vec<Option<Label>>,
    constructs: Vec<Option<&'a Construct>>,
}

impl<'a> Tracer<'a> {
    fn region(&mut self, region: &'a Region, here: Label) {
        for statement in &region.statements {
            match statement {
                // An input has a name that holds everywhere.
                Statement::Let(value) => {
                    if let Some((_, operands @ [_, ..])) = self.function.op(*value) {
                        self.mention(operands, here);
                        self.define(&[*value], here);
                    }
                }
                Statement::Action(action) => {
                    self.mention(&action.operands, here);
                    self.define(&action.results, here);
                }
                Statement::Construct(construct) => {
                    self.mention(construct.operands(), here);
                    self.define(construct.parameters(), here);
                    self.define(&construct.results, here);
                    self.constructs[construct.label.index()] = Some(construct);
                    let inside = if self.parts.is_apart(construct) { construct.label } else { here };
                    construct.regions.iter().for_each(|region| self.region(region, inside));
                }
            }
        }
        if let Some(jump) = &region.exit {
            self.mention(&jump.values, here);
            self.mention(self.constructs[jump.target.index()].map_or(&[], |target| target.receivers(jump)), here);
        }
    }

    fn define(&mut self, values: &[Value], here: Label) {
        values.iter().for_each(|value| self.homes[value.index()] = Some(here));
    }

    fn mention(&mut self, values: &[Value], here: Label) {
        for value in values {
            self.parts.crosses[value.index()] |= self.homes[value.index()].is_some_and(|home| home != here);
        }
    }
}
