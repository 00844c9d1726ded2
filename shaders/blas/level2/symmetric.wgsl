{# A symmetric or Hermitian matrix times a vector, reading each stored element once.

   A group takes one square tile of the stored triangle, in tile row I and tile column J, and multiplies x by both the
   tile and its mirror image. The first product goes to rows I of column J of `partials`, the second to rows J of
   column I, so every place there has one writer, and the sum of each row is the answer. For a band, the columns of
   `partials` count from the band's edge. `a` is some whole tile columns of the matrix, from `args.first_tile` on. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{% from "patch.wgsl" import fetch_patch, load_elements, read_patch, spread %}
{{ operand("a", a, device) }}
{{ operand("x", x, device) }}
{{ operand("partials", partials, device) }}
{% set rows = tile // side %}

const TILE = {{ tile }}u;
// The group is a square of SIDE lanes down the tile by SIDE across it.
const SIDE = {{ side }}u;
var<workgroup> shares: array<array<Value, TILE + 2u>, SIDE>;

fn total_share(place: u32) -> Value {
    var total = shares[0][place];
    for (var lane = 1u; lane < SIDE; lane++) { total = add(total, shares[lane][place]); }
    return total;
}

fn put(entry: u32, row_tile: u32, column_tile: u32, place: u32, value: Value) {
    let i = row_tile * TILE + place;
    let slot = column_tile{{ " + args.band_tiles - row_tile" if is_band else "" }};
    if i < args.size { partials_store(partials_index(entry, i, slot), value); }
}

@compute @workgroup_size(SIDE * SIDE)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = group_id(id);
    let entry = group.z;
    let column_tile = args.first_tile + group.y;
    let row_tile = column_tile + group.x - args.tiles_above;
    let last_tile = (args.size - 1u) / TILE;
    if row_tile > last_tile {
{% if is_band %}
        // The rows at either end of a band have fewer tiles than slots.
        if thread < TILE {
            put(entry, column_tile, row_tile, thread, zero());
            put(entry, last_tile - column_tile, last_tile - row_tile, thread, zero());
        }
{% endif %}
        return;
    }
    let row_lane = thread % SIDE;
    let column_lane = thread / SIDE;
    let corner = vec2(row_tile, column_tile) * TILE;
    let shift = args.first_tile * TILE;
{% if is_skewed %}
    // An invocation's columns all start equally far into a pack. So the packs begin above the tile and end short of
    // its bottom: lane 0 fetches one more, whose rows take the place of those that are too high.
    let skew = a_index(entry, corner.x, corner.y - shift + column_lane) % LANES;
    let surplus = select(0u, skew, row_lane == 0u);
    let surplus_bits = clamp(vec4(i32(surplus * (128u / LANES))) - vec4(0, 32, 64, 96), vec4(0), vec4(32));
    let from_below = select((vec4(1u) << vec4<u32>(surplus_bits & vec4(31))) - 1u, vec4(~0u), surplus_bits == vec4(32));
    {{ spread("p", rows, lanes, "corner.x - skew", "row_lane", "SIDE", "args.size") }}
{% for r in range(rows) %}
    let i{{ r }} = p{{ r }}{{ " + select(0u, TILE, " ~ r ~ "u < surplus)" if r < lanes else "" }};
    let i{{ r }}_inside = i{{ r }} < args.size;
{% endfor %}
{% else %}
    {{ spread("i", rows, lanes if a.packs else 1, "corner.x", "row_lane", "SIDE", "args.size") }}
{% endif %}
    {{ load_elements("x", "i", rows) }}
{% for r in range(rows) %}
    var sum{{ r }} = zero();
{% endfor %}

    // Nearly all tiles are whole and clear of the diagonal, and need no masks.
    let far = corner + (TILE - 1u);
    let is_plain = all(far < vec2(args.size)) & a_is_plain(corner.x, far.x, corner.y - shift, far.y - shift);
{% for plain in [true, false] %}
{% set columns = columns if plain or is_skewed else 1 %}
    for (var step = select(TILE, 0u, is_plain == {{ plain | lower }}); step < TILE; step += SIDE * {{ columns }}u) {
        {{ spread("k", columns, 1, "corner.y + step", "column_lane", "SIDE", "args.size") }}
        {{ load_elements("x", "k", columns) }}
{% for c in range(columns) %}
        let j{{ c }} = k{{ c }} - shift;
        let j{{ c }}_inside = k{{ c }}_inside;
{% endfor %}
{% if is_skewed %}
{% for c in range(columns) %}
        let above{{ c }} = a_fetch(entry, p0, args.size, j{{ c }}, j{{ c }}_inside);
        let below{{ c }} = a_fetch(entry, p0 + TILE, args.size, j{{ c }}, j{{ c }}_inside & (surplus > 0u));
{% for r in range(lanes, rows, lanes) %}
        let a_bits_{{ r }}_{{ c }} = a_fetch(entry, p{{ r }}, args.size, j{{ c }}, j{{ c }}_inside);
{% endfor %}
{% endfor %}
{% for c in range(columns) %}
        let a_bits_0_{{ c }} = (above{{ c }} & ~from_below) | (below{{ c }} & from_below);
{% endfor %}
{% else %}
        {{ fetch_patch("a", a, lanes, "i", rows, "j", columns) }}
{% endif %}
        {{ read_patch("a", a, lanes, "i", rows, "j", columns, plain) }}
{% for c in range(columns) %}
        var mirrored{{ c }} = zero();
{% for r in range(rows) %}
{% set at = r ~ "_" ~ c %}
        sum{{ r }} = choose(sum{{ r }}, mul_add(a_{{ at }}, x_k{{ c }}, sum{{ r }}), a_holds_{{ at }});
        let with_{{ at }} = mul_add(conj_if(a_{{ at }}, args.is_hermitian != 0u), x_i{{ r }}, mirrored{{ c }});
{% set is_mirrored = "true" if plain else "a_holds_" ~ at ~ " & (i" ~ r ~ " != k" ~ c ~ ")" %}
        mirrored{{ c }} = choose(mirrored{{ c }}, with_{{ at }}, {{ is_mirrored }});
{% endfor %}
        shares[row_lane][k{{ c }} % TILE] = mirrored{{ c }};
{% endfor %}
    }
{% endfor %}

    workgroupBarrier();
    var mirrored = zero();
    if thread < TILE { mirrored = total_share(thread); }
    workgroupBarrier();
{% for r in range(rows) %}
    shares[column_lane][i{{ r }} % TILE] = sum{{ r }};
{% endfor %}
    workgroupBarrier();
    if thread >= TILE { return; }
    let direct = total_share(thread);
    if row_tile == column_tile {
        put(entry, row_tile, row_tile, thread, add(direct, mirrored));
    } else {
        put(entry, row_tile, column_tile, thread, direct);
        put(entry, column_tile, row_tile, thread, mirrored);
    }
}
