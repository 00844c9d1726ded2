{# f32: one word. Each element file says how a `Value` is loaded from and stored at `index`, alone and in packs. #}
{% set arithmetic, lanes, is_complex = ["single", "real"], 4, false %}

{% macro words(a, index) %}{{ a }}[{{ index }}]{% endmacro %}

{% macro load(a, written, device) %}from_real(bitcast<f32>({{ a }}[index])){% endmacro %}

{% macro store(a, device) %}{{ a }}[index] = bitcast<u32>(real_part(value));{% endmacro %}

{% macro lane(bits, n) %}from_real(bitcast<f32>({{ bits }}[{{ n }}])){% endmacro %}

{% macro pack(values) -%}
    bitcast<vec4<u32>>(vec4({% for n in range(4) %}{{ values }}[{{ n }}], {% endfor %}))
{%- endmacro %}
