# Twice as quick to train and to caption, for a few points: smaller images, one decoder, fewer epochs.
epochs: 4
encoder: {size: 160}
model: {members: 1}
decoding: {beam_width: 12, samples: 16}
