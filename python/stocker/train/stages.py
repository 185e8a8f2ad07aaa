"""The warm-up and GRPO. Each resumes from its last checkpoint, and leaves an adapter."""

import math
import shutil
from pathlib import Path
from typing import Protocol

from datasets import Dataset
from transformers import PrinterCallback, Trainer
from trl import GRPOConfig, GRPOTrainer, SFTConfig, SFTTrainer

from stocker._runs import Json
from stocker.train.model import keep_in_float32, load_base, load_tokenizer, with_adapter
from stocker.train.rewards import Reward
from stocker.train.settings import Settings
from stocker.train.sharing import share_scores
from stocker.train.watch import Curves, StopWhenFlat

# In tokens, for vLLM.
LONGEST_PROMPT = 4096


class Lessons(Protocol):
    """What a run trains on."""

    settings: Settings

    def sft_rows(self) -> list[Json]: ...
    def grpo_rows(self) -> list[Json]: ...
    def max_tokens(self) -> int: ...
    def rewards(self) -> list[tuple[Reward, float]]:
        """Each with its weight. One is named `format`."""


def warm_up(decisions: Lessons, out: Path, save_every: int) -> None:
    settings = decisions.settings
    config = SFTConfig(
        **_shared(settings, out / "checkpoints/sft", save_every, settings.sft_batch),
        max_steps=settings.sft_steps,
        learning_rate=settings.sft_learning_rate,
        max_length=None,
    )
    trainer = SFTTrainer(
        with_adapter(load_base(settings), settings, None),
        args=config,
        train_dataset=Dataset.from_list(decisions.sft_rows()),
        processing_class=load_tokenizer(settings),
        callbacks=[Curves(out / "sft.csv", ["loss"])],
    )
    _train(trainer, out / "sft")


def reinforce(decisions: Lessons, out: Path, save_every: int) -> None:
    settings = decisions.settings
    sequences = settings.grpo_prompts * settings.generations
    rewards, weights = zip(*decisions.rewards(), strict=True)
    curves = Curves.of_grpo(out / "grpo.csv", [reward.__name__ for reward in rewards])
    config = GRPOConfig(
        **_shared(settings, out / "checkpoints/grpo", save_every, sequences),
        max_steps=settings.grpo_steps,
        learning_rate=settings.grpo_learning_rate,
        num_generations=settings.generations,
        max_completion_length=decisions.max_tokens(),
        reward_weights=list(weights),
        # Dividing by a group's deviation would teach how often an order wins, and not how much.
        scale_rewards="none",
        # Without it, a small model settles on one answer before it has learnt to read the votes.
        beta=settings.kl_weight,
        # The rows are in the curriculum's order.
        shuffle_dataset=False,
        use_vllm=settings.vllm,
        vllm_mode="colocate",
        # It gives its memory back while the model learns, and keeps none for a context never used.
        vllm_enable_sleep_mode=settings.vllm,
        vllm_max_model_length=LONGEST_PROMPT + decisions.max_tokens(),
    )
    start = out / "sft" if settings.sft_steps else None
    trainer = GRPOTrainer(
        with_adapter(load_base(settings), settings, start),
        reward_funcs=list(rewards),
        args=config,
        train_dataset=Dataset.from_list(decisions.grpo_rows()),
        processing_class=load_tokenizer(settings),
        callbacks=[curves, StopWhenFlat(settings.patience)],
    )
    _train(trainer, out / "grpo")


def _shared(settings: Settings, checkpoints: Path, save_every: int, sequences: int) -> Json:
    at_once = math.gcd(sequences, settings.micro_batch)
    if sequences <= settings.micro_batch:
        at_once = sequences
    return {
        "output_dir": str(checkpoints),
        "per_device_train_batch_size": at_once,
        "gradient_accumulation_steps": sequences // at_once,
        "warmup_steps": 0.05,
        "use_cpu": settings.cpu,
        "bf16": settings.bf16,
        "activation_checkpointing": not settings.cpu,
        "ddp_find_unused_parameters": False,
        "seed": settings.seed,
        "logging_steps": 1,
        "save_steps": save_every,
        # A kill may cut the newest checkpoint short, so the one before it is kept.
        "save_total_limit": 2,
        "disable_tqdm": True,
        "report_to": "none",
    }


def _train(trainer: Trainer, adapter: Path) -> None:
    checkpoints = Path(trainer.args.output_dir)
    keep_in_float32(trainer.model)
    if trainer.args.use_cpu:
        share_scores(trainer.model.get_base_model())
    trainer.remove_callback(PrinterCallback)
    trainer.train(resume_from_checkpoint=_last_whole(checkpoints))
    if trainer.is_world_process_zero():
        # The adapter's folder marks the stage as done, so it appears whole.
        model = trainer.accelerator.unwrap_model(trainer.model)
        model.save_pretrained(checkpoints / "final", selected_adapters=["default"])
        (checkpoints / "final/README.md").unlink(missing_ok=True)
        (checkpoints / "final").rename(adapter)
        shutil.rmtree(checkpoints)
    trainer.accelerator.wait_for_everyone()


def _last_whole(checkpoints: Path) -> str | None:
    # The trainer's state is the last file of a checkpoint to be written.
    states = checkpoints.glob("checkpoint-*/trainer_state.json")
    whole = [state.parent for state in states if state.read_text().rstrip().endswith("}")]
    last = max(whole, key=lambda folder: int(folder.name.split("-")[1]), default=None)
    return str(last) if last else None
