//! Arguments passed by value. Each becomes a variable that starts with the argument's words, and is promoted like any.

use super::rewrite::{Pass, Rewriter, rewrite};
use crate::Signature;
use crate::ir::{Access, Function, Input, Op, Root};
use crate::layout::Word;
use crate::signature::ParameterKind;

/// `entry` without roots for its by-value arguments and samplers.
pub(super) fn receive_values(entry: &Function, signature: &Signature) -> Function {
    rewrite(entry, &mut Receiver(signature))
}

struct Receiver<'a>(&'a Signature);

impl Pass for Receiver<'_> {
    fn prologue(&mut self, rewriter: &mut Rewriter) {
        let old = rewriter.old;
        for (address, root) in old.addresses() {
            let &Root::Argument(index) = old.root(root) else { continue };
            let parameter = &self.0.parameters[index as usize];
            let words = match parameter.kind {
                ParameterKind::Value(data) => data.bytes.div_ceil(4),
                ParameterKind::Sampler => 1,
                _ => continue,
            };
            let variable = rewriter.new.variable(&parameter.name, 4 * words);
            for word in 0..words {
                let value = rewriter.new.op(Op::Input(Input::Word(Word::Argument { index, word })), &[]);
                rewriter.new.store(value, variable, 4 * word, Access::aligned(16));
            }
            rewriter.set(address, variable);
        }
    }
}
