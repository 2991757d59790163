"""What the four alignment tasks share."""

from recast.annotators.task import Drawing, Spelling

ALIGNMENT_DRAWING = Drawing(background=("unaligned",))
ALIGNMENT_SPELLING = Spelling(lambda label: "unaligned" if label == "unalign_word" else label, unlabelled="unaligned")
