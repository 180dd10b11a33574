"""Compile times and errors of a long complex formula on one device; prints a JSON line for each precision.

usage: formulas_mpmath.py [--fieldsmith PATH] [--device cpu] [--precision f64 dd] [--terms 4000] [--keep DIR]

The formula is a sum of distinct terms in two complex and three real inputs, as SymPy prints them:

    (p/q + r*I/s) * z**a * w**b * x**c * y**d * exp(k*I*t) / (z - w*x + 3)**e

`seconds` is the whole command, from empty caches: reading, compiling and evaluating. `compile_seconds` is
what the command reports for compiling. `error` is the largest distance from mpmath at 300 bits, in units of
the precision's rounding times the sum of the terms' magnitudes; `relative_error` is that distance over the
result. The exit status is 1 if `error` passes 16. A term takes some 20 roundings and its way through the
sum up to 40, of either sign, so a few units are expected; a constant in a lower precision would give
millions.
"""

import argparse
import csv
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import mpmath
import numpy as np

ROUNDING_BITS = {"f32": 24, "f64": 53, "dd": 106}
LARGEST_ERROR = 16
# How many values a, b, c, d, k and e take.
POWERS = (7, 7, 5, 5, 5, 3)
COLUMNS = ["z.re", "z.im", "w.re", "w.im", "x", "y", "t"]


class Term(NamedTuple):
    fractions: list[int]
    powers: list[int]

    def text(self) -> str:
        p, q, r, s = self.fractions
        a, b, c, d, k, e = self.powers
        pairs = zip("zwxy", (a, b, c, d), strict=True)
        factors = [f"({p}/{q} {'-' if r < 0 else '+'} {abs(r)}*I/{s})"]
        factors += [name if power == 1 else f"{name}**{power}" for name, power in pairs if power]
        factors += [f"exp({k - 2}*I*t)"] if k != 2 else []
        return "*".join(factors) + (f"/(z - w*x + 3)**{e}" if e else "")

    def value(self, bases: list[list[mpmath.mpc]]) -> mpmath.mpc:
        p, q, r, s = self.fractions
        powers = (base[power] for base, power in zip(bases, self.powers, strict=True))
        return mpmath.mpc(mpmath.mpf(p) / q, mpmath.mpf(r) / s) * mpmath.fprod(powers)


def generate(count: int, random: np.random.Generator) -> list[Term]:
    chosen = random.choice(np.prod(POWERS), count, replace=False)
    fractions = random.integers([-999, 1, -999, 1], 1000, (count, 4))
    powers = np.transpose(np.unravel_index(chosen, POWERS))
    return [Term(*pair) for pair in zip(fractions.tolist(), powers.tolist(), strict=True)]


def reference(terms: list[Term], row: list[float]) -> tuple[mpmath.mpc, mpmath.mpf]:
    """The sum of the terms, and that of their magnitudes."""
    z, w, (x, y, t) = mpmath.mpc(*row[:2]), mpmath.mpc(*row[2:4]), map(mpmath.mpf, row[4:])
    bases = [[base**power for power in range(max(POWERS))] for base in (z, w, x, y)]
    bases.append([mpmath.expj((k - 2) * t) for k in range(POWERS[4])])
    bases.append([(z - w * x + 3) ** -e for e in range(POWERS[5])])
    values = [term.value(bases) for term in terms]
    return mpmath.fsum(values), mpmath.fsum(values, absolute=True)


def evaluate(arguments: argparse.Namespace, precision: str, folder: Path) -> tuple[list[mpmath.mpc], dict]:
    command = [arguments.fieldsmith, "compile", folder / "long.txt", "--table", folder / "points.csv"]
    command += ["--device", arguments.device, "--precision", precision]
    with tempfile.TemporaryDirectory() as cache:
        cold = {"FIELDSMITH_CACHE": f"{cache}/own", "POCL_CACHE_DIR": cache, "CUDA_CACHE_DISABLE": "1"}
        start, before = time.perf_counter(), os.times()
        run = subprocess.run(command, env=os.environ | cold, capture_output=True, text=True, check=False)
        seconds, after = time.perf_counter() - start, os.times()
    if run.returncode != 0:
        sys.exit(run.stderr)
    rows = csv.DictReader(run.stdout.splitlines())
    return [mpmath.mpc(row["f.re"], row["f.im"]) for row in rows], {
        "real_operations": int(re.findall(r"in all: (\d+)", run.stderr)[0]),
        "seconds": round(seconds, 2),
        "processor_seconds": round(sum(after[2:4]) - sum(before[2:4]), 2),
        "compile_seconds": float(re.findall(r"Compiled in (\S+) s", run.stderr)[0]),
    }


def measure(arguments: argparse.Namespace, folder: Path) -> bool:
    random = np.random.default_rng(1)
    terms = generate(arguments.terms, random)
    # Every precision holds these exactly.
    points = (random.integers(-1200, 1200, (arguments.rows, len(COLUMNS))) / 1024).tolist()
    formula = " + ".join(term.text() for term in terms)
    (folder / "long.txt").write_text(
        f"input complex z, w\ninput real x, y, t\noutput complex f\nf = {formula}\n"
    )
    (folder / "points.csv").write_text("".join(",".join(map(str, row)) + "\n" for row in [COLUMNS, *points]))
    exact = [reference(terms, row) for row in points]

    is_accurate = True
    for precision in arguments.precision:
        found, figures = evaluate(arguments, precision, folder)
        pairs = [(abs(value - total), total, size) for value, (total, size) in zip(found, exact, strict=True)]
        # NumPy's maximum keeps a NaN.
        error = (
            np.max([float(distance / size) for distance, _, size in pairs]) * 2.0 ** ROUNDING_BITS[precision]
        )
        relative = np.max([float(distance / abs(total)) for distance, total, _ in pairs])
        line = {"work": "formulas", "terms": len(terms), "device": arguments.device, "precision": precision}
        print(json.dumps(line | figures | {"error": round(error, 2), "relative_error": relative}), flush=True)
        is_accurate &= bool(error <= LARGEST_ERROR)
    return is_accurate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--fieldsmith", default="fieldsmith")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--precision", nargs="+", choices=ROUNDING_BITS, default=["f64", "dd"])
    parser.add_argument("--terms", type=int, default=4000, help=f"at most {np.prod(POWERS)}")
    parser.add_argument("--rows", type=int, default=8)
    parser.add_argument("--keep", type=Path, help="a folder in which to leave the formula and the table")
    arguments = parser.parse_args()
    mpmath.mp.prec = 300
    with tempfile.TemporaryDirectory() as scratch:
        folder = arguments.keep or Path(scratch)
        folder.mkdir(parents=True, exist_ok=True)
        sys.exit(0 if measure(arguments, folder) else 1)


if __name__ == "__main__":
    main()
