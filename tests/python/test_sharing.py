"""The work that a batch has in common is done once, and no result changes."""

from pathlib import Path

import torch
from transformers import AutoModelForCausalLM
from trl.trainer.utils import add_fused_lm_head

from stocker.train.sharing import share_prompts, share_scores


def batch() -> tuple[torch.Tensor, torch.Tensor]:
    """Three prompts, of which two begin alike and one is padded, and two replies."""
    torch.manual_seed(0)
    prompts = torch.randint(9, 999, (3, 7))
    prompts[2, :4] = prompts[0, :4]
    replies = torch.randint(9, 999, (2, 3))
    ids = torch.hstack([prompts[[0, 1, 1, 0, 2, 0]], replies[[0, 0, 1, 1, 0, 0]]])
    mask = torch.ones_like(ids)
    mask[[1, 2], :2] = 0
    return ids, mask


def load(tiny: Path) -> torch.nn.Module:
    torch.manual_seed(0)
    model = AutoModelForCausalLM.from_pretrained(tiny)
    # With one layer, a token's state would depend on no other's.
    model.config.num_hidden_layers = 2
    return AutoModelForCausalLM.from_config(model.config, dtype=torch.float64)


def test_sharing_prompts_changes_no_logit_gradient_or_reply(tiny: Path) -> None:
    (ids, mask), results, tokens_read = batch(), [], []
    for shares in (False, True):
        model, sizes = load(tiny), []
        if shares:
            share_prompts(model)
        model.get_input_embeddings().register_forward_pre_hook(
            lambda _, inputs, sizes=sizes: sizes.append(inputs[0].numel())
        )
        logits = model(input_ids=ids, attention_mask=mask).logits[:, 2:]
        logits.square().mean().backward()
        said = model.generate(
            input_ids=ids[:, :7],
            attention_mask=mask[:, :7],
            max_new_tokens=3,
            output_logits=True,
            return_dict_in_generate=True,
        )
        tokens_read.append(sizes[:2])
        results.append([logits, said.logits, [weights.grad for weights in model.parameters()]])
    torch.testing.assert_close(*results, rtol=1e-4, atol=1e-7)
    assert tokens_read == [[6 * 10, 6 * 7], [7 + 5 + 3 + 5 * 3, 7 + 5 + 3]]


def test_sharing_scores_changes_nothing_that_trls_head_gives(tiny: Path) -> None:
    (ids, mask), results = batch(), []
    labels = ids.clone()
    labels[:, :7] = labels[4, 9] = -100
    for shares in (False, True):
        model = load(tiny).float()
        add_fused_lm_head(model, temperature=0.7, outputs=("log_probs", "entropy", "is_top1"))
        if shares:
            share_prompts(model)
            share_scores(model)
        output = model(input_ids=ids, attention_mask=mask, labels=labels, fused_lm_head=True)
        (output.loss + (output.log_probs.T * torch.arange(6)).sum()).backward()
        results.append([dict(output), [weights.grad for weights in model.parameters()]])
    torch.testing.assert_close(*results, rtol=1e-3, atol=1e-4)
