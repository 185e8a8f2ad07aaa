from pathlib import Path

import pytest

from stocker.train.settings import PRESETS

REAL_MODEL = PRESETS["cpu"].model


@pytest.fixture(scope="session")
def tiny(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The real tokenizer, on a few random weights."""
    import torch
    from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

    folder = tmp_path_factory.mktemp("tiny")
    torch.manual_seed(0)
    shape = {"num_hidden_layers": 1, "hidden_size": 18, "intermediate_size": 16, "head_dim": 2}
    AutoModelForCausalLM.from_config(
        AutoConfig.from_pretrained(REAL_MODEL, **shape)
    ).save_pretrained(folder)
    AutoTokenizer.from_pretrained(REAL_MODEL).save_pretrained(folder)
    return folder
