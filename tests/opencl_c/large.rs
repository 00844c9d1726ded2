//! Programs too large to be one WGSL function: those with routines, which are not inlined, and those cut into parts.

use wgcl::Grid;
use wgcl::translate::{Capabilities, Options, Source, Variant, build};

use crate::{kernel, minimal_queue, queue};

/// `OFTEN` makes a function seem too costly to inline, by calls that then turn out never to run.
const MACROS: &str = "
    #define X4(s) s s s s
    #define X16(s) X4(X4(s))
    #define OFTEN(call) { int never = 0; if (never) { X4(X16(X16(call;))) } }
    #define STIR(x) X16(x = x * 33 ^ x >> 7; x = x * 33 ^ x >> 7;)
";

fn stirred(x: u32) -> u32 {
    (0..32).fold(x, |x, _| x.wrapping_mul(33) ^ x >> 7)
}

/// Whether the WGSL has a routine or a part called `name`, so that a test gets to what it is meant for.
pub fn has_function(source: &str, name: &str) -> bool {
    let program = build(&Source::new("test.cl", source), &[], &Options::default(), &Capabilities::desktop()).unwrap();
    let variant = Variant::usual(&program.signatures()[0], program.usage(0).unwrap(), [64, 1, 1], 0);
    program.translate(0, &variant).unwrap().wgsl.contains(&format!("\nfn {name}_"))
}

#[test]
fn routines_take_and_give_every_kind_of_value() {
    let source = MACROS.to_owned()
        + "
        uint *advance(uint *to, const uint *from, global uint *absent, bool skips) {
            if (absent) *absent = 0;
            if (skips) return to;
            STIR(*to)
            *to += *from;
            return to + 1;
        }
        bool twice(uint *pair, uint *other, global uchar *bytes, char small, ulong wide) {
            uint *next = advance(pair, other, 0, small < 0);
            advance(next, next, 0, false);
            STIR(*other)
            bytes[get_global_id(0)] += small + (wide >> 32);
            return next == pair;
        }
        kernel void k(global uint *words, global uchar *first, global uchar *second) {
            OFTEN(advance(0, 0, 0, 0)) OFTEN(twice(0, 0, 0, 0, 0))
            uint id = get_global_id(0), pair[2] = {id, ~id}, lone = 7 * id;
            uint skipped = twice(pair, &lone, first, id, (ulong)id << 33);
            for (uint i = 0; i < id % 3; i++) skipped += twice(pair, pair + 1, i ? first : second, -1, 0);
            vstore4((uint4)(pair[0], pair[1], lone, skipped), id, words);
        }";
    assert!(has_function(&source, "advance") && has_function(&source, "twice"));
    let expected = |id: u32| {
        let (mut pair, skips) = ([id, !id], id >= 128);
        if !skips {
            pair[0] = stirred(pair[0]).wrapping_add(7 * id);
        }
        pair[usize::from(!skips)] = stirred(pair[usize::from(!skips)]).wrapping_mul(2);
        (0..id % 3).for_each(|_| pair = [stirred(pair[0]).wrapping_mul(2), stirred(pair[1])]);
        let bytes = [(3 * id - u32::from(id % 3 == 2)) as u8, if id.is_multiple_of(3) { 0 } else { 255 }];
        ([pair[0], pair[1], stirred(7 * id), u32::from(skips) + id % 3], bytes)
    };
    let (words, bytes): (Vec<[u32; 4]>, Vec<[u8; 2]>) = (0..256).map(expected).unzip();
    for queue in [queue(), minimal_queue()] {
        let out = queue.context().buffer::<u32>(1024).unwrap();
        let buffers = [0, 1].map(|_| queue.upload(&[0u8; 256]).unwrap());
        queue.launch(&kernel(&queue, &source), 256, (&out, &buffers[0], &buffers[1])).unwrap();
        assert_eq!(queue.read(&out).unwrap(), words.concat());
        for (position, buffer) in buffers.iter().enumerate() {
            assert_eq!(queue.read(buffer).unwrap(), Vec::from_iter(bytes.iter().map(|pair| pair[position])));
        }
    }
}

#[test]
fn routines_share_local_memory_and_keep_floats_exact() {
    let source = MACROS.to_owned()
        + "
        float trade(local uint *shared, uint *own, const float *terms, float zero) {
            STIR(*own)
            shared[get_local_id(0)] += *own;
            return isnan(terms[2] * zero) + (terms[0] - terms[1]);
        }
        void swap(local uint *shared, uint *own) {
            barrier(CLK_LOCAL_MEM_FENCE);
            *own = shared[get_local_id(0) ^ 63];
            barrier(CLK_LOCAL_MEM_FENCE);
            STIR(*own)
        }
        kernel void k(global uint *words, global float *reals, float infinity) {
            OFTEN(trade(0, 0, 0, 0)) OFTEN(swap(0, 0))
            local uint shared[64];
            uint id = get_global_id(0), own = id;
            float terms[3] = {reals[id] + 0x1p23f, 0x1p23f, infinity};
            shared[get_local_id(0)] = 0;
            trade(shared, &own, terms, 1);
            reals[id] = trade(shared, &own, terms, 0);
            swap(shared, &own);
            words[id] = own;
        }";
    assert!(has_function(&source, "trade") && !has_function(&source, "swap"));
    let queue = queue();
    let (words, reals) = (queue.context().buffer::<u32>(128).unwrap(), queue.upload(&[2.25f32; 128]).unwrap());
    queue.launch(&kernel(&queue, &source), Grid::new([128]).local([64]), (&words, &reals, f32::INFINITY)).unwrap();
    let expected = (0..128).map(|id| stirred(stirred(id ^ 63).wrapping_add(stirred(stirred(id ^ 63)))));
    assert_eq!(queue.read(&words).unwrap(), Vec::from_iter(expected));
    assert_eq!(queue.read(&reals).unwrap(), [3.0; 128]);
}

#[test]
fn values_of_every_type_pass_between_parts() {
    // Drivers see that this changes nothing, and so compile it quickly.
    let source = MACROS.to_owned()
        + "
        #define WAIT X4(X16(X16(id = (id | n) & id;)))
        kernel void k(global long *out, uint n) {
            uint id = get_global_id(0);
            long wide = out[id], table[3] = {wide, 2, 3};
            double real = wide;
            half small = id;
            bool is_odd = id & 1;
            WAIT
            for (uint i = 0; i < n; i++) {
                WAIT
                if (i == id) break;
                table[i % 3] += get_local_id(0);
                WAIT
                if (is_odd) continue;
                WAIT
                real *= 2;
            }
            WAIT
            if (id == 7) return;
            WAIT
            out[id] = table[id % 3] + (long)real + (int)small;
        }";
    assert!(has_function(&source, "part"));
    let start = |id: i64| id << 40;
    let expected = |id: i64| {
        let (mut table, trips) = ([start(id), 2, 3], id.min(5));
        (0..trips).for_each(|i| table[i as usize % 3] += id % 8);
        if id == 7 { start(id) } else { table[id as usize % 3] + (start(id) << (trips * (1 - id % 2))) + id }
    };
    for queue in [queue(), minimal_queue()] {
        let out = queue.upload(&Vec::from_iter((0..16).map(start))).unwrap();
        queue.launch(&kernel(&queue, &source), Grid::new([16]).local([8]), (&out, 5u32)).unwrap();
        assert_eq!(queue.read(&out).unwrap(), Vec::from_iter((0..16).map(expected)));
    }
}

#[test]
fn any_of_many_exits_in_a_row_is_taken() {
    let row = |exit: &str| {
        String::from_iter((0..100).map(|i| format!("x = x * 3 + {i}; if (id == {i}) {{ x ^= 5; {exit}; }}")))
    };
    let [returns, breaks, continues] = ["return x", "break", "continue"].map(row);
    let chain = returns.replace("return x; }", "} else {") + &"}".repeat(100);
    let source = format!(
        "uint returns(uint id, uint x) {{ {returns} return x; }}
         uint breaks(uint id, uint x) {{ for (;; x++) if (x > 1) {{ {breaks} break; }} return x; }}
         uint continues(uint id, uint x) {{ for (uint i = id / 100; i++ != 1;) {{ {continues} }} return x; }}
         uint chain(uint id, uint x) {{ for (uint i = id / 100; i++ != 1;) {{ {chain} }} return x; }}
         kernel void k(global uint *out) {{
             uint id = get_global_id(0);
             vstore4((uint4)(returns(id, 2), breaks(id, id & 1), continues(id, 2), chain(id, 2)), id, out);
         }}"
    );
    let queue = queue();
    let out = queue.context().buffer::<u32>(400).unwrap();
    queue.launch(&kernel(&queue, &source), 100, (&out,)).unwrap();
    let expected = (0..100).flat_map(|id| [(0..=id).fold(2u32, |x, i| x.wrapping_mul(3).wrapping_add(i)) ^ 5; 4]);
    assert_eq!(queue.read(&out).unwrap(), Vec::from_iter(expected));
}
