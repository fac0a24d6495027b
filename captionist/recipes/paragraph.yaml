# The paragraph tutorial: Xception, GloVe and an LSTM, writing lemmas without stop words.
# For the original's own text, set text.spacy_model to en_core_web_trf and text.stop_words to nltk.
epochs: 3
batch_size: 4  # Its 16 caption prefixes are one paragraph, which is too few to be quick.
learning_rate: 0.001
text: {lemmas: true, stop_words: spacy, min_count: 1, max_words: 106}
embeddings: {source: glove6b, size: 50, trainable: false}
encoder: {name: xception}
model: {architecture: concatenate, units: 256, dropout: 0.5, members: 1}
training:
  optimiser: adamw
  shortlist: false
  schedule: constant
  weight_decay: 0.0
  select_by: last
# One change: the penalty on repeats, without which it loops.
decoding: {beam_width: 1, repeat_penalty: 2.0, samples: 0, guidance: 0.0}
