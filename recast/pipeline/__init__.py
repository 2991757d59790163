"""From sources to a dataset folder, and the other work on whole datasets."""
