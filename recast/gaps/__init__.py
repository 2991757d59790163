"""WH gaps in bracketed trees: finding them, and models that predict them (Higgins 2003)."""
