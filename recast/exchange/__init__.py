"""Exporting a dataset folder in a format, and importing one from a format's files."""
