# SmolVLM, fine-tuned with LoRA: the best captions from a few hundred examples. English only.
epochs: 2
batch_size: 8
learning_rate: 0.001
encoder: {name: smolvlm-256m}
model: {pretrained: true, members: 1}
training: {optimiser: adamw, shortlist: false, weight_decay: 0.0}
decoding: {beam_width: 8, samples: 16}
