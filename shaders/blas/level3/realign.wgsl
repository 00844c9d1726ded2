{# Copies an f16 matrix x, whose columns are contiguous but start anywhere, into the aligned columns of y: as it is, or
   turned. An invocation moves a square of LANES packs through its registers, as bits. y's padding gets stray values. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import addressing, operand %}
{% import "elements/f16.wgsl" as type %}
{{ operand("x", x, device) }}
{{ addressing("y", y) }}
{% set lanes = range(type.lanes) %}

// The pack that would start at any index, of which the elements up to `last` are wanted.
fn shifted_pack(index: u32, last: u32) -> vec4<u32> {
    let low = loaded_pack(x_packs[index / LANES]);
    let high = loaded_pack(x_packs[(index + last) / LANES]);
    let by_four = select(low, vec4(low.zw, high.xy), (index & 4u) != 0u);
    let rest = select(high.xy, high.zw, (index & 4u) != 0u);
    let by_two = select(by_four, vec4(by_four.yzw, rest.x), (index & 2u) != 0u);
    let next = vec4(by_two.yzw, select(rest.x, rest.y, (index & 2u) != 0u));
    return select(by_two, (by_two >> vec4(16u)) | (next << vec4(16u)), (index & 1u) != 0u);
}

@compute @workgroup_size({{ squares[0] }}, {{ squares[1] }})
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_id) local: vec3<u32>) {
    let group = group_id(id);
    let entry = group.z;
    let size = vec2(args.rows, args.columns);
    let first = (group.xy * vec2({{ squares[0] }}u, {{ squares[1] }}u) + local.xy) * LANES;
    let last = min(first + (LANES - 1u), size - 1u);
    if any(first >= size) {
        return;
    }
    let is_outside = !x_meets(first.x, last.x, first.y, last.y);
{% if x.mirrored %}
    let is_reflected = is_outside;
    let across = vec2(0u - args.x_main_diagonal, args.x_main_diagonal);
    let near = select(first, first.yx + across, is_reflected);
    let far = select(last, last.yx + across, is_reflected);
{% else %}
    let diagonal = i32(first.y - first.x);
    if (diagonal < x_diagonals().x - {{ margin }}) | (diagonal > x_diagonals().y + {{ margin }}) {
        return;
    }
    let is_reflected = false;
    let near = first;
    let far = last;
{% endif %}

{% for n in lanes %}
    var pack{{ n }} = vec4(0u);
{% endfor %}
    if x_is_plain(near.x, far.x, near.y, far.y) {
{% for n in lanes %}
        pack{{ n }} = shifted_pack(x_index(entry, near.x, min(near.y + {{ n }}u, far.y)), far.x - near.x);
{% endfor %}
    }
{% if x.structured %}
    else if !is_outside {
{% for n in lanes %}
        let column{{ n }} = array(
{% for lane in lanes %}
            x_at(entry, min(first.x + {{ lane }}u, last.x), min(first.y + {{ n }}u, last.y)),
{% endfor %}
        );
        pack{{ n }} = {{ type.pack("column" ~ n) }};
{% endfor %}
    }
{% endif %}

    let is_turned = args.is_turned != 0u;
    let corner = select(first, first.yx, is_turned);
{% for n in lanes %}
{% set word = "xyzw"[n // 2] %}
    let even{{ n }} = vec4(pack0.{{ word }}, pack2.{{ word }}, pack4.{{ word }}, pack6.{{ word }});
    let odd{{ n }} = vec4(pack1.{{ word }}, pack3.{{ word }}, pack5.{{ word }}, pack7.{{ word }});
{% if n % 2 == 0 %}
    let row{{ n }} = (even{{ n }} & vec4(0xffffu)) | (odd{{ n }} << vec4(16u));
{% else %}
    let row{{ n }} = (even{{ n }} >> vec4(16u)) | (odd{{ n }} & vec4(0xffff0000u));
{% endif %}
    if corner.y + {{ n }}u < select(size.y, size.x, is_turned) {
        let index = y_index(entry, corner.x, corner.y + {{ n }}u);
        y_packs[index / LANES] = stored_pack(select(pack{{ n }}, row{{ n }}, is_turned != is_reflected));
    }
{% endfor %}
}
