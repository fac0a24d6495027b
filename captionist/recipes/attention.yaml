# The attention tutorial: Bahdanau attention over ResNet50's grid.
# One change: a rate that decays over 5 epochs, not up to 20 with a plateau and early stopping.
# As it was, it overfits after 3 epochs, and its validation CIDEr on Flickr8k is 46.
epochs: 5
batch_size: 16  # Its 32 caption prefixes are half an image, which is too few to be quick.
learning_rate: 0.001
text: {min_count: 1}
embeddings: {source: none, size: 256}
encoder: {name: resnet50}
model: {architecture: bahdanau, units: 256, dropout: 0.4, members: 1}
training:
  optimiser: adamw
  shortlist: false
  schedule: warmup
  weight_decay: 0.0
  select_by: bleu4
  patience: 2
decoding: {beam_width: 5, repeat_penalty: 0.0, samples: 0, guidance: 0.0}
