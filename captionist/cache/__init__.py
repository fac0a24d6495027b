"""Work that is kept for reuse: its keys, its folders, and downloads."""
