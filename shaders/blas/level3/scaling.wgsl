{# The power of two by which a row is scaled before it is split into halves, from the bits of its largest magnitude. #}
// Scaled, the largest magnitude lies in [2^14, 2^15), just below f16's overflow.
const SCALED_EXPONENT = 14u;

// Rows are split only if their largest magnitude is within this many binades of 1, so that no scale overflows.
const EXPONENT_REACH = 48u;

fn row_exponent(largest: u32) -> u32 {
    return clamp(largest >> 23u, REAL_BIAS - EXPONENT_REACH, REAL_BIAS + EXPONENT_REACH);
}

fn scaling(largest: u32) -> f32 {
    return real_power_of_two(2u * REAL_BIAS + SCALED_EXPONENT - row_exponent(largest));
}

fn unscaling(largest: u32) -> f32 {
    return real_power_of_two(row_exponent(largest) - SCALED_EXPONENT);
}
