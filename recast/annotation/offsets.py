"""Carrying spans between two ways of dividing one text: into other tokens, or into characters."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target


class Misfit(Exception):
    """A span has no place among the other tokens. The message says why."""


def character_starts(tokens: Iterable[str]) -> list[int]:
    """Where each token starts in the text that joins them with spaces, and where a further one would."""
    return list(accumulate((len(token) + 1 for token in tokens), initial=0))


class Letters:
    """Where a record's tokens lie among the letters of its text, which no way of dividing it changes.

    Args:
        tokens: the record's.
        skipped: tokens that do not count, because the text that it is compared with lacks them.
    """

    def __init__(self, tokens: Sequence[str], skipped: Span = (0, 0)) -> None:
        self.skipped = range(*skipped)
        lengths = (0 if index in self.skipped else len(token) for index, token in enumerate(tokens))
        self.starts = list(accumulate(lengths, initial=0))

    def of(self, span: Span) -> Span:
        """A span of tokens, counted in letters."""
        start, end = span
        if not 0 <= start < end < len(self.starts):
            raise Misfit("a span lies outside the text")
        return self.starts[start], self.starts[end]

    def touched(self, letters: Span) -> Span:
        """The tokens that hold any of these letters."""
        start, end = letters
        if not 0 <= start < end <= self.starts[-1]:
            raise Misfit("a span lies outside the text")
        return bisect_right(self.starts, start) - 1, bisect_left(self.starts, end)

    def skips(self, target: Target) -> bool:
        """Whether the target stands on tokens that do not count."""
        return any(start in self.skipped for start, _ in target.spans)


def letters_of_both(first: Record, second: Record) -> tuple[Letters, Letters]:
    """Of two records of one source row. Words that recast added count only if both have the same ones."""
    if first.text.replace(" ", "") == second.text.replace(" ", ""):
        return Letters(first.tokens), Letters(second.tokens)
    return Letters(first.tokens, first.added), Letters(second.tokens, second.added)


class TokenMap:
    """The way from the tokens of one record, the `source`, to those of another record of the same row, the `goal`."""

    def __init__(self, source: Record, goal: Record) -> None:
        self._is_same = source.text == goal.text
        self.source, self.goal = letters_of_both(source, goal)

    def span(self, span: Span) -> Span:
        """The same letters as a span of the goal's tokens. Raises Misfit."""
        letters = self.source.of(span)
        tokens = self.goal.touched(letters)
        if self.goal.of(tokens) != letters:
            raise Misfit("a span's end now falls inside a token")
        return tokens

    def targets(self, targets: Iterable[Target], *, by_token: bool = False) -> list[Target]:
        """The targets on the goal's tokens, without those on added words that it lacks. Raises Misfit.

        With `by_token`, each token takes the labels of the letters that it holds, even if it then has two.
        """
        if self._is_same:
            return list(targets)
        moved: dict[object, Target] = {}
        for target in targets:
            if self.source.skips(target):
                continue
            for one in self._on_each_token(target) if by_token else [self._target(target)]:
                moved.setdefault((one.parts, one.label), one)
        return list(moved.values())

    def _on_each_token(self, target: Target) -> list[Target]:
        tokens = range(*self.goal.touched(self.source.of(target.span1)))
        bare = _without_counts(target)
        return [Target((token, token + 1), bare.label, info=bare.info) for token in tokens]

    def _target(self, target: Target) -> Target:
        parts = [tuple(map(self.span, stretches)) for stretches in target.parts]
        moved = Target.on(list(map(self.span, target.spans)), target.label, _without_counts(target).info, parts=parts)
        if target.phrase:
            moved = moved.but(phrase=self.goal.touched(self.source.of(target.phrase)))
        if target.filler is not None:
            moved = moved.but(filler=self.goal.touched(self.source.of((target.filler, target.filler + 1)))[0])
        return moved


def _without_counts(target: Target) -> Target:
    """A number in a target's info, or a list of them, may count tokens, and so does not hold among others."""
    texts = {key: value for key, value in target.info.items() if isinstance(value, str)}
    return Target.on(target.spans, target.label, texts, attributes=target.attributes or None)
