"""Reading gold files, and lining a record's tokens up with their words."""

import json
import tempfile
from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from pathlib import Path

import numpy as np
import tomli_w

import recast
from recast.annotators.options import TaskOptions
from recast.annotators.task import Item
from recast.core.examples import Example
from recast.core.records import Record
from recast.parsing.parser import load_parser


def read_jsonl(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines() if line.strip()]


def owners(tokens: Sequence[str], words: Sequence[str]) -> list[int]:
    """For each token, the gold word in which it starts."""
    ends = list(accumulate(map(len, words)))
    return [bisect_right(ends, end - len(token)) for token, end in zip(tokens, accumulate(map(len, tokens)))]


def core(word: str) -> str:
    return "".join(filter(str.isalnum, word.lower()))


def carries_content(word: str) -> bool:
    small = {"", "a", "an", "the", "is", "are", "was", "were", "and", "his", "her", "its", "their"}
    return core(word) not in small | {"at", "by", "for", "from", "in", "of", "on", "to", "with"}


def f_score(ours: set, gold: set) -> float:
    return 200 * len(ours & gold) / (len(ours) + len(gold) or 1)


def annotated(task: str, rows: Sequence[dict], **options: object) -> list[Record | None]:
    """A record for each row, or None where the row is rejected."""
    with tempfile.TemporaryDirectory() as folder:
        numbered = [row | {"id": str(number)} for number, row in enumerate(rows)]
        built = recast.build(task, numbered, Path(folder) / "out", split="none", **options)
        by_id = {record.id: record for record in recast.Dataset(built.path).records()}
    return [by_id.get(str(number)) for number in range(len(rows))]


def labels_on(record: Record | None, words: Sequence[str]) -> list[str | None]:
    """Of a vertex task: each gold word has the label of its first token."""
    found: dict[int, str] = {}
    for word, target in zip(owners(record.tokens, words), record.targets) if record else ():
        found.setdefault(word, target.label)
    return [found.get(number) for number in range(len(words))]


def pair_items(rows: Sequence[dict], options: TaskOptions) -> list[Item]:
    sides = [load_parser().parse([" ".join(row[side].split()) for row in rows]) for side in ("premise", "hypothesis")]
    return [Item(Example("", ()), list(pair), options) for pair in zip(*sides)]


def fit_weights(rows: Sequence[dict], shares: Sequence[float], strength: float) -> dict[str, float]:
    """A logistic regression. `shares` is the part of the annotators who marked each row."""
    from sklearn.linear_model import LogisticRegression

    inputs, marked = np.array([list(row.values()) for row in rows], float), np.array(shares, float)
    model = LogisticRegression(C=strength, fit_intercept=False, max_iter=1000)
    model.fit(np.vstack([inputs, inputs]), np.repeat([1, 0], len(rows)), np.concatenate([marked, 1 - marked]))
    return dict(zip(rows[0], model.coef_[0].round(2).tolist()))


def write_weights(weights: dict, file: str, comment: str) -> None:
    heading = "".join(f"# {line}\n" for line in comment.split("\n"))
    (Path(recast.__file__).parent / "annotators" / file).write_text(heading + tomli_w.dumps(weights))
