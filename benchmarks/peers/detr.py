"""Usage: detr.py IMAGE... Prints the objects that DETR finds in each image, with boxes in shares of its sides."""

import json
import sys

import numpy as np
import torch
from PIL import Image
from transformers import DetrForObjectDetection

SIDE, LEAST_PROBABILITY = 416, 0.8
MEAN, DEVIATION = torch.tensor([0.485, 0.456, 0.406]), torch.tensor([0.229, 0.224, 0.225])


@torch.inference_mode()
def objects(model: DetrForObjectDetection, file: str) -> list[tuple[str, list[float]]]:
    pixels = torch.tensor(np.array(Image.open(file).convert("RGB").resize((SIDE, SIDE)))) / 255
    found = model(pixel_values=((pixels - MEAN) / DEVIATION).permute(2, 0, 1)[None])
    probabilities, labels = found.logits[0].softmax(-1)[:, :-1].max(-1)
    sure = probabilities > LEAST_PROBABILITY
    return [
        (model.config.id2label[label], [x - width / 2, y - height / 2, x + width / 2, y + height / 2])
        for label, (x, y, width, height) in zip(labels[sure].tolist(), found.pred_boxes[0][sure].tolist(), strict=True)
    ]


if __name__ == "__main__":
    detector = DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50").eval()
    print(json.dumps([objects(detector, file) for file in sys.argv[1:]]))
