{# Complex f64: the real part's two words, then the imaginary part's. #}
{% set arithmetic, lanes, is_complex = ["double", "complex"], 1, true %}

{% macro words(a, index) %}loaded_pack({{ a }}[{{ index }}]){% endmacro %}

{% macro load(a, written, device) %}value_from_bits({{ words(a, "index") }}){% endmacro %}

{% macro store(a, device) -%}
    {{ a }}[index] = stored_pack(vec4(real_bits(value.re), real_bits(value.im)));
{%- endmacro %}

{% macro lane(bits, n) -%}
    value_from_bits(vec4({{ bits }}[0], {{ bits }}[1], {{ bits }}[2], {{ bits }}[3]))
{%- endmacro %}

{% macro pack(values) %}vec4(real_bits({{ values }}[0].re), real_bits({{ values }}[0].im)){% endmacro %}
