"""CalculiX on the sagging St. Venant-Kirchhoff beam; prints one JSON line.

Usage: python3 solid_calculix.py [--n 10] [--element hex8|tet4|tet10] [--threads 1]
The beam is clamped at x = 0 under the dead body force (0, 0, -2.5): one load step, direct solver.
`tip` is the displacement of the node at (4, 1, 1). *ELASTIC with NLGEOM is St. Venant-Kirchhoff.
Needs NumPy and ccx (Debian: calculix-ccx). The time includes reading the deck.
"""

import argparse
import json
import os
import re
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from solid_beam import ELEMENTS, beam

# The default controls accept a residual of 0.5 %.
MATERIAL_AND_STEP = """*MATERIAL,NAME=M
*ELASTIC
1000.,0.3
*DENSITY
1.
*SOLID SECTION,ELSET=BEAM,MATERIAL=M
*STEP,NLGEOM
*CONTROLS,PARAMETERS=FIELD
1e-6,1e-2,,,1e-6
*STATIC
1.,1.
*BOUNDARY
CLAMP,1,3
*DLOAD
BEAM,GRAV,2.5,0.,0.,-1.
*NODE PRINT,NSET=TIP
U
*END STEP
"""


def deck(X: np.ndarray, cells: np.ndarray) -> str:
    lines = ["*NODE"] + [f"{i},{x:.12e},{y:.12e},{z:.12e}" for i, (x, y, z) in enumerate(X, 1)]
    lines += [f"*ELEMENT,TYPE=C3D{cells.shape[1]},ELSET=BEAM"]
    lines += [",".join(map(str, [i, *cell])) for i, cell in enumerate(cells + 1, 1)]
    lines += ["*NSET,NSET=CLAMP"] + [str(i + 1) for i in np.flatnonzero(X[:, 0] == 0)]
    return "\n".join([*lines, "*NSET,NSET=TIP", str(len(X)), MATERIAL_AND_STEP])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--n", type=int, default=10, help="cells across the beam")
    parser.add_argument("--element", choices=ELEMENTS, default="hex8")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--ccx", default="ccx")
    args = parser.parse_args()
    X, cells = beam(args.n, args.element)
    environment = {**os.environ, "OMP_NUM_THREADS": str(args.threads)}
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "beam.inp").write_text(deck(X, cells))
        start = time.perf_counter()
        log = subprocess.run(
            [args.ccx, "beam"], cwd=folder, capture_output=True, text=True, env=environment
        ).stdout
        wall = time.perf_counter() - start
        if "Job finished" not in log or "*ERROR" in log:
            sys.exit(log[-2000:] or "ccx printed nothing")
        tip = [float(word) for word in Path(folder, "beam.dat").read_text().split()[-3:]]
    used = resource.getrusage(resource.RUSAGE_CHILDREN)
    result = {
        "peer": "calculix",
        "version": re.findall(r"Version ([\d.]+)", log)[0],
        "element": args.element,
        "elements": len(cells),
        "dofs": X.size,
        "threads": args.threads,
        "solve_s": wall,
        "solve_cpu_s": used.ru_utime + used.ru_stime,
        "peak_mb": used.ru_maxrss / 1024,
        "newton_iterations": len(re.findall(r"^ iteration \d+", log, re.M)),
        "tip": tip,
    }
    print(json.dumps(result))


if __name__ == "__main__":
    main()
