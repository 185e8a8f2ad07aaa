"""Runs the built binaries and other programs, apart from the caller's own settings."""

import json
import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("STOCKER_BIN_DIR") or ROOT / "target/debug").resolve()
VENV_BIN = Path(sys.executable).parent

START_TIMEOUT_S = 30
RUN_TIMEOUT_S = 300


def run(
    *command: str | Path,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
    status: int = 0,
) -> subprocess.CompletedProcess[str]:
    """Runs `command` to its end, and fails with all its output unless it exits with `status`."""
    ran = subprocess.run(
        command,
        env=env,
        cwd=cwd,
        capture_output=True,
        text=True,
        timeout=RUN_TIMEOUT_S,
        check=False,
    )
    assert ran.returncode == status, f"exit status {ran.returncode}\n{ran.stdout}\n{ran.stderr}"
    return ran


@contextmanager
def listening(
    command: Sequence[str | Path], env: Mapping[str, str], **options: object
) -> Iterator[str]:
    """Starts a server with `env` and no other variable, and gives its URL."""
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, env=env, stderr=log, **options)
        try:
            yield _await_url(process, Path(log.name))
            process.terminate()
            assert process.wait(START_TIMEOUT_S) == 0, Path(log.name).read_text()
        finally:
            process.kill()
            process.wait()


def serve(*flags: str, **env: str) -> AbstractContextManager[str]:
    return listening([BIN_DIR / "stocker", "serve", "--port", "0", *flags], env)


def _await_url(process: subprocess.Popen[bytes], log: Path) -> str:
    deadline = time.monotonic() + START_TIMEOUT_S
    while process.poll() is None and time.monotonic() < deadline:
        if found := re.search(r"listening on (http://\S+)\s", log.read_text()):
            return found[1]
        time.sleep(0.02)
    raise AssertionError(f"the server did not start:\n{log.read_text()}")


def new_contest(folder: Path, task: str, names: Sequence[str], *flags: str) -> dict[str, str]:
    """Gives the entrants' tokens."""
    command = ["contest", "new", folder, "--task", task, "--entrants", ",".join(names), *flags]
    return json.loads(run(BIN_DIR / "stocker", *command, env={}).stdout)
