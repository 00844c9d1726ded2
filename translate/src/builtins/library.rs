//! The routines that are written in OpenCL C, as an archive whose members are compiled on demand.
//!
//! A routine's symbol is its name and its types, such as `__exp_float` or `__convert_rtz_half_double`. A member is one
//! file of `library/` with macros that name those types, as `routine.h` describes.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use crate::types::{Type, integer_like, is_signed, scalar_name};

/// A file of the library, and the macros to compile it with.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Member {
    pub name: &'static str,
    pub text: &'static str,
    pub defines: Vec<(String, String)>,
}

/// A file's name and text.
type File = (&'static str, &'static str);

macro_rules! files {
    ($($name:literal),* $(,)?) => { &[$(($name, include_str!(concat!("../../library/", $name)))),*] };
}

const HEADERS: &[File] = files!["constants.h", "elementary.h", "pair.h", "real.h", "routine.h"];

const SOURCES: &[File] = files![
    "classify.cl",
    "common.cl",
    "conversion.cl",
    "exact.cl",
    "exponential.cl",
    "geometric.cl",
    "image.cl",
    "integer.cl",
    "inverse_trigonometric.cl",
    "logarithm.cl",
    "native.cl",
    "power.cl",
    "special.cl",
    "subgroup.cl",
    "trigonometric.cl",
];

/// The file that defines each routine. A definition is a line that starts with its result type and `ROUTINE(name)`.
static DEFINED_IN: LazyLock<FxHashMap<&str, File>> = LazyLock::new(|| {
    let defined = |line: &'static str| Some(line.split_once(' ')?.1.strip_prefix("ROUTINE(")?.split_once(')')?.0);
    SOURCES.iter().flat_map(|&file| file.1.lines().filter_map(defined).map(move |name| (name, file))).collect()
});

/// The symbol of the routine `name` for `types`.
pub(super) fn symbol(name: &str, types: &[Type]) -> String {
    types.iter().fold(format!("__{name}"), |symbol, ty| format!("{symbol}_{ty}"))
}

/// The member that defines `symbol`, if it names a routine.
pub(crate) fn library_member(symbol: &str) -> Option<Member> {
    let symbol = symbol.strip_prefix("__")?;
    let mut routine = symbol;
    let mut types = Vec::new();
    while let Some((rest, ty)) = routine.rsplit_once('_').and_then(|(rest, ty)| Some((rest, Type::numeric_named(ty)?)))
    {
        routine = rest;
        types.insert(0, ty);
    }
    let &(name, text) = DEFINED_IN.get(routine).filter(|_| !types.is_empty())?;
    let mut defines = vec![("SUFFIX".to_owned(), symbol[routine.len()..].to_owned())];
    for (prefix, ty) in ["", "FROM_"].into_iter().zip(&types) {
        let (scalar, lanes) = ty.shape()?;
        let macros = [
            ("T", scalar_name(scalar).to_owned()),
            ("V", ty.to_string()),
            ("S", scalar_name(integer_like(scalar, true)).to_owned()),
            ("U", scalar_name(integer_like(scalar, false)).to_owned()),
            ("LANES", lanes.to_string()),
            ("WIDTH", (8 * scalar.bytes()).to_string()),
            ("REAL", u8::from(scalar.is_float()).to_string()),
            ("SIGNED", u8::from(is_signed(scalar)).to_string()),
        ];
        defines.extend(macros.map(|(name, value)| (format!("{prefix}{name}"), value)));
    }
    Some(Member { name, text, defines })
}

/// The text of a header that members include.
pub(crate) fn library_header(name: &str) -> Option<&'static str> {
    HEADERS.iter().find(|header| header.0 == name).map(|header| header.1)
}
