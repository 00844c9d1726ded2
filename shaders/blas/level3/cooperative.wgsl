{# The main loop on matrix units, for product.wgsl. Sums are f32; factors are f16, f32, or f32 split by split.wgsl.

   Each factor moves 16 aligned bytes at a time, and lies in workgroup memory as it does in storage. A subgroup's
   fragments are spread evenly over the tile. Rows past a factor's end give sums that are never written. #}
{% set size = units.fragment %}
{% set input = a.element %}
{% set lanes = 8 if input == "f16" else 4 %}
{% set down, across = part[0] // size, part[1] // size %}
alias Sum = coop_mat{{ size }}x{{ size }}<f32, C>;
alias a_Fragment = coop_mat{{ size }}x{{ size }}<{{ input }}, A>;
alias b_Fragment = coop_mat{{ size }}x{{ size }}<{{ input }}, B>;

const PACK = {{ lanes }}u;
const SLOT = {{ units.slot }}u;
// Stored columns to each unit of depth.
const HALVES = {{ 2 if splits else 1 }}u;

{% set paired = trial // 4 % 2 == 1 %}
var<workgroup> slab_sums: array<f32, SLAB_M * SLAB_N>;
{% for j in range(across) %}
{% for i in range(down) %}var<private> sum{{ i }}_{{ j }}: Sum; {% endfor +%}
{% endfor %}

{% for f in factors %}
{% if paired %}
var<workgroup> {{ f.name }}_staged: array<mat2x4<f16>, {{ stages * f.stage.len }}u>;
{% else %}
var<workgroup> {{ f.name }}_staged: array<{{ input if units.slot == 1 else "vec4<" ~ input ~ ">" }}, {{ stages * f.stage.len }}u * PACK / SLOT>;
{% endif %}
// The first row of the tile in this subgroup's first fragment.
var<private> {{ f.name }}_place: u32;
{% for n in range(f.stage.moves) %}
var<private> {{ f.name }}_fetched{{ n }}: vec4<u32>;
{% endfor %}

// The pack within its line, and the line, that this invocation moves in its nth turn.
fn {{ f.name }}_turn(n: u32) -> vec2<u32> {
{% set run = f.stage.pitch - 1 %}
    let first = invocation{% if f.stage.packs < invocations %} % {{ f.stage.packs }}u{% endif %};
    return vec2(first % {{ run }}u + n * INVOCATIONS % {{ run }}u, first / {{ run }}u + n * INVOCATIONS / {{ run }}u);
}

fn {{ f.name }}_fetch(n: u32, k: u32, is_edge: bool) -> vec4<u32> {
    let turn = {{ f.name }}_turn(n);
    let last = args.{{ f.extent }} - 1u;
    let left = (tile.k_end - k) * HALVES;
{% if f.along_k %}
    let row = min(tile.{{ f.name }}_row + turn.y, last);
    let ahead = turn.x * PACK;
    let first = {{ f.name }}_index(tile.entry, row, 0u) / PACK + k * HALVES / PACK;
    if is_edge {
        return leading({{ f.name }}_packs[first + min(ahead, left - 1u) / PACK], left - min(ahead, left));
    }
    return {{ f.name }}_packs[first + turn.x];
{% else %}
    let row = min(tile.{{ f.name }}_row + turn.x * PACK, last / PACK * PACK);
    let depth = k * u32(i32(args.{{ f.name }}_column_stride) >> countTrailingZeros(PACK));
    if is_edge {
        let bits = {{ f.name }}_packs[{{ f.name }}_index(tile.entry, row, min(turn.y, left - 1u)) / PACK + depth];
        return select(vec4(0u), bits, turn.y < left);
    }
    return {{ f.name }}_packs[{{ f.name }}_index(tile.entry, row, turn.y) / PACK + depth];
{% endif %}
}

fn {{ f.name }}_stash(n: u32, stage: u32, bits: vec4<u32>) {
    let turn = {{ f.name }}_turn(n);
    let pack = stage * {{ f.stage.len }}u + turn.y * {{ f.stage.pitch }}u + turn.x;
{% if paired %}
    {{ f.name }}_staged[pack] = mat2x4(bitcast<vec4<f16>>(bits.xy), bitcast<vec4<f16>>(bits.zw));
{% else %}
{% for half in (["xy", "zw"] if input == "f16" else ["xyzw"]) %}
{% set first = loop.index0 * 4 %}
    let {{ half }} = bitcast<vec4<{{ input }}>>(bits.{{ half }});
{% for lane in range(4 // units.slot) %}
    {{ f.name }}_staged[pack * (PACK / SLOT) + {{ (first + lane) // units.slot }}u] = {{ half }}{{ "[" ~ lane ~ "]" if units.slot == 1 }};
{% endfor %}
{% endfor %}
{% endif %}
}

// This subgroup's nth fragment, from a stored column on.
fn {{ f.name }}_fragment(stage: u32, n: u32, column: u32) -> {{ f.name }}_Fragment {
    const PITCH = {{ f.stage.pitch }}u * PACK / SLOT;
    let row = {{ f.name }}_place + n * {{ f.parts * size }}u;
    let place = {{ "row * PITCH + column / SLOT" if f.along_k else "column * PITCH + row / SLOT" }};
{% set load = "coopLoadT" if f.along_k == (f.name == "a") else "coopLoad" %}
{% if paired %}
    let pack = {{ "row * (PITCH / 2u) + column / PACK" if f.along_k else "column * (PITCH / 2u) + row / PACK" }};
    return {{ load }}<{{ f.name }}_Fragment>(&{{ f.name }}_staged[stage * {{ f.stage.len }}u + pack][0], PITCH);
{% else %}
    return {{ load }}<{{ f.name }}_Fragment>(&{{ f.name }}_staged[stage * ({{ f.stage.len }}u * PACK / SLOT) + place], PITCH);
{% endif %}
}
{% endfor %}

// The first `count` elements of a pack, then zeros.
fn leading(bits: vec4<u32>, count: u32) -> vec4<u32> {
{% if input == "f16" %}
    let low = select(vec4(0u), vec4(0xffffu), vec4(0u, 2u, 4u, 6u) < vec4(count));
    return bits & select(low, vec4(0xffffffffu), vec4(1u, 3u, 5u, 7u) < vec4(count));
{% else %}
    return select(vec4(0u), bits, vec4(0u, 1u, 2u, 3u) < vec4(count));
{% endif %}
}

// Where subgroups are smaller than the kernel allows for, the spare ones repeat the work of the first.
fn start(subgroup: u32) {
    a_place = subgroup % {{ parts[0] }}u * {{ size }}u;
    b_place = subgroup / {{ parts[0] }}u % {{ parts[1] }}u * {{ size }}u;
}

fn fetch(k: u32, is_edge: bool) {
{% for f in factors %}
{% for n in range(f.stage.moves) %}
    {{ f.name }}_fetched{{ n }} = {{ f.name }}_fetch({{ n }}u, k, is_edge);
{% endfor %}
{% endfor %}
}

fn stash(stage: u32) {
{% for f in factors %}
    if {{ "invocation < " ~ f.stage.packs ~ "u" if f.stage.packs < invocations else "true" }} {
{% for n in range(f.stage.moves) %}
        {{ f.name }}_stash({{ n }}u, stage, {{ f.name }}_fetched{{ n }});
{% endfor %}
    }
{% endfor %}
}

fn multiply(stage: u32) {
{% for k in range(0, tile[2], size) %}
    {
{% if splits %}
{% set high = k // split_run * split_run + k %}
{% for i in range(down) %}
        let a_high{{ i }} = a_fragment(stage, {{ i }}u, {{ high }}u);
        let a_low{{ i }} = a_fragment(stage, {{ i }}u, {{ high + split_run }}u);
{% endfor %}
{% for j in range(across) %}
        let b_high{{ j }} = b_fragment(stage, {{ j }}u, {{ high }}u);
        let b_low{{ j }} = b_fragment(stage, {{ j }}u, {{ high + split_run }}u);
{% for i in range(down) %}
        sum{{ i }}_{{ j }} += split_product(a_high{{ i }}, a_low{{ i }}, b_high{{ j }}, b_low{{ j }});
{% endfor %}
{% endfor %}
{% else %}
{% for i in range(down) %}
        let a{{ i }} = a_fragment(stage, {{ i }}u, {{ k }}u);
{% endfor %}
{% for j in range(across) %}
        let b{{ j }} = b_fragment(stage, {{ j }}u, {{ k }}u);
{% for i in range(down) %}
        sum{{ i }}_{{ j }} = coopMultiplyAdd(a{{ i }}, b{{ j }}, sum{{ i }}_{{ j }});
{% endfor %}
{% endfor %}
{% endif %}
    }
{% endfor %}
}

{% if splits %}
// Matrix units truncate their sums, so each product starts from zero, small terms first, and is added outside them.
fn split_product(a_high: a_Fragment, a_low: a_Fragment, b_high: b_Fragment, b_low: b_Fragment) -> Sum {
    return coopMultiplyAdd(a_high, b_high, coopMultiplyAdd(a_high, b_low, coopMultiplyAdd(a_low, b_high, Sum())));
}

{% include "level3/scaling.wgsl" %}
{% endif %}

fn deposit(slab: u32) {
{% set fragments = slab[0] // parts[0] // size %}
{% set slabs_down = tile[0] // slab[0] %}
    let first = b_place * SLAB_M + a_place;
    switch slab {
{% for slab_index in range(slabs_down * across) %}
        {{ "default" if loop.last else "case " ~ slab_index ~ "u" }} {
{% for n in range(fragments) %}
            coopStore(sum{{ slab_index % slabs_down * fragments + n }}_{{ slab_index // slabs_down }}, &slab_sums[first + {{ n * parts[0] * size }}u], SLAB_M);
{% endfor %}
        }
{% endfor %}
    }
}

fn slab_at(place: u32, i: u32, j: u32) -> Value {
{% if splits %}
    let a_bits = a_largest[args.a_largest_offset / 4u + tile.entry * args.a_largest_stride + min(i, args.m - 1u)];
    let b_bits = b_largest[args.b_largest_offset / 4u + tile.entry * args.b_largest_stride + min(j, args.n - 1u)];
    return slab_sums[place] * (unscaling(a_bits) * unscaling(b_bits));
{% else %}
    return slab_sums[place];
{% endif %}
}
