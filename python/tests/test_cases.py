"""Runs of cases, with arrays in place of each kind of file."""

import html
import threading

import fieldsmith as fs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MU0 = 4e-7 * np.pi
SQUARE = {"x": [0, 1], "z": [0, 1], "cells": [24, 16]}
PLATE = {
    "solver": "wave",
    "duration": "2 us",
    "grid": {"x": ["-3 mm", "3 mm"], "z": np.array([0, 0.004]), "spacing": "0.05 mm"},
    "geometry": {"background": "steel"},
    "signal": {"shape": "ricker", "frequency": "2 MHz", "delay": "0.7 us"},
    "sources": [{"kind": "explosion", "position": [0, "1 mm"]}],
    "receivers": [{"name": "below", "field": "vz", "position": [0, "3 mm"]}],
}


def run(case, **options):
    return fs.run(case, device="cpu", **options)


def test_layers_given_as_an_array_conduct_in_series_and_in_parallel():
    layers = np.asfortranarray(np.repeat([[1.0], [3.0]], 8, 0).repeat(12, 1))
    result = run({"solver": "conductivity", "image": {"file": layers}})
    found = result.summary["results"]
    assert_allclose([found["x"]["conductivity"], found["z"]["conductivity"]], [2, 1.5], rtol=1e-6)
    assert run(result.folder / "case.toml").summary["results"] == found
    assert fs.Result(result.folder).keys() == result.keys()


def test_a_path_with_arrays_set_on_it(tmp_path, random):
    path = tmp_path / "a case.toml"
    path.write_text('solver = "poisson"\ngrid = { x = [0, 1], z = [0, 1], cells = [24, 16] }\n')
    wall = np.full(24, 2.0)
    changes = {"conductivity": random.uniform(1, 2, (16, 24)), "title": "<3>"}
    result = run(
        path,
        set={
            **changes,
            "boundaries.default": "neumann",
            "boundaries.z_min": {"kind": "dirichlet", "value": wall},
        },
    )
    assert result.folder == tmp_path / "results" / "a case-001"
    assert_allclose(result["solution"], np.full((16, 24), 2), rtol=1e-7)
    assert_array_equal(result["solution.vti"], result["solution"])
    assert result._repr_html_().count("<") == 2 and "<title>" in html.unescape(result._repr_html_())
    with pytest.raises(KeyError, match="it has residuals, solution"):
        result["traces"]


def test_a_sampled_signal_and_a_table_of_materials_give_the_traces_of_the_built_in_ones():
    time = np.linspace(0, 1.4e-6, 400)
    phase = (np.pi * 2e6 * (time - 0.7e-6)) ** 2
    own = {"density": 7800, "vp": 5900, "vs": 3200}
    seen, others = [], set()
    expected = run(
        PLATE | {"materials": {"steel": own}},
        progress=lambda *state: seen.append(state) or others.update(threading.enumerate()),
    )
    found = run(
        PLATE,
        set={
            "signal": np.column_stack([time, (1 - 2 * phase) * np.exp(-phase)]),
            "material_table": {
                "file": {"name": ["iron, cast"], **{key: [value] for key, value in own.items()}}
            },
            "geometry.background": "iron, cast",
        },
    )
    assert seen and threading.main_thread() in others
    assert_array_equal(found["traces"][:, 0], expected.arrays("traces")["time"])
    # A spline through 400 samples, and single precision.
    assert_allclose(
        found["traces"][:, 1:], expected["traces"][:, 1:], atol=1e-4 * abs(expected["traces"][:, 1:]).max()
    )


def test_a_capture_given_as_a_dict_is_imaged():
    centres, time = np.linspace(-6e-3, 6e-3, 16), np.arange(600) * 2e-8
    tx, rx = np.indices((16, 16)).reshape(2, -1)
    lag = time[:, None] - (np.hypot(centres[tx] - 2e-3, 15e-3) + np.hypot(centres[rx] - 2e-3, 15e-3)) / 6000
    capture = {
        "time_data": np.cos(2 * np.pi * 4e6 * lag) * np.exp(-((lag / 2.5e-7) ** 2)),
        **{"time": time, "tx": tx + 1, "rx": rx + 1, "array": {"el_xc": centres, "centre_freq": 4e6}},
    }
    imaging = {"file": capture, "vp": 6000, "x": [-0.005, 0.005], "z": [0.01, 0.02]}
    peak = run({"solver": "wave", "imaging": imaging}).summary["results"]["imaging"]["peak"]
    assert_allclose(peak, [2e-3, 15e-3], atol=1e-4)  # A pixel.


def test_a_mesh_given_as_arrays_is_stretched():
    points = np.array(
        [[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0], [0, 0, 1], [1, 0, 1], [1, 1, 1], [0, 1, 1]]
    )
    groups = {"left": points[:, 0] == 0, "right": [1, 2, 5, 6]}
    result = run(
        {
            "solver": "solid",
            "mesh": {"file": {"points": points, "cells": [range(8)], "node_groups": groups}},
            "materials": {"body": {"model": "stvk", "E": 100, "nu": 0}},
            "constraints": [
                {"group": "left", "displacement": {"x": 0, "y": 0, "z": 0}},
                {"group": "right", "displacement": {"x": 0.1}},
            ],
        }
    )
    assert_allclose(
        result.summary["results"]["reactions"]["right"]["force"][0], 100 * 1.1 * 0.21 / 2, rtol=1e-7
    )
    last = result.arrays([name for name in result.summary["files"] if name.endswith(".vtu")][-1])
    assert_allclose(last["displacement"], last["Points"] * [0.1, 0, 0], atol=1e-9)


def test_coils_points_and_a_wall_given_as_arrays():
    square = np.array([[1, 1, 0], [-1, 1, 0], [-1, -1, 0], [1, -1, 0]])
    result = run(
        {
            "solver": "fieldlines",
            "coils": {"file": square[None], "current": "1 kA"},
            "wall": np.array([[[-1, -1, 0.5], [2, -1, 0.5], [-1, 2, 0.5]]]),
            "field": {"points": np.zeros((1, 3))},
            "trace": {"starts": np.zeros((1, 3)), "limit": 2},
        }
    )
    assert_allclose(result.arrays("field")["bz"], np.sqrt(2) * MU0 * 1000 / np.pi, rtol=1e-9)
    assert_allclose(result["ends"]["length"], 0.5, rtol=1e-8)
    assert list(result["ends"]["end"]) == ["wall"]


def test_a_worldline_given_as_an_array_is_checked_as_a_file_is():
    t = np.arange(200.0)
    case = {
        "solver": "teukolsky",
        "spin": 0,
        "worldline": np.column_stack([t, 10 + 0 * t, np.pi / 2 + 0 * t, t / 5]),
    }
    with pytest.raises(fs.InputError, match="faster than light"):
        run(case)


def test_the_commands_messages_are_raised():
    with pytest.raises(fs.InputError, match=r"(?s)sorce.*source") as refused:
        run({"solver": "poisson", "grid": SQUARE, "sorce": 1})
    assert refused.value.folder is None
    with pytest.raises(fs.RunError, match="not converged") as failed:
        run({"solver": "poisson", "grid": SQUARE, "source": 1, "max_iterations": 1})
    assert fs.Result(failed.value.folder).summary["status"] == "failed"
    with pytest.warns(fs.CaseWarning, match="rounding stopped"):
        run({"solver": "poisson", "grid": SQUARE, "source": 1, "tolerance": 1e-30})


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"source": np.ones((3, 3))}, r"(?s)<array for source> has the shape \[3, 3\].*\[16, 24\]"),
        ({"source": np.full((16, 24), "a")}, "`source` cannot be used"),
        ({"source": object()}, "`source` is object"),
        ({"grid": {**SQUARE, "cells": [24.5, 1]}}, "cells"),
    ],
)
def test_bad_values_are_named(changes, words):
    with pytest.raises(fs.InputError, match=words):
        run({"solver": "poisson", "grid": SQUARE} | changes)


def test_a_poisson_operator_solves_for_many_sources(device):
    solve = fs.Poisson({"grid": SQUARE, "tolerance": 1e-12}, device=device)
    z, x = (np.indices(solve.shape) + 0.5) / np.array([16, 24])[:, None, None]
    for m, n in [(1, 1), (3, 2), (1, 7)]:
        # These are eigenvectors of the five-point scheme.
        mode = np.sin(m * np.pi * x) * np.sin(n * np.pi * z)
        eigenvalue = (48 * np.sin(m * np.pi / 48)) ** 2 + (32 * np.sin(n * np.pi / 32)) ** 2
        found = solve(eigenvalue * mode)
        assert_allclose(found, mode, atol=1e-11)
    assert solve.iterations > 3 and solve.residual <= 1e-12
    solve(eigenvalue * mode, guess=found)
    assert solve.iterations <= 1
    with pytest.raises(ValueError, match=r"`source` has shape \(24, 16\)"):
        solve(mode.T)
    with pytest.raises(fs.InputError, match="`source` is not a number"):
        solve(np.nan)


def test_each_source_of_a_closed_box_must_balance():
    inflow = {"default": "neumann", "x_min": {"kind": "neumann", "value": 2}}
    solve = fs.Poisson({"grid": SQUARE, "boundaries": inflow}, device="cpu")
    with pytest.raises(fs.InputError, match="no solution"):
        solve(0)
    parabola = (1 - (np.arange(24) + 0.5) / 24) ** 2
    assert_allclose(solve(-2), np.broadcast_to(parabola - parabola.mean(), solve.shape), atol=1e-7)


def test_a_coil_field_is_that_of_a_ring(device):
    field = fs.CoilField({"circles": [{"radius": 2, "current": 1e6}]}, device=device)
    z = np.linspace(-1, 1, 6).reshape(2, 3)
    points = np.stack([0 * z, 0 * z, z], -1)
    strength = MU0 * 1e6 * 2 / (4 + z**2) ** 1.5
    assert_allclose(field(points), np.stack([0 * z, 0 * z, strength], -1), atol=1e-9)
    assert_allclose(field.gradient(points)[..., 2, 2], -3 * z * strength / (4 + z**2), rtol=1e-9)
    assert_allclose(field.potential([1e-4, 0, 0]), [0, 1e-4 * MU0 * 1e6 / 8, 0], atol=1e-12)
    assert np.isnan(field([2, 0, 0])).all() and field(np.zeros((0, 3))).shape == (0, 3)
    with pytest.raises(ValueError, match="`points` has shape"):
        field([1, 2])


def test_a_result_does_not_read_the_files_of_a_later_run():
    first = run({"solver": "poisson", "grid": SQUARE, "source": 1}, out="sweep")
    second = run({"solver": "poisson", "grid": SQUARE, "source": 2}, out="sweep", force=True)
    assert second["solution"].max() == second.summary["results"]["max"]
    with pytest.raises(fs.Error, match="a later run"):
        first["solution"]
