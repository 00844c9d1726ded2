{# Solves one small triangular system in place by substitution, with one invocation for each row.

   In each round, the next few rows publish what is left of their right-hand sides. Every invocation solves that tiny
   system for itself, which is quicker than a barrier for each unknown, and subtracts the unknowns from its own row.
   The rounds are a chain, so the matrix is kept off it: it is fetched a panel of columns ahead. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{{ operand("a", a, device) }}
{{ operand("x", x, device) }}

const THREADS = {{ threads }}u;
const PANEL = {{ panel }}u;
const ROUND = {{ round }}u;
var<workgroup> panel: array<array<Value, THREADS + 1u>, PANEL>;
var<workgroup> rests: array<Value, THREADS>;

// An upper triangle is solved from its last row back.
fn in_order(step: u32) -> u32 {
    let last = args.size - 1u;
    return select(min(step, last), last - min(step, last), args.is_upper != 0u);
}

// Takes the unknown of step k out of the right-hand side of a later step.
fn eliminate(rest: Value, step: u32, k: u32, unknown: Value) -> Value {
    let less = mul_add(neg(panel[k % PANEL][step]), unknown, rest);
    return choose(rest, less, (step > k) & a_holds(in_order(step), in_order(k)));
}

{% if has_reciprocals %}
var<workgroup> reciprocals: array<Value, THREADS>;

// A division would be most of the chain. One fused correction makes the product with a reciprocal as good, and exact
// where the quotient is; it is NaN only if the product or the diagonal is not finite.
fn unknown_of(rest: Value, k: u32) -> Value {
    let rough = weigh(reciprocals[k], rest);
    let residual = mul_add(neg(a_meant(panel[k % PANEL][k], 0u, 0u)), rough, rest);
    let corrected = mul_add(residual, reciprocals[k], rough);
    return choose(corrected, rough, real_is_nan(magnitude(corrected)));
}
{% else %}
fn unknown_of(rest: Value, k: u32) -> Value {
    return choose(div(rest, a_meant(panel[k % PANEL][k], 0u, 0u)), rest, (args.a_flags & UNIT_DIAGONAL) != 0u);
}
{% endif %}

// The row, and the column of the panel, of the nth element that an invocation fetches: neighbours fetch neighbours.
fn fetched(thread: u32, n: u32) -> vec2<u32> {
    return select(vec2(thread, n), vec2((n * THREADS + thread) / PANEL, thread % PANEL), args.runs_across != 0u);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let entry = group_id(id).z;
    let i = in_order(thread);
    var rest = x_at(entry, i, 0u);
{% if has_reciprocals %}
    reciprocals[thread] = div(one(), a_at(entry, i, i));
{% endif %}
    var ahead: array<Value, PANEL>;
    // The first pass only fetches.
    for (var next = 0u; next < args.size + PANEL; next += PANEL) {
        workgroupBarrier();
{% for c in range(panel) %}
        panel[fetched(thread, {{ c }}u).y][fetched(thread, {{ c }}u).x] = ahead[{{ c }}];
{% endfor %}
{% for c in range(panel) %}
        let i{{ c }} = in_order(fetched(thread, {{ c }}u).x);
        let j{{ c }} = in_order(fetched(thread, {{ c }}u).y + next);
        ahead[{{ c }}] = a_load(select(0u, a_index(entry, i{{ c }}, j{{ c }}), a_holds(i{{ c }}, j{{ c }})));
{% endfor %}
        for (var k = max(next, PANEL) - PANEL; k < min(next, args.size); k += ROUND) {
            if thread - k < ROUND { rests[thread] = rest; }
            workgroupBarrier();
{% for s in range(round) %}
            var unknown{{ s }} = rests[k + {{ s }}u];
{% for earlier in range(s) %}
            unknown{{ s }} = eliminate(unknown{{ s }}, k + {{ s }}u, k + {{ earlier }}u, unknown{{ earlier }});
{% endfor %}
            unknown{{ s }} = unknown_of(unknown{{ s }}, k + {{ s }}u);
            rest = eliminate(rest, thread, k + {{ s }}u, unknown{{ s }});
            rest = choose(rest, unknown{{ s }}, thread == k + {{ s }}u);
{% endfor %}
        }
    }
    if thread < args.size { x_store(x_index(entry, i, 0u), rest); }
}
