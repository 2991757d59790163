"""Parsers and CoNLL-U as one Universal Dependencies sentence type, and semantic roles."""

from recast.core.identity import Stage

SPACY_TREES = Stage("spacy-trees", 2)  # With their conversion, repair and correction.
ACCURATE_TREES = Stage("accurate-trees", 1)  # With the roles that are found along with them.
OTHER_TREES = Stage("other-trees", 1)  # Those of spaCy's other pipelines, and of its tokenizers alone.
STANZA_TREES = Stage("stanza-trees", 1)
GIVEN_TREES = Stage("given-trees", 2)  # Those that a source brings.
