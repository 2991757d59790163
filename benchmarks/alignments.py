"""sa-lex against people's sure links in RTE2: alignments.py [fit]

The figures are cross-validated. `fit` then sets the aligner's weights from all the pairs.
"""

import sys
import time
from collections.abc import Sequence
from itertools import chain, product

import numpy as np
from common import corpora
from gold import carries_content, core, owners, pair_items, read_jsonl, write_weights
from sklearn.linear_model import LogisticRegression

from recast.annotators.alignment.asking import DEFAULT_NLI_MODEL, AlignerOptions, alignments, load_nli
from recast.annotators.alignment.attention import fingerprint, mutual_attention
from recast.annotators.models import find_model
from recast.annotators.sa_lex import LEAST_CONFIDENCE

rows = read_jsonl(corpora() / "rte2/alignments.jsonl")
FOLDS = 5
STRENGTH, STRENGTH_WITH_ATTENTION = 1, 0.005


def gold_links(row: dict) -> set[tuple[int, int]]:
    premise, hypothesis = row["premise"].split(), row["hypothesis"].split()
    pairs = ((i, j, premise[i], hypothesis[j]) for i, j in row["links"])
    return {
        (i, len(premise) + j)
        for i, j, a, b in pairs
        if carries_content(a) and carries_content(b) and core(a) != core(b)
    }


def words_of(row: dict) -> list[str]:
    return f"{row['premise']} {row['hypothesis']}".split()


def score(offers: Sequence[list[tuple[Sequence[int], Sequence[int]]]]) -> str:
    """An offered pair of phrases is right if it holds a link."""
    held = [[set(product(*offer)) & gold_links(row) for offer in own] for own, row in zip(offers, rows)]
    precision = 100 * sum(map(bool, chain(*held))) / sum(map(len, held))
    recall = 100 * sum(len(set().union(*own)) for own in held) / sum(len(gold_links(row)) for row in rows)
    return f"precision {precision:.1f}, recall {recall:.1f}"


model = find_model(DEFAULT_NLI_MODEL)
found, nli = alignments(pair_items(rows, AlignerOptions())), load_nli(model)
places = [owners([*own.sides[0].tokens, *own.sides[1].tokens], words_of(row)) for own, row in zip(found, rows)]
started = time.process_time()
attention = dict(mutual_attention(nli, [[side.tokens for side in own.sides] for own in found]))
print(f"attention: {(time.process_time() - started) / len(rows):.2f} CPU-seconds a pair")
evidence = [own.evidence() for own in found]


def offer(n: int, first: tuple[int, int], second: tuple[int, int]) -> tuple[list[int], list[int]]:
    """Two spans of tokens as the gold's words."""
    cut = len(found[n].sides[0])
    return places[n][slice(*first)], places[n][cut:][slice(*second)]


def fitted(numbers: Sequence[int], attends: bool) -> tuple[dict[str, float], list[float]]:
    """The weights of the evidence, and of the heads. The penalty is on standardised columns."""
    blocks, linked = [], []
    for n in numbers:
        blocks.append(np.array([*evidence[n].values(), *(attention[n] if attends else ())])[:, found[n].open].T)
        cut, links = len(found[n].sides[0]), gold_links(rows[n])
        linked += [(places[n][i], places[n][cut + j]) in links for i, j in np.argwhere(found[n].open)]
    inputs = np.vstack(blocks)
    mean, spread = inputs.mean(0), inputs.std(0).clip(min=1e-9)
    strength = STRENGTH_WITH_ATTENTION if attends else STRENGTH
    regression = LogisticRegression(C=strength, max_iter=1000).fit((inputs - mean) / spread, linked)
    weights = (regression.coef_[0] / spread).round(3)
    bias = round(float(regression.intercept_[0] - weights @ mean), 3)
    return dict(zip(evidence[0], weights.tolist())) | {"bias": bias}, weights[len(evidence[0]) :].tolist()


def cross_validated(attends: bool) -> list[list[tuple[Sequence[int], Sequence[int]]]]:
    folds = [fitted([n for n in range(len(rows)) if n % FOLDS != fold], attends) for fold in range(FOLDS)]
    offers = []
    for n, own in enumerate(found):
        weights, heads = folds[n % FOLDS]
        chances = own.weighed(weights, np.tensordot(heads, attention[n], 1) if attends else 0)
        offers.append([offer(n, *link.spans) for link in own.links(chances, LEAST_CONFIDENCE)])
    return offers


mutual = [
    [
        offer(n, (i, i + 1), (j, j + 1))
        for i, j in np.argwhere(
            own.open & (own.cosines == own.cosines.max(0)) & (own.cosines == own.cosines.max(1)[:, None])
        )
    ]
    for n, own in enumerate(found)
]
print(f"default: {score(cross_validated(attends=True))}")
print(f"--nli-model none: {score(cross_validated(attends=False))}")
print(f"mutual best matches: {score(mutual)}")
if sys.argv[1:] == ["fit"]:
    note = (
        "Weights in a link's log-odds, {} attention. `benchmarks/alignments.py fit` sets them from\n"
        "the RTE2 development pairs, as aligned in Brockett 2007."
    )
    write_weights(fitted(range(len(rows)), attends=False)[0], "alignment/weights.toml", note.format("without"))
    weights, heads = fitted(range(len(rows)), attends=True)
    known = {"model": f"{model.name}@{model.revision}", "fingerprint": fingerprint(nli), "heads": heads}
    write_weights(known | {"evidence": weights}, "alignment/attention.toml", note.format("with"))
