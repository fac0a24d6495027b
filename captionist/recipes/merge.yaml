# The merge tutorial: ResNet50 added to an LSTM's output.
epochs: 210
batch_size: 16  # Its size is not stated.
learning_rate: 0.001  # Adam's default.
text: {min_count: 1, max_words: 40}
embeddings: {source: none, size: 128}
encoder: {name: resnet50}
model: {architecture: merge, units: 256, dropout: 0.0}
# The original runs all 210 epochs, and keeps one of the first few.
training: {schedule: constant, weight_decay: 0.0, label_smoothing: 0.0, select_by: loss, patience: 1}
decoding: {beam_width: 1, repeat_penalty: 0.0, samples: 0, neighbours: 0}
