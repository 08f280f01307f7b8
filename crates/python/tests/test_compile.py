import json
import os
import pickle
import signal
import threading

import numpy as np
import planish
import pytest
from scipy.ndimage import correlate

SOBEL = np.array([[1, 0, -1], [2, 0, -2], [1, 0, -1]])
RANDOM = np.random.default_rng(0)


def inside(program, array):
    return array[..., program.border : -program.border, program.border : -program.border]


def test_a_kernel_runs_as_its_correlation():
    program = planish.compile(SOBEL, work=500)
    image = RANDOM.uniform(-10, 10, (24, 32))
    expected = inside(program, correlate(image, SOBEL))
    assert np.allclose(inside(program, program.run(image)), expected, atol=1e-3)
    assert not np.allclose(inside(program, program.run(image, noise="typical")), expected, atol=0.1)
    assert (program.macros, program.error) == (5, 0) and program.cycles >= 10


@pytest.mark.parametrize("as_dict", [False, True])
def test_channels_are_in_the_order_of_pytorch(as_dict):
    weights = RANDOM.integers(-2, 3, (2, 2, 3, 3))
    program = planish.compile(
        dict(zip("CD", weights, strict=True)) if as_dict else weights, work=500
    )
    image = RANDOM.uniform(-2, 2, (2, 24, 24))
    expected = np.array([sum(map(correlate, image, kernels)) for kernels in weights])
    assert np.allclose(inside(program, program.run(image)), inside(program, expected), atol=1e-3)


def test_a_bank_in_passes_gives_its_outputs_in_order():
    weights = RANDOM.integers(-1, 2, (8, 1, 3, 3))
    program = planish.compile(weights, work=2000, passes=True)
    image = RANDOM.uniform(-2, 2, (24, 24))
    expected = np.array([correlate(image, kernel) for (kernel,) in weights])
    assert np.allclose(inside(program, program.run(image)), inside(program, expected), atol=1e-3)


def test_a_file_gives_the_listing_of_the_command(tmp_path, command):
    path = tmp_path / "sobel.json"
    command("example", "sobel.json", "-o", path)
    assert planish.compile(path, work=300).listing == command("compile", path, "--work=300")


def test_a_program_pickles_and_shows_its_name_as_text():
    program = planish.compile({"name": "<b>x", "filter": {"A": SOBEL}}, work=100)
    assert pickle.loads(pickle.dumps(program)) == program
    assert "&lt;b&gt;x" in program._repr_html_()


def test_faults_raise_with_the_message_of_the_command():
    with pytest.raises(planish.InputError, match="--passes"):
        planish.compile(np.ones((8, 1, 3, 3)))
    with pytest.raises(planish.InputError, match="NaN|finite"):
        planish.compile([[1.0, float("nan")]])
    with pytest.raises(planish.UsageError, match="max-error"):
        planish.compile(SOBEL, max_eror=1)
    with pytest.raises(planish.UsageError, match="--prove"):
        planish.compile(SOBEL, prove=True, ops="bus")
    with pytest.warns(planish.PlanishWarning, match="error of"):
        assert planish.compile([[1 / 3]], work=10, max_depth=2).error > 0


def test_another_thread_runs_during_a_search_and_can_interrupt_it():
    # A shell starts its background jobs with the signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        planish.compile(RANDOM.integers(-8, 9, (5, 5)), time=60)


def test_check_gives_a_verdict_and_explain_a_kernel():
    program = planish.compile(SOBEL, work=100)
    assert planish.check(program, SOBEL) and planish.check(program.listing, program.filter)
    verdict = planish.check(program, SOBEL.T)
    assert not verdict and verdict["difference"]
    assert planish.explain(program)["registers"]["A"]["kernels"]["A"] == SOBEL.tolist()


def test_the_other_tools_have_entry_points(tmp_path, command):
    source = tmp_path / "sum.c"
    source.write_text(
        "#include <stdio.h>\nshort a[N];\nint main(void) {\n"
        '  for (int i = 0; i < N; i++) a[i] = a[i] + 3;\n  printf("%d\\n", a[7]);\n}\n'
    )
    result = planish.connex("run", source, define={"N": 512}, lanes=32)
    assert (result["stdout"], result["loops_vectorised"]) == ("3\n", 1)
    assert "exp" in json.dumps(planish.loop("function", "exp"))
    command("example", "edges.pln", "-o", tmp_path / "edges.pln")
    planish.pipeline(tmp_path / "edges.pln", output=tmp_path / "edges.cpp", work=200)
    assert planish.run(tmp_path / "edges.cpp", displays=tmp_path)["cycles"] > 0
    with pytest.raises(planish.InputError, match="sum.c"):
        planish.network(source)


def test_the_wheel_carries_the_opencl_driver(tmp_path, command):
    command("opencl", "install", tmp_path)
    (entry,) = tmp_path.glob("*.icd")
    assert os.path.isfile(entry.read_text().strip())


def test_run_says_what_is_wrong_with_an_image():
    program = planish.compile(SOBEL, work=100)
    with pytest.raises(planish.InputError, match="reads A"):
        program.run({"B": np.zeros((8, 8))})
    with pytest.warns(planish.PlanishWarning, match="saturate"):
        program.run(RANDOM.uniform(-1000, 1000, (8, 8)))
