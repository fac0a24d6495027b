# Show and Tell: ResNet50 as an LSTM's first token.
# One change: a rate that decays over 5 epochs, not 20 at a constant one. Without dropout it soon overfits.
epochs: 5
batch_size: 26  # About its 128 captions.
learning_rate: 0.001
text: {min_count: 4}
embeddings: {source: none, size: 256}
encoder: {name: resnet50}
augmentation: {views: 1}  # The original crops anew each epoch. Each view costs an extraction.
model: {architecture: inject, units: 512, dropout: 0.0, members: 1}
training:
  optimiser: adamw
  shortlist: false
  schedule: warmup
  weight_decay: 0.0
  select_by: last
decoding: {beam_width: 3, repeat_penalty: 0.0, samples: 0, guidance: 0.0}
