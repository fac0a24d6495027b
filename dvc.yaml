# A stage's deps are its script, its data, and the code that it imports.
# Stages run as modules, so that queued runs use their own copy of the code.
# Outputs that hold images, their features or captions are never pushed to a remote.
stages:
  locate:
    cmd: python -m stages.locate
    deps:
      - stages/locate.py
      - captionist/errors.py
      - captionist/pipeline
      - captionist/project/inputs.py
      - captionist/project/layout.py
      - captionist/project/places.py
      - captionist/storage/files.py
    params: [data.path, data.corrections, text.spacy_model, embeddings.file, encoder.name, encoder.weights]
    outs:
      # Uncached and ignored by git, so that this stage runs in each queued run's fresh copy of the project.
      - data/derived/located.txt: {cache: false}

  fetch:
    cmd: python -m stages.fetch
    deps:
      - stages/fetch.py
      - data/derived/located.txt
      - captionist/builtin
      - captionist/cache/downloads.py
      - captionist/cache/entries.py
      - captionist/errors.py
      - captionist/pipeline
      - captionist/storage/files.py
    params: [data.path, data.builtin]
    outs:
      - data/derived/builtin: {push: false}

  ingest:
    cmd: python -m stages.ingest
    deps:
      - stages/ingest.py
      - data/derived/builtin
      - ${data.path}
      - ${data.corrections}
      - captionist/cache/entries.py
      - captionist/cache/keys.py
      - captionist/cache/scratch.py
      - captionist/compute/threads.py
      - captionist/dataset
      - captionist/errors.py
      - captionist/images
      - captionist/pipeline
      - captionist/readers
      - captionist/splits
      - captionist/storage/files.py
      - captionist/text/cells.py
      - captionist/text/facts.py
      - captionist/text/lengths.py
      - captionist/text/subwords.py
      - captionist/text/tidying.py
      - captionist/text/tokenizer.py
      - captionist/text/vocabulary.py
      - captionist/text/words.py
    params: [data]
    outs:
      - data/derived/captions.json: {push: false}
      - data/derived/images.json: {push: false}
      - data/derived/splits.json: {push: false}
      - data/derived/facts.json: {push: false}
      - data/derived/problems.txt: {push: false}
    metrics:
      - metrics/data.json: {cache: false}

  clean_captions:
    cmd: python -m stages.clean_captions
    deps:
      - stages/clean_captions.py
      - data/derived/facts.json
      - data/derived/splits.json
      - data/derived/captions.json
      - data/derived/links/spacy_model
      - captionist/compute/threads.py
      - captionist/errors.py
      - captionist/pipeline
      - captionist/storage/files.py
      - captionist/text/cleaning.py
      - captionist/text/facts.py
      - captionist/text/lengths.py
      - captionist/text/subwords.py
      - captionist/text/tidying.py
      - captionist/text/tokenizer.py
      - captionist/text/vocabulary.py
      - captionist/text/words.py
    params: [language, text.lemmas, text.stop_words, text.spacy_model, model.pretrained]
    outs:
      - data/derived/cleaned.json: {push: false}

  resize_images:
    cmd: python -m stages.resize_images
    # images.json holds each image's checksum, which this stage verifies as it reads.
    deps:
      - stages/resize_images.py
      - data/derived/images.json
      - data/derived/links/preset
      - ${encoder.weights}
      - captionist/cache
      - captionist/compute/cluster.py
      - captionist/compute/framework.py
      - captionist/compute/quiet.py
      - captionist/compute/threads.py
      - captionist/errors.py
      - captionist/images
      - captionist/pipeline
      - captionist/storage
      - captionist/vision/encoders.py
      - captionist/vision/resizing.py
      - captionist/vision/weights.py
    params: [data.path, encoder.name, encoder.size, encoder.weights]
    outs:
      - data/derived/resized.h5: {push: false}

  extract_features:
    cmd: python -m stages.extract_features
    deps:
      - stages/extract_features.py
      - data/derived/resized.h5
      - data/derived/links/preset
      - ${encoder.weights}
      - captionist/cache
      - captionist/compute
      - captionist/errors.py
      - captionist/pipeline
      - captionist/storage
      - captionist/vision
    params: [encoder]
    outs:
      - data/derived/features.h5: {push: false}
      - data/derived/encoder

  extract_views:
    cmd: python -m stages.extract_views
    deps:
      - stages/extract_views.py
      - data/derived/resized.h5
      - data/derived/splits.json
      - data/derived/links/preset
      - ${encoder.weights}
      - captionist/cache
      - captionist/compute
      - captionist/errors.py
      - captionist/pipeline
      - captionist/storage
      - captionist/vision
    params: [encoder, augmentation]
    outs:
      - data/derived/views.h5: {push: false}

  build_tokenizer:
    cmd: python -m stages.build_tokenizer
    deps:
      - stages/build_tokenizer.py
      - data/derived/facts.json
      - ${encoder.weights}
      - data/derived/cleaned.json
      - data/derived/splits.json
      - captionist/cache/downloads.py
      - captionist/cache/entries.py
      - captionist/cache/hub.py
      - captionist/compute/framework.py
      - captionist/compute/quiet.py
      - captionist/errors.py
      - captionist/language_model/checkpoint.py
      - captionist/model/attention_layout.py
      - captionist/pipeline
      - captionist/search/steps.py
      - captionist/storage/files.py
      - captionist/text/facts.py
      - captionist/text/lengths.py
      - captionist/text/subwords.py
      - captionist/text/tidying.py
      - captionist/text/tokenizer.py
      - captionist/text/vocabulary.py
      - captionist/text/words.py
      - captionist/vision/encoders.py
      - captionist/vision/weights.py
    params: [text.min_count, text.max_words, model.pretrained, encoder.name, encoder.weights]
    outs:
      - data/derived/tokenizer.json: {push: false}
      - data/derived/fact_encoder.json: {push: false}
    metrics:
      - metrics/vocabulary.json: {cache: false}

  build_embeddings:
    cmd: python -m stages.build_embeddings
    deps:
      - stages/build_embeddings.py
      - data/derived/cleaned.json
      - data/derived/splits.json
      - data/derived/tokenizer.json
      - ${embeddings.file}
      - captionist/cache/downloads.py
      - captionist/cache/entries.py
      - captionist/compute/threads.py
      - captionist/errors.py
      - captionist/pipeline
      - captionist/storage/files.py
      - captionist/text/cleaning.py
      - captionist/text/embeddings.py
      - captionist/text/glove.py
      - captionist/text/lengths.py
      - captionist/text/tidying.py
      - captionist/text/tokenizer.py
      - captionist/text/vocabulary.py
      - captionist/text/words.py
    params: [embeddings.source, embeddings.file, embeddings.size, model.pretrained]
    outs:
      - data/derived/embeddings.npy: {push: false}
    metrics:
      - metrics/embeddings.json: {cache: false}

  train:
    cmd: python -m stages.train
    deps:
      - stages/train.py
      - data/derived/facts.json
      - data/derived/fact_encoder.json
      - data/derived/cleaned.json
      - data/derived/splits.json
      - data/derived/tokenizer.json
      - data/derived/embeddings.npy
      - data/derived/features.h5
      - data/derived/views.h5
      - data/derived/links/preset
      - ${encoder.weights}
      - captionist/cache
      - captionist/compute
      - captionist/decoder
      - captionist/errors.py
      - captionist/language_model
      - captionist/model/attention_layout.py
      - captionist/model/folder.py
      - captionist/model/saved_language_model.py
      - captionist/pipeline
      - captionist/scoring/cider.py
      - captionist/scoring/ngrams.py
      - captionist/scoring/scores.py
      - captionist/scoring/treebank.py
      - captionist/search
      - captionist/storage
      - captionist/text
      - captionist/training
      - captionist/vision/encoders.py
      - captionist/vision/networks.py
      - captionist/vision/siglip.py
      - captionist/vision/weights.py
    params: [epochs, batch_size, learning_rate, seed, embeddings.trainable, encoder, model, training]
    outs: [data/derived/trained]
    metrics:
      - metrics/training.json: {cache: false}
    plots:
      - metrics/history.csv: {cache: false, x: epoch, y: val_cider, x_label: Epoch, y_label: CIDEr, title: Validation CIDEr (greedy)}

  self_critical:
    cmd: python -m stages.self_critical
    deps:
      - stages/self_critical.py
      - data/derived/facts.json
      - data/derived/fact_encoder.json
      - data/derived/cleaned.json
      - data/derived/splits.json
      - data/derived/tokenizer.json
      - data/derived/features.h5
      - data/derived/views.h5
      - data/derived/trained
      - data/derived/links/preset
      - ${encoder.weights}
      - captionist/cache
      - captionist/compute
      - captionist/decoder
      - captionist/errors.py
      - captionist/language_model
      - captionist/model/attention_layout.py
      - captionist/model/folder.py
      - captionist/model/saved_language_model.py
      - captionist/pipeline
      - captionist/scoring/cider.py
      - captionist/scoring/ngrams.py
      - captionist/scoring/scores.py
      - captionist/scoring/treebank.py
      - captionist/search
      - captionist/storage
      - captionist/text
      - captionist/training
      - captionist/vision/encoders.py
      - captionist/vision/networks.py
      - captionist/vision/siglip.py
      - captionist/vision/weights.py
    params: [self_critical, batch_size, seed, encoder, training.select_by, training.also_keep, training.encoder_rate]
    outs: [data/derived/refined]
    metrics:
      - metrics/self_critical.json: {cache: false}

  export:
    cmd: python -m stages.export
    deps:
      - stages/export.py
      - data/derived/captions.json
      - data/derived/facts.json
      - data/derived/fact_encoder.json
      - data/derived/cleaned.json
      - data/derived/splits.json
      - data/derived/tokenizer.json
      - data/derived/features.h5
      - data/derived/encoder
      - data/derived/refined
      - data/derived/links/preset
      - ${encoder.weights}
      - captionist/cache
      - captionist/compute
      - captionist/decoder
      - captionist/errors.py
      - captionist/language_model/checkpoint.py
      - captionist/language_model/conversion.py
      - captionist/language_model/llama.py
      - captionist/model
      - captionist/pipeline
      - captionist/scoring/cider.py
      - captionist/scoring/ngrams.py
      - captionist/scoring/scores.py
      - captionist/scoring/treebank.py
      - captionist/search
      - captionist/storage
      - captionist/text
      - captionist/training/calibration.py
      - captionist/training/checkpoints.py
      - captionist/training/data.py
      - captionist/training/decoders.py
      - captionist/training/export.py
      - captionist/training/run_folder.py
      - captionist/training/word_vectors.py
      - captionist/trust
      - captionist/vision/encoders.py
      - captionist/vision/networks.py
      - captionist/vision/siglip.py
      - captionist/vision/weights.py
    params: [decoding, encoder, language, training.select_by, training.also_keep]
    outs:
      - model
      - data/derived/calibration.json: {push: false}

  evaluate:
    cmd: python -m stages.evaluate
    deps:
      - stages/evaluate.py
      - data/derived/calibration.json
      - data/derived/facts.json
      - data/derived/captions.json
      - data/derived/cleaned.json
      - data/derived/splits.json
      - data/derived/features.h5
      - model
      - captionist/compute/litert.py
      - captionist/compute/quiet.py
      - captionist/compute/threads.py
      - captionist/errors.py
      - captionist/model
      - captionist/pipeline
      - captionist/scoring
      - captionist/search
      - captionist/storage
      - captionist/text
      - captionist/trust
    params: [evaluation, text.lemmas, text.stop_words]
    outs:
      - data/predictions.json
      - data/derived/evaluation.json: {push: false}
    metrics:
      - metrics/scores.json: {cache: false}
      - metrics/diagnostics.json: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
      - stages/report.py
      - data/derived/facts.json
      - data/derived/images.json
      - data/derived/features.h5
      - data/derived/evaluation.json
      - metrics/data.json
      - metrics/vocabulary.json
      - metrics/training.json
      - data/derived/trained
      - metrics/scores.json
      - metrics/diagnostics.json
      - model
      - captionist/compute/litert.py
      - captionist/compute/quiet.py
      - captionist/compute/threads.py
      - captionist/decoder/config.py
      - captionist/errors.py
      - captionist/images
      - captionist/model
      - captionist/pipeline
      - captionist/report
      - captionist/scoring
      - captionist/search
      - captionist/storage
      - captionist/text/facts.py
      - captionist/text/lengths.py
      - captionist/text/loading.py
      - captionist/text/prefix.py
      - captionist/text/subwords.py
      - captionist/text/tidying.py
      - captionist/text/tokenizer.py
      - captionist/text/vocabulary.py
      - captionist/text/words.py
      - captionist/training/checkpoints.py
      - captionist/training/run_folder.py
      - captionist/trust
    params: [data.path]
    outs:
      - report: {push: false}

plots:
  - Loss: {x: epoch, y: {metrics/history.csv: [loss, val_loss]}, x_label: Epoch, y_label: Cross-entropy}
  - Word accuracy: {x: epoch, y: {metrics/history.csv: [accuracy, val_accuracy]}, x_label: Epoch, y_label: Per cent}
  - Validation BLEU: {x: epoch, y: {metrics/history.csv: [val_bleu1, val_bleu4]}, x_label: Epoch, y_label: BLEU}
  - report/samples
