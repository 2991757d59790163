"""How automatic roles change what a probe shows: its accuracy, and RoBERTa's lead over BERT: label_bias.py [RUNS]

The same sentences of EWT's dev part, which no labeller was trained on, get people's roles, the default's and those of
--accurate. A linear probe of each encoder is cross-validated on each kind. Every difference is paired by document.
"""

import sys
from typing import NamedTuple

import numpy as np
from common import corpora
from gold import annotated, read_jsonl

from recast.evaluation.folds import group_folds
from recast.evaluation.intervals import Measure, ratio
from recast.models.pinned import ACCURATE_ENCODER, pinned
from recast.parsing.learned.context import Context
from recast.probes.features import Features
from recast.probes.settings import Settings
from recast.probes.training import fit
from training.stored import encoded, first_trees

ENCODERS = {"RoBERTa": pinned(ACCURATE_ENCODER), "BERT": "google-bert/bert-base-cased"}
LAST_LAYER = ((1.0,),)
FOLDS = 4
RUNS = int(sys.argv[1]) if sys.argv[1:] else 1  # Each has its own folds and first weights.
PROBE = Settings(head="linear", batch_size=256)
VAL_SHARE = 10  # One training document in so many says when to stop.


class Edge(NamedTuple):
    """A role, from its predicate to its argument's head."""

    sentence: int
    predicate: int
    head: int
    label: str


def peoples_edges(rows: list[dict]) -> list[Edge]:
    return [
        Edge(number, frame["predicate"], role["head"], role["label"])
        for number, row in enumerate(rows)
        for frame in row["frames"]
        for role in frame["arguments"]
        if "ARG" in role["label"]
    ]


def automatic_edges(texts: list[str], **options: object) -> list[Edge]:
    records = annotated("srl", [{"text": text} for text in texts], pretokenized=True, **options)
    return [
        Edge(number, target.span1[0], target.span2[0], target.label)
        for number, record in enumerate(records)
        if record and record.tokens == texts[number].split()
        for target in record.targets
    ]


def probed(edges: list[Edge], vectors: list[np.ndarray], documents: np.ndarray) -> Measure:
    """The accuracy of a probe on these edges. `vectors` and `documents` have an entry for each sentence."""
    starts = np.cumsum([0, *map(len, vectors)])
    rows = np.array([(starts[edge.sentence] + edge.predicate, starts[edge.sentence] + edge.head) for edge in edges])
    features = Features(np.concatenate(vectors), np.stack([rows, rows + 1], 2))
    names, labels = np.unique([edge.label for edge in edges], return_inverse=True)
    document = documents[[edge.sentence for edge in edges]]
    sums = np.zeros((RUNS, documents.max() + 1, 2))  # right answers and all
    for run in range(RUNS):
        for fold in group_folds(documents.tolist(), FOLDS, seed=run):
            is_test = np.isin(document, documents[fold])
            is_val = ~is_test & (document % VAL_SHARE == run)
            train, val, test = map(np.flatnonzero, (~is_test & ~is_val, is_val, is_test))
            probe = fit(features, labels, len(names), train, val, PROBE, seed=run)
            is_right = probe.probabilities(features, test).argmax(1) == labels[test]
            np.add.at(sums[run], document[test], np.column_stack([100 * is_right, np.ones(len(test))]))
    return Measure.of(sums, ratio, sums[0, :, 1])


def gain(difference: Measure) -> str:
    return difference.estimate().interval().text()


def main() -> None:
    rows = read_jsonl(corpora() / "ewt/roles.jsonl")
    texts = [" ".join(row["words"]) for row in rows]
    _, documents = np.unique([row["id"].rpartition("-")[0] for row in rows], return_inverse=True)
    print(f"{len(rows)} sentences in {documents.max() + 1} documents", flush=True)
    sentences = first_trees(texts)
    vectors = {name: encoded(Context(encoder=model, depths=LAST_LAYER), sentences) for name, model in ENCODERS.items()}
    kinds = {
        "people": peoples_edges(rows),
        "--accurate": automatic_edges(texts, accurate=True),
        "default": automatic_edges(texts),
    }
    scores = {}
    for kind, edges in kinds.items():
        scores[kind] = {name: probed(edges, vectors[name], documents) for name in ENCODERS}
        leads = {each: scores[each]["RoBERTa"] - scores[each]["BERT"] for each in (kind, "people")}
        commonest = np.unique([edge.label for edge in edges], return_counts=True)[1].max()
        print(f"{kind}: {len(edges)} roles, {100 * commonest / len(edges):.1f}% with the commonest label")
        for name, score in scores[kind].items():
            print(f"  {name} {score.share().text()}; above people's labels by {gain(score - scores['people'][name])}")
        print(f"  RoBERTa's lead {gain(leads[kind])}; larger by {gain(leads[kind] - leads['people'])}", flush=True)


if __name__ == "__main__":
    main()
