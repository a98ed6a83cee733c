"""Networks, baselines, and what they share: folds, one training loop and one stored form."""
