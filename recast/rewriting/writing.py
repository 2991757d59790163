"""From the pieces of a rewritten text to what people would write: its spaces, its marks and its articles.

Only the seams are mended, where two pieces meet that did not meet in the source. All else stays as the source had it.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from recast.annotation.sentence import Word
from recast.core.languages import ENGLISH
from recast.rewriting.english import article_before, is_always_capital, standing_alone
from recast.rewriting.spacing import MARKS, is_clitic
from recast.storage.word_lists import word_lists

_TOKEN = re.compile(r"(\s*)(\w+(?:['’-]\w+)*|['’]\w+|\S)")
_BRACKETS = (("(", ")"), ("[", "]"), ("“", "”"), ("«", "»"))
_CAPITAL_NOUNS = ("de", "lb")
_VOWELS = "aeiouyhàâéèêîôœ"


class Piece(NamedTuple):
    """One token of a text that is being rewritten.

    Attributes:
        gap: the white space that stood before it.
        word: the source's word in whose place it stands. None if it is new.
        joins_next: whether the next token followed it without a space.
        is_changed: whether its text is no longer the source's.
        opens: whether it has a capital only because it opens a sentence.
    """

    text: str
    gap: str = " "
    word: Word | None = None
    joins_next: bool = False
    is_changed: bool = False
    opens: bool = False

    @property
    def is_mark(self) -> bool:
        """Whether it has neither a letter nor a digit."""
        return not any(map(str.isalnum, self.text))

    @property
    def closes(self) -> bool:
        """Whether it is written onto whatever stands before it, as a comma is."""
        is_closing = self.text in MARKS["closing"] or self.text in MARKS["stops"] or not self.joins_next
        return not self.gap and ((self.is_mark and is_closing) or is_clitic(self.text))

    @property
    def leads(self) -> bool:
        """Whether it is written onto whatever follows it, as an opening bracket is."""
        is_elided = len(self.text) > 1 and self.text.endswith(("'", "’"))
        return self.joins_next and (is_elided or (self.is_mark and not self.closes))

    def follows(self, other: "Piece") -> bool:
        """Whether it came right after the other in the source."""
        return bool(self.word and other.word and self.word.index == other.word.index + 1)

    def capital(self) -> "Piece":
        """The same, as the first word of a sentence."""
        text = self.text if self.text[1:] != self.text[1:].lower() else self.text[0].upper() + self.text[1:]
        return self._replace(text=text, opens=True)

    def small(self, language: str) -> "Piece":
        """The same, inside a sentence."""
        word = self.word
        if not self.opens or self.text[1:] != self.text[1:].lower() or self.text == "I":
            return self._replace(opens=False)
        if word and not self.is_changed:
            is_noun = word.upos == "PROPN" or word.xpos.startswith("NNP")
            is_noun |= word.upos == "NOUN" and language in _CAPITAL_NOUNS
            if is_noun or (language == ENGLISH and is_always_capital(word)):
                return self._replace(opens=False)
        return self._replace(text=self.text.lower(), opens=False)


def new_pieces(text: str) -> list[Piece]:
    """The pieces of some words that the source lacks. The first joins what stands before it only if it is a mark."""
    tokens = _TOKEN.findall(text)
    pieces = []
    for number, (gap, token) in enumerate(tokens):
        joins_next = not tokens[number + 1][0] if number + 1 < len(tokens) else token in MARKS["opening"]
        is_closing = token in MARKS["closing"] or is_clitic(token)
        pieces.append(Piece(token, gap if number or is_closing else " ", None, joins_next, is_changed=True))
    return pieces


def _is_stray(before: Piece | None, comma: Piece, after: Piece | None) -> bool:
    if comma.text != "," or (before and after and comma.follows(before) and after.follows(comma)):
        return False
    if before is None or after is None:
        return True
    is_after_mark = before.leads or (before.text in MARKS["separating"] and not comma.follows(before))
    return is_after_mark or (after.text in MARKS["separating"] | {")", "]"} and not after.follows(comma))


def _without_stray_marks(pieces: Sequence[Piece]) -> list[Piece]:
    kept: list[Piece] = []
    for piece, after in zip(pieces, [*pieces[1:], None]):
        before = kept[-1] if kept else None
        is_seam = before is not None and not piece.follows(before)
        if before and is_seam and (before.text, piece.text) in (*_BRACKETS, ('"', '"')):
            kept.pop()
        elif before and is_seam and piece.text == "." and before.text.endswith("."):
            continue
        elif not _is_stray(before, piece, after):
            kept.append(piece)
    return kept


def _mended_english(before: Piece, piece: Piece) -> tuple[Piece, Piece]:
    """Two neighbours that are new to each other, with the right article, and with no half of a contraction."""
    if before.text.lower() in ("a", "an") and (before.word is None or before.word.upos == "DET") and not piece.is_mark:
        article = article_before(piece.text)
        return before._replace(text=article.capitalize() if before.text[0] == "A" else article), piece
    is_negation = standing_alone(piece.text, None) == "not"
    if is_negation and piece.follows(before) and before.text.lower() != "am":
        return before, piece
    if before.word and before.word.upos == "AUX" and not is_clitic(before.text):
        before = before._replace(text=standing_alone(before.text, before.word))
    whole = standing_alone(piece.text, piece.word) if is_clitic(piece.text) else piece.text
    if whole != piece.text:
        piece = piece._replace(text=whole, gap=" ")
    if before.text.lower() == "can" and piece.text == "not":
        return before._replace(text=f"{before.text}not"), piece._replace(text="", gap="", word=None)
    return before, piece


def elision_problem(pieces: Sequence[Piece], language: str) -> bool:
    """Whether a seam would need a vowel dropped or restored, as the French "n'est" would to become "ne sont"."""
    eliding = word_lists(__file__)["eliding"].get(language)
    for before, piece in pairwise(pieces) if eliding else ():
        if piece.is_changed or not piece.follows(before):
            starts_with_vowel = piece.text[0].lower() in _VOWELS
            if before.text.lower() in (eliding or ()) if starts_with_vowel else before.leads and not before.is_mark:
                return True
    return False


def is_left_open(text: str) -> bool:
    """Whether a bracket or a quotation lacks one of its ends."""
    german = text.count("„")  # A German quotation ends with the mark that begins an English one.
    counts = [(text.count(first) - german * (first == "“"), text.count(last)) for first, last in _BRACKETS]
    return text.count('"') % 2 == 1 or any(opened != closed for opened, closed in counts)


def written(pieces: Sequence[Piece], language: str, space: str) -> str:
    """The text of some pieces. `space` is what the language puts between words."""
    kept = _without_stray_marks(pieces)
    gaps = [""]
    for number in range(1, len(kept)):
        before, piece = kept[number - 1 : number + 1]
        is_seam = not piece.follows(before)
        if language == ENGLISH and (is_seam or piece.is_changed or before.is_changed):
            before, piece = kept[number - 1 : number + 1] = _mended_english(before, piece)
        if not is_seam or (before.word is None and piece.word is None and before.joins_next):
            gaps.append(piece.gap)
        else:
            gaps.append("" if before.leads or piece.closes or not piece.text else piece.gap or space)
    return "".join((gap and (gap if space else "")) + piece.text for gap, piece in zip(gaps, kept))
