"""Experiments: what to train, as data, and how that data becomes objects."""
