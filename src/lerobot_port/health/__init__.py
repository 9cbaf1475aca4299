"""Whether a dataset is fit to train on, and which of its episodes are not."""
