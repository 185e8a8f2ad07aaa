"""python -m stocker.shards: `stocker eval` in shards, on Ray or on this machine's cores."""

import argparse
import os
import subprocess
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from stocker._cli import UserError, run_main
from stocker._cluster import workers
from stocker._command import eval_command, evaluate

# A merge needs no more of a shard than these.
KEPT = ("manifest.json", "journal.jsonl")


def play_shard(arguments: Sequence[str], parameters: bytes | None, shard: str) -> list[bytes]:
    """Files travel by value, so that the workers need no folder in common."""
    with TemporaryDirectory() as folder:
        file, out = Path(folder, "parameters.toml"), Path(folder, "out")
        if parameters is not None:
            file.write_bytes(parameters)
            arguments = [*arguments, "--params", str(file)]
        evaluate([*arguments, "--shard", shard], out)
        return [(out / name).read_bytes() for name in KEPT]


def _variable(name: str) -> str | None:
    """As `stocker` reads it: in any case, upper case first, and blank means unset."""
    spellings = sorted(spelt for spelt in os.environ if spelt.upper() == name)
    return next((os.environ[spelt] for spelt in spellings if os.environ[spelt].strip()), None)


def main() -> None:
    parser = argparse.ArgumentParser(
        "python -m stocker.shards",
        description="Run stocker eval in shards, and merge them. Other flags go to stocker eval.",
        allow_abbrev=False,
    )
    parser.add_argument("--shards", type=int, required=True, metavar="N")
    parser.add_argument("--ray", metavar="ADDRESS", help="run them as tasks of this Ray cluster")
    parser.add_argument("--out", type=Path, required=True, help="the folder for the results")
    parser.add_argument("--params", type=Path, help="a TOML file, which is sent to the workers")
    parser.add_argument("--data", type=Path, help="a dataset folder, which every worker must have")
    parser.add_argument(
        "--fee-rate",
        default=_variable("STOCKER_TRANSACTION_COST_RATE"),
        help=argparse.SUPPRESS,
    )
    parser.set_defaults(data=_variable("STOCKER_DATA"))
    args, arguments = parser.parse_known_args()
    if args.fee_rate:
        arguments.append(f"--fee-rate={args.fee_rate}")
    if args.shards < 1:
        raise UserError("--shards must be 1 or more")
    if args.out.exists() and any(args.out.iterdir()):
        raise UserError(f"{args.out} is not empty; choose another --out")
    data = ["--data", str(args.data.resolve())] if args.data else []
    play = partial(play_shard, [*arguments, *data], args.params and args.params.read_bytes())
    with workers(args.ray) as spread:
        shards = spread(play, [f"{index + 1}/{args.shards}" for index in range(args.shards)])
    with TemporaryDirectory() as folder:
        parts = [Path(folder, str(index)) for index in range(args.shards)]
        for part, files in zip(parts, shards, strict=True):
            part.mkdir()
            for name, content in zip(KEPT, files, strict=True):
                (part / name).write_bytes(content)
        merge = eval_command([*data, "--merge", *map(str, parts)], args.out)
        sys.exit(subprocess.run(merge, check=False).returncode)


if __name__ == "__main__":
    run_main(main, "ray")
