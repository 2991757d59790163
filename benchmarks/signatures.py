"""contrasig against the words that people marked in e-SNLI: signatures.py [fit | interventions]

Every figure for e-SNLI is cross-validated: no pair is scored by weights that were fitted to it. `fit` then sets the
shipped weights from all the pairs. `interventions` also tries occlusion and swapping in the counterpart.
"""

import sys
import time
from collections.abc import Callable, Iterable, Sequence

import numpy as np
from common import corpora
from gold import (
    annotated,
    carries_content,
    core,
    f_score,
    fit_weights,
    labels_on,
    owners,
    pair_items,
    read_jsonl,
    write_weights,
)

from recast.annotators import contrasig
from recast.annotators.alignment.asking import DEFAULT_NLI_MODEL, AlignerOptions, alignments, load_nli
from recast.annotators.contrasig import gradients
from recast.annotators.contrasig.chooser import chosen_clash, word_chances, word_evidence
from recast.annotators.models import ask, find_model
from recast.core.records import Record

FOLDS, STRENGTH = 8, 2
rows = read_jsonl(corpora() / "esnli/highlights.jsonl")
items = pair_items(rows, AlignerOptions(cache=False))
alignments(items[:1]), ask(DEFAULT_NLI_MODEL, items[:1], gradients)  # Loads the models.
started = time.process_time()
found, signals = alignments(items), ask(DEFAULT_NLI_MODEL, items, gradients)
print(f"both models: {(time.process_time() - started) / len(items):.2f} CPU-seconds a pair")
items = pair_items(rows, AlignerOptions())
words = [f"{row['premise']} {row['hypothesis']}".split() for row in rows]
places = [owners([*item.sentences[0].tokens, *item.sentences[1].tokens], own) for item, own in zip(items, words)]
evidence = [word_evidence(own, np.array(signal["words"])) for own, signal in zip(found, signals)]
marks = [
    [{*first, *(len(row["premise"].split()) + n for n in second)} for first, second in row["marks"]] for row in rows
]


def share(pair: int, word: int) -> float:
    return sum(word in own for own in marks[pair]) / len(marks[pair])


def content(pairs: Iterable[int], is_marked: Callable[[int, int], bool]) -> set:
    return {(n, w) for n in pairs for w, word in enumerate(words[n]) if carries_content(word) and is_marked(n, w)}


def fitted(pairs: Iterable[int], table: list[list[dict]]) -> dict[str, float]:
    cases = [(row, share(n, w)) for n in pairs for row, w in zip(table[n], places[n]) if carries_content(words[n][w])]
    return fit_weights(*zip(*cases), strength=STRENGTH)


def score(records: Sequence[Record | None], pairs: Sequence[int] = range(len(rows))) -> str:
    labels = [labels_on(record, own) for record, own in zip(records, words)]
    ours, gold = (
        content(pairs, lambda n, w: labels[n][w] not in (None, "none")),
        content(pairs, lambda n, w: share(n, w) > 0.5),
    )
    return f"F1 {f_score(ours, gold):.1f} on {len(pairs)} pairs"


def cross_validated(table: list[list[dict]]) -> list[Record]:
    records = [None] * len(rows)
    for fold in range(FOLDS):
        weights = fitted((n for n in range(len(rows)) if n % FOLDS != fold), table)
        for n in range(fold, len(rows), FOLDS):
            clash = chosen_clash(found[n], word_chances(table[n], weights), False)
            records[n] = contrasig.ruled_record(items[n]) or contrasig.modelled_record(
                items[n], clash, signals[n]["chance"]
            )
    return records


def intervened(kind: str) -> list[list[dict]]:
    """How far the odds of contradiction fall when an unmatched word is left out, or swapped for its counterpart."""
    nli, changed = load_nli(find_model(DEFAULT_NLI_MODEL)), {}
    for n, own in enumerate(found):
        changed[n, None] = [side.tokens for side in own.sides]
        for side, cosines in enumerate((own.cosines * own.open, (own.cosines * own.open).T)):
            for i in range(len(own.sides[side])):
                if evidence[n][place := i + side * len(own.sides[0])]["unmatched"]:
                    changed[n, place] = tokens = [sentence.tokens for sentence in own.sides]
                    tokens[side][i] = "something" if kind == "occlusion" else tokens[1 - side][cosines[i].argmax()]
    started = time.process_time()
    chances = (
        nli.chances(nli.encode(list(changed.values())))[:, nli.labels.index("contradiction")]
        .astype(float)
        .clip(1e-6, 1 - 1e-6)
    )
    print(f"{kind}: {(time.process_time() - started) / len(rows):.2f} more CPU-seconds a pair")
    odds = dict(zip(changed, np.log(chances / (1 - chances))))
    return [
        [row | {kind: np.tanh((odds[n, None] - odds.get((n, i), odds[n, None])) / 5)} for i, row in enumerate(own)]
        for n, own in enumerate(evidence)
    ]


everything, records = range(len(rows)), cross_validated(evidence)
cuts = [len(row["premise"].split()) for row in rows]
absent = content(
    everything,
    lambda n, w: core(words[n][w]) not in map(core, words[n][cuts[n] :] if w < cuts[n] else words[n][: cuts[n]]),
)
print(
    f"SNLI: {score(records)}; a word diff: {f_score(absent, content(everything, lambda n, w: share(n, w) > 0.5)):.1f}"
)
one, others = set(), set()
for turn in range(3):
    judged = [n for n in everything if len(marks[n]) == 3]
    one |= {(turn, *own) for own in content(judged, lambda n, w, turn=turn: w in marks[n][turn])}
    others |= {
        (turn, *own) for own in content(judged, lambda n, w, turn=turn: 3 * share(n, w) - (w in marks[n][turn]) > 1.5)
    }
print(f"one annotator against what the other two both marked: F1 {f_score(one, others):.1f} on {len(judged)} pairs")
print(
    "rules alone:",
    score(
        annotated(
            "contrasig",
            [{key: row[key] for key in ("premise", "hypothesis", "label")} for row in rows],
            nli_model="none",
        )
    ),
)
parts = {
    "flagged": lambda info: "flags" in info,
    "not flagged": lambda info: "flags" not in info,
    "confidence under 0.6": lambda info: info["confidence"] < 0.6,
    "confidence from 0.6": lambda info: info["confidence"] >= 0.6,
}
for name, holds in parts.items():
    print(f"  {name}: {score(records, [n for n in everything if holds(records[n].info)])}")
for kind in ("occlusion", "swap") if sys.argv[1:] == ["interventions"] else ():
    print(f"  with it: {score(cross_validated(intervened(kind)))}")
if sys.argv[1:] == ["fit"]:
    note = (
        "Each kind of evidence's weight in the log-odds that a word is part of the clash. "
        "`benchmarks/signatures.py fit` sets\nthem from e-SNLI's highlights (Camburu et al. "
        "2018, as released in LiTEx; Apache-2.0)."
    )
    write_weights(fitted(everything, evidence), "contrasig/weights.toml", note)
