"""`compare`: how far two annotations of the same texts agree, even where their tokens differ."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.annotation.targets import Target
from recast.core.errors import DataError, InputError
from recast.core.json_rows import Json
from recast.dataset.folder import Dataset, open_dataset

ABSENT = "(absent)"


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`. `kappa` is None where both give one and the same label throughout."""

    matched: int
    only_first: int
    only_second: int
    targets: int
    agreement: float
    kappa: float | None
    labels: dict[str, Json]
    disagreements: list[Json]


def _offsets(record: Record) -> list[int]:
    """Where each token starts in the text without its spaces, and where the last one ends."""
    return [0, *accumulate(map(len, record.tokens))]


def _spans_of(target: Target, by_token: bool) -> list[tuple[Span, ...]]:
    """The target's spans, or each token of it by itself."""
    if by_token:
        return [((token, token + 1),) for token in range(*target.span1)]
    return [target.spans]


def _labels_on_units(record: Record, cuts: list[int], by_token: bool) -> dict[tuple[Span, ...], str]:
    """The record's labels, on units: the stretches between `cuts`, the token boundaries that both records have.

    A unit of several tokens takes the label of its first word, or if it has none, of its first token.
    """
    offsets = _offsets(record)
    tokens = record.tokens
    is_punctuation = [not any(map(str.isalnum, token)) for token in tokens]
    ranked_labels = defaultdict(list)
    for target in record.targets:
        for spans in _spans_of(target, by_token):
            units = tuple(
                (bisect_right(cuts, offsets[start]) - 1, bisect_left(cuts, offsets[end])) for start, end in spans
            )
            rank = [(is_punctuation[start], start) for start, _ in spans]
            ranked_labels[units].append((rank, target.label))
    found = {}
    for units, ranked in ranked_labels.items():
        best_rank, _ = min(ranked)
        found[units] = "+".join(sorted({label for rank, label in ranked if rank == best_rank}))
    return found


def _pairs(first: Record, second: Record, by_token: bool) -> list[tuple[list[str], str, str]]:
    """The words of each unit that either record labels, with the first's label and the second's."""
    cuts = sorted(set(_offsets(first)) & set(_offsets(second)))
    ours = _labels_on_units(first, cuts, by_token)
    theirs = _labels_on_units(second, cuts, by_token)
    token_at = {offset: number for number, offset in enumerate(_offsets(first))}
    tokens = first.tokens
    pairs = []
    for units in sorted(ours.keys() | theirs.keys()):
        words = [" ".join(tokens[token_at[cuts[start]] : token_at[cuts[end]]]) for start, end in units]
        pairs.append((words, ours.get(units, ABSENT), theirs.get(units, ABSENT)))
    return pairs


def compare(first: str | Path | Dataset, second: str | Path | Dataset) -> Comparison:
    """How far two annotations of the same texts agree.

    Records are matched by their letters, whatever their ids, splits and tokens.

    Args:
        first: the dataset that is taken as the reference.
        second: the dataset that is compared with it.

    Returns:
        The agreement, Cohen's kappa, each label's precision and recall, and the records that differ.
    """
    first = open_dataset(first)
    second = open_dataset(second)
    if first.schema.kind != second.schema.kind:
        raise InputError("one dataset is a vertex task and the other an edge task")
    by_token = first.schema.constraints.every_token or second.schema.constraints.every_token
    waiting: dict[str, deque[Record]] = defaultdict(deque)
    for record in second.records():
        waiting[record.text.replace(" ", "")].append(record)
    counts: Counter[tuple[str, str]] = Counter()
    matched = 0
    only_first = 0
    disagreements = []
    for record in first.records():
        twins = waiting.get(record.text.replace(" ", ""))
        if not twins:
            only_first += 1
            continue
        twin = twins.popleft()
        matched += 1
        try:
            pairs = _pairs(record, twin, by_token)
        except (IndexError, TypeError) as error:
            raise DataError(f"record {record.id} has a span outside its text; run `recast validate`") from error
        counts.update((ours, theirs) for _, ours, theirs in pairs)
        differing = [
            {"words": words, "first": ours, "second": theirs} for words, ours, theirs in pairs if ours != theirs
        ]
        if differing:
            disagreements.append(
                {"first_id": record.id, "second_id": twin.id, "text": record.text, "targets": differing}
            )
    if not counts:
        raise DataError("the datasets share no text that has targets")
    only_second = sum(map(len, waiting.values()))
    agreement, kappa, labels = _scores(counts)
    return Comparison(matched, only_first, only_second, counts.total(), agreement, kappa, labels, disagreements)


def _scores(counts: Counter[tuple[str, str]]) -> tuple[float, float | None, dict[str, Json]]:
    """Agreement, kappa and each label's scores, from how often each pair of labels was given."""
    ours: Counter[str] = Counter()
    theirs: Counter[str] = Counter()
    for (our_label, their_label), count in counts.items():
        ours[our_label] += count
        theirs[their_label] += count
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
