//! APRON and CSIM listings, judged by an interpreter that knows only those formats.

use std::collections::BTreeMap;

use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::Desk;

/// Weights by pixels east and north.
type Kernel = BTreeMap<(i32, i32), f64>;

fn moved(kernel: &Kernel, (east, north): (i32, i32), gain: f64) -> Kernel {
    kernel.iter().map(|((x, y), weight)| ((x + east, y + north), weight * gain)).collect()
}

/// What is left in A, which starts as the picture.
fn interpret(listing: &str) -> Kernel {
    let mut registers = BTreeMap::from([("A", Kernel::from([((0, 0), 1.0)]))]);
    for line in listing.lines().filter(|line| !line.starts_with("//")) {
        let mut words: Vec<_> =
            line.split([' ', '=', '(', ',', ')', ';']).filter(|word| !word.is_empty()).collect();
        if line.contains('=') {
            words.swap(0, 1);
        }
        let (source, number) = (&registers[words[2]], |at: usize| words[at].parse().unwrap());
        let mut result = match words[0] {
            "copy" | "add" | "sub" => source.clone(),
            "north" => moved(source, (0, 1), 1.0),
            "east" => moved(source, (1, 0), 1.0),
            "south" => moved(source, (0, -1), 1.0),
            "west" => moved(source, (-1, 0), 1.0),
            "div2" => moved(source, (0, 0), 0.5),
            "neg" => moved(source, (0, 0), -1.0),
            "_transform" => {
                let gain = 0.5f64.powi(number(5)) * (-1f64).powi(number(6));
                moved(source, (number(3), number(4)), gain)
            }
            other => panic!("neither format has {other}"),
        };
        if let "add" | "sub" = words[0] {
            assert_eq!(words.len(), 4, "{line}");
            for (tap, weight) in &registers[words[3]] {
                *result.entry(*tap).or_default() +=
                    if words[0] == "add" { *weight } else { -weight };
            }
        }
        result.retain(|_, weight| *weight != 0.0);
        registers.insert(words[1], result);
    }
    registers["A"].clone()
}

#[test]
fn both_formats_compute_random_kernels() {
    let (desk, mut random) = (Desk::new(), ChaCha8Rng::seed_from_u64(1));
    for _ in 0..8 {
        let rows = [(); 3].map(|()| [(); 3].map(|()| f64::from(random.random_range(-8..=8)) / 8.0));
        desk.write("k.csv", &rows.map(|row| row.map(|w| w.to_string()).join(",")).join("\n"));
        let taps = (0..9).map(|at| ((at as i32 % 3 - 1, 1 - at as i32 / 3), rows[at / 3][at % 3]));
        let wanted: Kernel = taps.filter(|(_, weight)| *weight != 0.0).collect();
        for format in ["apron", "csim"] {
            let object = desk.json(&format!("compile k.csv --format {format} --work 100"));
            assert_eq!(interpret(object["listing"].as_str().unwrap()), wanted, "{object}");
        }
    }
}

#[test]
fn csim_folds_a_run_of_moves() {
    let (_, listing, _) = Desk::new().run("compile --kernel 0,0,0,0,0,0,1 --format csim --work 50");
    assert!(listing.contains("_transform(A, A, 3, 0, 0, 0);\n// east("), "{listing}");
}

#[test]
fn instructions_that_the_formats_lack_are_refused() {
    let desk = Desk::new();
    desk.write("old.txt", "mov2x(A, A, east, east);");
    desk.assert_refuses("compile --kernel 1,2,1 --format apron --ops all", 2, "--ops basic");
    desk.assert_refuses("optimise old.txt --outputs A --format csim", 2, "planish compile");
}
