//! Loops that compare what they carry, and floats that meet `double` constants.

use super::*;

/// Runs `step` for each of some values of `x` and each start of `m`, and checks that it ran on the
/// lanes. Gives how often it fell back to the host.
fn fallbacks(kind: &str, values: &str, starts: &str, step: &str) -> u64 {
    let source = format!(
        "#include <math.h>\n#include <stdio.h>\n#include <stdlib.h>
        typedef {kind} T;
        T values[] = {{{values}}}, starts[] = {{{starts}}}, a[75], b[75];
        void fold(T m, int n) {{
          int at = -1;
          for (int i = 0; i < n; i++) {{ T x = a[i]; {step}; }}
          printf(\"%g %d\\n\", m == m ? (double)m : 99, at);
          for (int i = 0; i < n; i++) printf(\"%.9g \", b[i] == b[i] ? (double)b[i] : 99);
        }}
        int main(void) {{
          for (int round = 0; round < 12; round++) {{
            for (int i = 0; i < 75; i++) a[i] = values[rand() % (sizeof values / sizeof(T))];
            fold(starts[round % (sizeof starts / sizeof(T))], 5 + rand() % 70);
          }}
        }}"
    );
    let folder = TempDir::new().unwrap();
    let file = write(&folder, "test.c", &source);
    let expected = native_output(&file, &["-fno-builtin"]);
    let statistics = run_expecting(&expected, &file, &["--lanes", "32"]);
    let fallbacks = statistics["fallbacks"].as_u64().unwrap();
    assert!(statistics["loops_vectorised"] == 1 || fallbacks > 0, "{kind}: {step}");
    fallbacks
}

const EXTREMES: [&str; 10] = [
    "if (fabsf(x) > m) m = fabsf(x)",
    "if (x < m) m = x",
    "if (x > m) m = x",
    "if (x >= m) m = x, at = i",
    "m = m > x ? m : x",
    "m = m <= x ? m : x",
    "if (!(x <= m)) m = x; b[i] = m",
    "if (i % 3 && x < m) m = x, at = i",
    "m = fmaxf(m, x)",
    "m = fminf(x, m)",
];

#[test]
fn an_extreme_of_floats_picks_the_zero_that_gcc_does() {
    for step in EXTREMES {
        assert_eq!(fallbacks("float", "0, -0.0, -1", "-9, NAN, 0, 9", step), 0, "{step}");
        assert_eq!(fallbacks("_Float16", "0, -0.0, 2.5", "-9, NAN, -0.0, 9", step), 0, "{step}");
    }
}

#[test]
fn a_nan_among_the_terms_sends_an_extreme_to_the_host() {
    assert!(fallbacks("float", "1, 2, 3, NAN", "0", "m = m > x ? m : x") > 0);
    assert_eq!(fallbacks("float", "1, 2, 3, NAN", "0", "m = fmaxf(m, x)"), 0);
}

#[test]
fn an_extreme_of_integers_may_have_a_condition() {
    for kind in ["signed char", "unsigned short", "long"] {
        fallbacks(kind, "-100, -3, 0, 7, 90", "100, -1", "if (x > 0 && x < m) m = x, at = i");
    }
}

#[test]
fn an_index_may_stand_for_its_extreme() {
    for step in ["if (x >= a[m]) m = i", "m = a[m] < x ? m : i"] {
        assert_eq!(fallbacks("int", "-100, -3, 0, 7, 90", "0, 4", step), 0, "{step}");
    }
}

#[test]
fn all_and_any_are_reductions() {
    for kind in ["int", "_Bool"] {
        fallbacks(kind, "1, 0", "0, 1, 4", "m = m && (x || i < 40)");
        fallbacks(kind, "1, 0", "0, 0, -4", "m = (x && i > 40) || m");
    }
}

#[test]
fn a_double_constant_keeps_floats_on_the_lanes() {
    for step in [
        "b[i] = x * 0.5",
        "b[i] = x < 0 ? NAN : (_Float16)(x / 16.0)",
        "b[i] = 3 / (double)x",
        "b[i] = x > 0.0 ? x : 0.0",
        "b[i] = fmax(fabs(x), 0.25)",
        "b[i] = (x > 0.1) + 2 * (x <= 0.1) + 4 * (x == 0.1) + 8 * (x < 0.7) + 16 * (x < 1e300)",
    ] {
        let values = "0.1f, 0.099999994f, 0.7f, 0.70000005f, -3, 1e-45f, INFINITY, NAN";
        assert_eq!(fallbacks("float", values, "0", step), 0, "{step}");
    }
}
