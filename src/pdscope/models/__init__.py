"""Networks and classical models, and what they share: one Estimator, folds, training and model files."""
