"""Hugging Face models and static vectors as word vectors, for annotators and probes alike."""
