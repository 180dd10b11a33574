"""The package as a guest in the interpreter: threads, signals, forks and the floating-point mode."""

import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import fieldsmith as fs
import numpy as np
import pytest
from numpy.testing import assert_array_equal

shift = fs.stencil(lambda u, by: u[1] + by, boundary="periodic")


def python(code):
    return subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True)


def test_subnormal_numbers_survive_a_kernel(device):
    shift.on(device)(np.full(100_000, 1e-310), 1.0)
    tiny = sys.float_info.min
    assert (tiny / 4) * 4 == tiny and (np.full(64, tiny) / 4 * 4 == tiny).all()


def test_threads_share_a_function(device):
    def work(by):
        return shift.on(device).repeat(5)(np.arange(40.0), float(by))

    with ThreadPoolExecutor(4) as pool:
        for by, found in enumerate(pool.map(work, range(40))):
            assert_array_equal(found, np.roll(np.arange(40), -5) + 5 * by)


def test_a_forked_child_computes_and_refuses_its_parents_arrays():
    child = python("""
import os, warnings, numpy as np, fieldsmith as fs
warnings.simplefilter("ignore")
step, u = fs.stencil(lambda u: u[1] + 1), np.zeros(200_000)
old = step(fs.array(u))
if os.fork() == 0:
    print(step.repeat(3)(u)[0], flush=True)
    try:
        step(old)
    except fs.RunError as error:
        print(error, flush=True)
    os._exit(0)
os.wait()
""")
    assert child.communicate(timeout=120)[0].startswith("3.0\nan array from before a fork")


@pytest.mark.parametrize(
    "work",
    [
        """
step, u = fs.stencil(lambda u: u[1, 1] + 1), np.zeros((1000, 1000))
signal.signal(signal.SIGALRM, lambda *_: print("running", flush=True))
signal.alarm(2)
step.repeat(2**31 - 1)(u)
""",
        """
case = {"solver": "wave", "duration": "1 ms", "grid": {"x": [0, 0.1], "z": [0, 0.1], "spacing": 1e-4},
        "geometry": {"background": "steel"}, "signal": {"frequency": "2 MHz"},
        "sources": [{"kind": "explosion", "position": [0.005, 0.005]}]}
fs.run(case, progress=lambda task, *_: task in ("compiling", "stepping") and print("running", flush=True))
""",
    ],
    ids=["repeat", "run"],
)
def test_ctrl_c_stops_long_work(work):
    lines = "".join(f"    {line}\n" for line in work.splitlines())
    child = python(
        "import signal, numpy as np, fieldsmith as fs\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        f"try:\n{lines}except KeyboardInterrupt:\n    print('stopped', fs.sqrt(4.0))"
    )
    try:
        assert child.stdout.readline() == "running\n"
        child.send_signal(signal.SIGINT)
        assert child.communicate(timeout=120)[0].endswith("stopped 2.0\n")
    finally:
        child.kill()


def test_the_package_brings_the_command():
    listing = subprocess.run([sys.executable, "-m", "fieldsmith", "new"], capture_output=True, text=True)
    assert listing.returncode == 0 and "pulse_echo" in listing.stdout
    assert subprocess.run([sys.executable, "-m", "fieldsmith", "run", "absent.toml"]).returncode == 2
