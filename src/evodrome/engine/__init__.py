"""Evaluators: genomes and episodes in; fitness, steps and metrics out."""
