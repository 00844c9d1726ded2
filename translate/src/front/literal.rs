//! The values of number, character and string tokens.

use crate::signature::Scalar;

#[derive(Clone, Copy, Debug)]
pub enum Number {
    Integer(u64, Scalar),
    Float(f64, Scalar),
}

/// Reads a number token. `single` rounds one with no suffix to `float`.
pub fn number(text: &str, single: bool) -> Result<Number, String> {
    let (radix, digits) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        _ => (10, text),
    };
    let is_float = digits.contains(if radix == 16 { ['.', 'p', 'P'] } else { ['.', 'e', 'E'] });
    if is_float && radix != 2 {
        float(digits, radix == 16, single).ok_or_else(|| format!("`{text}` is not a valid floating-point constant"))
    } else {
        integer(text, digits, if radix == 10 && text.starts_with('0') { 8 } else { radix })
    }
}

/// An integer has the first type that holds it, of those that its suffix and radix allow (C99 6.4.4.1).
fn integer(text: &str, rest: &str, radix: u32) -> Result<Number, String> {
    let invalid = || format!("`{text}` is not a valid integer constant");
    let (digits, suffix) = rest.split_at(rest.find(|c: char| !c.is_digit(radix)).unwrap_or(rest.len()));
    let (unsigned, long) = match suffix.to_ascii_lowercase().as_str() {
        _ if digits.is_empty() => return Err(invalid()),
        "" => (false, false),
        "u" => (true, false),
        "l" | "ll" => (false, true),
        "ul" | "lu" | "ull" | "llu" => (true, true),
        _ => return Err(invalid()),
    };
    let value =
        u64::from_str_radix(digits, radix).map_err(|_| format!("`{text}` is too large for any integer type"))?;
    let scalar = if !unsigned && !long && value <= i32::MAX as u64 {
        Scalar::I32
    } else if (unsigned || radix != 10) && !long && value <= u32::MAX.into() {
        Scalar::U32
    } else if !unsigned && value <= i64::MAX as u64 {
        Scalar::I64
    } else {
        Scalar::U64
    };
    Ok(Number::Integer(value, scalar))
}

fn float(text: &str, hexadecimal: bool, single: bool) -> Option<Number> {
    let (digits, suffix) = match text.as_bytes().last()?.to_ascii_lowercase() {
        b'f' => (&text[..text.len() - 1], Some(Scalar::F32)),
        b'h' => (&text[..text.len() - 1], Some(Scalar::F16)),
        b'l' => (&text[..text.len() - 1], Some(Scalar::F64)),
        _ => (text, None),
    };
    let scalar = suffix.unwrap_or(if single { Scalar::F32 } else { Scalar::F64 });
    let value = match scalar {
        _ if hexadecimal => hexadecimal_float(digits, scalar)?,
        // Rounding through double would round twice.
        Scalar::F32 => digits.parse::<f32>().ok()?.into(),
        _ => digits.parse().ok()?,
    };
    Some(Number::Float(value, scalar))
}

/// Reads `1.8p3`, rounded once to the precision of `scalar`, ties to even.
fn hexadecimal_float(text: &str, scalar: Scalar) -> Option<f64> {
    let (digits, exponent) = text.split_once(['p', 'P'])?;
    let (whole, fraction) = digits.split_once('.').unwrap_or((digits, ""));
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let mut exponent = i64::from(exponent.parse::<i32>().ok()?) - 4 * fraction.len() as i64;
    let mut significand = 0u128;
    for digit in whole.chars().chain(fraction.chars()) {
        let digit = u128::from(digit.to_digit(16)?);
        if significand >> 100 == 0 {
            significand = significand << 4 | digit;
        } else {
            // Digits this far down matter only in whether they are zero.
            significand |= u128::from(digit != 0);
            exponent += 4;
        }
    }
    let (precision, least_exponent) = match scalar {
        Scalar::F16 => (11, -24),
        Scalar::F32 => (24, -149),
        _ => (53, -1074),
    };
    let Some(top_bit) = significand.checked_ilog2() else { return Some(0.0) };
    let dropped = (i64::from(top_bit) + 1 - precision).max(least_exponent - exponent).clamp(0, 120);
    if dropped > 0 {
        let odd = significand >> dropped & 1;
        significand = (significand + (1 << (dropped - 1)) - 1 + odd) >> dropped;
    }
    // Two factors, since one power of two could leave the range of double when the product does not.
    let exponent = (exponent + dropped).clamp(-2000, 2000);
    let power_of_two = |exponent: i64| f64::from_bits(((exponent + 1023) as u64) << 52);
    Some(significand as f64 * power_of_two(exponent / 2) * power_of_two(exponent - exponent / 2))
}

/// The value of a character constant. `char` is signed, and several characters are packed as other compilers do.
pub fn character(text: &str) -> Result<i32, String> {
    match string(text)?[..] {
        [] => Err("this character constant is empty".into()),
        [byte] => Ok((byte as i8).into()),
        ref bytes => Ok(bytes.iter().fold(0, |value, &byte| value << 8 | i32::from(byte))),
    }
}

/// The bytes between the quotes of a literal, with escapes replaced and no terminator.
pub fn string(text: &str) -> Result<Vec<u8>, String> {
    if text.starts_with('L') {
        return Err("wide characters and strings are not supported".into());
    }
    let (mut bytes, mut rest) = (Vec::new(), &text[1..text.len() - 1]);
    while let Some((plain, escape)) = rest.split_once('\\') {
        bytes.extend(plain.bytes());
        let (start, radix, most) = match escape.as_bytes().first() {
            Some(b'0'..=b'7') => (0, 8, 3),
            Some(b'x') => (1, 16, usize::MAX),
            Some(b'u') => (1, 16, 4),
            Some(b'U') => (1, 16, 8),
            _ => {
                let named = escape.starts_with(|c: char| c.is_ascii());
                bytes.extend(escape.bytes().take(named.into()).map(named_escape));
                rest = &escape[named.into()..];
                continue;
            }
        };
        let end = start + escape[start..].chars().take(most).take_while(|c| c.is_digit(radix)).count();
        let invalid = || format!("`\\{}` is not a valid escape sequence", &escape[..end]);
        let value = u32::from_str_radix(&escape[start..end], radix).map_err(|_| invalid())?;
        if escape.starts_with(['u', 'U']) {
            bytes.extend(char::from_u32(value).ok_or_else(invalid)?.encode_utf8(&mut [0; 4]).bytes());
        } else {
            bytes.push(u8::try_from(value).map_err(|_| invalid())?);
        }
        rest = &escape[end..];
    }
    bytes.extend(rest.bytes());
    Ok(bytes)
}

fn named_escape(letter: u8) -> u8 {
    match letter {
        b'a' => 0x07,
        b'b' => 0x08,
        b'e' => 0x1b,
        b'f' => 0x0c,
        b'n' => b'\n',
        b'r' => b'\r',
        b't' => b'\t',
        b'v' => 0x0b,
        other => other,
    }
}

/// `text` as a string literal.
pub fn quote(text: &str) -> String {
    format!("\"{}\"", escape(text))
}

/// `text` as it is written inside a string literal.
pub fn escape(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"")
}
