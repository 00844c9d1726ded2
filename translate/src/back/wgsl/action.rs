//! Spells effects in WGSL: barriers, calls, and accesses to arrays. Each is one statement, so their order is kept.

use super::expression::bare;
use super::statement::Body;
use crate::back::memory::{Array, Space};
use crate::ir::{Action, ArrayId, Atomic, Effect, Symbol, Type};
use crate::layout::Word;

const LANES: [&str; 4] = ["x", "y", "z", "w"];

impl Body<'_, '_> {
    pub(super) fn action(&mut self, action: &Action) {
        let mut operands: Vec<String> = action.operands.iter().map(|&operand| self.text(operand)).collect();
        // naga rejects the greatest constant as an index, even into a buffer. One less is as far out of range.
        if let Effect::Read { .. } | Effect::Write(_) | Effect::Update(..) = action.effect
            && self.function.constant(action.operands[0]) == Some(u32::MAX.into())
        {
            operands[0] = format!("{:#x}u", u32::MAX - 1);
        }
        match &action.effect {
            Effect::Barrier { global } => {
                if *global {
                    self.line("storageBarrier();".into());
                }
                self.line("workgroupBarrier();".into());
            }
            Effect::Subgroup(name) if action.results.is_empty() => self.line(format!("{name}();")),
            Effect::Subgroup(name) => self.results(action, &format!("{name}({})", operands.join(", ")), &LANES),
            Effect::Call(symbol) => {
                let fields: Vec<String> = (0..action.results.len()).map(|position| format!("r{position}")).collect();
                let call = self.call(symbol, &operands);
                self.results(action, &call, &fields.iter().map(String::as_str).collect::<Vec<_>>());
            }
            Effect::Run(symbol) => {
                let call = self.call(symbol, &[]);
                self.line(call + ";");
            }
            &Effect::Read { array, .. } => {
                let place = self.place(array, &operands[0]);
                let read = if self.scope.arrays[array.0].atomic { format!("atomicLoad(&{place})") } else { place };
                let read = self.out_of_lane(array, read);
                self.results(action, &read, &LANES);
            }
            &Effect::Write(array) => self.write(array, &operands),
            &Effect::Update(array, Atomic::Exchange) if self.uses[action.results[0].index()] == 0 => {
                self.write(array, &operands);
            }
            &Effect::Update(array, atomic) => {
                let (place, lanes) = (self.place(array, &operands[0]), self.lanes(array, &operands[1..]));
                let call = format!("atomic{}(&{place}, {lanes})", atomic_name(atomic));
                self.results(action, &call, &["old_value", "exchanged"]);
                let old = action.results[0].index();
                self.texts[old] = self.out_of_lane(array, self.texts[old].clone());
            }
            effect => unreachable!("{effect:?} is lowered before printing"),
        }
    }

    fn call(&mut self, symbol: &Symbol, arguments: &[String]) -> String {
        self.nesting.calls.push((symbol.clone(), self.depth));
        format!("{}({})", self.scope.function(symbol), arguments.join(", "))
    }

    /// Stores an element, given its index and its lanes.
    fn write(&mut self, array: ArrayId, operands: &[String]) {
        let (place, lanes) = (self.place(array, &operands[0]), self.lanes(array, &operands[1..]));
        self.line(match self.scope.arrays[array.0] {
            Array { atomic: true, .. } => format!("atomicStore(&{place}, {lanes});"),
            Array { lanes: 1, .. } => format!("{place} = {lanes};"),
            _ => format!("{place} = vec{}({lanes});", operands.len() - 1),
        });
    }

    /// Names what an action gives. Several results are the `fields` of one value.
    fn results(&mut self, action: &Action, text: &str, fields: &[&str]) {
        let name = self.declare("let", action.results[0], text);
        for (position, result) in action.results.iter().enumerate() {
            self.texts[result.index()] =
                if action.results.len() == 1 { name.clone() } else { format!("{name}.{}", fields[position]) };
        }
    }

    fn place(&mut self, array: ArrayId, index: &str) -> String {
        if matches!(self.scope.arrays[array.0].space, Space::Function(_))
            && !self.scope.array_names.contains_key(&array)
        {
            self.variables.push(array);
        }
        format!("{}[{}]", self.scope.array(array), bare(index))
    }

    /// Whether an array's lanes have a type that values do not.
    fn converts(&self, array: ArrayId) -> bool {
        let Array { lane, signed, atomic, .. } = self.scope.arrays[array.0];
        lane == Type::I16 || (signed && atomic)
    }

    fn lanes(&mut self, array: ArrayId, values: &[String]) -> String {
        let (lane, converts) = (self.scope.lane(array), self.converts(array));
        match values {
            // NVIDIA's driver narrows the arithmetic behind a `u16` to 16 bits, and then gets a swap of bytes wrong.
            // It cannot narrow through a right shift by an unknown count.
            _ if self.scope.arrays[array.0].lane == Type::I16 => {
                let zero = self.scope.word(Word::Zero);
                values.iter().map(|value| format!("{lane}(({}) >> {zero})", bare(value))).collect::<Vec<_>>().join(", ")
            }
            [value] if !converts => bare(value).to_owned(),
            _ if !converts => values.join(", "),
            _ => values.iter().map(|value| format!("{lane}({})", bare(value))).collect::<Vec<_>>().join(", "),
        }
    }

    fn out_of_lane(&self, array: ArrayId, lane: String) -> String {
        match self.scope.arrays[array.0].lane {
            _ if !self.converts(array) => lane,
            Type::I64 => format!("u64({lane})"),
            _ => format!("u32({lane})"),
        }
    }
}

fn atomic_name(atomic: Atomic) -> &'static str {
    match atomic {
        Atomic::Add => "Add",
        Atomic::Sub => "Sub",
        Atomic::And => "And",
        Atomic::Or => "Or",
        Atomic::Xor => "Xor",
        Atomic::SignedMin | Atomic::UnsignedMin => "Min",
        Atomic::SignedMax | Atomic::UnsignedMax => "Max",
        Atomic::Exchange => "Exchange",
        Atomic::CompareExchange => "CompareExchangeWeak",
    }
}
