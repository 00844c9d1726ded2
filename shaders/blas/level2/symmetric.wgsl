{# A symmetric or Hermitian matrix times a vector, reading each stored element once.

   A group takes one square tile of the stored triangle, in tile row I and tile column J, and multiplies x by both the
   tile and its mirror image. The first product goes to rows I of column J of `partials`, the second to rows J of
   column I, so every place there has one writer, and the sum of each row is the answer. For a band, the columns of
   `partials` count from the band's edge. `a` is some whole tile columns of the matrix, from `args.first_tile` on. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{% from "patch.wgsl" import load_elements, load_patch, spread %}
{{ operand("a", a, device) }}
{{ operand("x", x, device) }}
{{ operand("partials", partials, device) }}
{% set rows = tile // side %}

const TILE = {{ tile }}u;
// The group is a square of SIDE lanes down the tile by SIDE across it.
const SIDE = {{ side }}u;
var<workgroup> shares: array<array<Value, TILE + 1u>, SIDE>;

fn total_share(place: u32) -> Value {
    var total = shares[0][place];
    for (var lane = 1u; lane < SIDE; lane++) { total = add(total, shares[lane][place]); }
    return total;
}

fn put(entry: u32, row_tile: u32, column_tile: u32, place: u32, value: Value) {
    let i = row_tile * TILE + place;
    let slot = column_tile - u32(max(i32(row_tile - args.band_tiles), 0));
    if i < args.size { partials_store(partials_index(entry, i, slot), value); }
}

@compute @workgroup_size(SIDE * SIDE)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = group_id(id);
    let entry = group.z;
    let column_tile = args.first_tile + group.y;
    let row_tile = column_tile + group.x - args.tiles_above;
    if row_tile > (args.size - 1u) / TILE { return; }
    let row_lane = thread % SIDE;
    let column_lane = thread / SIDE;
    let shift = args.first_tile * TILE;
    {{ spread("i", rows, lanes if a.packs else 1, "row_tile * TILE", "row_lane", "SIDE", "args.size") }}
    {{ load_elements("x", "i", rows) }}
{% for r in range(rows) %}
    var sum{{ r }} = zero();
{% endfor %}

    // Nearly all tiles are whole and clear of the diagonal, and need no masks.
    let corner = vec2(row_tile, column_tile) * TILE;
    let far = corner + (TILE - 1u);
    let is_plain = all(far < vec2(args.size)) & a_is_plain(corner.x, far.x, corner.y - shift, far.y - shift);
{% for plain in [true, false] %}
{% set columns = columns if plain else 1 %}
    for (var step = select(TILE, 0u, is_plain == {{ plain | lower }}); step < TILE; step += SIDE * {{ columns }}u) {
        {{ spread("k", columns, 1, "column_tile * TILE + step", "column_lane", "SIDE", "args.size") }}
        {{ load_elements("x", "k", columns) }}
{% for c in range(columns) %}
        let j{{ c }} = k{{ c }} - shift;
        let j{{ c }}_inside = k{{ c }}_inside;
{% endfor %}
        {{ load_patch("a", a, lanes, "i", rows, "j", columns, plain) }}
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
