{# An invocation's patch of a matrix: a few rows by a few columns, held in named variables so that it stays in
   registers. All of its loads are issued before any is used, which is what keeps memory busy.

   A patch is `plain` if every element is inside the matrix, stored and off the main diagonal. #}

{# Deals out the indices from `first` among `lanes` invocations, `run` in a row to each, until each has `count`.
   Defines this `lane`'s as `i0`, `i1`, ..., and `i0_inside`, ...: whether each is below `i_end`. #}
{% macro spread(i, count, run, first, lane, lanes, end) %}
    let {{ i }}_end = {{ end }};
{% for n in range(count) %}
    let {{ i }}{{ n }} = {{ first }} + ({{ lane }} + {{ n // run }}u * {{ lanes }}) * {{ run }}u + {{ n % run }}u;
    let {{ i }}{{ n }}_inside = {{ i }}{{ n }} < {{ i }}_end;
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

{# With packs, issues the loads of a patch, as `a_bits_R_C`. Each `lanes` rows must be one pack. #}
{% macro fetch_patch(a, form, lanes, i, rows, j, columns, plain=false) %}
{% for c in range(columns) if form.packs %}
{% for r in range(0, rows, lanes) %}
{% if plain %}
    let {{ a }}_bits_{{ r }}_{{ c }} =
        loaded_pack({{ a }}_packs[{{ a }}_index(entry, {{ i ~ r }}, {{ j ~ c }}) / LANES]);
{% else %}
    let {{ a }}_bits_{{ r }}_{{ c }} = {{ a }}_fetch(entry, {{ i ~ r }}, {{ i }}_end, {{ j ~ c }}, {{ j ~ c }}_inside);
{% endif %}
{% endfor %}
{% endfor %}
{% endmacro %}

{# Defines the mask, and `a_R_C`: the element where the mask is set. Packs must have been fetched. #}
{% macro read_patch(a, form, lanes, i, rows, j, columns, plain=false) %}
{{ mask(a, i, rows, j, columns, plain) }}
{% for c in range(columns) %}
{% for r in range(rows) %}
{% set index, top = a ~ "_index(entry, " ~ i ~ r ~ ", " ~ j ~ c ~ ")", r - r % lanes %}
{% if not form.packs %}
{% set stored = a ~ "_load(select(0u, " ~ index ~ ", " ~ a ~ "_holds_" ~ r ~ "_" ~ c ~ "))" %}
{% else %}
{% set stored = a ~ "_pack_" ~ top ~ "_" ~ c ~ "[" ~ (r - top) ~ "]" %}
{% if r == top %}
    let {{ a }}_pack_{{ r }}_{{ c }} = {{ a }}_unpack({{ a }}_bits_{{ r }}_{{ c }});
{% endif %}
{% endif %}
    let {{ a }}_{{ r }}_{{ c }} = {{ stored if plain else a ~ "_meant(" ~ stored ~ ", " ~ i ~ r ~ ", " ~ j ~ c ~ ")" }};
{% endfor %}
{% endfor %}
{% endmacro %}

{# Whether a patch whose indices ascend is plain. #}
{% macro is_plain(a, i, rows, j, columns) -%}
    {% set bottom, right = i ~ (rows - 1), j ~ (columns - 1) -%}
    {{ i }}0_inside & {{ bottom }}_inside & {{ j }}0_inside & {{ right }}_inside
        & {{ a }}_is_plain({{ i }}0, {{ bottom }}, {{ j }}0, {{ right }})
{%- endmacro %}

{# Masks are most of the instructions, and nearly all patches of a large matrix need none. With `shortcut`, the
   caller's block is written twice: for when `condition` says that the patch is plain, and for when it is not. #}
{% macro plain_or_masked(shortcut, condition) %}
{% if shortcut %}
    if {{ condition }} {
{{ caller(true) }}
    } else {
{{ caller(false) }}
    }
{% else %}
{{ caller(false) }}
{% endif %}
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
