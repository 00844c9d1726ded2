//! The functions through which work-items cooperate: atomics, copies made by a group, and subgroups.

use wgcl::Grid;

use crate::sweep::{NATIVE, kernel};

/// Runs `source` in groups of `local` on a buffer that starts as `data`.
fn run(source: &str, global: usize, local: usize, data: &[i32]) -> Vec<i32> {
    let buffer = NATIVE.upload(data).unwrap();
    NATIVE.launch(&kernel(&NATIVE, source), Grid::new([global]).local([local]), (&buffer,)).unwrap();
    NATIVE.read(&buffer).unwrap()
}

#[test]
fn atomics_lose_no_update() {
    let source = "kernel void test(global int *a) {
        int i = get_global_id(0);
        local int count;
        if (get_local_id(0) == 0) count = 0;
        barrier(CLK_LOCAL_MEM_FENCE);
        atomic_inc(&count);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (get_local_id(0) == 0) atom_add(a, count);
        atomic_sub(a + 1, i);
        atomic_dec(a + 2);
        atomic_min(a + 3, 100 - i);
        atomic_max((global uint *)a + 4, 100 - i);
        atomic_or(a + 5, 1 << i % 20);
        atomic_and(a + 6, ~(1 << i % 20));
        atomic_xor(a + 7, i);
        for (int seen = 0, expected = -1; seen != expected;) {
            expected = seen;
            seen = atomic_cmpxchg(a + 8, expected, expected + 3);
        }
        atomic_add(a + 9, atomic_xchg((global float *)a + 10, 1.0f) == 0.0f);
    }";
    let result = run(source, 250, 50, &[0, 0, 0, 0, 0, 0, -1, 0, 0, 0, 0]);
    let xor = (0..250).fold(0, |a, b| a ^ b);
    assert_eq!(result, [250, -250 * 249 / 2, -250, -149, -1, 0xf_ffff, !0xf_ffff, xor, 750, 1, 0x3f80_0000]);
}

#[test]
fn the_explicit_atomics_of_opencl_c_3_work() {
    let source = "kernel void test(global int *a) {
        global atomic_int *shared = (global atomic_int *)a;
        atomic_fetch_add_explicit(shared, 2, memory_order_relaxed, memory_scope_work_group);
        int seen = atomic_load_explicit(shared + 1, memory_order_relaxed, memory_scope_work_group);
        while (!atomic_compare_exchange_weak_explicit(shared + 1, &seen, seen + 5, memory_order_relaxed,
                                                      memory_order_relaxed, memory_scope_work_group)) {}
        if (!atomic_flag_test_and_set_explicit((global atomic_flag *)a + 2, memory_order_relaxed, memory_scope_work_group))
            atomic_store_explicit(shared + 3, 7, memory_order_relaxed, memory_scope_work_group);
    }";
    let program = NATIVE.context().program(source).options("-cl-std=CL3.0").build().unwrap();
    let buffer = NATIVE.upload(&[0; 4]).unwrap();
    NATIVE.launch(&program.kernel("test").unwrap(), Grid::new([32]).local([32]), (&buffer,)).unwrap();
    assert_eq!(NATIVE.read(&buffer).unwrap(), [64, 160, 1, 7]);
}

#[test]
fn a_group_gathers_and_scatters() {
    let source = "kernel void test(global int *data) {
        local int2 tile[20];
        global int2 *pairs = (global int2 *)data;
        prefetch(pairs, 60);
        event_t event = async_work_group_strided_copy(tile, pairs, 10, 3, 0);
        event = async_work_group_copy(tile + 10, pairs + 40, 10, event);
        wait_group_events(1, &event);
        event = async_work_group_strided_copy(pairs + 60, tile, 20, 2, 0);
        wait_group_events(1, &event);
    }";
    let data: Vec<i32> = (0..200).collect();
    let mut expected = data.clone();
    for (position, from) in (0..30).step_by(3).chain(40..50).enumerate() {
        expected.copy_within(2 * from..2 * from + 2, 120 + 4 * position);
    }
    assert_eq!(run(source, 7, 7, &data), expected);
}

#[test]
fn subgroups_reduce_and_scan_where_the_device_has_them() {
    const FIELDS: usize = 16;
    let source = "kernel void test(global int *data) {
        global int *mine = data + 16 * get_global_id(0);
        int x = mine[0];
        mine[1] = get_sub_group_id();
        mine[2] = get_sub_group_local_id();
        mine[3] = get_sub_group_size();
        mine[4] = sub_group_reduce_add(x);
        mine[5] = sub_group_reduce_min(x);
        mine[6] = sub_group_reduce_max((double)x);
        mine[7] = sub_group_scan_inclusive_add((long)x << 32) >> 32;
        mine[8] = sub_group_scan_exclusive_add((float)x);
        mine[9] = sub_group_scan_exclusive_max(x);
        sub_group_barrier(CLK_GLOBAL_MEM_FENCE);
        mine[10] = sub_group_broadcast(x, 1);
        mine[11] = sub_group_any(x > 40) != 0;
        mine[12] = sub_group_all(x > -40) != 0;
        mine[13] = sub_group_shuffle_xor((char)x, 1);
        mine[14] = sub_group_shuffle_up((half)x, mine[2] % 2);
        mine[15] = get_num_sub_groups();
    }";
    if NATIVE.device().capabilities().subgroup_sizes.is_none() {
        let error = NATIVE.context().build(source).expect_err("the device has no subgroups");
        return assert!(error.to_string().contains("get_sub_group_id"), "{error}");
    }
    let mut rng = fastrand::Rng::with_seed(10);
    let data: Vec<i32> = (0..70 * FIELDS).map(|_| rng.i32(-50..50)).collect();
    let result = run(source, 70, 70, &data);
    for item in result.chunks(FIELDS) {
        let mut peers: Vec<&[i32]> = result.chunks(FIELDS).filter(|other| other[1] == item[1]).collect();
        peers.sort_by_key(|peer| peer[2]);
        let values: Vec<i32> = peers.iter().map(|peer| peer[0]).collect();
        let before = &values[..item[2] as usize];
        let (least, greatest) = (*values.iter().min().unwrap(), *values.iter().max().unwrap());
        let (sum_before, max_before) = (before.iter().sum(), before.iter().copied().max().unwrap_or(i32::MIN));
        let reductions = [values.len() as i32, values.iter().sum(), least, greatest];
        assert_eq!(item[3..7], reductions);
        assert_eq!(item[7..10], [sum_before + item[0], sum_before, max_before]);
        assert_eq!(item[10..13], [values[1], (greatest > 40).into(), (least > -40).into()]);
        assert_eq!(item[13..15], [values[before.len() ^ 1], values[before.len() & !1]]);
        assert_eq!(item[15] as usize, result.chunks(FIELDS).filter(|other| other[2] == 0).count());
    }
}
