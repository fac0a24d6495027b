# The highest scores: four decoders and a wider search. Its model holds the training captions.
model: {members: 4}
decoding: {beam_width: 32, neighbours: 30}
