"""Evodrome: evolve small neural networks that control agents."""
