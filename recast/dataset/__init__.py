"""The dataset folder: manifest, splits, groups, corrections and saved results."""
