# Every setting of the pipeline. Edit it and run `dvc repro`, or try one with `dvc exp run -S key=value`.

epochs: 8  # Of each member of the ensemble. The best epoch is kept. 0 scores a pretrained model untuned.
batch_size: 64  # Images, each with all its captions.
learning_rate: 0.006  # The peak of the schedule.
seed: 0  # Of the weights, dropout and the order of batches. It never changes the splits.
language: en  # Of the captions, as an ISO 639-1 code. It chooses lemmas and stop words.

data:
  path: data/input  # The folder of images and captions. It is only ever read. `captionist data PATH` sets it.
  builtin: demo  # What is used while data/input is empty: demo (drawn scenes) or flickr8k (a 1.1 GB download).
  captions: null  # The caption file within the folder, or a pattern, if there is a choice.
  image_column: null  # Only needed where a table is ambiguous.
  caption_column: null  # The same. Part several with commas.
  encoding: utf-8  # Of tables and text files. Excel's plain CSV is in a code page such as windows-1252.
  facts: []  # Columns that you will know for new images too, such as [brand]. Captions then use them.
  corrections: data/corrections.csv  # Where `captionist review` saves. The file is yours, and is made if it is missing.
  group: null  # A column, or `folder`: images that share it share a split.
  splits: given  # Honour the splits that the data set gives. Or ignore them, and split afresh.
  unlisted: auto  # Images that the lists of splits leave out: train or skip. auto skips up to 5%, and stops at more.
  find_copies: true  # Keep re-saved and resized copies in one split. Identical files always are.
  limit: null  # At most this many images, for a quick run.
  val_share: 0.1  # Where no validation split is given.
  test_share: 0.1  # Where no splits are given.

text:
  lemmas: false  # Learn "man wear shirt", not sentences.
  stop_words: none  # Or drop those of spacy or nltk.
  spacy_model: null  # Lemmas from a pipeline such as en_core_web_trf, not spaCy's look-up table.
  min_count: auto  # Rarer words are unknown. auto: 5, or less where that would lose over 3% of the text.
  max_words: auto  # Longer captions are cut. auto: room for all but freak ones.

embeddings:
  source: corpus  # GloVe fitted on the training captions; glove6b (an 862 MB download); or none.
  file: data/none  # Your own vectors (text, zip or gzip), in place of `source`. DVC needs a path for "none".
  size: 256  # Given vectors keep their own width; of several in a zip, the nearest is taken.
  trainable: true

encoder:
  name: siglip2  # Or siglip, smolvlm-256m, smolvlm-500m, resnet50, dinov2, xception, keras-hub:PRESET.
  size: auto  # Pixels each way, in whole patches. auto: what the encoder was trained on.
  precision: auto  # int8 or float32, which can use a GPU. auto: int8 for siglip and smolvlm, float32 for the others.
  weights: data/none  # A folder with a local copy of the weights, in place of the download.
  tuned_blocks: 0  # Top blocks to fine-tune, from cached activations below them.

augmentation:
  views: 0  # Random crops of each training image. Each costs one more extraction.
  flip: true  # Turn it off if captions speak of left and right, or of writing.

model:
  pretrained: false  # Fine-tune the language model that belongs to a smolvlm encoder. `captionist recipe pretrained` sets it.
  rank: 16  # Of its LoRA adapters. The next five settings are for a decoder that is trained from scratch.
  architecture: attention-lstm  # Or transformer, merge, concatenate, stacked, inject, bahdanau.
  units: 256  # The width of the LSTM or Transformer.
  layers: 2  # Of the Transformer.
  heads: 4  # Of attention-lstm and the Transformer.
  dropout: 0.25
  members: 2  # Decoders in the ensemble. Training and decoding take that many times as long as for one.

training:
  optimiser: muon  # Or adamw, which needs more epochs.
  shortlist: true  # Each step scores its own words and a sample of the rest, not the whole vocabulary.
  schedule: warmup  # Then linear decay. Or steps (a tenth every 5 epochs), plateau, constant.
  weight_decay: auto  # auto: stronger for a smaller set. About 0.15 on Flickr8k.
  select_by: cider  # The epoch to keep, on validation: cider, bleu1 to bleu4, rouge_l, loss or last.
  # More such criteria, each saved under model/checkpoints.
  also_keep: []
  patience: 0  # Stop after this many epochs without a new best. 0 never stops early.
  average: 1  # An epoch's model is the mean of the weights after this many last epochs.
  encoder_rate: 0.02  # The share of the learning rate that tuned blocks get.
  precision: auto  # bfloat16 where the hardware has it, otherwise float32. Or name one.

self_critical:
  epochs: 0  # Further epochs that reward CIDEr directly. They help greedy search, and not consensus.
  learning_rate: 0.0003
  samples: 5  # Captions drawn for each image.

decoding:
  beam_width: 24  # 1 is greedy. A wide beam pays only with consensus, as more to choose from.
  length_penalty: 0.7  # Acts only when samples is 0. From 0, which favours short captions, to 1.
  repeat_penalty: 2.0  # Taken off the log-probability of a repeated trigram.
  samples: 32  # Beams are ranked by their consensus with this many samples. 0 is plain beam search.
  neighbours: 0  # Similar training images whose captions join that consensus. Above 0, the model holds those captions.
  guidance: 0.5  # How strongly the search favours the words that a linear probe sees in the image. 0 is not at all.

evaluation:
  images: null  # Score only the first so many of each split, for a quick look.
  meteor: false  # Needs Java and the `meteor` extra.
