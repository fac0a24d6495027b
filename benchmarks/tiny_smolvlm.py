"""A checkpoint that is shaped like SmolVLM's but tiny, with seeded random weights."""

import math
from pathlib import Path

import numpy as np
from safetensors.numpy import save_file

from captionist.storage.files import write_json

WIDTH, MLP_WIDTH, LAYERS, VOCABULARY, IMAGE_SIZE = 128, 192, 3, 320, 128
HEADS, KEY_VALUE_HEADS, HEAD_WIDTH = 4, 2, 32
FIRST_SPECIALS = ["<|endoftext|>", "<|im_start|>", "<|im_end|>", "<repo_name>"]
LAST_SPECIALS = ["<global-img>", "<fake_token_around_image>", "<image>", "<end_of_utterance>"]
BYTES = [*map(chr, [*range(33, 127), *range(161, 173), *range(174, 324)])]  # How byte-level tokenizers spell bytes.
WORDS = "A red green blue patch on a wall is shown here In".split()  # Each of these is one token.


def tiny_smolvlm(folder: Path) -> Path:
    ids = _write_tokenizer(folder / "tokenizer.json")
    text = {
        "model_type": "llama", "hidden_size": WIDTH, "intermediate_size": MLP_WIDTH, "num_hidden_layers": LAYERS,
        "num_attention_heads": HEADS, "num_key_value_heads": KEY_VALUE_HEADS, "head_dim": HEAD_WIDTH,
        "rms_norm_eps": 1e-5, "rope_theta": 100_000, "vocab_size": VOCABULARY, "pad_token_id": 0,
    }  # fmt: skip
    vision = {
        "hidden_size": WIDTH, "intermediate_size": MLP_WIDTH, "num_hidden_layers": 2, "patch_size": 16,
        "num_attention_heads": WIDTH // 64, "image_size": IMAGE_SIZE,
    }  # fmt: skip
    config = {"model_type": "idefics3", "scale_factor": 4, "image_token_id": ids["<image>"], "pad_token_id": 0}
    write_json(folder / "config.json", {**config, "text_config": text, "vision_config": vision})

    random, tensors = np.random.default_rng(0), {}
    for name, shape in _shapes().items():
        noise = random.standard_normal(shape, np.float32)
        if len(shape) > 1:
            tensors[name] = noise if "embed_tokens" in name else noise / np.float32(math.prod(shape[1:]) ** 0.5)
        else:
            tensors[name] = noise / 10 + name.endswith("weight")
    tensors["lm_head.weight"] *= 3  # A frozen output layer must be able to be sure of a token.
    save_file(tensors, folder / "model.safetensors")
    return folder


def tiny_text_tower(folder: Path, seed: int = 0) -> Path:
    """A checkpoint that is shaped like SigLIP's text tower, whose blocks are like those of the image tower."""
    _write_tokenizer(folder / "tokenizer.json")
    shapes = {name.partition("vision_model.")[2]: shape for name, shape in _shapes().items() if "vision_model" in name}
    shapes |= {"embeddings.token_embedding.weight": (VOCABULARY, WIDTH), "head.weight": (WIDTH, WIDTH)}
    shapes |= dict.fromkeys(("final_layer_norm.weight", "final_layer_norm.bias", "head.bias"), (WIDTH,))
    random = np.random.default_rng(seed)
    tensors = {f"text_model.{name}": random.standard_normal(shape, np.float32) for name, shape in shapes.items()}
    save_file(tensors, folder / "model.safetensors")
    return folder


def _shapes() -> dict[str, tuple[int, ...]]:
    tower, language, shared = "model.vision_model", "model.text_model", KEY_VALUE_HEADS * HEAD_WIDTH
    biased: dict[str, tuple[int, ...]] = {
        f"{tower}.embeddings.patch_embedding": (WIDTH, 3, 16, 16),
        f"{tower}.post_layernorm": (WIDTH,),
    }
    plain: dict[str, tuple[int, ...]] = {
        f"{tower}.embeddings.position_embedding": ((IMAGE_SIZE // 16) ** 2, WIDTH),
        "model.connector.modality_projection.proj": (WIDTH, 16 * WIDTH),
        f"{language}.embed_tokens": (VOCABULARY, WIDTH),
        f"{language}.norm": (WIDTH,),
        "lm_head": (VOCABULARY, WIDTH),
    }
    for name in (f"{tower}.encoder.layers.{layer}" for layer in range(2)):
        biased |= {f"{name}.self_attn.{part}_proj": (WIDTH, WIDTH) for part in ("q", "k", "v", "out")}
        biased |= {f"{name}.layer_norm{number}": (WIDTH,) for number in (1, 2)}
        biased |= {f"{name}.mlp.fc1": (MLP_WIDTH, WIDTH), f"{name}.mlp.fc2": (WIDTH, MLP_WIDTH)}
    for name in (f"{language}.layers.{layer}" for layer in range(LAYERS)):
        plain |= {f"{name}.self_attn.{part}_proj": (shared if part in "kv" else WIDTH, WIDTH) for part in "qkvo"}
        plain |= {f"{name}.{part}_layernorm": (WIDTH,) for part in ("input", "post_attention")}
        plain |= {f"{name}.mlp.{part}_proj": (MLP_WIDTH, WIDTH) for part in ("gate", "up")}
        plain[f"{name}.mlp.down_proj"] = (WIDTH, MLP_WIDTH)
    weights = {f"{name}.weight": shape for name, shape in (biased | plain).items()}
    return weights | {f"{name}.bias": shape[:1] for name, shape in biased.items()}


def _write_tokenizer(path: Path) -> dict[str, int]:
    """Bytes, and merges that build up `WORDS` letter by letter. `Ġ` stands for the space before a word."""
    merges = list(dict.fromkeys((f"Ġ{word[:end]}", word[end]) for word in WORDS for end in range(len(word))))
    tokens = [*FIRST_SPECIALS, *BYTES, *map("".join, merges), *LAST_SPECIALS]
    ids = {token: index for index, token in enumerate(tokens)}
    flags = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False, "special": True}
    byte_level = {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": True}
    write_json(
        path,
        {
            "version": "1.0",
            "added_tokens": [{"id": ids[name], "content": name, **flags} for name in FIRST_SPECIALS + LAST_SPECIALS],
            "pre_tokenizer": byte_level,
            "decoder": byte_level,
            "model": {"type": "BPE", "vocab": ids, "merges": merges},
        },
    )
    return ids
