"""Scores as coco-caption computes them, with their uncertainty."""
