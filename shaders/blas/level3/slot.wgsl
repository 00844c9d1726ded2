{# A pack in workgroup memory: a vector, where WGSL has one, so that it moves in one instruction. #}
{% import "elements/" ~ element ~ ".wgsl" as type %}
{% if is_emulated %}
{# Not an alias: naga writes one of an array as a second type in SPIR-V, and as a second constructor in HLSL. #}
struct Slot {
    values: array<Value, LANES>,
}
{% else %}
alias Slot = vec{{ type.lanes * (2 if type.is_complex else 1) }}<Real>;
{% endif %}

fn to_slot(values: array<Value, LANES>) -> Slot {
{% if is_emulated %}
    return Slot(values);
{% elif type.is_complex %}
    return Slot({% for lane in range(type.lanes) %}values[{{ lane }}].re, values[{{ lane }}].im, {% endfor %});
{% else %}
    return Slot({% for lane in range(type.lanes) %}values[{{ lane }}], {% endfor %});
{% endif %}
}

fn to_pack(slot: Slot) -> array<Value, LANES> {
{% if is_emulated %}
    return slot.values;
{% elif type.is_complex %}
    return array<Value, LANES>(
{% for lane in range(type.lanes) %}
        Value(slot[{{ 2 * lane }}], slot[{{ 2 * lane + 1 }}]),
{% endfor %}
    );
{% else %}
    return array<Value, LANES>({% for lane in range(type.lanes) %}slot[{{ lane }}], {% endfor %});
{% endif %}
}
