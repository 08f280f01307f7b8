//! The microcontroller's arithmetic. It has no floating point, so vectors are whole counts of a
//! unit, and dense layers are in fixed point.

use std::fmt::Display;

use super::Code;

const NUMBERS_A_LINE: usize = 20;
/// The largest weight, and the largest output, of a dense layer.
const LARGEST_COUNT: f64 = i16::MAX as f64;
/// Rounded weights can make a sum a little larger than real ones can.
const ROUNDING_ROOM: f64 = 1.01;
const MOST_SHIFT: i32 = 30;
/// Guillard measured 389 us for the 2,300 products of a looped integer network on the chip's host.
const MICROSECONDS_PER_PRODUCT: f64 = 0.17;
/// Our estimate for one pass of a loop that copies or compares.
const MICROSECONDS_PER_STEP: f64 = 0.05;

const DENSE_FUNCTION: &str = "\
static void dense(const int32_t *input, int inputs, const int16_t *weights, const int32_t *bias,
                  int shift, int32_t limit, int32_t *output, int outputs) {
    for (int o = 0; o < outputs; o++) {
        int32_t sum = bias[o];
        for (int i = 0; i < inputs; i++) sum += input[i] * *weights++;
        sum >>= shift;
        output[o] = sum > limit ? limit : sum < -limit ? -limit : sum;
    }
}";

/// What a dense layer's outputs must hold.
#[derive(Clone, Copy, Debug)]
pub enum Reach {
    /// Any value, in 16 bits, which leaves the next layer's weights the other 16.
    Hidden,
    /// Values up to this size, in 16 bits. Larger ones are clipped.
    Within(f64),
    /// Any value, with all its bits.
    Last,
}

/// What the host computes in a frame.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HostWork {
    pub products: usize,
    /// Passes of loops that only copy or compare.
    pub steps: usize,
}

impl HostWork {
    /// An estimate: the simulator does not time the host.
    pub fn microseconds(self) -> f64 {
        self.products as f64 * MICROSECONDS_PER_PRODUCT + self.steps as f64 * MICROSECONDS_PER_STEP
    }
}

impl std::ops::AddAssign for HostWork {
    fn add_assign(&mut self, other: Self) {
        (self.products, self.steps) = (self.products + other.products, self.steps + other.steps);
    }
}

/// The definition of a constant array.
pub fn table(element: &str, name: &str, numbers: impl IntoIterator<Item = impl Display>) -> String {
    let numbers: Vec<String> = numbers.into_iter().map(|number| number.to_string()).collect();
    let lines: Vec<String> = numbers.chunks(NUMBERS_A_LINE).map(|line| line.join(", ")).collect();
    format!(
        "static const {element} {name}[{}] = {{\n    {}\n}};",
        numbers.len(),
        lines.join(",\n    ")
    )
}

/// An array of `int32_t`.
#[derive(Clone, Debug)]
pub struct Vector {
    pub name: String,
    pub length: usize,
    /// The real value of one count. It is a power of two.
    pub unit: f64,
    /// No count is larger than this, either way.
    pub limit: f64,
}

impl Vector {
    pub fn declare(&self, code: &mut Code) {
        code.host(format!("static int32_t {}[{}];", self.name, self.length));
    }

    /// Declares it, and gives element `i` the value of `expression`.
    pub fn define(&self, code: &mut Code, expression: &str) -> HostWork {
        self.declare(code);
        code.host(format!(
            "for (int i = 0; i < {}; i++) {}[i] = {expression};",
            self.length, self.name
        ));
        HostWork { products: 0, steps: self.length }
    }

    /// A copy called `name`, with its negative counts made 0.
    pub fn rectified(&self, name: &str, code: &mut Code) -> (Self, HostWork) {
        let result = Self { name: name.into(), ..self.clone() };
        let work = result.define(code, &format!("{0}[i] > 0 ? {0}[i] : 0", self.name));
        (result, work)
    }

    /// Defines the `int32_t` called `name` as the place of the first largest count.
    pub fn find_best(&self, name: &str, code: &mut Code) -> HostWork {
        let Self { name: own, length, .. } = self;
        code.host(format!("int32_t {name} = 0;"));
        code.host(format!(
            "for (int i = 1; i < {length}; i++) if ({own}[i] > {own}[{name}]) {name} = i;"
        ));
        HostWork { products: 0, steps: *length }
    }
}

/// A matrix with a row for each output, and a bias.
#[derive(Clone, Debug, PartialEq)]
pub struct Dense {
    pub weights: Vec<Vec<f32>>,
    pub bias: Vec<f32>,
}

fn size(weight: &f32) -> f64 {
    weight.abs().into()
}

impl Dense {
    /// The function that every layer calls. A file needs it once.
    pub const FUNCTION: &str = DENSE_FUNCTION;

    pub fn identity(length: usize) -> Self {
        let row = |output| (0..length).map(|input| f32::from(input == output)).collect();
        Self { weights: (0..length).map(row).collect(), bias: vec![0.0; length] }
    }

    /// The most that any output can be.
    fn bound(&self, input: &Vector) -> f64 {
        let of_row = |(row, bias): (&Vec<f32>, &f32)| {
            row.iter().map(size).sum::<f64>() * input.unit * input.limit + size(bias)
        };
        self.weights.iter().zip(&self.bias).map(of_row).fold(0.0, f64::max)
    }

    /// Adds its tables to `globals` and its call to `code`. No sum can overflow.
    pub fn write(
        &self,
        input: &Vector,
        name: &str,
        reach: Reach,
        globals: &mut Code,
        code: &mut Code,
    ) -> (Vector, HostWork) {
        let (outputs, bound) = (self.bias.len(), self.bound(input));
        let heaviest = self.weights.iter().flatten().map(size).fold(0.0, f64::max) * input.unit;
        let power_over = |least: f64| least.max(f32::MIN_POSITIVE.into()).log2().ceil() as i32;
        // Half of a sum's range is left for the rounding of its terms.
        let finest = power_over(heaviest / LARGEST_COUNT)
            .max(power_over(bound / f64::from(1 << MOST_SHIFT)));
        let largest = if let Reach::Within(largest) = reach { largest.min(bound) } else { bound };
        let coarsest =
            if let Reach::Last = reach { finest } else { power_over(largest / LARGEST_COUNT) };
        let shift = (coarsest - finest).clamp(0, MOST_SHIFT - 1);
        let (sum_unit, unit) = (2f64.powi(finest), 2f64.powi(finest + shift));
        let counts = |value: &f32, unit: f64| (f64::from(*value) / unit).round() as i64;
        let weights = self.weights.iter().flatten().map(|w| counts(w, sum_unit / input.unit));
        let bias = self.bias.iter().map(|bias| counts(bias, sum_unit) + (1 << shift >> 1));
        let [weights_name, bias_name] = ["weights", "bias"].map(|part| format!("{name}_{part}"));
        globals.blank_line();
        globals.host(table("int16_t", &weights_name, weights));
        globals.host(table("int32_t", &bias_name, bias));
        let limit = (largest / unit * ROUNDING_ROOM).ceil();
        let output = Vector { name: name.into(), length: outputs, unit, limit };
        output.declare(code);
        code.call(
            "dense",
            &[
                &input.name,
                &input.length,
                &weights_name,
                &bias_name,
                &shift,
                &limit,
                &name,
                &outputs,
            ],
        );
        (output, HostWork { products: outputs * input.length, steps: outputs })
    }
}
