"""Prints source_digits.csv: the discrete scheme with a particle, in 45-digit arithmetic.

It takes the long way wherever the solver takes a short one: classical Runge-Kutta stages, one-sided
stencils, a dense inverse, the defining sum of the harmonics, and the four-velocity in Mino time.
"""

import mpmath as mp

mp.mp.dps = 45
a, p, e, x = map(mp.mpf, ("0.9", "6", "0.3", "0.7"))
S, M, N, DEGREES, STEP, STEPS = -2, 1, 24, (2, 3, 4), mp.mpf(1) / 4, 80
h, z = 1 / (N * (1 + mp.sqrt(1 - a * a))), mp.sqrt(1 - x * x)
r1, r2 = p / (1 - e), p / (1 + e)


def potential(r: mp.mpf, energy: mp.mpf, ell: mp.mpf) -> mp.mpf:
    carter = z * z * (a * a * (1 - energy**2) + ell**2)
    rest = r * r + carter + (x * ell - a * energy) ** 2
    return (energy * (r * r + a * a) - a * x * ell) ** 2 - (r * r - 2 * r + a * a) * rest


E, ELL = mp.findroot(lambda *c: (potential(r1, *c), potential(r2, *c)), (0.93, 2.95))
L, BETA = x * ELL, a * a * (1 - E * E)
Q = z * z * (BETA + ELL**2)


def state(phases: mp.matrix) -> tuple[mp.matrix, tuple[mp.mpc, ...]]:
    """The rates of the phases, and what the source needs."""
    xi, chi, _ = phases
    r, theta = p / (1 + e * mp.cos(xi)), mp.acos(z * mp.cos(chi))
    sine = mp.sin(theta)
    inner = r * r - (2 / (1 - E * E) - r1 - r2) * r + a * a * Q / ((1 - E * E) * r1 * r2)
    xi_dot = p / r * mp.sqrt((1 - E * E) * inner / (1 - e * e))
    r_dot, chi_dot = e * r * r * mp.sin(xi) * xi_dot / p, mp.sqrt(ELL**2 + BETA * sine**2)
    w = (r * r + Q + (L - a * E) ** 2) / (E * (r * r + a * a) - a * L - r_dot)
    t_dot = (r * r + a * a) * w + a * (L - a * E * sine**2) - (2 + 4 / r) * r_dot
    turning = z * mp.sin(chi) * chi_dot / sine - 1j * (L / sine - a * E * sine)
    rates = mp.matrix([xi_dot, chi_dot, a * w + L / sine**2 - a * E]) / t_dot
    return rates, (r, theta, w, turning, t_dot)


def advance(phases: mp.matrix, length: mp.mpf) -> mp.matrix:
    """Gragg's midpoint rule, extrapolated."""
    above: list[mp.matrix] = []
    for level in range(1, 9):
        part = length / (2 * level)
        before, now = phases, phases + part * state(phases)[0]
        for _ in range(2 * level - 1):
            before, now = now, before + 2 * part * state(now)[0]
        row = [now]
        for k, older in enumerate(above, 1):
            row.append(row[-1] + (row[-1] - older) / ((mp.mpf(level) / (level - k)) ** 2 - 1))
        above = row
    return above[-1]


def harmonic(s: int, n: int, theta: mp.mpf) -> mp.mpf:
    f, cosine, sine = mp.factorial, mp.cos(theta / 2), mp.sin(theta / 2)
    size = mp.sqrt((2 * n + 1) * f(n + M) * f(n - M) / (4 * mp.pi * f(n + s) * f(n - s)))
    return size * sum(
        (-1) ** (M + n - k - s)
        * mp.binomial(n - s, k)
        * mp.binomial(n + s, k + s - M)
        * cosine ** (2 * k + s - M)
        * sine ** (2 * n - 2 * k - s + M)
        for k in range(max(0, M - s), min(n - s, n + M) + 1)
    )


def source(time: mp.mpf, phases: mp.matrix) -> list[mp.matrix]:
    """S0, S1 and S2, each with a row for every node."""
    r, theta, w, turning, t_dot = state(phases)[1]
    zeta, q, height = r - 1j * a * mp.cos(theta), 1j * a * mp.sin(theta), 2 + 4 / r
    switch = (1 + mp.tanh(1 / (1 - time / 200) - 200 / time)) / 2 if time > 0 else 0
    size, kappa = (
        -mp.pi * switch * mp.expj(-M * phases[2]) / (zeta.conjugate() * t_dot),
        zeta / zeta.conjugate(),
    )
    alpha, gamma, nu = size * w * w, -2 * size * w * turning, size * turning**2
    parts = [mp.zeros(N + 1, len(DEGREES)) for _ in range(3)]
    for k, n in enumerate(DEGREES):
        y0, y1 = harmonic(-2, n, theta), -mp.sqrt((n - 1) * (n + 2)) * harmonic(-1, n, theta)
        y2 = mp.sqrt((n - 1) * n * (n + 1) * (n + 2)) * harmonic(0, n, theta)
        c00 = alpha * (zeta * y2 - 2 * q * y1) - gamma * (1 + kappa) * y1
        c01 = gamma * (zeta * y1 - q * (1 - kappa) * y0) - 2 * nu * y0
        c10 = 2 * alpha * q * (zeta * y1 - q * y0) - nu * (4 * zeta / r**2 + 2 * height) * y0
        c10 += gamma * (zeta * height * y1 - q * (1 + kappa + (1 - kappa) * height) * y0)
        c11 = (gamma * q + 2 * nu * height) * zeta * y0
        c20 = (alpha * q * q + gamma * q * height + nu * height**2) * zeta * y0
        for j in range(N + 1):
            width = 3 * h / 2
            v = (1 / r - j * h) / width
            bell = mp.exp(-v * v / 2) / (48 * width * mp.sqrt(2 * mp.pi)) if abs(v) <= 9 else 0
            g0 = bell * mp.polyval([-1, 21, -105, 105], v * v)
            g1 = bell * v * mp.polyval([1, -27, 189, -315], v * v) / width / r
            g2 = bell * mp.polyval([-1, 34, -324, 882, -315], v * v) / (width * r) ** 2
            kernel, slope, curvature = g0 / r, -(g0 + g1) / r**2, (2 * g0 + 4 * g1 + g2) / r**3
            parts[0][j, k] = c00 * kernel + c01 * slope + nu * zeta * y0 * curvature
            parts[1][j, k] = c10 * kernel + c11 * slope
            parts[2][j, k] = c20 * kernel
    return parts


def projected(power: int) -> mp.matrix:
    """The matrix of a power of cos(theta)."""

    def entry(row: int, column: int) -> mp.mpf:
        def product(c: mp.mpf) -> mp.mpf:
            return harmonic(S, row, mp.acos(c)) * harmonic(S, column, mp.acos(c)) * c**power

        return 2 * mp.pi * mp.quad(product, [-1, 1], method="gauss-legendre")

    return mp.matrix([[entry(row, column) for column in DEGREES] for row in DEGREES])


def main() -> None:
    b, c = mp.zeros(N + 1), mp.zeros(N + 1)
    cosine, squared, inverses = projected(1), projected(2), []
    for j in range(N + 1):
        r, first = j * h, min(max(j - 4, 0), N - 8)
        weights = mp.matrix([[mp.mpf(first + k - j) ** n for n in range(9)] for k in range(9)]) ** -1
        for k in range(9):
            d1, d2 = weights[1, k] / h, 2 * weights[2, k] / h**2
            b[j, first + k] = -2 * (1 + (a * a - 8) * r * r + 4 * a * a * r**3) * d1
            c[j, first + k] = -r * r * (1 - 2 * r + a * a * r * r) * d2
            c[j, first + k] += (-2 * (1 + S) * r + 2 * (3 + S + 1j * a * M) * r * r - 4 * a * a * r**3) * d1
        b[j, j] += -4 * S + (16 + 8 * S - 2 * a * a) * r - 12 * (a * r) ** 2 + 2j * a * M * (1 + 4 * r)
        c[j, j] += 2 * (1 + S + 1j * a * M) * r - 2 * (a * r) ** 2
        a0 = 8 * (2 - a * a * r) * (1 + 2 * r) - a * a
        inverses.append((a0 * mp.eye(len(DEGREES)) + a * a * squared) ** -1)
    laplacian = mp.diag([(n - S) * (n + S + 1) for n in DEGREES])

    def field(u: mp.matrix, parts: list[mp.matrix]) -> mp.matrix:
        total = u + parts[2]
        return mp.matrix([list(total[j, :] * inverses[j]) for j in range(N + 1)])

    def rates(u: mp.matrix, momentum: mp.matrix, parts: list[mp.matrix]) -> tuple[mp.matrix, mp.matrix]:
        psi = field(u, parts)
        return momentum - b * psi - 2j * a * S * psi * cosine + parts[1], parts[0] - c * psi - psi * laplacian

    u = momentum = mp.zeros(N + 1, len(DEGREES))
    phases = mp.zeros(3, 1)
    sources = [source(0, phases)]
    for step in range(STEPS):
        sources = sources[-1:]
        for half in (1, 2):
            phases = advance(phases, STEP / 2)
            sources.append(source(STEP * (2 * step + half) / 2, phases))
        stages = [rates(u, momentum, sources[0])]
        for length, parts in ((STEP / 2, sources[1]), (STEP / 2, sources[1]), (STEP, sources[2])):
            stages.append(rates(u + length * stages[-1][0], momentum + length * stages[-1][1], parts))
        for weight, (u_rate, momentum_rate) in zip((1, 2, 2, 1), stages, strict=True):
            u, momentum = u + STEP * weight / 6 * u_rate, momentum + STEP * weight / 6 * momentum_rate
    print("l,re_psi,im_psi")
    for n, psi in zip(DEGREES, field(u, sources[2])[0, :], strict=True):
        print(f"{n},{mp.nstr(psi.real, 36)},{mp.nstr(psi.imag, 36)}")


if __name__ == "__main__":
    main()
