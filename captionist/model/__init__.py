"""The saved model, and captioning with it on LiteRT. Nothing here imports TensorFlow."""
