//! A kernel or a function as one C file that stands alone.
//!
//! The vector loop reads and writes whole trips, so the last block goes through padded copies.

use planish_avx2::{LANES, c};

use super::{Port, Program};
use crate::kernel::{Array, Behaviour, Element, Op, Role, State};

/// One block's statements: before the vector loop, its arguments, and after it.
#[derive(Default)]
struct Block {
    declarations: String,
    before: String,
    arguments: String,
    after: String,
}

impl Program {
    /// `void planish_NAME(inputs..., outputs...)`, with the arrays in their declared order.
    pub fn c_kernel(&self) -> String {
        let (name, iterations, size) = (&self.kernel.name, self.kernel.iterations, self.block);
        let public = || {
            self.kernel.arrays.iter().enumerate().filter(|(_, array)| array.role != Role::Private)
        };
        let parameters: Vec<_> = public().map(|(at, array)| parameter(at, array)).collect();
        let mut block = Block::default();
        self.ports
            .iter()
            .enumerate()
            .for_each(|(number, &port)| self.pass(&mut block, number, port));
        let Block { declarations, before, arguments, mut after } = block;
        let starts: String = public().map(|(at, array)| self.start(at, array)).collect();
        let mut functions = c::graph(&self.graph, "vector_loop", self.inputs());
        if let Some((grid, scatter)) = &self.scatter {
            functions += &c::scatter(scatter, "scatter");
            after += &format!("        scatter(scalars, vectors, p{grid}, count);\n");
        }
        let states = self.kernel.states.iter().zip(self.kernel.behaviours()).enumerate();
        let results: String =
            states.map(|(at, (state, how))| self.result(at, state, &how)).collect();
        format!(
            "{}{functions}
void planish_{name}({})
{{
{declarations}{starts}    for (size_t first = 0; first < {iterations}; first += {size}) {{
        const size_t count = {iterations} - first < {size} ? {iterations} - first : {size};
{before}        vector_loop({arguments}(count + {}) / {});
{after}    }}
{results}}}
",
            self.heading(),
            parameters.join(", "),
            self.width - 1,
            self.width,
        )
    }

    /// `void planish_NAME(const float *x, float *y, size_t n)`, with a pointer for each result.
    pub(crate) fn c_function(&self) -> String {
        let (name, width) = (&self.kernel.name, self.width);
        let results: Vec<_> =
            self.kernel.arrays[1..].iter().map(|array| array.name.as_str()).collect();
        let each =
            |piece: &dyn Fn(&str) -> String| results.iter().map(|y| piece(y)).collect::<String>();
        format!(
            "{}{}
void planish_{name}(const float *x{}, size_t n)
{{
    const size_t rest = n % {width}, whole = n - rest;
    vector_loop(x{}, n / {width});
    if (rest > 0) {{
        float last_x[{width}]{};
        for (size_t i = 0; i < {width}; i++)
            last_x[i] = x[whole + (i < rest ? i : 0)];
        vector_loop(last_x{}, 1);
{}    }}
}}
",
            self.heading(),
            c::graph(&self.graph, "vector_loop", 1),
            each(&|y| format!(", float *{y}")),
            each(&|y| format!(", {y}")),
            each(&|y| format!(", last_{y}[{width}]")),
            each(&|y| format!(", last_{y}")),
            each(&|y| format!("        memcpy({y} + whole, last_{y}, rest * sizeof(float));\n")),
        )
    }

    fn heading(&self) -> String {
        let open = self.kernel.obligations.iter().filter(|obligation| obligation.proof.is_none());
        let safe = |text: &str| text.replace(|c: char| c.is_control() || "*\\?".contains(c), "_");
        let duties: String =
            open.map(|duty| format!(" * Obligation: {}.\n", safe(&duty.statement))).collect();
        let (name, ulps) = (&self.kernel.name, self.kernel.accuracy.ulps());
        format!(
            "/* planish_{name}, written by Planish. It needs AVX2 and FMA.\n \
             * Special functions are within {ulps} ulp.\n{duties} */\n{}",
            c::PRELUDE
        )
    }

    fn pass(&self, block: &mut Block, number: usize, port: Port) {
        let reach = self.graph.extent(number, self.block / self.width);
        let stride = self.graph.stride(number) / self.width;
        let argument = match port {
            Port::Whole(array) => format!("(const float *)p{array}"),
            Port::Buffer(array) => {
                let Array { name, .. } = &self.kernel.arrays[array];
                block.declarations += &format!("    _Alignas(32) float {name}[{reach}];\n");
                name.clone()
            }
            Port::State => {
                let words: Vec<_> =
                    self.first_state().iter().map(|word| format!("{word:#x}")).collect();
                let (count, words) = (words.len(), words.join(", "));
                block.declarations += &format!(
                    "    union {{ uint32_t u[{count}]; int32_t i[{count}]; float f[{count}]; }} state = {{{{{words}}}}};\n"
                );
                "state.f".to_owned()
            }
            Port::Input(array) | Port::Output(array) => {
                let whole = 0..self.kernel.arrays[array].words();
                let words =
                    if port == Port::Input(array) { whole } else { self.kernel.written(array) };
                let place = format!("p{array} + {} + first * {stride}", words.start);
                let (pad, left) =
                    (format!("pad{number}"), format!("({} - first * {stride})", words.len()));
                block.declarations += &format!("    float {pad}[{reach}];\n");
                let short = format!("        if ({left} < {reach})\n            memcpy");
                if port == Port::Input(array) {
                    block.before +=
                        &format!("{short}(memset({pad}, 0, sizeof {pad}), {place}, {left} * 4);\n");
                } else {
                    block.after += &format!("{short}({place}, {pad}, {left} * 4);\n");
                }
                let constant = if port == Port::Input(array) { "const " } else { "" };
                format!("{left} < {reach} ? {pad} : ({constant}float *)({place})")
            }
        };
        block.arguments += &format!("{argument},\n            ");
    }

    /// Gives an output that is not streamed its first contents.
    fn start(&self, at: usize, array: &Array) -> String {
        if array.role == Role::Input || self.kernel.written(at).len() == array.words() {
            return format!("    (void)p{at};\n");
        }
        let given = array.contents.iter().flatten().enumerate().filter(|(_, value)| **value != 0.0);
        let given: String = given
            .map(|(word, value)| format!("    p{at}[{word}] = {};\n", literal(*value)))
            .collect();
        if self.scatter.as_ref().is_some_and(|(grid, _)| *grid == at) {
            return format!("    /* The loop adds to what `{}` holds. */\n", array.name);
        }
        format!("    memset(p{at}, 0, {});\n{given}", 4 * array.words())
    }

    fn result(&self, at: usize, state: &State, behaviour: &Behaviour) -> String {
        let output =
            state.cell.filter(|(array, _)| self.kernel.arrays[*array].role == Role::Output);
        let Some((array, word)) = output else { return String::new() };
        let (cell, first) = (format!("p{array}[{word}]"), at * LANES);
        let lanes = if state.element() == Element::Int { "state.i" } else { "state.f" };
        let part = format!("{lanes}[{first} + lane]");
        let (kind, folded) = match behaviour {
            Behaviour::Recurrence => {
                return format!("    {cell} = {lanes}[{}];\n", first + LANES - 1);
            }
            Behaviour::Reduction(Op::Add, _) => ("double", format!("total + {part}")),
            Behaviour::Reduction(Op::IntAdd, _) => {
                ("uint32_t", format!("total + (uint32_t){part}"))
            }
            Behaviour::Reduction(Op::Min | Op::IntMin, _) => {
                ("double", format!("{part} < total ? {part} : total"))
            }
            Behaviour::Reduction(..) => ("double", format!("{part} > total ? {part} : total")),
        };
        format!(
            "    {{\n        {kind} total = {cell};\n        for (int lane = 0; lane < {LANES}; lane++)\n            \
             total = {folded};\n        {cell} = total;\n    }}\n"
        )
    }
}

fn parameter(at: usize, array: &Array) -> String {
    let constant = if array.role == Role::Input { "const " } else { "" };
    let kind = if array.element.is_float() { "float" } else { "int32_t" };
    format!(
        "{constant}{kind} *p{at} /* {}: {}{:?} */",
        array.name,
        array.element.name(),
        array.shape
    )
}

fn literal(value: f64) -> String {
    match value {
        f64::INFINITY => "__builtin_inff()".to_owned(),
        f64::NEG_INFINITY => "-__builtin_inff()".to_owned(),
        _ if value.is_nan() => "__builtin_nanf(\"\")".to_owned(),
        _ => format!("{value:?}"),
    }
}
