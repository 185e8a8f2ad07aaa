import hashlib
import os
import re
import sys
import tarfile
import zipfile
from pathlib import Path

import stocker
from harness import BIN_DIR, ROOT, VENV_BIN, run

SCRIPTS = ROOT / "scripts"
LAUNCHERS = {"inference.py", "server", "client.py", "__init__.py", "pyproject.toml", "uv.lock"}


def test_the_launchers_are_in_the_export_and_not_in_the_repository(export: Path) -> None:
    assert LAUNCHERS.issubset(path.name for path in export.iterdir())
    assert LAUNCHERS.isdisjoint(path.name for path in ROOT.iterdir())


def test_an_export_overwrites_nothing(tmp_path: Path) -> None:
    (tmp_path / "README.md").write_text("mine")

    assert "not empty" in run(SCRIPTS / "export-space.sh", tmp_path, status=1).stderr
    assert (tmp_path / "README.md").read_text() == "mine"


def test_the_export_installs_as_the_client(export: Path, tmp_path: Path) -> None:
    run(VENV_BIN / "uv", "build", "--wheel", "--out-dir", tmp_path, export)

    wheel = tmp_path / f"openenv_stocker-{stocker.__version__}-py3-none-any.whl"
    with zipfile.ZipFile(wheel) as archive:
        assert {"stocker/client.py", "stocker/py.typed", "server/app.py"} <= set(archive.namelist())


def test_a_dry_run_lists_the_export(export: Path) -> None:
    env = os.environ | {"PYTHON": sys.executable, "HF_HUB_OFFLINE": "1"}
    listed = run(SCRIPTS / "deploy-space.sh", "someone/stocker", "--dry-run", env=env).stdout

    files = {str(path.relative_to(export)) for path in export.rglob("*") if path.is_file()}
    assert set(listed.splitlines()) == files
    assert "data/prices.parquet" in files


def test_the_archive_plays_from_an_empty_folder(tmp_path: Path) -> None:
    env = os.environ | {"STOCKER_BIN_DIR": str(BIN_DIR)}
    archive = Path(run(SCRIPTS / "package.sh", tmp_path / "dist", env=env).stdout.strip())

    digest = hashlib.sha256(archive.read_bytes()).hexdigest()
    assert Path(f"{archive}.sha256").read_text() == f"{digest}  {archive.name}\n"
    assert archive.name.startswith(f"stocker-{stocker.__version__}-")

    with tarfile.open(archive) as tar:
        tar.extractall(tmp_path, filter="data")
    unpacked = tmp_path / archive.name.removesuffix(".tar.gz")
    for name in ["stocker", "LICENSE", "README.md", "docs/deployment.md", "data/README.md"]:
        assert (unpacked / name).is_file()
    for page in unpacked.rglob("*.md"):
        for target in re.findall(r"\]\(([^):#]+)[#)]", page.read_text()):
            assert (page.parent / target).exists(), page

    (empty := tmp_path / "empty").mkdir()
    played = run(unpacked / "stocker-inference", "--mock", env={}, cwd=empty)
    assert played.stdout.count("[END]") == 3
