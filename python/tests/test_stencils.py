"""Stencils against NumPy on padded arrays. Tolerances allow a rounding or two a step."""

import fieldsmith as fs
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

MODES = {"zero": "constant", "periodic": "wrap", "edge": "edge", "symmetric": "symmetric"}


def shifted(u, offsets, boundary):
    for axis, (offset, side) in enumerate(zip(offsets, np.broadcast_to(boundary, u.ndim), strict=True)):
        widths = [(abs(offset),) * 2 if other == axis else (0, 0) for other in range(u.ndim)]
        u = np.pad(u, widths, MODES[side]).take(np.arange(u.shape[axis]) + abs(offset) + offset, axis)
    return u


def laplacian_of(u, boundary):
    return sum(shifted(u, offsets, boundary) for offsets in [(1, 0), (-1, 0), (0, 1), (0, -1)]) - 4 * u


@fs.stencil
def laplacian(u):
    return u[1, 0] + u[-1, 0] + u[0, 1] + u[0, -1] - 4 * u


@fs.stencil
def heat(u, rate):
    return u + rate * laplacian(u)


@pytest.mark.parametrize(
    ("shape", "offsets", "boundary"),
    [
        ((70,), [(-3,), (2,)], "symmetric"),
        ((2,), [(-5,), (3,)], "periodic"),
        ((2, 1), [(-3, 1), (5, -2)], "symmetric"),
        ((9, 37), [(1, -2), (-2, 0)], "zero"),
        ((9, 37), [(1, -2), (-2, 0)], ("periodic", "edge")),
        ((4, 5, 19), [(1, 0, -1), (0, -2, 1)], ("edge", "zero", "periodic")),
    ],
)
def test_offsets_and_boundaries(device, random, shape, offsets, boundary):
    read = fs.stencil(lambda u: tuple(u[each] for each in offsets), boundary=boundary, device=device)
    u = random.normal(size=shape)
    assert_array_equal(read(u), [shifted(u, each, boundary) for each in offsets])


@pytest.mark.parametrize("boundary", ["periodic", "edge"])
def test_heat_takes_many_steps(device, random, boundary):
    u = expected = random.normal(size=(45, 131))
    for _ in range(21):
        expected = expected + 0.2 * laplacian_of(expected, boundary)
    assert_allclose(heat.on(device).repeat(21, boundary=boundary)(u, 0.2), expected, atol=1e-14)


def test_long_passes_give_the_bits_of_single_steps_and_leave_the_input(device, random):
    start = random.normal(size=(500, 530)).astype("f4")
    u, step = fs.array(start, device), heat.repeat(1, boundary="periodic")
    together = heat.repeat(67, boundary="periodic")(u, 0.2)
    assert_array_equal(u, start)
    for _ in range(67):
        u = step(u, 0.2)
    assert_array_equal(together, u, strict=True)


def test_several_fields_a_varying_coefficient_and_a_total(device, random):
    @fs.stencil(boundary="periodic", device=device)
    def react(u, v, feed, kill):
        rate = u * v * v
        new = u + 0.16 * laplacian(u) - rate + feed * (1 - u)
        return new, fs.max(abs(new - u)), v + 0.08 * laplacian(v) + rate - (feed + kill) * v

    (u, v), feed = random.uniform(0, 0.5, (2, 20, 33)), np.linspace(0.02, 0.06, 33)
    found = react.repeat(10)(u, v, feed, 0.06)
    for _ in range(10):
        rate, before = u * v * v, u
        u = u + 0.16 * laplacian_of(u, "periodic") - rate + feed * (1 - u)
        v = v + 0.08 * laplacian_of(v, "periodic") + rate - (feed + 0.06) * v
    for ours, theirs in zip(found, (u, abs(u - before).max(), v), strict=True):
        assert_allclose(ours, theirs, atol=1e-14)


def test_a_wave_with_two_levels_and_a_source_from_a_table(device):
    @fs.stencil(tables=["pulse"], device=device)
    def wave(u, old, pulse):
        return u[1] + u[-1] - old + fs.where(fs.index() == 30, pulse[fs.step()], 0), u

    # At a Courant number of one, an impulse fills every other cell of its light cone.
    u, _ = wave.repeat(12)(np.zeros(61, int), [0], [0, 0, 1.0])
    distance = abs(np.arange(61) - 30)
    assert_array_equal(u, (distance <= 9) & (distance % 2 == 1))
    assert u.dtype == np.float64


@pytest.mark.parametrize("boundary", ["zero", "symmetric"])
def test_composed_calls_equal_separate_ones(device, random, boundary):
    u = random.normal(size=(11, 40))
    twice = fs.stencil(lambda u: laplacian(fs.tanh(heat.repeat(2)(u, 0.1))), boundary=boundary, device=device)
    smoothed = u + 0.1 * laplacian_of(u, boundary)
    smoothed = smoothed + 0.1 * laplacian_of(smoothed, boundary)
    assert_allclose(twice(u), laplacian_of(np.tanh(smoothed), boundary), atol=1e-14)


def test_truth_values_as_state(device):
    @fs.stencil(boundary="periodic", device=device)
    def life(alive):
        near = sum(alive[i, j] for i in (-1, 0, 1) for j in (-1, 0, 1))
        return (near == 3) | (alive & (near == 4))

    glider = np.zeros((8, 8), bool)
    glider[[0, 1, 2, 2, 2], [1, 2, 0, 1, 2]] = True
    assert_array_equal(life.repeat(28)(glider), np.roll(glider, (7, 7), (0, 1)), strict=True)


def test_complex_double_double(device):
    step = fs.stencil(
        lambda u, rate: u + 1j * rate * (u[1] + u[-1] - 2 * u), boundary="periodic", precision="dd"
    )
    # The mode of period 4 is multiplied by 1 - 2i rate, and (1 - 0.2i)^3 = 0.88 - 0.592i.
    mode = np.array([1, 1j, -1, -1j] * 5)
    found = step.repeat(3)(fs.array(mode, device), fs.array("0.1", precision="dd"))
    assert float(fs.max(abs(1000 * found - mode * (880 - 592j)))) < 1e-27


def test_sums_loops_and_gradients_inside_a_stencil(device, random):
    @fs.stencil(tables=["weights"], boundary="periodic", device=device)
    def filtered(u, weights):
        smooth = fs.sum_over(len(weights), lambda j: weights[j] * u[j - len(weights) // 2])
        return fs.grad(lambda x: x**4 / 4)(smooth)[1]

    u, weights = random.normal(size=50), random.normal(size=5)
    smooth = sum(weight * np.roll(u, 2 - j) for j, weight in enumerate(weights))
    assert_allclose(filtered(u, weights), np.roll(smooth**3, -1), atol=1e-12)


def test_no_steps_change_nothing():
    u = np.arange(6.0).reshape(2, 3)
    assert_array_equal(heat.repeat(0)(u, 0.2), u)


def test_the_order_of_keywords_does_not_matter(random):
    u = random.normal(size=(4, 5))
    assert_array_equal(heat.repeat(3)(rate=0.1, u=u), heat.repeat(3)(u, 0.1))


def test_results_that_are_not_fed_back_are_those_of_the_last_step(device):
    grow = fs.stencil(lambda u, rate: (rate * u, u + 1), device=device)
    assert_array_equal(grow.repeat(3, feeds=1)([1, 2], 2), [[8, 16], [5, 9]])
    with pytest.raises(ValueError, match="`rate` is a number"):
        grow.repeat(3)([1, 2], 2)
