"""Batches, the one training loop, its two objectives, and checkpoints."""
