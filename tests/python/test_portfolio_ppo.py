import shlex
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecNormalize

import stocker
from commands import command, python, read
from stocker.gym import FEATURE_NAMES, StockerVectorEnv
from stocker.ppo.policy import Policy
from stocker.ppo.training import Settings, mean_return, train
from stocker.ppo.vec_env import StockerVecEnv

SETTINGS = Settings(
    source="portfolio_easy",
    options={"assets": 3, "steps": 8, "shorts": True},
    data=None,
    steps=4096,
    round_steps=4096,
    patience=1,
    validation_episodes=4,
    gamma=0.5,
    learning_rate=1e-3,
    seed=0,
)


@pytest.fixture(scope="module")
def trained(tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("run")
    train(SETTINGS, folder)
    return folder


def player(folder: Path) -> str:
    return "exec:" + shlex.join(command("stocker.ppo", "--play", folder))


def test_the_stored_policy_acts_as_the_trained_one(trained: Path) -> None:
    env = StockerVecEnv(20, **SETTINGS.market("test"))
    scaler = VecNormalize.load(trained / "checkpoint-1/scaler.pkl", env)
    model = PPO.load(trained / "checkpoint-1/model.zip")
    features = env.env.reset(seed=0)[0]
    expected, _ = model.predict(scaler.normalize_obs(features), deterministic=True)
    assert read(trained / "policy.json")["format_version"] == 2
    assert Policy.load(trained).weights(features).clip(-1, 1) == pytest.approx(expected, abs=1e-5)
    assert len(np.unique(expected)) > 20


def test_it_is_evaluated_as_the_vector_plays_it_on_any_number_of_stocks(trained: Path) -> None:
    market = SETTINGS.market("validation") | {"assets": 5}
    result = stocker.evaluate(
        {}, policies=[player(trained)], exec_reuse=True, episodes=4, detail="full", **market
    )
    own, expected = result.summary["policies"][2], StockerVectorEnv(4, **market)
    assert own["exposure"] > 0
    assert own["mean_return"] == pytest.approx(mean_return(Policy.load(trained), expected))


def test_the_advised_flags_keep_the_terms_of_the_training(tmp_path: Path) -> None:
    options = {"tickers": ["AAPL", "NVDA"], "steps": 200, "shorts": True, "dividends": False}
    flags = replace(SETTINGS, source="portfolio", options=options).test_flags()
    python("stocker", "eval --out out --policy cash", *flags, cwd=tmp_path)
    manifest = read(tmp_path / "out/manifest.json")
    judged_on = manifest["spec"]["options"] | {"tickers": manifest["tickers"]}
    assert judged_on == options | {"seed": 0, "split": "test", "mask": False, "detail": "full"}


def test_a_policy_plays_only_its_own_game(trained: Path, tmp_path: Path) -> None:
    ones = np.ones(len(FEATURE_NAMES))
    Policy(ones, ones, [(ones[None], ones[:1])]).save(tmp_path)
    # An earlier release can still read a stock's policy.
    assert read(tmp_path / "policy.json")["format_version"] == 1
    cases = [(tmp_path, "portfolio_easy", "one stock"), (trained, "sim_easy", "portfolios")]
    for folder, task, game in cases:
        flags = f"eval --task {task} --episodes 1 --out {task}"
        ran = python("stocker", flags, "--policy", player(folder), cwd=tmp_path, status=1)
        assert f"this policy was trained on {game}" in ran.stderr
