//! WGSL for what a device may lack: 64-bit integers, IEEE doubles, half conversions and a fused multiply-add.
//!
//! BLAS and translated kernels call these definitions by name and append [`definitions_for`] their own text. The
//! prelude has no loops and no global state, and its results do not depend on how a driver treats floats.
//!
//! | Type | Functions |
//! |---|---|
//! | `U64 { low, high }` | `u64_add`, `u64_mul`, `u64_div`, `i64_div`, `u64_shl`, `i64_shr`, `u64_lt`, `i64_lt`, ... |
//! | `F64 { low, high }` | `f64_add`, `f64_mul`, `f64_fma`, `f64_div`, `f64_sqrt`, `f64_lt`, `f64_floor`, ... |
//! | conversions | `f32_from_f64`, `i64_from_f32`, `f16_bits_from_f32`, `f32_from_f16_bits`, ... |
//! | `f32` | `f32_fma` |

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

/// In these files a definition starts in the first column, and ends with a `}` there.
const SOURCES: [&str; 5] = [
    include_str!("int64.wgsl"),
    include_str!("rounding.wgsl"),
    include_str!("float64.wgsl"),
    include_str!("float32.wgsl"),
    include_str!("conversions.wgsl"),
];

/// The text of each function and struct, by name.
static DEFINITIONS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let items = SOURCES.iter().flat_map(|source| source.split_inclusive("\n}"));
    let named = items.filter_map(|item| {
        let text = &item[item.find("\nfn ").or_else(|| item.find("\nstruct "))?..];
        Some((identifiers(text).nth(1)?, text))
    });
    named.collect()
});

/// The prelude's definitions that `wgsl` names, and those that they need in turn. Append them to `wgsl`.
///
/// ```
/// let mut wgsl = String::from("fn square(x: F64) -> F64 { return f64_mul(x, x); }");
/// wgsl += &wgcl_translate::prelude::definitions_for(&wgsl);
/// assert!(wgsl.contains("struct F64") && !wgsl.contains("f64_sqrt"));
/// ```
pub fn definitions_for(wgsl: &str) -> String {
    let mut needed = BTreeSet::new();
    let mut unread = vec![wgsl];
    while let Some(text) = unread.pop() {
        for (&name, &definition) in identifiers(text).filter_map(|name| DEFINITIONS.get_key_value(name)) {
            if needed.insert(name) {
                unread.push(definition);
            }
        }
    }
    needed.iter().flat_map(|name| [DEFINITIONS[name], "\n"]).collect()
}

/// Whether the prelude has a function or a type called `name`, which generated code must then leave to it.
pub fn defines(name: &str) -> bool {
    DEFINITIONS.contains_key(name)
}

/// The words of `wgsl` outside its line comments.
fn identifiers(wgsl: &str) -> impl Iterator<Item = &str> {
    let code = wgsl.lines().map(|line| line.split_once("//").map_or(line, |(code, _)| code));
    code.flat_map(|line| line.split(|c: char| !c.is_alphanumeric() && c != '_')).filter(|word| !word.is_empty())
}

#[cfg(test)]
mod tests {
    use naga::valid::{Capabilities, ValidationFlags, Validator};

    use super::*;

    #[test]
    fn each_definition_is_valid_with_only_what_it_names() {
        for name in DEFINITIONS.keys() {
            let (directive, capabilities) = match name.ends_with("_native") {
                true => ("enable wgpu_f64;", Capabilities::FLOAT64 | Capabilities::SHADER_INT64),
                false => ("", Capabilities::empty()),
            };
            let wgsl = format!("{directive}{}", definitions_for(name));
            let module = naga::front::wgsl::parse_str(&wgsl).unwrap_or_else(|e| panic!("{}", e.emit_to_string(&wgsl)));
            let valid = Validator::new(ValidationFlags::all(), capabilities).validate(&module);
            valid.unwrap_or_else(|error| panic!("{}", error.emit_to_string(&wgsl)));
        }
    }

    #[test]
    fn comments_and_longer_names_need_nothing() {
        assert_eq!(definitions_for("let my_f64_add = 1; // not f64_add"), "");
    }
}
