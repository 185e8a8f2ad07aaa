import importlib.metadata
import importlib.resources
import os
import sys
from pathlib import Path

import httpx

import stocker
from harness import ROOT, run


def test_has_the_servers_version_and_its_types(http: httpx.Client) -> None:
    version = http.get("/metadata").json()["version"]

    assert stocker.__version__ == importlib.metadata.version("openenv-stocker") == version
    assert importlib.resources.files(stocker).joinpath("py.typed").is_file()


def test_importing_it_loads_no_dependency() -> None:
    loaded = run(sys.executable, "-c", "import sys, stocker; print(*sys.modules)").stdout.split()

    assert "stocker" in loaded
    assert {"openenv", "pydantic"}.isdisjoint(loaded)


def test_without_openenv_the_error_names_the_extra() -> None:
    # -S hides every installed package.
    command = [sys.executable, "-S", "-B", "-c", "from stocker import StockerEnv"]
    ran = run(*command, cwd=ROOT / "python", status=1)

    assert ran.stderr.splitlines()[-1].endswith("install openenv-stocker[openenv]")


def test_a_star_import_needs_no_native_module() -> None:
    # The sources alone are what a Space's package holds.
    script = "from stocker import *; print(StockerAction(side='hold').side)"

    assert run(sys.executable, "-B", "-c", script, cwd=ROOT / "python").stdout == "hold\n"


def test_auto_env_finds_it(url: str, tmp_path: Path) -> None:
    script = f"""
from openenv import AutoAction, AutoEnv

with AutoEnv.from_env("stocker", base_url="{url}").sync() as env:
    env.reset()
    observation = env.step(AutoAction.from_env("stocker")(side="buy", quantity=3)).observation
print(type(observation).__name__, observation.position)
"""
    # Discovery is cached on disk: by 0.10 in the first of these, by 0.2 in the second.
    env = os.environ | {"XDG_CACHE_HOME": str(tmp_path), "TMPDIR": str(tmp_path)}

    assert run(sys.executable, "-c", script, env=env).stdout == "StockerObservation 3\n"
