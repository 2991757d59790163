"""The controlled design: each pair has a made-up twin, in which the replacement is an unrelated word.

Two rows trade their replacements, so every word and every place is as often aligned as not. Each two words
are used once, or a table could remember them.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from recast.annotation.examples import Example
from recast.annotation.records import Rejection
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.annotators.alignment.edits import changed_spans
from recast.annotators.sa_lex.substitutions import substitutions, words_apart
from recast.annotators.windows import by_windows, same_premise
from recast.core.identity import digest
from recast.rewriting.english import are_inflections
from recast.tasks.options import TaskOptions
from recast.tasks.task import Annotation, Item

PARTNERS_TRIED = 200
_VOWELS = tuple("aeiou")
_NOT_ONE_WORD = Rejection(
    "not-one-word", "the pair does not replace one word by another; --design released takes any pair"
)
_REPEATED = Rejection("repeated-words", "another row has the same two words")
_NO_PARTNER = Rejection("no-twin", "no other row has an unrelated word to trade; --design released needs none")


@dataclass(frozen=True)
class _Swap:
    """A row whose hypothesis replaces one word of its premise, which stands at `place` in the hypothesis's text."""

    row: int
    old: str
    new: str
    place: Span


def _swap(row: int, example: Example) -> _Swap | None:
    if example.rejection or len(example.texts) == 1:
        return None
    old, new = (list(re.finditer(r"\w+|[^\w\s]", text)) for text in example.texts)
    (a, b), (c, d) = changed_spans([word[0] for word in old], [word[0] for word in new])
    if b - a != 1 or d - c != 1 or not (old[a][0].isalpha() and new[c][0].isalpha()):
        return None
    if are_inflections(old[a][0], new[c][0]):
        return None
    return _Swap(row, old[a][0].lower(), new[c][0].lower(), new[c].span())


def _with_word(text: str, place: Span, word: str) -> str:
    before = text[: place[0]]
    replaced = text[slice(*place)]
    before = re.sub(r"\b([Aa])n? $", r"\1n " if word.startswith(_VOWELS) else r"\1 ", before)
    return before + (word.capitalize() if replaced[0].isupper() else word) + text[place[1] :]


def _kind(swap: _Swap, window: Sequence[Example]) -> tuple[bool, str]:
    """Words are traded within a kind, so that a twin stays as grammatical as cheap tests can make it."""
    capital = window[swap.row].texts[1][swap.place[0]].isupper() and swap.place[0] > 0
    return capital, next((ending for ending in ("ing", "ly", "s") if swap.new.endswith(ending)), "")


def with_twins(examples: Iterable[Example], options: TaskOptions) -> Iterator[Example]:
    """Each row that can have a twin, followed by that twin. The other rows are rejected."""
    return by_windows(examples, partial(_twinned, options=options), together=same_premise)


def _exchanged_words(swaps: Iterable[_Swap]) -> dict[str, set[str]]:
    exchanged: dict[str, set[str]] = defaultdict(set)
    for swap in swaps:
        for word in (swap.old, swap.new):
            exchanged[word] |= {swap.old, swap.new}
    return exchanged


def _traded_words(swaps: Sequence[_Swap], window: Sequence[Example], options: TaskOptions) -> dict[int, str]:
    """For each row that found a partner, the partner's replacement."""
    exchanged = _exchanged_words(swaps)

    def apart(one: str, other: str) -> bool:
        return exchanged[one].isdisjoint(exchanged[other]) and words_apart(one, other, options.wordnet)

    traded = {}
    waiting: dict[object, list[_Swap]] = defaultdict(list)
    for swap in swaps:
        pool = waiting[_kind(swap, window)]
        fitting = (
            other for other in pool[-PARTNERS_TRIED:] if apart(swap.old, other.new) and apart(other.old, swap.new)
        )
        if partner := next(fitting, None):
            pool.remove(partner)
            traded[swap.row] = partner.new
            traded[partner.row] = swap.new
        else:
            pool.append(swap)
    return traded


def _twinned(window: list[Example], options: TaskOptions) -> list[list[Example]]:
    swaps = {row: swap for row, example in enumerate(window) if (swap := _swap(row, example))}
    first_with: dict[frozenset[str], _Swap] = {}
    for swap in sorted(swaps.values(), key=lambda swap: digest(options.seed, *window[swap.row].texts)):
        first_with.setdefault(frozenset((swap.old, swap.new)), swap)
    traded = _traded_words(list(first_with.values()), window, options)
    refusals = dict.fromkeys(swaps, _REPEATED) | {swap.row: _NO_PARTNER for swap in first_with.values()}
    results = []
    for row, example in enumerate(window):
        if row in traded:
            texts = example.texts[0], _with_word(example.texts[1], swaps[row].place, traded[row])
            twin = replace(example, id=f"{example.id}#twin", texts=texts, label=None, fields={"twin_of": example.id})
            results.append([example, twin])
        else:
            results.append([replace(example, rejection=example.rejection or refusals.get(row, _NOT_ONE_WORD))])
    return results


def annotate_twin(item: Item) -> Annotation:
    """A row or its twin. They share their premise, and so their split."""
    edits = substitutions(*item.sentences)
    if len(edits) != 1:
        return Rejection("not-one-substitution", "the parser's tokens differ in more than one short phrase")
    ((old, new),) = edits
    cut = len(item.sentences[0])
    twin_of = item.example.fields.get("twin_of")
    label, rule = ("unaligned", "traded-word") if twin_of else ("aligned", "substitution")
    target = Target(old, label, (cut + new[0], cut + new[1]), rule=rule)
    return item.record([target], **({"made_up": "twin", "twin_of": twin_of} if twin_of else {}))
