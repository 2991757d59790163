"""What no schema forbids, but is probably a slip of an annotator's."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import combinations, starmap
from typing import NamedTuple

from recast.annotation.records import Record
from recast.annotation.spans import Parts, words_in
from recast.annotation.targets import Target
from recast.core.findings import Finding
from recast.core.identity import digest

CONTEXT_TOKENS = 2  # on either side of a span
COMMON = 3  # A name that is used so often is taken to be spelt as it was meant.
_COMPARED_VALUES = 100
_SHORTEST_MISSPELT = 3  # Any two shorter names are a letter or two apart.


class Spot(NamedTuple):
    """A line of a file."""

    file: str
    line: int


def _is_a_letter_away(rare: str, common: str) -> bool:
    """ARG1 and ARG2, which differ only in a number, are two labels. So are B-PER and I-PER."""
    from rapidfuzz.distance import OSA

    if rare.casefold() == common.casefold():
        return True
    if min(len(rare), len(common)) < _SHORTEST_MISSPELT or rare[1:2] == common[1:2] == "-":
        return False
    same_letters = [c for c in rare if not c.isdigit()] == [c for c in common if not c.isdigit()]
    return not same_letters and OSA.distance(rare.casefold(), common.casefold(), score_cutoff=1) <= 1


def _context(record: Record, tokens: list[str], place: tuple[Parts, ...]) -> bytes:
    """A hash of a target's words and of those around them. In a pair, the whole other sentence may decide a label."""
    if record.boundary is not None:
        return digest(record.text, record.nli_label, place)
    pieces = []
    for parts in place:
        start = parts[0][0]
        end = parts[-1][1]
        before = tokens[max(0, start - CONTEXT_TOKENS) : start]
        pieces.append((before, words_in(parts, tokens), tokens[end : end + CONTEXT_TOKENS]))
    return digest(pieces)


class Slips:
    """Is shown a project's targets, and then says which look like slips."""

    def __init__(self) -> None:
        # For labels, under "", and for each attribute: how often each name is used, and where first.
        self._uses: dict[str, Counter[str]] = defaultdict(Counter)
        self._first_use: dict[tuple[str, str], Spot] = {}
        # For each context, the places of each set of labels that it has.
        self._ways: dict[bytes, dict[tuple[str, ...], list[Spot]]] = defaultdict(dict)
        self._words: dict[bytes, str] = {}

    def add_names(self, target: Target, spot: Spot) -> None:
        """Count a target's label and the values of its attributes."""
        for kind, name in {**target.attributes, "": target.label}.items():
            self._uses[kind][str(name)] += 1
            self._first_use.setdefault((kind, str(name)), spot)

    def add_contexts(self, record: Record, targets: list[tuple[Target, Spot]]) -> None:
        """Note how a record's targets, each with its place in a file, label their words."""
        tokens = record.tokens
        by_place: dict[tuple[Parts, ...], list[tuple[str, Spot]]] = defaultdict(list)
        for target, spot in targets:
            by_place[target.parts].append((target.label, spot))
        for place, stacked in by_place.items():
            context = _context(record, tokens, place)
            labels = tuple(sorted({label for label, _ in stacked}))
            self._ways[context].setdefault(labels, []).append(stacked[0][1])
            if len(self._ways[context]) > 1:
                self._words[context] = " -> ".join(f"“{words_in(parts, tokens)}”" for parts in place)

    def _misspellings(self) -> Iterator[Finding]:
        for kind, uses in self._uses.items():
            common = [name for name, count in uses.most_common() if count >= COMMON]
            if kind and any(starmap(_is_a_letter_away, combinations(common[:_COMPARED_VALUES], 2))):
                continue  # Its values are codes, among which that is no sign of anything.
            for rare in (name for name, count in uses.items() if count == 1):
                meant = next((name for name in common if _is_a_letter_away(rare, name)), None)
                if meant:
                    what = f"the value {rare!r} of {kind}" if kind else f"the label {rare!r}"
                    message = f"{what} is used once, and {meant!r} {uses[meant]:,} times"
                    yield Finding("label-misspelt", *self._first_use[kind, rare], message)

    def _inconsistencies(self) -> Iterator[Finding]:
        """Each is reported where the rarer labelling stands, or of two equally common, the later."""
        for context, words in self._words.items():
            ways = self._ways[context]
            usual = max(ways, key=lambda labels: len(ways[labels]))
            elsewhere = f"{' and '.join(usual)} in the same context at {ways[usual][0].file}:{ways[usual][0].line}"
            for labels, spots in ways.items():
                for spot in spots if labels != usual else ():
                    yield Finding(
                        "label-inconsistent", *spot, f"{words} is {' and '.join(labels)} here, but {elsewhere}"
                    )

    def findings(self) -> list[Finding]:
        """The probable slips, as warnings."""
        return [*self._misspellings(), *self._inconsistencies()]
