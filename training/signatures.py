"""The chooser of contradiction signatures, from the words that people marked in e-SNLI."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from recast.annotators.alignment.aligner import Alignment
from recast.annotators.alignment.asking import DEFAULT_NLI_MODEL, alignments
from recast.annotators.contrasig import GRADIENTS, gradients
from recast.annotators.contrasig.chooser import SHIPPED_CHOOSER, Chooser, Evidence, word_evidence
from recast.annotators.models import ask
from recast.tasks.task import Item
from training import corpora
from training.words_of import carries_content, owners, pair_items


@dataclass(frozen=True)
class MarkedPair:
    """A contradiction with people's marks.

    Attributes:
        words: of both sides, as people saw them; the premise has the first `cut`.
        marks: each annotator's, as numbers of those words.
        owners, evidence: for each of the parser's tokens.
        probability: the NLI model's, of a contradiction.
    """

    words: list[str]
    cut: int
    marks: list[set[int]]
    item: Item
    alignment: Alignment
    owners: list[int]
    evidence: list[Evidence]
    probability: float

    def share(self, word: int) -> float:
        """Of the annotators who marked the word."""
        return sum(word in marked for marked in self.marks) / len(self.marks)


def marked_pairs() -> list[MarkedPair]:
    """All of e-SNLI's that are at hand."""
    rows = corpora.rows("esnli/highlights.jsonl")
    items = pair_items(rows)
    answers = ask(DEFAULT_NLI_MODEL, items, gradients, GRADIENTS)
    pairs = []
    for row, item, answer, alignment in zip(rows, items, answers, alignments(items, answers)):
        words = f"{row['premise']} {row['hypothesis']}".split()
        cut = len(row["premise"].split())
        marks = [{*first, *(cut + word for word in second)} for first, second in row["marks"]]
        tokens = [token for sentence in item.sentences for token in sentence.tokens]
        evidence = word_evidence(alignment, np.array(answer["words"]))
        pairs.append(MarkedPair(words, cut, marks, item, alignment, owners(tokens, words), evidence, answer["chance"]))
    return pairs


def fitted_chooser(pairs: Sequence[MarkedPair]) -> Chooser:
    """It learns from the content words alone, since people differ over the small ones."""
    cases = [
        (row, pair.share(word))
        for pair in pairs
        for row, word in zip(pair.evidence, pair.owners)
        if carries_content(pair.words[word])
    ]
    return Chooser.fit(([row for row, _ in cases], [share for _, share in cases]))


def train_signatures() -> None:
    """The shipped chooser."""
    fitted_chooser(marked_pairs()).save(SHIPPED_CHOOSER)
