"""Records what a release says and stores, for later releases to be tested against.

Run it once for each release, with that release's binaries in STOCKER_BIN_DIR and its wheel in the
environment that `.ci/python` makes:

    PYTHONPATH=tests/openenv .cache/python/bin/python tests/released/record.py tests/released/COMMIT
"""

import hashlib
import json
import math
import os
import shutil
import sys
import tempfile
import urllib.error
import urllib.request
import zlib
from datetime import date, timedelta
from pathlib import Path

from websockets.sync.client import connect

from chat_server import chat_server
from harness import BIN_DIR, run, serve

BUY = {"side": "buy", "quantity": 10}
# A server would draw one at random.
ID = {"episode_id": "recorded"}
COUNCIL_EVAL = "eval --policy council:tuned --task all --steps 2 --concurrency 1"
# Each must print the same again, in a copy of the recording, and with no call to the model.
COMMANDS = [
    "stocker-inference --mock --steps 3 --output results.json",
    "stocker-inference --mock --task sim_easy --seed 7 --steps 3 --log-format hackathon",
    "stocker-inference --mock --split test --mask --steps 2 --fill next_open --slippage 0.001",
    "stocker-inference --mock --data dataset --ticker ACME --start 2024-03-04 --steps 3",
    "stocker-inference --task task_easy --steps 2",
    "stocker-inference --task task_easy --steps 1 --text-only --moderator-lora tuned",
    "stocker replay inference.log --steps 3",
    "stocker tasks --split test --limit 5 --json",
    *(f"stocker data export {table} --data dataset" for table in ("prices", "news", "forums")),
]


def answer(request: dict) -> str:
    """Each prompt gets one of its own, so that a cache that mixed them up would show."""
    number = zlib.crc32(json.dumps(request["messages"]).encode()) % 10
    reply = {"signal": number / 10, "confidence": 0.5, "side": "buy", "quantity": number + 1}
    return json.dumps(reply)


def write_lines(path: Path, rows: list[dict]) -> None:
    path.write_text("".join(json.dumps(row, separators=(",", ":")) + "\n" for row in rows))


class Transcript:
    """HTTP exchanges. A reply that `grows` may gain keys and list items; any other stays whole."""

    def __init__(self, url: str) -> None:
        self.url, self.rows, self.mcp_session = url, [], None

    def send(self, path: str, body: dict | None = None, *, grows: bool = False) -> dict:
        headers = {"Content-Type": "application/json"}
        headers |= {"Mcp-Session-Id": self.mcp_session} if self.mcp_session else {}
        data = None if body is None else json.dumps(body).encode()
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            response = direct.open(urllib.request.Request(self.url + path, data, headers))
        except urllib.error.HTTPError as refusal:
            response = refusal
        self.mcp_session = response.headers.get("Mcp-Session-Id", self.mcp_session)
        content = response.read()
        if response.headers.get_content_type() == "application/json":
            reply = json.loads(content)
        else:
            reply = {"sha256": hashlib.sha256(content).hexdigest()}
        row = {"path": path, "body": body, "status": response.status, "grows": grows}
        self.rows.append(row | {"reply": reply})
        return reply


def rpc(method: str, **params: object) -> dict:
    return {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}


def record_http(out: Path) -> None:
    with serve() as url:
        http = Transcript(url)
        for path in ("/health", "/meta", "/schema", "/list_environments", "/corpus/summary"):
            http.send(path, grows=True)
        http.send("/stocker/task", {"split": "test", "index": 3})
        http.send("/step", BUY)
        seen = http.send("/reset", ID | {"task_id": "task_hard", "steps": 3})["observation"]
        http.send(seen["chart_path"])
        http.send("/council")
        http.send("/step", BUY)
        http.send("/step", {"side": "short"})
        snapshot = http.send("/state")
        http.send("/step", {"action": {"target_weight": 0.5}})
        http.send("/step", {"side": "sell", "quantity": 999})
        http.send("/history")
        http.send("/state", snapshot)
        http.send("/step", {"side": "hold"})
        http.send("/reset", ID | {"task_id": "sim_hard", "seed": 5})
        http.send("/reset", ID | {"split": "validation", "seed": 2, "mask": True})
    write_lines(out / "http.jsonl", http.rows)
    (out / "snapshot.json").write_text(json.dumps(snapshot) + "\n")


def record_socket(out: Path) -> None:
    messages = [
        {"type": "step", "data": BUY},
        {"type": "reset", "data": ID | {"task_id": "task_medium", "steps": 2}},
        {"type": "step", "data": BUY},
        {"type": "step", "data": {"side": "buy", "quantty": 1}},
        {"type": "state"},
        {"type": "mcp", "data": rpc("tools/call", name="get_portfolio")},
        {"type": "step", "data": {"side": "hold"}},
    ]
    rows = []
    with serve() as url, connect(url.replace("http", "ws") + "/ws", proxy=None) as socket:
        for message in messages:
            socket.send(json.dumps(message))
            rows.append({"message": message, "reply": json.loads(socket.recv())})
    write_lines(out / "socket.jsonl", rows)


def record_mcp(out: Path) -> None:
    calls = [
        ("start_episode", ID | {"task_id": "task_easy", "steps": 2}),
        ("get_market", {}),
        ("trade", BUY),
        ("get_portfolio", {}),
        ("trade", {"target_weight": 0}),
    ]
    client = {"name": "recorder", "version": "1"}
    with serve() as url:
        mcp = Transcript(url)
        hello = rpc("initialize", protocolVersion="2025-06-18", capabilities={}, clientInfo=client)
        mcp.send("/mcp", hello, grows=True)
        mcp.send("/mcp", rpc("tools/list"), grows=True)
        for name, arguments in calls:
            mcp.send("/mcp", rpc("tools/call", name=name, arguments=arguments))
    write_lines(out / "mcp.jsonl", mcp.rows)


def play(line: str, folder: Path, env: dict[str, str], status: int = 0) -> str:
    binary, *arguments = line.split()
    return run(BIN_DIR / binary, *arguments, env=env, cwd=folder, status=status).stdout


def record_dataset(out: Path) -> None:
    """A made-up stock, with a split."""
    days = [day for n in range(98) if (day := date(2024, 1, 1) + timedelta(n)).weekday() < 5]
    prices = ["date,open,high,low,close,volume"]
    for n, day in enumerate(days):
        close = round((50 + 5 * math.sin(n / 4)) * (2 if day < date(2024, 2, 1) else 1), 2)
        prices.append(f"{day},{close - 0.5:.2f},{close + 1:.2f},{close - 1:.2f},{close},{900 + n}")
    tables = {
        "prices --stock-split 2024-02-01=2": "\n".join(prices),
        "news": "date,headline,source\n2024-03-01T21:30:00Z,Acme beats forecasts,invented",
        "forums": "date,post_text,subreddit,score\n2024-03-02,Acme will crash,invented,4",
    }
    with tempfile.TemporaryDirectory() as folder:
        for table, text in tables.items():
            (file := Path(folder) / "ACME.csv").write_text(text + "\n")
            play(f"stocker data import {table} {file} --ticker ACME --data dataset", out, {})


def record_commands(out: Path) -> None:
    (out / "parameters.toml").write_text("format_version = 1\n\n[momentum]\nlookback = 20\n")
    rules = "eval --policy mock momentum --split test --episodes 6 --steps 5 --baseline cash"
    rules += " --margin 0.5 --params parameters.toml"
    with chat_server(answer) as model:
        env = model.env
        (out / "inference.log").write_text(play(COMMANDS[0], out, env))
        rows = [{"command": line, "stdout": play(line, out, env)} for line in COMMANDS]
        play(f"stocker {COUNCIL_EVAL} --no-cache --max-calls 20 --out cut-short", out, env, 3)
        play(f"stocker {rules} --out finished", out, env)
    write_lines(out / "commands.jsonl", rows)
    evaluations = {"finished": rules, "cut-short": COUNCIL_EVAL}
    (out / "evaluations.json").write_text(json.dumps(evaluations, indent=2) + "\n")
    # Git ignores `.cache`.
    (out / ".cache/council").rename(out / "cache")
    (out / ".cache").rmdir()


def record_python(out: Path) -> None:
    from stocker.local import Env

    runs = {
        "train": "--preset cpu --sft-steps 1 --sft-batch 1 --grpo-steps 0 --test-decisions 2",
        "ppo": "--steps 8192 --round-steps 4096 --validation-episodes 20",
        "tune": "--task sim_easy --trials 4 --episodes 10",
    }
    # The rest is large, or is another library's to read.
    kept = {
        "train": ["manifest.json", "comparison.json"],
        "ppo": ["manifest.json", "policy.json"],
        "tune": ["manifest.json", "result.json", "parameters.toml", "study.db"],
    }
    env = os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"}
    for name, flags in runs.items():
        with tempfile.TemporaryDirectory() as folder:
            module = [sys.executable, "-m", f"stocker.{name}"]
            run(*module, *flags.split(), "--out", "run", env=env, cwd=Path(folder))
            (out / name).mkdir()
            for file in kept[name]:
                shutil.copy(Path(folder) / "run" / file, out / name)
    (out / "runs.json").write_text(json.dumps(runs, indent=2) + "\n")

    from stocker._native import features_of
    from stocker.ppo.policy import Policy

    seen = [Env().reset(task_id="sim_easy", seed=seed)["observation"] for seed in range(8)]
    weights = Policy.load(out / "ppo").weights([features_of(one) for one in seen])
    (out / "ppo/weights.json").write_text(json.dumps(weights.ravel().tolist()) + "\n")


if __name__ == "__main__":
    release = Path(sys.argv[1]).resolve()
    release.mkdir()
    for record in (record_http, record_socket, record_mcp, record_dataset, record_commands):
        record(release)
    record_python(release)
