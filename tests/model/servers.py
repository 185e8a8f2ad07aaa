"""Runs Stocker's binaries and server scripts as a user would."""

import json
import os
import select
import shlex
import socket
import subprocess
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
BIN_DIR = Path(os.environ.get("STOCKER_BIN_DIR", ROOT / "target/debug")).resolve()
SERVE_LOCAL = ROOT / "scripts/serve_local.sh"
SERVE_VLLM = ROOT / "scripts/serve_vllm.sh"
MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
PATIENCE_SECONDS = 600

Finished = subprocess.CompletedProcess[str]


def run(*command: str | Path, cwd: Path, env: dict[str, str] | None = None) -> Finished:
    return subprocess.run(
        command,
        cwd=cwd,
        env=env,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
        check=False,
    )


def exports(text: str) -> dict[str, str]:
    """The variables that a shell would set from a script's output."""
    variables = {}
    for line in text.splitlines():
        command, assignment = shlex.split(line)
        assert command == "export", line
        name, value = assignment.split("=", 1)
        variables[name] = value
    return variables


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as reserved:
        return int(reserved.getsockname()[1])


def is_listening(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@dataclass(frozen=True)
class Server:
    process: subprocess.Popen[bytes]
    port: int
    variables: dict[str, str]
    log: Path

    def request(self, route: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        request = urllib.request.Request(
            f"{self.variables['API_BASE_URL']}/{route}",
            data=json.dumps(body).encode() if body else None,
            headers={"Content-Type": "application/json"},
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with direct.open(request, timeout=PATIENCE_SECONDS) as response:
            reply: dict[str, Any] = json.load(response)
        return reply

    def names(self) -> set[str]:
        return {entry["id"].removesuffix(":latest") for entry in self.request("models")["data"]}

    def completions(self) -> int:
        """Counted by Ollama, so that Stocker's own count is not taken on trust."""
        return self.log.read_text(errors="replace").count('"/v1/chat/completions"')

    def play(
        self, folder: Path, *options: str, task: str = "task_easy", **variables: str
    ) -> Finished:
        """The caller's keys and settings stay out of it."""
        command = ["--task", task, "--timeout", str(PATIENCE_SECONDS), *options]
        return run(
            BIN_DIR / "stocker-inference", *command, cwd=folder, env=self.variables | variables
        )


@contextmanager
def serve_local(*options: str | Path, env: dict[str, str] | None = None) -> Iterator[Server]:
    """Starts in the repository's root, so that Ollama and the model are fetched only once."""
    port = free_port()
    # Ollama's threads spin while they wait for each other, which stalls a busy machine.
    command = [SERVE_LOCAL, "--port", str(port), "--threads", "1", *options]
    log = ROOT / f".cache/serve_local/{port}.log"
    with subprocess.Popen(command, cwd=ROOT, env=env, stdout=subprocess.PIPE, bufsize=0) as process:
        try:
            yield Server(process, port, exports(_announcement(process)), log)
        finally:
            process.terminate()
    # Not reached after a failed start, whose message points to the log.
    log.unlink()


def _announcement(process: subprocess.Popen[bytes]) -> str:
    assert process.stdout
    text = ""
    while "MODEL_NAME=" not in text:
        assert select.select([process.stdout], [], [], PATIENCE_SECONDS)[0], "no start in time"
        line = process.stdout.readline().decode()
        assert line, "serve_local.sh ended before it was ready"
        text += line
    return text
