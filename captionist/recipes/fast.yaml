# A quick first model, at a clear cost in scores: smaller images, one decoder, fewer epochs.
epochs: 4
encoder: {size: 160}
model: {members: 1}
decoding: {beam_width: 12, samples: 16}
