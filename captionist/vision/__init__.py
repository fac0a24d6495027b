"""From pixels to features: the image encoders, and their conversion to LiteRT."""
