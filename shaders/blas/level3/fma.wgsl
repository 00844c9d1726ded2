{# The main loop of ordinary multiply-adds, for product.wgsl.

   Both factors move in packs: LANES neighbouring rows at one depth. An invocation's packs are spread evenly over the
   tile, so that neighbouring invocations read neighbouring packs. Rows past a factor's end repeat its last row, and
   give sums that are never written. With no stages, each invocation reads its own packs (or its share of B's, if the
   kernel `shuffles`), and writes its own sums. #}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% set lanes = range(type.lanes) %}

const TEAM = INVOCATIONS / {{ teams }}u;

{% include "level3/slot.wgsl" %}

{% if stages > 0 %}
var<workgroup> staged: array<Slot, {{ workgroup_bytes // 16 }}>;
{% endif %}
{% for j in range(part[1]) %}
{% for i in range(part[0]) %}var<private> sum{{ i }}_{{ j }}: Value; {% endfor +%}
{% endfor %}

{% for f in factors %}
{% set x = f.name %}
// This invocation's first pack of the tile.
var<private> {{ x }}_place: u32;

// Where a pack is: one index among the packs in memory, or one for each element.
{% set cursor = "u32" if f.form.packs else "array<u32, LANES>" %}
{% for n in range(f.moves) %}
var<private> {{ x }}_cursor{{ n }}: {{ cursor }};
{% endfor %}

// The pack of the tile, and the depth within a step, that this invocation reads in its nth turn.
fn {{ x }}_turn(n: u32) -> vec2<u32> {
{% if x == "b" and shuffles %}
    return vec2(invocation + n * INVOCATIONS, 0u);
{% elif stages == 0 %}
    return vec2({{ x }}_place + n * {{ f.parts }}u, 0u);
{% else %}
{% set run = tile[2] if f.along_k else f.stage.packs // tile[2] %}
    // Neighbouring invocations follow the order of memory.
    let first = invocation{% if f.stage.packs < invocations %} % {{ f.stage.packs }}u{% endif %};
    let moved = n * INVOCATIONS;
    const RUN = {{ run }}u;
    return vec2(first % RUN + moved % RUN, first / RUN + moved / RUN){{ ".yx" if f.along_k }};
{% endif %}
}

fn {{ x }}_cursor(n: u32, step_k: u32) -> {{ cursor }} {
    let row = tile.{{ x }}_row + {{ x }}_turn(n).x * LANES;
    let k = min(step_k + {{ x }}_turn(n).y, args.k - 1u);
    let last = args.{{ f.extent }} - 1u;
{% if f.form.packs %}
    return {{ x }}_index(tile.entry, min(row, last / LANES * LANES), k) / LANES;
{% else %}
    return {{ cursor }}(
        {%+ for lane in lanes %}{{ x }}_index(tile.entry, min(row + {{ lane }}u, last), k), {% endfor +%}
    );
{% endif %}
}

fn {{ x }}_advanced(cursor: {{ cursor }}, depth: u32) -> {{ cursor }} {
{% if f.form.packs %}
    return cursor + depth * u32(i32(args.{{ x }}_column_stride) >> countTrailingZeros(LANES));
{% else %}
    return {{ cursor }}({% for lane in lanes %}cursor[{{ lane }}] + depth * args.{{ x }}_column_stride, {% endfor %});
{% endif %}
}

{% if f.form.packs %}
fn {{ x }}_read(cursor: {{ cursor }}) -> vec4<u32> {
    return loaded_pack({{ x }}_packs[cursor]);
}
{% elif f.form.element == element %}
fn {{ x }}_read(cursor: {{ cursor }}) -> vec4<u32> {
    return vec4({% for lane in lanes %}{{ type.words(x, "cursor[" ~ lane ~ "]") }}, {% endfor %});
}
{% else %}
fn {{ x }}_read(cursor: {{ cursor }}) -> vec4<u32> {
    let values = array<Value, LANES>({% for lane in lanes %}{{ x }}_load(cursor[{{ lane }}]), {% endfor %});
    return {{ type.pack("values") }};
}
{% endif %}

fn {{ x }}_values(bits: vec4<u32>) -> array<Value, LANES> {
    return array<Value, LANES>({% for lane in lanes %}{{ x }}_seen({{ type.lane("bits", lane) }}), {% endfor %});
}
{% endfor %}

// Neighbours in pairs share their rows, and in fours their columns, which halves the reads of workgroup memory.
fn start() {
{% set pair, run = [parts[1], 2] | min, [parts[0], 8] | min %}
{% set pairs = parts[1] // pair %}
    let member = invocation{% if teams > 1 %} % TEAM{% endif %};
    let block = member / {{ pair * run }}u;
    a_place = member / {{ pair }}u % {{ run }}u + block / {{ pairs }}u * {{ run }}u;
    b_place = {% if parts[1] == 1 %}0u{% else %}invocation % 2u + block % {{ pairs }}u * 2u{% endif %};
{% for f in factors %}
{% for n in range(f.moves) %}
    {{ f.name }}_cursor{{ n }} = {{ f.name }}_cursor({{ n }}u, tile.k_begin);
{% endfor %}
{% endfor %}
}

{# Going back and forth lets each product share an operand with the one before. #}
{% macro outer_product(part, lanes) %}
{% for j in range(part[1]) %}
{% for i in (range(part[0]) | reverse if j % 2 == 1 else range(part[0])) %}
{% set sum = "sum" ~ i ~ "_" ~ j %}
    {{ sum }} = mul_add(a{{ i // lanes }}[{{ i % lanes }}], b{{ j // lanes }}[{{ j % lanes }}], {{ sum }});
{% endfor %}
{% endfor %}
{% endmacro %}

{% if stages == 0 %}
fn multiply_next() {
{% for f in factors %}
{% set x = f.name %}
{% for n in range(f.moves) %}
    let {{ x }}{{ "_own" if x == "b" and shuffles }}{{ n }} = {{ x }}_values({{ x }}_read({{ x }}_cursor{{ n }}));
    {{ x }}_cursor{{ n }} = {{ x }}_advanced({{ x }}_cursor{{ n }}, 1u);
{% endfor %}
{% endfor %}
{% for n in range(part[1] // type.lanes if shuffles else 0) %}
    let b{{ n }} = shuffled(b_own{{ n // invocations }}, {{ n % invocations }}u);
{% endfor %}
{{ outer_product(part, type.lanes) }}
}

{% if shuffles %}
fn shuffled(values: array<Value, LANES>, owner: u32) -> array<Value, LANES> {
    let bits = subgroupShuffle({{ type.pack("values") }}, owner);
    return array<Value, LANES>({% for lane in lanes %}{{ type.lane("bits", lane) }}, {% endfor %});
}
{% endif %}

{% from "level3/epilogue.wgsl" import finish %}
fn write_tile() {
    const HEIGHT = {{ part[0] }}u;
    var sums = array<Value, HEIGHT * {{ part[1] }}u>(
{% for j in range(part[1]) %}
        {% for i in range(part[0]) %}sum{{ i }}_{{ j }}, {% endfor +%}
{% endfor %}
    );
    for (var place = 0u; place < HEIGHT * {{ part[1] }}u; place++) {
        let i0 = tile.a_row + (a_place + place % HEIGHT / LANES * {{ parts[0] }}u) * LANES + place % LANES;
        let j0 = tile.b_row + (b_place + place / HEIGHT / LANES * {{ parts[1] }}u) * LANES + place / HEIGHT % LANES;
        if j0 >= args.n {
            return;
        }
        let index0 = c_index(tile.c_entry, i0, j0);
        let sum0_0 = sums[place];
{{ finish(c, device, 1) }}
    }
}
{% else %}
{% include "level3/step.wgsl" %}

{% for f in factors %}
{% set x = f.name %}
fn {{ x }}_read_edge(n: u32, k: u32) -> vec4<u32> {
    return select(vec4(0u), {{ x }}_read({{ x }}_cursor(n, k)), k + {{ x }}_turn(n).y < tile.k_end);
}

fn {{ x }}_line(stage: u32, k: u32) -> u32 {
    const STAGE = {{ factors[0].stage.len + factors[1].stage.len }}u;
    return stage * STAGE + {{ 0 if loop.first else factors[0].stage.len }}u + k * {{ f.stage.pitch }}u;
}

fn {{ x }}_stash(n: u32, stage: u32, bits: vec4<u32>) {
    staged[{{ x }}_line(stage, {{ x }}_turn(n).y) + {{ x }}_turn(n).x] = to_slot({{ x }}_values(bits));
}
{% endfor %}

{% for f in factors %}
{% for n in range(f.part // type.lanes if lags else 0) %}
var<private> {{ f.name }}_held{{ n }}: Slot;
{% endfor %}
{% endfor %}

fn team() -> u32 {
    return {{ "invocation / TEAM" if teams > 1 else "0u" }};
}

fn multiply_at(stage: u32, k: u32) {
{% for f in factors %}
    let {{ f.name }}_first = {{ f.name }}_line(stage, team() * {{ tile[2] // teams }}u) + {{ f.name }}_place;
{% for n in range(f.part // type.lanes) %}
{% set slot = "staged[" ~ f.name ~ "_first + (k * " ~ f.stage.pitch ~ "u + " ~ n * f.parts ~ "u)]" %}
{% if lags %}
    let {{ f.name }}{{ n }} = to_pack({{ f.name }}_held{{ n }});
    {{ f.name }}_held{{ n }} = {{ slot }};
{% else %}
    let {{ f.name }}{{ n }} = to_pack({{ slot }});
{% endif %}
{% endfor %}
{% endfor %}
{{ outer_product(part, type.lanes) }}
}

// Each team has a slab of its own.
const SLAB_SLOTS = SLAB_M * SLAB_N / LANES;

fn deposit(slab: u32) {
{% set packs = slab[0] // parts[0] // type.lanes %}
{% set down = tile[0] // slab[0] %}
    let first = team() * SLAB_SLOTS + b_place * SLAB_M + a_place;
    switch slab {
{% for slab_index in range(down * part[1] // type.lanes) %}
        {{ "default" if loop.last else "case " ~ slab_index ~ "u" }} {
{% for lane in lanes %}
{% for n in range(packs) %}
{% set i, j = (slab_index % down * packs + n) * type.lanes, slab_index // down * type.lanes + lane %}
{% set place = lane * slab[0] // type.lanes + n * parts[0] %}
            staged[first + {{ place }}u] =
                to_slot(array<Value, LANES>({% for row in lanes %}sum{{ i + row }}_{{ j }}, {% endfor %}));
{% endfor %}
{% endfor %}
        }
{% endfor %}
    }
}

fn slab_at(place: u32, lane: u32, i: u32, j: u32) -> Value {
    let slot = place / LANES + lane / LANES;
    let within = i32({{ "lane" if c.packs else "place" }} % LANES);
    var sum = zero();
{% for team in range(teams) %}
{% set held = "staged[slot + " ~ team ~ "u * SLAB_SLOTS]" %}
{% set value = "Value(" ~ held ~ "[2 * within], " ~ held ~ "[2 * within + 1])"
    if type.is_complex else held ~ "[within]" %}
    sum = {{ value if loop.first else "add(sum, " ~ value ~ ")" }};
{% endfor %}
    return sum;
}
{% endif %}
