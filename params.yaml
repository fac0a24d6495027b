# Every setting of the pipeline. Edit one and run `dvc repro`, or try one with `dvc exp run -S key=value`.

epochs: 8  # Passes over the training images. The best epoch is kept. 0 scores a pretrained model untuned.
batch_size: 64  # Images in each training step, each with all of its captions.
learning_rate: 0.006  # The highest rate that the schedule reaches.
seed: 0  # Decides the first weights, dropout and the order of batches. It never changes the splits.
language: en  # The captions' language, as an ISO 639-1 code. It chooses lemmas and stop words.

data:
  path: data/input  # The folder of images and captions. It is only ever read. `captionist data PATH` sets it.
  builtin: demo  # The set that is used while data/input is empty: demo (drawn scenes) or flickr8k (a 1.1 GB download).
  captions: null  # The caption file to use if the folder has several. It may be a pattern, or `embedded` for metadata.
  image_column: null  # The column that names the images. Set it only if an error asks for it.
  caption_column: null  # The column of captions. Separate several columns with commas.
  encoding: utf-8  # The encoding of tables and text files. Excel's plain CSV needs a code page such as windows-1252.
  facts: []  # Columns that you will also know for new images, such as [brand]. Captions then use them.
  corrections: data/corrections.csv  # Where `captionist review` saves. The file is yours, and is made if it is missing.
  group: null  # A column, or `folder`. Images that have the same value are kept in the same split.
  splits: given  # given keeps the data set's own splits. ignore makes new ones.
  unlisted: auto  # What to do with images that no split lists: train or skip. auto skips up to 5%, and stops at more.
  find_copies: true  # Keep re-saved and resized copies of a photo in one split. Identical files always share one.
  limit: null  # Use at most this many images, for a quick run.
  val_share: 0.1  # The share of images for validation, if the data set has no validation split.
  test_share: 0.1  # The share of images for testing, if the data set has no splits.

text:
  lemmas: false  # Learn dictionary forms, such as "man wear shirt", in place of sentences.
  stop_words: none  # spacy or nltk drops the stop words on that library's list.
  spacy_model: null  # Take lemmas from a spaCy pipeline such as en_core_web_trf, in place of a look-up table.
  min_count: auto  # Words that occur less often are not learnt. auto is 5, or less if that would lose 3% of the text.
  max_words: auto  # Longer captions are cut. auto cuts only captions that are far longer than the rest.

embeddings:
  source: corpus  # corpus fits GloVe vectors on the training captions. Or use glove6b (an 862 MB download) or none.
  file: data/none  # A file of your own vectors (text, zip or gzip), in place of `source`. data/none means no file.
  size: 256  # The width of fitted vectors. From a zip with several widths, the nearest is taken.
  trainable: true  # Let training change the vectors.

encoder:
  name: siglip2  # Or siglip, smolvlm-256m, smolvlm-500m, resnet50, dinov2, xception, keras-hub:PRESET.
  size: auto  # The image's side in pixels, a multiple of the encoder's patch. auto is the size it was trained on.
  precision: auto  # int8, or float32, which can use a GPU. auto is int8 for SigLIP and SmolVLM, and otherwise float32.
  weights: data/none  # A folder with a local copy of the weights, in place of the download.
  tuned_blocks: 0  # How many of the encoder's top blocks to fine-tune.

augmentation:
  views: 0  # Random crops of each training image. Each one costs another extraction of features.
  flip: true  # Mirror half of the crops. Turn this off if captions speak of left and right, or of writing.

model:
  pretrained: false  # Fine-tune the language model that belongs to a smolvlm encoder. `captionist recipe pretrained` sets it.
  rank: 16  # The rank of its LoRA adapters. The next five settings are for a decoder that is trained from scratch.
  architecture: attention-lstm  # Or transformer, merge, concatenate, stacked, inject, bahdanau.
  units: 256  # The width of the LSTM or Transformer.
  layers: 2  # The Transformer's layers.
  heads: 4  # Attention heads, in attention-lstm and the Transformer.
  dropout: 0.25
  members: 2  # Decoders in the ensemble. Training and captioning take longer with each one.

training:
  optimiser: muon  # Or adamw, which needs more epochs.
  shortlist: true  # Use sampled softmax: each step scores only a sample of the vocabulary, which is quicker.
  schedule: warmup  # warmup rises and then falls linearly. Or steps (a tenth every 5 epochs), plateau, constant.
  weight_decay: auto  # auto is stronger for a smaller set. It is about 0.15 on Flickr8k.
  select_by: cider  # The validation score that chooses the epoch: cider, bleu1 to bleu4, rouge_l, loss or last.
  # Further scores whose best epochs are saved too, under model/checkpoints.
  also_keep: []
  patience: 0  # Stop after this many epochs without a better score. 0 never stops early.
  average: 1  # Average the weights of this many latest epochs.
  encoder_rate: 0.02  # The share of the learning rate that the encoder's tuned blocks get.
  precision: auto  # bfloat16 or float32. auto is bfloat16 where the hardware has it.

self_critical:
  epochs: 0  # Further epochs that reward CIDEr directly. They help greedy search, but not consensus.
  learning_rate: 0.0003
  samples: 5  # Captions that are drawn for each image.

decoding:
  beam_width: 24  # Candidate captions for each image. 1 is greedy search. A wide beam helps only with consensus.
  length_penalty: 0.7  # Used only when samples is 0. A value near 0 favours short captions, and one near 1 does not.
  repeat_penalty: 2.0  # How much a caption's log-probability falls when it repeats three words.
  samples: 32  # Choose the candidate that agrees best with this many sampled captions. 0 is plain beam search.
  neighbours: 0  # Also compare with the captions of this many similar training images. Above 0, the model holds them.
  guidance: 0.5  # How strongly the search favours words that the word probe sees in the image. 0 turns the probe off.

evaluation:
  images: null  # Score only this many images of each split, for a quick look.
  meteor: false  # Also compute METEOR, which needs Java and the `meteor` extra.
