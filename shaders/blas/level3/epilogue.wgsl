{# The last step of every product: C = alpha sum + beta C, within C's shape and triangle.

   What a zero alpha or beta multiplies does not reach the result, even if it is NaN. #}
{% macro epilogue(c, alpha, beta, device) %}
{% from "operand.wgsl" import operand, scalar %}
{% import "elements/" ~ c.element ~ ".wgsl" as type %}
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
{% if c.structured and type.is_complex %}
    let is_real = (j - i == args.c_main_diagonal) & ((args.c_flags & REAL_DIAGONAL) != 0u);
    return choose(value, from_real(real_part(value)), is_real);
{% else %}
    return value;
{% endif %}
}

fn c_stored(index: u32) -> Value {
    return {{ type.load("c", true, device) }};
}
{% endmacro %}

{# Statements that finish `count` elements or packs of C. The nth starts at (in, jn), which is at indexn, and its sums
   are sumn_0, sumn_1 and so on. All old values are asked for before any is used, so that their reads overlap. #}
{% macro finish(c, device, count) %}
{% import "elements/" ~ c.element ~ ".wgsl" as type %}
{% set lanes = range(type.lanes if c.packs else 1) %}
    let alpha = get_alpha();
    let beta = get_beta();
{% for n in range(count) %}
    let is_written{{ n }} = is_written(i{{ n }}, j{{ n }});
{% for lane in lanes %}
    var value{{ n }}_{{ lane }} = mul(alpha, choose(sum{{ n }}_{{ lane }}, zero(), is_zero(alpha)));
{% endfor %}
{% endfor %}
    if !is_zero(beta) {
{% for n in range(count) %}
{% set index = "select(0u, index" ~ n ~ ", is_written" ~ n ~ ")" %}
{% set pack = "loaded_pack(c_packs[" ~ index ~ " / " ~ type.lanes ~ "u])" %}
        let old{{ n }} = {{ pack if c.packs else "c_stored(" ~ index ~ ")" }};
{% endfor %}
{% for n in range(count) %}
{% for lane in lanes %}
{% set old = type.lane("old" ~ n, lane) if c.packs else "old" ~ n %}
{% set value = "value" ~ n ~ "_" ~ lane %}
        {{ value }} = mul_add(beta, as_held(i{{ n }}, j{{ n }}, c_seen({{ old }})), {{ value }});
{% endfor %}
{% endfor %}
    }
{% for n in range(count) %}
    if is_written{{ n }} {
{% if c.packs %}
        c_store_pack(index{{ n }}, array({% for lane in lanes %}value{{ n }}_{{ lane }}, {% endfor %}));
{% else %}
        c_store(index{{ n }}, as_held(i{{ n }}, j{{ n }}, value{{ n }}_0));
{% endif %}
    }
{% endfor %}
{% endmacro %}
