{# What the passes of a split product agree on: the verdict, and the power of two by which each line is scaled. #}
// The spread of a factor that no product may split.
const REFUSED = 64u;

// Scaled, the largest magnitude lies in [2^14, 2^15), just below f16's overflow.
const SCALED_EXPONENT = 14u;

// Lines are split only if their largest magnitude is within this many binades of 1, so that no scale overflows.
const EXPONENT_REACH = 48u;

{% if pass is undefined or pass == "Restore" %}
fn is_accepted() -> bool {
    let first = args.guard_offset / 4u;
    return guard[first + args.a_spread] + guard[first + args.b_spread] <= args.most_spread;
}
{% endif %}

fn line_exponent(largest: u32) -> u32 {
    return clamp(largest >> 23u, REAL_BIAS - EXPONENT_REACH, REAL_BIAS + EXPONENT_REACH);
}

fn scaling(largest: u32) -> f32 {
    return real_power_of_two(2u * REAL_BIAS + SCALED_EXPONENT - line_exponent(largest));
}

fn unscaling(largest: u32) -> f32 {
    return real_power_of_two(line_exponent(largest) - SCALED_EXPONENT);
}
