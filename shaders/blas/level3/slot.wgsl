{# A pack in workgroup memory: a vector, where WGSL has one, so that it moves in one instruction. #}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% set slot = "array<Real, 2>" if is_emulated else "vec" ~ type.lanes * (2 if type.is_complex else 1) ~ "<Real>" %}
{# Not for constructing: naga's HLSL would define one function for an array and again for its alias. #}
alias Slot = {{ slot }};

fn to_slot(values: array<Value, LANES>) -> Slot {
{% if type.is_complex %}
    return {{ slot }}({% for lane in range(type.lanes) %}values[{{ lane }}].re, values[{{ lane }}].im, {% endfor %});
{% else %}
    return {{ slot }}({% for lane in range(type.lanes) %}values[{{ lane }}], {% endfor %});
{% endif %}
}

fn to_pack(slot: Slot) -> array<Value, LANES> {
{% if type.is_complex %}
    return array<Value, LANES>(
{% for lane in range(type.lanes) %}
        Value(slot[{{ 2 * lane }}], slot[{{ 2 * lane + 1 }}]),
{% endfor %}
    );
{% else %}
    return array<Value, LANES>({% for lane in range(type.lanes) %}slot[{{ lane }}], {% endfor %});
{% endif %}
}
