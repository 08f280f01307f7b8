use super::*;

#[test]
fn sparse_alignment_equals_dense_on_the_host_and_on_the_array() {
    let folder = TempDir::new().unwrap();
    write(&folder, "overlap.h", text(&connex("sparse", &example("overlap.map"), &[]).stdout));
    let flags = ["-I", folder.path().to_str().unwrap(), "-DWIDTH=64", "-DSTARS=4"];
    let dense = native_output(&example("align.c"), &[&flags[..], &["-DDENSE"]].concat());
    assert!(dense.contains("shift (2, -1)"), "{dense}");
    assert_eq!(native_output(&example("align.c"), &flags), dense);
    let statistics = run_expecting(&dense, &example("align.c"), &flags);
    assert!(statistics["loops_vectorised"].as_u64().unwrap() >= 1, "{statistics}");
}

#[test]
fn zooms_and_shears_visit_the_same_pixels_as_the_dense_walk() {
    let folder = TempDir::new().unwrap();
    let map = "map m(a, b)\nu = a * x + b * y - 3\nv = (y - b * x) / 2 + 5\ntemplate\nout[y * width + x] += value;";
    let routines = connex("sparse", &write(&folder, "m.map", map), &[]);
    let main = "#include <stdio.h>\n#include <string.h>
        int main(void) {
          unsigned char in[1600], stored[1600]; short xs[1600], ys[1600];
          m_image image = {40, 40, 0, xs, ys, stored};
          for (int i = 0; i < 1600; i++)
            if ((in[i] = i * i % 7 % 4)) xs[image.count] = i % 40, ys[image.count] = i / 40, stored[image.count++] = in[i];
          int same = 0;
          for (int k = 1; k <= 300; k++) {
            unsigned char p[1600] = {0}, q[1600] = {0};
            double a = k * 0.01, b = k % 9 * 0.125 - 0.5;
            same += !m_dense(p, in, 40, 40, a, b) && !m_sparse(q, &image, a, b) && !memcmp(p, q, 1600);
          }
          printf(\"%d\", same);
        }";
    assert_eq!(
        native_output(&write(&folder, "m.c", &[text(&routines.stdout), main].concat()), &[]),
        "300"
    );
}

#[test]
fn a_map_without_an_inverse_is_refused() {
    let folder = TempDir::new().unwrap();
    for (u, message) in [("x * y", "not affine"), ("2 * y", "no inverse"), ("z", "not defined")] {
        let map = write(&folder, "m.map", &format!("map m()\nu = {u}\nv = y\ntemplate\n;"));
        let output = connex("sparse", &map, &[]);
        assert_eq!(output.status.code(), Some(1));
        assert!(text(&output.stderr).contains(message), "{}", text(&output.stderr));
    }
}
