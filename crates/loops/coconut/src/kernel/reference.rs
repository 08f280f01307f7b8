//! The meaning of a kernel: its iterations in order, in `f64`. It also checks the range claims.

use planish_base::Diagnostic;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::{Array, Data, Element, Interval, Kernel, Node, Op, Role, Term, Window};

/// What an input without an example or a range is drawn from.
const DEFAULT_REALS: Interval = Interval(-1.0, 1.0);
const DEFAULT_INTS: Interval = Interval(0.0, 255.0);

fn read(values: &[f64], term: Term) -> f64 {
    term.node().map_or(term.known().unwrap_or(0.0), |node| values[node])
}

impl Kernel {
    /// Each input's example, or else random values from its range.
    pub fn example_inputs(&self, seed: u64) -> Data {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let mut fill = |array: &Array| {
            let default = if array.element.is_float() { DEFAULT_REALS } else { DEFAULT_INTS };
            let Interval(low, high) = array.range.unwrap_or(default);
            let mut draw = |word: usize| match (&array.contents, array.element) {
                (Some(contents), _) => contents[word],
                (None, Element::Int) => (low + random.random::<f64>() * (high - low + 1.0)).floor(),
                (None, _) => low + random.random::<f64>() * (high - low),
            };
            let words = if array.role == Role::Input { array.words() } else { 0 };
            (0..words).map(|word| array.element.encode(draw(word))).collect()
        };
        self.arrays.iter().map(&mut fill).collect()
    }

    /// All arrays after the loop, or the first obligation that the inputs break.
    pub fn reference(&self, inputs: &Data) -> Result<Vec<Vec<f64>>, Diagnostic> {
        let decode = |(array, words): (&Array, Vec<u32>)| {
            words.into_iter().map(|w| array.element.decode(w)).collect()
        };
        let mut arrays: Vec<Vec<f64>> =
            self.arrays.iter().zip(self.starting_data(inputs)).map(decode).collect();
        self.arrays
            .iter()
            .zip(&arrays)
            .try_for_each(|(array, values)| check_input(array, values))?;
        let mut states: Vec<_> = self.states.iter().map(|state| read(&[], state.initial)).collect();
        let (mut values, mut operands) = (vec![0.0; self.flow.nodes.len()], Vec::new());
        for n in 0..self.iterations {
            for (index, node) in self.flow.nodes.iter().enumerate() {
                operands.clear();
                operands.extend(node.operands.iter().map(|&term| read(&values, term)));
                values[index] = self.evaluate(node, &operands, n, &states, &arrays);
            }
            self.check_claims(&values, n)?;
            for store in &self.stores {
                let words = &mut arrays[store.array][store.offset + n * store.terms.len()..];
                words
                    .iter_mut()
                    .zip(&store.terms)
                    .for_each(|(word, &term)| *word = read(&values, term));
            }
            self.window
                .iter()
                .for_each(|window| self.scatter(window, &values, &mut arrays[window.array]));
            states
                .iter_mut()
                .zip(&self.states)
                .for_each(|(now, state)| *now = read(&values, state.next));
        }
        for (state, value) in self.states.iter().zip(states) {
            state.cell.into_iter().for_each(|(array, word)| arrays[array][word] = value);
        }
        Ok(arrays)
    }

    /// The largest difference of an output from `exact`, over that output's largest finite value.
    pub fn relative_error(&self, data: &Data, exact: &[Vec<f64>]) -> f64 {
        let of_array = |((array, words), exact): ((&Array, &Vec<u32>), &Vec<f64>)| {
            let difference = |(&word, &exact): (&u32, &f64)| match array.element.decode(word) {
                found if found == f64::from(exact as f32) && !found.is_finite() => 0.0,
                found if found.is_nan() != exact.is_nan() => f64::INFINITY,
                found => (found - exact).abs(),
            };
            let sizes = exact.iter().map(|value| value.abs()).filter(|size| size.is_finite());
            words.iter().zip(exact).map(difference).fold(0.0, f64::max)
                / sizes.fold(f64::MIN_POSITIVE, f64::max)
        };
        let arrays = self.arrays.iter().zip(data).zip(exact);
        arrays
            .filter(|((array, _), _)| array.role == Role::Output)
            .map(of_array)
            .fold(0.0, f64::max)
    }

    fn evaluate(
        &self,
        node: &Node,
        operands: &[f64],
        n: usize,
        states: &[f64],
        arrays: &[Vec<f64>],
    ) -> f64 {
        let found = match node.op {
            Op::Index => Some(n as f64),
            Op::State(state) => Some(states[state]),
            Op::Load { array, stride, offset } => Some(arrays[array][stride * n + offset]),
            Op::Gather { array } => arrays[array].get(operands[0] as usize).copied(),
            Op::Lookup(ref table) => table.get(operands[0] as usize).and_then(|term| term.known()),
            Op::Fitted(fit) => Some(self.fits[fit].exact(operands[0])),
            ref op => op.evaluate(operands),
        };
        // An index out of range breaks a claim, which is reported before anything is stored.
        found.unwrap_or(0.0)
    }

    fn check_claims(&self, values: &[f64], n: usize) -> Result<(), Diagnostic> {
        for obligation in self.obligations.iter().filter(|obligation| obligation.proof.is_none()) {
            let Some(claim) = &obligation.claim else { continue };
            let mut found = claim.terms.iter().map(|&term| read(values, term));
            if let Some(value) = found.find(|&value| !claim.interval.contains(value)) {
                let message =
                    format!("iteration {n} has {value}, which breaks the obligation {obligation}");
                return Err(
                    Diagnostic::error(message).remedy("correct the input, or clamp the value")
                );
            }
        }
        Ok(())
    }

    fn scatter(&self, window: &Window, values: &[f64], grid: &mut [f64]) {
        let pitches = self.arrays[window.array].pitches(1);
        let steps = window.corner.iter().zip(&pitches);
        let corner: usize = steps.map(|(&index, pitch)| read(values, index) as usize * pitch).sum();
        for row in &window.rows {
            let words = grid.iter_mut().skip(corner + row.distance(&pitches));
            for (word, &term) in words.zip(&window.vectors[row.vector]) {
                *word += read(values, row.scale) * read(values, term);
            }
        }
    }
}

fn check_input(array: &Array, values: &[f64]) -> Result<(), Diagnostic> {
    let Some(range) = array.range else { return Ok(()) };
    let rounded = |end: f64| if array.element.is_float() { f64::from(end as f32) } else { end };
    let stored = Interval(rounded(range.0), rounded(range.1));
    let Some(word) = values.iter().position(|&value| !stored.contains(value)) else {
        return Ok(());
    };
    let (name, value) = (&array.name, values[word]);
    Err(Diagnostic::error(format!(
        "value {} of `{name}` is {value}, which is not within {range}",
        word + 1
    ))
    .remedy("correct the input, or widen the range in its declaration"))
}
