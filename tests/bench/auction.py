"""Whole sessions of robots beside bourse's bare order book, in orders a CPU-second."""

import json
import resource
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from bourse.core import OrderBook

from rig import STOCKER
from serving import versus

ROUNDS = 5
SESSIONS = 300
# About as many as a session has. A longer book would only slow the peer.
ORDERS_IN_A_BOOK = 15_000
MIXES = ["zic:10,zip:10", "zic:20", "zip:20", "gdx:20", "aa:20", "dtx:20"]


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def sessions(mix: str) -> float:
    """The whole command counts: its start, its journal, its statistics, its tape and its report."""
    with tempfile.TemporaryDirectory() as out:
        before = children_seconds()
        command = [STOCKER, "auction", "--traders", mix, "--sessions", str(SESSIONS), "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        seconds = children_seconds() - before
        return json.loads(Path(out, "summary.json").read_text())["orders"] / seconds


def bare_book() -> float:
    """Its orders are drawn beforehand, so only the calls count.

    Its clock must move, since it loses all but one of the orders at one price and one time.
    """
    random = np.random.default_rng(0)
    sides, prices = (
        random.random(ORDERS_IN_A_BOOK) < 0.5,
        random.integers(50, 151, ORDERS_IN_A_BOOK),
    )
    orders, books = list(zip(sides.tolist(), prices.tolist(), strict=True)), 60
    started = time.process_time()
    for _ in range(books):
        book = OrderBook(0, 1)
        set_time, place = book.set_time, book.place_order
        for now, (is_bid, price) in enumerate(orders):
            set_time(now)
            place(is_bid, 1, 0, price)
    return books * len(orders) / (time.process_time() - started)


def auction():
    # They take turns, so that a change in the machine's speed falls on all alike.
    rounds = [[bare_book(), *map(sessions, MIXES)] for _ in range(ROUNDS)]
    peer, *ours = map(statistics.median, zip(*rounds, strict=True))
    for mix, rate in zip(MIXES, ours, strict=True):
        target = "2x" if mix == MIXES[0] else ""
        yield versus(f"Orders in sessions of `{mix}`", rate, "bourse", peer, target)
