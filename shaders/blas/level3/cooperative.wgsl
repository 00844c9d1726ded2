{# The main loop on matrix units, for product.wgsl. Sums are f32; factors are f16, f32, or f32 split by split.wgsl.

   Each factor moves 16 aligned bytes at a time, and lies in workgroup memory as it does in storage. A subgroup's
   fragments are spread evenly over the tile. Rows past a factor's end give sums that are never written.
   A complex factor is split into two lines for each row, so that each element of C has four sums. #}
{% set size = units.fragment %}
{% set input = a.element %}
{% set lanes = 8 if input == "f16" else 4 %}
{% set down, across = part[0] * planes // size, part[1] * planes // size %}
alias Sum = coop_mat{{ size }}x{{ size }}<f32, C>;
alias a_Fragment = coop_mat{{ size }}x{{ size }}<{{ input }}, A>;
alias b_Fragment = coop_mat{{ size }}x{{ size }}<{{ input }}, B>;
alias Slot = {{ input if units.slot == 1 else "vec4<" ~ input ~ ">" }};

const PACK = {{ lanes }}u;
const SLOT = {{ units.slot }}u;
// Stored columns to each unit of depth.
const HALVES = {{ 2 if splits else 1 }}u;
const PLANES = {{ planes }}u;
const SLAB_PITCH = {{ slab_pitch }}u;

{% include "level3/step.wgsl" %}

const STAGED = {{ stages }}u * (a_STAGE + b_STAGE);
const SLAB = SLAB_PITCH * SLAB_N * PLANES;
{% set slab_sums = "staged" if slab_reuses_stages else "slab_sums" %}
{% if slab_reuses_stages %}
var<workgroup> staged: array<f32, max(STAGED, SLAB)>;
{% else %}
var<workgroup> staged: array<Slot, STAGED>;
var<workgroup> slab_sums: array<f32, SLAB>;
{% endif %}
{% for j in range(across) %}
{% for i in range(down) %}var<private> sum{{ i }}_{{ j }}: Sum; {% endfor +%}
{% endfor %}

{% for f in factors %}
{% set x = f.name %}
const {{ x }}_STAGE = {{ f.stage.len }}u * PACK / SLOT;
const {{ x }}_PITCH = {{ f.stage.pitch }}u * PACK / SLOT;
const {{ x }}_FIRST = {{ "0u" if loop.first else stages ~ "u * a_STAGE" }};
{% if splits %}
// What undoes the scaling of each line of the tile, and conjugates it.
var<workgroup> {{ x }}_unscalings: array<f32, {{ f.tile * planes }}>;
{% endif %}
// The first row of the tile in this subgroup's first fragment.
var<private> {{ x }}_place: u32;
{% for n in range(f.moves) %}
var<private> {{ x }}_cursor{{ n }}: u32;
{% endfor %}

// The pack within its line, and the line, that this invocation moves in its nth turn.
fn {{ x }}_turn(n: u32) -> vec2<u32> {
{% set run = f.tile * planes if splits else f.stage.pitch - 1 %}
    let first = invocation{% if f.stage.packs < invocations %} % {{ f.stage.packs }}u{% endif %};
    let moved = n * INVOCATIONS;
{% if run == 4 and f.stage.packs >= 32 and invocations >= 32 %}
    // Eight neighbours store at once, and two lines of four packs miss each other's banks if they are four lines apart.
    let line = first / 32u * 8u + first / 4u % 2u * 4u + first / 8u % 4u;
{% else %}
    let line = first / {{ run }}u;
{% endif %}
    return vec2(first % {{ run }}u + moved % {{ run }}u, line + moved / {{ run }}u){{ ".yx" if splits }};
}

// The index of that pack in the step at depth k, or of the nearest one within the factor.
fn {{ x }}_cursor(n: u32, k: u32) -> u32 {
    let turn = {{ x }}_turn(n);
    let last = args.{{ f.extent }} * PLANES - 1u;
{% if splits %}
    // Each element of this operand's view is a whole pack.
    let pack = min(k * HALVES / PACK + turn.x, args.k * HALVES / PACK - 1u);
    return {{ x }}_index(tile.entry, min(tile.{{ x }}_row * PLANES + turn.y, last), pack) / PACK;
{% elif f.along_k %}
    return {{ x }}_index(tile.entry, min(tile.{{ x }}_row + turn.y, last), min(k + turn.x * PACK, args.k - 1u)) / PACK;
{% else %}
    return {{ x }}_index(tile.entry, min(tile.{{ x }}_row + turn.x * PACK, last), min(k + turn.y, args.k - 1u)) / PACK;
{% endif %}
}

fn {{ x }}_advanced(cursor: u32, depth: u32) -> u32 {
{% if splits %}
    return cursor + depth * HALVES / PACK * (args.{{ x }}_column_stride / PACK);
{% elif f.along_k %}
    return cursor + depth / PACK;
{% else %}
    return cursor + depth * u32(i32(args.{{ x }}_column_stride) >> countTrailingZeros(PACK));
{% endif %}
}

fn {{ x }}_read(cursor: u32) -> vec4<u32> {
    return loaded_pack({{ x }}_packs[cursor]);
}

fn {{ x }}_read_edge(n: u32, k: u32) -> vec4<u32> {
    let bits = {{ x }}_read({{ x }}_cursor(n, k));
    let left = (tile.k_end - k) * HALVES;
{% if f.along_k %}
    return leading(bits, left - min({{ x }}_turn(n).x * PACK, left));
{% else %}
    return select(vec4(0u), bits, {{ x }}_turn(n).y < left);
{% endif %}
}

fn {{ x }}_stash(n: u32, stage: u32, bits: vec4<u32>) {
    let first = {{ x }}_FIRST + stage * {{ x }}_STAGE
        + {{ x }}_turn(n).y * {{ x }}_PITCH + {{ x }}_turn(n).x * (PACK / SLOT);
{% for words in (["xy", "zw"] if input == "f16" else ["xyzw"]) %}
{% set before = loop.index0 * 4 %}
    let {{ words }} = bitcast<vec4<{{ input }}>>(bits.{{ words }});
{% for lane in range(4 // units.slot) %}
    staged[first + {{ (before + lane) // units.slot }}u] = {{ words }}{{ "[" ~ lane ~ "]" if units.slot == 1 }};
{% endfor %}
{% endfor %}
}

// This subgroup's nth fragment, from a stored column on.
fn {{ x }}_fragment(stage: u32, n: u32, column: u32) -> {{ x }}_Fragment {
    let row = {{ x }}_place + n * {{ f.parts * size }}u;
{% set line, along = ["row", "column"] if f.along_k else ["column", "row"] %}
    let place = {{ line }} * {{ x }}_PITCH + {{ along }} / SLOT;
{% set load = "coopLoadT" if f.along_k == (x == "a") else "coopLoad" %}
    return {{ load }}<{{ x }}_Fragment>(&staged[{{ x }}_FIRST + stage * {{ x }}_STAGE + place], {{ x }}_PITCH);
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
{% for f in factors %}
{% for n in range(f.moves) %}
    {{ f.name }}_cursor{{ n }} = {{ f.name }}_cursor({{ n }}u, tile.k_begin);
{% endfor %}
{% if splits %}
{% set x = f.name %}
    for (var line = invocation; line < {{ f.tile * planes }}u; line += INVOCATIONS) {
        let first = args.guard_offset / 4u + args.{{ x }}_largest + tile.entry * args.{{ x }}_largest_stride;
        let scale = unscaling(guard[first + min(tile.{{ x }}_row * PLANES + line, args.{{ f.extent }} * PLANES - 1u)]);
        {{ x }}_unscalings[line] = select(scale, -scale, ((line % PLANES) & args.{{ x }}_conjugated) != 0u);
    }
{% endif %}
{% endfor %}
}

{% set halves = range(2 if splits else 1) %}
{% for f in factors if lags %}
{% for n in range(f.part * planes // size) %}
{% for half in halves %}var<private> {{ f.name }}_held{{ n }}_{{ half }}: {{ f.name }}_Fragment; {% endfor +%}
{% endfor %}
{% endfor %}

fn multiply_at(stage: u32, k: u32) {
    let column = k + k / {{ split_run }}u * {{ split_run }}u * (HALVES - 1u);
{% for f in factors %}
{% for n in range(f.part * planes // size) %}
{% for half in halves %}
{% set fragment = f.name ~ "_fragment(stage, " ~ n ~ "u, column + " ~ half * split_run ~ "u)" %}
{% if lags %}
    let {{ f.name }}{{ n }}_{{ half }} = {{ f.name }}_held{{ n }}_{{ half }};
    {{ f.name }}_held{{ n }}_{{ half }} = {{ fragment }};
{% else %}
    let {{ f.name }}{{ n }}_{{ half }} = {{ fragment }};
{% endif %}
{% endfor %}
{% endfor %}
{% endfor %}
{% for j in range(across) %}
{% for i in range(down) %}
{% if splits %}
    sum{{ i }}_{{ j }} += split_product(a{{ i }}_0, a{{ i }}_1, b{{ j }}_0, b{{ j }}_1);
{% else %}
    sum{{ i }}_{{ j }} = coopMultiplyAdd(a{{ i }}_0, b{{ j }}_0, sum{{ i }}_{{ j }});
{% endif %}
{% endfor %}
{% endfor %}
}

{% if splits %}
// Matrix units truncate their sums, so each product starts from zero, small terms first, and is added outside them.
fn split_product(a_high: a_Fragment, a_low: a_Fragment, b_high: b_Fragment, b_low: b_Fragment) -> Sum {
    return coopMultiplyAdd(a_high, b_high, coopMultiplyAdd(a_high, b_low, coopMultiplyAdd(a_low, b_high, Sum())));
}
{% endif %}

fn deposit(slab: u32) {
{% set fragments = slab[0] * planes // parts[0] // size %}
{% set slabs_down = tile[0] // slab[0] %}
    let first = b_place * SLAB_PITCH + a_place;
    switch slab {
{% for slab_index in range(slabs_down * across) %}
        {{ "default" if loop.last else "case " ~ slab_index ~ "u" }} {
{% for n in range(fragments) %}
{% set i, j = slab_index % slabs_down * fragments + n, slab_index // slabs_down %}
            coopStore(sum{{ i }}_{{ j }}, &{{ slab_sums }}[first + {{ n * parts[0] * size }}u], SLAB_PITCH);
{% endfor %}
        }
{% endfor %}
    }
}

fn slab_at(place: u32, lane: u32, i: u32, j: u32) -> Value {
    let first = (place / SLAB_M * SLAB_PITCH + place % SLAB_M + lane) * PLANES;
{% if splits %}
{% for p in range(planes) %}
{% for q in range(planes) %}
    let scale{{ p }}{{ q }} = a_unscalings[(i % TILE_M + lane) * PLANES + {{ p }}u]
        * b_unscalings[j % TILE_N * PLANES + {{ q }}u];
    let sum{{ p }}{{ q }} = {{ slab_sums }}[first + {{ p }}u + {{ q }}u * SLAB_PITCH] * scale{{ p }}{{ q }};
{% endfor %}
{% endfor %}
    return {{ "Value(sum00 - sum11, sum01 + sum10)" if planes == 2 else "sum00" }};
{% else %}
    return {{ slab_sums }}[first];
{% endif %}
}
