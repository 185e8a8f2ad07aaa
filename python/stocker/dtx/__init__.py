"""Trains the auction's learned robot, `dtx`. See docs/auction.md."""
