"""Files that are written whole or not at all: JSON, HDF5, and the stores of pixels and features."""
