"""The one way to match two annotations of a text. Scores, comparisons, agreement, conflicts and learning all use it."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from recast.annotation.offsets import Letters, letters_of_both
from recast.annotation.records import UNKNOWN, Record
from recast.annotation.spans import Parts, Span, Spans, overlap
from recast.annotation.targets import Target
from recast.annotation.unknown import Unknown

_Place = tuple[Parts, ...]


def say_the_same(one: Target, other: Target) -> bool:
    """Whether two targets on one place have the same label, attributes and phrase. One may leave its phrase out."""
    if one.label != other.label or one.attributes != other.attributes:
        return False
    return one.phrase == other.phrase or not (one.phrase and other.phrase)


@dataclass(frozen=True, slots=True)
class Match:
    """What each of two annotations says at one place. The spans count the tokens of the first."""

    spans: Spans
    first: tuple[Target, ...]
    second: tuple[Target, ...]

    @property
    def agreed(self) -> list[Target]:
        """The first's targets that the second has too."""
        return [one for one in self.first if any(say_the_same(one, other) for other in self.second)]

    @property
    def is_same(self) -> bool:
        """Whether the two say just the same here."""
        return len(self.first) == len(self.second) == len(self.agreed)


class Counts(NamedTuple):
    """How many targets two annotations share, and how many each has.

    In `judged` a target counts once, whether it is shared, relabelled, or in only one of the two.
    """

    agreed: int
    first: int
    second: int
    judged: int


def counted(matches: Iterable[Match]) -> Counts:
    """The sums over some places."""
    agreed = first = second = judged = 0
    for one in matches:
        agreed += len(one.agreed)
        first += len(one.first)
        second += len(one.second)
        judged += max(len(one.first), len(one.second))
    return Counts(agreed, first, second, judged)


def marking(matches: Iterable[Match], background: Collection[str]) -> list[Match]:
    """The matches without the labels that mark nothing, such as `none` or a negative edge."""
    kept = []
    for one in matches:
        first = tuple(target for target in one.first if target.label not in background)
        second = tuple(target for target in one.second if target.label not in background)
        if first or second:
            kept.append(Match(one.spans, first, second))
    return kept


class _Units:
    """The stretches of a text at whose ends both of two records end a token. Each is given in the first's tokens."""

    def __init__(self, first: Letters, second: Letters) -> None:
        self._first = first
        self._cuts = sorted(set(first.starts) & set(second.starts))

    def _span(self, span: Span, letters: Letters) -> Span:
        start, end = letters.of(span)
        widened = self._cuts[bisect_right(self._cuts, start) - 1], self._cuts[bisect_left(self._cuts, end)]
        return self._first.touched(widened)

    def _target(self, target: Target, letters: Letters) -> Target:
        parts = [tuple(self._span(stretch, letters) for stretch in stretches) for stretches in target.parts]
        spans = [self._span(span, letters) for span in target.spans]
        phrase = target.phrase and self._span(target.phrase, letters)
        return Target.on(spans, target.label, target.info, parts=parts, phrase=phrase)

    def _unknown(self, unknown: Unknown, letters: Letters) -> Unknown:
        on_source = (spans for spans in unknown.targets if not any(start in letters.skipped for start, _ in spans))
        targets = frozenset(tuple(self._span(span, letters) for span in spans) for spans in on_source)
        return Unknown(targets, frozenset(self._span(span, letters) for span in unknown.sentences), unknown.rest)

    def record(self, record: Record, letters: Letters) -> Record:
        """The record on the units. A unit of several tokens takes the label of its first word, before any sign's."""
        is_sign = [not any(map(str.isalnum, token)) for token in record.tokens]
        ranked: dict[_Place, list[tuple[list, Target]]] = defaultdict(list)
        for target in record.targets:
            if not letters.skips(target):
                moved = self._target(target, letters)
                ranked[moved.parts].append(([(is_sign[start], start) for start, _ in target.spans], moved))
        targets = []
        for candidates in ranked.values():
            best = min(rank for rank, _ in candidates)
            targets += [target for rank, target in candidates if rank == best]
        return record.with_targets(targets).with_info({UNKNOWN: self._unknown(record.unknown, letters).to_json()})


def _token_by_token(record: Record) -> Record:
    targets = []
    for target in record.targets:
        targets += [Target((token, token + 1), target.label, info=target.info) for token in range(*target.span1)]
    return record.with_targets(targets)


def _on_the_same_tokens(first: Record, second: Record) -> tuple[Record, Record]:
    if first.text == second.text:
        return first, second
    first_letters, second_letters = letters_of_both(first, second)
    units = _Units(first_letters, second_letters)
    return units.record(first, first_letters), units.record(second, second_letters)


def _by_place(targets: Iterable[Target]) -> dict[_Place, dict[str, Target]]:
    places: dict[_Place, dict[str, Target]] = {}
    for target in targets:
        places.setdefault(target.parts, {}).setdefault(target.label, target)
    return places


def match(first: Record, second: Record, *, by_token: bool = False) -> list[Match]:
    """What two annotations of one text say at each place that either labels, in the order of the text.

    A place that is unknown to either is left out. Where their tokens differ, spans are widened to the ends that both
    have, and words that recast added count only if both have the same ones. A span outside its text raises Misfit.

    Args:
        first, second: two records of one source row.
        by_token: whether a span gives its label to each of its tokens.
    """
    if by_token:
        first, second = _token_by_token(first), _token_by_token(second)
    first, second = _on_the_same_tokens(first, second)
    ours, theirs = _by_place(first.targets), _by_place(second.targets)
    our_unknown, their_unknown = first.unknown, second.unknown
    matches = []
    for place in sorted(ours.keys() | theirs.keys()):
        spans = tuple((parts[0][0], parts[-1][1]) for parts in place)
        if (place not in ours and our_unknown.hides(spans)) or (place not in theirs and their_unknown.hides(spans)):
            continue
        matches.append(Match(spans, tuple(ours.get(place, {}).values()), tuple(theirs.get(place, {}).values())))
    return matches


def differences(first: Record, second: Record, *, by_token: bool = False, negatives: Collection[str] = ()) -> int:
    """At how many places two annotations differ, counting the labelled spans that their edges join.

    Args:
        first: one annotation of a text.
        second: another of the same text.
        by_token: whether the task labels each token by itself.
        negatives: the labels of edges that say no more than their absence would.
    """
    matches = marking(match(first, second, by_token=by_token), negatives)
    matches += match(first.with_targets(first.end_spans), second.with_targets(second.end_spans))
    return sum(not one.is_same for one in matches)


def overlapping(matches: Sequence[Match]) -> int:
    """How many targets, of both annotations, overlap one of the other's that has their label."""

    def meet(one: Target, other: Target) -> bool:
        return one.label == other.label and all(map(overlap, one.spans, other.spans))

    ours = [target for one in matches for target in one.first]
    theirs = [target for one in matches for target in one.second]
    met = 0
    for targets, others in ((ours, theirs), (theirs, ours)):
        met += sum(any(meet(target, other) for other in others) for target in targets)
    return met
