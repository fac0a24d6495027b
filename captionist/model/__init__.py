"""The saved model: writing its folder, and captioning with it on LiteRT."""
