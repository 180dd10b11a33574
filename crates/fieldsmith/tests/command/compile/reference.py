"""Prints functions.csv: some inputs, and the outputs of functions.txt by SymPy and mpmath, to 40 digits."""

from pathlib import Path

import sympy

# z, w, x and y, which every precision holds exactly. z visits each quadrant and each branch cut.
POINTS = [
    ("1/2", "3/4", "5/4", "-1/2", "3/8", "1/2"),
    ("-3/4", "1/4", "-1/2", "3/4", "-3/2", "5/4"),
    ("-5/4", "-3/2", "3/4", "1", "-1/2", "1"),
    ("3/2", "-1/8", "-1", "-5/8", "7/4", "9/4"),
    ("-2", "0", "1/2", "1/2", "-1/4", "3/2"),
    ("2", "0", "0", "-1", "1/2", "3/4"),
    ("-1/2", "0", "-3/4", "0", "3/2", "7/4"),
    ("0", "2", "1", "0", "-7/8", "1/4"),
    ("0", "-2", "1/4", "-3/2", "5/4", "1/8"),
]


def main() -> None:
    names = {name: sympy.Symbol(name) for name in "zwxy"}
    inputs, outputs = list(names.values()), {}
    for line in Path(__file__).with_name("functions.txt").read_text().splitlines():
        if line.startswith("output"):
            _, domain, listed = line.split(" ", 2)
            outputs |= dict.fromkeys(listed.split(", "), domain)
        elif " = " in line:
            name, formula = line.split(" = ")
            names[name] = sympy.sympify(formula, names, rational=True)
    columns = [
        [name] if domain == "real" else [f"{name}.re", f"{name}.im"] for name, domain in outputs.items()
    ]
    print(",".join(["z.re,z.im,w.re,w.im,x,y", *(column for some in columns for column in some)]))
    for point in POINTS:
        a, b, c, d, x, y = map(sympy.Rational, point)
        given = dict(zip(inputs, (a + b * sympy.I, c + d * sympy.I, x, y), strict=True))
        row = [str(float(number)) for number in (a, b, c, d, x, y)]
        for name, own in zip(outputs, columns, strict=True):
            parts = names[name].subs(given).evalf(60, chop=True).as_real_imag()
            row += [str(part.evalf(40)) for part in parts[: len(own)]]
        print(",".join(row))


if __name__ == "__main__":
    main()
