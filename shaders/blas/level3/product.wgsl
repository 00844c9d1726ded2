{# C = alpha A Bᵀ + beta C, one tile of C to a workgroup. A is m by k and B is n by k, so the factors are alike.

   The main loop's file defines how operands move and multiply (with no stages: start, multiply_next and write_tile):
     start(subgroup)             finds this invocation's part of the tile, and sets its cursors at tile.k_begin
     fetch_edge(k) -> Step       reads the step at depth k, with zeros from tile.k_end on
     fetch(advance) -> Step      reads the step at the cursors, and moves them that much deeper
     stash(step, stage)          moves a step from registers to workgroup memory
     multiply_at(stage, k)       loads one depth of a stashed step, and adds its products to the sums; in a kernel
                                 that `lags`, the products of the depth before, so that none waits for its load
     deposit(slab), slab_at(..)  pass one slab of the sums through workgroup memory, so that C is written in order #}
{% if units %}
enable wgpu_cooperative_matrix;
diagnostic(off, derivative_uniformity);
{% endif %}
{% include "common.wgsl" %}
{% from "operand.wgsl" import addressing, operand %}
{{ addressing("a", a) if units else operand("a", a, device) }}
{{ addressing("b", b) if units else operand("b", b, device) }}
{% if guarded %}
{% include "level3/guard.wgsl" %}
{% endif %}
{% from "level3/epilogue.wgsl" import epilogue, finish %}
{{ epilogue(c, alpha, beta, device) }}

const INVOCATIONS = {{ invocations }}u;
const TILE_M = {{ tile[0] }}u;
const TILE_N = {{ tile[1] }}u;
const TILE_K = {{ tile[2] }}u;
const SLAB_M = {{ slab[0] }}u;
const SLAB_N = {{ slab[1] }}u;

// Tiles run down bands of this many rows of them, so that those in flight share operands in the cache.
const BAND = 16u;

struct Tile {
    // Its first row of A and of B, which are its first row and column of C.
    a_row: u32,
    b_row: u32,
    entry: u32,
    // With k cut into slices, each slice of each batch entry writes its own entry of C.
    c_entry: u32,
    k_begin: u32,
    k_end: u32,
}

var<private> tile: Tile;
var<private> invocation: u32;

fn locate(group: vec3<u32>) {
    var down = (args.m + TILE_M - 1u) / TILE_M;
    var across = (args.n + TILE_N - 1u) / TILE_N;
    var order = group.x;
    var band_rows = BAND;
{% if triangular %}
    // The deepest tiles go first, so that the last to start are quick. Depth goes by row if A is the triangle.
    let a_reach = i32(args.a_last_diagonal_used);
    let b_reach = i32(args.b_last_diagonal_used);
    if a_reach != b_reach {
        order = down * across - 1u - order;
    }
    let b_is_full = (args.b_first_diagonal_used == 0u - args.n) & (b_reach >= a_reach);
    band_rows = select(4u * BAND, BAND / 4u, b_is_full);
{% endif %}
{% if folds %}
    // A triangle of tiles folds into a rectangle, so that no workgroup is idle.
    let side = down;
    let is_even = 1u - side % 2u;
    down = side + is_even;
    across = (side + 1u) / 2u;
{% endif %}
    let band = order / (band_rows * across) * band_rows;
    let place = order - band * across;
    let height = min(band_rows, down - band);
    var at = vec2(band + place % height, place / height);
{% if folds %}
    at = select(vec2(side - 1u, side - is_even) - at, at - vec2(is_even, 0u), at.x >= at.y + is_even);
    at = select(at, at.yx, args.c_first_diagonal == 0u);
{% endif %}
    tile.a_row = at.x * TILE_M;
    tile.b_row = at.y * TILE_N;
    tile.entry = group.z;
    tile.c_entry = group.z * args.slices + group.y;

    var begin = i32(group.y * args.slice_depth);
    var end = min(begin + i32(args.slice_depth), i32(args.k));
{% if triangular %}
    // Skips the steps in which a triangular factor has only zeros.
    const GRAIN = {{ grain }};
{% for f in factors %}
    begin = max(begin, (i32(tile.{{ f.name }}_row) + i32(args.{{ f.name }}_first_diagonal_used)) & -GRAIN);
    let {{ f.name }}_end = i32(tile.{{ f.name }}_row) + {{ f.tile }} + i32(args.{{ f.name }}_last_diagonal_used);
    end = min(end, ({{ f.name }}_end + GRAIN - 1) & -GRAIN);
{% endfor %}
    begin = min(begin, i32(args.k));
{% endif %}
    tile.k_begin = u32(begin);
    tile.k_end = u32(max(begin, end));
}

{% include "level3/cooperative.wgsl" if units else "level3/fma.wgsl" %}

{% if stages == 0 %}
// A CPU's driver saves and restores every sum in each turn of a loop, so a turn does several depths.
fn accumulate() {
    var k = tile.k_begin;
{% if tile[2] > 1 %}
    for (; k + TILE_K <= tile.k_end; k += TILE_K) {
{% for _ in range(tile[2]) %}
        multiply_next();
{% endfor %}
    }
{% endif %}
    for (; k < tile.k_end; k++) {
        multiply_next();
    }
}
{% else %}
fn multiply(stage: u32) {
{% set depth = units.fragment if units else 1 %}
{% if unrolls %}
{% for k in range(0, tile[2] // teams, depth) %}
    multiply_at(stage, {{ k }}u);
{% endfor %}
{% else %}
    for (var k = 0u; k < TILE_K / {{ teams }}u; k += {{ depth }}u) {
        multiply_at(stage, k);
    }
{% endif %}
}

// Time any change to this loop. With its test at the top, NVIDIA's compiler copies what was fetched in the middle of
// the products, and so waits for memory there; without the branch, it moves the reads down to their use.
fn accumulate() {
    if tile.k_begin == tile.k_end {
        return;
    }
    // The one step that may be short goes first, so that the loop checks no depth.
    let whole_steps = (tile.k_end - tile.k_begin - 1u) / TILE_K;
    var fetched = fetch_edge(tile.k_begin + whole_steps * TILE_K);
    var unfetched = whole_steps;
    for (var step = 0u; ; step++) {
        let stage = step % {{ stages }}u;
{% if stages == 1 %}
        workgroupBarrier();
{% endif %}
        stash(fetched, stage);
{% set fetches_first = stages == 1 and lags %}
{% if not fetches_first %}
        workgroupBarrier();
{% endif %}
        if unfetched > 0u {
            unfetched = max(unfetched, 1u) - 1u;
            fetched = fetch(select(0u, TILE_K, unfetched > 0u));
        }
{% if fetches_first %}
        workgroupBarrier();
{% endif %}
        multiply(stage);
        if step == whole_steps {
            break;
        }
    }
{% if lags %}
    // What was loaded last is still to be multiplied.
    multiply_at(0u, 0u);
{% endif %}
}

{% set width = c_lanes if c.packs else 1 %}
{% set turn = invocations * width %}
{% set at_once = [slab[0] * slab[1] // turn, 1] | max if unrolls else 1 %}
{# A large split kernel has no registers to spare: eight elements in flight here slow its main loop by a fifth. #}
{% set at_once = [at_once, 4] | min if splits and tile[0] * tile[1] >= 128 * 128 else at_once %}
fn write_sums(first_row: u32, first_column: u32, place: u32) {
    let i = first_row + place % SLAB_M;
    let j = first_column + place / SLAB_M;
    let index = c_index(tile.c_entry, i, j);
{% for n in range(at_once) %}
{% set down, across = n * turn % slab[0], n * turn // slab[0] %}
    let i{{ n }} = i + {{ down }}u;
    let j{{ n }} = j + {{ across }}u;
{% if c.bent %}
    let index{{ n }} = c_index(tile.c_entry, i{{ n }}, j{{ n }});
{% else %}
    let index{{ n }} = index + {{ down }}u * args.c_row_stride + {{ across }}u * args.c_column_stride;
{% endif %}
{% for lane in range(width) %}
    let sum{{ n }}_{{ lane }} = slab_at(place + {{ n * turn }}u, {{ lane }}u, i{{ n }}, j{{ n }});
{% endfor %}
{% endfor %}
{{ finish(c, device, at_once) }}
}

fn write_slab(first_row: u32, first_column: u32) {
    for (var place = invocation * {{ width }}u; place < SLAB_M * SLAB_N; place += {{ at_once * turn }}u) {
        write_sums(first_row, first_column, place);
    }
}

{% set slabs = tile[0] * tile[1] // (slab[0] * slab[1]) %}
{% set sectors = tile[0] * tile[1] // (2 * c_lanes * invocations) if slabs > 2 and unrolls and not c.bent else 0 %}
fn write_tile() {
{% if sectors > 0 %}
    // Reading one element of every 32 bytes brings the old tile into the cache, so that no slab waits for memory.
    const SECTOR = {{ 2 * c_lanes }}u;
{% for n in range(sectors) %}
    var touched{{ n }}: Value;
{% endfor %}
    if !is_zero(get_beta()) {
{% for n in range(sectors) %}
        let i{{ n }} = tile.a_row + (invocation + {{ n }}u * INVOCATIONS) * SECTOR % TILE_M;
        let j{{ n }} = tile.b_row + (invocation + {{ n }}u * INVOCATIONS) * SECTOR / TILE_M;
        touched{{ n }} =
            c_stored(select(0u, c_index(tile.c_entry, i{{ n }}, j{{ n }}), is_written(i{{ n }}, j{{ n }})));
{% endfor %}
    }
{% endif %}
    for (var slab = 0u; slab < {{ slabs }}u; slab++) {
        workgroupBarrier();
        deposit(slab);
        workgroupBarrier();
        write_slab(tile.a_row + slab % (TILE_M / SLAB_M) * SLAB_M, tile.b_row + slab / (TILE_M / SLAB_M) * SLAB_N);
    }
{% if sectors > 0 %}
    // There is always a slice, but a compiler cannot know that, and so keeps the reads.
    if args.slices == 0u {
{% for n in range(sectors) %}
        c_store({{ n }}u, touched{{ n }});
{% endfor %}
    }
{% endif %}
}
{% endif %}

@compute @workgroup_size(INVOCATIONS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin({{ "subgroup_invocation_id" if shuffles else "local_invocation_index" }}) index: u32,
{% if units %}
    @builtin(subgroup_id) subgroup: u32,
{% endif %}
) {
{% if guarded %}
    // The guard has chosen between the split kernel and the FMA kernel, which are both dispatched.
    if {{ "!" if splits }}is_accepted() {
        return;
    }
{% endif %}
    invocation = index;
    locate(group_id(id));
    if !touches(tile.a_row, tile.a_row + TILE_M - 1u, tile.b_row, tile.b_row + TILE_N - 1u) {
        return;
    }
    start({{ "subgroup" if units else "" }});
    accumulate();
    write_tile();
}
