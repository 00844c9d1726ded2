//! wgcl.
