"""The controlled design: two rows trade premises, so each stands once as the answer and once as a distractor."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from typing import Any

from recast.annotation.examples import ENTAILMENT, Example
from recast.annotators.windows import by_windows, same_premise
from recast.core.identity import digest, fraction
from recast.core.text import letters
from recast.storage.word_lists import word_lists
from recast.tasks.options import TaskOptions
from recast.tasks.task import Item

PARTNERS_TRIED = 50
BUCKET_PREMISES = 8


def _names(text: str) -> set[str]:
    """The capitalised words of a text, apart from such as "The"."""
    small_words = word_lists(__file__)["names"]["small_words"]
    return {word for word in re.findall(r"\b[A-Z]\w{2,}", text) if word.lower() not in small_words}


def _mentions_names_of(one: Example, other: Example) -> bool:
    """Whether one's premise has a name of the other's hypothesis."""
    return bool(_names(one.texts[0]) & _names(other.texts[1]))


def _unconnected(one: Example, other: Example) -> bool:
    return not _mentions_names_of(one, other) and not _mentions_names_of(other, one)


def lend_premises(examples: Iterable[Example], options: TaskOptions) -> Iterator[Example]:
    """Give each entailed row that finds a partner the partner's premise, as its field `distractor`."""
    return by_windows(examples, partial(_with_distractors, seed=options.seed), together=same_premise)


def _partners(window: list[Example], seed: int) -> Iterator[tuple[list[int], list[int]]]:
    """Yield pairs of premises that can trade, each as the numbers of its rows."""
    by_premise = defaultdict(list)
    for row, example in enumerate(window):
        if not example.rejection and len(example.texts) > 1 and example.label == ENTAILMENT:
            by_premise[example.split, example.texts[0]].append(row)
    # Partners are neighbours in an order set by content, within a bucket, so a lost row disturbs few others.
    # The number of buckets is a power of two, so that it seldom changes with the number of rows.
    buckets = 2 ** max(0, (len(by_premise) // BUCKET_PREMISES).bit_length() - 1)
    waiting: dict[object, list[list[int]]] = defaultdict(list)
    for split, premise in sorted(by_premise, key=lambda key: fraction(seed, key[1])):
        rows = by_premise[split, premise]
        pool = waiting[split, int(buckets * fraction(seed, premise))]
        for others in pool[:PARTNERS_TRIED]:
            if all(_unconnected(window[row], window[other]) for row in rows for other in others):
                pool.remove(others)
                yield rows, others
                break
        else:
            pool.append(rows)


def _with_distractors(window: list[Example], seed: int) -> list[list[Example]]:
    results = [[example] for example in window]
    for rows, others in _partners(window, seed):
        premises = window[rows[0]].texts[0], window[others[0]].texts[0]
        shared = tuple(f"premise:{digest(letters(text)).hex()[:12]}" for text in premises)
        for borrowers, lent in ((rows, premises[1]), (others, premises[0])):
            for row in borrowers:
                example = window[row]
                fields = example.fields | {"distractor": lent}
                results[row] = [replace(example, fields=fields, shares=example.shares + shared)]
    return results


@cache
def _tokenizer() -> Any:
    import spacy

    return spacy.blank("en").tokenizer


def distractor_tokens(item: Item) -> list[str]:
    """The tokens of the row's distractor. They are divided as the parser would, lest they give it away."""
    text = item.example.fields.get("distractor", "")
    return text.split() if item.options.pretokenized or not text else [token.text for token in _tokenizer()(text)]
