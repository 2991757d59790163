"""sa-lex against people's sure links in RTE2, which nothing is fitted to: alignments.py [cv]

`cv` instead cross-validates the aligner on the links that it is trained on, at several thresholds.
"""

import sys
import zlib
from collections.abc import Sequence
from itertools import chain, product

import numpy as np
from common import corpora
from gold import annotated, read_jsonl

from recast.annotation.records import Record
from recast.annotators.alignment.asking import DEFAULT_ALIGNER, alignments
from recast.rewriting.english import are_inflections
from training.links import content_links, fitted_scorer, linked_pairs, linked_rows
from training.words_of import SIDES, core, owners, pair_items

FOLDS = 4
THRESHOLDS = (0.45, 0.5, 0.55, 0.6, 0.65)
Offer = tuple[Sequence[int], Sequence[int]]  # two phrases, as numbers of the gold's words


def score(rows: Sequence[dict], offers: Sequence[list[Offer]], ignored: Sequence[set] = ()) -> str:
    """An offered pair of phrases is right if it holds a link. One that holds an `ignored` pair of words is left out."""
    ignored = ignored or [set()] * len(rows)
    gold = [content_links(row) - pairs for row, pairs in zip(rows, ignored)]
    offers = [[one for one in offered if pairs.isdisjoint(product(*one))] for offered, pairs in zip(offers, ignored)]
    held = [[set(product(*offer)) & links for offer in offered] for offered, links in zip(offers, gold)]
    precision = 100 * sum(map(bool, chain(*held))) / sum(map(len, held))
    recall = 100 * sum(len(set().union(*links)) for links in held) / sum(map(len, gold))
    return f"precision {precision:.1f}, recall {recall:.1f}, of {sum(map(len, gold))} links"


def gold_words(row: dict, sides: Sequence[Sequence[str]]) -> list[list[int]]:
    return [owners(tokens, row[name].split()) for tokens, name in zip(sides, SIDES)]


def offers_in(row: dict, record: Record | None) -> list[Offer]:
    if record is None:
        return []
    words = list(chain(*gold_words(row, record.sides)))
    aligned = (target for target in record.targets if target.label == "aligned")
    return [(words[slice(*target.span1)], words[slice(*target.span2)]) for target in aligned]


def mutual_best(rows: Sequence[dict]) -> list[list[Offer]]:
    offers = []
    for row, alignment in zip(rows, alignments(pair_items(rows), [None] * len(rows))):
        first, second = gold_words(row, [side.tokens for side in alignment.sides])
        cosines = alignment.cosines
        is_best = (cosines == cosines.max(0)) & (cosines == cosines.max(1, keepdims=True))
        offers.append([([first[i]], [second[j]]) for i, j in np.argwhere(alignment.open & is_best)])
    return offers


def inflections(row: dict) -> set[tuple[int, int]]:
    premise, hypothesis = (enumerate(map(core, row[side].split())) for side in SIDES)
    return {(i, j) for (i, one), (j, other) in product(premise, hypothesis) if are_inflections(one, other)}


def on_rte2() -> None:
    rows = read_jsonl(corpora() / "rte2/alignments.jsonl")
    pairs = [{side: row[side] for side in SIDES} for row in rows]
    for options in ({}, {"aligner": DEFAULT_ALIGNER}, {"nli_model": "none"}):
        records = annotated("sa-lex", pairs, design="released", **options)
        offers = list(map(offers_in, rows, records))
        print(f"{options or 'default'}: {score(rows, offers)}")
        print(f"  of different lemmas: {score(rows, offers, list(map(inflections, rows)))}")
        print(f"  every second pair, which was set aside: {score(rows[1::2], offers[1::2])}", flush=True)
    print(f"mutual best matches: {score(rows, mutual_best(rows))}")


def cross_validate() -> None:
    pairs = linked_pairs(linked_rows())
    folds = [zlib.crc32(pair.row["premise"].encode()) % FOLDS for pair in pairs]
    scorers = [
        fitted_scorer([pair for pair, fold in zip(pairs, folds) if fold != held], with_attention=True)
        for held in range(FOLDS)
    ]
    offers = {least: [] for least in THRESHOLDS}
    for pair, fold in zip(pairs, folds):
        alignment = pair.by_nli
        probabilities = alignment.open * scorers[fold].predict(
            alignment.evidence(), scorers[fold].attention_odds(pair.heads)
        )
        first, second = gold_words(pair.row, [side.tokens for side in alignment.sides])
        for least in THRESHOLDS:
            spans = [link.spans for link in alignment.links(probabilities, least)]
            offers[least].append([(first[slice(*one)], second[slice(*other)]) for one, other in spans])
    for (name, is_loose), least in product({"MNLI": False, "paraphrases": True}.items(), THRESHOLDS):
        chosen = [number for number, pair in enumerate(pairs) if pair.row["loose"] == is_loose]
        print(f"{name}, from {least}: {score([pairs[n].row for n in chosen], [offers[least][n] for n in chosen])}")


if __name__ == "__main__":
    cross_validate() if sys.argv[1:] == ["cv"] else on_rte2()
