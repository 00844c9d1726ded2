// The unit is a word of the destination, of which the row may own only some bytes.
fn move_unit(source_row: u32, start: u32, column: u32) {
    let word = start / 4u + column;
    var value = 0u;
    var mask = 0u;
    for (var byte = max(4u * word, start); byte < min(4u * word + 4u, start + args.width); byte++) {
        let at = source_address(source_row, byte - start);
        value |= ((source[at / 4u] >> (8u * (at % 4u))) & 0xffu) << (8u * (byte % 4u));
        mask |= 0xffu << (8u * (byte % 4u));
    }
    if mask == 0xffffffffu {
        atomicStore(&destination[word], value);
    } else if mask != 0u {
        // The rest of the word may belong to another row.
        atomicAnd(&destination[word], ~mask);
        atomicOr(&destination[word], value);
    }
}
