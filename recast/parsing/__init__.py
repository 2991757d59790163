"""Parsers and CoNLL-U as one Universal Dependencies sentence type, and semantic roles."""
