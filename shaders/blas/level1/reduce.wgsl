{# The reduction core. Each group folds its share of x (and y), or the partial results of an earlier dispatch,
   and writes either its own partial result or the final one. The order of every sum is fixed by the sizes. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import addressing, operand %}
{% from "patch.wgsl" import fetch_patch, is_plain, plain_or_masked, read_patch, spread %}
{{ operand("x", x, device) if x else "" }}
{{ operand("y", y, device) if y else "" }}
{% set is_search = operation in ["Largest", "Smallest"] %}
{% if result %}
{{ addressing("result", result) if is_search else operand("result", result, device) }}
{% endif %}

struct Partial {
    value: Value,
    // For a norm, the biased exponent in units of whose square the value counts. For a search, the index.
    tag: u32,
}

struct Slot {
    @size({{ slot_bytes }}) partial: Partial,
}

{# Each operation has `nothing`, `merge`, and `absorb`, which takes in one element. `neutral` is one with no effect. #}
{% set neutral = "from_real(infinity())" if operation == "Smallest" else "zero()" %}
{% if operation in ["Dot", "SumOfMagnitudes"] %}
fn nothing() -> Partial { return Partial(zero(), 0u); }
fn merge(a: Partial, b: Partial) -> Partial { return Partial(add(a.value, b.value), 0u); }
fn finish(total: Partial) -> Value { return total.value; }
{% if y %}
fn absorb(total: Partial, i: u32, x: Value, y: Value) -> Partial { return Partial(mul_add(x, y, total.value), 0u); }
{% else %}
fn absorb(total: Partial, i: u32, x: Value) -> Partial { return merge(total, Partial(from_real(magnitude(x)), 0u)); }
{% endif %}
{% elif operation == "Norm" %}
// Scaling by powers of two rounds nothing, and keeps the squares that matter near 1.
fn nothing() -> Partial { return Partial(zero(), 1u); }

fn rescaled(total: Partial, exponent: u32) -> Real {
    let factor = real_power_of_two(REAL_BIAS - min(2u * (exponent - total.tag), REAL_BIAS));
    return real_mul(real_part(total.value), factor);
}

fn merge(a: Partial, b: Partial) -> Partial {
    let exponent = max(a.tag, b.tag);
    return Partial(from_real(real_add(rescaled(a, exponent), rescaled(b, exponent))), exponent);
}

fn exponent_of(x: Value) -> u32 { return max(real_exponent(real_part(x)), real_exponent(imaginary_part(x))); }

// Makes room for elements with exponents up to `largest`, which `absorb` counts on.
fn widened(total: Partial, largest: u32) -> Partial {
    let exponent = clamp(largest, total.tag, 2u * REAL_BIAS - 1u);
    return Partial(from_real(rescaled(total, exponent)), exponent);
}

fn absorb(total: Partial, i: u32, x: Value) -> Partial {
    let scaled = scale(real_power_of_two(2u * REAL_BIAS - total.tag), x);
    return Partial(from_real(add_square(scaled, real_part(total.value))), total.tag);
}

fn finish(total: Partial) -> Value {
    return from_real(real_mul(real_sqrt(real_part(total.value)), real_power_of_two(total.tag)));
}
{% else %}
{% set best, worst = ("infinity()", "real_zero()") if operation == "Largest" else ("real_zero()", "infinity()") %}
fn infinity() -> Real { return real_power_of_two(2u * REAL_BIAS + 1u); }
// If no element beats this, the first is the answer.
fn nothing() -> Partial { return Partial(from_real({{ worst }}), 0u); }

fn beats(a: Partial, b: Partial) -> bool {
    return real_less({{ "real_part(b.value), real_part(a.value)" if operation == "Largest"
                        else "real_part(a.value), real_part(b.value)" }});
}

fn merge(a: Partial, b: Partial) -> Partial {
    return pick(a, b, beats(b, a) | (!beats(a, b) & (b.tag < a.tag)));
}

// An invocation meets its elements in order, so a tie goes to the one it has. A NaN beats nothing.
fn absorb(total: Partial, i: u32, x: Value) -> Partial {
    let candidate = Partial(from_real(magnitude(x)), i);
    return pick(total, candidate, beats(candidate, total) & !real_is_nan(magnitude(x)));
}
{% endif %}

fn pick(if_false: Partial, if_true: Partial, condition: bool) -> Partial {
    return Partial(choose(if_false.value, if_true.value, condition), select(if_false.tag, if_true.tag, condition));
}

const THREADS = {{ threads }}u;
var<workgroup> totals: array<Partial, THREADS>;

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3<u32>, @builtin(local_invocation_index) thread: u32) {
    let group = group_id(id);
    let entry = group.z;
    var total = nothing();
{% if x %}
{% set patch, inputs = ["i", count * depth, "j", 1], ["x", "y"] if y else ["x"] %}
    const STEP = THREADS * {{ count * depth }}u;
{% if interleaves %}
    for (var start = group.x * STEP; start < args.len + args.skew; start += args.groups * STEP) {
{% else %}
    let end = min((group.x + 1u) * args.stretch, args.len + args.skew);
    for (var start = group.x * args.stretch; start < end; start += STEP) {
{% endif %}
        let j0 = 0u;
        let j0_inside = true;
        {{ spread("i", count * depth, count if x.packs else 1, "start - args.skew", "thread", "THREADS", "args.len") }}
{% for name in inputs %}
        {{ fetch_patch(name, x, count, *patch) }}
{% endfor %}
{% call(plain) plain_or_masked(x.packs and threads > 8, is_plain("x", *patch)) %}
{% for name in inputs %}
        {{ read_patch(name, x, count, *patch, plain=plain) }}
{% for r in range(count * depth) %}
        let {{ name }}{{ r }} = choose({{ neutral }}, {{ name }}_{{ r }}_0, {{ name }}_holds_{{ r }}_0);
{% endfor %}
{% endfor %}
{% if operation == "Norm" %}
        var largest = 0u;
{% for r in range(count * depth) %}
        largest = max(largest, exponent_of(x{{ r }}));
{% endfor %}
        total = widened(total, largest);
{% endif %}
{% for r in range(count * depth) %}
        total = absorb(total, args.first + i{{ r }}, x{{ r }}{{ ", y" ~ r if y else "" }});
{% endfor %}
{% endcall %}
    }
{% if is_search %}
    // As in the reference BLAS, nothing beats a leading NaN.
    let leads = (args.first | group.x) == 0u;
    total = pick(total, Partial(from_real({{ best }}), 0u), leads & real_is_nan(magnitude(x_at(entry, 0u, 0u))));
{% endif %}
{% else %}
    for (var slot = thread; slot < args.slots; slot += {{ depth }}u * THREADS) {
{% for n in range(depth) %}
        let partial{{ n }} = partials[entry * args.slots + min(slot + {{ n }}u * THREADS, args.slots - 1u)].partial;
{% endfor %}
{% for n in range(depth) %}
        total = merge(total, pick(nothing(), partial{{ n }}, slot + {{ n }}u * THREADS < args.slots));
{% endfor %}
    }
{% endif %}

{# Barriers are most of a short call, so the group's totals are merged in two rounds, or on a CPU in one. #}
{% for survivors, merged in ([(16, threads // 16), (1, 16)] if threads > 16 else [(1, threads)]) %}
    if thread < {{ survivors * merged }}u { totals[thread] = total; }
    workgroupBarrier();
    if thread < {{ survivors }}u {
{% if is_emulated %}
        for (var n = 1u; n < {{ merged }}u; n++) { total = merge(total, totals[thread + n * {{ survivors }}u]); }
{% else %}
{% for n in range(1, merged) %}
        total = merge(total, totals[thread + {{ n * survivors }}u]);
{% endfor %}
{% endif %}
    }
{% endfor %}
    if thread != 0u { return; }
{% if not result %}
    partials[entry * args.slots + args.first_slot + group.x].partial = total;
{% elif is_search %}
    result[result_index(0u, entry, 0u)] = args.base + total.tag;
{% else %}
    result_store(result_index(0u, entry, 0u), finish(total));
{% endif %}
}
