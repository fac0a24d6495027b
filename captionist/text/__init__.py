"""From captions to tokens: tidying, words, lemmas, the vocabulary and GloVe."""
