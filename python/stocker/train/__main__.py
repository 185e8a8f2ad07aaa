"""python -m stocker.train"""

import argparse
import shutil
from dataclasses import asdict, fields, replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path

from stocker import __version__
from stocker._cli import UserError, note, run_main
from stocker._runs import MANIFEST, claim_folder, read_json, write_json
from stocker.train.examples import Decisions, prompts_folder
from stocker.train.mandates import MandateDays
from stocker.train.settings import (
    FORMAT_VERSION,
    PLAYED_BY_EVAL,
    PRESETS,
    PRESETS_OF_VERSION_1,
    SINCE_VERSION_2,
    Settings,
    flag,
)

COMPARISON = "comparison.json"
LIBRARIES = ("torch", "transformers", "trl", "peft")


def parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m stocker.train",
        description="Train a language model: a warm-up, GRPO, and a verdict on held-out episodes.",
        epilog="Run the same command again to resume.",
    )
    parser.add_argument("--out", type=Path, required=True, help="the folder for the run")
    parser.add_argument("--preset", choices=PRESETS, default="gemma", help="[default: gemma]")
    parser.add_argument(
        "--save-every", type=int, default=10, metavar="N", help="steps between checkpoints"
    )
    group = parser.add_argument_group("settings, with their values in the presets")
    for setting in fields(Settings):
        values = {name: getattr(preset, setting.name) for name, preset in PRESETS.items()}
        shown = ", ".join(f"{name}: {value!r}" for name, value in values.items())
        if len(set(values.values())) == 1:
            shown = repr(values["cpu"])
        help_text, kind = f"{setting.metadata['help']} [{shown}]", type(values["cpu"])
        if kind is bool:
            group.add_argument(
                flag(setting.name), action=argparse.BooleanOptionalAction, help=help_text
            )
        else:
            metavar = "TEXT" if kind is str else "N"
            group.add_argument(flag(setting.name), type=kind, metavar=metavar, help=help_text)
    return parser


def main() -> None:
    args = parser().parse_args()
    given = {setting.name: getattr(args, setting.name) for setting in fields(Settings)}
    given = {name: value for name, value in given.items() if value is not None}
    presets = PRESETS | (PRESETS_OF_VERSION_1 if is_of_version_1(args.out) else {})
    settings = replace(presets[args.preset], **given)
    if args.save_every < 1:
        raise UserError("--save-every must be 1 or more")
    train(settings, args.out, args.save_every)


def is_of_version_1(out: Path) -> bool:
    manifest = out / MANIFEST
    return manifest.is_file() and read_json(manifest, FORMAT_VERSION)["format_version"] == 1


def train(settings: Settings, out: Path, save_every: int) -> None:
    # These take many seconds to import, which --help and a wrong flag should not wait for.
    import torch
    from accelerate import PartialState

    if not settings.cpu and not torch.cuda.is_available():
        raise UserError("there is no GPU here; use --preset cpu")
    if settings.vllm and not find_spec("vllm"):
        raise UserError("--vllm needs vLLM; install openenv-stocker[vllm]")
    processes = PartialState(cpu=settings.cpu)
    kind = MandateDays if settings.trains_on_mandates() else Decisions
    decisions = kind(settings, processes.num_processes)

    from stocker.train import model, stages

    # A wrong model is refused before the folder is claimed for it.
    model.load_tokenizer(settings)
    with processes.main_process_first():
        claim(decisions, out, processes.num_processes)
    if settings.sft_steps and not (out / "sft").is_dir():
        stages.warm_up(decisions, out, save_every)
    if settings.grpo_steps and not (out / "grpo").is_dir():
        stages.reinforce(decisions, out, save_every)
    if not processes.is_main_process:
        return
    shutil.rmtree(out / "checkpoints", ignore_errors=True)
    judge(decisions, out)
    note(f"The adapter is {out / settings.last_stage()}.")
    if (out / "prompts").is_dir():
        note(f"It was trained on its own prompts, so play it with --prompts {out / 'prompts'}.")


def judge(decisions: Decisions | MandateDays, out: Path) -> None:
    from stocker.train import compare, episodes
    from stocker.train.replies import loader

    settings, results = decisions.settings, out / COMPARISON
    model = loader(settings, out)
    if isinstance(decisions, Decisions):
        if not results.exists():
            write_json(results, compare.compare(decisions, out, model))
        print(compare.describe(read_json(results, compare.FORMAT_VERSION)), end="\n\n", flush=True)
    if settings.test_episodes and settings.votes_of:
        note(f"No whole episode was played: {PLAYED_BY_EVAL}.")
    elif settings.test_episodes:
        note(f"playing {settings.test_episodes} held-out episodes")
        stages = episodes.stages_to_play(settings)
        print(episodes.play(settings, out, {stage: model(stage) for stage in stages}))


def claim(decisions: Decisions | MandateDays, out: Path, devices: int) -> None:
    run = asdict(decisions.settings) | {
        # A manifest that lacks it is of a run without one.
        "reasoning_effort": decisions.settings.reasoning_effort or None,
        "devices": devices,
        "data_sha256": decisions.dataset.sha256(),
        "prompt_sha256": decisions.prompt_sha256(),
    }
    if is_of_version_1(out):
        run = {
            name: value
            for name, value in run.items()
            if (name, value) not in SINCE_VERSION_2.items()
        }
    versions = {"stocker": __version__} | {name: version(name) for name in LIBRARIES}
    left_out = decisions.left_out()
    manifest = claim_folder(out, FORMAT_VERSION, run, versions=versions, left_out=list(left_out))
    # The cache may have been filled again since an unfinished run began, which then uses both.
    recorded = manifest.get("left_out", [])
    added = [name for name in left_out if name not in recorded]
    if added and not (out / COMPARISON).exists():
        write_json(out / MANIFEST, manifest | {"left_out": recorded + added})
    for meaning in left_out.values():
        note(f"When the cached votes were made: {meaning}.")
    if folder := prompts_folder(decisions.settings):
        (out / "prompts").mkdir(exist_ok=True)
        for prompt in folder.glob("*.md"):
            (out / "prompts" / prompt.name).write_bytes(prompt.read_bytes())


if __name__ == "__main__":
    run_main(main, "train")
