//! Inlining. WGSL cannot pass pointers to buffers, so a function that deals in pointers, or in anything else that
//! belongs to the launch, is inlined, or becomes a [routine](super::routines) if that would take too much copying. Large
//! functions of plain numbers stay functions, which keeps shaders small.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::stack::stack;
use super::{optimise, routines};
use crate::back::rewrite::{Pass, Rewriter, rewrite, splice};
use crate::diagnostics::{Diagnostic, Span};
use crate::ir::{Action, Effect, Function, Global, Module, Op, Root, Statement, Symbol, Type};

/// The most statements in a function that is inlined although it need not be.
const SMALL_FUNCTION: usize = 32;

/// The most parameters of a function that stays one; SPIR-V allows 255.
const MAX_PARAMETERS: usize = 128;

/// The most that inlining one function may cost, over all the places that call it.
const MAX_COST: usize = 100_000;

/// The most calls in progress at once.
const MAX_CALL_DEPTH: usize = 256;

/// The most operations that are copied for one kernel.
const MAX_COPIED: usize = 5_000_000;

/// The most operations in a kernel once a driver has inlined the calls that remain.
const MAX_EXPANDED: usize = 50_000_000;

/// The functions of plain numbers that were not inlined.
pub(in crate::back) type Helpers = FxHashMap<Symbol, Arc<Function>>;

/// A kernel's entry with its calls inlined, optimised; and the functions that it may still call.
pub(in crate::back) fn inline(entry: &Function, module: &Module) -> Result<(Function, Helpers), Diagnostic> {
    let mut sites = FxHashMap::default();
    for symbol in module.functions.values().flat_map(|function| function.body.calls()) {
        *sites.entry(symbol).or_default() += 1;
    }
    let mut inliner =
        Inliner { module, sites, callees: FxHashMap::default(), routines: vec![], depth: 0, copied: 0, refusal: None };
    let entry = inliner.flatten(entry)?;
    let Inliner { callees, routines, .. } = inliner;
    let routines: Vec<_> = routines.iter().rev().map(|symbol| (symbol, &*callees[symbol].function)).collect();
    let entry = stack(routines::join(entry, &routines));
    let helpers = callees.into_iter().filter(|(_, callee)| callee.fate == Fate::Helper);
    Ok((entry, helpers.map(|(symbol, callee)| (symbol, callee.function)).collect()))
}

/// Optimises functions from the leaves of the call graph upward, each once.
struct Inliner<'a> {
    module: &'a Module,
    /// How many places call each function. The entry's call does not count, so the kernel is always inlined.
    sites: FxHashMap<&'a Symbol, usize>,
    callees: FxHashMap<Symbol, Callee>,
    /// Callees come before their callers.
    routines: Vec<Symbol>,
    depth: usize,
    copied: usize,
    refusal: Option<Diagnostic>,
}

#[derive(Clone)]
struct Callee {
    function: Arc<Function>,
    fate: Fate,
    size: usize,
    /// Its size and the costs of what was inlined into it, so that a long chain of calls is not copied over and over.
    cost: usize,
    /// Its size with every call inlined.
    expanded: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Fate {
    Inlined,
    Helper,
    Routine,
}

fn too_large(span: Span, symbol: &Symbol, limit: usize, what: &str) -> Diagnostic {
    Diagnostic::error(span, format!("`{}` makes this too large: the limit is {limit} {what}", symbol.name))
}

impl Inliner<'_> {
    /// `function` with its calls inlined, optimised.
    fn flatten(&mut self, function: &Function) -> Result<Function, Diagnostic> {
        debug_assert_eq!(crate::ir::verify(function), Ok(()));
        let flat = rewrite(function, self);
        self.refusal.clone().map_or_else(|| Ok(optimise(flat, self.module)), Err)
    }

    fn callee(&mut self, symbol: &Symbol, call: &Action) -> Result<Callee, Diagnostic> {
        if let Some(callee) = self.callees.get(symbol) {
            return Ok(callee.clone());
        }
        if self.depth == MAX_CALL_DEPTH {
            return Err(Diagnostic::error(call.span, format!("calls nest more than {MAX_CALL_DEPTH} deep")));
        }
        let undefined = || Diagnostic::error(call.span, format!("`{}` is not defined", symbol.name));
        let source = self.module.functions.get(symbol).ok_or_else(undefined)?;
        self.depth += 1;
        let function = self.flatten(source)?;
        self.depth -= 1;
        let callee = self.judge(symbol, source, function);
        if callee.expanded > MAX_EXPANDED {
            return Err(too_large(call.span, symbol, MAX_EXPANDED, "operations with every call inlined"));
        }
        self.copied += if callee.fate == Fate::Inlined { 0 } else { callee.size };
        self.routines.extend((callee.fate == Fate::Routine).then(|| symbol.clone()));
        self.callees.insert(symbol.clone(), callee.clone());
        Ok(callee)
    }

    /// Decides what becomes of `function`, which is `source` flattened.
    fn judge(&self, symbol: &Symbol, source: &Function, function: Function) -> Callee {
        let callees = |function: &Function| -> Vec<&Callee> {
            function.body.calls().into_iter().filter_map(|symbol| self.callees.get(symbol)).collect()
        };
        let size = function.body.size();
        let expanded = callees(&function).iter().map(|callee| callee.expanded).fold(size, usize::saturating_add);
        let inlined = callees(source).into_iter().filter(|it| it.fate == Fate::Inlined && it.size > SMALL_FUNCTION);
        let cost = inlined.map(|callee| callee.cost).fold(size, usize::saturating_add);
        let is_costly = self.sites.get(symbol).is_some_and(|&sites| cost > MAX_COST / sites);
        let fate = match size > SMALL_FUNCTION {
            true if self.is_pure(&function) => Fate::Helper,
            true if is_costly && !must_be_inlined(&function) => Fate::Routine,
            _ => Fate::Inlined,
        };
        let function = if fate == Fate::Helper { stack(function) } else { function };
        Callee { function: Arc::new(function), fate, size, cost, expanded }
    }

    /// Whether a function only computes numbers from numbers.
    fn is_pure(&self, function: &Function) -> bool {
        let types = function.parameters.iter().map(|&value| function.ty(value)).chain(function.results.iter().copied());
        let mut pure = types.into_iter().all(|ty| ty != Type::Pointer) && function.parameters.len() <= MAX_PARAMETERS;
        pure &= function.roots.iter().all(|root| match root {
            Root::Private { .. } => true,
            Root::Global(symbol) => matches!(*self.module.globals[symbol], Global::Constant { .. }),
            Root::Argument(_) | Root::Passed { .. } | Root::Ballot => false,
        });
        function.body.walk_actions(|action| {
            pure &= matches!(action.effect, Effect::Load(_) | Effect::Store(_) | Effect::Call(_));
        });
        pure && !has_op(function, |op| matches!(op, Op::Query(_) | Op::Bitcast(Type::Pointer)))
    }

    fn call(&mut self, rewriter: &mut Rewriter, symbol: &Symbol, call: &Action) -> Result<(), Diagnostic> {
        let Callee { function, fate, size, .. } = self.callee(symbol, call)?;
        self.copied += if fate == Fate::Inlined { size } else { 0 };
        if self.copied > MAX_COPIED {
            return Err(too_large(call.span, symbol, MAX_COPIED, "operations copied by inlining"));
        }
        let arguments = rewriter.get_all(&call.operands);
        let results = match fate {
            Fate::Inlined => splice(rewriter.new, &function, &arguments),
            Fate::Helper => rewriter.new.effect(call.effect.clone(), &arguments, &function.results),
            Fate::Routine => routines::call(rewriter.new, symbol, &arguments, &function.results),
        };
        rewriter.set_all(&call.results, &results);
        Ok(())
    }
}

/// An image's format is built in where it is used, and some drivers need to be shown who reaches a barrier.
fn must_be_inlined(function: &Function) -> bool {
    function.body.has_barrier() || has_op(function, |op| matches!(op, Op::Image(_)))
}

fn has_op(function: &Function, is_wanted: impl Fn(Op) -> bool) -> bool {
    let mut found = false;
    function.body.walk(&mut |statement| {
        found |= matches!(statement, Statement::Let(value) if function.op(*value).is_some_and(|(op, _)| is_wanted(op)));
    });
    found
}

impl Pass for Inliner<'_> {
    fn action(&mut self, rewriter: &mut Rewriter, action: &Action) {
        match &action.effect {
            Effect::Call(symbol) if self.refusal.is_none() => {
                if let Err(refusal) = self.call(rewriter, symbol, action) {
                    self.refusal = Some(refusal);
                    rewriter.copy_action(action);
                }
            }
            _ => rewriter.copy_action(action),
        }
    }
}
