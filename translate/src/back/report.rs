//! What a kernel tells the host: `printf` output and faults. Both ends of the format are here.
//!
//! Word 0 of the report counts the words of records that were asked for, and word 1 is set by a fault. After the header
//! come the records: the number of a `printf`, then its arguments, one or two words each. A number of 0 ends them
//! early.

use std::sync::Arc;

use fish_printf::Arg;

use super::provenance::Object;
use crate::ir::{ArrayId, Atomic, Builder, Effect, Op, Type, Value, float_value};
use crate::layout::{REPORT_BYTES, REPORT_HEADER_BYTES};

/// The word that is set when the driver has cut a loop short.
pub(super) const FAULT_WORD: usize = 1;

const HEADER_WORDS: u32 = REPORT_HEADER_BYTES / 4;
const CAPACITY: u32 = REPORT_BYTES / 4 - HEADER_WORDS;

/// The widest field, and the most digits, that one conversion may ask for.
const MAX_FIELD: usize = 4096;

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
            Printer { strings: &self.strings, arguments: arguments.into_iter(), output: &mut printed }
                .print(&print.format);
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

/// Formats one record.
struct Printer<'a> {
    strings: &'a [u8],
    arguments: std::vec::IntoIter<(Type, u64)>,
    output: &'a mut Vec<u8>,
}

/// `%` flags width `.`precision `v`lanes length conversion
struct Conversion {
    flags: String,
    width: usize,
    precision: Option<usize>,
    lanes: usize,
    integer: Type,
    letter: u8,
}

impl Printer<'_> {
    /// A conversion that is malformed, or has no argument, is printed as it stands.
    fn print(&mut self, format: &[u8]) {
        let mut rest = until_nul(format);
        while let Some((&byte, after)) = rest.split_first() {
            rest = after;
            match (byte == b'%').then(|| self.convert(after)).flatten() {
                Some(later) => rest = later,
                None => self.output.push(byte),
            }
        }
    }

    /// Prints the conversion that `text` starts with, and gives the text after it.
    fn convert<'t>(&mut self, mut text: &'t [u8]) -> Option<&'t [u8]> {
        if let Some(rest) = text.strip_prefix(b"%") {
            self.output.push(b'%');
            return Some(rest);
        }
        let mut flags = String::from_utf8_lossy(take(&mut text, b"-+ #0")).into_owned();
        let width = self.number(&mut text).unwrap_or(0);
        flags.extend((width < 0).then_some('-'));
        let precision = (take(&mut text, b".").len() == 1).then(|| self.number(&mut text).unwrap_or(0));
        let lanes = if take(&mut text, b"v").is_empty() { 1 } else { usize::try_from(self.number(&mut text)?).ok()? };
        let integer = match take(&mut text, b"hlzjt") {
            b"hh" => Type::I8,
            b"h" => Type::I16,
            b"" | b"hl" => Type::I32,
            _ => Type::I64,
        };
        let (&letter, rest) = text.split_first().filter(|(letter, _)| b"diouxXfFeEgGaAcsp".contains(letter))?;
        let width = (width.unsigned_abs() as usize).min(MAX_FIELD);
        let precision = precision.and_then(|digits| usize::try_from(digits).ok()).map(|digits| digits.min(MAX_FIELD));
        let conversion = Conversion { flags, width, precision, lanes, integer, letter };
        for lane in 0..conversion.lanes {
            let argument = self.arguments.next()?;
            self.output.extend((lane > 0).then_some(b','));
            self.field(&conversion, argument)?;
        }
        Some(rest)
    }

    /// Digits, or `*` for the next argument.
    fn number(&mut self, text: &mut &[u8]) -> Option<i32> {
        match take(text, b"*").is_empty() {
            true => std::str::from_utf8(take(text, b"0123456789")).ok()?.parse().ok(),
            false => self.arguments.next().map(|(_, bits)| bits as i32),
        }
    }

    fn field(&mut self, conversion: &Conversion, (ty, bits): (Type, u64)) -> Option<()> {
        let Conversion { flags, width, precision, integer, letter, .. } = conversion;
        let signed = if ty.bits() < integer.bits() { ty.signed(bits) } else { integer.signed(bits) };
        let argument = match letter {
            b'c' => return self.padded(conversion, &[bits as u8]),
            b's' => {
                let start = bits.checked_sub(u64::from(Object::Constants.tag()) << 32);
                let text = start.and_then(|start| self.strings.get(start as usize..)).map_or(&b"(null)"[..], until_nul);
                return self.padded(conversion, &text[..precision.unwrap_or(usize::MAX).min(text.len())]);
            }
            b'p' => return self.padded(conversion, format!("{bits:#x}").as_bytes()),
            b'd' | b'i' => Arg::SInt(signed, 64),
            b'o' | b'u' | b'x' | b'X' => Arg::UInt(bits & integer.mask()),
            _ => Arg::Float(if ty.is_float() { float_value(ty, bits) } else { signed as f64 }),
        };
        let width = if *width == 0 { String::new() } else { width.to_string() };
        let precision = precision.map(|digits| format!(".{digits}")).unwrap_or_default();
        let (format, mut text) = (format!("%{flags}{width}{precision}{}", char::from(*letter)), String::new());
        fish_printf::printf_c_locale(&mut text, format.as_str(), &mut [argument]).ok()?;
        self.output.extend(text.bytes());
        Some(())
    }

    fn padded(&mut self, conversion: &Conversion, text: &[u8]) -> Option<()> {
        let spaces = vec![b' '; conversion.width.saturating_sub(text.len())];
        self.output.extend(if conversion.flags.contains('-') { [text, &spaces] } else { [&spaces, text] }.concat());
        Some(())
    }
}

fn until_nul(bytes: &[u8]) -> &[u8] {
    bytes.split(|&byte| byte == 0).next().unwrap_or_default()
}

/// Removes the leading bytes of `text` that are among `wanted`, and gives them.
fn take<'t>(text: &mut &'t [u8], wanted: &[u8]) -> &'t [u8] {
    let (taken, rest) = text.split_at(text.iter().take_while(|byte| wanted.contains(byte)).count());
    *text = rest;
    taken
}
