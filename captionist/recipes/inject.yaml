# ResNet50 as an LSTM's first token, keeping the best model for each BLEU order.
# For its optional fine-tuning, set encoder.tuned_blocks.
epochs: 10
batch_size: 8  # About its 32 captions.
learning_rate: 0.0003
text: {min_count: 5}
embeddings: {source: none, size: 256}
encoder: {name: resnet50}
augmentation: {views: 1}  # The original crops anew each epoch. Each view costs an extraction.
model: {architecture: inject, units: 512, dropout: 0.5, members: 1}
training:
  optimiser: adamw
  shortlist: false
  schedule: steps
  weight_decay: 0.0
  select_by: bleu4
  also_keep: [bleu1, bleu2, bleu3, bleu4]
# One change: beam 3 for greedy search, with which its validation CIDEr on Flickr8k is 42.
decoding: {beam_width: 3, repeat_penalty: 0.0, samples: 0, guidance: 0.0}
