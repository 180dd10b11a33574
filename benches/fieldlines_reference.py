"""The answers that `fieldsmith verify fieldlines` holds the torsatron example to; prints one JSON line.

usage: fieldlines_reference.py

It shares no code with fieldsmith, and differs in method: the textbook field of a segment, SciPy's elliptic
integrals for the rings, phi as the independent variable, and differences for the tangent map.
"""

import json
import tomllib
from pathlib import Path

import numpy as np
from scipy.integrate import solve_ivp
from scipy.optimize import brentq
from scipy.special import ellipe, ellipk

EXAMPLE = Path(__file__).resolve().parents[1] / "examples/fieldlines_torsatron.toml"
COILS = tomllib.loads(EXAMPLE.read_text())["coils"]
HELIX = COILS["torsatron"]
PERIOD = 2 * np.pi / HELIX["periods"]
START = [1.02, 0.0]


def amperes(text: str) -> float:
    return 1e3 * float(text.removesuffix("kA"))


def winding(pole: int) -> np.ndarray:
    """One turn round the torus."""
    phi = np.linspace(0, 2 * np.pi, HELIX["periods"] * HELIX["segments"] + 1)
    plain = (HELIX["periods"] * phi + 2 * np.pi * pole) / HELIX["poles"]
    theta = plain + HELIX["pitch_modulation"] * np.sin(plain)
    r = HELIX["major_radius"] + HELIX["minor_radius"] * np.cos(theta)
    return np.column_stack([r * np.cos(phi), r * np.sin(phi), HELIX["minor_radius"] * np.sin(theta)])


WINDINGS = [winding(pole) for pole in range(HELIX["poles"])]
FIRST, LAST = np.vstack([w[:-1] for w in WINDINGS]), np.vstack([w[1:] for w in WINDINGS])
ALONG = (LAST - FIRST) / np.linalg.norm(LAST - FIRST, axis=1, keepdims=True)


def field(r: float, phi: float, z: float) -> np.ndarray:
    """The R, phi and Z components, over mu0 / 4 pi."""
    cos, sin = np.cos(phi), np.sin(phi)
    a, b = ([r * cos, r * sin, z] - ends for ends in (FIRST, LAST))
    normal = np.cross(ALONG, a)
    cosines = [(ALONG * arm).sum(1) / np.linalg.norm(arm, axis=1) for arm in (a, b)]
    x, y, up = amperes(HELIX["current"]) * ((cosines[0] - cosines[1]) / (normal**2).sum(1)) @ normal
    total = np.array([x * cos + y * sin, y * cos - x * sin, up])
    for ring in COILS["circles"]:
        radius, above = ring["radius"], z - ring["z"]
        far, near = (radius + r) ** 2 + above**2, (radius - r) ** 2 + above**2
        k, e = ellipk(1 - near / far), ellipe(1 - near / far)
        radial = above / r * ((radius**2 + r**2 + above**2) / near * e - k)
        vertical = (radius**2 - r**2 - above**2) / near * e + k
        total += 2 * amperes(ring["current"]) / np.sqrt(far) * np.array([radial, 0, vertical])
    return total


def follow(start: list[float], angle: float) -> np.ndarray:
    def slope(phi: float, place: np.ndarray) -> np.ndarray:
        b = field(place[0], phi, place[1])
        return place[0] * b[::2] / b[1]

    return solve_ivp(slope, (0, angle), start, "DOP853", rtol=3e-14, atol=1e-14).y[:, -1]


def main() -> None:
    # By stellarator symmetry the axis has Z = 0 at both ends of half a period.
    axis = brentq(lambda r: follow([r, 0], PERIOD / 2)[1], 0.94, 0.98, xtol=1e-14)

    def column(step: np.ndarray) -> np.ndarray:
        at = [follow([axis + k * step[0], k * step[1]], PERIOD) for k in (-2, -1, 1, 2)]
        return (at[0] - 8 * at[1] + 8 * at[2] - at[3]) / (12 * np.linalg.norm(step))

    (a, c), (b, d) = (column(step) for step in 2e-4 * np.eye(2))
    iota = np.arctan2(np.sign(c) * np.sqrt(-b * c), (a + d) / 2) / PERIOD
    tenth = follow(START, 20 * np.pi).tolist()
    print(json.dumps({"axis_r": axis, "axis_iota": iota, "start": START, "tenth_crossing": tenth}))


if __name__ == "__main__":
    main()
