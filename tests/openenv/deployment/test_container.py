"""Runs the server as the Dockerfile's last stage says to, without Docker."""

import json
import os
import shlex
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
import yaml

from harness import BIN_DIR, ROOT, listening, run


@pytest.fixture(scope="module")
def image() -> dict[str, str]:
    """The last stage's instructions, by name; of two with one name, the later."""
    text = (ROOT / "Dockerfile").read_text().replace("\\\n", " ").rpartition("\nFROM ")[2]
    lines = (line for line in text.splitlines()[1:] if line and not line.startswith("#"))
    return dict(line.split(maxsplit=1) for line in lines)


@pytest.fixture(scope="module")
def variables(image: dict[str, str]) -> dict[str, str]:
    return dict(pair.split("=") for pair in image["ENV"].split())


@pytest.fixture
def read_only(image: dict[str, str]) -> Iterator[Path]:
    """A folder that holds the image's commands. Other users cannot enter pytest's own folders."""
    with tempfile.TemporaryDirectory() as folder:
        for source in image["COPY"].split()[1:-1]:
            shutil.copy(BIN_DIR / Path(source).name, folder)
        run("sh", "-c", image["RUN"].replace("/usr/local/bin", folder))
        for path in [*Path(folder).iterdir(), Path(folder)]:
            path.chmod(0o555)
        yield Path(folder)


def test_everything_agrees_on_the_address(image: dict[str, str], variables: dict[str, str]) -> None:
    space = yaml.safe_load((ROOT / "README.md").read_text().split("---\n")[1])
    manifest = yaml.safe_load((ROOT / "openenv.yaml").read_text())

    assert variables["STOCKER_HOST"] == "0.0.0.0"
    assert variables["STOCKER_PORT"] == image["EXPOSE"] == "8000"
    assert (space["sdk"], space["app_port"], manifest["port"]) == ("docker", 8000, 8000)


def test_the_labels_say_what_the_server_does(image: dict[str, str], http: httpx.Client) -> None:
    labels = dict(pair.split("=") for pair in shlex.split(image["LABEL"]))
    served = http.get("/metadata").json()

    for label, field in {
        "title": "name",
        "description": "description",
        "version": "version",
    }.items():
        assert labels[f"org.opencontainers.image.{label}"] == served[field]


def test_the_server_command_becomes_the_server(read_only: Path) -> None:
    command = ["server", "--host", "127.0.0.1", "--port", "0"]
    with listening(command, {"PATH": str(read_only)}) as url:
        assert httpx.get(f"{url}/health").json()["status"] == "healthy"


def test_in_a_pooled_sandbox_the_server_command_listens_on_a_socket(read_only: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        socket, env = Path(folder, "8000.sock"), {"PATH": str(read_only), "SBX_PROXY_DIR": folder}
        with subprocess.Popen(["server"], env=env, stderr=subprocess.PIPE, text=True) as server:
            try:
                assert f'listening on "{socket}"' in server.stderr.readline()
                with httpx.Client(transport=httpx.HTTPTransport(uds=str(socket))) as client:
                    assert client.post("http://sandbox/reset").json()["done"] is False
            finally:
                server.terminate()

        assert (server.returncode, socket.exists()) == (0, False)


def test_the_server_command_needs_none_of_the_images_variables(
    variables: dict[str, str], read_only: Path, tmp_path: Path
) -> None:
    (tmp_path / "stocker").write_text(f"#!/bin/sh\nexec {shutil.which('env')}\n")
    (tmp_path / "stocker").chmod(0o755)

    def settings(**given: str) -> dict[str, str]:
        lines = run(read_only / "server", env={"PATH": str(tmp_path), **given}).stdout.splitlines()
        return dict(line.split("=") for line in lines if line.startswith("STOCKER_"))

    assert settings() == variables
    assert settings(STOCKER_PORT="9") == variables | {"STOCKER_PORT": "9"}


def test_a_contests_private_files_are_the_last_to_be_ignored() -> None:
    # The last pattern that matches a file decides.
    last = (ROOT / ".dockerignore").read_text().splitlines()[-2:]

    assert last == ["**/secret.txt", "**/contest.sqlite*"]


def test_asks_for_neither_root_nor_a_volume(image: dict[str, str]) -> None:
    assert image["USER"] == "65532:65532"
    assert "VOLUME" not in image


def test_serves_from_a_read_only_folder(
    image: dict[str, str], variables: dict[str, str], read_only: Path
) -> None:
    env = variables | {
        "PATH": f"{read_only}{os.pathsep}{os.environ['PATH']}",
        "STOCKER_HOST": "127.0.0.1",
        "STOCKER_PORT": "0",
    }
    uid, gid = map(int, image["USER"].split(":"))
    user = {"user": uid, "group": gid, "extra_groups": []} if os.geteuid() == 0 else {}
    health_check = json.loads(image["HEALTHCHECK"].partition("CMD")[2])

    with listening(json.loads(image["CMD"]), env, cwd=read_only, **user) as url:
        env["STOCKER_PORT"] = str(urlsplit(url).port)
        assert json.loads(run(*health_check, env=env).stdout)["status"] == "healthy"

        chart = httpx.post(f"{url}/reset", json={}).json()["observation"]["chart_path"]
        assert httpx.get(url + chart, timeout=30).content.startswith(b"\x89PNG")
        assert len(httpx.get(f"{url}/council").json()["votes"]) == 7

    # curl's status for a refused connection.
    run(*health_check, env=env, status=7)
