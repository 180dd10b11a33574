"""Fixed-step RK4 along field lines of straight segments, in plain JAX; prints one JSON line.

usage: fieldlines_jax.py --coils SCR1_FOLDER [--lines 256] [--steps 200]

The work is that of `fieldsmith bench fieldlines --coils SCR1_FOLDER`: dx/ds = B/|B| in steps of 1 mm, from
points between R = 0.26 m and 0.295 m.  A pair is one segment at one point.  Three ways to write the sum are
timed and the fastest is reported, without compiling.  JAX_PLATFORMS=cpu forces the CPU.  If a GPU runs out
of memory, lower --batch or pick one of --forms.
"""

import argparse
import json
import time
from functools import partial
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np

jax.config.update("jax_enable_x64", True)
FORMS = ["columns", "rows", "matmul"]
CURRENT = -4350.0
STEP = 1e-3


def load_segments(folder: Path) -> np.ndarray:
    """Rows x0, y0, z0, dx, dy, dz, length squared and 2e-7 I, from a BS-SOLCTRA folder."""
    coils = [np.loadtxt(folder / f"Bobina{number}m.txt") for number in range(12)]
    first = np.vstack([points[:-1] for points in coils])
    sides = np.vstack([np.diff(points, axis=0) for points in coils])
    return np.column_stack([first, sides, (sides * sides).sum(1), np.full(len(sides), 2e-7 * CURRENT)]).T


def direction(segments: jax.Array, p: jax.Array, form: str) -> jax.Array:
    """B/|B| at p (3, lines).  The form says which way the table of pairs is summed."""
    axis = 0 if form == "columns" else 1
    x0, y0, z0, dx, dy, dz, length2, weight = (jnp.expand_dims(row, 1 - axis) for row in segments)
    x, y, z = (jnp.expand_dims(row, axis) for row in p)
    ax, ay, az = x - x0, y - y0, z - z0
    ra = jnp.sqrt(ax * ax + ay * ay + az * az)
    rb = jnp.sqrt((ax - dx) ** 2 + (ay - dy) ** 2 + (az - dz) ** 2)
    f = weight * (ra + rb) / (ra * rb * ((ra + rb) ** 2 - length2))
    if form == "matmul":  # sum f d x (p - p0) = (sum f d) x p - sum f (d x p0)
        d = segments[3:6].T
        sums = jnp.matmul(f, jnp.hstack([d, jnp.cross(d, segments[:3].T)]), precision="highest")
        b = (jnp.cross(sums[:, :3], p.T) - sums[:, 3:]).T
    else:
        b = jnp.stack([(f * c).sum(axis) for c in (dy * az - dz * ay, dz * ax - dx * az, dx * ay - dy * ax)])
    return b / jnp.sqrt((b * b).sum(0))


@partial(jax.jit, static_argnames=("steps", "form", "batch"))
def trace(segments: jax.Array, start: jax.Array, steps: int, form: str, batch: int) -> jax.Array:
    def rk4(_: int, p: jax.Array) -> jax.Array:
        k1 = direction(segments, p, form)
        k2 = direction(segments, p + STEP / 2 * k1, form)
        k3 = direction(segments, p + STEP / 2 * k2, form)
        k4 = direction(segments, p + STEP * k3, form)
        return p + STEP / 6 * (k1 + 2 * k2 + 2 * k3 + k4)

    batches = start.reshape(3, -1, batch).swapaxes(0, 1)
    ends = jax.lax.map(lambda p: jax.lax.fori_loop(0, steps, rk4, p), batches)
    return ends.swapaxes(0, 1).reshape(3, -1)


def main() -> None:
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--coils", type=Path, required=True)
    cli.add_argument("--lines", type=int, default=256)
    cli.add_argument("--steps", type=int, default=200)
    cli.add_argument("--batch", type=int, help="most lines in flight (default: 8 on a CPU, all on a GPU)")
    cli.add_argument("--precision", choices=["f64", "f32"], default="f64")
    cli.add_argument("--forms", nargs="+", choices=FORMS, default=FORMS)
    cli.add_argument("--clock", choices=["wall", "cpu"], default="wall", help="cpu suits a busy machine")
    args = cli.parse_args()
    clock = time.process_time if args.clock == "cpu" else time.perf_counter

    device, dtype = jax.devices()[0], {"f64": "float64", "f32": "float32"}[args.precision]
    most = min(args.lines, args.batch or (8 if device.platform == "cpu" else args.lines))
    batch = next(n for n in range(most, 0, -1) if args.lines % n == 0)
    segments = jnp.asarray(load_segments(args.coils), dtype)
    start = jnp.asarray(np.outer([1, 0, 0], np.linspace(0.26, 0.295, args.lines)), dtype)
    runs = []
    for form in args.forms:
        compiled = trace.lower(segments, start, steps=args.steps, form=form, batch=batch).compile()
        for _ in range(2):
            began = clock()
            end = compiled(segments, start).block_until_ready()
            runs.append((clock() - began, form, np.asarray(end[:, 0], float).tolist()))
    seconds, form, first = min(runs)
    line = {
        "work": f"fieldlines {args.precision}",
        "by": f"JAX {jax.__version__}, {form}",
        "rate": 4e-9 * args.lines * args.steps * segments.shape[1] / seconds,
        "unit": "Gpair/s",
        "size": [args.lines, args.steps],
        "device": device.device_kind,
        "first_line_end": first,
    }
    print(json.dumps(line))


if __name__ == "__main__":
    main()
