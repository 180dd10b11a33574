"""Hand-tuned CUDA for St. Venant-Kirchhoff hex8 in f64, as JSON lines.

Usage: python3 solid_hand.py [--n 48]
Needs CuPy. The mesh, the displacement and the norms are those of solid_jax.py.
  force            gather, element forces into a buffer, and their sum at each node in a fixed order
  stiffness        gather and the 24 x 24 element matrices, not assembled
  stiffness upper  the same for their 36 upper 3 x 3 blocks; the norm is that of the whole matrices
Each variant of cuda/hex8* is checked against NumPy on a small distorted mesh, and then timed. None makes use
of the mesh being regular. Lines by "hand" give the best variant, and by "fill" the time to write as many
bytes as the element kernel does.
"""

import argparse
import itertools
import json
import statistics
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import cupy as cp
import numpy as np
from solid_beam import LAMBDA, MU, beam, displacement, geometry, parent_gradients

BLOCK = 128
# RESIDENT is the least number of blocks on a multiprocessor, which caps the registers.
Variant = dict[str, int]


def sweep(**choices: tuple[int, ...]) -> Iterator[Variant]:
    return (dict(zip(choices, values, strict=True)) for values in itertools.product(*choices.values()))


FORCE = [
    *sweep(THREADS=(1,), MODAL=(1,), STORED=(0, 1), UNROLL=(8, 4, 1), RESIDENT=(2, 3)),
    *sweep(THREADS=(1,), MODAL=(0,), STORED=(0, 1), UNROLL=(8, 1), RESIDENT=(2,)),
    *sweep(THREADS=(8,), STORED=(0, 1), RESIDENT=(4, 5)),
]
STIFFNESS = list(sweep(FACTORED=(1, 0), STORED=(0, 1), RESIDENT=(2, 3)))


def tiles(rows: np.ndarray) -> cp.ndarray:
    """From [cell, entry] to [tile, entry, lane], with 32 lanes."""
    return cp.asarray(np.ascontiguousarray(rows.reshape(len(rows) // 32, 32, -1).swapaxes(1, 2)))


class Problem:
    """The beam on the device, with its nodes moved at random by up to `distortion` cells."""

    def __init__(self, n: int, distortion: float) -> None:
        X, self.cells = beam(n, "hex8")
        X = X + distortion / n * np.random.default_rng(0).uniform(-1, 1, X.shape)
        self.u, self.count = displacement(X), len(self.cells)
        self.inverse, self.weight = geometry(X, self.cells, "hex8")
        stored = np.concatenate([self.inverse.reshape(-1, 8, 9), self.weight[..., None]], 2)
        stored = stored[:, [0, 1, 3, 2, 4, 5, 7, 6]]  # The kernels number points by their bits.
        nodal = (cp.asarray(np.ascontiguousarray(field)) for field in (X, self.u))
        material = np.float64(LAMBDA), np.float64(MU)
        self.inputs = (tiles(self.cells.astype(np.int32)), *nodal, tiles(stored), *material)
        self.sources = cp.asarray(self.find_sources())

    def find_sources(self) -> np.ndarray:
        """For each node, where its cells' forces lie in the buffer."""
        order = np.argsort(self.cells.ravel(), kind="stable")
        node, cell, corner = self.cells.ravel()[order], order // 8, order % 8
        slot = np.arange(len(node)) - np.searchsorted(node, node)
        sources = np.full((slot.max() + 1, len(self.u)), -1, np.int32)
        sources[slot, node] = (cell // 32 * 24 + 3 * corner) * 32 + cell % 32
        return sources

    def plain_answers(self) -> tuple[np.ndarray, np.ndarray]:
        """The force [node, i] and the stiffness [cell, a, b, i, k], by the textbook."""
        G, w, one = parent_gradients("hex8")[0] @ self.inverse, self.weight, np.eye(3)
        F = one + np.einsum("eai,eqaj->eqij", self.u[self.cells], G)
        E = (F.swapaxes(2, 3) @ F - one) / 2
        S = LAMBDA * np.einsum("eqii,jk->eqjk", E, one) + 2 * MU * E
        force = np.zeros_like(self.u)
        np.add.at(force, self.cells, np.einsum("eq,eqij,eqaj->eai", w, F @ S, G))
        B = G @ F.swapaxes(2, 3)
        BB = np.einsum("eq,eqai,eqbk->eabik", w, B, B)
        shear = np.einsum("eq,eqab,eqik->eabik", w, G @ G.swapaxes(2, 3), F @ F.swapaxes(2, 3))
        geometric = np.einsum("eq,eqab,ik->eabik", w, G @ S @ G.swapaxes(2, 3), one)
        return force, LAMBDA * BB + MU * (BB.swapaxes(3, 4) + shear) + geometric


def module(name: str, **defines: int) -> cp.RawModule:
    folder = Path(__file__).parent / "cuda"
    head = "".join(f"#define {key} {value}\n" for key, value in defines.items())
    source = head + (folder / "hex8.cuh").read_text() + (folder / f"hex8_{name}.cu").read_text()
    return cp.RawModule(code=source, options=("-std=c++17",))


def seconds(run: Callable[[], object], calls: int = 20) -> float:
    """Median time of one call, over five batches after one to warm up."""
    start, end, times = cp.cuda.Event(), cp.cuda.Event(), []
    for _ in range(6):
        start.record()
        for _ in range(calls):
            run()
        end.record()
        end.synchronize()
        times.append(cp.cuda.get_elapsed_time(start, end) / 1e3 / calls)
    return statistics.median(times[1:])


def error(got: cp.ndarray, want: np.ndarray) -> float:
    return float(np.abs(cp.asnumpy(got) - want).max() / np.abs(want).max())


def resources(kernel: cp.RawKernel) -> dict[str, float]:
    return {"registers": kernel.num_regs, "spilled_bytes": kernel.local_size_bytes}


def try_force(small: Problem, large: Problem, want: np.ndarray, variant: Variant) -> dict[str, float]:
    kernels = module("force", VALENCE=len(large.sources), **variant)
    elements, nodes = kernels.get_function("elements"), kernels.get_function("nodes")

    def prepare(p: Problem) -> tuple[Callable[[], object], Callable[[], object], cp.ndarray]:
        buffer, force = cp.full(24 * p.count, np.nan), cp.full(p.u.shape, np.nan)
        first = partial(elements, (p.count * variant["THREADS"] // BLOCK,), (BLOCK,), (*p.inputs, buffer))
        second = partial(
            nodes, (-(-len(p.u) // BLOCK),), (BLOCK,), (p.sources, buffer, force, np.int32(len(p.u)))
        )
        first()
        second()
        return first, second, force

    wrong = error(prepare(small)[2], want)
    first, second, force = prepare(large)
    times = {"seconds": seconds(lambda: (first(), second())), "element_seconds": seconds(first)}
    return {**times, "force_norm": float((force * force).sum()) ** 0.5, "error": wrong, **resources(elements)}


def try_stiffness(
    small: Problem, large: Problem, want: np.ndarray, upper: bool, variant: Variant
) -> dict[str, float]:
    elements = module("stiffness", UPPER=int(upper), **variant).get_function("elements")
    a, b = np.triu_indices(8) if upper else np.indices((8, 8)).reshape(2, -1)

    def prepare(p: Problem) -> tuple[Callable[[], object], cp.ndarray]:
        K = cp.full((p.count // 16, len(a), 3, 3, 16), np.nan)
        run = partial(elements, (p.count // 16,), (BLOCK,), (*p.inputs, K))
        run()
        return run, K

    wrong = error(prepare(small)[1], np.moveaxis(want[:, a, b].reshape(-1, 16, len(a), 3, 3), 1, -1))
    run, K = prepare(large)
    squares = cp.asnumpy((K * K).sum(axis=0)).sum(axis=(1, 2, 3))
    norm = float(squares @ np.where(upper & (a != b), 2, 1)) ** 0.5
    return {"seconds": seconds(run), "stiffness_norm": norm, "error": wrong, **resources(elements)}


def compare(
    work: str,
    count: int,
    doubles: int,
    attempt: Callable[[Variant], dict[str, float]],
    variants: list[Variant],
) -> None:
    def report(by: str, result: dict[str, float], **more: object) -> None:
        rate = round(count / result["seconds"] / 1e6, 1)
        line = {"work": f"hex8 {work} f64", "by": by, "rate": rate, "unit": "Melement/s", **result, **more}
        print(json.dumps(line), flush=True)

    correct = []
    for variant in variants:
        result = attempt(variant)
        # Sums of a few hundred terms, of which the strain loses a digit or two.
        is_correct = result["error"] < 1e-12
        report("variant" if is_correct else "WRONG variant", result, schedule=variant)
        if is_correct:
            correct.append((result, variant))
    if correct:
        result, variant = min(correct, key=lambda pair: pair[0]["seconds"])
        report("hand", result, schedule=variant)
    output = cp.empty(doubles * count)
    report("fill", {"seconds": seconds(partial(output.fill, 0))})


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--n", type=int, default=48, help="cells across the beam, a multiple of 4")
    n = parser.parse_args().n
    if n < 4 or n % 4:
        parser.error("--n must be a multiple of 4, so that the cells fill whole blocks")
    small, large = Problem(4, 0.2), Problem(n, 0.0)
    force, stiffness = small.plain_answers()
    compare("force", large.count, 24, partial(try_force, small, large, force), FORCE)
    for work, upper, doubles in (("stiffness", False, 576), ("stiffness upper", True, 324)):
        compare(work, large.count, doubles, partial(try_stiffness, small, large, stiffness, upper), STIFFNESS)


if __name__ == "__main__":
    main()
