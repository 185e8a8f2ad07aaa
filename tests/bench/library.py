"""The Python module beside gym-anytrading, on one core."""

import json
import time
from collections.abc import Callable

import gymnasium
import numpy as np
from gym_anytrading.datasets import STOCKS_GOOGL
from gym_anytrading.envs import StocksEnv

import stocker.gym
from serving import versus
from stocker import _native

ROUNDS = 25
ENVIRONMENTS = 256
RANDOM = np.random.default_rng(0)

Work = Callable[[], int]


def episodes(env: gymnasium.Env, actions: list) -> Work:
    def work() -> int:
        env.reset()
        for action in actions:
            _, _, ended, cut, _ = env.step(action)
            if ended or cut:
                env.reset()
        return len(actions)

    return work


def batches(**options: object) -> Work:
    envs = gymnasium.make_vec("Stocker-v0", ENVIRONMENTS, **options)
    actions = RANDOM.random((43, ENVIRONMENTS, 1), np.float32)
    envs.reset(seed=0)

    def work() -> int:
        for action in actions:
            envs.step(action)
        # The 43rd call only resets, and is not counted as steps.
        return 42 * ENVIRONMENTS

    return work


def scorer() -> Work:
    examples = _native.Examples(_native.Dataset())
    recipe = {"source": "sim_easy", "held_out": False, "count": 2000, "per_episode": 2, "seed": 0}
    numbers = np.repeat(
        examples.add(recipe | {"futures": 8, "holds": 5, "options": {}}), 8
    ).tolist()
    replies = []
    for number in numbers:
        # Each trades, since a hold needs no play.
        side = "sell" if examples[number]["observation"]["position"] else "buy"
        order = {"side": side, "quantity": int(RANDOM.integers(1, 99))}
        replies.append(
            json.dumps(order | {"rationale": "News and peers agree, and lead the price."})
        )
    return lambda: len(examples.score(numbers, replies)[0])


def rate(work: Work) -> float:
    start, count = time.process_time(), 0
    while (spent := time.process_time() - start) < 0.08:
        count += work()
    return count / spent


def environments():
    sides = RANDOM.integers(0, 2, 5_000).tolist()
    weights = list(RANDOM.random((5_000, 1), np.float32))
    peer = StocksEnv(STOCKS_GOOGL, 10, (10, 2335))
    works = [
        episodes(peer, sides),
        batches(split="train"),
        batches(task_id="sim_easy"),
        episodes(stocker.gym.StockerGymEnv(split="train"), weights),
        scorer(),
    ]
    # The rounds take turns, so that a busy spell of the machine falls on all alike.
    rounds = [[rate(work) for work in works] for _ in range(ROUNDS)]
    theirs, vector, simulated, single, replies = np.median(rounds, axis=0)
    name = "gym-anytrading"
    yield versus(f"Steps of {ENVIRONMENTS} environments from Python", vector, name, theirs, "20x")
    yield versus("The same, on sim_easy", simulated, name, theirs)
    yield versus("Steps of one environment", single, name, theirs, "1x")
    yield "Replies scored, with 8 futures each", f"{replies:,.0f}", "", "", "200,000"
