"""Where the words of test items stand among a model's subwords, for interventions in other libraries."""

from collections.abc import Iterable, Sequence
from itertools import takewhile
from typing import Any

from recast.behaviour.items import PairItem
from recast.behaviour.passes import EncodedText
from recast.core.json_rows import Json


def _shared_start(sequences: Iterable[Iterable[Any]]) -> int:
    return len(list(takewhile(lambda alike: len(set(alike)) == 1, zip(*sequences))))


def differing(own: Sequence[Any], others: Iterable[Sequence[Any]]) -> range:
    """The places in a sequence between the start and the end that it shares with all the others."""
    sequences = [own, *others]
    start = _shared_start(sequences)
    shared_end = _shared_start(reversed(sequence[start:]) for sequence in sequences)
    return range(start, len(own) - shared_end)


def position_row(condition: str, text: str, inputs: Json, regions: list[list[int]], changed: Iterable[int]) -> Json:
    """One input of a model, as a row of `positions`."""
    return {
        "condition": condition,
        "text": text,
        "inputs": dict(inputs),
        "positions": [place for region in regions for place in region],
        "regions": regions,
        "changed": list(changed),
    }


def pair_row(condition: str, pair: PairItem, encoded: EncodedText) -> Json:
    """The row of an NLI pair. Its regions are the premise and the hypothesis, and those two are compared."""
    premise, hypothesis = (text.split() for text in pair.texts)
    boundary = len(premise)

    def places(words: Sequence[int]) -> list[int]:
        return [place for place, word in enumerate(encoded.words) if word in words]

    changed = [*differing(premise, [hypothesis]), *(boundary + word for word in differing(hypothesis, [premise]))]
    regions = [places(range(boundary)), places(range(boundary, boundary + len(hypothesis)))]
    return position_row(condition, " ".join(pair.texts), encoded.inputs, regions, places(changed))
