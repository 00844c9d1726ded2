{# Makes the plane rotation that takes (a, b) to (r, 0), with the reference BLAS's choice of signs. #}
{% include "common.wgsl" %}
{% from "operand.wgsl" import operand %}
{% for name, form in operands | select %}
{{ operand(name, form, device) }}
{% endfor %}

// The exponent of the power of two by which to divide so that the square is near 1.
fn exponent_of(x: Value) -> u32 {
    return clamp(max(real_exponent(real_part(x)), real_exponent(imaginary_part(x))), 1u, 2u * REAL_BIAS - 1u);
}

fn shrunk(x: Value, exponent: u32) -> Value { return scale(real_power_of_two(2u * REAL_BIAS - exponent), x); }

@compute @workgroup_size(1)
fn main() {
    let first = a_at(0u, 0u, 0u);
    let second = b_at(0u, 0u, 0u);
    var cosine = real_one();
    var sine = zero();
    var r = first;
    let first_is_larger = real_less(magnitude(second), magnitude(first));
    if !is_zero(second) {
{% if is_complex %}
        let leader = choose(first, one(), is_zero(first));
        let near_one = shrunk(leader, exponent_of(leader));
        let phase = div(near_one, from_real(real_sqrt(add_square(near_one, real_zero()))));
{% else %}
        let phase = choose(one(), neg(one()), real_less(choose(second, first, first_is_larger), zero()));
{% endif %}
        let exponent = max(exponent_of(first), exponent_of(second));
        let f = shrunk(first, exponent);
        let g = shrunk(second, exponent);
        let norm = real_sqrt(add_square(f, add_square(g, real_zero())));
        cosine = real_div(real_part(mul(conj(phase), f)), norm);
        sine = div(mul(phase, conj(g)), from_real(norm));
        r = scale(real_power_of_two(exponent), scale(norm, phase));
    }
    a_store(a_index(0u, 0u, 0u), r);
    c_store(c_index(0u, 0u, 0u), from_real(cosine));
    s_store(s_index(0u, 0u, 0u), sine);
{% if not is_complex %}
    // The one number from which both c and s can be recovered.
    let from_cosine = choose(div(one(), cosine), one(), is_zero(cosine));
    b_store(b_index(0u, 0u, 0u), choose(from_cosine, sine, first_is_larger | is_zero(second)));
{% endif %}
}
