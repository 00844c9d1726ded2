{# The element-by-element core. An invocation loads its elements of x and y, applies the operation and stores them.

   Neighbouring invocations store to neighbouring rows. An input that runs the other way is read along its own grain
   into a square tile of workgroup memory, and crosses over there.

   With `is_even`, the operands are one column, of which each invocation has a whole share or none. The loads then
   start sooner, which a call of a few microseconds feels. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand, scalar %}
{% from "patch.wgsl" import fetch_patch, mask, read_patch, spread, store_patch %}
{% set forms = {"x": x, "y": y, "z": z} %}
{% set ignores_y = operation == "Copy" or operation == "Combine" and not beta %}
{% set inputs = ["y"] if operation == "Scale" else ["x"] if ignores_y else ["x", "y"] %}
{% set outputs = ["z"] if z else ["x", "y"] if x and x.written else ["y"] %}
{% set rows, columns = (1, count) if tile else (count, 1) %}
{% set run = count if y.packs else 1 %}
{% set staged = inputs | reject("in", outputs) | list if tile else [] %}
{% for name in ["x", "y", "z"] if forms[name] %}
{{ operand(name, forms[name], device) }}
{% endfor %}
{{ scalar("alpha", alpha, device) if alpha else "" }}
{{ scalar("beta", beta, device) if beta else "" }}
{{ operand("h", h, device) if h else "" }}

{% if operation == "Copy" %}
fn new_y(x: Value) -> Value { return x; }
{% elif operation == "Scale" %}
fn new_y(y: Value) -> Value { return weigh(get_alpha(), y); }
{% elif ignores_y %}
fn new_y(x: Value) -> Value { return combine(get_alpha(), x, zero(), zero()); }
{% elif operation == "Combine" %}
fn new_{{ outputs[0] }}(x: Value, y: Value) -> Value { return combine(get_alpha(), x, get_beta(), y); }
{% elif operation == "Swap" %}
// A store to where a load is still under way is slow. There is always a column, but a compiler cannot know that, and so
// waits for both loads.
fn new_x(x: Value, y: Value) -> Value { return choose(y, x, args.columns == 0u); }
fn new_y(x: Value, y: Value) -> Value { return choose(x, y, args.columns == 0u); }
{% else %}
// The matrix [h11, h21, h12, h22] that multiplies (x, y).
var<private> rotation: array<Real, 4>;
fn new_x(x: Value, y: Value) -> Value { return add(scale(rotation[0], x), scale(rotation[2], y)); }
fn new_y(x: Value, y: Value) -> Value { return add(scale(rotation[1], x), scale(rotation[3], y)); }
{% endif %}

{% for name in staged %}
var<workgroup> {{ name }}_tile: array<array<Value, {{ tile + 1 }}>, {{ tile }}>;
{% endfor %}

fn map_share(group: vec3<u32>, thread: u32) {
    let entry = {{ "0u" if is_even else "group.z" }};
{% if h %}
    // The flag says which entries of the matrix are stored: all if negative, none if -2, else one of its diagonals.
    let flag = h_at(0u, 0u, 0u);
    if real_less(flag, real_constant(-1.5)) { return; }
    rotation = array(h_at(0u, 1u, 0u), h_at(0u, 2u, 0u), h_at(0u, 3u, 0u), h_at(0u, 4u, 0u));
    if real_is_zero(flag) {
        rotation = array(one(), rotation[1], rotation[2], one());
    } else if real_less(zero(), flag) {
        rotation = array(rotation[0], neg(one()), one(), rotation[3]);
    }
{% elif operation == "Rotate" %}
    let cosine = real_part(get_alpha());
    let sine = real_part(get_beta());
    rotation = array(cosine, real_neg(sine), sine, cosine);
{% endif %}

{% if tile %}
    let corner = group.xy * {{ tile }}u;
    let place = vec2(thread % {{ tile }}u, thread / {{ tile }}u);
    const STEP = {{ threads // tile }}u;
    {{ spread("i", 1, 1, "corner.x", "place.x", "0u", "args.rows") }}
    {{ spread("j", count, 1, "corner.y", "place.y", "STEP", "args.columns") }}
{% for name in staged %}
    let {{ name }}_is_turned = (args.{{ name }}_runs_across != 0u) == {{ name }}_holds(corner.x, corner.y);
{% for c in range(count) %}
    {
        let along = place + vec2(0u, {{ c }}u * STEP);
        let local = select(along, along.yx, {{ name }}_is_turned);
        let at = min(corner + local, vec2(args.rows, args.columns) - 1u);
        {{ name }}_tile[local.y][local.x] = {{ name }}_at(entry, at.x, at.y);
    }
{% endfor %}
{% endfor %}
    workgroupBarrier();
{% elif is_even %}
    {{ spread("i", count, count, "0u", "group.x * " ~ threads ~ "u + thread", "0u", "args.rows") }}
    let j0 = 0u;
    if !i0_inside { return; }
{% else %}
    let lanes = 1u << args.lane_bits;
    let top = group.x * lanes * {{ count }}u - args.skew;
    let left = group.y * ({{ threads }}u >> args.lane_bits);
    {{ spread("i", count, run, "top", "(thread & (lanes - 1u))", "lanes", "args.rows") }}
    {{ spread("j", 1, 1, "left", "(thread >> args.lane_bits)", "0u", "args.columns") }}
{% endif %}

{% for name in inputs %}
{% if name in staged %}
{% for c in range(count) %}
    let {{ name }}_0_{{ c }} = {{ name }}_tile[place.y + {{ c }}u * STEP][place.x];
{% endfor %}
{% elif forms[name].structured and name not in outputs %}
{% for r in range(count) %}
    let {{ name }}_{{ r }}_0 = {{ name }}_at(entry, min(i{{ r }}, args.rows - 1u), min(j0, args.columns - 1u));
{% endfor %}
{% else %}
    {{ fetch_patch(name, forms[name], run, "i", rows, "j", columns, is_even) }}
    {{ read_patch(name, forms[name], run, "i", rows, "j", columns, is_even) }}
{% endif %}
{% endfor %}

{% for name in outputs %}
    {{ "" if name in inputs else mask(name, "i", rows, "j", columns, is_even) }}
{% for c in range(columns) %}
{% for r in range(rows) %}
{% set at = r ~ "_" ~ c %}
    let new_{{ name }}_{{ at }} = new_{{ name }}({% for input in inputs %}{{ input }}_{{ at }}, {% endfor %});
{% endfor %}
{% endfor %}
    {{ store_patch(name, forms[name], rows, columns) }}
{% endfor %}
}

// A CPU's driver is slow to start an invocation, so there each takes the shares of several.
@compute @workgroup_size({{ threads // turns }})
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
{% if turns > 1 %}
    let group = group_id(id);
    for (var share = thread; share < {{ threads }}u; share += {{ threads // turns }}u) {
        map_share(group, share);
    }
{% else %}
    map_share(group_id(id), thread);
{% endif %}
}
