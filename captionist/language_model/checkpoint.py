"""Reads the language model's half of a SmolVLM checkpoint: its configuration, its tokenizer and its weights."""

from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from safetensors import safe_open

from captionist.errors import CaptionistError
from captionist.model.attention_layout import LanguageModelConfig
from captionist.storage.files import read_json
from captionist.text.subwords import SubwordTokenizer
from captionist.text.tokenizer import END
from captionist.vision.encoders import EncoderRecord
from captionist.vision.weights import loading, locate_weights, weights_file

# Of a dozen prompts, this one gave the untuned model's best whole sentences on Flickr8k's validation images.
INSTRUCTION, ANSWER = "Provide a one-sentence caption for the provided image.", "\nAssistant: Caption:"
# These words open talk about the image, such as "In this image we can see".
PREAMBLES = ("In", "This", "The", "There", "Here", "We", "I", "It", "Image", "Picture")
AROUND_IMAGE, END_OF_TURN = "<fake_token_around_image>", "<end_of_utterance>"


def read_tokenizer(record: EncoderRecord) -> SubwordTokenizer:
    with loading(record):
        return SubwordTokenizer(read_json(_folder(record) / "tokenizer.json"))


def _folder(record: EncoderRecord) -> Path:
    if not (folder := locate_weights(record)).is_dir():
        raise CaptionistError(f"encoder.weights is {folder}, but a pretrained model needs its whole folder.")
    return folder


class BlockWeights(NamedTuple):
    """Matrices are (outputs, inputs)."""

    attention_norm: Any
    query_key_value: Any
    attention_output: Any
    mlp_norm: Any
    gate_and_up: Any
    down: Any


class LanguageCheckpoint:
    def __init__(self, record: EncoderRecord) -> None:
        self._tokenizer, self._path = read_tokenizer(record), weights_file(record, "*.safetensors")
        with loading(record):
            self.config = _config(read_json(self._path.with_name("config.json"))["text_config"], self._tokenizer)

    def embeddings(self) -> np.ndarray:
        return self._tensor("model.text_model.embed_tokens").astype(np.float16)

    def block(self, layer: int) -> BlockWeights:
        def joined(*names: str) -> np.ndarray:
            tensors = [self._tensor(f"model.text_model.layers.{layer}.{name}") for name in names]
            return np.concatenate(tensors).astype(np.float32)

        return BlockWeights(
            attention_norm=joined("input_layernorm"),
            query_key_value=joined("self_attn.q_proj", "self_attn.k_proj", "self_attn.v_proj"),
            attention_output=joined("self_attn.o_proj"),
            mlp_norm=joined("post_attention_layernorm"),
            gate_and_up=joined("mlp.gate_proj", "mlp.up_proj"),
            down=joined("mlp.down_proj"),
        )

    def head(self) -> tuple[np.ndarray, np.ndarray]:
        """The last norm's scale, and the output layer, in which our end token stands for the end of a turn."""
        table = self._tensor("lm_head").astype(np.float32)
        table[END] = table[self._tokenizer.special_ids[END_OF_TURN]]
        return self._tensor("model.text_model.norm").astype(np.float32), table

    def _tensor(self, name: str) -> np.ndarray:
        with safe_open(self._path, "np") as file:  # The pages of a file that stayed open would count as our memory.
            return np.asarray(file.get_tensor(f"{name}.weight"))


def _config(stored: dict[str, Any], tokenizer: SubwordTokenizer) -> LanguageModelConfig:
    special, text = tokenizer.special_ids, tokenizer.ids_of
    rest = [special[AROUND_IMAGE], *text(INSTRUCTION), special[END_OF_TURN], *text(ANSWER)]
    return LanguageModelConfig(
        layers=stored["num_hidden_layers"],
        width=stored["hidden_size"],
        mlp_width=stored["intermediate_size"],
        heads=stored["num_attention_heads"],
        key_value_heads=stored["num_key_value_heads"],
        head_width=stored["head_dim"],
        rotary_base=stored["rope_theta"],
        epsilon=stored["rms_norm_eps"],
        before_image=[special["<|im_start|>"], *text("User:"), special[AROUND_IMAGE], special["<global-img>"]],
        after_image=rest[:-1],
        last_of_prompt=rest[-1],
        banned=[index for index in range(stored["vocab_size"]) if index != END and not _is_plain(tokenizer, index)],
        preambles=[ids[0] for word in PREAMBLES if len(ids := text(f" {word}")) == 1],
        full_stops=[
            index for index, piece in enumerate(tokenizer.texts) if piece.rstrip('")').endswith((".", "!", "?"))
        ],
    )


def _is_plain(tokenizer: SubwordTokenizer, index: int) -> bool:
    """Whether a token is text that stays on one line."""
    return index < tokenizer.size and bool(tokenizer.texts[index]) and tokenizer.texts[index].isprintable()
