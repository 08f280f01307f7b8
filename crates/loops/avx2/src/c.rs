//! Graphs and scatters as static C functions with intrinsics. Every value is an `__m256`.

use std::sync::Arc;

use crate::isa::Form;
use crate::{Graph, LANES, Node, Opcode, Row, Scatter};

/// What the functions need before them. The attribute lets a file build without `-mavx2`.
pub const PRELUDE: &str = r#"#include <immintrin.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* Each rounding below is part of the result: do not build with -ffast-math. */
#if defined(__clang__)
#pragma STDC FP_CONTRACT OFF
#define PLANISH_AVX2 __attribute__((target("avx2,fma")))
#else
#define PLANISH_AVX2 __attribute__((target("avx2,fma"), optimize("fp-contract=off")))
#endif
"#;

/// `static void NAME(const float *a0, ..., float *aN, size_t iterations)`, after its rare paths.
pub fn graph(graph: &Graph, name: &str, inputs: usize) -> String {
    let mut paths: Vec<&Arc<Graph>> = Vec::new();
    let mut body = String::new();
    for (index, (node, operands)) in graph.nodes.iter().enumerate() {
        let operands: Vec<_> = operands.iter().map(|operand| format!("v{}", operand.0)).collect();
        if let Node::Rare(path) = node
            && !paths.contains(&path)
        {
            paths.push(path);
        }
        let path_name = |path: &Arc<Graph>| {
            format!("{name}_rare{}", paths.iter().take_while(|known| **known != path).count())
        };
        body +=
            &format!("        {}\n", statement(node, &format!("v{index}"), &operands, path_name));
    }
    let (mut parameters, mut unused) = (String::new(), String::new());
    for (array, &stride) in graph.strides.iter().enumerate() {
        parameters += &format!("{}float *a{array}, ", if array < inputs { "const " } else { "" });
        if stride > 0 {
            body += &format!("        a{array} += {stride};\n");
        } else if graph.extent(array, 1) == 0 {
            unused += &format!("    (void)a{array};\n");
        }
    }
    let rare = |(number, path): (usize, &&Arc<Graph>)| {
        self::graph(path, &format!("{name}_rare{number}"), 1)
            .replace("static", "__attribute__((noinline, cold)) static")
    };
    let rare: String = paths.iter().enumerate().map(rare).collect();
    format!(
        "{rare}\nPLANISH_AVX2 static void {name}({parameters}size_t iterations)\n{{\n{unused}    \
         for (; iterations > 0; iterations--) {{\n{body}    }}\n}}\n"
    )
}

fn statement(
    node: &Node,
    result: &str,
    operands: &[String],
    path_name: impl Fn(&Arc<Graph>) -> String,
) -> String {
    let value = match *node {
        Node::Constant(words) => cast("si256", "ps", &constant(words)),
        Node::Load { array, offset } => format!("_mm256_loadu_ps(a{array} + {offset})"),
        Node::Broadcast { array, offset } => {
            format!("_mm256_broadcastss_ps(_mm_castsi128_ps(_mm_loadu_si32(a{array} + {offset})))")
        }
        Node::Gather { array, last } => {
            let (index, last) = (cast("ps", "si256", &operands[0]), constant([last as u32; LANES]));
            format!("_mm256_i32gather_ps(a{array}, _mm256_min_epu32({index}, {last}), 4)")
        }
        Node::Compute { opcode, immediate } => call(opcode, operands, immediate),
        Node::Store { array, offset } => {
            return format!("_mm256_storeu_ps(a{array} + {offset}, {});", operands[0]);
        }
        Node::Rare(ref path) => {
            let (mask, usual, input, path) =
                (&operands[0], &operands[1], &operands[2], path_name(path));
            return format!(
                "__m256 {result} = {usual};
        if (__builtin_expect(!_mm256_testz_ps({mask}, {mask}), 0)) {{
            float in[8], out[8];
            _mm256_storeu_ps(in, {input});
            {path}(in, out, 1);
            {result} = _mm256_blendv_ps({usual}, _mm256_loadu_ps(out), {mask});
        }}"
            );
        }
    };
    format!("const __m256 {result} = {value};")
}

fn constant(words: [u32; LANES]) -> String {
    let literals = words.map(|word| format!("(int){word:#x}u"));
    if words == [words[0]; LANES] {
        return format!("_mm256_set1_epi32({})", literals[0]);
    }
    format!("_mm256_setr_epi32({})", literals.join(", "))
}

fn cast(from: &str, to: &str, value: &str) -> String {
    if from == to { value.to_owned() } else { format!("_mm256_cast{from}_{to}({value})") }
}

fn call(opcode: Opcode, operands: &[String], immediate: u8) -> String {
    let description = opcode.describe();
    let (operand_type, result_type) = description.types;
    let mut arguments: Vec<_> =
        operands.iter().map(|name| cast("ps", operand_type, name)).collect();
    arguments.extend(opcode.has_immediate().then(|| immediate.to_string()));
    if opcode == Opcode::Permute {
        arguments.reverse();
    }
    let (intrinsic, arguments) = (description.intrinsic, arguments.join(", "));
    let value = match description.form {
        Form::FromHalf => format!("_mm256_{intrinsic}(_mm256_castps256_ps128({arguments}))"),
        Form::ToHalf => format!("_mm256_zextps128_ps256(_mm256_{intrinsic}({arguments}))"),
        _ => format!("_mm256_{intrinsic}({arguments})"),
    };
    cast(result_type, "ps", &value)
}

/// `static void NAME(const float *scalars, const float *vectors, float *grid, size_t samples)`.
pub fn scatter(scatter: &Scatter, name: &str) -> String {
    let groups: String = scatter.groups().map(|rows| group(scatter, rows)).collect();
    let parameters = "const float *s, const float *v, float *grid, size_t samples";
    format!("\nPLANISH_AVX2 static void {name}({parameters})\n{{\n{groups}}}\n")
}

fn group(&Scatter { vector_stride, last_place, .. }: &Scatter, rows: &[Row]) -> String {
    let (mut loads, mut sums, mut stores) = (String::new(), String::new(), String::new());
    for (sum, &Row { offset, width, scale, vector }) in rows.iter().enumerate() {
        let (kind, mm) = if width == LANES { ("__m256", "_mm256") } else { ("__m128", "_mm") };
        let load = |address: String| match width {
            1 => format!("_mm_load_ss({address})"),
            2 => format!("_mm_castsi128_ps(_mm_loadu_si64({address}))"),
            _ => format!("{mm}_loadu_ps({address})"),
        };
        let factors = load(format!("v + i * {vector_stride} + {vector}"));
        loads += &format!("        {kind} r{sum} = {};\n", load(format!("g + {offset}")));
        sums += &format!(
            "            r{sum} = {mm}_fmadd_ps({mm}_set1_ps(s[i + {scale}]), {factors}, r{sum});\n"
        );
        stores += &match width {
            1 => format!("        _mm_store_ss(g + {offset}, r{sum});\n"),
            2 => format!("        _mm_storeu_si64(g + {offset}, _mm_castps_si128(r{sum}));\n"),
            _ => format!("        {mm}_storeu_ps(g + {offset}, r{sum});\n"),
        };
    }
    format!(
        "    for (size_t i = 0; i < samples;) {{
        uint32_t place;
        memcpy(&place, s + i, sizeof place);
        float *g = grid + (place < {last_place}u ? place : {last_place}u);
{loads}        do {{
{sums}        }} while (++i < samples && memcmp(&place, s + i, sizeof place) == 0);
{stores}    }}
"
    )
}
