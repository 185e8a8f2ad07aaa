"""How far each specialist moves a moderator."""

from collections.abc import Sequence

from stocker import _native
from stocker._runs import Json
from stocker._table import points, table
from stocker.train.examples import Decisions, weight_after
from stocker.train.replies import Replies

# Each is put to the model fourteen times.
MOST_DECISIONS = 200


def influence(decisions: Decisions, replies: Replies) -> Json:
    """For each specialist, the weight held with its most bullish vote less that with its most
    bearish, on held-out decisions in which the other votes stay as they were."""
    examples = [decisions.examples[number] for number in decisions.held_out[:MOST_DECISIONS]]
    moves = {}
    for seat, votes in enumerate(zip(*(example["votes"] for example in examples), strict=True)):
        bearish, *_, bullish = sorted(votes, key=lambda vote: vote["signal"] * vote["confidence"])
        low, high = (
            _weights(decisions, replies, examples, seat, vote) for vote in (bearish, bullish)
        )
        moves[bullish["name"]] = _native.interval([b - a for a, b in zip(low, high, strict=True)])
    return {"decisions": len(examples), "specialists": moves}


def _weights(
    decisions: Decisions, replies: Replies, examples: Sequence[Json], seat: int, vote: Json
) -> list[float]:
    chats = []
    for example in examples:
        votes = [*example["votes"][:seat], vote, *example["votes"][seat + 1 :]]
        chats.append(decisions.moderator.question(example["observation"], votes)["messages"])
    weights = []
    for example, reply in zip(
        examples, replies.to_each(chats, decisions.max_tokens()), strict=True
    ):
        try:
            order = _native.read_order(reply, example["observation"])
        except ValueError:
            order = {"side": "hold", "quantity": 0}
        weights.append(weight_after(order, example["observation"]))
    return weights


def describe(found: Json) -> str:
    title = (
        "How much more of the account is in the stock after a specialist's most bullish vote than "
        f"after its most bearish, in points, on {found['decisions']} of those decisions."
    )
    rows = [[name, points(move)] for name, move in found["specialists"].items()]
    return f"{title}\n{table(rows)}"
