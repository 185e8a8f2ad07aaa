import pickle
from pathlib import Path

import gymnasium
import numpy as np
import pandas as pd
import pytest
from gymnasium.utils.env_checker import check_env
from scipy import stats

import stocker
from commands import python, read
from stocker.dtx import training as dtx
from stocker.gym import StockerVectorEnv
from stocker.local import Env, auction_features_of, quote_toward
from stocker.ppo.policy import Policy
from stocker.ppo.training import Settings, mean_return, train

EASY = {"task_id": "auction_easy", "split": "validation"}


@pytest.mark.filterwarnings("error", "ignore:.*symmetric and normalized")
def test_gymnasiums_checker_passes() -> None:
    check_env(gymnasium.make("StockerAuction-v0").unwrapped)


@pytest.mark.parametrize("seat", ["buyer", "seller"])
def test_a_gym_step_is_the_servers_step_even_after_a_pickle(seat: str) -> None:
    gym, env = gymnasium.make("StockerAuction-v0", task="auction_hard", seat=seat), Env()
    features, _ = gym.reset(seed=4)
    result, ended = env.reset(task_id="auction_hard", seat=seat, seed=4), False
    margins = iter(np.random.default_rng(0).choice([-1, 0.02, 0.1, 0.9, 1], 100))
    while not ended:
        assert features.tolist() == auction_features_of(result["observation"])
        gym, margin = pickle.loads(pickle.dumps(gym)), next(margins)
        features, reward, ended, _, info = gym.step([margin])
        result = env.step(quote_toward(result["observation"], margin))
        assert (reward, ended) == (result["reward"], result["done"])
    assert info == {"score": result["info"]["score"], "return": result["info"]["profit"]}
    assert info["return"] > 0


def test_an_agent_answers_with_a_price_or_passes_with_none() -> None:
    def patient(seen: dict) -> object:
        return np.int64(seen["limit"] - 5) if seen["turns_left"] < 8 else None

    result = stocker.evaluate(patient, **EASY, episodes=3)
    steps = result.steps.query("policy == 'patient'")
    assert set((steps["limit"] - steps["quote"]).fillna(0)) == {0, 5}
    assert steps["reward"].equals((steps["limit"] - steps["trade_price"]).fillna(0))
    profits = result.episodes.query("policy == 'patient'")["profit"]
    assert profits.tolist() == steps.groupby("episode")["reward"].sum().tolist()
    assert result.summary["policies"][-1]["profit"]["mean"] == pytest.approx(profits.mean())
    with pytest.raises(ValueError, match="price: must be a whole number"):
        stocker.evaluate(lambda _: 0.5, **EASY, episodes=1)


def test_ppo_in_a_seat_beats_zic_in_that_seat(tmp_path: Path) -> None:
    budget = {"steps": 40_960, "round_steps": 40_960, "patience": 1, "validation_episodes": 8}
    learning = {"gamma": 0.95, "learning_rate": 1e-3, "seed": 0}
    train(Settings(source="auction_easy", options={}, data=None, **budget, **learning), tmp_path)
    policy = Policy.load(tmp_path)

    def ppo(seen: dict) -> dict:
        return quote_toward(seen, policy.weights(auction_features_of(seen)).item())

    summary = stocker.evaluate(ppo, **EASY, episodes=100).summary
    (lead,) = (row for row in summary["pairs"] if (row["policy"], row["versus"]) == ("ppo", "zic"))
    assert lead["ci_low"] > 0
    as_trained = mean_return(policy, StockerVectorEnv(100, **EASY))
    assert summary["policies"][-1]["profit"]["mean"] == pytest.approx(as_trained, rel=0.01)
    assert read(tmp_path / "policy.json")["format_version"] == 3


def test_rust_plays_the_weights_that_python_trains(tmp_path: Path) -> None:
    python("stocker.dtx", "--sessions 60 --epochs 8 --out new.json", cwd=tmp_path)
    errors = read(tmp_path / "new.json")["validation_error"]
    assert errors["dtx"] < errors["average_price"]
    flags = "auction --traders dtx:4,zic:4 --sessions 4 --out"
    python("stocker", f"{flags} shipped", cwd=tmp_path)
    python("stocker", f"{flags} new --dtx new.json", cwd=tmp_path)
    shipped, new = (read(tmp_path / name / "summary.json") for name in ("shipped", "new"))
    assert new["traders"] != shipped["traders"]
    assert new["efficiency"] > 0.7
    again = python("stocker.dtx", "--out new.json", cwd=tmp_path, status=1)
    assert "exists already" in again.stderr


def test_a_training_row_ends_in_a_price_within_its_limit() -> None:
    rows = pd.DataFrame(dtx.record(range(3)).numpy(), columns=[*dtx.NAMES, "price"])
    assert ((rows["limit"] - rows["price"]) * (1 - 2 * rows["side"]) >= 0).all()
    assert rows["side"].mean() == 0.5


def test_an_experiments_figures_follow_from_its_tape(tmp_path: Path) -> None:
    python("stocker", "auction --traders zic:12,aa:8 --sessions 30 --out run", cwd=tmp_path)
    tape, summary = (
        pd.read_parquet(tmp_path / "run/tape.parquet"),
        read(tmp_path / "run/summary.json"),
    )
    price = tape["price"]
    gains = {"buyer": tape["buyer_limit"] - price, "seller": price - tape["seller_limit"]}
    totals = sum(
        gain.groupby([tape[f"{side}_strategy"], tape["session"]]).sum()
        for side, gain in gains.items()
    )
    leads = totals["zic"] / 24 - totals["aa"] / 16
    alphas = ((price / tape["equilibrium_price"] - 1) ** 2).groupby(tape["session"]).mean() ** 0.5
    (pair,) = summary["mixes"][0]["pairs"]

    assert summary["efficiency"] == pytest.approx(totals.sum() / (30 * 20 * 525))
    assert summary["alpha"] == pytest.approx(100 * alphas.mean())
    assert summary["mixes"][0]["price_error"]["mean"] == pytest.approx(
        (price - 100).groupby(tape["session"]).mean().mean() + 0.5
    )
    interval = stats.ttest_1samp(leads, 0).confidence_interval()
    assert (pair["ci_low"], pair["ci_high"]) == pytest.approx(tuple(interval))
    assert pair["wilcoxon_p_value"] == pytest.approx(stats.wilcoxon(leads, method="approx").pvalue)
    sessions = pd.read_parquet(tmp_path / "run/sessions.parquet").query("strategy == 'aa'")
    assert sessions["profit"].tolist() == pytest.approx((totals["aa"] / 16).tolist())
    cancelled = pd.read_parquet(tmp_path / "run/cancellations.parquet")
    assert set(cancelled["time"]) == set(range(30, 600, 30))
    assert cancelled["side"].eq("seller").equals(cancelled["trader"] >= 20)
