"""The checks of what a task's targets stand for: words, phrases with heads, and chains of mentions.

The built-in tasks use these on every record, so they read targets as JSON, which is several times quicker.
"""

from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise

from recast.annotation.spans import Span, Spans, overlap
from recast.annotation.targets import Target
from recast.core.json_rows import Json
from recast.schemas.definition import Constraints
from recast.schemas.marks import Breach, Where

Sound = Mapping[int, Json]  # the well-formed targets of a record, by their positions in it


def chains_of(links: Iterable[Spans]) -> dict[Span, frozenset[Span]]:
    """For each span that has a link, all those that a path of links leads to, itself included."""
    chains: dict[Span, frozenset[Span]] = {}
    for first, second in links:
        if second not in chains.get(first, ()):
            chain = chains.get(first, frozenset([first])) | chains.get(second, frozenset([second]))
            chains.update(dict.fromkeys(chain, chain))
    return chains


def _word_breaches(targets: Sound) -> Iterator[Breach]:
    in_order = sorted((target["span1"], position) for position, target in targets.items())
    for (earlier, _), (span, position) in pairwise(in_order):
        if span != earlier and span[0] < earlier[1]:
            message = f"{span} shares a token with {earlier}, but each target is one word"
            yield Breach("span-overlap", message, Where("target", position))


def _side_breaches(targets: Sound, boundary: int) -> Iterator[Breach]:
    for position, row in targets.items():
        target = Target.from_json(row)
        spans = [*target.spans, target.phrase or target.span1]
        if min(start for start, _ in spans) < boundary < max(end for _, end in spans):
            message = f"{target.label!r} on {row['span1']} reaches into both the premise and the hypothesis"
            yield Breach("label-side", message, Where("target", position))


def _phrase_breaches(targets: Sound) -> Iterator[Breach]:
    for position, row in targets.items():
        target = Target.from_json(row)
        # A noun such as "teacher" may be an argument of itself.
        if target.phrase and target.span1 != target.span2 and overlap(target.phrase, target.span1):
            message = f"the phrase {list(target.phrase)} may not cover {row['span1']}, whose {target.label!r} it is"
            yield Breach("span-overlap", message, Where("target", position))


def _chain_breaches(targets: Sound, linking: str) -> Iterator[Breach]:
    pairs = {position: (tuple(row["span1"]), tuple(row["span2"])) for position, row in targets.items()}
    chains = chains_of(pair for position, pair in pairs.items() if targets[position]["label"] == linking)
    met = set()
    for position, (first, second) in pairs.items():
        if first != second and (second, first) in met:
            message = f"{list(first)} and {list(second)} are labelled in both directions, but a pair has one label"
            yield Breach("label-conflict", message, Where("target", position))
        elif targets[position]["label"] != linking and second in chains.get(first, ()):
            message = f"{list(first)} and {list(second)} are not {linking!r}, though other links put them in one chain"
            yield Breach("chain-broken", message, Where("target", position))
        met.add((first, second))


def structure_breaches(targets: Sound, rules: Constraints, boundary: int | None) -> Iterator[Breach]:
    """What a record does against the constraints by_word, one_side, phrase_apart and chains."""
    if rules.by_word:
        yield from _word_breaches(targets)
    if rules.one_side and boundary:
        yield from _side_breaches(targets, boundary)
    if rules.phrase_apart:
        yield from _phrase_breaches(targets)
    if rules.chains:
        yield from _chain_breaches(targets, rules.chains)
