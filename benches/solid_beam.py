"""The beam that the solid baselines share: 4 x 1 x 1, St. Venant-Kirchhoff with E = 1000 and nu = 0.3."""

import itertools

import numpy as np

ELEMENTS = ("hex8", "tet4", "tet10")
LAMBDA, MU = 1000 * 0.3 / (1.3 * 0.4), 1000 / 2.6
CUBE = np.array([(x, y, z) for z in (0, 1) for x, y in ((0, 0), (1, 0), (1, 1), (0, 1))])
TET_EDGES = ((0, 1), (1, 2), (2, 0), (0, 3), (1, 3), (2, 3))


def beam(n: int, element: str) -> tuple[np.ndarray, np.ndarray]:
    """Points and cells in VTK's node order, with n bricks across; tetrahedra cut each brick into six."""
    order = 2 if element == "tet10" else 1
    shape = (4 * n * order + 1, n * order + 1, n * order + 1)
    if element == "hex8":
        local = [CUBE]
    else:
        local = []
        for axes in itertools.permutations(range(3)):
            c = np.vstack([[0, 0, 0], np.eye(3, dtype=int)[list(axes)].cumsum(0)])
            c = c if np.linalg.det(c[1:]) > 0 else c[[0, 2, 1, 3]]
            local.append(c if order == 1 else np.vstack([2 * c] + [c[a] + c[b] for a, b in TET_EDGES]))
    index = order * np.indices((4 * n, n, n)).reshape(3, -1).T[:, None, None] + np.array(local)
    cells = np.ravel_multi_index(tuple(np.moveaxis(index, -1, 0)), shape)
    return np.indices(shape).reshape(3, -1).T / (n * order), cells.reshape(-1, cells.shape[-1])


def parent_gradients(element: str) -> tuple[np.ndarray, float]:
    """dN/dxi as [point, node, 3], and the weight that all points share."""
    if element == "hex8":
        c = 2 * CUBE - 1
        f = 1 + c * c[:, None] / 3**0.5
        return c * f.prod(2, keepdims=True) / f / 8, 1.0
    dL = np.vstack([-np.ones(3), np.eye(3)])
    if element == "tet4":
        return dL[None], 1 / 6
    L = ((5 - 5**0.5) / 20 + np.eye(4) / 5**0.5)[..., None]
    a, b = np.transpose(TET_EDGES)
    return np.concatenate([(4 * L - 1) * dL, 4 * (L[:, a] * dL[b] + L[:, b] * dL[a])], 1), 1 / 24


def geometry(X: np.ndarray, cells: np.ndarray, element: str) -> tuple[np.ndarray, np.ndarray]:
    """dxi/dX as [cell, point, 3, 3], and the weight of each point."""
    slopes, weight = parent_gradients(element)
    J = X[cells].swapaxes(1, 2)[:, None] @ slopes
    return np.linalg.inv(J), weight * np.linalg.det(J)


def displacement(X: np.ndarray) -> np.ndarray:
    """The smooth state at which element routines are timed."""
    return 0.1 * np.sin(X[:, [1, 2, 0]] + 2 * X)
