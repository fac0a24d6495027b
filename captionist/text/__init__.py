"""From captions to numbers: words, lemmas, the vocabulary and GloVe."""
