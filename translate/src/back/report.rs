//! What a kernel tells the host: `printf` output and faults. Both ends of the format are here.
//!
//! Word 0 of the report counts the words of records that were asked for, and word 1 is set by a fault. After the header
//! come the records: the number of a `printf`, then its arguments, one or two words each. A number of 0 ends them
//! early.

use std::sync::Arc;

use super::printf;
use crate::ir::{ArrayId, Atomic, Builder, Effect, Op, Type, Value};
use crate::layout::{REPORT_BYTES, REPORT_HEADER_BYTES};

/// The word that is set when the driver has cut a loop short.
pub(super) const FAULT_WORD: usize = 1;

const HEADER_WORDS: u32 = REPORT_HEADER_BYTES / 4;
const CAPACITY: u32 = REPORT_BYTES / 4 - HEADER_WORDS;

/// What one launch reported.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Report {
    /// The output of its `printf` calls, as far as they fitted.
    pub printed: Vec<u8>,
    /// Why its results cannot be trusted.
    pub fault: Option<String>,
}

/// How to read the reports of one translation.
#[derive(Clone, Debug, Default)]
pub struct ReportFormat {
    prints: Arc<[Print]>,
    /// The constant tables, where strings are.
    strings: Arc<[u8]>,
    loop_cap: Option<u32>,
}

/// One `printf` in a kernel.
#[derive(Clone, Debug)]
pub(super) struct Print {
    pub format: Arc<[u8]>,
    pub types: Vec<Type>,
}

/// Builds the code that appends a record, and gives `printf`'s result: 0, or -1 if there was no room.
pub(super) fn append(builder: &mut Builder, report: ArrayId, number: u32, arguments: &[Value]) -> Value {
    let mut words = vec![builder.word(number)];
    for &argument in arguments {
        let bits = match builder.ty(argument) {
            ty if ty.is_float() => builder.op(Op::Bitcast(Type::integer(ty.bytes())), &[argument]),
            _ => argument,
        };
        let bits = if builder.ty(bits) == Type::I64 { bits } else { builder.resize(bits, Type::I32, false) };
        words.extend(builder.reinterpret(&[bits], Type::I32));
    }
    let (zero, failure, length) = (builder.word(0), builder.word(u32::MAX), builder.word(words.len() as u32));
    let call = builder.begin_block();
    let leave_if_full = |builder: &mut Builder, used: Value| {
        let capacity = builder.word(CAPACITY);
        let full = builder.op(Op::UnsignedLessEqual, &[capacity, used]);
        builder.break_if(full, call, &[failure]);
    };
    // Looking first keeps the count from wrapping around.
    let used = builder.effect(Effect::Read { array: report, volatile: true }, &[zero], &[Type::I32])[0];
    leave_if_full(builder, used);
    let start = builder.effect(Effect::Update(report, Atomic::Add), &[zero, length], &[Type::I32])[0];
    leave_if_full(builder, start);
    let write = |builder: &mut Builder, words: &[Value], result: Value| {
        for (position, &word) in (HEADER_WORDS..).zip(words) {
            let index = builder.op_with(Op::Add, start, position.into());
            builder.effect(Effect::Write(report), &[index, word], &[]);
        }
        builder.break_to(call, &[result]);
    };
    let fits = builder.op_with(Op::UnsignedLessEqual, start, CAPACITY.saturating_sub(words.len() as u32).into());
    builder.begin_if(fits);
    write(builder, &words, zero);
    builder.end();
    write(builder, &[zero], failure);
    builder.end()[0]
}

impl ReportFormat {
    pub(super) fn new(prints: Vec<Print>, tables: &[u8], loop_cap: Option<u32>) -> Self {
        Self {
            strings: if prints.is_empty() { Arc::default() } else { tables.into() },
            prints: prints.into(),
            loop_cap,
        }
    }

    /// How many bytes of the report the kernel may write, and so how many to read back.
    pub fn bytes(&self) -> u32 {
        if self.prints.is_empty() { REPORT_HEADER_BYTES } else { REPORT_BYTES }
    }

    /// Reads the bytes of a report, or as many of them as there are.
    pub fn decode(&self, bytes: &[u8]) -> Report {
        let mut words = bytes.as_chunks().0.iter().map(|&word| u32::from_le_bytes(word));
        let header: Vec<u32> = words.by_ref().take(HEADER_WORDS as usize).collect();
        let mut words = words.take(header.first().map_or(0, |&used| used as usize));
        let mut printed = Vec::new();
        while let Some(print) = words.next().and_then(|number| self.prints.get((number as usize).checked_sub(1)?)) {
            let argument = |&ty: &Type| {
                let low = u64::from(words.next()?);
                Some((ty, if ty.bits() == 64 { u64::from(words.next()?) << 32 | low } else { low }))
            };
            let Some(arguments) = print.types.iter().map(argument).collect::<Option<Vec<_>>>() else { break };
            printf::format(&print.format, arguments, &self.strings, &mut printed);
        }
        let fault = self.loop_cap.filter(|_| header.get(FAULT_WORD).is_some_and(|&word| word != 0)).map(|cap| {
            format!(
                "a work-item ran more than {cap} loop iterations, where this driver (an older lavapipe) silently ends \
                 its loops; use a newer Mesa or a GPU, or give each work-item less to do"
            )
        });
        Report { printed, fault }
    }
}
