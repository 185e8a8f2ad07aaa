"""The Rust environment in this process, with no server and no dependency."""

from stocker._native import (
    Dataset,
    Env,
    action_toward,
    auction_features_of,
    features_of,
    portfolio_features_of,
    quote_toward,
    read_order,
)

__all__ = [
    "Dataset",
    "Env",
    "action_toward",
    "auction_features_of",
    "features_of",
    "portfolio_features_of",
    "quote_toward",
    "read_order",
]
