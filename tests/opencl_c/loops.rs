//! Long loops, and control flow that WGSL cannot say directly.

use std::fmt::Write;

use wgcl::{Error, Grid};

use crate::{every_queue, kernel, minimal_queue, queue};

const STEPS: &str = "
    kernel void steps(global uint *out, uint outer, uint inner) {
        uint x = get_global_id(0);
        for (uint i = 0; i < outer; i++) {
            for (uint j = 0; j < inner; j++) x = x * 5 + j;
            if (i == outer - 1 && get_global_id(0) == 1) { out[1] = x; return; }
        }
        out[get_global_id(0)] = x;
    }";

#[test]
fn a_long_loop_is_right_or_an_error_that_says_why() {
    let queue = queue();
    let (steps, cap) = (kernel(&queue, STEPS), queue.device().capabilities().loop_iteration_cap);
    for (outer, inner) in [(1u32, 60_000u32), (1, 100_000), (1, 1_000_000), (900, 900), (3, 5)] {
        let out = queue.context().buffer::<u32>(2).unwrap();
        let outcome = queue.launch(&steps, 2, (&out, outer, inner)).unwrap().wait();
        let expected =
            [0u32, 1].map(|x| (0..outer * inner).fold(x, |x, step| x.wrapping_mul(5).wrapping_add(step % inner)));
        match outcome {
            Err(Error::KernelFault { reason, .. }) if cap.is_some_and(|cap| outer * inner > cap) => {
                assert!(reason.contains("loop iterations"), "{reason}");
            }
            outcome => assert_eq!(outcome.and_then(|()| queue.read(&out)).unwrap(), expected),
        }
    }
}

#[test]
fn guarded_loops_run_to_their_own_end() {
    let source = "
        kernel void collatz(global ulong *out, uint stride) {
            ulong count = 0;
            for (ulong x = 27; x != 1; x = x % 2 ? 3 * x + 1 : x / 2) count++;
            out[0] = count;
            for (uint i = 0xFFFFFFF0; i != 8; i += stride) out[1]++;
            for (size_t i = get_global_id(0); i < 100; i += stride) out[2] += i;
        }";
    for queue in every_queue() {
        let out = queue.context().buffer::<u64>(3).unwrap();
        queue.launch(&kernel(&queue, source), 1, (&out, 4u32)).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [111, 6, 1200]);
    }
}

#[test]
fn a_counter_that_ends_where_it_began_does_not_end_at_once() {
    let source = "
        #define ROUND(T, first, next) { \\
            uint ones = 0; \\
            for (T i = first;;) { if (ones >= most) break; ones = 2 * ones + 1; if ((next) == first) break; } \\
            *out++ = ones; \\
        }
        kernel void rounds(global uint *out, uint most) {
            ROUND(uint, 0, ++i) ROUND(ulong, 0, ++i) ROUND(uint, 9, i -= 2) ROUND(ushort, 5, i += 3)
        }";
    for queue in every_queue() {
        let out = queue.context().buffer::<u32>(4).unwrap();
        queue.launch(&kernel(&queue, source), 1, (&out, 100u32)).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [127; 4]);
    }
}

#[test]
fn batches_of_iterations_stop_where_the_loop_would() {
    let source = "
        #define COUNT(T, at) \\
            for (T i = first; i < (T)end; i += step) { if (i == (T)stop) break; sums[at] = sums[at] * 3 + i; } \\
            out[at] = sums[at];
        kernel void count(global uint *out, int first, int end, int step, int stop) {
            uint sums[3] = {0};
            COUNT(int, 0) COUNT(uint, 1) COUNT(long, 2)
        }";
    let queue = queue();
    let (count, out) = (kernel(&queue, source), queue.context().buffer::<u32>(3).unwrap());
    let (least, most) = (i32::MIN, i32::MAX);
    let edges = [
        [least, least + 2, 1, 0],
        [most - 21, most, 3, 0],
        [-20, -1, 1, -4],
        [-9, 30, 2, 0],
        [0, 1 << 30, 1 << 28, 1],
        [5, 3, 1, 0],
    ];
    for [first, end, step, stop] in (0..20).map(|end| [0, end, 1, 13]).chain(edges) {
        let sum = |widen: fn(i32) -> i64| {
            let counters = (widen(first)..widen(end)).step_by(step as usize).take_while(|&i| i != widen(stop));
            counters.fold(0u32, |sum, i| sum.wrapping_mul(3).wrapping_add(i as u32))
        };
        queue.launch(&count, 1, (&out, first, end, step, stop)).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [sum(i64::from), sum(|x| (x as u32).into()), sum(i64::from)]);
    }
}

#[test]
fn loops_of_whole_batches_need_no_rest() {
    let source = "
        kernel void sums(global const uint *in, global uint2 *out, uint stop) {
            uint sum = 0, i;
            for (i = get_local_id(0); i < 256; i += 4) { if (in[i] == stop) break; sum = 3 * sum + in[i]; }
            out[get_local_id(0)] = (uint2)(sum, i);
        }";
    let (queue, values) = (queue(), Vec::from_iter((0..256u32).map(|i| 7 * i)));
    let (input, out) = (queue.upload(&values).unwrap(), queue.context().buffer::<[u32; 2]>(4).unwrap());
    queue.launch(&kernel(&queue, source), Grid::new([4]).local([4]), (&input, &out, values[78])).unwrap();
    let expected = [256, 257, 78, 259].map(|end| {
        [(end % 4..end).step_by(4).fold(0u32, |sum, i| sum.wrapping_mul(3).wrapping_add(values[i])), end as u32]
    });
    assert_eq!(queue.read(&out).unwrap(), expected);
}

#[test]
fn tiles_that_load_early_are_the_right_ones() {
    let source = "
        kernel void tiles(global const int *a, global const short *b, global int *out, int n, int stop) {
            local int tile[8];
            int id = get_local_id(0), sum = 0;
            for (int start = 0, row = 1; start < n; start += 8, row *= 2) {
                if (start + id < n) tile[id] = a[start + id]; else tile[id] = -1;
                int extra = (id & 1 ? b[row + id] : b[id]) + (sum & 1 ? a[sum & 7] : b[start]);
                barrier(CLK_LOCAL_MEM_FENCE);
                sum = 3 * sum + tile[7 - id] + extra;
                if (start == stop) break;
                barrier(CLK_LOCAL_MEM_FENCE);
            }
            out[id] = sum;
        }";
    let (a, b) = (Vec::from_iter((0..40).map(|i| 11 * i + 5)), Vec::from_iter((0..40).map(|i| 7 - 3 * i as i16)));
    for queue in [queue(), minimal_queue()] {
        let (tiles, out) = (kernel(&queue, source), queue.context().buffer::<i32>(8).unwrap());
        let inputs = (queue.upload(&a).unwrap(), queue.upload(&b).unwrap());
        for (n, stop) in [(0, 99), (3, 99), (8, 99), (37, 99), (40, 16)] {
            let grid = Grid::new([8]).local([8]);
            queue.launch(&tiles, grid, (&inputs.0, &inputs.1, &out, n as i32, stop as i32)).unwrap();
            let step = |id: usize, sum: i32, start: usize| {
                let other = if start + 7 - id < n { a[start + 7 - id] } else { -1 };
                let first = i32::from(b[id + id % 2 * (1 << (start / 8))]);
                3 * sum + other + first + if sum & 1 == 1 { a[sum as usize & 7] } else { b[start].into() }
            };
            let expected = (0..8).map(|id| (0..n.min(stop + 1)).step_by(8).fold(0, |sum, start| step(id, sum, start)));
            assert_eq!(queue.read(&out).unwrap(), Vec::from_iter(expected), "{n} elements");
        }
    }
}

#[test]
fn what_a_loop_loads_outlives_it_in_work_items_that_leave_early() {
    let source = "
        int find(global const int *in, int wanted) { for (int i = 0;; i++) if (in[i] >= wanted) return in[i] + 100; }
        kernel void search(global const int *in, global int4 *out, global int *tickets) {
            int id = get_global_id(0), i = id, j = 0, left = id, last, ticket;
            do last = in[id] + i; while (i-- > 0);
            while (in[j] < 10 * id) j++;
            do ticket = atomic_inc(tickets + id); while (left--);
            out[id] = (int4)(last, in[j], find(in, 10 * id), ticket);
        }";
    let queue = queue();
    let values = queue.upload(&(0..16).map(|i| 10 * i + 1).collect::<Vec<i32>>()).unwrap();
    let [out, tickets] = [64, 16].map(|length| queue.context().buffer::<i32>(length).unwrap());
    queue.launch(&kernel(&queue, source), 16, (&values, &out, &tickets)).unwrap();
    let expected = (0..16).flat_map(|id| [10 * id + 1, 10 * id + 1, 10 * id + 101, id]);
    assert_eq!(queue.read(&out).unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn variables_trade_places_in_a_loop() {
    let source = "
        kernel void rotate3(global int *out, int n) {
            int a = 1, b = 2, c = 3;
            for (int i = 0; i < n; i++) { int t = a; a = b; b = c; c = t; if (i == 1) continue; out[3] += a; }
            out[0] = a, out[1] = b, out[2] = c;
        }";
    let queue = queue();
    let out = queue.context().buffer::<i32>(4).unwrap();
    queue.launch(&kernel(&queue, source), 1, (&out, 4i32)).unwrap();
    assert_eq!(queue.read(&out).unwrap(), [2, 3, 1, 5]);
}

#[test]
fn chains_may_be_longer_than_wgsl_can_nest() {
    const ARMS: i32 = 140;
    let (mut chain, mut returns, mut cases) = (String::new(), String::new(), String::new());
    for arm in 0..ARMS {
        let _ = write!(chain, "if (x == {arm}) {{ out[0] = {}; y = {arm}; }} else ", 3 * arm);
        let _ = write!(returns, "if (x == {arm}) return *p + {arm};");
        let _ = write!(cases, "case {arm}: out[2] = {}; break;", 5 * arm);
    }
    let source = format!(
        "int pick(int x, global int *p) {{ {returns} return -1; }}
         kernel void chains(global int *out) {{
             int x = get_global_id(0), y = -1;
             out += 4 * x;
             {chain} out[0] = -1;
             out[1] = pick(x, out);
             switch (x) {{ {cases} default: out[2] = -1; }}
             out[3] = y;
         }}"
    );
    let queue = queue();
    let out = queue.context().buffer::<i32>(4 * (ARMS as usize + 1)).unwrap();
    queue.launch(&kernel(&queue, &source), ARMS as usize + 1, (&out,)).unwrap();
    let expected: Vec<i32> = (0..ARMS).flat_map(|x| [3 * x, 4 * x, 5 * x, x]).chain([-1; 4]).collect();
    assert_eq!(queue.read(&out).unwrap(), expected);
}
