"""Does the work that a batch's sequences have in common once.

The replies of a group all follow one prompt, and prompts begin alike. So the batch is laid out as a
tree of its tokens, in which each attends to its own branch. That changes no result, and leaves a
CPU a fraction of the work.
"""

from dataclasses import dataclass
from functools import wraps
from typing import Any

import torch
from transformers import DynamicCache, PreTrainedModel
from transformers.modeling_outputs import BaseModelOutputWithPast

# Others may keep more than keys and values between tokens, or take more than tokens.
KNOWN_MODELS = ("llama", "qwen2", "qwen3")
# Attention costs the square of a tree's size, which beyond this outweighs what is saved.
MOST_NODES = 4096
# An input that the layers hand back as their output.
STATES = "last_hidden_state"
NOT_SCORED = -100


@dataclass(frozen=True)
class Tree:
    tokens: torch.Tensor
    places: torch.Tensor
    nodes: torch.Tensor
    """For each token of the batch, its node. Padding has any."""
    sees: torch.Tensor
    """For each node, which nodes are itself or before it on its branch."""


def share_prompts(model: PreTrainedModel) -> None:
    """Each distinct beginning goes through the model's layers once."""
    if not _is_known(model):
        return
    decoder = model.get_decoder()
    plain = decoder.forward

    @wraps(plain)
    def forward(*args: Any, **inputs: Any) -> object:
        if STATES in inputs:
            return BaseModelOutputWithPast(last_hidden_state=inputs[STATES])
        ids, mask = inputs.get("input_ids"), inputs.get("attention_mask")
        cache = inputs.get("cache")
        is_fresh = cache is None or cache.get_seq_length() == 0
        if args or ids is None or not is_fresh or (mask is not None and mask.shape != ids.shape):
            return plain(*args, **inputs)
        tree = _tree_of(ids, mask, inputs.get("position_ids"))
        if tree is None:
            return plain(**inputs)
        own = None if cache is None else DynamicCache(config=model.config)
        hidden = torch.zeros_like(tree.sees, dtype=model.dtype).masked_fill(~tree.sees, -torch.inf)
        laid_out = {
            "input_ids": tree.tokens[None],
            "position_ids": tree.places[None],
            "attention_mask": hidden[None, None],
        }
        output = plain(**inputs | laid_out | {"cache": own, "use_cache": own is not None})
        output.last_hidden_state = output.last_hidden_state[0, tree.nodes]
        if cache is not None and own is not None:
            for number, layer in enumerate(own.layers):
                kept = (part[0][:, tree.nodes] for part in (layer.keys, layer.values))
                cache.update(*(part.transpose(0, 1) for part in kept), number)
            output.cache = cache
        return output

    decoder.forward = forward


def share_scores(model: PreTrainedModel) -> None:
    """Each distinct token of the replies is scored once, and no token of a prompt.

    It goes on top of `share_prompts`, and of the head that a trainer of TRL's has given the model.
    Without a GPU that head scores every token, which is most of a small model's work.
    """
    if not _is_known(model):
        return
    plain = model.forward

    @wraps(plain)
    def forward(*args: Any, **inputs: Any) -> object:
        special = (inputs.get(name) for name in ("shift_labels", "support_ids", "score_ids"))
        if args or not inputs.get("fused_lm_head") or any(one is not None for one in special):
            return plain(*args, **inputs)
        labels = inputs["labels"][:, 1:]
        scored = labels != NOT_SCORED
        if not scored.any():
            return plain(**inputs)
        read = {name: inputs.get(name) for name in ("input_ids", "attention_mask", "position_ids")}
        states = model.get_decoder()(**read, use_cache=False).last_hidden_state[:, :-1][scored]
        pairs = torch.column_stack([states.detach().double(), labels[scored]])
        distinct, owners = torch.unique(pairs, dim=0, return_inverse=True)
        firsts = owners.new_zeros(len(distinct))
        firsts.scatter_reduce_(0, owners, torch.arange(len(owners)), "amin", include_self=False)
        few = {STATES: states[firsts][None], "shift_labels": labels[scored][firsts][None]}
        output = plain(**few, fused_lm_head=True)
        for name, values in list(output.items()):
            if values.dim() == 2:
                output[name] = values.new_zeros(scored.shape).masked_scatter(
                    scored, values[0, owners]
                )
        count = inputs.get("num_items_in_batch")
        output.loss = -output.log_probs.sum() / (scored.sum() if count is None else count)
        return output

    model.forward = forward


def _is_known(model: PreTrainedModel) -> bool:
    layer_types = getattr(model.config, "layer_types", None) or ()
    return model.config.model_type in KNOWN_MODELS and "sliding_attention" not in layer_types


def _tree_of(
    ids: torch.Tensor, mask: torch.Tensor | None, places: torch.Tensor | None
) -> Tree | None:
    """None if it would save nothing."""
    if mask is None and places is not None and (places.diff() != 1).any():
        # Several sequences are packed in each row.
        return None
    mask = torch.ones_like(ids) if mask is None else mask
    places = torch.arange(ids.shape[1], device=ids.device) if places is None else places
    numbers: dict[tuple[int, int, int], int] = {}
    rows = []
    for row in torch.stack([ids, places.expand_as(ids), mask.to(ids.dtype)], dim=2).tolist():
        node, nodes = -1, []
        for token, place, is_real in row:
            if is_real:
                node = numbers.setdefault((node, token, place), len(numbers))
            nodes.append(max(node, 0))
        rows.append(nodes)
    if not 0 < len(numbers) < min(ids.numel(), MOST_NODES):
        return None
    sees = torch.eye(len(numbers), dtype=torch.bool, device=ids.device)
    for (parent, _, _), node in numbers.items():
        if parent >= 0:
            sees[node] |= sees[parent]
    _, tokens, places = ids.new_tensor(list(numbers)).T
    return Tree(tokens, places, ids.new_tensor(rows), sees)
