"""The decoders, in Keras: shared layers, and the architectures that are built from them."""
