"""Poincare sections of NCSX by SIMSOPT and by fieldsmith, direct and interpolated; prints four JSON lines.

usage: OMP_NUM_THREADS=1 fieldlines_simsopt.py NCSX.dat [--fieldsmith PROGRAM] [--only simsopt|fieldsmith]

NCSX.dat is SIMSOPT's Fourier table.  Both programs follow the lines of fieldlines_ncsx.toml on one core.
Each rate comes with the error that it bought: the largest over the first ten crossings of the four lines
below.  Compiling and building the table are not timed.
"""

import argparse
import json
import subprocess
import tempfile
import time
import tomllib
from pathlib import Path

import numpy as np

CASE_FILE = Path(__file__).with_name("fieldlines_ncsx.toml")
CASE = tomllib.loads(CASE_FILE.read_text())
RADII = [r for r, _ in CASE["poincare"]["starts_rz"]]
TRANSITS = CASE["poincare"]["transits"]
MEASURED_LINES = 4

TIGHT = ["tolerance=1e-13", "coils.nodes=400", "poincare.transits=10"]
INTERPOLATED = ["tolerance=1e-8", "interpolation={ r = [1.0, 1.9], z = [-0.65, 0.65], spacing = 0.02 }"]

# Seconds, and the crossings (R, Z) of each line.
Run = tuple[float, list[np.ndarray]]


def by_fieldsmith(program: str, table: Path, settings: list[str]) -> Run:
    with tempfile.TemporaryDirectory() as folder:
        assignments = [
            word for one in [f"coils.file={table.resolve()}", *settings] for word in ("--set", one)
        ]
        options = ["--out", folder, "--device", "cpu", "--threads", "1", "--quiet", *assignments]
        subprocess.run([program, "run", CASE_FILE, *options], check=True, stdout=subprocess.DEVNULL)
        rate = json.loads(Path(folder, "summary.json").read_text())["performance"]["rate"]
        rows = np.loadtxt(Path(folder, "crossings.csv"), delimiter=",", skiprows=1)
    return len(rows) / rate, [rows[rows[:, 0] == line, 4:6] for line in range(len(RADII))]


def by_simsopt(table: Path, is_interpolated: bool) -> Run:
    from simsopt import field
    from simsopt.geo import CurveXYZFourier

    periods, currents = CASE["coils"]["periods"], [field.Current(one) for one in CASE["coils"]["currents"]]
    curves = CurveXYZFourier.load_curves_from_file(table, order=30, ppp=6)
    source = field.BiotSavart(field.coils_via_symmetries(curves, currents, periods, True))
    if is_interpolated:
        ranges = (1.0, 1.9, 20), (0, 2 * np.pi / periods, 20), (0, 0.65, 10)
        source = field.InterpolatedField(source, 4, *ranges, True, nfp=periods, stellsym=True)
    source.set_points(np.array([[1.6, 0.0, 0.0]])).B()  # fills the table
    stop = [field.ToroidalTransitStoppingCriterion(TRANSITS, False)]
    began = time.perf_counter()
    _, hits = field.compute_fieldlines(
        source, RADII, np.zeros(len(RADII)), tmax=1e9, tol=1e-9, phis=[0.0], stopping_criteria=stop
    )
    seconds = time.perf_counter() - began
    # Without the start, and the record of the stop.
    return seconds, [line[(line[:, 1] >= 0) & (line[:, 0] > 1e-3)][:, [2, 4]] for line in hits]


def report(work: str, by: str, run: Run, exact: list[np.ndarray]) -> None:
    seconds, lines = run
    pairs = zip(lines[:MEASURED_LINES], exact, strict=False)
    error = max(np.linalg.norm(line[:10] - answer, axis=1).max() for line, answer in pairs)
    rate = sum(map(len, lines)) / seconds
    print(
        json.dumps({"work": work, "by": by, "rate": rate, "unit": "transit/s", "error_m": error}), flush=True
    )


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("table", type=Path)
    cli.add_argument("--fieldsmith", default="fieldsmith")
    cli.add_argument("--only", choices=["simsopt", "fieldsmith"])
    args = cli.parse_args()
    _, exact = by_fieldsmith(args.fieldsmith, args.table, TIGHT)
    for work, settings in ("ncsx direct", []), ("ncsx interpolated", INTERPOLATED):
        if args.only != "fieldsmith":
            report(work, "SIMSOPT", by_simsopt(args.table, bool(settings)), exact)
        if args.only != "simsopt":
            report(work, "fieldsmith", by_fieldsmith(args.fieldsmith, args.table, settings), exact)


if __name__ == "__main__":
    main()
