//! Text to preprocessing tokens: translation phases 1 to 3 of C99.
//!
//! Only an unclosed comment is an error here. Anything else that is no token becomes [`Kind::Stray`], since it may lie
//! in a group that `#if` skips.

use std::borrow::Cow;

use super::literal;
use super::names::{Names, Symbol, sym};
use crate::diagnostics::{Diagnostic, Span};

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Symbol,
    pub span: Span,
    pub starts_line: bool,
    pub after_space: bool,
    /// It named a macro during that macro's own expansion, so it is never replaced.
    pub is_painted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    Character,
    String,
    Punctuator,
    Stray,
    /// What follows the last token.
    End,
}

impl Token {
    pub fn new(kind: Kind, text: Symbol, span: Span) -> Self {
        Self { kind, text, span, starts_line: false, after_space: false, is_painted: false }
    }

    pub fn end(span: Span) -> Self {
        Self::new(Kind::End, sym::EMPTY, span)
    }
}

/// The tokens of `source`, which lies at `span`. It stops after `limit` tokens.
pub fn tokenize(source: &str, span: Span, names: &mut Names, limit: usize) -> Result<Vec<Token>, Diagnostic> {
    let (text, edits) = splice_lines(source);
    let bytes = text.as_bytes();
    let mut edits = edits.iter().peekable();
    let mut removed = 0;
    // Offsets are asked for in order, so one pass over the edits serves them all.
    let mut original = |offset: usize, is_start: bool| {
        while let Some(edit) = edits.next_if(|edit| edit.offset < offset + usize::from(is_start)) {
            removed += edit.removed;
        }
        offset + removed
    };

    let mut tokens = Vec::new();
    let (mut at, mut starts_line, mut after_space) = (0, true, false);
    while at < bytes.len() && tokens.len() < limit {
        let skipped = match bytes[at..] {
            [b'\n' | b'\r', ..] => {
                starts_line = true;
                1
            }
            // Hosts often count a string's terminator in its length.
            [b' ' | b'\t' | 0x0b | 0x0c | 0, ..] => 1,
            // A byte-order mark, which joined strings can put anywhere, and a no-break space.
            [0xef, 0xbb, 0xbf, ..] => 3,
            [0xc2, 0xa0, ..] => 2,
            [b'/', b'/', ..] => text[at..].find(['\n', '\r']).unwrap_or(bytes.len() - at),
            [b'/', b'*', ..] => match text[at + 2..].find("*/") {
                Some(length) => length + 4,
                None => {
                    let opening = span.slice(original(at, true)..original(at + 2, false));
                    return Err(Diagnostic::error(opening, "this comment is never closed"));
                }
            },
            _ => 0,
        };
        if skipped > 0 {
            (at, after_space) = (at + skipped, true);
            continue;
        }
        let (kind, symbol, length) = scan(&text[at..], names);
        let span = span.slice(original(at, true)..original(at + length, false));
        tokens.push(Token { kind, text: symbol, span, starts_line, after_space, is_painted: false });
        (at, starts_line, after_space) = (at + length, false, false);
    }
    Ok(tokens)
}

/// The kind, spelling and length of the token that starts `text`, which is not empty.
pub fn scan(text: &str, names: &mut Names) -> (Kind, Symbol, usize) {
    let bytes = text.as_bytes();
    let (kind, length) = match *bytes {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(bytes)),
        [b'"' | b'\'', ..] => quoted(bytes, 0),
        [b'L', b'"' | b'\'', ..] => quoted(bytes, 1),
        _ => match punctuator(bytes) {
            Some((symbol, length)) => return (Kind::Punctuator, symbol, length),
            None => match word_length(text) {
                0 => (Kind::Stray, text.chars().next().map_or(0, char::len_utf8)),
                length => (Kind::Word, length),
            },
        },
    };
    let spelling = &text[..length];
    if kind == Kind::Word && spelling.contains('\\') {
        // A letter is the same letter whether it is written out or as a universal character name.
        let letters = literal::string(&format!("\"{spelling}\"")).unwrap_or_default();
        return (kind, names.intern(&String::from_utf8_lossy(&letters)), length);
    }
    (kind, names.intern(spelling), length)
}

/// The length of the `\uXXXX` or `\UXXXXXXXX` that starts `text`, if it names a letter outside ASCII.
fn universal_letter_length(text: &str) -> Option<usize> {
    let length = [("\\u", 6), ("\\U", 10)].into_iter().find(|form| text.starts_with(form.0))?.1;
    let digits = text.get(2..length).filter(|digits| !digits.starts_with('+'))?;
    let letter = char::from_u32(u32::from_str_radix(digits, 16).ok()?)?;
    (letter.is_alphanumeric() && !letter.is_ascii()).then_some(length)
}

fn word_length(text: &str) -> usize {
    let (bytes, mut length) = (text.as_bytes(), 0);
    while length < bytes.len() {
        length += match bytes[length] {
            b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' => 1,
            b'\\' => match universal_letter_length(&text[length..]) {
                Some(name) => name,
                None => break,
            },
            0x80.. => match text[length..].chars().next() {
                Some(letter) if letter.is_alphanumeric() => letter.len_utf8(),
                _ => break,
            },
            _ => break,
        };
    }
    length
}

/// pp-number: `.`? digit (letter | digit | `.` | [eEpP] sign)*
fn number_length(bytes: &[u8]) -> usize {
    let mut length = 1;
    loop {
        length += match bytes[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.', ..] => 1,
            _ => return length,
        };
    }
}

/// A literal whose opening quote is at `start`. One that is never closed takes the rest of its line.
fn quoted(bytes: &[u8], start: usize) -> (Kind, usize) {
    let mut length = start + 1;
    loop {
        length += match bytes[length..] {
            [] | [b'\n' | b'\r', ..] => return (Kind::Stray, length),
            [b'\\', b'"' | b'\'' | b'\\', ..] => 2,
            [b'"', ..] if bytes[start] == b'"' => return (Kind::String, length + 1),
            [b'\'', ..] if bytes[start] == b'\'' => return (Kind::Character, length + 1),
            _ => 1,
        };
    }
}

fn punctuator(bytes: &[u8]) -> Option<(Symbol, usize)> {
    use sym::*;
    Some(match *bytes {
        [b'%', b':', b'%', b':', ..] => (PASTE, 4),
        [b'.', b'.', b'.', ..] => (ELLIPSIS, 3),
        [b'<', b'<', b'=', ..] => (SHIFT_LEFT_ASSIGN, 3),
        [b'>', b'>', b'=', ..] => (SHIFT_RIGHT_ASSIGN, 3),
        [b'<', b':', ..] => (OPEN_BRACKET, 2),
        [b':', b'>', ..] => (CLOSE_BRACKET, 2),
        [b'<', b'%', ..] => (OPEN_BRACE, 2),
        [b'%', b'>', ..] => (CLOSE_BRACE, 2),
        [b'%', b':', ..] => (HASH, 2),
        [b'#', b'#', ..] => (PASTE, 2),
        [b'-', b'>', ..] => (ARROW, 2),
        [b'<', b'<', ..] => (SHIFT_LEFT, 2),
        [b'>', b'>', ..] => (SHIFT_RIGHT, 2),
        [b'+', b'+', ..] => (INCREMENT, 2),
        [b'-', b'-', ..] => (DECREMENT, 2),
        [b'&', b'&', ..] => (AND, 2),
        [b'|', b'|', ..] => (OR, 2),
        [b'<', b'=', ..] => (LESS_EQUAL, 2),
        [b'>', b'=', ..] => (GREATER_EQUAL, 2),
        [b'=', b'=', ..] => (EQUAL, 2),
        [b'!', b'=', ..] => (NOT_EQUAL, 2),
        [b'+', b'=', ..] => (PLUS_ASSIGN, 2),
        [b'-', b'=', ..] => (MINUS_ASSIGN, 2),
        [b'*', b'=', ..] => (STAR_ASSIGN, 2),
        [b'/', b'=', ..] => (SLASH_ASSIGN, 2),
        [b'%', b'=', ..] => (PERCENT_ASSIGN, 2),
        [b'&', b'=', ..] => (AMPERSAND_ASSIGN, 2),
        [b'|', b'=', ..] => (BAR_ASSIGN, 2),
        [b'^', b'=', ..] => (CARET_ASSIGN, 2),
        [b'(', ..] => (OPEN_PAREN, 1),
        [b')', ..] => (CLOSE_PAREN, 1),
        [b'[', ..] => (OPEN_BRACKET, 1),
        [b']', ..] => (CLOSE_BRACKET, 1),
        [b'{', ..] => (OPEN_BRACE, 1),
        [b'}', ..] => (CLOSE_BRACE, 1),
        [b',', ..] => (COMMA, 1),
        [b';', ..] => (SEMICOLON, 1),
        [b':', ..] => (COLON, 1),
        [b'?', ..] => (QUESTION, 1),
        [b'.', ..] => (DOT, 1),
        [b'#', ..] => (HASH, 1),
        [b'+', ..] => (PLUS, 1),
        [b'-', ..] => (MINUS, 1),
        [b'*', ..] => (STAR, 1),
        [b'/', ..] => (SLASH, 1),
        [b'%', ..] => (PERCENT, 1),
        [b'&', ..] => (AMPERSAND, 1),
        [b'|', ..] => (BAR, 1),
        [b'^', ..] => (CARET, 1),
        [b'~', ..] => (TILDE, 1),
        [b'!', ..] => (BANG, 1),
        [b'<', ..] => (LESS, 1),
        [b'>', ..] => (GREATER, 1),
        [b'=', ..] => (ASSIGN, 1),
        _ => return None,
    })
}

/// Bytes of the source that are gone from the spliced text, just before `offset` in it.
struct Edit {
    offset: usize,
    removed: usize,
}

/// Replaces trigraphs, and joins each line that ends in a backslash to the next.
fn splice_lines(source: &str) -> (Cow<'_, str>, Vec<Edit>) {
    if !source.contains('\\') && !source.contains("??") {
        return (source.into(), Vec::new());
    }
    let (mut text, mut edits) = (String::with_capacity(source.len()), Vec::new());
    let (bytes, mut copied, mut at) = (source.as_bytes(), 0, 0);
    while at < bytes.len() {
        let (character, length) = match bytes[at..] {
            [b'\\', ..] => (Some('\\'), 1),
            [b'?', b'?', third, ..] => (trigraph(third), 3),
            _ => (None, 1),
        };
        let Some(character) = character else {
            at += 1;
            continue;
        };
        text.push_str(&source[copied..at]);
        let removed = match line_end_length(&bytes[at + length..]).filter(|_| character == '\\') {
            Some(line_end) => {
                copied = at + length + line_end;
                length + line_end
            }
            None => {
                text.push(character);
                copied = at + length;
                length - 1
            }
        };
        edits.push(Edit { offset: text.len(), removed });
        at = copied;
    }
    text.push_str(&source[copied..]);
    (text.into(), edits)
}

fn trigraph(third: u8) -> Option<char> {
    let position = b"=/'()!<>-".iter().position(|&known| known == third)?;
    Some(char::from(br"#\^[]|{}~"[position]))
}

/// The length of the line ending that starts `bytes`, with any blanks before it, which editors do not show.
fn line_end_length(bytes: &[u8]) -> Option<usize> {
    let blanks = bytes.iter().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
    match bytes[blanks..] {
        [b'\r', b'\n', ..] => Some(blanks + 2),
        [b'\r' | b'\n', ..] => Some(blanks + 1),
        [] => Some(blanks),
        _ => None,
    }
}
