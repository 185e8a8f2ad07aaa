"""The base model with its adapter, and greedy replies from it."""

import gc
from collections.abc import Sequence
from pathlib import Path

import torch
from accelerate import PartialState
from peft import LoraConfig, PeftModel, get_peft_model
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    BitsAndBytesConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
    set_seed,
)

from stocker._cli import UserError
from stocker._runs import Json
from stocker.train.settings import Settings
from stocker.train.sharing import share_prompts


def load_tokenizer(settings: Settings) -> PreTrainedTokenizerBase:
    tokenizer = AutoTokenizer.from_pretrained(settings.model)
    if not tokenizer.chat_template:
        raise UserError(f"{settings.model} has no chat template; name an instruction-tuned model")
    return tokenizer


def load_base(settings: Settings) -> PreTrainedModel:
    # A trainer refers to itself, so the last stage's model is held until a collection.
    gc.collect()
    dtype = torch.bfloat16 if settings.bf16 else torch.float32
    four_bit = BitsAndBytesConfig(
        load_in_4bit=True,
        bnb_4bit_quant_type="nf4",
        bnb_4bit_use_double_quant=True,
        bnb_4bit_compute_dtype=dtype,
    )
    model = AutoModelForCausalLM.from_pretrained(
        settings.model,
        dtype=dtype,
        quantization_config=four_bit if settings.four_bit else None,
        # Each process holds a whole copy on its own device.
        device_map={"": "cpu" if settings.cpu else PartialState().local_process_index},
    )
    if settings.cpu:
        share_prompts(model)
        # On some CPUs bitsandbytes repacks 4-bit layers for inference, and fails on many shapes.
        for layer in model.modules():
            if hasattr(layer, "support_avx512bf16_for_cpu"):
                layer.support_avx512bf16_for_cpu = False
    return model


def with_adapter(base: PreTrainedModel, settings: Settings, saved: Path | None) -> PeftModel:
    """Ready to train: the adapter in `saved`, or a new one."""
    if saved:
        return PeftModel.from_pretrained(base, saved, is_trainable=True)
    set_seed(settings.seed)
    lora = LoraConfig(
        r=settings.rank,
        lora_alpha=2 * settings.rank,
        target_modules=settings.target_modules,
        task_type="CAUSAL_LM",
    )
    try:
        return get_peft_model(base, lora)
    except ValueError as error:
        raise UserError(f"--target-modules does not suit {settings.model}: {error}") from error


def keep_in_float32(model: torch.nn.Module) -> None:
    """TRL casts a quantised model's adapter to bfloat16, in which most updates round away."""
    for name, weights in model.named_parameters():
        if "lora_" in name:
            weights.data = weights.data.float()


def greedy_replies(
    model: PreTrainedModel | PeftModel,
    tokenizer: PreTrainedTokenizerBase,
    chats: Sequence[list[Json]],
    max_tokens: int,
    batch: int,
) -> list[str]:
    """No schema holds the model to the format here, as a server's would."""
    model.eval()
    tokenizer.padding_side = "left"
    replies: list[str] = []
    for start in range(0, len(chats), batch):
        prompts = tokenizer.apply_chat_template(
            list(chats[start : start + batch]),
            add_generation_prompt=True,
            padding=True,
            return_tensors="pt",
        ).to(model.device)
        with torch.inference_mode():
            tokens = model.generate(**prompts, max_new_tokens=max_tokens, do_sample=False)
        written = tokens[:, prompts["input_ids"].shape[1] :]
        replies += tokenizer.batch_decode(written, skip_special_tokens=True)
    return replies
