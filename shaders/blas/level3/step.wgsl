{# One invocation's share of a step of both factors, on its way from storage to workgroup memory.
   It is held as it was read, in packs of bits: any arithmetic on them would wait for memory. #}
struct Step {
{% for f in factors %}
{% for n in range(f.moves) %}
    {{ f.name }}{{ n }}: vec4<u32>,
{% endfor %}
{% endfor %}
}

fn fetch_edge(k: u32) -> Step {
    return Step(
{% for f in factors %}
{% for n in range(f.moves) %}
        {{ f.name }}_read_edge({{ n }}u, k),
{% endfor %}
{% endfor %}
    );
}

fn fetch(advance: u32) -> Step {
    var step: Step;
{% for f in factors %}
{% for n in range(f.moves) %}
    step.{{ f.name }}{{ n }} = {{ f.name }}_read({{ f.name }}_cursor{{ n }});
    {{ f.name }}_cursor{{ n }} = {{ f.name }}_advanced({{ f.name }}_cursor{{ n }}, advance);
{% endfor %}
{% endfor %}
    return step;
}

fn stash(step: Step, stage: u32) {
{% for f in factors %}
    if {{ "invocation < " ~ f.stage.packs ~ "u" if f.stage.packs < invocations else "true" }} {
{% for n in range(f.moves) %}
        {{ f.name }}_stash({{ n }}u, stage, step.{{ f.name }}{{ n }});
{% endfor %}
    }
{% endfor %}
}
