"""Arrays of every layout and type, on devices and between libraries."""

import pickle

import fieldsmith as fs
import numpy as np
import pytest
from numpy.testing import assert_array_equal

twice = fs.kernel(lambda x: 2 * x)
next_row = fs.stencil(lambda u: u[1, 0], boundary="periodic")


def read_only(array):
    array.flags.writeable = False
    return array


def unaligned(array):
    return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)


LAYOUTS = {
    "fortran": np.asfortranarray,
    "slice": lambda a: a[1::2, 2:],
    "reversed": lambda a: a[::-1, ::-1],
    "read-only": read_only,
    "broadcast": lambda a: np.broadcast_to(a[0], (3, a.shape[1])),
    "big-endian": lambda a: a.astype(">f8"),
    "unaligned": unaligned,
    "list": np.ndarray.tolist,
    "no rows": lambda a: a[:0],
    "no columns": lambda a: a[:, :0],
    "one entry": lambda a: a[:1, :1],
    "complex fortran": lambda a: np.asfortranarray(a + 1j * a[::-1]),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(device, random, layout):
    given = LAYOUTS[layout](random.normal(size=(6, 7)))
    assert_array_equal(twice.on(device)(given), 2 * np.asarray(given), strict=True)
    assert_array_equal(next_row.on(device).repeat(2)(given), np.roll(given, -2, 0))
    assert_array_equal(fs.array(given, device), given)


@pytest.mark.parametrize(
    "dtype", ["?", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "g", "c8", "G"]
)
def test_types(dtype):
    given = np.array([0, 1, 100]).astype(dtype)
    assert_array_equal(twice(given), 2 * given.astype(complex))


def test_broadcasting(device, random):
    a, b, c = random.normal(size=(4, 1, 5)), random.normal(size=(3, 1)), np.array(2.0)
    assert_array_equal(fs.kernel(lambda a, b, c: (a + b) * c)(fs.array(a, device), b, c), (a + b) * c)


def test_empty_totals():
    assert fs.sum(np.zeros((0, 3))) == 0
    with pytest.raises(ValueError, match="no entries"):
        fs.max(np.zeros(0))


def test_arrays_stay_on_their_device_and_never_change(device):
    host = np.arange(12.0).reshape(3, 4)
    given = fs.array(host, device)
    results = [twice(given), next_row(given), given + 1, host - given, given**2, given > 3]
    expected = [2 * host, np.roll(host, -1, 0), host + 1, 0 * host, host**2, host > 3]
    host[:] = 0
    for ours, theirs in zip(results, expected, strict=True):
        assert ours.device == given.device and ours.device.startswith(device)
        assert_array_equal(ours, theirs, strict=True)
    assert float(fs.sum(given)) == 66 and given[2, 1].tolist() == 9
    assert twice.on("cpu")(given).device == "cpu"
    assert_array_equal(pickle.loads(pickle.dumps(given)), given)


@pytest.mark.parametrize("dtype", ["?", "i8", "f4", "c16"])
def test_dlpack_to_numpy(device, dtype):
    given = np.arange(6).reshape(2, 3).astype(dtype)
    assert_array_equal(
        np.from_dlpack(next_row(fs.array(given, device)), device="cpu"), given[::-1], strict=True
    )


def test_dlpack_with_jax():
    import jax.numpy as jnp

    given = jnp.arange(12.0).reshape(3, 4)
    returned = jnp.from_dlpack(twice(given))
    assert returned.device == given.device
    assert_array_equal(returned, 2 * np.asarray(given), strict=True)


def test_dlpack_with_pytorch_waits_for_its_stream(cuda):
    import torch

    with torch.cuda.stream(torch.cuda.Stream()):
        given = torch.zeros(3000, 2000, device=cuda)
        for _ in range(200):
            given += 1
        result = twice(given.T[::2])
    assert result.device == "cuda:0"
    returned = torch.from_dlpack(result)
    assert returned.is_cuda and returned.shape == (1000, 3000) and (returned == 400).all()
    assert twice(torch.tensor([1j], device=cuda).conj()).tolist() == [-2j]
    assert twice(torch.arange(3)).tolist() == [0, 2, 4]


def test_dlpack_with_cupy(cuda):
    import cupy

    given = cupy.arange(12.0).reshape(3, 4)
    assert (cupy.from_dlpack(next_row(given[:, 1::2])) == cupy.roll(given[:, 1::2], -1, 0)).all()
