"""Where work runs: threads, a Dask cluster, LiteRT and TensorFlow."""
