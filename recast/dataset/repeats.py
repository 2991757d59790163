"""A task on single sentences, built from pairs, labels a premise again for each hypothesis. Only one copy may count."""

from collections.abc import Iterable
from typing import NamedTuple

from recast.annotation.records import Record
from recast.annotation.spans import Span
from recast.core.identity import digest
from recast.decisions.decision import Decision
from recast.storage.first_seen import FirstSeen


class LabelledSentence(NamedTuple):
    """One side of a pair: its tokens in the record, a hash of its `text`, and one of its `labels`, or "" for none."""

    span: Span
    text: str
    labels: str


def sentences_of(record: Record) -> list[LabelledSentence]:
    """The two sides of a pair. There are none if a target joins them, for its labels are then the pair's."""
    boundary = record.boundary
    if not boundary:
        return []
    labels: tuple[list, list] = ([], [])
    for target in record.targets:
        start, end = target.span1
        other_start, other_end = target.span2 or target.span1
        is_second = start >= boundary
        if (end > boundary, other_start >= boundary, other_end > boundary) != (is_second,) * 3:
            return []
        shift = boundary * is_second
        phrase = target.span2 and target.phrase
        whole = (phrase[0] - shift, phrase[1] - shift) if phrase else ()
        labels[is_second].append(
            (start - shift, end - shift, other_start - shift, other_end - shift, target.label, whole)
        )
    tokens = record.tokens
    sentences = []
    for side, its_labels in zip(((0, boundary), (boundary, len(tokens))), labels):
        text = digest(" ".join(tokens[slice(*side)])).hex()
        sentences.append(LabelledSentence(side, text, digest(sorted(its_labels)).hex() if its_labels else ""))
    return sentences


class SentenceOwners:
    """For each sentence whose labels a decision has changed, the record that holds it. No other copy then counts."""

    def __init__(self) -> None:
        self._owners: dict[str, tuple[tuple[bool, str], str]] = {}

    def __bool__(self) -> bool:
        return bool(self._owners)

    def add(self, automatic: Record, decided: Record, decision: Decision) -> None:
        """Take in a decided record. A person's change wins over a model's, and a later one over an earlier."""
        rank = decision.by == "person", decision.time
        for before, after in zip(sentences_of(automatic), sentences_of(decided)):
            if before != after:
                self._owners[after.text] = max((rank, decision.key), self._owners.get(after.text, (rank, "")))

    def of(self, sentence: LabelledSentence) -> str | None:
        """The key of the record that holds the sentence, if a decision has changed it."""
        return self._owners[sentence.text][1] if sentence.text in self._owners else None


class Repeats:
    """Finds the sentences of a stream of records that have stood in it before, with the same labels."""

    def __init__(self, owners: SentenceOwners | None = None) -> None:
        self._owners = owners or SentenceOwners()
        self._seen = FirstSeen()

    def among(self, sentences: Iterable[LabelledSentence], key: str = "") -> frozenset[Span]:
        """Those of the next record's sentences whose targets stand elsewhere. `key` is the record's."""
        repeated = []
        for sentence in sentences:
            is_anothers = self._owners.of(sentence) not in (None, key)
            if is_anothers or (sentence.labels and self._seen.add(sentence.text + sentence.labels) is not None):
                repeated.append(sentence.span)
        return frozenset(repeated)
