# The merge tutorial's second model: ResNet50 at every step of three stacked LSTMs.
epochs: 210
batch_size: 8  # About its 512 caption prefixes.
learning_rate: 0.001
text: {min_count: 1, max_words: 40}
embeddings: {source: none, size: 128}
encoder: {name: resnet50}
model: {architecture: stacked, units: 256, dropout: 0.0, members: 1}
# The original does not say which epoch it keeps.
training:
  optimiser: adamw
  shortlist: false
  schedule: constant
  weight_decay: 0.0
  select_by: loss
  patience: 1
decoding: {beam_width: 1, repeat_penalty: 0.0, samples: 0, guidance: 0.0}
