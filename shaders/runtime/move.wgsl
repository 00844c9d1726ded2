// Copies a block between any offsets and pitches. Each invocation makes one unit of one destination row.
// With `args.period` set, each source row is a pattern of that many bytes, repeated.
//
// What follows this file defines `move_unit`.

fn source_address(row: u32, x: u32) -> u32 {
    if args.period != 0u {
        return args.source_offset + (args.phase + x) % args.period;
    }
    return args.source_offset + row + x;
}

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    var column = group_id(group).x * 256u + lane;
    if column >= args.units {
        return;
    }
    var source_row = 0u;
    var start = args.destination_offset;
    if args.units != args.row_units {
        let row = column / args.row_units;
        let z = row / args.rows;
        let y = row - z * args.rows;
        column -= row * args.row_units;
        source_row = y * args.source_row_pitch + z * args.source_slice_pitch;
        start += y * args.destination_row_pitch + z * args.destination_slice_pitch;
    }
    move_unit(source_row, start, column);
}
