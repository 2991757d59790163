"""sa-lex against people's sure links in RTE2: alignments.py [fit]

The weights come from `mnli_links.txt` alone, since RTE2's links may be used for evaluation only. `fit` writes them
and scores nothing.
"""

import sys
import time
from collections.abc import Sequence
from itertools import chain, product
from pathlib import Path

import numpy as np
from common import corpora
from gold import annotated, carries_content, core, owners, pair_items, read_jsonl, write_weights
from sklearn.linear_model import LogisticRegression

from recast.annotators.alignment.asking import DEFAULT_NLI_MODEL, AlignerOptions, alignments, load_nli
from recast.annotators.alignment.attention import fingerprint, mutual_attention
from recast.annotators.models import find_model

STRENGTH, STRENGTH_WITH_ATTENTION = 1, 0.005
Weights = tuple[dict[str, float], list[float]]  # of the evidence, and of the attention heads
Offer = tuple[Sequence[int], Sequence[int]]  # two phrases, as numbers of the gold's words

model = find_model(DEFAULT_NLI_MODEL)


def mnli_rows() -> list[dict]:
    pairs = {row["id"]: row for row in read_jsonl(corpora() / "mnli/pairs.jsonl")}
    lines = Path(__file__).with_name("mnli_links.txt").read_text(encoding="utf-8").splitlines()
    return [
        pairs[name] | {"links": [list(map(int, link.split("-"))) for link in links]}
        for name, *links in (line.split() for line in lines if not line.startswith("#"))
    ]


def content_links(row: dict) -> set[tuple[int, int]]:
    premise, hypothesis = row["premise"].split(), row["hypothesis"].split()
    pairs = ((i, j, premise[i], hypothesis[j]) for i, j in row["links"])
    return {(i, j) for i, j, a, b in pairs if carries_content(a) and carries_content(b) and core(a) != core(b)}


class LinkedPairs:
    def __init__(self, rows: Sequence[dict]) -> None:
        self.rows, self.gold = rows, list(map(content_links, rows))
        self.found = alignments(pair_items(rows, AlignerOptions()))
        self.words = [
            [owners(side.tokens, row[name].split()) for side, name in zip(own.sides, ("premise", "hypothesis"))]
            for own, row in zip(self.found, rows)
        ]

    def attention(self) -> dict[int, np.ndarray]:
        return dict(mutual_attention(load_nli(model), [[side.tokens for side in own.sides] for own in self.found]))

    def fitted(self, attention: dict[int, np.ndarray] | None = None) -> Weights:
        """The penalty is on standardised columns."""
        blocks, linked = [], []
        for n, (own, (first, second)) in enumerate(zip(self.found, self.words)):
            evidence = own.evidence()
            blocks.append(np.array([*evidence.values(), *(attention[n] if attention else ())])[:, own.open].T)
            linked += [(first[i], second[j]) in self.gold[n] for i, j in np.argwhere(own.open)]
        inputs = np.vstack(blocks)
        mean, spread = inputs.mean(0), inputs.std(0).clip(min=1e-9)
        strength = STRENGTH_WITH_ATTENTION if attention else STRENGTH
        regression = LogisticRegression(C=strength, max_iter=1000).fit((inputs - mean) / spread, linked)
        weights = (regression.coef_[0] / spread).round(3)
        bias = round(float(regression.intercept_[0] - weights @ mean), 3)
        return dict(zip(evidence, weights.tolist())) | {"bias": bias}, weights[len(evidence) :].tolist()

    def built(self, **options: object) -> list[list[Offer]]:
        """The aligned pairs in the dataset that a user would get."""
        pairs = [{key: row[key] for key in ("premise", "hypothesis")} for row in self.rows]
        offers = []
        for record, (first, second) in zip(annotated("sa-lex", pairs, **options), self.words):
            words, aligned = first + second, (t for t in (record.targets if record else ()) if t.label == "aligned")
            offers.append([(words[slice(*target.span1)], words[slice(*target.span2)]) for target in aligned])
        return offers

    def mutual_best(self) -> list[list[Offer]]:
        best = ((own.cosines == own.cosines.max(0)) & (own.cosines.max(1) == own.cosines.T).T for own in self.found)
        return [
            [([first[i]], [second[j]]) for i, j in np.argwhere(own.open & mutual)]
            for own, mutual, (first, second) in zip(self.found, best, self.words)
        ]

    def score(self, offers: Sequence[list[Offer]]) -> str:
        """An offered pair of phrases is right if it holds a link."""
        held = [[set(product(*offer)) & gold for offer in own] for own, gold in zip(offers, self.gold)]
        precision = 100 * sum(map(bool, chain(*held))) / sum(map(len, held))
        recall = 100 * sum(len(set().union(*own)) for own in held) / sum(map(len, self.gold))
        return f"precision {precision:.1f}, recall {recall:.1f}"


def fit() -> None:
    training = LinkedPairs(mnli_rows())
    note = "Weights in a link's log-odds, {} attention.\n`benchmarks/alignments.py fit` sets them from mnli_links.txt."
    write_weights(training.fitted()[0], "alignment/weights.toml", note.format("without"))
    evidence, heads = training.fitted(training.attention())
    known = {"model": f"{model.name}@{model.revision}", "fingerprint": fingerprint(load_nli(model))}
    write_weights(known | {"heads": heads, "evidence": evidence}, "alignment/attention.toml", note.format("with"))


def measure() -> None:
    rte = LinkedPairs(read_jsonl(corpora() / "rte2/alignments.jsonl"))
    print(f"default: {rte.score(rte.built())}, of {sum(map(len, rte.gold))} links")
    print(f"--nli-model none: {rte.score(rte.built(nli_model='none'))}")
    print(f"mutual best matches: {rte.score(rte.mutual_best())}")
    load_nli(model)
    started = time.process_time()
    rte.attention()
    print(f"attention: {(time.process_time() - started) / len(rte.rows):.2f} CPU-seconds a pair")


if __name__ == "__main__":
    fit() if sys.argv[1:] == ["fit"] else measure()
