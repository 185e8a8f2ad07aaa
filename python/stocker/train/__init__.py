"""Trains a language model: a warm-up, GRPO, and a held-out verdict. See docs/training.md.

Nothing here plays, renders, parses or scores. `stocker._native` does all of that.
"""
