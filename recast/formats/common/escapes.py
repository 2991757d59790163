"""The spellings with which treebanks keep words apart from their own notation."""

import re

BRACKET_WORDS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_SIGNS = BRACKET_WORDS | {"-LAB-": "<", "-RAB-": ">", "-AMP-": "&"}
_SIGN_NAME = re.compile("|".join(_SIGNS))
_WHOLE_WORDS = {"``": '"', "''": '"', "`": "'", "/.": ".", "/?": "?", "/!": "!", "/-": "-"}
_BACKSLASHED = re.compile(r"\\([/*()])")
_FILLED_PAUSE = re.compile(r"%(uh|um|ah|eh|er|hm|mm|oh|huh)")  # OntoNotes marks these with a percent sign.
# The tags of markup, of Switchboard's disfluency marks, of MASC's ends of speech units, and of sentence ids.
_NON_WORD_TAGS = frozenset({"CODE", "-DFL-", "SU", "ID"})
_UNIT_ENDS = frozenset({"/", "/-", "-/"})


def is_non_word(tag: str, word: str) -> bool:
    """Whether a leaf of a tree is the treebank's own notation. Some tag the end of a speech unit as a full stop."""
    return tag in _NON_WORD_TAGS or (tag == "." and word in _UNIT_ENDS)


def with_brackets(word: str) -> str:
    """The word, with ( for -LRB- and so on."""
    return _SIGN_NAME.sub(lambda name: _SIGNS[name[0]], word) if "-" in word else word


def unescaped(word: str) -> str:
    """A word of a Penn treebank or of OntoNotes, as it was written."""
    if word.isalnum():
        return word
    if _FILLED_PAUSE.fullmatch(word):
        return word[1:]
    return _WHOLE_WORDS.get(word) or _BACKSLASHED.sub(r"\1", with_brackets(word))
