# SmolVLM, fine-tuned with LoRA: the best captions from a few hundred examples. English only.
epochs: 2
batch_size: 8
learning_rate: 0.001
encoder: {name: smolvlm-256m}
model: {pretrained: true, members: 1}
# On a small validation set, the loss is a far steadier guide to the best epoch than CIDEr is.
training: {optimiser: adamw, shortlist: false, weight_decay: 8.0, select_by: loss}
decoding: {beam_width: 10, samples: 16}
