"""One reader for each file format. `readers.registry` lists them."""
