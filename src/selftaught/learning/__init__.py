"""Array tools that the heads and the papers' methods share: labels, folds, metrics, kernels, ridge."""
