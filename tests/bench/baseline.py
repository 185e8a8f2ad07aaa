"""This build beside another: that of the checkout which STOCKER_BASELINE names."""

import contextlib
import importlib.util
import os
import sys
import tempfile
import zipfile
from pathlib import Path
from types import ModuleType

import numpy as np

from library import ENVIRONMENTS, RANDOM, ROUNDS, Work, rate
from rig import Server, stocker
from serving import rates, versus
from stocker import _native


def native_module(checkout: Path, folder: str) -> ModuleType:
    (wheel,) = (checkout / ".cache/wheel").glob("*.whl")
    with zipfile.ZipFile(wheel) as archive:
        library = archive.extract("stocker/_native.abi3.so", folder)
    return importlib.util.module_from_spec(
        importlib.util.spec_from_file_location("_native", library)
    )


def vector_steps(native: ModuleType) -> Work:
    env = native.VectorEnv(native.Dataset(), ENVIRONMENTS)
    env.reset([True] * ENVIRONMENTS, list(range(ENVIRONMENTS)), {"split": "train"})
    actions = [weights.tobytes() for weights in RANDOM.random((43, ENVIRONMENTS))]

    def work() -> int:
        for action in actions:
            env.step(action)
        return 42 * ENVIRONMENTS

    return work


def rows(work, ours, theirs, theirs_again):
    """The baseline runs twice, and how far it differs from itself is the noise."""
    yield versus(work, ours, "baseline", theirs, "1x")
    yield versus("The baseline against itself", theirs_again, "baseline", theirs)


def baseline():
    if "STOCKER_BASELINE" not in os.environ:
        sys.exit("set STOCKER_BASELINE to a built checkout; see docs/performance.md")
    checkout = Path(os.environ["STOCKER_BASELINE"]).resolve()

    def command(port):
        return [checkout / "target/release/stocker", "serve", "--port", port]

    with contextlib.ExitStack() as stack:
        servers = [stack.enter_context(stocker(pinned=True))]
        servers += [stack.enter_context(Server(command, pinned=True)) for _ in range(2)]
        yield from rows("WebSocket steps", *rates([(server, [], {}) for server in servers]))
        yield from rows("HTTP steps", *rates([(server, ["--http"], {}) for server in servers]))

    with tempfile.TemporaryDirectory() as folder:
        theirs = native_module(checkout, folder)
        theirs.__spec__.loader.exec_module(theirs)
        works = [vector_steps(native) for native in (_native, theirs, theirs)]
        rounds = [[rate(work) for work in works] for _ in range(4 * ROUNDS)]
    yield from rows(f"Steps of {ENVIRONMENTS} environments", *np.median(rounds, axis=0))
