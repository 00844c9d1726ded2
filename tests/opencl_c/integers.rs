//! Integer operations that some driver is known to get wrong.

use crate::{every_queue, kernel};

#[test]
fn a_long_that_only_the_driver_knows_is_ordered_against_an_int() {
    let source = "
        kernel void order(global int4 *out, int x, int never) {
            long known[2] = {164, -5000000000L};
            if (never) { known[never & 1] = 5; out[0] = known[x & 1]; return; }
            for (int i = 0; i < 2; i++) {
                long k = known[i];
                out[2 * i] = (int4)(k < x, k <= x, k > x, k >= x);
                out[2 * i + 1] = (int4)(min(k, (long)x), max(k, (long)x), (ulong)k < (uint)x, (ulong)k < (ulong)x);
            }
        }";
    for queue in every_queue() {
        let (order, out) = (kernel(&queue, source), queue.context().buffer::<i32>(16).unwrap());
        for x in [i64::from(i32::MIN), -3, 164, 900] {
            queue.launch(&order, 1, (&out, x as i32, 0i32)).unwrap();
            let expected = [164i64, -5_000_000_000].map(|k| {
                let unsigned = [u64::from(x as u32), x as u64].map(|x| i32::from((k as u64) < x));
                [&[k < x, k <= x, k > x, k >= x].map(i32::from)[..], &[k.min(x) as i32, k.max(x) as i32], &unsigned]
                    .concat()
            });
            assert_eq!(queue.read(&out).unwrap(), expected.concat(), "{x}");
        }
    }
}
