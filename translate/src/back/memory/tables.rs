//! The bytes of a variant's constant tables, end to end.

use rustc_hash::FxHashMap;

use super::WIDEST;
use crate::back::provenance::Object;
use crate::ir::{Global, Module, Symbol};

#[derive(Default)]
pub(in crate::back) struct Tables {
    pub bytes: Vec<u8>,
    offsets: FxHashMap<Symbol, u32>,
}

impl Tables {
    /// Where a table starts. It is added on first use, with the tables that it points to.
    pub(super) fn offset(&mut self, module: &Module, symbol: &Symbol) -> u32 {
        let mut unlinked = Vec::new();
        let offset = self.place(module, symbol, &mut unlinked);
        while let Some((at, pointer)) = unlinked.pop() {
            let target = self.place(module, &pointer.target, &mut unlinked);
            let bits = (i64::from(Object::Constants.tag()) << 32) + i64::from(target) + i64::from(pointer.offset);
            self.bytes[at..at + 8].copy_from_slice(&bits.to_le_bytes());
        }
        offset
    }

    fn place<'a>(
        &mut self,
        module: &'a Module,
        symbol: &Symbol,
        unlinked: &mut Vec<(usize, &'a crate::ir::Relocation)>,
    ) -> u32 {
        *self.offsets.entry(symbol.clone()).or_insert_with(|| {
            let start = self.bytes.len();
            if let Global::Constant { bytes, pointers } = &*module.globals[symbol] {
                self.bytes.extend(bytes);
                self.bytes.resize(start + bytes.len().max(1).next_multiple_of(WIDEST as usize), 0);
                unlinked.extend(pointers.iter().map(|pointer| (start + pointer.at as usize, pointer)));
            }
            start as u32
        })
    }
}
