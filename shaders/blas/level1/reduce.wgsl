{# The reduction core. Each group folds one stretch of x (and y), or of the partial results of an earlier dispatch,
   and writes either its own partial result or the final one. The order of every sum is fixed by the sizes. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import addressing, operand %}
{% from "patch.wgsl" import load_patch, spread %}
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

fn absorb(total: Partial, i: u32, x: Value) -> Partial {
    let largest = max(real_exponent(real_part(x)), real_exponent(imaginary_part(x)));
    let exponent = clamp(largest, total.tag, 2u * REAL_BIAS - 1u);
    let scaled = scale(real_power_of_two(2u * REAL_BIAS - exponent), x);
    return Partial(from_real(add_square(scaled, rescaled(total, exponent))), exponent);
}

fn finish(total: Partial) -> Value {
    return from_real(real_mul(real_sqrt(real_part(total.value)), real_power_of_two(total.tag)));
}
{% else %}
{% set best, worst = ("infinity()", "real_zero()") if operation == "Largest" else ("real_zero()", "infinity()") %}
const NOWHERE = 0xffffffffu;
fn infinity() -> Real { return real_power_of_two(2u * REAL_BIAS + 1u); }
fn nothing() -> Partial { return Partial(from_real({{ worst }}), NOWHERE); }

fn beats(a: Partial, b: Partial) -> bool {
    return real_less({{ "real_part(b.value), real_part(a.value)" if operation == "Largest"
                        else "real_part(a.value), real_part(b.value)" }});
}

fn merge(a: Partial, b: Partial) -> Partial {
    return pick(a, b, beats(b, a) | (!beats(a, b) & (b.tag < a.tag)));
}

// As in the reference BLAS, a NaN is never better than what came before, and nothing is better than a leading NaN.
fn absorb(total: Partial, i: u32, x: Value) -> Partial {
    let for_nan = pick(nothing(), Partial(from_real({{ best }}), 0u), i == 0u);
    return merge(total, pick(Partial(from_real(magnitude(x)), i), for_nan, real_is_nan(magnitude(x))));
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
    let end = min((group.x + 1u) * args.stretch, args.len + args.skew);
    for (var start = group.x * args.stretch; start < end; start += THREADS * {{ count * depth }}u) {
        let j0 = 0u;
        let j0_inside = true;
        {{ spread("i", count * depth, count if x.packs else 1, "start - args.skew", "thread", "THREADS", "args.len") }}
        {{ load_patch("x", x, count, "i", count * depth, "j", 1) }}
        {{ load_patch("y", y, count, "i", count * depth, "j", 1) if y else "" }}
{% for r in range(count * depth) %}
        let with{{ r }} = absorb(total, args.first + i{{ r }}, x_{{ r }}_0{{ ", y_" ~ r ~ "_0" if y else "" }});
        total = pick(total, with{{ r }}, i{{ r }}_inside);
{% endfor %}
    }
{% else %}
    for (var slot = thread; slot < args.slots; slot += THREADS) {
        total = merge(total, partials[entry * args.slots + slot].partial);
    }
{% endif %}

    for (var half = THREADS / 2u; half > 0u; half /= 2u) {
        if (thread >= half) & (thread < 2u * half) { totals[thread] = total; }
        workgroupBarrier();
        if thread < half { total = merge(total, totals[thread + half]); }
    }
    if thread != 0u { return; }
{% if not result %}
    partials[entry * args.slots + args.first_slot + group.x].partial = total;
{% elif is_search %}
    result[result_index(0u, entry, 0u)] = select(args.base + total.tag, 0u, total.tag == NOWHERE);
{% else %}
    result_store(result_index(0u, entry, 0u), finish(total));
{% endif %}
}
