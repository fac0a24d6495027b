"""An encoder that costs next to nothing, for timing the rest of the pipeline and for tests."""

from pathlib import Path

from captionist.compute.framework import keras


def tiny_encoder(folder: Path) -> str:
    """The name of a tiny ResNet with random weights, saved in `folder` as a KerasHub preset."""
    import keras_hub

    keras.utils.set_random_seed(0)
    keras_hub.models.ResNetBackbone([64], [3], [64, 32], [1, 1], [1, 2], "basic_block").save_to_preset(str(folder))
    keras_hub.layers.ResNetImageConverter(image_size=(32, 32), scale=1 / 255).save_to_preset(str(folder))
    return f"keras-hub:{folder}"
