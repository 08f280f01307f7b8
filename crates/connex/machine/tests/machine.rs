use planish_base::Source;
use planish_connex_machine::*;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn assemble(text: &str) -> Vec<Instruction> {
    Listing::parse(&Source::new("test.s", &text.replace('/', "\n"))).unwrap().code
}

fn config(lanes: usize) -> Config {
    Config::new(lanes, None).unwrap()
}

fn sums(text: &str) -> Result<Vec<i32>, Fault> {
    let mut machine = Machine::<Vectorised>::new(config(32));
    machine.run(&assemble(text))?;
    Ok(machine.take_sums().collect())
}

fn random_instruction(rng: &mut ChaCha8Rng) -> Instruction {
    let opcode = Opcode::ALL[rng.random_range(0..Opcode::ALL.len() - 2)];
    let mut register = || Reg::from_field(rng.random_range(0..6));
    let (dest, left, right) = (register(), register(), register());
    let edges = [0, 1, 0x7FFF, 0x8000, 0xFFFF, rng.random()];
    let immediate = match opcode {
        Opcode::Vload => edges[rng.random_range(0..edges.len())],
        _ => rng.random_range(0..16),
    };
    Instruction::decode(Instruction { opcode, dest, left, right, immediate }.encode()).unwrap()
}

/// Counts and addresses are cut to four bits, and every hazard's slots are filled.
fn random_stream(rng: &mut ChaCha8Rng) -> Vec<Instruction> {
    use Opcode::*;
    let mut code = assemble("iread r0, 0/iread r1, 1/iread r2, 2/iread r3, 3");
    for _ in 0..300 {
        let mut next = random_instruction(rng);
        if matches!(next.opcode, Shl | Shr | Shra | Read | Write | Cellshl | Cellshr) {
            code.extend(assemble(&format!("ishr r9, {}, 12", next.right)));
            next.right = Reg::from_field(9);
        }
        let slots = if next.opcode == Ldsh { 15 } else { 0 };
        code.extend(vec![Instruction::default(); slots]);
        code.extend(hazard::between(code[code.len() - 1], next).map(|_| Instruction::default()));
        code.push(next);
    }
    code.extend(assemble("endwhere"));
    code.extend((0..6).flat_map(|r| assemble(&format!("iwrite r{r}, {}", 16 + r))));
    code
}

fn final_state<L: Lanes>(
    lanes: usize,
    data: &[u16],
    code: &[Instruction],
    piece: usize,
) -> (Vec<i32>, Vec<u16>, Usage) {
    let mut machine = Machine::<L>::new(config(lanes));
    machine.write_rows(0, data).unwrap();
    code.chunks(piece).for_each(|part| machine.run(part).unwrap());
    let rows = machine.read_rows(0, 22).unwrap().to_vec();
    let sums = machine.take_sums().collect();
    (sums, rows, machine.usage())
}

#[test]
fn the_vectorised_simulator_equals_the_reference() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    for round in 0..200 {
        let lanes = [32, 64, 128, 512][round % 4];
        let data: Vec<u16> = (0..16 * lanes).map(|_| rng.random()).collect();
        let code = random_stream(&mut rng);
        let expected = final_state::<Reference>(lanes, &data, &code, code.len());
        let piece = rng.random_range(1..code.len());
        assert!(final_state::<Vectorised>(lanes, &data, &code, piece) == expected, "{round}");
    }
}

#[test]
fn text_and_binary_round_trip() {
    let mut rng = ChaCha8Rng::seed_from_u64(2);
    let code: Vec<_> = (0..2000).map(|_| random_instruction(&mut rng)).collect();
    let text: String = code.iter().map(|instruction| format!("{instruction}\n")).collect();
    assert_eq!(assemble(&text), code);
    assert_eq!(decode_binary(&encode_binary(&code)).unwrap(), code);
}

#[test]
fn fields_lie_where_the_hardware_reads_them() {
    let code = assemble("add r1, r2, r3/vload r4, -1/ishr r5, r6, 7/ijmpnzdec 2");
    let words: Vec<u32> = code.iter().map(|instruction| instruction.encode()).collect();
    assert_eq!(words, [0xA200_0C41, 0xD7FF_FC04, 0xA880_1CC5, 0x4C00_0800]);
}

#[test]
fn a_loop_runs_once_more_than_its_counter_and_costs_two_cycles() {
    let mut machine = Machine::<Vectorised>::new(config(32));
    let text = "vload r1, 1/setlc 9/setlc 9/top: add r0, r0, r1/ijmpnzdec top/nop/red r0";
    assemble(text).chunks(1).for_each(|part| machine.run(part).unwrap());
    assert_eq!(machine.take_sums().collect::<Vec<_>>(), [320]);
    assert_eq!(machine.usage().cycles(config(32)), 3 + 20 + 2 + 2 + 2);
}

#[test]
fn the_mask_covers_sums_and_cell_shifts_rotate() {
    let text = "ldix r0/vload r1, 2/cellshl r0, r1/lt r2, r0, r1/nop/ldsh r3/wherelt/red r3";
    assert_eq!(sums(text), Ok(vec![2 + 3]));
    assert_eq!(sums("vload r0, -1/red r0/red_u r0"), Ok(vec![-32, 32 * 65535]));
}

#[test]
fn each_hazard_and_misuse_is_an_error() {
    let r1 = Reg::from_field(1);
    for (text, position, cause) in [
        ("vload r1, 1/iwrite r1, 0", 1, Cause::RegisterHazard(r1)),
        ("vload r1, 1/read r2, r1", 1, Cause::RegisterHazard(r1)),
        ("eq r1, r2, r3/whereeq", 1, Cause::FlagHazard),
        ("vload r1, 3/cellshr r0, r1/nop/ldsh r2", 3, Cause::ShiftHazard(2)),
        ("setlc 3/nop/ijmpnzdec 1", 2, Cause::CounterHazard),
        ("nop/ijmpnzdec 1/red r0", 2, Cause::JumpHazard),
        ("setlc 3/nop/ijmpnzdec 2", 2, Cause::NestedLoop),
        ("nop/ijmpnzdec 2", 1, Cause::JumpTooFar(2)),
        ("vload r1, 16/shl r0, r0, r1", 1, Cause::ShiftCount(16)),
        ("vload r1, -1/cellshl r0, r1", 1, Cause::NegativeCellShift(-1)),
        ("iread r0, 1024", 0, Cause::Address { row: 1024, rows: 1024 }),
    ] {
        assert_eq!(sums(text), Err(Fault { position, cause }), "{text}");
        let reference = Machine::<Reference>::new(config(32)).run(&assemble(text));
        assert_eq!(reference, Err(Fault { position, cause }), "{text}");
    }
}

#[test]
fn transfers_follow_the_protocol_in_pieces_of_any_size() {
    let mut fifos = Fifos::new(Machine::<Vectorised>::new(config(32)));
    let row: Vec<u32> = (0..16).map(|pair| (2 * pair + 1) << 16 | (2 * pair)).collect();
    for word in [1, 7, 0].iter().chain(&row) {
        fifos.send_data(&[*word]).unwrap();
    }
    assert_eq!(fifos.receive_data().len(), 1);
    let code = assemble("iread r0, 7/ldix r1/eq r2, r0, r1/red r2");
    fifos.send_instructions(&code.iter().map(|it| it.encode()).collect::<Vec<_>>()).unwrap();
    assert_eq!(fifos.receive_sums(), [32]);
    fifos.send_data(&[0, 7, 0]).unwrap();
    assert_eq!(fifos.receive_data(), row);
    assert_eq!(fifos.send_data(&[2, 0, 0]), Err(Cause::UnknownTransfer(2)));
}

#[test]
fn a_misspelt_instruction_gets_its_line_and_a_suggestion() {
    let fault = Listing::parse(&Source::new("a.s", "nop\nvlaod r1, 2\n")).unwrap_err();
    assert_eq!((fault.line(), fault.advice()), (Some(2), Some("did you mean `vload`?")));
}
