"""A whole data set, read and checked: for the pipeline, for `check`, and as references for scoring."""
