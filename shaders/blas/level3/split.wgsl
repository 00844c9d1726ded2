{# Splits an f32 factor into f16 halves, in two passes: the survey finds each row's largest magnitude, and the second
   pass scales, splits, and judges whether the halves can stand for the rows. src/blas/level3/split.rs has the proof.

   A workgroup takes a chunk of CHUNK columns of ROWS rows, and an invocation RUN elements of one row. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{{ operand("a", a, device) }}
{% include "level3/scaling.wgsl" %}

const ROWS = {{ rows }}u;
const CHUNK = {{ chunk }}u;
const RUN = {{ run }}u;
const RUNS = CHUNK / RUN;

// A scaled element of this size is significant, and so must three quarters of each chunk be.
const SIGNIFICANT = 64.0;

// For each row, its largest magnitude in the survey, and then its count of significant elements.
var<workgroup> tally: array<atomic<u32>, ROWS>;

// The nearest number with 11 significant bits. Drivers fold `x - f32(f16(x))` to zero, so this works on the bits.
fn nearest_half(value: vec2<f32>) -> vec2<f32> {
    return bitcast<vec2<f32>>((bitcast<vec2<u32>>(value) + vec2(0x1000u)) & vec2(0xffffe000u));
}

@compute @workgroup_size(ROWS * RUNS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) invocation: u32) {
    // Neighbouring invocations and groups read neighbouring elements, whichever way the factor lies.
    let along_k = args.along_k != 0u;
    let group = select(group_id(id), group_id(id).yxz, along_k);
    let place = select(invocation % ROWS, invocation / RUNS, along_k);
    let run = select(invocation / ROWS, invocation % RUNS, along_k);
    let row = min(group.x * ROWS + place, args.m - 1u);
    let row_index = group.z * args.m + row;
    let chunk = group.y * CHUNK;

    // Runs interleave in a whole chunk. That reorders the terms of each sum, in the same way for both factors.
    let is_whole = chunk + CHUNK <= args.k;
    let first = chunk + select(run * RUN, run, is_whole);
    let stride = select(1u, RUNS, is_whole);
{% for n in range(run) %}
    let k{{ n }} = first + {{ n }}u * stride;
    let value{{ n }} = select(0.0, a_load(a_index(group.z, row, min(k{{ n }}, args.k - 1u))), k{{ n }} < args.k);
{% endfor %}
    if run == 0u {
        atomicStore(&tally[place], 0u);
    }
    workgroupBarrier();

{% if is_survey %}
    // As integers, NaN and infinity are larger than any number.
    var most = 0u;
{% for n in range(run) %}
    most = max(most, bitcast<u32>(value{{ n }}) & 0x7fffffffu);
{% endfor %}
    atomicMax(&tally[place], most);
    workgroupBarrier();
    if run == 0u {
        atomicMax(&largest[args.largest_offset / 4u + row_index], atomicLoad(&tally[place]));
    }
{% else %}
    let most = largest[args.largest_offset / 4u + row_index];
    var significant = 0u;
{% for pair in range(run // 2) %}
    let scaled{{ pair }} = vec2(value{{ 2 * pair }}, value{{ 2 * pair + 1 }}) * scaling(most);
    let high{{ pair }} = nearest_half(scaled{{ pair }});
    let low{{ pair }} = nearest_half(scaled{{ pair }} - high{{ pair }});
    significant += u32(abs(scaled{{ pair }}.x) >= SIGNIFICANT) + u32(abs(scaled{{ pair }}.y) >= SIGNIFICANT);
{% endfor %}
    let column = chunk + run * RUN;
    if column < args.k && group.x * ROWS + place < args.m {
        // The same pack of every row lies together, so that both this pass and the product move long stretches.
        let runs = (args.k + RUN - 1u) / RUN;
        let pack = args.halves_offset / 16u + (group.z * runs + column / RUN) * (RUN / LANES) * args.m + row;
{% for half in ["high", "low"] %}
{% set before = loop.index0 * run // 8 %}
{% for n in range(run // 8) %}
        halves[pack + {{ before + n }}u * args.m] = vec4(
{% for pair in range(4 * n, 4 * n + 4) %}
            half_pair_bits({{ half }}{{ pair }}.x, {{ half }}{{ pair }}.y),
{% endfor %}
        );
{% endfor %}
{% endfor %}
    }
    atomicAdd(&tally[place], significant);
    workgroupBarrier();

    // A chunk is judged only if no end of the row or edge of a triangle cuts it. A row of zeros splits exactly.
    let is_judged = is_whole
        && i32(chunk - row) >= i32(args.first_diagonal_used)
        && i32(chunk + CHUNK - 1u - row) <= i32(args.last_diagonal_used);
    let is_sparse = is_judged && atomicLoad(&tally[place]) < CHUNK * 3u / 4u;
    if run == 0u && most != 0u && (is_sparse || row_exponent(most) != most >> 23u) {
        atomicStore(&verdict[args.verdict_offset / 4u], 1u);
    }
{% endif %}
}
