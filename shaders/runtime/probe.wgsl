// Answers with an fma, with how many iterations a long loop really ran, and with a product of a subnormal double.

@compute @workgroup_size(1)
fn main() {
    answers[0] = bitcast<u32>(fma(bitcast<f32>(args.operand_0), bitcast<f32>(args.operand_1), bitcast<f32>(args.operand_2)));
    // The generator keeps the compiler from replacing the loop with its count.
    var state = args.operand_0;
    var count = 0u;
    for (; count < args.iterations; count++) {
        state = state * state + 12345u;
    }
    answers[1] = count;
    answers[2] = state;
    answers[3] = tripled_subnormal(args.subnormal);
}
