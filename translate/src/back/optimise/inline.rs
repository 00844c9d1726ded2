//! Inlining. WGSL cannot pass pointers to buffers, so every function that deals in pointers, or in anything else that
//! belongs to the launch, is inlined. Large functions of plain numbers stay functions, which keeps shaders small.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::optimise;
use crate::back::rewrite::{Pass, Rewriter, Verbatim, rewrite};
use crate::diagnostics::Diagnostic;
use crate::ir::{Action, Effect, Function, Global, Module, Op, Root, Statement, Symbol, Type};

/// The most statements in a function that is inlined although it need not be.
const SMALL_FUNCTION: usize = 32;

/// The most parameters of a function that stays one; SPIR-V allows 255.
const MAX_PARAMETERS: usize = 128;

/// The most calls in progress at once.
const MAX_CALL_DEPTH: usize = 256;

/// The most operations that inlining may copy for one kernel.
const MAX_INLINED: usize = 2_000_000;

/// The most operations in one function after inlining.
const MAX_FUNCTION: usize = 400_000;

/// Optimises functions from the leaves of the call graph upward, each once.
pub(in crate::back) struct Inliner<'a> {
    module: &'a Module,
    callees: FxHashMap<Symbol, Callee>,
    depth: usize,
    inlined: usize,
    refusal: Option<Diagnostic>,
}

#[derive(Clone)]
struct Callee {
    function: Arc<Function>,
    size: usize,
    stays: bool,
}

impl<'a> Inliner<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, callees: FxHashMap::default(), depth: 0, inlined: 0, refusal: None }
    }

    /// `function` with its calls inlined, optimised.
    pub fn flatten(&mut self, function: &Function) -> Result<Function, Diagnostic> {
        debug_assert_eq!(crate::ir::verify(function), Ok(()));
        let flat = rewrite(function, self);
        self.refusal.clone().map_or_else(|| Ok(optimise(flat, self.module)), Err)
    }

    /// The functions that are still called.
    pub fn into_helpers(self) -> FxHashMap<Symbol, Arc<Function>> {
        self.callees
            .into_iter()
            .filter(|(_, callee)| callee.stays)
            .map(|(name, callee)| (name, callee.function))
            .collect()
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
        let size = function.body.size();
        let stays = size > SMALL_FUNCTION && self.is_pure(&function);
        let callee = Callee { function: Arc::new(function), size, stays };
        self.callees.insert(symbol.clone(), callee.clone());
        Ok(callee)
    }

    /// Whether a function only computes numbers from numbers.
    fn is_pure(&self, function: &Function) -> bool {
        let types = function.parameters.iter().map(|&value| function.ty(value)).chain(function.results.iter().copied());
        let mut pure = types.into_iter().all(|ty| ty != Type::Pointer) && function.parameters.len() <= MAX_PARAMETERS;
        pure &= function.roots.iter().all(|root| match root {
            Root::Private { .. } => true,
            Root::Global(symbol) => matches!(*self.module.globals[symbol], Global::Constant { .. }),
            Root::Argument(_) => false,
        });
        function.body.walk(&mut |statement| match statement {
            Statement::Let(value) => {
                pure &= !matches!(function.op(*value), Some((Op::Query(_) | Op::Bitcast(Type::Pointer), _)));
            }
            Statement::Action(action) => {
                pure &= matches!(action.effect, Effect::Load(_) | Effect::Store(_) | Effect::Call(_));
            }
            Statement::Construct(_) => {}
        });
        pure
    }

    fn call(&mut self, rewriter: &mut Rewriter, symbol: &Symbol, call: &Action) -> Result<(), Diagnostic> {
        let Callee { function, size, stays } = self.callee(symbol, call)?;
        if stays {
            rewriter.copy_action(call);
            return Ok(());
        }
        self.inlined += size;
        if self.inlined > MAX_INLINED || rewriter.new.function().values.len() + size > MAX_FUNCTION {
            let message =
                format!("inlining `{}` makes this too large: the limit is {MAX_FUNCTION} operations", symbol.name);
            return Err(Diagnostic::error(call.span, message));
        }
        let arguments = rewriter.get_all(&call.operands);
        let body = rewriter.new.begin_block();
        let mut inner = Rewriter::new(&function, rewriter.new, body);
        inner.set_all(&function.parameters, &arguments);
        inner.region(&mut Verbatim, &function.body);
        let results = rewriter.new.end();
        rewriter.set_all(&call.results, &results);
        Ok(())
    }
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
