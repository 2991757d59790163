"""From the words of a match to spans of tokens."""

from collections.abc import Iterable, Sequence

from recast.annotation.sentence import ROOT, Word
from recast.annotation.spans import Span
from recast.annotators.pattern_tasks.definition import SpanRule
from recast.patterns import Match


def _subtree(rule: SpanRule, match: Match) -> list[Word]:
    top = match[rule.subtree or ""]
    left_out = {match[name] for name in rule.without if name in match}
    left_out.update(top.dependents(*rule.without))
    words = [top]
    for word in words:
        words += [child for child in word.children if child not in left_out]
    return [word for word in words if word not in left_out]


def _runs(words: Iterable[Word]) -> list[list[Word]]:
    runs: list[list[Word]] = []
    for word in sorted(words, key=lambda word: word.index):
        if runs and runs[-1][-1].index + 1 == word.index:
            runs[-1].append(word)
        else:
            runs.append([word])
    return runs


def _trimmed(run: list[Word], top: Word) -> list[Word]:
    """A run of words without the punctuation at its edges, which is no part of a phrase."""
    kept = [number for number, word in enumerate(run) if word.relation != "punct" or word is top]
    return run[kept[0] : kept[-1] + 1] if kept else []


def word_runs(rule: SpanRule, match: Match, words: Sequence[Word]) -> list[list[Word]]:
    """The unbroken runs of words that a span covers. A subtree may have several; the anchor gives none."""
    ends = [match[name] for name in rule.names]
    if any(word.index == ROOT for word in ends):
        return []
    if rule.word:
        return [ends]
    if rule.subtree:
        runs = [_trimmed(run, ends[0]) for run in _runs(_subtree(rule, match))]
    else:
        first, last = sorted(word.index for word in ends)
        runs = [list(words[first : last + 1] if rule.stretch else words[first + 1 : last])]
    return [run for run in runs if run]


def token_span(run: Sequence[Word], offset: int) -> Span:
    """The tokens of a run of words, in a sentence that starts at `offset` in its record."""
    return offset + run[0].span[0], offset + run[-1].span[1]
