"""Compiled kernels against hand-written assembly, and on VASILE: cycles.py PLANISH"""

import ctypes
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from devices import PLANISH, Device, inputs

EXAMPLES = Path(__file__).parents[3] / "examples/connex/opencl"
LANES = 128
PAIRED_ROWS = 500
CL_EVENT_SUMS_PLANISH = 0x10C0DE


def sums_of(event: Any, count: int) -> Any:
    """PyOpenCL knows only the standard queries, so this asks the loader itself."""
    sums = np.empty(count, np.int64)
    query = ctypes.CDLL("libOpenCL.so.1").clGetEventInfo
    handle, place = ctypes.c_void_p(event.int_ptr), ctypes.c_void_p(sums.ctypes.data)
    assert query(handle, CL_EVENT_SUMS_PLANISH, ctypes.c_size_t(sums.nbytes), place, None) == 0
    return sums


def launch_pairs() -> None:
    device, (a, b) = Device(PLANISH), inputs(0, PAIRED_ROWS * LANES)
    rows, program = (
        np.int32(PAIRED_ROWS),
        device.build((EXAMPLES / "pairs/ssd_pairs.cl").read_text()),
    )
    arguments = [device.buffer(a), rows, device.buffer(b), rows]
    event = program.pairs(device.queue, (LANES,), (LANES,), *arguments)
    expected = ((a.reshape(-1, 1, LANES) - b.reshape(1, -1, LANES)) ** 2).sum(axis=2)
    assert np.array_equal(sums_of(event, PAIRED_ROWS**2), expected.ravel())


def pairs_statistics(vasile: str) -> Any:
    """The driver reads its settings once, so each array needs a process."""
    settings = {"PLANISH_OPENCL_VASILE": vasile, "PLANISH_OPENCL_STATISTICS": "1"}
    command = [sys.executable, "-B", __file__, "--pairs"]
    run = subprocess.run(command, env=os.environ | settings, check=True, capture_output=True)
    return json.loads(run.stderr.splitlines()[-1])


def against_hand(planish: str, folder: Path, name: str, count: int, buffers: int) -> None:
    a, b = inputs(0, count)
    source = f"// global: {count} local: {LANES}\n" + (EXAMPLES / f"{name}.cl").read_text()
    run = Device(PLANISH).run(source, a, b)
    np.concatenate([a, b][:buffers]).tofile(folder / "rows.bin")
    transfers = ["--write", f"0={folder}/rows.bin", "--read", f"0-{count // LANES - 1}"]
    command = [planish, "connex", "run", str(EXAMPLES / f"{name}.s"), *transfers, "--json"]
    hand = json.loads(subprocess.check_output(command))
    assert [value for row in hand["read"] for value in row["values"]] == run.out.tolist()
    cycles = (run.event.profile.end - run.event.profile.start) // 10
    print(
        f"| `{name}` | {count} | {cycles:,} | {hand['cycles']:,} | {cycles / hand['cycles']:.3f} |"
    )


def on_vasile(folder: Path) -> None:
    (folder / "unscheduled.json").write_text('{"version": 1, "schedule": false}')
    plain = pairs_statistics("0")
    print(f"\n{plain['instructions']:,} instructions, {plain['cycles']:,} cycles\n")
    print("| Code | Switches | Instructions | Over the bound | Gain on 125 MHz | on 117 | In all |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for name, setting in [("Unscheduled", str(folder / "unscheduled.json")), ("Scheduled", "1")]:
        clocks = pairs_statistics(setting)["vasile"]
        time, bound = clocks["instruction_nanoseconds"], clocks["free_switch_nanoseconds"]
        gains = [1000 / megahertz * plain["instructions"] / time for megahertz in (125, 117)]
        gains.append(1000 / 125 * plain["cycles"] / clocks["nanoseconds"])
        cells = f"{clocks['switches']:,} | {time / 1e6:.2f} ms | {time / bound - 1:.1%}"
        print(f"| {name} | {cells} | {' | '.join(f'{gain:.3f}' for gain in gains)} |")


def main() -> None:
    if sys.argv[1] == "--pairs":
        return launch_pairs()
    with tempfile.TemporaryDirectory() as folder:
        print("| Kernel | Work-items | Compiled | By hand | Ratio |\n|---|--:|--:|--:|--:|")
        against_hand(sys.argv[1], Path(folder), "odd_even_sort", LANES, 1)
        against_hand(sys.argv[1], Path(folder), "ssd", 1024, 2)
        on_vasile(Path(folder))


if __name__ == "__main__":
    main()
