// Copies or fills 16 bytes an invocation: the common, aligned case of `move_bytes.wgsl`, at the memory's full speed.

@compute @workgroup_size(256)
fn main(@builtin(workgroup_id) group: vec3<u32>, @builtin(local_invocation_index) lane: u32) {
    let item = group_id(group).x * 256u + lane;
    if item < args.count {
        destination[args.destination_offset / 16u + item] = value(item);
    }
}
