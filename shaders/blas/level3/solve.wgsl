{# B = alpha A⁻¹ B by substitution, for a triangle A of at most INVOCATIONS * HEIGHT rows.

   A workgroup takes COLUMNS columns of B, and an invocation keeps HEIGHT rows of them in registers. The rows are solved
   a panel at a time: one invocation for each column substitutes through the panel's corner of A, and then all take the
   solved rows out of their own. Rows past the end repeat the last, and give values that are never stored. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand, scalar %}
{{ operand("a", a, device) }}
{{ operand("b", b, device) }}
{{ scalar("alpha", alpha, device) }}
{% include "level3/slot.wgsl" %}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% set lanes = type.lanes %}

const INVOCATIONS = {{ invocations }}u;
const HEIGHT = {{ height }}u;
const COLUMNS = {{ columns }}u;
const PANEL = {{ panel }}u;
const PACKS = PANEL / LANES;
// So many neighbours hold one stretch of rows, so that a subgroup runs out of work all at once.
const RUN = min(INVOCATIONS, 32u);
// The first invocations run out of rows first, so it is they who store.
const STORERS = min(INVOCATIONS, 64u);

// Column by column, with reciprocals on the diagonal. One invocation reads each pack.
var<workgroup> corner: array<Slot, PANEL * PACKS>;
// The panel's rows of B, before and after substitution.
var<workgroup> pending: array<Value, COLUMNS * (PANEL + 1u)>;
var<workgroup> solved: array<Slot, PACKS * COLUMNS>;

var<private> invocation: u32;
var<private> entry: u32;
var<private> first_column: u32;
{% for h in range(height) %}
{% for c in range(columns) %}var<private> x{{ h }}_{{ c }}: Value; {% endfor +%}
{% for k in range(panel) %}var<private> multiplier{{ h }}_{{ k }}: Value; {% endfor +%}
{% endfor %}
{% for lane in range(lanes) %}var<private> next_corner{{ lane }}: Value; {% endfor +%}

fn own_row(h: u32) -> u32 {
    return (invocation / RUN * HEIGHT + h) * RUN + invocation % RUN;
}

// An upper triangle is a lower one with its rows and columns taken last first.
fn turned(i: u32) -> u32 {
    return select(i, args.m - 1u - i, args.is_upper != 0u);
}

fn read_corner(first: u32) {
    if invocation < PANEL * PACKS {
{% for lane in range(lanes) %}
        let i{{ lane }} = min(first + invocation % PACKS * LANES + {{ lane }}u, args.m - 1u);
        next_corner{{ lane }} =
            a_load(a_index(entry, turned(i{{ lane }}), turned(min(first + invocation / PACKS, i{{ lane }}))));
{% endfor %}
    }
}

fn hand_over(first: u32) {
{% for h in range(height) %}
    if own_row({{ h }}u) - first < PANEL {
{% for c in range(columns) %}
        pending[{{ c }}u * (PANEL + 1u) + own_row({{ h }}u) % PANEL] = x{{ h }}_{{ c }};
{% endfor %}
    }
{% endfor %}
    if invocation < PANEL * PACKS {
        let diagonal = invocation / PACKS - invocation % PACKS * LANES;
        var pivot = next_corner0;
{% for lane in range(1, lanes) %}
        pivot = choose(pivot, next_corner{{ lane }}, diagonal == {{ lane }}u);
{% endfor %}
        let inverse = div(one(), pivot);
        corner[invocation] = to_slot(array<Value, LANES>(
{% for lane in range(lanes) %}
            choose(next_corner{{ lane }}, inverse, diagonal == {{ lane }}u),
{% endfor %}
        ));
    }
}

fn substitute(column: u32) {
{% for i in range(panel) %}
    var y{{ i }} = pending[column * (PANEL + 1u) + {{ i }}u];
{% endfor %}
{% for j in range(panel) %}
{% for n in range(j // lanes, panel // lanes) %}
    let a{{ n }}_{{ j }} = to_pack(corner[{{ j * panel // lanes + n }}]);
{% endfor %}
    y{{ j }} = choose(mul(y{{ j }}, a{{ j // lanes }}_{{ j }}[{{ j % lanes }}]), y{{ j }}, args.is_unit != 0u);
{% for i in range(j + 1, panel) %}
    y{{ i }} = mul_add(neg(a{{ i // lanes }}_{{ j }}[{{ i % lanes }}]), y{{ j }}, y{{ i }});
{% endfor %}
{% endfor %}
{% for n in range(panel // lanes) %}
    solved[{{ n }}u * COLUMNS + column] =
        to_slot(array<Value, LANES>({% for lane in range(lanes) %}y{{ n * lanes + lane }}, {% endfor %}));
{% endfor %}
}

// Neighbouring invocations follow the order of memory.
fn store_solved(first: u32) {
    for (var place = invocation; place < PANEL * COLUMNS; place += STORERS) {
        let i = select(place / COLUMNS, place % PANEL, args.runs_down != 0u);
        let j = select(place % COLUMNS, place / PANEL, args.runs_down != 0u);
        if (first + i < args.m) & (first_column + j < args.n) {
            let value = to_pack(solved[i / LANES * COLUMNS + j])[i % LANES];
            b_store(b_index(entry, turned(first + i), first_column + j), value);
        }
    }
}

fn read_multipliers(first: u32) {
    let step = select(args.a_column_stride, 0u - args.a_column_stride, args.is_upper != 0u);
{% for h in range(height) %}
    let row{{ h }} = turned(clamp(own_row({{ h }}u), first + PANEL, args.m - 1u));
    let index{{ h }} = a_index(entry, row{{ h }}, turned(first));
{% for k in range(panel) %}
{% if a.bent %}
    multiplier{{ h }}_{{ k }} = a_load(a_index(entry, row{{ h }}, turned(first + {{ k }}u)));
{% else %}
    multiplier{{ h }}_{{ k }} = a_load(index{{ h }} + {{ k }}u * step);
{% endif %}
{% endfor %}
{% endfor %}
}

fn eliminate() {
{% for n in range(panel // lanes) %}
{% for c in range(columns) %}
    let y{{ n }}_{{ c }} = to_pack(solved[{{ n * columns + c }}]);
{% for lane in range(lanes) %}
{% for h in range(height) %}
    x{{ h }}_{{ c }} =
        mul_add(neg(multiplier{{ h }}_{{ n * lanes + lane }}), y{{ n }}_{{ c }}[{{ lane }}], x{{ h }}_{{ c }});
{% endfor %}
{% endfor %}
{% endfor %}
{% endfor %}
}

@compute @workgroup_size(INVOCATIONS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) index: u32) {
    let group = group_id(id);
    invocation = index;
    entry = group.z;
    first_column = group.x * COLUMNS;
    read_corner(0u);
    if own_row(0u) < args.m {
{% for h in range(height) %}
        let row{{ h }} = turned(min(own_row({{ h }}u), args.m - 1u));
{% for c in range(columns) %}
        x{{ h }}_{{ c }} =
            mul(get_alpha(), b_load(b_index(entry, row{{ h }}, min(first_column + {{ c }}u, args.n - 1u))));
{% endfor %}
{% endfor %}
    }
    for (var first = 0u; first < args.m; first += PANEL) {
        hand_over(first);
        // These reads arrive while the panel is being solved.
        let is_active = (first + PANEL <= min(own_row(HEIGHT - 1u), args.m - 1u)) & (own_row(0u) < args.m);
        if is_active {
            read_multipliers(first);
        }
        if first + PANEL < args.m {
            read_corner(first + PANEL);
        }
        workgroupBarrier();
        if invocation < COLUMNS {
            substitute(invocation);
        }
        workgroupBarrier();
        if is_active {
            eliminate();
        }
        if invocation < STORERS {
            store_solved(first);
        }
    }
}
