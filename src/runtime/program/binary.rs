//! Program binaries, which every later release must open.
//!
//! Version 1 is the 8 bytes `wgclprog`, the version and the CRC-32 of the rest as little-endian `u32`s, and then a
//! [`Recipe`] as JSON.

use super::Recipe;
use crate::{Error, Result};

const MAGIC: &[u8] = b"wgclprog";
const VERSION: u32 = 1;

pub(super) fn encode(recipe: &Recipe) -> Vec<u8> {
    let json = serde_json::to_vec(recipe).expect("a recipe is made of strings");
    [MAGIC, &VERSION.to_le_bytes(), &crc32fast::hash(&json).to_le_bytes(), &json].concat()
}

pub(super) fn decode(binary: &[u8]) -> Result<Recipe> {
    let refuse = |reason: &str| Error::Binary { reason: reason.to_owned() };
    let rest = binary.strip_prefix(MAGIC).ok_or_else(|| refuse("it was not made by wgcl"))?;
    let (version, rest) = split_word(rest).ok_or_else(|| refuse("it is cut short"))?;
    if version != VERSION {
        return Err(refuse(&format!("its format is version {version}, and this release reads up to {VERSION}")));
    }
    match split_word(rest) {
        Some((checksum, json)) if checksum == crc32fast::hash(json) => {
            serde_json::from_slice(json).map_err(|error| refuse(&error.to_string()))
        }
        _ => Err(refuse("it is damaged or cut short")),
    }
}

fn split_word(bytes: &[u8]) -> Option<(u32, &[u8])> {
    bytes.split_first_chunk().map(|(word, rest)| (u32::from_le_bytes(*word), rest))
}
