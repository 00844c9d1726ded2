{# Splits the factors of a product into f16 halves. src/blas/level3/split.rs has the proof. The passes are:
     Survey    finds each line's largest magnitude, where a complex row is two lines: its real and imaginary parts
     Split     scales and splits, and finds how widely the factor is spread
     Restore   if the guard refuses, puts the plain factor in the place of its halves

   A workgroup takes a chunk of CHUNK columns of ROWS rows, and an invocation RUN elements of one row. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% set parts = ["real", "imaginary"] if type.is_complex else ["real"] %}
{% include "level3/guard.wgsl" %}

const ROWS = {{ rows }}u;
const CHUNK = {{ chunk }}u;
const RUN = {{ run }}u;
const RUNS = CHUNK / RUN;
const PLANES = {{ parts | length }}u;

// For each line, its largest magnitude in the survey, and then the sum of its elements' `levels`.
var<workgroup> tally: array<atomic<u32>, ROWS * PLANES>;

// The nearest number with 11 significant bits. Drivers fold `x - f32(f16(x))` to zero, so this works on the bits.
fn nearest_half(value: vec2<f32>) -> vec2<f32> {
    return bitcast<vec2<f32>>((bitcast<vec2<u32>>(value) + vec2(0x1000u)) & vec2(0xffffe000u));
}

// Byte s is 1 if a scaled element is at least 2^(9 - 3 s).
fn levels(scaled: f32) -> u32 {
    let size = abs(scaled);
    let coarse = select(0x01010100u, 0x01010101u, size >= 512.0);
    let fine = select(select(0u, 0x01000000u, size >= 1.0), 0x01010000u, size >= 8.0);
    return select(fine, coarse, size >= 64.0);
}

// The first level that three quarters of a chunk reach.
fn spread(counts: u32) -> u32 {
    let reached = (counts + (128u - CHUNK * 3u / 4u) * 0x01010101u) & 0x80808080u;
    return select(countTrailingZeros(reached) / 8u, REFUSED, reached == 0u);
}

{% for form in factors if form %}
{% set x = "a" if factors[0] and loop.first else "b" %}
{{ operand(x, form, device) }}

fn {{ x }}_pass(group: u32, invocation: u32) {
    let rows = args.{{ x }}_rows;
    let down = (rows + ROWS - 1u) / ROWS;
    let across = (args.k + CHUNK - 1u) / CHUNK;
    let entry = group / (down * across);
    let block = group % (down * across);

    // Neighbouring groups and invocations read neighbouring elements, whichever way the factor lies.
    var along_k = args.{{ x }}_along_k != 0u;
    let first_row = select(block % down, block / across, along_k) * ROWS;
    let chunk = select(block / down, block % across, along_k) * CHUNK;
{% if form.mirrored %}
    along_k = along_k == {{ x }}_meets(first_row, first_row + ROWS - 1u, chunk, chunk + CHUNK - 1u);
{% elif pass != "Restore" %}
    // The product skips a chunk in which a whole tile of rows has only zeros.
    let tile_row = first_row & (0u - args.tile_rows);
    if !{{ x }}_meets(tile_row, tile_row + args.tile_rows - 1u, chunk, chunk + CHUNK - 1u) {
        return;
    }
{% endif %}
    let place = select(invocation % ROWS, invocation / RUNS, along_k);
    let run = select(invocation / ROWS, invocation % RUNS, along_k);
    let row = min(first_row + place, rows - 1u);

    // Runs interleave in a whole chunk. That reorders the terms of each sum, in the same way for both factors.
    let is_whole = chunk + CHUNK <= args.k;
    let first = chunk + select(run * RUN, run, is_whole);
    let stride = select(1u, RUNS, is_whole);
{% for n in range(run) %}
    let k{{ n }} = first + {{ n }}u * stride;
    let value{{ n }} = choose(zero(), {{ x }}_at(entry, row, min(k{{ n }}, args.k - 1u)), k{{ n }} < args.k);
{% endfor %}
{% if pass == "Restore" %}
    let leading = (rows + LANES - 1u) / LANES * LANES;
{% for n in range(run) %}
    if (k{{ n }} < args.k) & (first_row + place < rows) {
        let index = args.{{ x }}_halves_offset / 4u + ((entry * args.k + k{{ n }}) * leading + row) * PLANES;
{% for part in parts %}
        {{ x }}_halves[index + {{ loop.index0 }}u] = {{ part }}_part(value{{ n }});
{% endfor %}
    }
{% endfor %}
{% else %}
    let first_largest = args.guard_offset / 4u + args.{{ x }}_largest + entry * rows * PLANES;
    if invocation < ROWS * PLANES {
        atomicStore(&tally[invocation], 0u);
    }
    workgroupBarrier();
{% for part in parts %}
{% set plane = loop.index0 ~ "u" %}
    {
{% if pass == "Survey" %}
        // As integers, NaN and infinity are larger than any number.
        var most = 0u;
{% for n in range(run) %}
        most = max(most, bitcast<u32>({{ part }}_part(value{{ n }})) & 0x7fffffffu);
{% endfor %}
        atomicMax(&tally[place * PLANES + {{ plane }}], most);
{% else %}
        let line = row * PLANES + {{ plane }};
        let scale = scaling(largest[first_largest + line]);
        var counts = 0u;
{% for pair in range(run // 2) %}
        let scaled{{ pair }} =
            vec2({{ part }}_part(value{{ 2 * pair }}), {{ part }}_part(value{{ 2 * pair + 1 }})) * scale;
        let high{{ pair }} = nearest_half(scaled{{ pair }});
        let low{{ pair }} = nearest_half(scaled{{ pair }} - high{{ pair }});
        counts += levels(scaled{{ pair }}.x) + levels(scaled{{ pair }}.y);
{% endfor %}
        atomicAdd(&tally[place * PLANES + {{ plane }}], counts);
        let column = chunk + run * RUN;
        if column < args.k && first_row + place < rows {
            // The same pack of every line lies together, so that both this pass and the product move long stretches.
            let lines = rows * PLANES;
            let runs = (args.k + RUN - 1u) / RUN;
            let pack = args.{{ x }}_halves_offset / 16u + (entry * runs + column / RUN) * (RUN / 4u) * lines + line;
{% for half in ["high", "low"] %}
{% set before = loop.index0 * run // 8 %}
{% for n in range(run // 8) %}
            {{ x }}_halves[pack + {{ before + n }}u * lines] = vec4(
{% for pair in range(4 * n, 4 * n + 4) %}
                bitcast<u32>(vec2<f16>({{ half }}{{ pair }})),
{% endfor %}
            );
{% endfor %}
{% endfor %}
        }
{% endif %}
    }
{% endfor %}
    workgroupBarrier();

    // One invocation reports on each line.
    let line = first_row * PLANES + invocation;
    if invocation >= ROWS * PLANES || line >= rows * PLANES {
        return;
    }
{% if pass == "Survey" %}
    atomicMax(&guard[first_largest + line], atomicLoad(&tally[invocation]));
{% else %}
    // A chunk is judged only if no end of the row or edge of a triangle cuts it. A line of zeros splits exactly.
    let is_held = {{ x }}_holds(line / PLANES, chunk) & {{ x }}_holds(line / PLANES, chunk + CHUNK - 1u);
    let is_judged = is_whole{{ " & is_held" if not form.mirrored }};
    let most = largest[first_largest + line];
    let found = select(0u, spread(atomicLoad(&tally[invocation])), is_judged);
    let worst = select(found, REFUSED, line_exponent(most) != most >> 23u);
    let word = args.guard_offset / 4u + args.{{ x }}_spread;
    if most != 0u && worst != 0u && worst > atomicLoad(&guard[word]) {
        atomicMax(&guard[word], worst);
    }
{% endif %}
{% endif %}
}
{% endfor %}

fn pass_over(group: u32, invocation: u32) {
{% if factors[0] and factors[1] %}
    if group < args.a_groups {
        a_pass(group, invocation);
    } else {
        b_pass(group - args.a_groups, invocation);
    }
{% else %}
    {{ "a" if factors[0] else "b" }}_pass(group, invocation);
{% endif %}
}

@compute @workgroup_size(ROWS * RUNS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
{% if pass == "Survey" %}
    pass_over(group_id(id).x, invocation);
{% elif pass == "Split" %}
    // What the survey read last is still in the cache.
    pass_over(args.groups - 1u - group_id(id).x, invocation);
{% else %}
    if !is_accepted() {
        for (var group = id.x; group < args.groups; group += {{ restorers }}u) {
            pass_over(group, invocation);
        }
    }
{% endif %}
}
