{# The last step of every product: C = alpha sum + beta C, within C's shape and triangle.

   What a zero alpha or beta multiplies does not reach the result, even if it is NaN. #}
{% from "operand.wgsl" import operand, scalar %}
{% import "elements/" ~ c.element ~ ".wgsl" as c_type %}
{{ operand("c", c, device) }}
{{ scalar("alpha", alpha, device) }}
{{ scalar("beta", beta, device) }}

// Whether rows i0..=i1 and columns j0..=j1 have an element in C's triangle.
fn touches(i0: u32, i1: u32, j0: u32, j1: u32) -> bool {
{% if c.structured %}
    return i32(j1 - i0) >= i32(args.c_first_diagonal) && i32(j0 - i1) <= i32(args.c_last_diagonal);
{% else %}
    return true;
{% endif %}
}

fn is_written(i: u32, j: u32) -> bool {
    return (i < args.m) & (j < args.n) & c_holds(i, j);
}

// A Hermitian matrix has a real diagonal, whatever memory or rounding says.
fn as_held(i: u32, j: u32, value: Value) -> Value {
{% if c.structured and c_type.is_complex %}
    let is_real = j - i == args.c_main_diagonal && (args.c_flags & REAL_DIAGONAL) != 0u;
    return choose(value, from_real(real_part(value)), is_real);
{% else %}
    return value;
{% endif %}
}

fn old_value(entry: u32, i: u32, j: u32) -> Value {
    var old = zero();
    if is_written(i, j) & !is_zero(get_beta()) {
        old = c_load(c_index(entry, i, j));
    }
    return old;
}

fn finish(entry: u32, i: u32, j: u32, sum: Value, old: Value) {
    let alpha = get_alpha();
    let value = mul_add(alpha, choose(sum, zero(), is_zero(alpha)), mul(get_beta(), as_held(i, j, old)));
    if is_written(i, j) {
        c_store(c_index(entry, i, j), as_held(i, j, value));
    }
}
