{# Solves one small triangular system in place by substitution, with one invocation for each row.

   At step k, row k divides by its diagonal and publishes its unknown, and every later row subtracts its multiple of it.
   The steps are a chain of barriers, so the matrix is kept off it: it is fetched a panel of columns ahead. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{{ operand("a", a, device) }}
{{ operand("x", x, device) }}

const THREADS = {{ threads }}u;
const PANEL = {{ panel }}u;
// Each invocation uses only its own column of this, as an array that it can index at run time.
var<workgroup> panel: array<array<Value, THREADS>, PANEL>;
var<workgroup> unknowns: array<Value, THREADS>;

// An upper triangle is solved from its last row back.
fn in_order(step: u32) -> u32 {
    let last = args.size - 1u;
    return select(min(step, last), last - min(step, last), args.is_upper != 0u);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let entry = group_id(id).z;
    let i = in_order(thread);
    var rest = x_at(entry, i, 0u);
    var ahead: array<Value, PANEL>;
    // The first round only fetches.
    for (var next = 0u; next < args.size + PANEL; next += PANEL) {
{% for c in range(panel) %}
        panel[{{ c }}][thread] = ahead[{{ c }}];
{% endfor %}
{% for c in range(panel) %}
        let j{{ c }} = in_order(next + {{ c }}u);
        ahead[{{ c }}] = a_load(select(0u, a_index(entry, i, j{{ c }}), a_holds(i, j{{ c }})));
{% endfor %}
        for (var k = max(next, PANEL) - PANEL; k < min(next, args.size); k++) {
            let coefficient = panel[k % PANEL][thread];
            if thread == k {
                if (args.a_flags & UNIT_DIAGONAL) == 0u { rest = div(rest, a_meant(coefficient, i, i)); }
                unknowns[k] = rest;
            }
            workgroupBarrier();
            rest = choose(rest, mul_add(neg(coefficient), unknowns[k], rest), (thread > k) & a_holds(i, in_order(k)));
        }
    }
    if thread < args.size { x_store(x_index(entry, i, 0u), rest); }
}
