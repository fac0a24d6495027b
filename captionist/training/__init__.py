"""Trains a model: its data, the loop, the objectives, checkpoints, and export to a model folder."""
