# The attention tutorial: Bahdanau attention over ResNet50's grid.
epochs: 20
batch_size: 16  # Its 32 caption prefixes are half an image, which is too few to be quick.
learning_rate: 0.001
text: {min_count: 1}
embeddings: {source: none, size: 256}
encoder: {name: resnet50}
model: {architecture: bahdanau, units: 256, dropout: 0.4}
training: {schedule: plateau, weight_decay: 0.0, label_smoothing: 0.0, select_by: loss, patience: 2}
decoding: {beam_width: 3, repeat_penalty: 0.0, samples: 0, neighbours: 0}
