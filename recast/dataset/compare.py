"""`compare`: how far two annotations of the same texts agree, even where their tokens differ."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from recast.core.errors import DataError, InputError
from recast.core.records import Json, Record, Span
from recast.dataset.folder import Dataset, open_dataset

ABSENT = "(absent)"


@dataclass(frozen=True)
class Comparison:
    """The first dataset is the reference. `kappa` is None where both give one and the same label throughout."""

    matched: int
    only_first: int
    only_second: int
    targets: int
    agreement: float
    kappa: float | None
    labels: dict[str, Json]
    disagreements: list[Json]


def _offsets(record: Record) -> list[int]:
    return [0, *accumulate(map(len, record.tokens))]


def _labels_on_units(record: Record, cuts: list[int], by_token: bool) -> dict[tuple[Span, ...], str]:
    """Units lie between the token boundaries that both records have. A unit takes the label of its first word."""
    offsets, tokens = _offsets(record), record.tokens
    found: dict[tuple[Span, ...], tuple[object, set[str]]] = {}
    for target in record.targets:
        for spans in [((i, i + 1),) for i in range(*target.span1)] if by_token else [target.spans]:
            units = tuple((bisect_right(cuts, offsets[a]) - 1, bisect_left(cuts, offsets[b])) for a, b in spans)
            rank = [(not any(map(str.isalnum, tokens[start])), start) for start, _ in spans]
            if units not in found or rank < found[units][0]:  # type: ignore[operator]
                found[units] = rank, set()
            if rank == found[units][0]:
                found[units][1].add(target.label)
    return {units: "+".join(sorted(labels)) for units, (_, labels) in found.items()}


def _pairs(first: Record, second: Record, by_token: bool) -> list[tuple[list[str], str, str]]:
    cuts = sorted(set(_offsets(first)) & set(_offsets(second)))
    ours, theirs = (_labels_on_units(record, cuts, by_token) for record in (first, second))
    token_at, tokens = {offset: i for i, offset in enumerate(_offsets(first))}, first.tokens
    return [
        (
            [" ".join(tokens[token_at[cuts[a]] : token_at[cuts[b]]]) for a, b in units],
            ours.get(units, ABSENT),
            theirs.get(units, ABSENT),
        )
        for units in sorted(ours.keys() | theirs.keys())
    ]


def compare(first: str | Path | Dataset, second: str | Path | Dataset) -> Comparison:
    """Records are matched by their letters, whatever their ids, splits and tokens."""
    first, second = open_dataset(first), open_dataset(second)
    if first.schema.kind != second.schema.kind:
        raise InputError("one dataset is a vertex task and the other an edge task")
    waiting: dict[str, deque[Record]] = defaultdict(deque)
    for record in second.records():
        waiting[record.text.replace(" ", "")].append(record)
    counts: Counter[tuple[str, str]] = Counter()
    matched, only_first, disagreements = 0, 0, []
    for record in first.records():
        if not (twins := waiting.get(record.text.replace(" ", ""))):
            only_first += 1
            continue
        twin, matched = twins.popleft(), matched + 1
        try:
            pairs = _pairs(record, twin, first.schema.constraints.every_token or second.schema.constraints.every_token)
        except (IndexError, TypeError) as error:
            raise DataError(f"record {record.id} has a span outside its text; run `recast validate`") from error
        counts.update((ours, theirs) for _, ours, theirs in pairs)
        if differing := [{"words": words, "first": a, "second": b} for words, a, b in pairs if a != b]:
            disagreements.append(
                {"first_id": record.id, "second_id": twin.id, "text": record.text, "targets": differing}
            )
    if not counts:
        raise DataError("the datasets share no text that has targets")
    return Comparison(
        matched, only_first, sum(map(len, waiting.values())), counts.total(), *_scores(counts), disagreements
    )


def _scores(counts: Counter[tuple[str, str]]) -> tuple[float, float | None, dict[str, Json]]:
    ours: Counter[str] = Counter()
    theirs: Counter[str] = Counter()
    for (a, b), count in counts.items():
        ours[a] += count
        theirs[b] += count
    observed = sum(counts[label, label] for label in ours) / counts.total()
    chance = sum(ours[label] * theirs[label] for label in ours) / counts.total() ** 2
    labels = {
        label: {
            "precision": 100 * counts[label, label] / theirs[label] if theirs[label] else 0.0,
            "recall": 100 * counts[label, label] / ours[label] if ours[label] else 0.0,
            "f1": 200 * counts[label, label] / (ours[label] + theirs[label]),
            "first": ours[label],
            "second": theirs[label],
        }
        for label in sorted((ours.keys() | theirs.keys()) - {ABSENT})
    }
    return 100 * observed, (observed - chance) / (1 - chance) if chance < 1 else None, labels
