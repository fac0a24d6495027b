"""The precision and the devices that training uses."""

from pathlib import Path

from captionist.compute.framework import HAS_GPU, Tensor, tf


def choose_precision(wanted: str) -> str:
    """Resolve `auto` to bfloat16 only where the hardware has it, since emulated bfloat16 is slower than float32."""
    if wanted != "auto":
        return wanted
    if HAS_GPU:
        details = [tf.config.experimental.get_device_details(gpu) for gpu in tf.config.list_physical_devices("GPU")]
        native = all(each.get("compute_capability", (0, 0)) >= (8, 0) for each in details)
    else:
        processor = Path("/proc/cpuinfo")
        native = processor.exists() and "avx512_bf16" in processor.read_text()
    return "bfloat16" if native else "float32"


def choose_strategy() -> Tensor:
    """Mirror the model if there are several GPUs, or several logical processors and no GPU."""
    devices = tf.config.list_logical_devices("GPU" if HAS_GPU else "CPU")
    return tf.distribute.MirroredStrategy(devices) if len(devices) > 1 else tf.distribute.get_strategy()
