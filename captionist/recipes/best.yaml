# The highest scores: an ensemble of four default decoders, and a wider search.
model: {members: 4}
decoding: {beam_width: 32}
