"""The training loop, and what judges its results."""
