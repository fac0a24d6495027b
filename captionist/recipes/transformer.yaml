# A Transformer decoder with cross-attention, on SigLIP.
learning_rate: 0.0015
model: {architecture: transformer, units: 256, layers: 2, dropout: 0.1}
