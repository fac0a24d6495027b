# Two attention LSTMs on SigLIP 2: the best captions for the time.
# These are all the params that a recipe may set, with the values of a new project.
epochs: 8
batch_size: 64
learning_rate: 0.006
text:
  lemmas: false
  stop_words: none
  min_count: auto
  max_words: auto
embeddings:
  source: corpus
  size: 256
  trainable: true
encoder:
  name: siglip2
  size: auto
  precision: auto
  tuned_blocks: 0
augmentation:
  views: 0
  flip: true
model:
  pretrained: false
  rank: 16
  architecture: attention-lstm
  units: 256
  layers: 2
  heads: 4
  dropout: 0.25
  members: 2
training:
  optimiser: muon
  shortlist: true
  schedule: warmup
  weight_decay: auto
  select_by: cider
  also_keep: []
  patience: 0
  average: 1
  encoder_rate: 0.02
self_critical:
  epochs: 0
  learning_rate: 0.0003
  samples: 5
decoding:
  beam_width: 24
  length_penalty: 0.7
  repeat_penalty: 2.0
  samples: 32
  neighbours: 0
  guidance: 0.5
