"""contrasig on the pairs that were set aside from its training: signatures.py [PART]

The figure is F1 on marked content words. MNLI and SNLI are scored against a language model's marks, and e-SNLI against
the words that most people marked. A rejected pair marks nothing.
"""

import sys
from collections.abc import Sequence

import common  # noqa: F401
import numpy as np
from gold import annotated, labels_on

from training.labelled import model_labelled_pairs
from training.signatures import models_marks, peoples_marks, words_of
from training.words_of import SIDES, carries_content, core

DRAWS = 2000
ANNOTATORS = 3
MAJORITY = 0.5


def gold_marks(row: dict) -> np.ndarray:
    words = words_of(row)
    return peoples_marks(row, words).mean(0) > MAJORITY if "marks" in row else models_marks(row, words)


def word_diff(row: dict) -> np.ndarray:
    premise, hypothesis = (list(map(core, row[side].split())) for side in SIDES)
    return np.array([word not in hypothesis for word in premise] + [word not in premise for word in hypothesis])


def counts(row: dict, ours: np.ndarray, gold: np.ndarray) -> tuple[int, int]:
    """Of content words: twice those that both marked, and the sum of what each marked."""
    content = np.array(list(map(carries_content, words_of(row))))
    return 2 * (ours & gold)[content].sum(), ours[content].sum() + gold[content].sum()


def summary(by_pair: Sequence[tuple[int, int]]) -> str:
    """F1 with its bootstrap interval, and the share of pairs that are wholly right."""
    agreed, marked = np.array(by_pair).T
    draws = np.random.default_rng(0).integers(len(agreed), size=(DRAWS, len(agreed)))
    low, high = np.percentile(100 * agreed[draws].sum(1) / marked[draws].sum(1), [2.5, 97.5])
    f_score = 100 * agreed.sum() / marked.sum()
    return f"F1 {f_score:.1f} ({low:.1f}-{high:.1f}), {np.mean(agreed == marked):.0%} of {len(agreed)} wholly right"


def show(name: str, rows: Sequence[dict], marks: Sequence[np.ndarray]) -> None:
    if rows:
        print(f"  {name}: {summary([counts(row, ours, gold_marks(row)) for row, ours in zip(rows, marks)])}")


def compare(rows: list[dict]) -> None:
    pairs = [{side: row[side] for side in SIDES} for row in rows]
    show("word diff", rows, list(map(word_diff, rows)))
    for name, options in (("rules alone", {"nli_model": "none"}), ("default", {})):
        records = annotated("contrasig", pairs, label="contradiction", **options)
        marks = [
            np.isin(labels_on(one, words_of(row)), ["contra-sig1", "contra-sig2"]) for one, row in zip(records, rows)
        ]
        show(name, rows, marks)
    flagged = [number for number, record in enumerate(records) if record and record.flags]
    show("default, flagged", [rows[number] for number in flagged], [marks[number] for number in flagged])


def compare_annotators(rows: list[dict]) -> None:
    show("the language model", rows, [models_marks(row, words_of(row)) for row in rows])
    turns = [
        counts(row, marks[turn], marks[turn - 1] & marks[turn - 2])
        for row in rows
        if len(marks := peoples_marks(row, words_of(row))) == ANNOTATORS
        for turn in range(ANNOTATORS)
    ]
    print(f"  one person against what the other two both marked: {summary(turns)}")


if __name__ == "__main__":
    part = sys.argv[1] if sys.argv[1:] else "set aside"
    by_people = model_labelled_pairs("contrasig-esnli", part)
    labelled = model_labelled_pairs("contrasig", part) + by_people
    for corpus in dict.fromkeys(row["corpus"] for row in labelled):
        print(corpus, flush=True)
        compare([row for row in labelled if row["corpus"] == corpus])
    compare_annotators(by_people)
