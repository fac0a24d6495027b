"""Puts each image in the training, validation or test split."""
