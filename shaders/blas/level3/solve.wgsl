{# B = alpha A⁻¹ B by substitution, for a triangle A of at most ROWS rows.

   A workgroup takes COLUMNS columns of B, and an invocation keeps one row of them in registers. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand, scalar %}
{{ operand("a", a, device) }}
{{ operand("b", b, device) }}
{{ scalar("alpha", alpha, device) }}

const ROWS = {{ rows }}u;
const COLUMNS = {{ columns }}u;
// Columns of A that are read this far ahead of their use, to hide the wait for memory.
const AHEAD = {{ ahead }}u;

// The row that was solved last. The two alternate, so that one barrier a step is enough.
var<workgroup> solved: array<array<Value, COLUMNS>, 2>;

var<private> entry: u32;
var<private> row: u32;
var<private> inverse: Value;
{% for n in range(columns) %}
var<private> x{{ n }}: Value;
{% endfor %}

// An upper triangle is a lower one with its rows and columns taken last first.
fn turned(i: u32) -> u32 {
    return select(i, args.m - 1u - i, args.is_upper != 0u);
}

fn is_unit() -> bool {
    return (args.a_flags & UNIT_DIAGONAL) != 0u;
}

fn below_diagonal(j: u32) -> Value {
    var value = zero();
    if j < row && row < args.m {
        value = a_load(a_index(entry, turned(row), turned(j)));
    }
    return value;
}

fn eliminate(j: u32, multiplier: Value) {
    if row == j {
{% for n in range(columns) %}
        x{{ n }} = choose(mul(x{{ n }}, inverse), x{{ n }}, is_unit());
        solved[j % 2u][{{ n }}] = x{{ n }};
{% endfor %}
    }
    workgroupBarrier();
    if row > j {
{% for n in range(columns) %}
        x{{ n }} = mul_add(neg(multiplier), solved[j % 2u][{{ n }}], x{{ n }});
{% endfor %}
    }
}

@compute @workgroup_size(ROWS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    let group = group_id(id);
    let column = group.x * COLUMNS;
    entry = group.z;
    row = invocation;
{% for n in range(ahead) %}
    var next{{ n }} = below_diagonal({{ n }}u);
{% endfor %}
    if row < args.m {
{% for n in range(columns) %}
        x{{ n }} = mul(get_alpha(), b_load(b_index(entry, turned(row), min(column + {{ n }}u, args.n - 1u))));
{% endfor %}
        if !is_unit() {
            inverse = div(one(), a_load(a_index(entry, turned(row), turned(row))));
        }
    }
    for (var j = 0u; j < args.m; j += AHEAD) {
{% for n in range(ahead) %}
        let multiplier{{ n }} = next{{ n }};
        next{{ n }} = below_diagonal(j + AHEAD + {{ n }}u);
{% endfor %}
{% for n in range(ahead) %}
        eliminate(j + {{ n }}u, multiplier{{ n }});
{% endfor %}
    }
{% for n in range(columns) %}
    if row < args.m && column + {{ n }}u < args.n {
        b_store(b_index(entry, turned(row), column + {{ n }}u), x{{ n }});
    }
{% endfor %}
}
