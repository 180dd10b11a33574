"""Kernels against NumPy, closed forms and mpmath. Unless a test says otherwise, a tolerance is a few
roundings of its precision, since devices have their own library functions and fuse multiply-adds."""

import pickle
from decimal import Decimal
from fractions import Fraction

import fieldsmith as fs
import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

mpmath.mp.dps = 50


def exactly(array):
    return [
        mpmath.mpmathify(high) + low for high, low in zip(array.hi.tolist(), array.lo.tolist(), strict=True)
    ]


def agrees(function, device, *arguments, rtol=1e-14):
    found, expected = fs.kernel(function, device=device)(*arguments), function(*arguments)
    for place, (ours, theirs) in enumerate(zip(found, expected, strict=True)):
        assert ours.dtype == theirs.dtype, place
        assert_allclose(ours, theirs, rtol=rtol, atol=rtol, err_msg=f"result {place}")


@pytest.mark.parametrize(("dtype", "rtol"), [("f4", 2e-6), ("f8", 1e-14)])
def test_functions_of_reals(device, random, dtype, rtol):
    names = "sqrt cbrt exp expm1 log log1p log2 log10 sin cos tan arcsin arccos arctan sinh cosh tanh arcsinh"

    def everything(x, y):
        return (
            *(getattr(np, name)(x) for name in [*names.split(), "arctanh", "square", "reciprocal"]),
            *(function(y) for function in (np.floor, np.ceil, np.trunc, np.rint, np.sign, abs, np.angle)),
            *(function(y, x) for function in (np.arctan2, np.hypot, np.minimum, np.maximum)),
            *(y // 0.25, y % 0.75, y % -0.75, x**y, y**3, y**-2.0, x**0.5, 2**y, np.clip(y, -1, x)),
            *(y < x, y >= 0.5, (y > 0) & (x != y) | ~(x <= 0.5), np.where(y > x, y, 0)),
        )

    y = np.concatenate([random.uniform(-3, 3, 96), [0.5, 1.5, -2.5, 2.25, -0.75]]).astype(dtype)
    agrees(everything, device, random.uniform(0.1, 0.9, y.size).astype(dtype), y, rtol=rtol)


def test_functions_of_complex_numbers(device, random):
    def everything(z, w, x):
        return (
            *(
                getattr(np, name)(z)
                for name in [
                    "sqrt",
                    "exp",
                    "log",
                    "log2",
                    "log10",
                    "sin",
                    "cos",
                    "tan",
                    "sinh",
                    "cosh",
                    "tanh",
                ]
            ),
            *(z * w, z / w, x / z, z - x, x - z, z**w, z**x, z**-3, 2j * x, z.conjugate(), z == w),
            *(abs(z), z.real, z.imag, np.angle(z), np.where(x > 0, z, x)),
        )

    z, w = random.uniform(-1, 1, (2, 50, 2)).view(complex)[..., 0]
    agrees(everything, device, z, w, random.uniform(-2, 2, 50))


def test_integers_keep_all_their_bits_and_round_down(device):
    def everything(a, b):
        return (
            a + b,
            a * b,
            -a,
            abs(a),
            a // b,
            a % b,
            a & b,
            a | b,
            a ^ b,
            ~a,
            np.sign(a),
            b**3,
            np.maximum(a, b),
        )

    a, b = np.array([7, -7, 7, -7, 6, -6, 2**53 + 1, 0]), np.array([2, 2, -2, -2, 3, 3, 10, 5])
    for ours, theirs in zip(fs.kernel(everything, device=device)(a, b), everything(a, b), strict=True):
        assert_array_equal(ours, theirs, strict=True)


def test_nan_and_infinity_pass_as_in_numpy(device):
    def everything(x):
        return np.isnan(x), np.isinf(x), np.isfinite(x), np.minimum(x, 1), np.maximum(1, x), np.sign(x)

    agrees(everything, device, np.array([np.nan, np.inf, -np.inf, 0, 2]))


def test_double_double_has_thirty_digits(device, random):
    @fs.kernel(precision="dd", device=device)
    def cubic(z, c):
        return z**3 + c * fs.exp(z)

    z = random.uniform(-1, 1, (20, 2)).view(complex)[:, 0]
    found = cubic(z, Fraction(1, 3))
    for ours, point in zip(exactly(found), map(mpmath.mpc, z), strict=True):
        assert abs(ours - point**3 - mpmath.exp(point) / 3) < 1e-30
    assert_allclose(found, z**3 + np.exp(z) / 3, atol=2e-15)


def test_digits_enter_and_leave_as_text(device):
    tenths = fs.array(["0.1", Decimal("0.2"), Fraction(3, 10), mpmath.mpf("-0.4"), 2**70 + 1], device, "dd")
    assert [f"{each:.30f}".rstrip("0") for each in tenths[:4].tolist()] == ["0.1", "0.2", "0.3", "-0.4"]
    assert tenths.tolist()[4] == 2**70 + 1
    third = fs.kernel(lambda x: x / 3 - fs.constant("0.1"))(tenths[0])
    assert f"{third:.30f}" == "-0.066666666666666666666666666667"


def test_the_widest_array_decides_the_precision_and_numbers_do_not():
    add, single = fs.kernel(lambda a, b: a + b), np.ones(3, "f4")
    assert add(single, 0.1).dtype == add(single, np.arange(3)).dtype == np.float32
    assert add(single, np.ones(3)).dtype == add(np.arange(3), 0.5).dtype == np.float64
    assert add(single, 1j).dtype == np.complex64
    assert add(1, 2) == 3 and add(True, 0.5) == 1.5


def test_a_function_is_traced_once_for_all_values_of_its_numbers():
    traces = []
    scale = fs.kernel(lambda x, by: traces.append(1) or x * by)
    assert [scale(np.ones(2), by)[0] for by in (1.5, 2.5, -0.0, 0.0)] == [1.5, 2.5, 0, 0]
    assert np.signbit(scale(np.ones(2), -0.0)).all() and not np.signbit(scale(np.ones(2), 0.0)).any()
    assert len(traces) == 1


def test_plain_integers_may_steer_python_itself():
    @fs.kernel
    def power(x, n, is_negated=False):
        result = 1
        for _ in range(n):
            result = result * x
        return -result if is_negated or n == 1 else result

    x = np.array([2.0])
    assert power(x, 1) == -2
    assert [power(x, 3), power(x, 4), power(x, n=3, is_negated=True), power(x, 3, False)] == [8, 16, -8, 8]


def test_a_loop_ends_early_for_each_entry(device):
    @fs.kernel(device=device)
    def escape_time(c, most):
        def turn(_, state):
            z, count = state
            return z * z + c, count + 1

        return fs.loop(most, turn, (0, 0), until=lambda state: abs(state[0]) > 2)[1]

    # 1 gives 0, 1, 2, 5; 0.5 passes 2 at the fifth turn; 0 and i stay bounded.
    assert_array_equal(escape_time(np.array([1, 0.5, 0, 1j, 3]), 40), [3, 5, 40, 40, 1])


def test_loops_nest_and_take_their_counts_from_arrays(device):
    @fs.kernel(device=device)
    def tetrahedral(n):
        return fs.loop(n, lambda i, total: total + fs.sum_over(i + 2, lambda j: j), 0)

    n = np.arange(-1, 70)
    assert_array_equal(tetrahedral(n), n * (n + 1) * (n + 2) // 6)


def test_sums_over_a_table_and_their_gradient(device, random):
    @fs.kernel(tables=["bodies"], device=device)
    def potential(x, y, bodies):
        return fs.sum_over(len(bodies), lambda j: bodies[j, 2] / fs.hypot(x - bodies[j, 0], y - bodies[j, 1]))

    bodies, (x, y) = random.uniform(0, 1, (75, 3)), random.uniform(2, 3, (2, 40))
    dx, dy = x[:, None] - bodies[:, 0], y[:, None] - bodies[:, 1]
    distance = np.hypot(dx, dy)
    assert_allclose(potential(x, y, bodies), (bodies[:, 2] / distance).sum(1), rtol=1e-14)
    for found, side in zip(fs.grad(potential, (0, 1))(x, y, bodies), (dx, dy), strict=True):
        assert_allclose(found, -(bodies[:, 2] * side / distance**3).sum(1), rtol=1e-14)
    curvature = fs.grad(fs.grad(potential))(x, y, bodies[:5])
    assert_allclose(curvature, (bodies[:, 2] * (2 * dx**2 - dy**2) / distance**5)[:, :5].sum(1), atol=1e-14)


def test_a_table_is_zero_beyond_its_ends(device):
    look_up = fs.kernel(lambda i, j, q: (q[i, j], q[len(q) - 1, 0]), tables=["q"], device=device)
    found, corner = look_up(
        np.array([0, 1, 2, -1, 0, 2**40]), np.array([2, 0, 0, 0, 3, 0]), [[1, 2, 3], [4, 5, 6]]
    )
    assert_array_equal(found, [3, 4, 0, 0, 0, 0])
    assert_array_equal(corner, 4)


def test_gradients(device, random):
    x, z = random.uniform(0.5, 2, 9), random.uniform(-1, 1, (9, 2)).view(complex)[:, 0]

    def newton(a):
        return fs.loop(8, lambda _, root: (root + a / root) / 2, a)

    assert_allclose(fs.grad(newton).on(device)(x), 0.5 / np.sqrt(x), rtol=1e-14)
    assert_allclose(
        fs.grad(fs.grad(lambda x: x * fs.sin(x))).on(device)(x), 2 * np.cos(x) - x * np.sin(x), atol=1e-14
    )
    assert_allclose(fs.grad(lambda z: z * fs.exp(z)).on(device)(z), (1 + z) * np.exp(z), rtol=1e-14)
    assert_allclose(fs.grad(lambda z: abs(z) ** 2).on(device)(z), 2 * z, rtol=1e-14)


@pytest.mark.parametrize("size", [1, 32, 33, 40_001])
def test_totals(device, random, size):
    @fs.kernel(device=device)
    def totals(x):
        return fs.sum(x * x), 2 * x, fs.min(x), fs.max(x), fs.sum(x > 1.5), fs.sum(1j * x)

    x = random.uniform(1, 2, size)
    expected = (x @ x, 2 * x, x.min(), x.max(), (x > 1.5).sum(), 1j * x.sum())
    for ours, theirs in zip(totals(x), expected, strict=True):
        assert_allclose(ours, theirs, rtol=1e-14, strict=True)
    x[size // 2] = np.nan
    assert np.isnan(totals(x)[2:4]).all()


def test_positions(device):
    found = fs.kernel(lambda x: (fs.index(0), fs.index(1), fs.index(-1)), device=device)(np.zeros((2, 3, 5)))
    assert_array_equal(found, np.indices((2, 3, 5)))


def test_functions_work_outside_kernels_too():
    assert fs.exp(0.0) == 1 and fs.sum(np.arange(5)) == 10
    assert_array_equal(fs.where(np.array([True, False]), 1, 2), [1, 2])


def test_a_gradient_ignores_the_branch_that_is_not_taken():
    assert fs.grad(lambda x: fs.where(x == 0, 1, fs.sin(x) / x))(x=0.0) == 0
    assert_array_equal(fs.grad(lambda x: fs.where(x > 0, fs.sqrt(x), 0))([-1, 4]), [0, 0.25])


def test_remainders_are_exact(device):
    for a, b in [
        np.float32([[1e9, -1e9, 1], [6.2831855, 6.2831855, 0.1]]),
        ([1e17, 5, -1e-30], [3, np.inf, 1]),
    ]:
        assert_array_equal(fs.kernel(lambda a, b: a % b, device=device)(a, b), np.remainder(a, b))


def test_double_double_holds_an_infinity():
    assert fs.array(["inf", "1/4"], precision="dd").tolist() == [np.inf, 0.25]
    assert fs.stencil(lambda x, most: fs.minimum(x, most), precision="dd")([1], np.inf).tolist() == [1]


@fs.kernel
def square(x):
    return x * x


def test_kernels_can_be_pickled():
    assert pickle.loads(pickle.dumps(square)) is square
    assert pickle.loads(pickle.dumps(square.on("cpu")))(3) == 9
    assert pickle.loads(pickle.dumps(fs.kernel(abs, precision="f32")))(-3.0).dtype == np.float32
