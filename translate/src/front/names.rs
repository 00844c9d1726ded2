//! Interned spellings, and the scopes in which names mean something.
//!
//! Punctuators and keywords have fixed [`Symbol`]s, so that a `match` on a token's text compares integers.

use std::rc::Rc;

use rustc_hash::FxHashMap;

/// The spelling of a token. Equal spellings have equal symbols.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Symbol(u32);

macro_rules! symbols {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms, reason = "these only number the constants")]
        enum Position { $($name),* }

        /// The symbols that the compiler knows by name.
        pub mod sym {
            $(pub const $name: super::Symbol = super::Symbol(super::Position::$name as u32);)*
        }

        const KNOWN: &[(Symbol, &str)] = &[$((sym::$name, $text)),*];
    };
}

symbols! {
    OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{" CLOSE_BRACE "}"
    COMMA "," SEMICOLON ";" COLON ":" QUESTION "?" DOT "." ELLIPSIS "..." ARROW "->" HASH "#" PASTE "##"
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" AMPERSAND "&" BAR "|" CARET "^" TILDE "~" BANG "!"
    SHIFT_LEFT "<<" SHIFT_RIGHT ">>" INCREMENT "++" DECREMENT "--" AND "&&" OR "||"
    LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!="
    ASSIGN "=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" STAR_ASSIGN "*=" SLASH_ASSIGN "/=" PERCENT_ASSIGN "%="
    AMPERSAND_ASSIGN "&=" BAR_ASSIGN "|=" CARET_ASSIGN "^=" SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>="

    // Keywords. Those from VOID to ATTRIBUTE can start a declaration.
    VOID "void" CHAR "char" SHORT "short" INT "int" LONG "long" FLOAT "float" DOUBLE "double" SIGNED "signed"
    UNSIGNED "unsigned" STRUCT "struct" UNION "union" ENUM "enum" TYPEOF "__typeof__" COMPLEX "_Complex"
    CONST "const" VOLATILE "volatile" RESTRICT "restrict"
    GLOBAL "global" LOCAL "local" CONSTANT "constant" PRIVATE "private" GENERIC "__generic"
    READ_ONLY "read_only" WRITE_ONLY "write_only" READ_WRITE "read_write"
    TYPEDEF "typedef" EXTERN "extern" STATIC "static" AUTO "auto" REGISTER "register"
    INLINE "inline" KERNEL "kernel" ALIGNAS "_Alignas" ATTRIBUTE "__attribute__"
    IF "if" ELSE "else" SWITCH "switch" CASE "case" DEFAULT "default" WHILE "while" DO "do" FOR "for"
    GOTO "goto" CONTINUE "continue" BREAK "break" RETURN "return" STATIC_ASSERT "_Static_assert" ASM "__asm__"
    SIZEOF "sizeof" ALIGNOF "_Alignof" VEC_STEP "vec_step" OFFSETOF "__builtin_offsetof" SELECTION "_Generic"

    // Ordinary identifiers and other tokens.
    DEFINED "defined" HAS_INCLUDE "__has_include" VA_ARGS "__VA_ARGS__" PRAGMA "_Pragma"
    LINE "__LINE__" FILE "__FILE__" COUNTER "__COUNTER__" PRINTF "printf" GNU_TYPEOF "typeof" GNU_ASM "asm"
    ZERO "0" ONE "1" EMPTY ""
}

/// Other spellings of keywords.
const ALIASES: [(&str, Symbol); 25] = [
    ("__global", sym::GLOBAL),
    ("__local", sym::LOCAL),
    ("__constant", sym::CONSTANT),
    ("__private", sym::PRIVATE),
    ("__read_only", sym::READ_ONLY),
    ("__write_only", sym::WRITE_ONLY),
    ("__read_write", sym::READ_WRITE),
    ("__kernel", sym::KERNEL),
    ("__const", sym::CONST),
    ("__const__", sym::CONST),
    ("__volatile", sym::VOLATILE),
    ("__volatile__", sym::VOLATILE),
    ("__restrict", sym::RESTRICT),
    ("__restrict__", sym::RESTRICT),
    ("__inline", sym::INLINE),
    ("__inline__", sym::INLINE),
    ("__forceinline", sym::INLINE),
    ("_Noreturn", sym::INLINE),
    ("__signed", sym::SIGNED),
    ("__signed__", sym::SIGNED),
    ("__typeof", sym::TYPEOF),
    ("__attribute", sym::ATTRIBUTE),
    ("__asm", sym::ASM),
    ("__alignof", sym::ALIGNOF),
    ("__alignof__", sym::ALIGNOF),
];

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// The usual spelling, if this is another spelling of a keyword.
    pub fn canonical(self) -> Self {
        match ALIASES.get(self.index().wrapping_sub(KNOWN.len())) {
            Some(alias) => alias.1,
            None => self,
        }
    }

    pub fn is_keyword(self) -> bool {
        sym::VOID.0 <= self.0 && self.0 <= sym::SELECTION.0
    }

    /// Whether it is a keyword that can start a declaration.
    pub fn is_specifier(self) -> bool {
        sym::VOID.0 <= self.0 && self.0 <= sym::ATTRIBUTE.0
    }
}

/// The spellings of one translation unit.
pub struct Names {
    symbols: FxHashMap<Rc<str>, Symbol>,
    texts: Vec<Rc<str>>,
}

impl Names {
    pub fn new() -> Self {
        let mut names = Self { symbols: FxHashMap::default(), texts: Vec::new() };
        names.symbols.reserve(1024);
        for text in KNOWN.iter().map(|known| known.1).chain(ALIASES.iter().map(|alias| alias.0)) {
            names.intern(text);
        }
        names
    }

    pub fn intern(&mut self, text: &str) -> Symbol {
        if let Some(&symbol) = self.symbols.get(text) {
            return symbol;
        }
        let (symbol, text) = (Symbol(self.texts.len() as u32), Rc::<str>::from(text));
        self.texts.push(text.clone());
        self.symbols.insert(text, symbol);
        symbol
    }

    pub fn text(&self, symbol: Symbol) -> &str {
        &self.texts[symbol.index()]
    }
}

/// What names mean in nested scopes. Every operation takes constant time.
pub struct Scopes<T> {
    /// For each symbol, its innermost meaning and the depth of the scope that gave it.
    meanings: Vec<Option<(T, usize)>>,
    /// The meanings that the open scopes hid, and where each scope starts in that list.
    hidden: Vec<(Symbol, Option<(T, usize)>)>,
    starts: Vec<usize>,
}

impl<T> Scopes<T> {
    pub fn new() -> Self {
        Self { meanings: Vec::new(), hidden: Vec::new(), starts: Vec::new() }
    }

    pub fn open(&mut self) {
        self.starts.push(self.hidden.len());
    }

    pub fn close(&mut self) {
        let start = self.starts.pop().unwrap_or(0);
        for (name, meaning) in self.hidden.drain(start..).rev() {
            self.meanings[name.index()] = meaning;
        }
    }

    pub fn declare(&mut self, name: Symbol, meaning: T) {
        if self.meanings.len() <= name.index() {
            self.meanings.resize_with(name.index() + 1, || None);
        }
        let before = self.meanings[name.index()].replace((meaning, self.starts.len()));
        self.hidden.push((name, before));
    }

    pub fn get(&self, name: Symbol) -> Option<&T> {
        Some(&self.meanings.get(name.index())?.as_ref()?.0)
    }

    /// What the innermost scope itself declares as `name`.
    pub fn get_innermost(&self, name: Symbol) -> Option<&T> {
        let (meaning, depth) = self.meanings.get(name.index())?.as_ref()?;
        (*depth == self.starts.len()).then_some(meaning)
    }
}
