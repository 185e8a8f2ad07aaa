"""Tuning, and work spread over Ray."""

import os
import secrets
import socket
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import optuna
import pytest

from commands import ENV, command, python, read
from stocker._cli import UserError
from stocker._cluster import workers

SMALL = "--task sim_easy --episodes 20 --steps 10 --policy momentum"


@pytest.fixture(scope="module")
def ray_address(tmp_path_factory: pytest.TempPathFactory) -> Iterator[str]:
    """A Ray of our own, on loopback, which talks to nobody."""
    private = {
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": secrets.token_hex(),
    }
    os.environ.update(private)
    ENV.update(private)
    import ray

    # Without this file, a head asks the clouds' metadata services where it is, statistics or not.
    home = tmp_path_factory.mktemp("home")
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        context = ray.init(
            "local",
            num_cpus=2,
            include_dashboard=False,
            object_store_memory=100_000_000,
            _node_ip_address="127.0.0.1",
        )
    try:
        assert context.address_info["address"].startswith("127.0.0.1:")
        yield context.address_info["address"]
    finally:
        ray.shutdown()


def trials(folder: Path) -> list[optuna.trial.FrozenTrial]:
    return optuna.load_study(study_name="stocker", storage=f"sqlite:///{folder}/study.db").trials


def test_tuning_on_sim_hard_weights_the_noise_down(tmp_path: Path) -> None:
    python("stocker.tune", "--task sim_hard --out run --episodes 500 --trials 32", cwd=tmp_path)
    result = read(tmp_path / "run/result.json")
    weights = {name.split(".")[-1]: value for name, value in result["parameters"].items()}
    planted = [weights[name] for name in ("news", "forum_sentiment", "peer_commodity")]
    noise = [weights[name] for name in ("seasonal_trend", "geopolitics")]
    assert fmean(noise) < fmean(planted) / 2
    assert 0 in noise
    assert result["vs_buy_and_hold"]["ci_low"] > 0
    assert read(tmp_path / "run/test/manifest.json")["spec"]["trials"] == result["trials"] > 32


def test_workers_share_a_study_and_test_is_touched_once(tmp_path: Path) -> None:
    flags = f"{SMALL} --out run --batch 1"
    worker = command("stocker.tune", f"{flags} --trials 12 --worker")
    running = [subprocess.Popen(worker, cwd=tmp_path, env=ENV) for _ in range(2)]
    assert [one.wait() for one in running] == [0, 0]
    assert len(trials(tmp_path / "run")) in (12, 13)
    assert not (tmp_path / "run/test").exists()

    first = python("stocker.tune", f"{flags} --trials 15", cwd=tmp_path)
    assert len(trials(tmp_path / "run")) == 15
    assert "The deflated Sharpe ratio, for 15 trials" in first.stdout
    assert python("stocker.tune", f"{flags} --trials 15", cwd=tmp_path).stdout == first.stdout
    for more, cause in [
        ("--trials 16", "has seen the test split"),
        ("--fee-rate 0", "other flags"),
    ]:
        assert cause in python("stocker.tune", f"{flags} {more}", cwd=tmp_path, status=1).stderr


def test_the_walk_forward_objective_and_a_parameter_without_effect(tmp_path: Path) -> None:
    python("stocker.tune", "--policy sma-cross --episodes 1 --trials 4 --out run", cwd=tmp_path)
    result, summary = read(tmp_path / "run/result.json"), read(tmp_path / "run/test/summary.json")
    assert result["test"] == summary["walk_forward"]["accounts"][2]["objective"]
    assert result["no_difference"] == []
    # An account that cannot afford a share does the same whatever its rule.
    python("stocker.tune", f"{SMALL} --starting-cash 1 --trials 2 --out idle", cwd=tmp_path)
    assert read(tmp_path / "idle/result.json")["no_difference"] == [
        "momentum.lookback",
        "momentum.band",
    ]


def test_ray_gives_the_same_figures(ray_address: str, tmp_path: Path) -> None:
    for out, flags in [("here", ""), ("there", f"--ray {ray_address}")]:
        python("stocker.tune", f"{SMALL} --trials 12 --out {out} {flags}", cwd=tmp_path)
    assert read(tmp_path / "here/result.json") == read(tmp_path / "there/result.json")

    run = "--policy momentum mock --split test --params here/parameters.toml"
    python("stocker", f"eval {run} --out whole", cwd=tmp_path)
    for out, flags in [("local", ""), ("ray", f"--ray {ray_address}")]:
        python("stocker.shards", f"{run} --shards 3 --out {out} {flags}", cwd=tmp_path)
        assert read(tmp_path / out / "summary.json") == read(tmp_path / "whole/summary.json")
    wrong = f"--policy nope --split test --shards 2 --out new --ray {ray_address}"
    assert "must be one of" in python("stocker.shards", wrong, cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("address", ["", "local"])
def test_no_cluster_is_started_unasked(address: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "ray", None)
    with pytest.raises(UserError, match="running cluster"), workers(address):
        pass


@pytest.mark.parametrize("scheme", ["", "ray://"])
def test_a_wrong_address_is_refused_at_once(scheme: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setitem(sys.modules, "ray", None)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"{scheme}127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(UserError, match=r"cannot be reached.*refused"), workers(address):
            pass
