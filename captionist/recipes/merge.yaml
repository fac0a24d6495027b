# The merge tutorial: ResNet50 added to an LSTM's output.
# Two changes: a rate that decays over 5 epochs, not 210 at a constant one, and beam 3 for greedy search.
# As it was, it overfits after 3 epochs, and its validation CIDEr on Flickr8k is 37.
epochs: 5
batch_size: 16  # Its size is not stated.
learning_rate: 0.001  # Adam's default.
text: {min_count: 1, max_words: 40}
embeddings: {source: none, size: 128}
encoder: {name: resnet50}
model: {architecture: merge, units: 256, dropout: 0.0, members: 1}
training:
  optimiser: adamw
  shortlist: false
  schedule: warmup
  weight_decay: 0.0
  select_by: loss
  patience: 1
decoding: {beam_width: 3, repeat_penalty: 0.0, samples: 0, guidance: 0.0}
