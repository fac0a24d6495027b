# Show and Tell: ResNet50 as an LSTM's first token.
epochs: 20
batch_size: 26  # About its 128 captions.
learning_rate: 0.001
text: {min_count: 4}
embeddings: {source: none, size: 256}
encoder: {name: resnet50}
augmentation: {views: 1}  # The original crops anew each epoch. Each view costs an extraction.
model: {architecture: inject, units: 512, dropout: 0.0}
# One change: the original keeps its last epoch. Without dropout, validation loss turns upwards long before that.
training: {schedule: constant, weight_decay: 0.0, label_smoothing: 0.0, select_by: loss, patience: 1}
decoding: {beam_width: 3, repeat_penalty: 0.0, samples: 0, neighbours: 0}
