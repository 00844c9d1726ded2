//! The `wgcl` program.

fn main() {}
