//! The sizes past which a source is refused. Each is far above what real programs need, and docs/opencl-c.md lists
//! them. Together they bound the compiler's time, memory and stack.

/// Bytes in a source and the files that it includes.
pub const SOURCE_BYTES: usize = 32 << 20;
/// Tokens that the preprocessor reads or makes. A token made by `#` or `##` counts once for each of its bytes.
pub const TOKENS: usize = 1 << 23;
/// Files that include each other.
pub const INCLUDE_DEPTH: usize = 200;
/// Brackets, statements, operators, types or macro arguments inside each other.
pub const NESTING: usize = 1024;
/// Operators in a row, as in `a + b + c`.
pub const CHAIN: usize = 10_000;
/// Bytes in one type.
pub const OBJECT_BYTES: u32 = 1 << 30;
/// Bytes in all the constants of a source.
pub const CONSTANT_BYTES: usize = 64 << 20;
/// Elements that all the ranges of designators in a source name, as in `[0 ... 9] = 1`.
pub const RANGE_ELEMENTS: usize = 1 << 20;
