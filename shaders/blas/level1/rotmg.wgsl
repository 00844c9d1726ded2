{# Makes the modified Givens rotation H that zeroes the second part of (sqrt(d1) x1, sqrt(d2) y1). #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{% for name, form in operands | select %}
{{ operand(name, form, device) }}
{% endfor %}

// The flags that say which entries of H are stored.
const IDENTITY = -2;
const FULL = -1;
const OFF_DIAGONAL = 0;
const DIAGONAL = 1;

const GAMMA = 4096.0;
// More steps of GAMMA^2 than any finite number needs, so that an infinite weight ends the loop too.
const MOST_STEPS = 48;

// The power of GAMMA by which a row of H grows as its weight is brought between GAMMA^-2 and GAMMA^2.
fn rescale(weight: ptr<function, Real>) -> Real {
    var growth = one();
    for (var step = 0; (step < MOST_STEPS) & !is_zero(*weight) & !real_is_nan(*weight); step++) {
        let is_large = !real_less(real_abs(*weight), real_constant(GAMMA * GAMMA));
        if !is_large & real_less(real_constant(1.0 / (GAMMA * GAMMA)), real_abs(*weight)) { break; }
        *weight = mul(*weight, real_constant(select(GAMMA * GAMMA, 1.0 / (GAMMA * GAMMA), is_large)));
        growth = mul(growth, real_constant(select(1.0 / GAMMA, GAMMA, is_large)));
    }
    return growth;
}

@compute @workgroup_size(1)
fn main() {
    var first_weight = d1_at(0u, 0u, 0u);
    var second_weight = d2_at(0u, 0u, 0u);
    var x = x1_at(0u, 0u, 0u);
    let y = y1_at(0u, 0u, 0u);
    let p1 = mul(first_weight, x);
    let p2 = mul(second_weight, y);
    let q2 = mul(p2, y);
    var is_impossible = real_less(first_weight, zero());
    if !is_impossible & is_zero(p2) {
        h_store(h_index(0u, 0u, 0u), real_constant(f32(IDENTITY)));
        return;
    }

    // The two forms of H differ by an exchange of the two parts, so that both ratios are at most 1 when weighted.
    let keeps_order = real_less(real_abs(q2), real_abs(mul(p1, x)));
    let weighted_ratio = div(choose(p1, p2, keeps_order), choose(p2, p1, keeps_order));
    let ratio = div(choose(x, y, keeps_order), choose(y, x, keeps_order));
    let u = add(one(), mul(weighted_ratio, ratio));
    is_impossible |= select(real_less(q2, zero()), !real_less(zero(), u), keeps_order);
    var flag = select(DIAGONAL, OFF_DIAGONAL, keeps_order);
    var matrix = array(weighted_ratio, neg(one()), one(), ratio);
    if keeps_order { matrix = array(one(), neg(ratio), weighted_ratio, one()); }
    let weights = array(div(first_weight, u), div(second_weight, u));
    first_weight = choose(weights[1], weights[0], keeps_order);
    second_weight = choose(weights[0], weights[1], keeps_order);
    x = mul(choose(y, x, keeps_order), u);
    if is_impossible {
        flag = FULL;
        matrix = array<Real, 4>();
        first_weight = zero();
        second_weight = zero();
        x = zero();
    }

    let growth = array(rescale(&first_weight), rescale(&second_weight));
    if !is_zero(sub(growth[0], one())) | !is_zero(sub(growth[1], one())) { flag = FULL; }
    d1_store(d1_index(0u, 0u, 0u), first_weight);
    d2_store(d2_index(0u, 0u, 0u), second_weight);
    x1_store(x1_index(0u, 0u, 0u), mul(x, growth[0]));
    h_store(h_index(0u, 0u, 0u), real_constant(f32(flag)));
{% for n in range(4) %}
    if flag != {{ "OFF_DIAGONAL" if n in [0, 3] else "DIAGONAL" }} {
        h_store(h_index(0u, {{ n + 1 }}u, 0u), mul(matrix[{{ n }}], growth[{{ n % 2 }}]));
    }
{% endfor %}
}
