"""FIELDSMITH_TEST_DEVICES and FIELDSMITH_REQUIRE mean what they do for the tests in Rust."""

import os

import fieldsmith as fs
import numpy as np
import pytest

DEVICES = os.environ.get("FIELDSMITH_TEST_DEVICES", "cpu,cuda,opencl").split(",")
REQUIRED = ["cpu", *os.environ.get("FIELDSMITH_REQUIRE", "").split(",")]


def opened(name):
    try:
        fs.array(0.0, name)
    except fs.RunError as error:
        if name.partition(":")[0] in REQUIRED:
            raise
        pytest.skip(f"tests on {name} are left out: {error}")
    return name


@pytest.fixture(params=DEVICES)
def device(request):
    return opened(request.param)


@pytest.fixture
def cuda():
    return opened("cuda")


@pytest.fixture
def random():
    return np.random.default_rng(9)


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
