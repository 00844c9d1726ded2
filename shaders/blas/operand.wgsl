{# The one reader and writer of operands; src/blas/operand.rs passes what it needs. For an operand `a` it defines:

   a_index(entry, i, j) -> u32     where element (i, j) of a batch entry is, or would be
   a_load(index) -> Value          a stored element, conjugated if the view is; a_store(index, value) if written
   a_load_pack(index)              the elements of the 16 bytes from an aligned index; a_store_pack likewise
   a_fetch(entry, top, rows, j, is_inside)   the bits of the pack that starts in row `top`, which may be negative,
                                   if it holds an element of rows 0..rows; a_unpack(bits) gives its elements
   a_diagonals() -> vec2<i32>      the first and the last stored diagonal, j - i, but no further out than FAR
   a_holds(i, j) -> bool           whether (i, j) is among the stored diagonals
   a_meets(i0, i1, j0, j1)         whether it holds any element of rows i0..=i1 and columns j0..=j1
   a_is_plain(i0, i1, j0, j1)      whether a_load alone gives every element of them
   a_meant(stored, i, j) -> Value  what a stored value stands for, which differs on a unit or Hermitian diagonal
   a_own(entry, i, j) -> Value     element (i, j) if it is among the stored diagonals, else zero
   a_at(entry, i, j) -> Value      element (i, j) of the matrix that the view means

   Nothing here checks i and j against the shape. Index arithmetic wraps, which is how strides can be negative.
   A load that is not wanted goes to index 0, which every binding has, and is thrown away: that needs no branch. #}
{% macro operand(a, form, device) %}
{% import "elements/" ~ form.element ~ ".wgsl" as type %}
{% set flags = "args." ~ a ~ "_flags" %}
{{ addressing(a, form) }}
fn {{ a }}_seen(value: Value) -> Value {
{% if type.is_complex %}
    return conj_if(value, ({{ flags }} & CONJUGATED) != 0u);
{% else %}
    return value;
{% endif %}
}

fn {{ a }}_load(index: u32) -> Value {
    return {{ a }}_seen({{ type.load(a, form.written, device) }});
}
{% if form.written %}

fn {{ a }}_store(index: u32, seen: Value) {
    let value = {{ a }}_seen(seen);
    {{ type.store(a, device) }}
}
{% endif %}
{% if form.packs %}

fn {{ a }}_load_pack(index: u32) -> array<Value, {{ type.lanes }}> {
    return {{ a }}_unpack(loaded_pack({{ a }}_packs[index / {{ type.lanes }}u]));
}

fn {{ a }}_fetch(entry: u32, top: u32, rows: u32, j: u32, is_inside: bool) -> vec4<u32> {
    let first = max(i32(top), 0);
    let last = min(i32(top) + {{ type.lanes }}, i32(rows)) - 1;
    let is_wanted = is_inside & (first <= last) & {{ a }}_meets(u32(first), u32(last), j, j);
    return loaded_pack({{ a }}_packs[select(0u, {{ a }}_index(entry, top, j) / {{ type.lanes }}u, is_wanted)]);
}

fn {{ a }}_unpack(bits: vec4<u32>) -> array<Value, {{ type.lanes }}> {
    return array({% for lane in range(type.lanes) %}{{ a }}_seen({{ type.lane("bits", lane) }}), {% endfor %});
}
{% if form.written %}

fn {{ a }}_store_pack(index: u32, seen: array<Value, {{ type.lanes }}>) {
    let values = array({% for lane in range(type.lanes) %}{{ a }}_seen(seen[{{ lane }}]), {% endfor %});
    {{ a }}_packs[index / {{ type.lanes }}u] = stored_pack({{ type.pack("values") }});
}
{% endif %}
{% endif %}

{% if form.structured %}
fn {{ a }}_meets(i0: u32, i1: u32, j0: u32, j1: u32) -> bool {
    return (i32(j1 - i0) >= i32(args.{{ a }}_first_diagonal)) & (i32(j0 - i1) <= i32(args.{{ a }}_last_diagonal));
}

fn {{ a }}_diagonals() -> vec2<i32> {
    return clamp(vec2(i32(args.{{ a }}_first_diagonal), i32(args.{{ a }}_last_diagonal)), vec2(-FAR), vec2(FAR));
}

fn {{ a }}_holds(i: u32, j: u32) -> bool { return {{ a }}_meets(i, i, j, j); }

fn {{ a }}_is_plain(i0: u32, i1: u32, j0: u32, j1: u32) -> bool {
    let main = i32(args.{{ a }}_main_diagonal);
    return {{ a }}_holds(i1, j0) & {{ a }}_holds(i0, j1) & ((main < i32(j0 - i1)) | (main > i32(j1 - i0)));
}

fn {{ a }}_meant(stored: Value, i: u32, j: u32) -> Value {
    let special = select(0u, {{ flags }}, j - i == args.{{ a }}_main_diagonal);
    let value = choose(stored, from_real(real_part(stored)), (special & REAL_DIAGONAL) != 0u);
    return choose(value, one(), (special & UNIT_DIAGONAL) != 0u);
}

fn {{ a }}_own(entry: u32, i: u32, j: u32) -> Value {
    let is_held = {{ a }}_holds(i, j);
    let stored = {{ a }}_load(select(0u, {{ a }}_index(entry, i, j), is_held));
    return choose(zero(), {{ a }}_meant(stored, i, j), is_held);
}
{% else %}
fn {{ a }}_meets(i0: u32, i1: u32, j0: u32, j1: u32) -> bool { return true; }
fn {{ a }}_diagonals() -> vec2<i32> { return vec2(-FAR, FAR); }
fn {{ a }}_holds(i: u32, j: u32) -> bool { return true; }
fn {{ a }}_is_plain(i0: u32, i1: u32, j0: u32, j1: u32) -> bool { return true; }
fn {{ a }}_meant(stored: Value, i: u32, j: u32) -> Value { return stored; }
fn {{ a }}_own(entry: u32, i: u32, j: u32) -> Value { return {{ a }}_load({{ a }}_index(entry, i, j)); }
{% endif %}

{% if form.mirrored %}
// What stands across the main diagonal from a stored value.
fn {{ a }}_mirror(value: Value) -> Value { return conj_if(value, ({{ flags }} & CONJUGATED_MIRROR) != 0u); }

fn {{ a }}_at(entry: u32, i: u32, j: u32) -> Value {
    let is_own = {{ a }}_holds(i, j);
    let main = args.{{ a }}_main_diagonal;
    let value = {{ a }}_own(entry, select(j - main, i, is_own), select(i + main, j, is_own));
    return choose({{ a }}_mirror(value), value, is_own);
}
{% else %}
fn {{ a }}_at(entry: u32, i: u32, j: u32) -> Value { return {{ a }}_own(entry, i, j); }
{% endif %}
{% endmacro %}

{# Defines `a_index` alone, for an operand that holds no numbers. #}
{% macro addressing(a, form) %}
{% import "elements/" ~ form.element ~ ".wgsl" as type %}
fn {{ a }}_index(entry: u32, i: u32, j: u32) -> u32 {
    var index = args.{{ a }}_offset / {{ 16 // type.lanes }}u + args.{{ a }}_origin;
    index += entry * args.{{ a }}_batch_stride + i * args.{{ a }}_row_stride;
{% if not form.vector %}
    index += j * args.{{ a }}_column_stride;
{% endif %}
{% if form.bent %}
    index += bent(i, args.{{ a }}_flags, ROW_BEND_SHIFT) + bent(j, args.{{ a }}_flags, COLUMN_BEND_SHIFT);
{% endif %}
    return index;
}
{% endmacro %}

{# Defines `get_alpha() -> Value` for a scalar named alpha, wherever it lives. #}
{% macro scalar(name, form, device) %}
{% if form.on_device %}
{% set vector = {"element": form.element, "vector": true, "written": false, "packs": false, "structured": false,
                 "mirrored": false, "bent": false} %}
{{ operand(name, vector, device) }}
fn get_{{ name }}() -> Value { return {{ name }}_at(0u, 0u, 0u); }
{% else %}
{% import "elements/" ~ form.element ~ ".wgsl" as type %}
fn get_{{ name }}() -> Value {
    let bits = array({% for word in range(4 // type.lanes) %}args.{{ name }}_{{ word }}, {% endfor %});
    return {{ type.lane("bits", 0) }};
}
{% endif %}
{% endmacro %}
