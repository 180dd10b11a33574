"""Writes reference.txt: double-double inputs, and the answers of mpmath at 400 bits.

    python reference.py [SAMPLES] > reference.txt

Each line is `name inputs = outputs`. An input is two f64 words and an output three, joined by commas. A
complex number is its two parts. `name'` is the derivative by the first input.
"""

import random
import sys
from collections.abc import Callable
from typing import Any

import mpmath as mp  # type: ignore[import-untyped]

mp.mp.prec = 400
Draw = Callable[[], Any]


def words(number: mp.mpf, count: int) -> list[float]:
    found = []
    for _ in range(count):
        found.append(float(number))
        number -= found[-1]
    return found


def rounded(number: mp.mpf) -> mp.mpf:
    return mp.fsum(words(mp.mpf(number), 2))


def between(low: float, high: float) -> Draw:
    return lambda: rounded(low + (high - low) * mp.ldexp(random.getrandbits(200), -200))


def sizes(low: float, high: float, signs: tuple[int, ...] = (1,)) -> Draw:
    """Magnitudes from 10^low to 10^high."""
    return lambda: rounded(random.choice(signs) * 10 ** between(low, high)())


def near(centre: Draw, signs: tuple[int, ...] = (1, -1)) -> Draw:
    return lambda: rounded(centre() + sizes(-15, -1, signs)())


def one() -> mp.mpf:
    return mp.mpf(1)


def whole() -> mp.mpf:
    return mp.mpf(random.randint(-(2**60), 2**60) >> random.choice([0, 8, 50]))


BOTH = (1, -1)
SMALL, WIDE, ANY = sizes(-100, 0, BOTH), sizes(-100, 100, BOTH), sizes(-280, 300, BOTH)
MODEST, UNIT = between(-3, 3), between(-1, 1)
POSITIVE = [between(0.3, 3), sizes(-280, 308), near(one)]
ANGLES = [MODEST, SMALL, sizes(0, 14, BOTH), near(lambda: random.randint(-9, 9) * mp.pi / 2)]
GROWING = [MODEST, UNIT, SMALL, between(-50, 50), between(-650, 709)]
INSIDE = [between(-0.9, 0.9), SMALL, near(one, (-1,))]
STEPS = [MODEST, near(whole), near(lambda: whole() + 0.5)]

# The first way of drawing each input also serves for derivatives, which are well conditioned there.
UNARY: dict[str, tuple[Callable[..., Any], list[Draw]]] = {
    "sqrt": (mp.sqrt, POSITIVE),
    "cbrt": (lambda x: mp.sign(x) * mp.cbrt(abs(x)), [MODEST, ANY]),
    "exp": (mp.exp, GROWING),
    "expm1": (mp.expm1, GROWING),
    "log": (mp.log, POSITIVE),
    "log1p": (mp.log1p, [between(-0.9, 2), SMALL, sizes(0, 300), near(lambda: -one(), (1,))]),
    "log2": (lambda x: mp.log(x, 2), POSITIVE),
    "log10": (mp.log10, POSITIVE),
    "sin": (mp.sin, ANGLES),
    "cos": (mp.cos, ANGLES),
    "tan": (mp.tan, ANGLES),
    "asin": (mp.asin, INSIDE),
    "acos": (mp.acos, INSIDE),
    "atan": (mp.atan, [MODEST, UNIT, WIDE]),
    "sinh": (mp.sinh, GROWING),
    "cosh": (mp.cosh, GROWING),
    "tanh": (mp.tanh, [UNIT, *GROWING]),
    "asinh": (mp.asinh, [MODEST, SMALL, sizes(0, 300, BOTH)]),
    "acosh": (mp.acosh, [between(1.1, 3), sizes(0, 300), near(one, (1,))]),
    "atanh": (mp.atanh, INSIDE),
    "floor": (mp.floor, STEPS),
    "ceil": (mp.ceil, STEPS),
    "trunc": (lambda x: mp.sign(x) * mp.floor(abs(x)), STEPS),
    "round": (lambda x: mp.sign(x) * mp.floor(abs(x) + 0.5), STEPS),
}
ARITHMETIC: dict[str, Callable[..., Any]] = {
    "add": lambda a, b: a + b,
    "subtract": lambda a, b: a - b,
    "multiply": lambda a, b: a * b,
    "divide": lambda a, b: a / b,
}
COMPLEX: dict[str, Callable[..., Any]] = {
    **{
        name: getattr(mp, name)
        for name in ["sqrt", "exp", "log", "sin", "cos", "tan", "sinh", "cosh", "tanh", "arg"]
    },
    "abs": abs,
    "powi": lambda z: z**-5,
    "powf": lambda z: z**1.25,
}


def emit(name: str, function: Callable[..., mp.mpf], inputs: list[mp.mpf]) -> None:
    is_complex = name.startswith("complex_")
    first, rest = inputs[0], inputs[1:]
    result = mp.diff(lambda h: function(first + h, *rest), 0) if name.endswith("'") else function(*inputs)

    def text(numbers: list[Any], count: int) -> str:
        parts = [part for z in numbers for part in (z.real, z.imag)] if is_complex else numbers
        return " ".join(",".join(map(repr, words(part, count))) for part in parts)

    print(name, text(inputs, 2), "=", text([result], 3))


def main(samples: int) -> None:
    random.seed(1)

    def tabulate(name: str, function: Callable[..., Any], draws: list[Callable[[], list[Any]]]) -> None:
        for draw in draws * samples:
            emit(name, function, draw())
        for _ in range(samples // 2):
            emit(name + "'", function, draws[0]())

    def inputs(*draws: Draw) -> Callable[[], list[Any]]:
        return lambda: [draw() for draw in draws]

    def cancelling() -> list[Any]:
        first = MODEST()
        return [first, rounded(random.choice(BOTH) * first * (1 + sizes(-30, -1)()))]

    def plane(part: Draw) -> Draw:
        return lambda: mp.mpc(part(), part())

    for name, (function, draws) in UNARY.items():
        tabulate(name, function, [inputs(draw) for draw in draws])
    for name, function in ARITHMETIC.items():
        tabulate(name, function, [inputs(MODEST, MODEST), inputs(WIDE, WIDE), cancelling])
    tabulate("atan2", mp.atan2, [inputs(MODEST, MODEST), inputs(WIDE, WIDE), cancelling])
    negative = inputs(between(-3, -0.3), lambda: mp.mpf(random.randint(-9, 9)))
    tabulate("pow", mp.power, [inputs(POSITIVE[0], MODEST), inputs(sizes(-20, 20), between(-9, 9)), negative])

    # Every precision holds these exactly.
    short, long = plane(lambda: mp.mpf(random.randint(-(2**20), 2**20)) / 2**19), plane(between(-2, 2))
    huge, tiny = plane(sizes(200, 202, BOTH)), plane(sizes(-202, -200, BOTH))
    for name, function in COMPLEX.items():
        extremes = [huge, tiny] if name in ("abs", "arg", "sqrt", "log") else []
        tabulate(f"complex_{name}", function, [inputs(draw) for draw in [short, long, *extremes]])
    for name, function in {**ARITHMETIC, "pow": mp.power}.items():
        extremes = [huge, tiny] if name == "divide" else []
        tabulate(f"complex_{name}", function, [inputs(draw, draw) for draw in [short, long, *extremes]])


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4)
