"""Waves in 3-D on MPI ranks: N ranks of one thread against N threads, or two ranks on a GPU against one.

    python3 benches/wave_ranks.py target/release/fieldsmith cpu
    python3 benches/wave_ranks.py target/release/fieldsmith cuda

The binary needs the `mpi` feature, and ranks talk over shared memory. The case is examples/large_3d.toml,
cut short. Forces and receivers alternate down its whole depth, so that the traces depend on every halo.
Rates leave out set-up and compiling. Each line of output is one JSON object, and the exit status is 1 if
the traces differ.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

CASE = Path(__file__).resolve().parent.parent / "examples" / "large_3d.toml"
SIDE = 0.0448
# The spacing over the time step, in m/s.
CELL_SPEED = 11_350
LAUNCHER = ["mpirun", "--quiet", "--oversubscribe", "--bind-to", "none"]
LOCAL_ONLY = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "PMIX_MCA_ptl_tcp_if_include": "lo",
}
# Runs a command, and adds its peak resident memory in KiB to a file.
WEIGH = """
import os, sys
_, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[2], sys.argv[2:]), 0)
with open(sys.argv[1], "a") as peaks:
    print(usage.ru_maxrss, file=peaks)
sys.exit(os.waitstatus_to_exitcode(status))
"""


def run(options: argparse.Namespace, ranks: int, threads: int) -> tuple[dict[str, Any], bytes]:
    """The figures of one run, and its traces."""
    spacing = SIDE / options.size
    keys = [
        f"grid.spacing={spacing}",
        f"duration={(options.steps - 1) * spacing / CELL_SPEED}",
        "signal.delay=0",
    ]
    places = [f"position=[0.005, 0.005, {SIDE * (number + 0.5) / 64}]" for number in range(64)]
    keys.append(
        "sources=[" + ",".join(f"{{kind='force',direction=[0,0,1],{at}}}" for at in places[::2]) + "]"
    )
    keys.append("receivers=[" + ",".join(f"{{field='vz',{at}}}" for at in places[1::2]) + "]")
    with tempfile.TemporaryDirectory() as scratch:
        out, peaks = Path(scratch, "out"), Path(scratch, "peaks")
        command = [
            sys.executable,
            "-S",
            "-c",
            WEIGH,
            peaks,
            options.binary.resolve(),
            "run",
            CASE,
            "--out",
            out,
        ]
        command += ["--device", options.device, "--threads", str(threads), "--tuning", "off"]
        command += [word for key in keys + options.set for word in ("--set", key)]
        launcher = [*LAUNCHER, "-n", str(ranks)] if ranks > 1 else []
        done = subprocess.run(launcher + command, env=os.environ | LOCAL_ONLY, capture_output=True, text=True)
        if done.returncode != 0:
            sys.exit(done.stderr)
        summary = json.loads((out / "summary.json").read_text())
        megabytes = [round(int(peak) * 1.024e-3) for peak in peaks.read_text().split()]
        rows = dict(line.split("  ", 1) for line in done.stdout.splitlines() if "  " in line)
        figures = {
            "work": f"wave3d f32 {options.size}",
            "by": f"fieldsmith, {options.device}, {ranks} ranks of {threads} threads",
            **{key: summary["performance"][key] for key in ("rate", "unit")},
            **{
                key: round(value, 2)
                for key, value in summary["performance"].items()
                if key.endswith("seconds")
            },
            "steps": summary["results"]["steps"],
            "host_megabytes": sorted(megabytes),
            **{
                key: value.strip()
                for key, value in rows.items()
                if key.startswith(("Memory", "Slabs", "Halos"))
            },
        }
        print(json.dumps(figures), flush=True)
        traces = (out / "traces.csv").read_bytes()
        if not all(float(value) for value in traces.splitlines()[-1].split(b",")):
            sys.exit("some receivers have heard nothing; take more steps")
        return figures, traces


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("binary", type=Path)
    parser.add_argument("device", choices=["cpu", "cuda", "opencl"])
    parser.add_argument("--ranks", type=int, help="default: one for each core, or two on a GPU")
    parser.add_argument("--size", type=int, default=448, help="cells along a side, without absorbers")
    parser.add_argument("--steps", type=int, help="about how many; default: 48, or 480 on a GPU")
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE", help="changes the case")
    options = parser.parse_args()
    cores, is_cpu = len(os.sched_getaffinity(0)), options.device == "cpu"
    ranks = options.ranks or (cores if is_cpu else 2)
    options.steps = options.steps or (48 if is_cpu else 480)

    whole, expected = run(options, 1, ranks if is_cpu else cores)
    shared, traces = run(options, ranks, 1 if is_cpu else max(cores // ranks, 1))
    verdict = {"rate_ratio": round(shared["rate"] / whole["rate"], 3), "same_traces": traces == expected}
    if is_cpu:
        verdict["whole_over_largest_rank"] = round(
            whole["host_megabytes"][0] / shared["host_megabytes"][-1], 1
        )
    print(json.dumps(verdict))
    sys.exit(traces != expected)


if __name__ == "__main__":
    main()
