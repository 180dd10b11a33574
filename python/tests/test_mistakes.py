"""Each mistake raises an exception that says what to do, and leaves everything usable."""

import math

import fieldsmith as fs
import numpy as np
import pytest

X = np.ones((3, 4))


@fs.stencil
def heat(u, rate):
    return u + rate * u[1, 0]


def assign(x):
    x[0, 0] = 1


def endless(x):
    while True:
        x = x + 1


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (lambda x: x if x > 0 else -x, TypeError, r"fs\.where\(condition"),
        (lambda x: max(x, 0), TypeError, r"fs\.maximum"),
        (lambda x: 0 < x < 1, TypeError, "`&`"),
        (lambda x: math.sin(x), TypeError, r"fs\.sin"),
        (lambda x: x * X, TypeError, "pass it as an argument"),
        (lambda x: X * x, TypeError, "pass it as an argument"),
        (lambda x: x[1, 0], IndexError, "make it a stencil"),
        (lambda x: sum(x), TypeError, "tables="),
        (lambda x: x / fs.sum(x), TypeError, "can only be returned"),
        (lambda x: 1j * x < 1, TypeError, "`less` is not defined for complex"),
        (lambda x: x & x, TypeError, "not defined for real"),
        (lambda x: np.fft.fft(x), TypeError, "numpy.fft"),
        (lambda x: fs.loop(x, lambda _, y: y, x), TypeError, "must be an integer"),
        (lambda x: fs.loop(2, lambda _, y: (y, y), x), ValueError, "carries 1"),
        (lambda x: fs.loop(2, lambda _, y: 1 / 0, x), ZeroDivisionError, "division"),
        (lambda x: fs.index(2), IndexError, "no axis 2"),
        (lambda x: fs.max(x, 0), TypeError, r"fs\.maximum"),
        (lambda x: fs.kernel(abs, precision="dd")(x), ValueError, "needs dd, but its caller computes in f64"),
        (lambda x: None, TypeError, "returns nothing"),
        (lambda x: "x", TypeError, "not str"),
        (assign, TypeError, "never change"),
        (endless, ValueError, "more than 200000 operations"),
    ],
)
def test_in_a_kernel(body, kind, words):
    with pytest.raises(kind, match=words):
        fs.kernel(body)(X)
    assert fs.sqrt(4.0) == 2


@pytest.mark.parametrize(
    ("body", "kind", "words"),
    [
        (lambda u: u[1], IndexError, r"1 offset.*\(3, 4\)"),
        (lambda u: u[33, 0], IndexError, "from -32 to 32"),
        (lambda u: u[0.5, 0], IndexError, "plain integer"),
        (lambda u: u[1:, :], IndexError, "no slices"),
        (lambda u: fs.grad(lambda x: x[1, 0])(u), ValueError, "nothing can be shifted"),
        (lambda u: heat.repeat(1, boundary="periodic")(u, 1), ValueError, "same periodic axes"),
        (lambda u: heat.repeat(1000)(u, 1), ValueError, "at most 256"),
    ],
)
def test_in_a_stencil(body, kind, words):
    with pytest.raises(kind, match=words):
        fs.stencil(body)(X)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: heat(X, np.ones(3)), ValueError, r"`rate` of `heat` has shape \(3,\)"),
        (lambda: heat(X, rate="fast"), TypeError, "`rate` of `heat`.*not str"),
        (lambda: heat(None, 1), TypeError, "`u` of `heat`.*NoneType"),
        (lambda: heat(X.astype(str), 1), TypeError, "`u` of `heat`.*not numbers"),
        (lambda: heat([[1], [1, 2]], 1), ValueError, "`u` of `heat`"),
        (lambda: heat(np.ma.masked_equal(X, 1), 1), TypeError, "`u` of `heat`.*masked"),
        (lambda: heat(np.ones((1, 1, 1, 1)), 1), ValueError, "`u` has shape"),
        (lambda: heat(1.0, 1), ValueError, "`u` has shape"),
        (lambda: heat(X), TypeError, "rate"),
        (lambda: heat.repeat(-1), ValueError, "`steps`"),
        (lambda: heat.repeat(1.5), TypeError, "`steps`"),
        (lambda: heat.repeat(1, boundary="open"), ValueError, "`boundary`"),
        (lambda: heat.repeat(1, boundary=["edge"] * 3)(X, 1), ValueError, "`boundary` names 3"),
        (lambda: heat.on("gpu")(X, 1), ValueError, "not a device"),
        (lambda: heat.on("cuda:99")(X, 1), fs.RunError, "CUDA|cuda"),
        (lambda: fs.stencil(lambda u: (u, u)).repeat(2)(X), ValueError, "returns 2"),
        (lambda: fs.kernel(lambda x: x, tables=["y"]), ValueError, "`y`"),
        (lambda: fs.kernel(fs.erf, precision="dd")(X), TypeError, "double-double"),
        (lambda: fs.kernel(abs, precision="f16"), ValueError, "`precision`"),
        (lambda: fs.array(["one"], precision="dd"), ValueError, "not a number"),
        (lambda: fs.kernel(lambda q: q[-1], tables="q")([1]), IndexError, "count from its start"),
        (lambda: fs.index(), TypeError, "inside a kernel"),
        (lambda: heat(np.ones((10**6, 1)), np.ones(10**6)), MemoryError, "out of memory"),
    ],
)
def test_in_a_call(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_a_value_that_outlives_its_trace():
    kept = []
    fs.kernel(lambda x: kept.append(x) or x)(X)
    for use in (lambda: kept[0] + 1, lambda: fs.kernel(lambda y: y + kept[0])(X), lambda: heat(X, kept[0])):
        with pytest.raises(TypeError, match="exists only inside"):
            use()
