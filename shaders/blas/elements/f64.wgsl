{# f64: two words, low first. #}
{% set arithmetic, lanes, is_complex = ["double", "real"], 2, false %}

{% macro words(a, index) %}loaded_pair({{ a }}[{{ index }}]){% endmacro %}

{% macro load(a, written, device) %}from_real(real_from_bits({{ words(a, "index") }})){% endmacro %}

{% macro store(a, device) -%}
    {{ a }}[index] = stored_pair(real_bits(real_part(value)));
{%- endmacro %}

{% macro lane(bits, n) -%}
    from_real(real_from_bits(vec2({{ bits }}[{{ 2 * n }}], {{ bits }}[{{ 2 * n + 1 }}])))
{%- endmacro %}

{% macro pack(values) %}vec4(real_bits({{ values }}[0]), real_bits({{ values }}[1])){% endmacro %}
