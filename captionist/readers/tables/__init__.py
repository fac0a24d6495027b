"""Reads a table, from whatever format, as captions: its header, its columns and its rows."""
