"""Reads caption files, in whatever format, and ties each caption to its image."""
