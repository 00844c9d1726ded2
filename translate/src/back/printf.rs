//! Formats a kernel's `printf` on the host. No format and no argument, however wrong, reads outside the constant tables.

use fish_printf::Arg;

use super::provenance::Object;
use crate::ir::{Type, float_value};

/// The widest field, and the most digits, that one conversion may ask for.
const MAX_FIELD: usize = 4096;

/// Appends the text of one call to `output`. Each argument is a type and its bits; `%s` points into `strings`.
pub(super) fn format(format: &[u8], arguments: Vec<(Type, u64)>, strings: &[u8], output: &mut Vec<u8>) {
    Printer { strings, arguments: arguments.into_iter(), output }.print(format);
}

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
