{# Adds the sums of the slices of k, always in the same order, and finishes C with them.

   `args.spread` invocations share each element of C, so that a small C with many slices still fills the device. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{{ operand("sums", sums, device) }}
{% from "level3/epilogue.wgsl" import epilogue, finish %}
{{ epilogue(c, alpha, beta, device) }}

const INVOCATIONS = {{ invocations }}u;
// Slices that an invocation reads before it adds any.
const AT_ONCE = {{ at_once }}u;

var<workgroup> shares: array<Value, INVOCATIONS>;

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    let group = group_id(id);
    let elements = INVOCATIONS / args.spread;
    let element = group.x * elements + invocation % elements;
    let i0 = element % args.m;
    let j0 = element / args.m;
    let share = invocation / elements;

    var sum0_0 = zero();
    if is_written(i0, j0) {
        let first = sums_index(group.z * args.slices, i0, j0);
        for (var slice = share; slice < args.slices; slice += AT_ONCE * args.spread) {
{% for n in range(at_once) %}
            let slice{{ n }} = slice + {{ n }}u * args.spread;
            let term{{ n }} = sums_load(first + min(slice{{ n }}, args.slices - 1u) * args.sums_batch_stride);
{% endfor %}
{% for n in range(at_once) %}
            sum0_0 = add(sum0_0, choose(zero(), term{{ n }}, slice{{ n }} < args.slices));
{% endfor %}
        }
    }
    shares[invocation] = sum0_0;
    workgroupBarrier();
    if share != 0u {
        return;
    }
    for (var other = 1u; other < args.spread; other++) {
        sum0_0 = add(sum0_0, shares[invocation + other * elements]);
    }
    let index0 = c_index(group.z, i0, j0);
{{ finish(c, device, 1) }}
}
