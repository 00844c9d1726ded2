// Reductions and scans over a subgroup, for the types and operations that WGSL has no built-in for.

#include "routine.h"

enum Operation { ADD, MIN, MAX };

// After the step with distance d, each lane holds the result for the 2d lanes that end with it.
static T inclusive(T x, enum Operation operation) {
    uint lane = get_sub_group_local_id();
    for (uint step = 0; step < 32 - clz(get_max_sub_group_size() - 1); step++) {
        uint distance = 1 << step;
        T earlier = sub_group_broadcast(x, lane < distance ? lane : lane - distance);
        T combined = operation == ADD ? (T)(earlier + x) : operation == MIN ? min(earlier, x) : max(earlier, x);
        x = lane < distance ? x : combined;
    }
    return x;
}

static T exclusive(T x, enum Operation operation, T identity) {
    uint lane = get_sub_group_local_id();
    T earlier = sub_group_broadcast(inclusive(x, operation), max(lane, 1u) - 1);
    return lane == 0 ? identity : earlier;
}

static T total(T x, enum Operation operation) {
    return sub_group_broadcast(inclusive(x, operation), get_sub_group_size() - 1);
}

T ROUTINE(sub_group_reduce_add)(T x) { return total(x, ADD); }
T ROUTINE(sub_group_reduce_min)(T x) { return total(x, MIN); }
T ROUTINE(sub_group_reduce_max)(T x) { return total(x, MAX); }
T ROUTINE(sub_group_scan_inclusive_add)(T x) { return inclusive(x, ADD); }
T ROUTINE(sub_group_scan_inclusive_min)(T x) { return inclusive(x, MIN); }
T ROUTINE(sub_group_scan_inclusive_max)(T x) { return inclusive(x, MAX); }
T ROUTINE(sub_group_scan_exclusive_add)(T x) { return exclusive(x, ADD, 0); }
T ROUTINE(sub_group_scan_exclusive_min)(T x) { return exclusive(x, MIN, LARGEST); }
T ROUTINE(sub_group_scan_exclusive_max)(T x) { return exclusive(x, MAX, SMALLEST); }
