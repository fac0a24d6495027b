"""Finds captions: NumPy over a step function, whichever runtime provides it."""
