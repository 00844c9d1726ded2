{# Solves one small triangular system in place by substitution, with one invocation for each row. Rows and columns
   count as steps, in the order of solving, so that the triangle is always a lower one.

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
var<workgroup> diagonal: array<Value, THREADS>;

fn line_of(step: u32) -> u32 { return args.first_line + step * args.direction; }

// Whether the unknown of step k appears in the equation of a later step.
fn appears(k: u32, step: u32) -> bool { return step - k - 1u < args.width; }

// Takes that unknown, whose column of the panel is given, out of that equation's right-hand side.
fn eliminate(rest: Value, step: u32, k: u32, column: u32, unknown: Value) -> Value {
    return choose(rest, mul_add(neg(panel[column][step]), unknown, rest), appears(k, step));
}

{% if has_reciprocals %}
var<workgroup> reciprocals: array<Value, THREADS>;

// A division would be most of the chain. One fused correction makes the product with a reciprocal as good, and exact
// where the quotient is; it is NaN only if the product or the diagonal is not finite.
fn unknown_of(rest: Value, k: u32) -> Value {
    let rough = weigh(reciprocals[k], rest);
    let corrected = mul_add(mul_add(neg(diagonal[k]), rough, rest), reciprocals[k], rough);
    return choose(corrected, rough, real_is_nan(magnitude(corrected)));
}
{% else %}
fn unknown_of(rest: Value, k: u32) -> Value {
    return choose(div(rest, diagonal[k]), rest, (args.a_flags & UNIT_DIAGONAL) != 0u);
}
{% endif %}

// The step, and the column of the panel, of the nth element that an invocation fetches: neighbours fetch neighbours.
fn fetched(thread: u32, n: u32) -> vec2<u32> {
    return {{ "vec2(n * (THREADS / PANEL) + thread / PANEL, thread % PANEL)" if runs_across else "vec2(thread, n)" }};
}

fn fetch(entry: u32, step: u32, k: u32) -> Value {
    return a_load(select(0u, a_index(entry, line_of(step), line_of(k)), appears(k, step) & (step < args.size)));
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let entry = group_id(id).z;
    let i = line_of(min(thread, args.size - 1u));
    var rest = x_at(entry, i, 0u);
    let pivot = a_at(entry, i, i);
{% for c in range(panel) %}
    var ahead{{ c }} = fetch(entry, fetched(thread, {{ c }}u).x, fetched(thread, {{ c }}u).y);
{% endfor %}
    diagonal[thread] = pivot;
{% if has_reciprocals %}
    reciprocals[thread] = div(one(), pivot);
{% endif %}
    for (var first = 0u; first < args.size; first += PANEL) {
        workgroupBarrier();
{% for c in range(panel) %}
        panel[fetched(thread, {{ c }}u).y][fetched(thread, {{ c }}u).x] = ahead{{ c }};
{% endfor %}
        if first + PANEL < args.size {
{% for c in range(panel) %}
            ahead{{ c }} = fetch(entry, fetched(thread, {{ c }}u).x, fetched(thread, {{ c }}u).y + first + PANEL);
{% endfor %}
        }
        for (var column = 0u; column < min(PANEL, args.size - first); column += ROUND) {
            let k = first + column;
            if thread - k < ROUND { rests[thread] = rest; }
            workgroupBarrier();
{% for s in range(round) %}
            var unknown{{ s }} = rests[k + {{ s }}u];
{% for e in range(s) %}
            unknown{{ s }} = eliminate(unknown{{ s }}, k + {{ s }}u, k + {{ e }}u, column + {{ e }}u, unknown{{ e }});
{% endfor %}
            unknown{{ s }} = unknown_of(unknown{{ s }}, k + {{ s }}u);
            rest = eliminate(rest, thread, k + {{ s }}u, column + {{ s }}u, unknown{{ s }});
            rest = choose(rest, unknown{{ s }}, thread == k + {{ s }}u);
{% endfor %}
        }
    }
    if thread < args.size { x_store(x_index(entry, i, 0u), rest); }
}
