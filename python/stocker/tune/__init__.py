"""Searches rules' parameters or a council's settings with Optuna. See docs/classic-rl.md."""
