# One default decoder, for captions of several sentences.
model: {members: 1}
decoding: {beam_width: 8, length_penalty: 1.0, repeat_penalty: 6.0, samples: 8}
