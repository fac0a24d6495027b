# The default model, for captions of several sentences.
batch_size: 16  # Paragraphs are long, and there is usually one for each image.
decoding: {beam_width: 3, length_penalty: 1.0, repeat_penalty: 6.0, samples: 0, neighbours: 0}
