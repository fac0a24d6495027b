"""Beam search, sampling and MBR decoding, in NumPy over any model that can be stepped."""
