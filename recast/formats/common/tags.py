"""Phrases as a tag on each word. IO, IOB1, IOB2, BIOES, BILOU and BMES are read, and IOB2 is written."""

import re
from collections.abc import Iterable, Sequence
from itertools import chain, product, zip_longest

from recast.annotation.sentence import Phrase
from recast.annotation.targets import Target

OUTSIDE = frozenset({"O", "_", "-", "*", ""})
PREFIXED_TAG = re.compile(r"([BIESLUM])[-_](\S+)")
UNTYPED = "entity"
_STARTS = ("B", "S", "U")
_ENDS = ("E", "L", "S", "U")


def _prefix_and_type(tag: str) -> tuple[str, str]:
    if tag in ("B", "I", "E", "S"):
        return tag, UNTYPED
    found = PREFIXED_TAG.fullmatch(tag)
    return (found[1], found[2]) if found else ("I", tag)


def _flat_phrases(tags: Sequence[str]) -> list[Phrase]:
    phrases: list[Phrase] = []
    is_open = False
    for index, tag in enumerate(tags):
        if tag in OUTSIDE:
            is_open = False
            continue
        prefix, label = _prefix_and_type(tag)
        if is_open and prefix not in _STARTS and phrases[-1].label == label:
            phrases[-1] = phrases[-1]._replace(end=index + 1)
        else:
            phrases.append(Phrase(index, index + 1, label))
        is_open = prefix not in _ENDS
    return phrases


def tagged_phrases(tags: Sequence[str]) -> list[Phrase]:
    """The phrases that the tags mark. A tag such as I-ORG|B-LOC marks nested ones, the outermost first."""
    levels = zip_longest(*(tag.strip().split("|") for tag in tags), fillvalue="O")
    return list(chain.from_iterable(map(_flat_phrases, levels)))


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
