# The highest scores: an ensemble of five default decoders, and a wider search.
model: {members: 5}
decoding: {beam_width: 32}
