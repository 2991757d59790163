"""Phrases as a tag on each word. IO, IOB1, IOB2, BIOES, BILOU and BMES are read, and IOB2 is written."""

import re
from collections.abc import Iterable, Sequence
from itertools import product

from recast.annotation.sentence import Phrase
from recast.annotation.targets import Target
from recast.core.errors import InputError

BLANK = frozenset({"_", "-", "*", ""})
UNTYPED = "entity"
_PLACE = "(?P<place>[BIESLUMbieslum])"
# A label has no further tag inside it, and no number such as WebAnno's PER[3].
_LABEL = r"(?P<label>(?!.*[^\w-][BI][-_]\w|.*[-_][BI][^\w-]|.*\[\d+\])[^\s|][^|\t]*)"
_PLAIN = "PER"
# Each scheme, by an example of it.
_SCHEMES = {
    "B-PER": re.compile(rf"{_PLACE}[-_]{_LABEL}"),
    "PER-B": re.compile(rf"{_LABEL}[-_]{_PLACE}"),
    "B": re.compile(_PLACE),
    _PLAIN: re.compile(r"(?P<label>[^\W\d_]{2,}+([-_/ ][^\W\d_]{2,}+)*)"),
}
_TYPED = re.compile(r"[BIESLUM][-_]\S.*|[bi]-\S+|.+[-_][BIES]")
_SPELT_OUT_PLACE = re.compile(r"(?:^|[-_ ])(?:inside|continue|cont|middle)(?:$|[-_ ])", re.IGNORECASE)
# Whatever has these among its values holds names, however it is laid out.
USUAL_NAME_TYPE = re.compile(r"(?<![A-Za-z])(?:PERS?|PERSON|LOC|LOCATION|GPE|ORG|ORGANI[SZ]ATION)(?![A-Za-z])")
_STARTS = "BSU"
_ENDS = "ELSU"
_LONGEST_TAG = 200
Steps = list[tuple[str, str]]  # For each phrase that a word is in: the word's place there, such as B, and the label.


def is_typed(cell: str) -> bool:
    """Whether a cell seems to be a tag such as B-PER or PER-B."""
    return bool(_TYPED.fullmatch(cell))


def is_tag(cell: str) -> bool:
    """Whether a cell seems to be a tag of any scheme. That only finds a column; `TagColumn` then decides."""
    return cell in ("O", "o", "B", "I") or is_typed(cell)


def _step(tag: str) -> tuple[str, str, str] | None:
    """The scheme, the place and the label of one tag."""
    for scheme, pattern in _SCHEMES.items() if len(tag) <= _LONGEST_TAG else ():
        if found := pattern.fullmatch(tag):
            parts = found.groupdict()
            return scheme, parts.get("place", "I").upper(), parts.get("label", UNTYPED).strip()
    return None


class TagColumn:
    """One column of tags. All of them must be of one scheme, with one sign for a word outside every phrase.

    Args:
        label_names: the tags that the numbers 0, 1, 2... stand for.
    """

    def __init__(self, label_names: Sequence[str] = ()) -> None:
        self._numbered = {str(number): name for number, name in enumerate(label_names)}
        self._known: dict[str, Steps] = {}
        self._scheme = ""
        self._first = ""
        self._outside: str | None = None
        self._outside_at = ""

    @property
    def labels_every_word(self) -> bool:
        """Whether no word has been outside a phrase so far, and the tags are plain, as parts of speech are, or B-O."""
        return self._outside is None and (self._scheme == _PLAIN or not self._known.keys().isdisjoint(("B-O", "I-O")))

    def _parsed(self, tag: str, where: str) -> Steps:
        """Raises ValueError with what is wrong with the tag."""
        if tag in BLANK or tag in ("O", "o"):
            if self._outside not in (None, tag.upper()):
                has = repr(self._outside) if self._outside else "no tag"
                raise ValueError(f"words outside a phrase need one sign, and that at {self._outside_at} has {has}")
            self._outside, self._outside_at = tag.upper(), where
            return []
        if tag.lstrip("-").isdigit() and not self._scheme:
            raise ValueError("if the tags are numbers, name them all in order, as in --label-names O,B-PER,I-PER")
        # I-ORG|B-LOC and I-ORG,B-LOC each mark two phrases.
        stacked = [_step(part.strip()) for part in re.split("[|,]", tag) if part.strip() != "O"]
        if all(stacked) and len({step[0] for step in stacked if step}) > 1:
            raise ValueError("it may be one label or several; give each its own B or I, or rename the label")
        steps = []
        for step in stacked if all(stacked) else [_step(tag)]:
            if step is None:
                raise ValueError(f"it is of none of the schemes {', '.join(_SCHEMES)}")
            self._require_one_scheme(tag, step[0])
            steps.append(step[1:])
        return steps

    def _require_one_scheme(self, tag: str, scheme: str) -> None:
        self._scheme = self._scheme or scheme
        self._first = self._first or tag
        if scheme != self._scheme:
            may_be_header = self._scheme == _PLAIN and len(self._known) == 1
            advice = f"; if that is a header, pass --column tags={self._first}" if may_be_header else ""
            raise ValueError(f"it is not of the same scheme as {self._first!r} before it{advice}")
        partners = {"B": "I", "I": "B"}
        twins = (partners.get(tag[0], "?") + tag[1:], tag[:-1] + partners.get(tag[-1], "?"))
        if scheme == _PLAIN and (_SPELT_OUT_PLACE.search(tag) or not self._known.keys().isdisjoint(twins)):
            raise ValueError("a word's place in its phrase must be a letter and a hyphen, as in B-PER and I-PER")

    def steps(self, tag: str, where: str) -> Steps:
        """What a tag says of its word. One that does not fit the column is refused, with the place `where` it is."""
        if tag not in self._known:
            try:
                self._known[tag] = self._parsed(self._numbered.get(tag, tag).strip(), where)
            except ValueError as error:
                problem = f"the tag {tag[:_LONGEST_TAG]!r} cannot be read" if tag else "a word has no tag"
                raise InputError(f"{where}: {problem}: {error}") from error
        return self._known[tag]


def phrases_of(words: Iterable[Steps]) -> list[Phrase]:
    """The phrases of a sentence, from the steps of each word."""
    phrases: list[Phrase] = []
    were_open: list[int] = []
    for index, steps in enumerate(words):
        are_open = []
        for place, label in steps:
            alike = [number for number in were_open if phrases[number].label == label]
            if alike and place not in _STARTS:
                number = alike[0]
                were_open.remove(number)
                phrases[number] = phrases[number]._replace(end=index + 1)
            else:
                number = len(phrases)
                phrases.append(Phrase(index, index + 1, label))
            if place not in _ENDS:
                are_open.append(number)
        were_open = are_open
    return phrases


def tagged_phrases(tags: Iterable[str], where: str = "tags", column: TagColumn | None = None) -> list[Phrase]:
    """The phrases that a sentence's tags mark.

    Args:
        tags: one for each word.
        where: the sentence's place, for an error.
        column: that of the whole file, whose scheme they must keep to.
    """
    column = column or TagColumn()
    return phrases_of(column.steps(tag, where) for tag in tags)


def bio_tag_names(labels: Iterable[str]) -> list[str]:
    """Every tag that `bio_tags` can give for these labels."""
    return ["O", *(f"{prefix}-{label}" for label, prefix in product(labels, "BI"))]


def bio_tags(targets: Iterable[Target], length: int) -> list[str]:
    """The tag of each of so many tokens, from targets that do not overlap."""
    tags = ["O"] * length
    for target in targets:
        start, end = target.span1
        tags[start:end] = [f"B-{target.label}", *[f"I-{target.label}"] * (end - start - 1)]
    return tags
