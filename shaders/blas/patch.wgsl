{# An invocation's patch of a matrix: a few rows by a few columns, held in named variables so that it stays in
   registers. All of its loads are issued before any is used, which is what keeps memory busy. #}

{# Deals out the indices from `first` among `lanes` invocations, `run` in a row to each, until each has `count`.
   Defines this `lane`'s as `i0`, `i1`, ..., and `i0_inside`, ...: whether each is below `end`. #}
{% macro spread(i, count, run, first, lane, lanes, end) %}
{% for n in range(count) %}
    let {{ i }}{{ n }} = {{ first }} + ({{ lane }} + {{ n // run }}u * {{ lanes }}) * {{ run }}u + {{ n % run }}u;
    let {{ i }}{{ n }}_inside = {{ i }}{{ n }} < {{ end }};
{% endfor %}
{% endmacro %}

{# Defines `x_i0`, `x_i1`, ...: the elements of the vector `x` at those indices, or anything where they are outside. #}
{% macro load_elements(x, i, count) %}
{% for n in range(count) %}
    let {{ x }}_{{ i }}{{ n }} = {{ x }}_at(entry, select(0u, {{ i }}{{ n }}, {{ i }}{{ n }}_inside), 0u);
{% endfor %}
{% endmacro %}

{# Defines `a_holds_R_C`: whether the element in row `iR` and column `jC` is inside and stored. #}
{% macro mask(a, i, rows, j, columns, plain=false) %}
{% for c in range(columns) %}
{% for r in range(rows) %}
{% set row, column = i ~ r, j ~ c %}
{% set holds = row ~ "_inside & " ~ column ~ "_inside & " ~ a ~ "_holds(" ~ row ~ ", " ~ column ~ ")" %}
    let {{ a }}_holds_{{ r }}_{{ c }} = {{ "true" if plain else holds }};
{% endfor %}
{% endfor %}
{% endmacro %}

{# Defines the mask, and `a_R_C`: the element where the mask is set. With packs, each LANES rows must be one pack.
   `plain` promises that every element is inside, stored and off the main diagonal. #}
{% macro load_patch(a, form, lanes, i, rows, j, columns, plain=false) %}
{{ mask(a, i, rows, j, columns, plain) }}
{% for c in range(columns) %}
{% for r in range(rows) %}
{% set index, top = a ~ "_index(entry, " ~ i ~ r ~ ", " ~ j ~ c ~ ")", r - r % lanes %}
{% if not form.packs %}
{% set stored = a ~ "_load(select(0u, " ~ index ~ ", " ~ a ~ "_holds_" ~ r ~ "_" ~ c ~ "))" %}
{% else %}
{% set stored = a ~ "_pack_" ~ top ~ "_" ~ c ~ "[" ~ (r - top) ~ "]" %}
{% if r == top %}
    let {{ a }}_pack_{{ r }}_{{ c }} = {{ a }}_load_pack(select(0u, {{ index }}, {{ joined(a, "|", r, lanes, c) }}));
{% endif %}
{% endif %}
    let {{ a }}_{{ r }}_{{ c }} = {{ stored if plain else a ~ "_meant(" ~ stored ~ ", " ~ i ~ r ~ ", " ~ j ~ c ~ ")" }};
{% endfor %}
{% endfor %}
{% endmacro %}

{# Stores `new_a_R_C` where the mask is set. With packs, the rows must be one pack. #}
{% macro store_patch(a, form, rows, columns) %}
{% for c in range(columns) %}
{% if form.packs %}
    if {{ joined(a, "&", 0, rows, c) }} {
        let pack = array<Value, LANES>({% for r in range(rows) %}new_{{ a }}_{{ r }}_{{ c }}, {% endfor %});
        {{ a }}_store_pack({{ a }}_index(entry, i0, j{{ c }}), pack);
    } else {
{% endif %}
{% for r in range(rows) %}
    if {{ a }}_holds_{{ r }}_{{ c }} {
        {{ a }}_store({{ a }}_index(entry, i{{ r }}, j{{ c }}), new_{{ a }}_{{ r }}_{{ c }});
    }
{% endfor %}
{% if form.packs %}
    }
{% endif %}
{% endfor %}
{% endmacro %}

{# The masks of `count` rows of column `c`, joined by an operator. #}
{% macro joined(a, operator, top, count, c) -%}
    {% for r in range(top, top + count) -%}
        {{ a }}_holds_{{ r }}_{{ c }}{{ "" if loop.last else " " ~ operator ~ " " }}
    {%- endfor %}
{%- endmacro %}
