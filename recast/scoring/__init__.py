"""Figures from decisions: the gold set, the accuracy of labels, inter-annotator agreement, and comparisons."""
