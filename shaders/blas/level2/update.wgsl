{# The rank-update core: A += alpha x y^T, plus alpha u v^T for rank two, on the stored elements of A.

   An invocation's columns are `args.period` apart, so that they all start equally far into a pack, and into a line
   of the cache. It steps down their stored rows, unless the groups cover them at once. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand, scalar %}
{% from "patch.wgsl" import fetch_patch, is_plain, load_elements, plain_or_masked, read_patch, spread, store_patch %}
{{ operand("a", a, device) }}
{% set pairs = [("x", "y"), ("u", "v")][:rank] %}
{% for left, right in pairs %}
{{ operand(left, vector, device) }}
{{ operand(right, vector, device) }}
{% endfor %}
{{ scalar("alpha", alpha, device) }}

@compute @workgroup_size({{ threads }})
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = group_id(id);
    let entry = group.z;
    let lanes = 1u << args.lane_bits;
    let line = group.y * ({{ threads }}u >> args.lane_bits) + (thread >> args.lane_bits);
    let left = line / args.period * args.period * {{ columns }}u;
    {{ spread("j", columns, 1, "left", "line % args.period", "args.period", "args.columns") }}
    let x_factor = get_alpha();
    if is_zero(x_factor) | !j0_inside { return; }
{% if rank == 2 %}
    let u_factor = conj_if(x_factor, args.is_hermitian != 0u);
{% endif %}
{% for left, right in pairs if steps %}
    {{ load_elements(right, "j", columns) }}
{% endfor %}

    let stored = clamp(vec2(i32(j0), i32(j{{ columns - 1 }}) + 1) - a_diagonals().yx, vec2(0), vec2(i32(args.rows)));
    let first = u32(stored.x) - (a_index(entry, u32(stored.x), j0) & args.line_mask);
    var top = first + group.x * lanes * {{ rows }}u;
    {{ "for (; i32(top) < stored.y; top += args.step)" if steps else "if i32(top) < stored.y" }} {
        {{ spread("i", rows, rows if a.packs else 1, "top", "(thread & (lanes - 1u))", "lanes", "args.rows") }}
        {{ fetch_patch("a", a, rows, "i", rows, "j", columns) }}
{% for left, right in pairs %}
        {{ load_elements(left, "i", rows) }}
        {{ load_elements(right, "j", columns) if not steps else "" }}
{% for c in range(columns) %}
        let scaled_{{ right }}{{ c }} = weigh({{ left }}_factor, {{ right }}_j{{ c }});
{% endfor %}
{% endfor %}
{% call(plain) plain_or_masked(shortcut, is_plain("a", "i", rows, "j", columns)) %}
        {{ read_patch("a", a, rows, "i", rows, "j", columns, plain) }}
{% for c in range(columns) %}
{% for r in range(rows) %}
{% set once = "mul_add(x_i" ~ r ~ ", scaled_y" ~ c ~ ", a_" ~ r ~ "_" ~ c ~ ")" %}
{% set sum = once if rank == 1 else "mul_add(u_i" ~ r ~ ", scaled_v" ~ c ~ ", " ~ once ~ ")" %}
        let new_a_{{ r }}_{{ c }} = {{ sum if plain else "a_meant(" ~ sum ~ ", i" ~ r ~ ", j" ~ c ~ ")" }};
{% endfor %}
{% endfor %}
        {{ store_patch("a", a, rows, columns) }}
{% endcall %}
    }
}
