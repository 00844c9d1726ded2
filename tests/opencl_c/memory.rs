//! Pointers and memory, under every profile.

use wgcl::{Grid, Local, Null};

use crate::{effort, every_queue, kernel, minimal_queue, queue};

#[test]
fn narrow_stores_leave_their_neighbours_alone() {
    let source = "
        kernel void narrow(global uchar *bytes, global short *shorts, global uchar *flag) {
            size_t id = get_global_id(0);
            bytes[id] = 'a' + id;
            shorts[id] = -shorts[id];
            flag[1] = 0x5A;
        }";
    for queue in every_queue() {
        let [bytes, flag] = [(); 2].map(|()| queue.upload(&[0xFFu8; 8]).unwrap());
        let shorts = queue.upload(&[1i16, -2, 3, -4, 5, -6]).unwrap();
        queue.launch(&kernel(&queue, source), 5, (&bytes, &shorts, &flag)).unwrap();
        assert_eq!(queue.read(&bytes).unwrap(), b"abcde\xFF\xFF\xFF");
        assert_eq!(queue.read(&shorts).unwrap(), [-1, 2, -3, 4, -5, -6]);
        assert_eq!(queue.read(&flag).unwrap()[..4], [0xFF, 0x5A, 0xFF, 0xFF]);
    }
}

#[test]
fn swapped_bytes_are_stored_as_shorts() {
    let source = "
        kernel void swap(global ushort *to, global ushort *from) {
            int id = get_global_id(0);
            to[id] = (from[id] & 0x00FF) << 8 | (from[id] & 0xFF00) >> 8;
        }";
    let (queue, shorts) = (queue(), [0u16, 0xFFFF, 0xAABB, 0x1234, 0x0FF0, 1, 0x8000, 0xB00A]);
    let [to, from] = [(); 2].map(|()| queue.upload(&shorts).unwrap());
    queue.launch(&kernel(&queue, source), shorts.len(), (&to, &from)).unwrap();
    assert_eq!(queue.read(&to).unwrap(), shorts.map(u16::swap_bytes));
}

#[test]
fn runs_of_bytes_land_at_any_offset_and_stride() {
    const ITEMS: usize = 45;
    let queue = queue();
    for count in 1..=6 {
        let source = format!(
            "kernel void runs(global uchar *out, int start, int stride, int absent) {{
                int id = get_global_id(0);
                if (id != absent) for (int i = 0; i < {count}; i++) out[start + id * stride + i] = 1 + id + 40 * i;
            }}"
        );
        let runs = kernel(&queue, &source);
        for (start, stride, absent) in
            [(0, count, -1), (1, count, -1), (2, count, 9), (4, count, 0), (0, count + 1, -1), (299, -count, -1)]
        {
            let mut expected = [0xFFu8; 360];
            let out = queue.upload(&expected).unwrap();
            queue.launch(&runs, ITEMS, (&out, start, stride, absent)).unwrap();
            for id in (0..ITEMS as i32).filter(|&id| id != absent) {
                (0..count).for_each(|i| expected[(start + id * stride + i) as usize] = (1 + id + 40 * i) as u8);
            }
            assert_eq!(queue.read(&out).unwrap(), expected, "{count} bytes from {start} by {stride}");
        }
    }
}

#[test]
fn casts_see_the_same_bytes() {
    let source = "
        typedef struct { uint first, second; } Pair;
        typedef struct __attribute__((packed)) { uchar tag; ulong value; } Packed;
        kernel void casts(global const uchar *in, global ulong *out, global Packed *packed, int one) {
            out[0] = *(global const uint *)((global const uchar *)(global const Pair *)in + 4);
            out[1] = ((global const ushort8 *)in)->s7;
            out[2] = ((global const Packed *)in)[one - 1].value;
            out[3] = as_ulong(vload8(0, in + 3 * one));
            packed[one].value = *(global const ulong *)in;
        }";
    for queue in every_queue() {
        let bytes: Vec<u8> = (0..16).collect();
        let (out, packed) = (queue.context().buffer::<u64>(4).unwrap(), queue.upload(&[0xFFu8; 27]).unwrap());
        queue.launch(&kernel(&queue, source), 1, (&queue.upload(&bytes).unwrap(), &out, &packed, 1i32)).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [0x07060504, 0x0F0E, 0x0807060504030201, 0x0A09080706050403]);
        assert_eq!(queue.read(&packed).unwrap(), [&[0xFF; 10], &bytes[..8], &[0xFF; 9]].concat());
    }
}

#[test]
fn arguments_may_overlap_at_any_offset() {
    let source = "
        kernel void overlap(global float *a, global float *b, global int *distance) {
            a[1] = 10;
            float4 copied = *(global float4 *)b;
            b[0] = 20;
            a[0] = a[1] + copied.x + copied.w;
            *distance = a + 1 == b && a < b ? b - a : -1;
        }";
    for queue in every_queue() {
        let (all, distance) =
            (queue.upload(&[0.0f32, 1.0, 2.0, 3.0, 4.0, 5.0]).unwrap(), queue.upload(&[0i32]).unwrap());
        queue
            .launch(&kernel(&queue, source), 1, (&all.slice(1..).unwrap(), &all.slice(2..).unwrap(), &distance))
            .unwrap();
        assert_eq!(queue.read(&all).unwrap(), [0.0, 35.0, 20.0, 3.0, 4.0, 5.0]);
        assert_eq!(queue.read(&distance).unwrap(), [1]);
    }
}

#[test]
fn a_load_that_overtakes_stores_sees_the_last_of_them() {
    let source = "
        kernel void stir(global uint2 *pairs, global ushort *shorts, global const uint *places, int n) {
            for (int i = 0; i < n; i++) pairs[places[i]] = 3 * pairs[places[i + 1]].yx + i;
            #pragma unroll
            for (int i = 0; i < 12; i++) shorts[places[i]] += shorts[places[i + 2]] + (i < n ? shorts[3] : 0);
        }";
    let mut rng = fastrand::Rng::with_seed(3);
    for queue in [queue(), minimal_queue()] {
        let stir = kernel(&queue, source);
        for n in 0..20 {
            let places: [u32; 20] = std::array::from_fn(|_| rng.u32(..4));
            let (mut pairs, mut shorts) = ([[1u32, 2], [3, 4], [5, 6], [7, 8]], [1u16, 2, 3, 4]);
            let buffers = (queue.upload(&pairs).unwrap(), queue.upload(&shorts).unwrap());
            queue.launch(&stir, 1, (&buffers.0, &buffers.1, &queue.upload(&places).unwrap(), n as i32)).unwrap();
            let place = |i: usize| places[i] as usize;
            for i in 0..n {
                pairs[place(i)] = [1, 0].map(|lane| pairs[place(i + 1)][lane].wrapping_mul(3).wrapping_add(i as u32));
            }
            for i in 0..12 {
                let terms = [shorts[place(i)], shorts[place(i + 2)], if i < n { shorts[3] } else { 0 }];
                shorts[place(i)] = terms.into_iter().fold(0, u16::wrapping_add);
            }
            assert_eq!(queue.read(&buffers.0).unwrap(), pairs, "{places:?}");
            assert_eq!(queue.read(&buffers.1).unwrap(), shorts, "{places:?}");
        }
    }
}

#[test]
fn pointers_are_chosen_at_run_time_and_may_be_null() {
    let source = "
        kernel void choose(global int *a, global int *b, global const int *optional, int rounds) {
            global int *from = a, *to = b, *found = 0;
            for (int round = 0; round < rounds; round++) {
                *to = *from + (optional ? *optional : 1);
                if (*to == 3) found = to;
                global int *t = from; from = to; to = t;
            }
            if (found) found[1] = 7;
            for (global int *p = a + 3; p >= a; p--) b[2] += 1;
        }";
    for queue in every_queue() {
        let (choose, ten) = (kernel(&queue, source), queue.upload(&[10i32]).unwrap());
        let [a, b, c, d] = [(); 4].map(|()| queue.context().buffer::<i32>(4).unwrap());
        queue.launch(&choose, 1, (&a, &b, Null, 4i32)).unwrap();
        queue.launch(&choose, 1, (&c, &d, &ten, 3i32)).unwrap();
        let results = [a, b, c, d].map(|buffer| queue.read(&buffer).unwrap());
        assert_eq!(results, [[4, 0, 0, 0], [3, 7, 4, 0], [20, 0, 0, 0], [30, 0, 4, 0]]);
    }
}

#[test]
fn structs_arrive_by_value_and_tables_hold_pointers() {
    let source = "
        typedef struct { char small; short middle; float weights[3]; long large; } Settings;
        constant short primes[] = {2, 3, 5, 7}, squares[] = {0, 1, 4, 9};
        constant short *constant tables[] = {primes, squares + 1};
        kernel void look_up(Settings settings, global long *out) {
            size_t id = get_global_id(0);
            out[id] = settings.large + settings.small * settings.middle + (long)settings.weights[id];
            out[id] += tables[id & 1][id];
        }";
    let weights = [100.0f32, 200.0, 300.0].map(f32::to_bits);
    let settings = [1000 << 16 | 0xFE, weights[0], weights[1], weights[2], 0, 1];
    for queue in every_queue() {
        let out = queue.context().buffer::<i64>(3).unwrap();
        queue.launch(&kernel(&queue, source), 3, (settings, &out)).unwrap();
        assert_eq!(queue.read(&out).unwrap(), [102, 204, 305].map(|rest| (1 << 32) - 2000 + rest));
    }
}

#[test]
fn atomics_share_a_buffer_with_each_other_and_with_plain_accesses() {
    let source = "
        kernel void tally(global int *words) {
            int id = get_global_id(0);
            atomic_min(words, 5 - id);
            atomic_max((global uint *)words + 1, (uint)(5 - id));
            int seen;
            do seen = *(volatile global int *)(words + 2);
            while (atomic_cmpxchg(words + 2, seen, as_int(as_float(seen) + 0.5f)) != seen);
            if (id < 3) ((global uchar *)(words + 3))[id] = id + 1;
        }";
    for queue in every_queue() {
        let words = queue.context().buffer::<i32>(4).unwrap();
        queue.launch(&kernel(&queue, source), 100, (&words,)).unwrap();
        assert_eq!(queue.read(&words).unwrap(), [-94, -1, 50f32.to_bits() as i32, 0x030201]);
    }
}

#[test]
fn the_last_group_to_finish_sees_what_the_others_fenced() {
    let source = "
        kernel void total(global uint *partials, global uint *finished, global uint *totals, uint round) {
            local bool is_last;
            size_t id = get_local_id(0), items = get_global_size(0);
            partials[get_global_id(0) * 37 % items] = round;
            mem_fence(CLK_GLOBAL_MEM_FENCE);
            barrier(CLK_LOCAL_MEM_FENCE);
            if (id == 0) is_last = atomic_inc(finished + round) == get_num_groups(0) - 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            uint sum = 0;
            if (is_last) for (size_t i = id; i < items; i += 64) sum += ((volatile global uint *)partials)[i];
            atomic_add(totals + round, sum);
        }";
    let (queue, rounds) = (queue(), 8 * effort() as u32);
    let (total, items) = (kernel(&queue, source), if queue.device().is_software() { 1 << 9 } else { 1 << 16 });
    let [partials, finished, totals] =
        [items, rounds, rounds].map(|length| queue.context().buffer::<u32>(length as usize).unwrap());
    for round in 0..rounds {
        queue.launch(&total, Grid::new([items as usize]).local([64]), (&partials, &finished, &totals, round)).unwrap();
    }
    assert_eq!(queue.read(&totals).unwrap(), Vec::from_iter((0..rounds).map(|round| round * items)));
}

#[test]
fn a_flag_after_a_fence_is_never_seen_before_its_data() {
    let source = "
        kernel void pass(global uint *data, volatile global uint *flags, global uint *stale, uint round) {
            uint pairs = get_global_size(0) / 2, pair = get_group_id(0) / 2 * 64 + get_local_id(0);
            uint place = pair * 1021 % pairs;
            if (get_group_id(0) % 2 == 0) {
                data[place] = round;
                write_mem_fence(CLK_GLOBAL_MEM_FENCE);
                flags[pair] = round;
            } else for (int look = 0; look < 8; look++) {
                uint flag = flags[pair];
                read_mem_fence(CLK_GLOBAL_MEM_FENCE);
                if (data[place] < flag) atomic_inc(stale);
            }
        }";
    let queue = queue();
    let (pass, pairs) = (kernel(&queue, source), if queue.device().is_software() { 1 << 8 } else { 1 << 18 });
    let [data, flags, stale] = [pairs, pairs, 1].map(|length| queue.context().buffer::<u32>(length).unwrap());
    let rounds = 8 * effort() as u32;
    for round in 1..=rounds {
        queue.launch(&pass, Grid::new([2 * pairs]).local([64]), (&data, &flags, &stale, round)).unwrap();
    }
    assert_eq!(queue.read(&stale).unwrap(), [0]);
    assert_eq!(queue.read(&data).unwrap(), vec![rounds; pairs]);
}

#[test]
fn a_work_item_sees_its_own_bytes_in_order_whoever_stores_them() {
    let source = "
        kernel void again(global uchar *bytes, int rounds, int same) {
            int id = get_global_id(0);
            for (int round = 0; round < rounds; round++) {
                bytes[id] = bytes[id * same] + id;
                if ((id + round) % 3 == 0) bytes[id] = bytes[id * same] * 5;
            }
        }";
    let queue = queue();
    let bytes = queue.context().buffer::<u8>(256).unwrap();
    queue.launch(&kernel(&queue, source), 256, (&bytes, 20i32, 1i32)).unwrap();
    let step = |id: u32, byte: u32, round: u32| (byte + id) * if (id + round).is_multiple_of(3) { 5 } else { 1 } % 256;
    let expected = (0..256).map(|id| (0..20).fold(0, |byte, round| step(id, byte, round)) as u8);
    assert_eq!(queue.read(&bytes).unwrap(), Vec::from_iter(expected));
}

#[test]
fn local_memory_starts_as_zeros() {
    let source = "
        kernel void peek(global int *out, local int *given, int limit) {
            local int whole[16], partly[16], conditional[16], large[2000];
            int id = get_local_id(0);
            out += 5 * get_global_id(0);
            whole[id] = 1;
            partly[id / 2] = 1;
            if (id < limit) conditional[id] = 1;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[0] = whole[15 - id], out[1] = partly[id], out[2] = conditional[id];
            out[3] = given[id], out[4] = large[1999 - id];
            barrier(CLK_LOCAL_MEM_FENCE);
            whole[id] = partly[id] = conditional[id] = given[id] = large[1999 - id] = -1;
        }";
    let queue = queue();
    let out = queue.context().buffer::<i32>(5 * 16 * 40).unwrap();
    queue
        .launch(&kernel(&queue, source), Grid::new([16 * 40]).local([16]), (&out, Local::of::<i32>(16), 3i32))
        .unwrap();
    let expected = (0..16 * 40).flat_map(|id| [1, i32::from(id % 16 < 8), i32::from(id % 16 < 3), 0, 0]);
    assert_eq!(queue.read(&out).unwrap(), expected.collect::<Vec<_>>());
}

#[test]
fn wild_indices_stay_inside_their_arrays() {
    let source = "
        kernel void wild(global int *out, int far) {
            local int before[4], middle[4], after[4];
            int id = get_local_id(0), own[4] = {0}, other[4] = {0};
            before[id] = after[id] = other[id] = 1;
            for (int i = -far; i < far; i += far / 50) middle[i] = own[i] = 9;
            for (int i = 0; i < 300; i++) if (i >= id) middle[i - 7] = own[id + i] = 9;
            if (far == 0) middle[1000] = own[-1] = 9;
            barrier(CLK_LOCAL_MEM_FENCE);
            out[id] = before[id] + after[id] + other[id] + (own[id] + middle[id] == 18);
        }";
    let queue = queue();
    let out = queue.context().buffer::<i32>(4).unwrap();
    queue.launch(&kernel(&queue, source), Grid::new([4]).local([4]), (&out, 500_000_000i32)).unwrap();
    assert!(queue.read(&out).unwrap().iter().all(|sum| (3..=4).contains(sum)));
}
