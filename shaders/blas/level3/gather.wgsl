{# Adds the sums of the slices of k, always in the same order, and finishes C with them.

   `args.spread` invocations share each element of C, so that a small C with many slices still fills the device. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{{ operand("sums", sums, device) }}
{% include "level3/epilogue.wgsl" %}

const INVOCATIONS = {{ invocations }}u;

var<workgroup> shares: array<Value, INVOCATIONS>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    let group = group_id(id);
    let elements = INVOCATIONS / args.spread;
    let element = group.x * elements + invocation % elements;
    let i = element % args.m;
    let j = element / args.m;
    let share = invocation / elements;

    var sum = zero();
    var old = zero();
    if share == 0u {
        old = old_value(group.z, i, j);
    }
    if is_written(i, j) {
        for (var slice = share; slice < args.slices; slice += args.spread) {
            sum = add(sum, sums_load(sums_index(group.z * args.slices + slice, i, j)));
        }
    }
    shares[invocation] = sum;
    workgroupBarrier();
    if share == 0u {
        for (var other = 1u; other < args.spread; other++) {
            sum = add(sum, shares[invocation + other * elements]);
        }
        finish(group.z, i, j, sum, old);
    }
}
