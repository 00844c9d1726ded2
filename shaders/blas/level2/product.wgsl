{# The matrix-vector core: y = alpha A x + beta y, for any structure of A. With no x, it sums the rows of A.

   A group is a few teams. A team owns some rows, and its invocations form a grid of row lanes by column lanes that
   steps along them; the host shapes that grid to the grain of A's memory. Each invocation sums its own patches, and
   the column lanes then add theirs up in workgroup memory. The grid's y axis cuts long rows into slices, whose sums go
   to the columns of y.

   With `across`, the operand `a` is A's transpose: packs always run down its columns. The row lanes then keep an
   invocation's rows so far apart that they start equally far into a pack, and a team may span several groups.
   Otherwise it is the slices that keep apart the classes of columns that start differently far into a pack. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand, scalar %}
{% from "patch.wgsl" import fetch_patch, is_plain, load_elements, plain_or_masked, read_patch, spread %}
{{ operand("a", a, device) }}
{{ operand("x", x, device) if x else "" }}
{{ operand("y", y, device) }}
{{ scalar("alpha", alpha, device) }}
{{ scalar("beta", beta, device) }}
{% set row_run = rows if a.packs and not across else 1 %}
{% set column_run = columns if a.packs and across else 1 %}

const THREADS = {{ threads }}u;
const ROWS = {{ rows }}u;
const COLUMNS = {{ columns }}u;
var<workgroup> sums: array<array<Value, THREADS>, ROWS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = group_id(id);
    let entry = group.z;
    let row_lanes = 1u << args.row_lane_bits;
    let column_lanes = 1u << args.column_lane_bits;
    let team_bits = args.row_lane_bits + args.column_lane_bits;
{% if across %}
    let column_lane_step = 1u;
    let column_lane = thread & (column_lanes - 1u);
    let row_lane = ((group.x * THREADS + thread) >> args.column_lane_bits) & (row_lanes - 1u);
{% else %}
    let column_lane_step = row_lanes;
    let column_lane = (thread >> args.row_lane_bits) & (column_lanes - 1u);
    let row_lane = thread & (row_lanes - 1u);
{% endif %}
    let team = (group.x * THREADS + thread) >> team_bits;
    let classes = 1u << args.class_bits;
    let own_class = group.y & (classes - 1u);
    let before = (group.y >> args.class_bits) * args.slice;
    let top = team * row_lanes * ROWS{{ " - a_index(entry, 0u, own_class) % LANES" if row_run > 1 else "" }};
    {{ spread("i", rows, row_run, "top", "row_lane", "row_lanes", "args.rows") }}
{% for r in range(rows) %}
    var sum{{ r }} = zero();
{% endfor %}

{# One sweep over the stored diagonals, and another over their mirror images. #}
{% for half in ["stored", "mirror"] if half == "stored" or a.mirrored %}
    {
{% if a.structured %}
{% if half == "mirror" %}
        let diagonals = 2 * i32(args.a_main_diagonal) - a_diagonals().yx;
{% else %}
        let diagonals = {{ "-a_diagonals().yx" if across else "a_diagonals()" }};
{% endif %}
        let reach = clamp(diagonals, vec2(-i32(args.rows)), vec2(i32(args.columns)));
        let left = u32(max(i32(top) + reach.x, 0));
        let right = u32(clamp(i32(top + row_lanes * ROWS) + reach.y, 0, i32(args.columns)));
{% else %}
        let left = 0u;
        let right = args.columns;
{% endif %}
{% if column_run > 1 %}
        let start = left - a_index(entry, left, i0) % COLUMNS + before;
{% else %}
        let start = left + ((own_class - left) & (classes - 1u)) + before;
{% endif %}
        let end = u32(min(i32(start + args.slice), i32(right)));
        for (var next = start; i32(next) < i32(end); next += column_lanes * classes * COLUMNS) {
            {{ spread("j", columns, column_run, "next", "column_lane * classes", "column_lanes * classes", "end") }}
            {{ load_elements("x", "j", columns) if x else "" }}
{% if half == "mirror" %}
{% for c in range(columns) %}
            let p{{ c }} = j{{ c }} - args.a_main_diagonal;
            let p{{ c }}_inside = j{{ c }}_inside;
{% endfor %}
{% for r in range(rows) %}
            let q{{ r }} = i{{ r }} + args.a_main_diagonal;
            let q{{ r }}_inside = i{{ r }}_inside;
{% endfor %}
{% endif %}
{% set patch = ["p", columns, "q", rows] if half == "mirror" else
               ["j", columns, "i", rows] if across else ["i", rows, "j", columns] %}
            {{ fetch_patch("a", a, lanes, *patch) }}
{% call(plain) plain_or_masked(shortcut, is_plain("a", *patch)) %}
            {{ read_patch("a", a, lanes, *patch, plain=plain) }}
{% for c in range(columns) %}
{% for r in range(rows) %}
{% set at = c ~ "_" ~ r if across or half == "mirror" else r ~ "_" ~ c %}
{% set term = "a_mirror(a_" ~ at ~ ")" if half == "mirror" else "a_" ~ at %}
{% set new = "mul_add(" ~ term ~ ", x_j" ~ c ~ ", sum" ~ r ~ ")" if x else "add(" ~ term ~ ", sum" ~ r ~ ")" %}
{% if half == "mirror" %}
            sum{{ r }} = choose(sum{{ r }}, {{ new }}, a_holds_{{ at }} & (j{{ c }} != q{{ r }}));
{% else %}
{% set counts = "a_holds_" ~ at if a.structured or plain else "j" ~ c ~ "_inside" %}
            sum{{ r }} = choose(sum{{ r }}, {{ new }}, {{ counts }});
{% endif %}
{% endfor %}
{% endfor %}
{% endcall %}
        }
    }
{% endfor %}

{% for r in range(rows) %}
    sums[{{ r }}][thread] = sum{{ r }};
{% endfor %}
    workgroupBarrier();
    for (var half = column_lanes / 2u; half > 0u; half /= 2u) {
        // Both halves of the lanes work: the upper on the odd rows, the lower on the even.
        let upper = u32(column_lane >= half);
        let lower_thread = thread - upper * half * column_lane_step;
        for (var r = upper; (r < ROWS) & (column_lane < 2u * half); r += 2u) {
            sums[r][lower_thread] = add(sums[r][lower_thread], sums[r][lower_thread + half * column_lane_step]);
        }
        workgroupBarrier();
    }
    for (var r = column_lane; r < ROWS; r += column_lanes) {
        let i = top + {{ "row_lane * ROWS + r" if row_run > 1 else "row_lane + r * row_lanes" }};
        if i < args.rows {
            let index = y_index(entry, i, group.y);
            var old = zero();
            if !is_zero(get_beta()) { old = y_load(index); }
            y_store(index, combine(get_alpha(), sums[r][thread - column_lane * column_lane_step], get_beta(), old));
        }
    }
}
