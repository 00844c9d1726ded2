{# f16: half a word, computed with as f32. Without the device's f16, a store changes its half of the word atomically,
   since the other half may belong to another invocation or to nobody. #}
{% set arithmetic, lanes, is_complex = ["single", "real"], 8, false %}

{% macro load(a, written, device) -%}
    {% if device.f16 -%}
        f32({{ a }}[index])
    {%- elif written -%}
        unpack2x16float(atomicLoad(&{{ a }}[index / 2u]) >> (index % 2u * 16u)).x
    {%- else -%}
        unpack2x16float({{ a }}[index / 2u] >> (index % 2u * 16u)).x
    {%- endif %}
{% endmacro %}

{% macro store(a, device) -%}
    {% if device.f16 -%}
    {{ a }}[index] = f16(value);
    {%- else -%}
    let shift = index % 2u * 16u;
    let change = (atomicLoad(&{{ a }}[index / 2u]) ^ (f16_bits_from_f32(value) << shift)) & (0xffffu << shift);
    atomicXor(&{{ a }}[index / 2u], change);
    {%- endif %}
{% endmacro %}

{% macro lane(bits, n) %}unpack2x16float({{ bits }}[{{ n // 2 }}])[{{ n % 2 }}]{% endmacro %}

{% macro pack(values) -%}
    vec4({% for n in [0, 2, 4, 6] %}half_pair_bits({{ values }}[{{ n }}], {{ values }}[{{ n + 1 }}]), {% endfor %})
{%- endmacro %}
