{# Complex f32: the real part's word, then the imaginary part's. #}
{% set arithmetic, lanes, is_complex = ["single", "complex"], 2, true %}

{% macro words(a, index) %}loaded_pair({{ a }}[{{ index }}]){% endmacro %}

{% macro load(a, written, device) %}value_from_parts(bitcast<vec2<f32>>({{ words(a, "index") }})){% endmacro %}

{% macro store(a, device) -%}
    {{ a }}[index] = stored_pair(bitcast<vec2<u32>>(vec2(value.re, value.im)));
{%- endmacro %}

{% macro lane(bits, n) -%}
    Value(bitcast<f32>({{ bits }}[{{ 2 * n }}]), bitcast<f32>({{ bits }}[{{ 2 * n + 1 }}]))
{%- endmacro %}

{% macro pack(values) -%}
    bitcast<vec4<u32>>(vec4({{ values }}[0].re, {{ values }}[0].im, {{ values }}[1].re, {{ values }}[1].im))
{%- endmacro %}
