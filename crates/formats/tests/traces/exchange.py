"""The other side of `python.rs`: `read` checks its files, and `write` makes files for it."""

import shutil
import sys
from pathlib import Path

import h5py
import numpy as np
import scipy.io
import segyio
from numpy.testing import assert_allclose, assert_array_equal

# The capture of `small_capture`.
CENTRES = np.array([[0.8e-3 * number, 0, -5e-3 - 0.6e-3 * number] for number in range(3)])
ALONG, NORMAL, Y = np.array([0.8, 0, -0.6]), np.array([0.6, 0, 0.8]), np.array([0.0, 1, 0])
TX, RX = np.array([1, 1, 1, 2, 2, 3]), np.array([1, 2, 3, 2, 3, 3])
TIME = 0.75e-6 + 12.5e-9 * np.arange(10)
TRACES = np.arange(60).reshape(6, 10) - 20
ROUNDING = 1e-15


def read_mfmc() -> None:
    file = h5py.File("capture.mfmc")
    assert (file.attrs["TYPE"], file.attrs["VERSION"]) == (b"MFMC", b"2.0.0")
    (sequence,) = (group for group in file.values() if group.attrs["TYPE"] == b"SEQUENCE")
    (probe,) = (file[reference] for reference in sequence["PROBE_LIST"])
    assert_array_equal(sequence["MFMC_DATA"], [TRACES])
    assert_array_equal(sequence["PROBE_PLACEMENT_INDEX"], np.ones((1, 6)))
    assert_allclose(sequence.attrs["START_TIME"] + sequence.attrs["TIME_STEP"] * np.arange(10), TIME)
    assert_array_equal(sequence.attrs["SPECIMEN_VELOCITY"], [3230, 5900])
    assert sequence.attrs["WEDGE_VELOCITY"][1] == 2330
    for name, elements in [("TRANSMIT_LAW", TX), ("RECEIVE_LAW", RX)]:
        laws = [file[reference] for reference in sequence[name]]
        assert_array_equal([law["ELEMENT"][0] for law in laws], elements)
        assert all(law.attrs["TYPE"] == b"LAW" and file[law["PROBE"][0]] == probe for law in laws)
    origin, x, y = (sequence[f"PROBE_{name}"][0, 0] for name in ["POSITION", "X_DIRECTION", "Y_DIRECTION"])
    axes = np.array([x, y, np.cross(x, y)])
    assert (probe.attrs["TYPE"], probe.attrs["CENTRE_FREQUENCY"]) == (b"PROBE", 5e6)
    assert_array_equal(probe["ELEMENT_SHAPE"], [1, 1, 1])
    assert_allclose(origin + probe["ELEMENT_POSITION"][:] @ axes, CENTRES, atol=ROUNDING)
    faces = np.cross(probe["ELEMENT_MAJOR"], probe["ELEMENT_MINOR"]) @ axes
    assert_allclose(faces, [0.45e-3 * 5e-3 * NORMAL] * 3, atol=ROUNDING)
    assert_allclose(origin + probe.attrs["WEDGE_SURFACE_POINT"] @ axes, 0, atol=ROUNDING)
    assert_allclose(probe.attrs["WEDGE_SURFACE_NORMAL"] @ axes, [0, 0, 1], atol=ROUNDING)


def array_fields() -> dict[str, np.ndarray]:
    points = {"c": CENTRES, "1": CENTRES + 0.45e-3 * ALONG, "2": CENTRES + 5e-3 * Y}
    fields = {
        f"el_{axis}{name}": at[None, :, i] for name, at in points.items() for i, axis in enumerate("xyz")
    }
    return fields | {"centre_freq": np.array([[5_000_000]], np.int32)}


def exp_data_fields() -> dict[str, np.ndarray]:
    return {
        "time_data": TRACES.T.astype(np.int16),
        "time": TIME[:, None],
        "tx": TX[None].astype(np.uint8),
        "rx": RX[None].astype(float),
        "ph_velocity": np.array([[5900.0]]),
    }


def read() -> None:
    read_mfmc()
    exp_data = scipy.io.loadmat("capture.mat")["exp_data"][0, 0]
    for struct, fields in [(exp_data, exp_data_fields()), (exp_data["array"][0, 0], array_fields())]:
        for name, expected in fields.items():
            assert struct[name].shape == expected.shape, name
            assert_allclose(struct[name], expected, atol=ROUNDING)

    traces = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
    variables, archive = scipy.io.loadmat("traces.mat"), np.load("traces.npz")
    assert_array_equal(variables["traces"], traces.T, strict=True)
    assert [name[0] for name in variables["names"][0]] == ["a", "Prüfkopf"]
    assert_array_equal(archive["traces"], traces, strict=True)
    assert_array_equal(archive["time"], [0.1, 0.2])

    with segyio.open("traces.sgy", ignore_geometry=True) as file:
        assert_array_equal(file.trace.raw[:], 10 * np.arange(6)[:, None] + np.arange(4))
        assert b"SAMPLE INTERVAL 1.25E-8 S" in file.text[0]
        field, header = segyio.TraceField, file.header[5]
        keys = [field.FieldRecord, field.TraceNumber, field.SourceX, field.GroupX, field.SourceGroupScalar]
        assert [header[key] for key in keys] == [2, 3, -20, 50, -10000]


def write_sequence(parent: h5py.Group, name: str, probe: h5py.Group, laws: list[h5py.Group]) -> h5py.Group:
    """Two frames, of which the second is the capture."""
    sequence = parent.create_group(name)
    sequence.attrs.update(TYPE="SEQUENCE", TIME_STEP=[12.5e-9], START_TIME=0.75e-6)
    sequence.attrs.update(SPECIMEN_VELOCITY=[3230, 5900], WEDGE_VELOCITY=[np.nan, 2330])
    data = np.array([0 * TRACES, TRACES], np.int16)
    sequence.create_dataset("MFMC_DATA", data=data, chunks=(1, 4, 10), maxshape=(None, 6, 10), compression=4)
    sequence["PROBE_PLACEMENT_INDEX"] = [[1] * 6, [2] * 6]
    sequence["PROBE_POSITION"] = [[np.zeros(3)], [CENTRES[1]]]
    sequence["PROBE_X_DIRECTION"], sequence["PROBE_Y_DIRECTION"] = [[ALONG]] * 2, [[Y]] * 2
    sequence["PROBE_LIST"] = np.array([probe.ref], h5py.ref_dtype)
    for end, elements in [("TRANSMIT_LAW", TX), ("RECEIVE_LAW", RX)]:
        sequence[end] = np.array([laws[element - 1].ref for element in elements], h5py.ref_dtype)
    return sequence


def write_mfmc() -> None:
    with h5py.File("scan.mfmc", "w") as file:
        root = file.create_group("day")
        root.attrs.update(TYPE=np.bytes_("MFMC"), VERSION=np.bytes_("2.0.0"))
        probe = root.create_group("probe")
        probe.attrs.update(TYPE="PROBE", CENTRE_FREQUENCY=np.float32(5e6))
        axes = np.array([ALONG, Y, NORMAL])
        probe.attrs.update(WEDGE_SURFACE_POINT=axes @ -CENTRES[1], WEDGE_SURFACE_NORMAL=axes @ [0, 0, -1])
        probe["ELEMENT_POSITION"] = [[-1e-3, 0, 0], [0, 0, 0], [1e-3, 0, 0]]
        probe["ELEMENT_MINOR"], probe["ELEMENT_MAJOR"] = [[0.45e-3, 0, 0]] * 3, [[0, 5e-3, 0]] * 3
        probe["ELEMENT_SHAPE"] = [1, 1, 1]
        laws = [root.create_group(f"law {number}") for number in range(4)]
        for law, elements in zip(laws, [[1], [2], [3], [1, 2, 3]], strict=True):
            law.attrs["TYPE"], law["ELEMENT"] = "LAW", elements
            law["PROBE"] = np.array([probe.ref] * len(elements), h5py.ref_dtype)
        write_sequence(root, "run 2", probe, laws)
        write_sequence(root, "run 10", probe, [laws[3]] * 3)

    def without(copy: str, dataset: str) -> h5py.File:
        file = h5py.File(shutil.copy("scan.mfmc", copy), "a")
        file.pop(dataset, None)
        return file

    with without("dead.mfmc", "day/run 10") as file:
        file["day/probe/DEAD_ELEMENT"] = [0, 1, 0]
    with without("few_axes.mfmc", "day/probe/ELEMENT_MINOR") as file:
        file["day/probe/ELEMENT_MINOR"] = np.ones((2, 3))
    with without("few_laws.mfmc", "day/run 2/RECEIVE_LAW") as file:
        file["day/run 2/RECEIVE_LAW"] = file["day/run 2/TRANSMIT_LAW"][:5]
    with without("unwritten.mfmc", "day/run 2/MFMC_DATA") as file:
        file.create_dataset("day/run 2/MFMC_DATA", (1, 6, 10**7), np.int8, chunks=(1, 1, 1000))
    with h5py.File("other.h5", "w") as file:
        file["results/temperature"] = [20.0]


def write() -> None:
    write_mfmc()
    exp_data = exp_data_fields() | {"note": "a string", "array": array_fields()}
    for name, is_compressed in [("plain.mat", False), ("compressed.mat", True)]:
        variables = {"before": np.arange(1000), "exp_data": exp_data}
        scipy.io.savemat(name, variables, do_compression=is_compressed)
    with h5py.File("version_7.3.mat", "w", userblock_size=512) as file:
        for group, fields in [("exp_data", exp_data_fields()), ("exp_data/array", array_fields())]:
            for name, values in fields.items():
                file.create_dataset(
                    f"{group}/{name}", data=values.T, compression=3 if values.size > 9 else None
                )
    with Path("version_7.3.mat").open("r+b") as file:
        file.write(b"MATLAB 7.3 MAT-file".ljust(116) + bytes(8) + b"\0\2IM")
    speeds = 1500 + 100 * np.arange(24).reshape(2, 3, 4)
    for name, code, dtype in [
        ("ibm.sgy", 1, np.float32),
        ("short.sgy", 3, np.int16),
        ("ieee.sgy", 5, np.float32),
    ]:
        segyio.tools.from_array(name, speeds.astype(dtype), format=code)


{"read": read, "write": write}[sys.argv[1]]()
