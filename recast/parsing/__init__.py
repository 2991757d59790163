"""spaCy, Stanza and CoNLL-U as one Universal Dependencies sentence type; semantic roles; the parse cache."""
