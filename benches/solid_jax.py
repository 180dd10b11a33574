"""St. Venant-Kirchhoff element routines in plain JAX (jit and vmap); prints one JSON line.

Usage: python3 solid_jax.py [--n 10] [--element hex8|tet4|tet10] [--dtype float64|float32]
Shape gradients are precomputed. Timed without compilation, best of --repeats:
  force      gather, element forces, scatter-add
  action     the tangent times a vector, matrix-free, with gather and scatter-add
  stiffness  gather and dense element matrices, not assembled: derived by hand, and differentiated
The norms let another code confirm that it computes the same thing.
Needs JAX, and runs on its default device; JAX_PLATFORMS=cpu forces the CPU.
"""

import argparse
import json
import time
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array
from solid_beam import ELEMENTS, LAMBDA, MU, beam, displacement, geometry, parent_gradients

Routine = Callable[..., Array]


def multiply_and_sum(A: Array, B: Array) -> Array:
    """A small matrix product that XLA can fuse with its neighbours."""
    return (A[..., :, :, None] * B[..., None, :, :]).sum(-2)


def routines(mm: Routine) -> dict[str, Routine]:
    def state(u: Array, G: Array) -> tuple[Array, Array]:
        H = mm(u.T, G)
        E = (H + H.mT + mm(H.mT, H)) / 2
        one = jnp.eye(3, dtype=u.dtype)
        return one + H, LAMBDA * (E[:, 0, 0] + E[:, 1, 1] + E[:, 2, 2])[:, None, None] * one + 2 * MU * E

    def element_force(u: Array, G: Array, w: Array) -> Array:
        F, S = state(u, G)
        return mm(G, (w[:, None, None] * mm(F, S)).mT).sum(0)

    def element_stiffness(u: Array, G: Array, w: Array) -> Array:
        F, S = state(u, G)
        B = mm(G, F.mT)
        BB = jnp.einsum("q,qai,qbk->aibk", w, B, B)
        shear = jnp.einsum("q,qab,qik->aibk", w, mm(G, G.mT), mm(F, F.mT))
        geometric = (w[:, None, None] * mm(mm(G, S), G.mT)).sum(0)
        material = LAMBDA * BB + MU * (BB.transpose(0, 3, 2, 1) + shear)
        return material + geometric[:, None, :, None] * jnp.eye(3, dtype=u.dtype)[:, None, :]

    def force(u: Array, v: Array, cells: Array, G: Array, w: Array) -> Array:
        return jnp.zeros_like(u).at[cells].add(jax.vmap(element_force)(u[cells], G, w))

    def action(u: Array, v: Array, cells: Array, G: Array, w: Array) -> Array:
        return jax.jvp(lambda u: force(u, v, cells, G, w), (u,), (v,))[1]

    def batch(routine: Routine) -> Routine:
        return lambda u, v, cells, G, w: jax.vmap(routine)(u[cells], G, w)

    return {
        "force": force,
        "action": action,
        "stiffness_hand": batch(element_stiffness),
        "stiffness_ad": batch(jax.jacfwd(element_force)),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--n", type=int, default=10, help="cells across the beam")
    parser.add_argument("--element", choices=ELEMENTS, default="hex8")
    parser.add_argument("--dtype", choices=["float64", "float32"], default="float64")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--no-stiffness", action="store_true", help="for meshes whose matrices do not fit")
    args = parser.parse_args()
    jax.config.update("jax_enable_x64", args.dtype == "float64")
    jax.config.update("jax_default_matmul_precision", "highest")
    X, cells = beam(args.n, args.element)
    inverse, weight = geometry(X, cells, args.element)
    fields = (
        displacement(X),
        np.cos(3 * X[:, [2, 0, 1]] + X),
        parent_gradients(args.element)[0] @ inverse,
        weight,
    )
    u, v, G, w = (jnp.asarray(field, args.dtype) for field in fields)
    inputs = u, v, jnp.asarray(cells, "int32"), G, w
    out: dict[str, Any] = {
        "peer": "jax",
        "version": jax.__version__,
        "device": jax.devices()[0].device_kind,
        "dtype": args.dtype,
        "element": args.element,
        "elements": len(cells),
        "dofs": X.size,
        "compile_s": 0.0,
    }
    # Which product is faster depends on the device, so the better time is kept.
    for product in (multiply_and_sum, jnp.matmul):
        for name, routine in routines(product).items():
            if args.no_stiffness and name.startswith("stiffness"):
                continue
            start = time.perf_counter()
            run = jax.jit(routine).lower(*inputs).compile()
            out["compile_s"] += time.perf_counter() - start
            out[name + "_norm"] = float(jnp.sqrt(jnp.sum(run(*inputs) ** 2)))
            for _ in range(args.repeats):
                start = time.perf_counter()
                run(*inputs).block_until_ready()
                out[name + "_s"] = min(time.perf_counter() - start, out.get(name + "_s", np.inf))
    out["force_elements_per_s"] = len(cells) / out["force_s"]
    out["action_dofs_per_s"] = X.size / out["action_s"]
    if not args.no_stiffness:
        out["stiffness_elements_per_s"] = len(cells) / min(out["stiffness_hand_s"], out["stiffness_ad_s"])
    print(json.dumps(out))


if __name__ == "__main__":
    main()
