"""From a folder as it was downloaded to checked images, captions and splits."""
