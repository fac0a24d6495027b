"""Usage: smolvlm_outputs.py MODEL_FOLDER INPUTS.npz OUTPUTS.npz. What transformers computes, in float32.

The inputs are `pixels`, the `prompt`'s text and a `caption`. The outputs are the connector's `image_tokens`, the `ids`
of the whole text, and the `logits` from which each token of the caption, and then its end, is predicted.
"""

import sys

import numpy as np
import torch
from transformers import AutoModelForImageTextToText, PreTrainedTokenizerFast


def main(folder: str, inputs: str, outputs: str) -> None:
    given = np.load(inputs)
    model = AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)
    tokenizer = PreTrainedTokenizerFast(tokenizer_file=f"{folder}/tokenizer.json")
    pixels = (torch.tensor(given["pixels"]).permute(2, 0, 1) / 127.5 - 1)[None, None]
    with torch.inference_mode():
        image_tokens = model.model.connector(model.model.vision_model(pixels[0]).last_hidden_state)[0]
        prompt = tokenizer.encode(str(given["prompt"]).replace("<image>", "<image>" * len(image_tokens)))
        ids = torch.tensor([prompt + tokenizer.encode(f" {given['caption']}")])
        logits = model(input_ids=ids, pixel_values=pixels).logits[0, len(prompt) - 1 :]
    np.savez(outputs, image_tokens=image_tokens.numpy(), ids=ids[0].numpy(), logits=logits.numpy())


if __name__ == "__main__":
    main(*sys.argv[1:])
