"""Finds image files and loads them."""
