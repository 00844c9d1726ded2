{# The main loop of ordinary multiply-adds, for product.wgsl.

   Both factors move in packs: LANES neighbouring rows at one depth, as 16 bytes. An invocation's packs are spread
   evenly over the tile, so that neighbouring invocations read neighbouring packs. Rows past a factor's end repeat
   its last row, and give sums that are never written. #}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% set lanes = range(type.lanes) %}
{% set a_packs, b_packs = range(part[0] // type.lanes), range(part[1] // type.lanes) %}
var<workgroup> staged: array<vec4<u32>, {{ workgroup_bytes // 16 }}>;
var<private> a_place: u32;
var<private> b_place: u32;
{% for j in range(part[1]) %}
{% for i in range(part[0]) %}var<private> sum{{ i }}_{{ j }}: Value; {% endfor +%}
{% endfor %}

fn pack_bits(values: Pack) -> vec4<u32> {
    return {{ type.pack("values") }};
}

fn pack_values(bits: vec4<u32>) -> Pack {
    return array({% for lane in lanes %}{{ type.lane("bits", lane) }}, {% endfor %});
}

// Neighbours in pairs share their rows, and in fours their columns, which halves the reads of workgroup memory.
fn start() {
{% set pair, run = [parts[1], 2] | min, [parts[0], 8] | min %}
    let block = invocation / {{ pair * run }}u;
    a_place = invocation / {{ pair }}u % {{ run }}u + block / {{ parts[1] // pair }}u * {{ run }}u;
    b_place = {% if parts[1] == 1 %}0u{% else %}invocation % {{ pair }}u + block % {{ parts[1] // pair }}u * {{ pair }}u{% endif %};
}

{% for f in factors %}
{% import "elements/" ~ f.form.element ~ ".wgsl" as stored %}
fn {{ f.name }}_stored(index: u32) -> Value {
    return {{ stored.load(f.name, false, device) }};
}

// A pack of the tile at depth k + ahead, not yet conjugated, so that nothing waits for it here.
fn {{ f.name }}_read(pack: u32, k: u32, ahead: u32) -> vec4<u32> {
    let row = tile.{{ f.name }}_row + pack * LANES;
    let last = args.{{ f.extent }} - 1u;
    let depth = k * args.{{ f.name }}_column_stride;
{% if f.form.packs %}
    let index = {{ f.name }}_index(tile.entry, min(row, last / LANES * LANES), ahead);
    return {{ f.name }}_packs[index / LANES + u32(i32(depth) >> countTrailingZeros(LANES))];
{% else %}
    return pack_bits(array(
{% for lane in lanes %}
        {{ f.name }}_stored({{ f.name }}_index(tile.entry, min(row + {{ lane }}u, last), ahead) + depth),
{% endfor %}
    ));
{% endif %}
}

fn {{ f.name }}_seen_pack(bits: vec4<u32>) -> vec4<u32> {
    let values = pack_values(bits);
    return pack_bits(array({% for lane in lanes %}{{ f.name }}_seen(values[{{ lane }}]), {% endfor %}));
}
{% endfor %}

{% macro outer_product(rows, columns, lanes, trial) %}
{% for j in range(columns) %}
{% for i in (range(rows) | reverse if j % 2 == 1 and trial // 4 % 2 == 1 else range(rows)) %}
        sum{{ i }}_{{ j }} = mul_add(a{{ i // lanes }}[{{ i % lanes }}], b{{ j // lanes }}[{{ j % lanes }}], sum{{ i }}_{{ j }});
{% endfor %}
{% endfor %}
{% endmacro %}

{% if stages == 0 %}
fn multiply_at(k: u32) {
{% for f in factors %}
{% for n in range(f.part // type.lanes) %}
    let {{ f.name }}{{ n }} = pack_values({{ f.name }}_seen_pack({{ f.name }}_read({{ f.name }}_place + {{ n * f.parts }}u, k, 0u)));
{% endfor %}
{% endfor %}
{{ outer_product(part[0], part[1], type.lanes, trial) }}
}
{% else %}
{% for f in factors %}
{% for n in range(f.stage.moves) %}
var<private> {{ f.name }}_fetched{{ n }}: vec4<u32>;
{% endfor %}

// The pack and the depth that this invocation moves in its nth turn: neighbours follow the order of memory.
fn {{ f.name }}_turn(n: u32) -> vec2<u32> {
{% set run = tile[2] if f.along_k else f.stage.packs // tile[2] %}
    let first = invocation{% if f.stage.packs < invocations %} % {{ f.stage.packs }}u{% endif %};
    let place = vec2(first % {{ run }}u + n * INVOCATIONS % {{ run }}u, first / {{ run }}u + n * INVOCATIONS / {{ run }}u);
    return place{{ ".yx" if f.along_k }};
}

fn {{ f.name }}_fetch(n: u32, k: u32, is_edge: bool) -> vec4<u32> {
    let turn = {{ f.name }}_turn(n);
    if is_edge {
        let left = tile.k_end - k;
        return select(vec4(0u), {{ f.name }}_read(turn.x, k, min(turn.y, left - 1u)), turn.y < left);
    }
    return {{ f.name }}_read(turn.x, k, turn.y);
}
{% endfor %}

fn fetch(k: u32, is_edge: bool) {
{% for f in factors %}
{% for n in range(f.stage.moves) %}
    {{ f.name }}_fetched{{ n }} = {{ f.name }}_fetch({{ n }}u, k, is_edge);
{% endfor %}
{% endfor %}
}

const STAGE = {{ factors[0].stage.len + factors[1].stage.len }}u;
const a_start = 0u;
const b_start = {{ factors[0].stage.len }}u;

fn stash(stage: u32) {
{% for f in factors %}
    if {{ "invocation < " ~ f.stage.packs ~ "u" if f.stage.packs < invocations else "true" }} {
{% for n in range(f.stage.moves) %}
        let turn{{ n }} = {{ f.name }}_turn({{ n }}u);
        staged[stage * STAGE + {{ f.name }}_start + turn{{ n }}.y * {{ f.stage.pitch }}u + turn{{ n }}.x] = {{ f.name }}_seen_pack({{ f.name }}_fetched{{ n }});
{% endfor %}
    }
{% endfor %}
}

fn multiply(stage: u32) {
    let a_first = stage * STAGE + a_start + a_place;
    let b_first = stage * STAGE + b_start + b_place;
{% set unrolled = [tile[2], 2 if trial // 8 % 2 == 1 else 4 if trial // 16 % 2 == 1 else 64] | min %}
    for (var k = 0u; k < TILE_K; k += {{ unrolled }}u) {
{% for k in range(unrolled) %}
    {
{% for f in factors %}
{% for n in range(f.part // type.lanes) %}
        let {{ f.name }}{{ n }} = pack_values(staged[{{ f.name }}_first + k * {{ f.stage.pitch }}u + {{ k * f.stage.pitch + n * f.parts }}u]);
{% endfor %}
{% endfor %}
{{ outer_product(part[0], part[1], type.lanes, trial) }}
    }
{% endfor %}
    }
}
{% endif %}

fn deposit(slab: u32) {
{% set packs = slab[0] // parts[0] // type.lanes %}
{% set down = tile[0] // slab[0] %}
    let first = b_place * SLAB_M + a_place;
    switch slab {
{% for slab_index in range(down * (b_packs | length)) %}
        {{ "default" if loop.last else "case " ~ slab_index ~ "u" }} {
{% for lane in lanes %}
{% for n in range(packs) %}
{% set i, j = (slab_index % down * packs + n) * type.lanes, slab_index // down * type.lanes + lane %}
            staged[first + {{ lane * slab[0] // type.lanes + n * parts[0] }}u] = pack_bits(array({% for row in lanes %}sum{{ i + row }}_{{ j }}, {% endfor %}));
{% endfor %}
{% endfor %}
        }
{% endfor %}
    }
}

fn slab_at(place: u32, i: u32, j: u32) -> Value {
{% set words = 4 // type.lanes %}
    let bits = array({% for word in range(words) %}staged[place / LANES][place % LANES * {{ words }}u + {{ word }}u], {% endfor %});
    return {{ type.lane("bits", 0) }};
}
