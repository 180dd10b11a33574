"""A user's stencils through fieldsmith and through its peers, side by side, as JSON lines.

Usage: python3 user_stencil.py --device cuda --peers jax torch
       python3 user_stencil.py --device cpu --peers numba --steps 48

Each takes the same steps of periodic heat flow or Gray-Scott reaction in f32, from the same random field,
which is already on the device. The best of three runs counts, after one that compiles. A peer is written in
several ways, of which the fastest counts, and must give fieldsmith's answer. The last lines time a warm call
on a small array, waiting for each result, so that they include the kernel.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import fieldsmith as fs
import numpy as np

Fields = tuple[Any, ...]
Step = Callable[[Fields, Fields], Fields]
Ways = Iterator[tuple[str, Callable[[], Fields], Callable[[Any], np.ndarray]]]


def heat(fields: Fields, laplacians: Fields) -> Fields:
    return (fields[0] + 0.2 * laplacians[0],)


def reaction(fields: Fields, laplacians: Fields) -> Fields:
    u, v = fields
    rate = u * v * v
    return u + 0.16 * laplacians[0] - rate + 0.06 * (1 - u), v + 0.08 * laplacians[1] + rate - 0.122 * v


def ours(step: Step, start: Fields, steps: int, device: str) -> Ways:
    @fs.stencil(boundary="periodic")
    def stencil(*fields: fs.Value) -> Fields:
        return step(fields, tuple(u[1, 0] + u[-1, 0] + u[0, 1] + u[0, -1] - 4 * u for u in fields))

    fields = [fs.array(field, device) for field in start]
    yield "repeat", lambda: tuple(each.wait() for each in stencil.repeat(steps)(*fields)), np.asarray


def by_rolling(roll: Callable[..., Any], step: Step, fields: Fields) -> Fields:
    return step(
        fields, tuple(roll(u, -1, 0) + roll(u, 1, 0) + roll(u, -1, 1) + roll(u, 1, 1) - 4 * u for u in fields)
    )


def by_padding(pad: Callable[[Any], Any], step: Step, fields: Fields) -> Fields:
    padded = map(pad, fields)
    return step(
        fields,
        tuple(p[2:, 1:-1] + p[:-2, 1:-1] + p[1:-1, 2:] + p[1:-1, :-2] - 4 * p[1:-1, 1:-1] for p in padded),
    )


def with_jax(step: Step, start: Fields, steps: int, _: str) -> Ways:
    import jax
    import jax.numpy as jnp

    fields = tuple(map(jnp.asarray, start))
    forms = {
        "roll": partial(by_rolling, jnp.roll, step),
        "pad": partial(by_padding, lambda u: jnp.pad(u, 1, "wrap"), step),
    }
    for name, form in forms.items():
        # Two steps a turn spare the loop a copy.
        run = jax.jit(
            lambda fields, form=form: jax.lax.fori_loop(
                0, steps, lambda _, each: form(each), fields, unroll=2
            )
        )
        yield name, lambda run=run: jax.block_until_ready(run(fields)), np.asarray


def with_torch(step: Step, start: Fields, steps: int, device: str) -> Ways:
    import torch

    def wrapped(u: Any) -> Any:
        return torch.nn.functional.pad(u[None], (1, 1, 1, 1), "circular")[0]

    def run(form: Callable[[Fields], Fields]) -> Fields:
        state = fields
        for _ in range(steps):
            state = form(state)
        state[0][0, 0].item()
        return state

    fields = tuple(torch.from_numpy(field).to(device) for field in start)
    for name, form in {
        "roll": partial(by_rolling, torch.roll, step),
        "pad": partial(by_padding, wrapped, step),
    }.items():
        yield name, partial(run, torch.compile(form, dynamic=False)), lambda each: each.cpu().numpy()


def with_numba(step: Step, start: Fields, steps: int, _: str) -> Ways:
    import numba

    single = np.float32

    @numba.njit(inline="always")
    def laplacian(u: Any, up: int, i: int, down: int, left: int, j: int, right: int) -> Any:
        return u[down, j] + u[up, j] + u[i, right] + u[i, left] - single(4) * u[i, j]

    @numba.njit(inline="always")
    def heat_cell(old: Any, new: Any, up: int, i: int, down: int, left: int, j: int, right: int) -> None:
        new[0][i, j] = old[0][i, j] + single(0.2) * laplacian(old[0], up, i, down, left, j, right)

    @numba.njit(inline="always")
    def reaction_cell(old: Any, new: Any, up: int, i: int, down: int, left: int, j: int, right: int) -> None:
        u, v = old[0][i, j], old[1][i, j]
        rate = u * v * v
        new[0][i, j] = (
            u
            + single(0.16) * laplacian(old[0], up, i, down, left, j, right)
            - rate
            + single(0.06) * (single(1) - u)
        )
        new[1][i, j] = (
            v + single(0.08) * laplacian(old[1], up, i, down, left, j, right) + rate - single(0.122) * v
        )

    cell = heat_cell if step is heat else reaction_cell

    # The ends of a row are taken apart, so that its middle is vectorised.
    @numba.njit(parallel=True, fastmath=True)
    def sweep(old: Any, new: Any) -> None:
        rows, columns = old[0].shape
        for row in numba.prange(rows):
            i = np.int64(row)
            up, down = (i - 1) % rows, (i + 1) % rows
            cell(old, new, up, i, down, columns - 1, 0, 1)
            for j in range(columns - 2):
                cell(old, new, up, i, down, j, j + 1, j + 2)
            cell(old, new, up, i, down, columns - 2, columns - 1, 0)

    spares = [tuple(np.ones_like(field) for field in start) for _ in range(2)]

    def run() -> Fields:
        state = start
        for turn in range(steps):
            sweep(state, spares[turn % 2])
            state = spares[turn % 2]
        return state

    yield "rows", run, np.asarray


def seconds(run: Callable[[], object]) -> float:
    started = time.perf_counter()
    run()
    return time.perf_counter() - started


def report(**figure: object) -> None:
    print(json.dumps(figure), flush=True)


def time_warm_calls(device: str) -> None:
    stencil = fs.stencil(lambda u, rate: u + rate * (u[1, 0] + u[-1, 0] + u[0, 1] + u[0, -1] - 4 * u))
    kernel = fs.kernel(lambda x, rate: rate * x * (1 - x))
    host = np.random.default_rng(0).random((16, 16), np.float32)
    u = fs.array(host, device)
    calls = {
        "stencil": lambda: stencil(u, 0.2).wait(),
        "kernel": lambda: kernel(u, 0.2).wait(),
        "kernel with a new number": lambda: kernel(u, time.perf_counter()).wait(),
        "kernel on NumPy's array": partial(kernel.on(device), host, 0.2),
    }
    for name, call in calls.items():
        median = statistics.median(seconds(call) for _ in range(2000))
        report(work=f"warm call of a {name}", by="fieldsmith", rate=round(1e6 * median, 1), unit="µs")


def main() -> None:
    peers = {"fieldsmith": ours, "jax": with_jax, "torch": with_torch, "numba": with_numba}
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--device", default="cuda")
    cli.add_argument("--peers", nargs="*", choices=list(peers)[1:], default=[])
    cli.add_argument("--size", type=int, default=8192)
    cli.add_argument("--steps", type=int, default=500)
    options = cli.parse_args()
    for step, count in ((heat, 1), (reaction, 2)):
        start = tuple(
            0.5 * np.random.default_rng(seed).random((options.size,) * 2, np.float32) for seed in range(count)
        )
        expected = None
        for by in ("fieldsmith", *options.peers):
            rates = {}
            for way, run, on_host in peers[by](step, start, options.steps, options.device):
                answer = on_host(run()[0])[:64]
                expected = answer if expected is None else expected
                np.testing.assert_allclose(answer, expected, atol=1e-3)
                rates[way] = round(
                    options.steps * options.size**2 / min(seconds(run) for _ in range(3)) / 1e9, 2
                )
            report(
                work=f"{step.__name__} f32",
                size=options.size,
                by=by,
                rate=max(rates.values()),
                unit="Gcell/s",
                ways=rates,
            )
    time_warm_calls(options.device)


if __name__ == "__main__":
    main()
