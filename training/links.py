"""The word aligner, from people's links in paraphrases and model-labelled links in MNLI."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from recast.annotators.alignment import asking
from recast.annotators.alignment.aligner import Alignment
from recast.annotators.alignment.scorer import WITH_ATTENTION, WITHOUT_ATTENTION, LinkExamples, LinkScorer
from recast.annotators.models import ask
from recast.core.json_rows import Json
from training import corpora
from training.words_of import SIDES, carries_content, core, owners, pair_items, pair_readings

# At full weight the paraphrases cost precision on other pairs: in them, nearly every word has a counterpart.
PARAPHRASE_IMPORTANCE = 0.15


@dataclass(frozen=True)
class LinkedPair:
    """A pair with its links.

    Attributes:
        by_nli, by_encoder: its alignment from either model's cosines.
        heads: premise words by hypothesis words by heads.
        is_linked: premise words by hypothesis words.
    """

    row: Json
    by_nli: Alignment
    by_encoder: Alignment
    heads: np.ndarray
    is_linked: np.ndarray

    @property
    def importance(self) -> np.ndarray:
        """Of each pair of words. Where people linked two phrases, which word answers to which is not known."""
        if not self.row["loose"]:
            return np.ones(self.is_linked.shape)
        in_phrase = self.is_linked & (np.maximum.outer(self.is_linked.sum(1), self.is_linked.sum(0)) > 1)
        return np.where(in_phrase, 0, PARAPHRASE_IMPORTANCE)


def content_links(row: Json) -> set[tuple[int, int]]:
    """Those of the row's links that join two different content words."""
    premise, hypothesis = (row[side].split() for side in SIDES)
    return {
        (first, second)
        for first, second in row["links"]
        if carries_content(premise[first]) and carries_content(hypothesis[second])
        if core(premise[first]) != core(hypothesis[second])
    }


def linked_rows() -> list[Json]:
    """Paraphrases are marked `loose`: their people linked whole phrases, word to every word."""
    pairs = {row["id"]: row for row in corpora.rows("mnli/pairs.jsonl")}
    lines = Path(__file__).with_name("mnli_links.txt").read_text(encoding="utf-8").splitlines()
    mnli = [
        pairs[name] | {"links": [list(map(int, link.split("-"))) for link in links], "loose": False}
        for name, *links in (line.split() for line in lines if not line.startswith("#"))
    ]
    return mnli + [row | {"loose": True} for row in corpora.rows("edinburgh/alignments.jsonl")]


def linked_pairs(rows: Sequence[Json]) -> list[LinkedPair]:
    """The rows, with what both models say of them."""
    items = pair_items(rows)
    by_encoder = ask(asking.DEFAULT_ALIGNER, items, asking.encoder_cosines, asking.COSINES)
    pairs = {}
    for number, reading in pair_readings(items, asking.LINK_LAYERS):
        row = rows[number]
        premise, hypothesis = sides = items[number].sentences
        first_words, second_words = (owners(side.tokens, row[name].split()) for side, name in zip(sides, SIDES))
        links = content_links(row)
        pairs[number] = LinkedPair(
            row,
            by_nli=Alignment(premise, hypothesis, reading.cosines[asking.COSINE_LAYER].round(2)),
            by_encoder=Alignment(premise, hypothesis, np.array(by_encoder[number])),
            heads=asking.link_columns(reading),
            is_linked=np.array([[(first, second) in links for second in second_words] for first in first_words]),
        )
    return [pairs[number] for number in sorted(pairs)]


def fitted_scorer(pairs: Sequence[LinkedPair], *, with_attention: bool) -> LinkScorer:
    """With attention it learns from both models' cosines, since --aligner may put an encoder's in place of its own."""
    views = [(pair, pair.by_encoder) for pair in pairs]
    views += [(pair, pair.by_nli) for pair in pairs if with_attention]
    evidence = defaultdict(list)
    for _, alignment in views:
        for name, values in alignment.evidence().items():
            evidence[name].append(values[alignment.open])
    heads = np.vstack([pair.heads[alignment.open] for pair, alignment in views])
    examples = LinkExamples(
        evidence={name: np.concatenate(parts) for name, parts in evidence.items()},
        heads=heads if with_attention else heads[:, :0],
        is_linked=np.concatenate([pair.is_linked[alignment.open] for pair, alignment in views]),
        importance=np.concatenate([pair.importance[alignment.open] for pair, alignment in views]),
        is_loose=np.concatenate([np.full(alignment.open.sum(), pair.row["loose"]) for pair, alignment in views]),
    )
    return LinkScorer.fit(examples)


def train_links() -> None:
    """Both scorers."""
    pairs = linked_pairs(linked_rows())
    fitted_scorer(pairs, with_attention=True).save(WITH_ATTENTION)
    fitted_scorer(pairs, with_attention=False).save(WITHOUT_ATTENTION)
