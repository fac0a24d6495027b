"""Usage: smolvlm.py tune|caption JOB.json ADAPTER_FOLDER. SmolVLM with transformers and PEFT, set up with care.

It reads one tile of each image, runs the frozen tower once for all epochs, computes logits for the captions alone, and
uses bfloat16 where the processor has it. `tune` validates after each epoch, by loss and by greedy captions.
"""

import json
import random
import sys
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText, AutoTokenizer, get_linear_schedule_with_warmup

DTYPE = torch.bfloat16 if torch.cpu._is_avx512_bf16_supported() else torch.float32
BATCH = 16


class SmolVLM:
    def __init__(self, job: dict[str, Any]) -> None:
        self.job, self.tokenizer = job, AutoTokenizer.from_pretrained(job["model"])
        self.model = AutoModelForImageTextToText.from_pretrained(job["model"], dtype=DTYPE)
        self.inner = self.model.model
        self.prompt = self.tokenizer.encode(job["prompt"].replace("<image>", "<image>" * 64))
        self.end = self.tokenizer.convert_tokens_to_ids("<end_of_utterance>")

    @torch.no_grad()
    def image_tokens(self, file: str) -> torch.Tensor:
        """One image at a time is quicker on a processor than a batch."""
        image = Image.open(file).convert("RGB").resize((512, 512), Image.Resampling.LANCZOS)
        pixels = torch.tensor(np.array(image)).permute(2, 0, 1)[None] / 127.5 - 1
        return self.inner.connector(self.inner.vision_model(pixels.to(DTYPE)).last_hidden_state)[0]

    def embed(self, ids: torch.Tensor, images: list[torch.Tensor]) -> torch.Tensor:
        embedded = self.model.get_input_embeddings()(ids)
        return embedded.masked_scatter((ids == self.model.config.image_token_id)[..., None], torch.stack(images))

    def loss(self, examples: list[tuple[torch.Tensor, str]]) -> torch.Tensor:
        targets = [torch.tensor([*self.tokenizer.encode(f" {text}"), self.end]) for _, text in examples]
        labels = torch.nn.utils.rnn.pad_sequence(targets, batch_first=True, padding_value=-100)
        ids = torch.cat([torch.tensor(self.prompt).expand(len(labels), -1), labels[:, :-1].clamp(min=0)], dim=1)
        embedded = self.embed(ids, [image for image, _ in examples])
        logits = self.model(inputs_embeds=embedded, logits_to_keep=labels.shape[1], use_cache=False).logits
        return torch.nn.functional.cross_entropy(logits.flatten(0, 1).float(), labels.flatten())

    @torch.no_grad()
    def generate(self, images: list[torch.Tensor], beams: int) -> list[str]:
        ids = torch.tensor(self.prompt).expand(len(images), -1)
        written = self.model.generate(
            inputs_embeds=self.embed(ids, images),
            attention_mask=torch.ones_like(ids),
            num_beams=beams,
            max_new_tokens=self.job["max_tokens"],
            eos_token_id=self.end,
        )
        return [text.strip() for text in self.tokenizer.batch_decode(written, skip_special_tokens=True)]


def batches(items: list[Any], size: int) -> list[list[Any]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def tune(vlm: SmolVLM, adapters: str) -> list[str]:
    """Returns the last epoch's captions of the validation images."""
    from peft import LoraConfig, get_peft_model

    job = vlm.job
    images = {file: vlm.image_tokens(file) for split in ("train", "val") for file in job[split]}
    train, val = (
        [(images[file], text) for file in job[split] for text in job[split][file]] for split in ("train", "val")
    )
    config = LoraConfig(r=job["rank"], lora_alpha=job["rank"], target_modules=r".*text_model.*_proj")
    tuned = get_peft_model(vlm.model, config, autocast_adapter_dtype=False)
    optimiser = torch.optim.AdamW([each for each in tuned.parameters() if each.requires_grad], job["rate"], fused=True)
    steps = job["epochs"] * len(batches(train, job["batch_size"]))
    schedule = get_linear_schedule_with_warmup(optimiser, steps // 10, steps)
    for epoch in range(job["epochs"]):
        random.Random(epoch).shuffle(train)
        for batch in batches(train, job["batch_size"]):
            vlm.loss(batch).backward()
            optimiser.step()
            schedule.step()
            optimiser.zero_grad()
        # The loss is of one caption for each image, since each further one would read the image's prompt again.
        with torch.no_grad():
            for batch in batches(val[:: len(val) // len(job["val"])], BATCH):
                vlm.loss(batch)
        captions = [
            text for batch in batches([*job["val"]], BATCH) for text in vlm.generate([*map(images.get, batch)], 1)
        ]
    tuned.save_pretrained(adapters)
    return captions


def caption(vlm: SmolVLM, adapters: str) -> list[str]:
    from peft import PeftModel

    PeftModel.from_pretrained(vlm.model, adapters).merge_and_unload()
    groups = batches(vlm.job["photos"], BATCH)
    return [text for files in groups for text in vlm.generate([*map(vlm.image_tokens, files)], vlm.job["beams"])]


if __name__ == "__main__":
    action = {"tune": tune, "caption": caption}[sys.argv[1]]
    print(json.dumps(action(SmolVLM(json.loads(Path(sys.argv[2]).read_text())), sys.argv[3])))
