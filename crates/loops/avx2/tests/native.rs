//! Native code against the interpreter. Without AVX2 both are the interpreter.

use planish_avx2::{Builder, Engine, Graph, LANES, NativeGraph, Node, Opcode};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

const OUTPUTS: usize = 40;

/// Most values stay live to the end, so that registers run out.
fn random_graph(random: &mut ChaCha8Rng) -> Graph {
    let mut builder = Builder::new(vec![LANES, OUTPUTS * LANES]);
    let mut values: Vec<_> =
        (0..3).map(|offset| builder.add(Node::Load { array: 0, offset }, &[])).collect();
    values.push(builder.add(Node::Broadcast { array: 0, offset: 5 }, &[]));
    values.push(builder.add(Node::Gather { array: 0, last: 7 }, &values[..1]));
    // Clearing this bit of each exponent keeps out NaNs, whose payloads the interpreter leaves open.
    let finite = builder.add(Node::Constant([0xbfff_ffff; LANES]), &[]);
    values.push(builder.add(Node::Constant([0x3f00_1234; LANES]), &[]));
    for _ in 0..OUTPUTS {
        let opcode = *Opcode::ALL.choose(random).unwrap();
        let mut operands: Vec<_> =
            (0..opcode.operands()).map(|_| *values.choose(random).unwrap()).collect();
        if matches!(opcode, Opcode::Sqrt | Opcode::Div) {
            let positive = builder.op(Opcode::Mul, &[operands[0]; 2], 0);
            *operands.last_mut().unwrap() = builder.op(Opcode::Add, &[positive, values[5]], 0);
        }
        let immediate = match opcode {
            Opcode::Round => random.random_range(8..=9),
            Opcode::Compare => random.random_range(0..8),
            Opcode::Halves => random.random::<u8>() & 0x33,
            _ => random.random_range(0..70),
        };
        let result = builder.op(opcode, &operands, immediate);
        values.push(builder.op(Opcode::And, &[result, finite], 0));
    }
    for (slot, &value) in values[6..].iter().enumerate() {
        builder.add(Node::Store { array: 1, offset: slot * LANES }, &[value]);
    }
    builder.finish()
}

#[test]
fn native_code_equals_the_interpreter_on_random_graphs() {
    let mut random = ChaCha8Rng::seed_from_u64(2);
    for _ in 0..300 {
        let graph = random_graph(&mut random);
        let input: Vec<_> = (0..40).map(|_| random.random_range(-2.0..2.0_f32).to_bits()).collect();
        let [native, interpreted] = [Engine::Native, Engine::Interpreter].map(|engine| {
            let mut output = vec![0; 3 * OUTPUTS * LANES];
            NativeGraph::new(&graph, engine).run(&[&input], &mut [&mut output], 3);
            output
        });
        assert!(native == interpreted, "{graph}");
    }
}

#[test]
#[should_panic]
fn a_short_array_is_refused_before_any_code_runs() {
    let graph = random_graph(&mut ChaCha8Rng::seed_from_u64(2));
    NativeGraph::new(&graph, Engine::detect()).run(&[&[0; 40]], &mut [&mut [0; 9]], 1);
}
