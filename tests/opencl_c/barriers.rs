//! Barriers in control flow, and stores that race. Under two profiles these take the forms that FXC accepts.

use wgcl::Grid;

use crate::{every_queue, kernel, queue};

const GROUP: usize = 16;

/// Runs `body` in two groups on every profile, with `l` the local id and `x` a group's part of `data`.
fn assert_gives(body: &str, data: impl Fn(i32) -> i32, expected: impl Fn(i32) -> i32) {
    let source = format!(
        "#define SYNC barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE)
        kernel void barriers(global int *data, int size) {{
            local int tile[{GROUP}];
            int l = get_local_id(0);
            global int *x = data + get_group_id(0) * {GROUP};
            {body}
        }}"
    );
    let ids = || 0..2 * GROUP as i32;
    for queue in every_queue() {
        let buffer = queue.upload(&Vec::from_iter(ids().map(&data))).unwrap();
        let grid = Grid::new([2 * GROUP]).local([GROUP]);
        queue.launch(&kernel(&queue, &source), grid, (&buffer, GROUP as i32)).unwrap();
        assert_eq!(
            queue.read(&buffer).unwrap(),
            Vec::from_iter(ids().map(&expected)),
            "{:?}",
            queue.device().profile()
        );
    }
}

#[test]
fn a_return_that_nobody_takes_may_come_before_a_barrier() {
    assert_gives("if (l >= size) return; tile[l] = x[l]; SYNC; x[l] = tile[15 - l];", |id| id, |id| id ^ 15);
}

#[test]
fn each_group_may_read_its_own_number_of_turns() {
    let body = "int turns = x[0], value = l;
        for (int turn = 0; turn < turns; turn++) { tile[l] = value; SYNC; value = tile[(l + 1) % 16]; SYNC; }
        SYNC;
        x[l] = value;";
    assert_gives(body, |id| id / 16 * 5, |id| (id + id / 16 * 5) % 16);
}

#[test]
fn a_loop_with_barriers_may_count_from_the_local_id() {
    let body = "float sum = 0;
        bool odd = false;
        global int *own = x + l;
        for (int i = l; i < 3 * size; i += 16, odd = !odd) {
            tile[l] = i;
            SYNC;
            if (odd) for (int j = 0; j < *own; j++) sum += tile[j]; else sum += tile[0];
            SYNC;
        }
        *own = sum;";
    assert_gives(body, |id| id % 4, |id| 32 + (16..16 + id % 4).sum::<i32>());
}

#[test]
fn groups_may_take_different_arms_to_their_barriers() {
    let body = "int value = x[l];
        if (value < 16) { tile[l] = value; SYNC; value = tile[l ^ 1]; }
        else do { SYNC; tile[l] = value; SYNC; value = tile[l ^ 2] + 100; } while (value < 300);
        x[l] = value;";
    assert_gives(body, |id| id, |id| if id < 16 { id ^ 1 } else { (id ^ 2) + 300 });
}

#[test]
fn work_items_that_never_come_to_a_barrier_go_their_own_ways() {
    let body = "int value = x[l], steps = 0;
        for (; value > 0; value -= 3, steps++) if (value == 1000) SYNC; else if (value == 7) break;
        x[l] = steps;";
    assert_gives(body, |id| id, |id| if id >= 7 && id % 3 == 1 { (id - 7) / 3 } else { (id + 2) / 3 });
}

#[test]
fn work_items_may_all_store_one_value_to_one_place() {
    assert_gives(
        "int own = x[l] / 16; tile[0] = own; SYNC; x[0] = own + tile[0];",
        |id| id,
        |id| match id % 16 {
            0 => id / 16 * 2,
            _ => id,
        },
    );
}

#[test]
fn barriers_work_in_loops_and_helpers_that_return_early() {
    let source = "
        int exchange(local int *shared, int value, int skip) {
            if (skip) return value;
            shared[get_local_id(0)] = value;
            barrier(CLK_LOCAL_MEM_FENCE);
            value = shared[(get_local_id(0) + 1) % get_local_size(0)];
            barrier(CLK_LOCAL_MEM_FENCE);
            return value;
        }
        kernel void pass_around(global int *out, int rounds) {
            local int shared[24];
            int value = get_local_id(0);
            for (int round = 0; round < rounds; round++) value = exchange(shared, value, round == 2);
            out[get_global_id(0)] = value;
        }";
    let queue = queue();
    let out = queue.context().buffer::<i32>(48).unwrap();
    queue.launch(&kernel(&queue, source), Grid::new([48]).local([24]), (&out, 6i32)).unwrap();
    assert_eq!(queue.read(&out).unwrap(), (0..48).map(|id| (id + 5) % 24).collect::<Vec<i32>>());
}
