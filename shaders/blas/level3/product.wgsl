{# C = alpha A Bᵀ + beta C, one tile of C to a workgroup. A is m by k and B is n by k, so one text serves both factors.

   The main loop's file defines how operands move and multiply:
     start(subgroup)             finds this invocation's part of the tile
     fetch(k, is_edge)           reads the step at depth k into registers; at the edge, zeros from tile.k_end on
     stash(stage)                moves those registers to workgroup memory
     multiply(stage)             adds the product of a stashed step to the sums
     deposit(slab), slab_at(..)  pass one slab of the sums through workgroup memory, so that C is written in order #}
{% if units %}
enable wgpu_cooperative_matrix;
diagnostic(off, derivative_uniformity);
{% endif %}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{{ operand("a", a, device) }}
{{ operand("b", b, device) }}
{% include "level3/epilogue.wgsl" %}

const INVOCATIONS = {{ invocations }}u;
const TILE_M = {{ tile[0] }}u;
const TILE_N = {{ tile[1] }}u;
const TILE_K = {{ tile[2] }}u;
const SLAB_M = {{ slab[0] }}u;
const SLAB_N = {{ slab[1] }}u;

// Tiles run down bands of this many rows of them, so that those in flight share operands in the cache.
const BAND = 8u;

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
    let down = (args.m + TILE_M - 1u) / TILE_M;
    let across = (args.n + TILE_N - 1u) / TILE_N;
    var order = group.x;
{% if triangular %}
    // The deepest tiles go first, so that the last to start are quick.
    if min(i32(args.a_last_diagonal_used), i32(args.b_last_diagonal_used)) < i32(args.k) - 1 {
        order = down * across - 1u - order;
    }
{% endif %}
    let band = order / (BAND * across) * BAND;
    let place = order - band * across;
    let height = min(BAND, down - band);
    tile.a_row = (band + place % height) * TILE_M;
    tile.b_row = place / height * TILE_N;
    tile.entry = group.z;
    tile.c_entry = group.z * args.slices + group.y;

    var begin = i32(group.y * args.slice_depth);
    var end = min(begin + i32(args.slice_depth), i32(args.k));
{% if triangular %}
    // Skips the steps in which a triangular factor has only zeros.
    const GRAIN = {{ grain }};
{% for f in factors %}
    begin = max(begin, (i32(tile.{{ f.name }}_row) + i32(args.{{ f.name }}_first_diagonal_used)) & -GRAIN);
    end = min(end, (i32(tile.{{ f.name }}_row) + {{ f.tile }} + i32(args.{{ f.name }}_last_diagonal_used) + GRAIN - 1) & -GRAIN);
{% endfor %}
    begin = min(begin, i32(args.k));
{% endif %}
    tile.k_begin = u32(begin);
    tile.k_end = u32(max(begin, end));
}

{% include "level3/cooperative.wgsl" if units else "level3/fma.wgsl" %}

fn accumulate() {
{% if stages == 0 %}
    for (var k = tile.k_begin; k < tile.k_end; k++) {
        multiply_at(k);
    }
{% else %}
    if tile.k_begin == tile.k_end {
        return;
    }
    // The one step that may be short goes first, so that the loop checks no depth.
    let whole_steps = (tile.k_end - tile.k_begin - 1u) / TILE_K;
    fetch(tile.k_begin + whole_steps * TILE_K, true);
{% if trial % 2 == 1 and stages == 2 %}
    stash(0u);
    if whole_steps > 0u {
        fetch(tile.k_begin, false);
    }
    for (var step = 0u; step <= whole_steps; step++) {
        workgroupBarrier();
        stash((step + 1u) % 2u);
{% if trial // 2 % 2 == 1 %}
        fetch(tile.k_begin + min(step + 1u, whole_steps - 1u) * TILE_K, false);
{% else %}
        if step + 1u < whole_steps {
            fetch(tile.k_begin + (step + 1u) * TILE_K, false);
        }
{% endif %}
        multiply(step % 2u);
    }
    workgroupBarrier();
{% elif trial // 2 % 2 == 1 and stages == 2 %}
    stash(0u);
    workgroupBarrier();
    for (var step = 0u; step <= whole_steps; step++) {
        fetch(tile.k_begin + min(step, whole_steps - 1u) * TILE_K, false);
        multiply(step % 2u);
        stash((step + 1u) % 2u);
        workgroupBarrier();
    }
{% else %}
    for (var step = 0u; step <= whole_steps; step++) {
        let stage = step % {{ stages }}u;
        stash(stage);
        workgroupBarrier();
        if step < whole_steps {
            fetch(tile.k_begin + step * TILE_K, false);
        }
        multiply(stage);
{% if stages == 1 %}
        workgroupBarrier();
{% endif %}
    }
{% if stages == 2 %}
    workgroupBarrier();
{% endif %}
{% endif %}
{% endif %}
}

// Every old value is read before any is written, so that the reads overlap.
fn write_slab(first_row: u32, first_column: u32) {
{% set count = slab[0] * slab[1] // invocations %}
{% for n in range(count) %}
    let i{{ n }} = first_row + invocation % SLAB_M + {{ n * invocations % slab[0] }}u;
    let j{{ n }} = first_column + invocation / SLAB_M + {{ n * invocations // slab[0] }}u;
    let old{{ n }} = old_value(tile.c_entry, i{{ n }}, j{{ n }});
{% endfor %}
{% for n in range(count) %}
    finish(tile.c_entry, i{{ n }}, j{{ n }}, slab_at(invocation + {{ n * invocations }}u, i{{ n }}, j{{ n }}), old{{ n }});
{% endfor %}
}

@compute @workgroup_size(INVOCATIONS)
fn main(
    @builtin(workgroup_id) id: vec3<u32>,
    @builtin(local_invocation_index) index: u32,
{% if units %}
    @builtin(subgroup_id) subgroup: u32,
{% endif %}
) {
{% if guarded %}
    // The guard has chosen between the split kernel and the FMA kernel, which are both dispatched.
    if verdict[args.verdict_offset / 4u] {{ "!=" if splits else "==" }} 0u {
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
    for (var slab = 0u; slab < (TILE_M / SLAB_M) * (TILE_N / SLAB_N); slab++) {
        deposit(slab);
        workgroupBarrier();
        write_slab(tile.a_row + slab % (TILE_M / SLAB_M) * SLAB_M, tile.b_row + slab / (TILE_M / SLAB_M) * SLAB_N);
        workgroupBarrier();
    }
}
