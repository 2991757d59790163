"""The files of `model_labels/`, joined to the texts that they point into. The README there gives their form."""

import json
from functools import cache
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from recast.annotation.spans import Span
from recast.core.json_rows import Json
from training.corpora import bracketed_words, plain_words, rows

FOLDER = Path(__file__).with_name("model_labels")


class Labelled(NamedTuple):
    """A text, and its targets: each a label and then its spans, in characters that are not white space."""

    text: str
    targets: set[tuple]


@cache
def _texts(corpus: str) -> dict[str, str]:
    """By the ids that the files use."""
    if corpus.startswith("treebanks/"):
        return {str(number): " ".join(words) for number, words in enumerate(bracketed_words(corpus))}
    if corpus.startswith("mnli/"):
        return {f"{row['id']}-{side}": row[side] for row in rows(corpus) for side in ("premise", "hypothesis")}
    return {str(number): " ".join(plain_words(row["words"])) for number, row in enumerate(rows(corpus))}


def model_labelled(name: str, part: str) -> list[Labelled]:
    """The texts of one file that are in this part: "training", "read" or "set aside"."""
    found = []
    for line in (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        if row["part"] == part:
            targets = {(label, *map(tuple, spans)) for label, *spans in row["targets"]}
            found.append(Labelled(" ".join(_texts(row["corpus"])[row["id"]].split()), targets))
    return found


def model_labelled_pairs(name: str, *parts: str) -> list[Json]:
    """The corpora's rows that one file labels in these parts, each with its `corpus`, `part` and `targets`."""
    lines = list(map(json.loads, (FOLDER / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))
    pairs = {
        (corpus, row.get("id", str(number))): row
        for corpus in {line["corpus"] for line in lines}
        for number, row in enumerate(rows(corpus))
    }
    return [pairs[line["corpus"], line["id"]] | line for line in lines if line["part"] in parts]


def token_spans(tokens: list[str]) -> list[Span]:
    """Where each token stands, as the files count."""
    return [(end - len(token), end) for token, end in zip(tokens, accumulate(map(len, tokens)))]
