"""The stress trials in which every request is legal, and there are only too many of them."""

import contextlib
import http.client
import json
import subprocess
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

from websockets.sync.client import connect

from rig import BIN, STOCKER, Load, opened, request, stocker, unharmed, until

CAP = 2_000_000_000
SESSIONS = 10_000
MOST_P99_MS = 20
HOLD = {"sim": {"side": "hold"}, "portfolio": {"orders": []}, "auction": {"price": None}}

# The largest market, the longest stock episode, the largest reply and the slowest step.
DEAREST = [
    {"task_id": "portfolio_easy", "assets": 50, "steps": 5000, "mandate": "flagship", "mask": True},
    {"task_id": "sim_easy", "steps": 5000, "history": 2520, "mask": True},
    {"task_id": "portfolio_easy", "assets": 1000, "steps": 250, "detail": "full", "history": 200},
    {"task_id": "auction", "traders": "gdx:100", "steps": 1000},
]


def for_each(server, names, *calls, at_once=8):
    """Makes the calls, each a path and a body, in every session. Counts the last statuses."""

    def in_turn(names):
        statuses = {}
        connection = http.client.HTTPConnection("127.0.0.1", server.port, timeout=600)
        with contextlib.closing(connection):
            for name in names:
                for path, body in calls:
                    text = json.dumps(body | {"seed": name} if path == "/reset" else body)
                    connection.request("POST", path, text, {"X-Session-Id": str(name)})
                    reply = connection.getresponse()
                    reply.read()
                    statuses[name] = reply.status
        return statuses

    with ThreadPoolExecutor(at_once) as pool:
        parts = pool.map(in_turn, [names[first::at_once] for first in range(at_once)])
        return {name: status for part in parts for name, status in part.items()}


def watched(server, work):
    """What `work` returns, and the worst p99 of other sessions in any 5 s while it ran."""
    with ThreadPoolExecutor(1) as pool:
        load, outcome, worst = Load(server, rate=1000, seconds=5), pool.submit(work), 0
        while True:
            figures = load.result()
            assert not figures["errors"], figures
            worst = max(worst, figures["p99_ms"])
            if outcome.done():
                return outcome.result(), worst
            load = Load(server, rate=1000, seconds=5)


def dearest():
    findings = []
    for options in DEAREST:
        with stocker("--max-sessions", SESSIONS + 100, memory_cap=CAP) as server:
            hold = HOLD[options["task_id"].split("_")[0]]

            def crowd(server=server, options=options, hold=hold):
                statuses = for_each(server, range(SESSIONS), ("/reset", options))
                served = [name for name, status in statuses.items() if status == 200]
                assert set(for_each(server, served, ("/step", hold)).values()) == {200}
                return Counter(statuses.values())

            counts, p99 = watched(server, crowd)
            assert set(counts) <= {200, 503}, counts
            findings.append((counts[200], server.megabytes("VmHWM"), p99))
    assert max(p99 for *_, p99 in findings) < MOST_P99_MS, findings
    served, peaks, p99s = (
        ", ".join(f"{n:,.0f}" for n in column) for column in zip(*findings, strict=True)
    )
    return (
        f"Of {SESSIONS:,} sessions of each of four kinds under a cap of 2 GB, "
        f"{served} were served and stepped, and the rest got 503; "
        f"peaks {peaks} MB; other sessions' worst p99 {p99s} ms"
    )


def small_sessions():
    with stocker(memory_cap=CAP) as server:
        for call in [("/reset", {"task_id": "sim_easy"}), ("/step", HOLD["sim"])]:
            assert set(for_each(server, range(SESSIONS), call).values()) == {200}
        time.sleep(5)
        return (
            f"{SESSIONS:,} simulated sessions were each reset and stepped; "
            f"peak {server.megabytes('VmHWM'):.0f} MB, and {server.megabytes():.0f} MB at rest"
        )


def finished_sessions():
    with stocker() as server:
        whole = [("/reset", {"steps": 1}), ("/step", HOLD["sim"])]
        assert set(for_each(server, range(2 * SESSIONS), *whole).values()) == {200}
        assert server.sessions() == SESSIONS
    return f"{2 * SESSIONS:,} episodes were played and never closed, and none was refused"


def slow_readers():
    with stocker(memory_cap=CAP) as server:
        load = Load(server, rate=1000, seconds=15)
        ask = b"GET /corpus/prices?ticker=AAPL&limit=10000 HTTP/1.1\r\nhost: a\r\n\r\n"
        peers = [opened(server.port, ask * 20) for _ in range(1000)]
        until(lambda: request(server.port, "/corpus/prices?ticker=AAPL&limit=10000")[0] == 503, 60)
        others = unharmed(load)
        for peer in peers:
            peer.close()
        until(lambda: request(server.port, "/corpus/prices?ticker=AAPL&limit=10000")[0] == 200)
        return (
            f"1,000 that asked for large replies and never read held a peak of "
            f"{server.megabytes('VmHWM'):.0f} MB, beyond which such replies got 503; {others}"
        )


def long_resets():
    with stocker() as server, connect(f"ws://127.0.0.1:{server.port}/ws", proxy=None) as peer:

        def resets():
            for seed in range(200):
                options = {"task_id": "sim_easy", "steps": 5000, "seed": seed}
                peer.send(json.dumps({"type": "reset", "data": options}))
            return {json.loads(peer.recv())["type"] for _ in range(200)}

        kinds, p99 = watched(server, resets)
    assert (kinds, p99 < MOST_P99_MS) == ({"observation"}, True), (kinds, p99)
    return f"While one socket sent 200 resets of 5,000 steps at once, others' p99 was {p99:.0f} ms"


def stalled_uploads():
    with stocker() as server:
        head = b"POST /state HTTP/1.1\r\nhost: a\r\ncontent-length: 1000000\r\n\r\n"
        peers = [opened(server.port, head + b" " * 20_000) for _ in range(1000)]
        started = time.perf_counter()
        assert request(server.port, "/reset", iter([b"{}"]))[0] == 200
        took = time.perf_counter() - started
        assert request(server.port, "/reset", json.dumps({"pad": "x" * 500_000}))[0] == 200
        assert server.process.num_fds() > len(peers)
    return (
        f"Beside 1,000 stalled uploads, a chunked request took {1000 * took:.0f} ms, "
        "and a large one was served"
    )


def longest_snapshot():
    with stocker("--max-steps", 50_000, memory_cap=CAP) as server:
        with connect(f"ws://127.0.0.1:{server.port}/ws", proxy=None, max_size=None) as peer:

            def ask(**message):
                peer.send(json.dumps(message))
                return json.loads(peer.recv())["data"]

            ask(type="reset", data={"task_id": "sim_null", "steps": 50_000})
            for step in range(50_000):
                ask(type="step", data={"target_weight": step % 2})
            snapshot = json.dumps(ask(type="state"))
        assert request(server.port, "/state", snapshot)[0] == 200
        assert json.loads(request(server.port, "/state")[1]) == json.loads(snapshot)
    return (
        f"With `--max-steps 50000`, its own snapshot of {len(snapshot) / 1e6:.1f} MB was restored"
    )


def contest():
    names = ",".join(f"e{number}" for number in range(30))
    with tempfile.TemporaryDirectory() as folder:
        terms = ["--task", "sim_medium", "--episodes", "20", "--entrants", names]
        made = subprocess.run(
            [STOCKER, "contest", "new", folder, *terms], capture_output=True, check=True
        )
        with stocker("--contest", folder) as server:
            command = [
                BIN / "stocker-inference",
                "--mock",
                "--env-url",
                f"http://127.0.0.1:{server.port}",
            ]
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            tokens, started = json.loads(made.stdout).values(), time.perf_counter()
            entrants = [
                subprocess.Popen(command, env={"STOCKER_API_KEY": token}, **quiet)
                for token in tokens
            ]
            time.sleep(3)
            assert all(entrant.poll() is None for entrant in entrants)
        with stocker("--contest", folder, port=server.port):
            assert {entrant.wait(600) for entrant in entrants} == {0}
            took = time.perf_counter() - started
        for step in ("close", "verify"):
            board = subprocess.run(
                [STOCKER, "contest", step, folder], capture_output=True, check=True
            )
    assert {row["abandoned"] for row in json.loads(board.stdout)["entrants"]} == {0}
    return (
        f"30 copies of `stocker-inference` played 20 episodes each across a kill, "
        f"at {30 * 20 * 42 / took:,.0f} steps a second; none lost a step, and `verify` agreed"
    )


TRIALS = (
    dearest,
    small_sessions,
    finished_sessions,
    slow_readers,
    long_resets,
    stalled_uploads,
    longest_snapshot,
    contest,
)
