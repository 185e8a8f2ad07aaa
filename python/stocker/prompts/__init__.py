"""Searches for better prompts, without touching any weights. See docs/prompt-search.md."""
