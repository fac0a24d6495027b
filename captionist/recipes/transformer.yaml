# A Transformer decoder with cross-attention, on SigLIP 2.
epochs: 6
learning_rate: 0.004
model: {architecture: transformer, layers: 2, dropout: 0.15, members: 1}
