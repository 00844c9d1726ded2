// Copies a block of bytes between any offsets and pitches. Each invocation makes one word of one destination row.
// With `args.period` set, each source row is a pattern of that many bytes, repeated.

fn source_address(row: u32, x: u32) -> u32 {
    if args.period != 0u {
        return args.source_offset + (args.phase + x) % args.period;
    }
    return args.source_offset + row + x;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let item = group_id(group).x * 256u + lane;
    let row = item / args.row_words;
    let y = row % args.rows;
    let z = row / args.rows;
    if z >= args.slices {
        return;
    }
    let source_row = y * args.source_row_pitch + z * args.source_slice_pitch;
    let start = args.destination_offset + y * args.destination_row_pitch + z * args.destination_slice_pitch;
    let word = start / 4u + item % args.row_words;
    let first = max(4u * word, start);
    let end = min(4u * word + 4u, start + args.width);
    if first >= end {
        return;
    }

    let whole = end - first == 4u;
    let head = source_address(source_row, first - start);
    if whole && head % 4u == 0u && args.period % 4u == 0u {
        atomicStore(&destination[word], source[head / 4u]);
        return;
    }

    var value = 0u;
    var mask = 0u;
    for (var byte = first; byte < end; byte++) {
        let at = source_address(source_row, byte - start);
        value |= ((source[at / 4u] >> (8u * (at % 4u))) & 0xffu) << (8u * (byte % 4u));
        mask |= 0xffu << (8u * (byte % 4u));
    }
    if whole {
        atomicStore(&destination[word], value);
    } else {
        // The rest of the word may belong to another row.
        atomicAnd(&destination[word], ~mask);
        atomicOr(&destination[word], value);
    }
}
