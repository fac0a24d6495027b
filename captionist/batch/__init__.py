"""Captions many images: what to read, what to write, and how to resume."""
