"""Erasure from a published NLI model, and a probe of a decoder: models_in_use.py RUN

RUN is the folder that `recast run recipes/use.toml` wrote.
"""

import sys
from pathlib import Path

from common import corpora

import recast

NLI_MODEL = "cross-encoder/nli-deberta-v3-small"
DECODER = "HuggingFaceTB/SmolLM2-135M-Instruct"
WORD_LISTS = {"negations": {"no", "not", "n't", "nobody", "none", "never"}, "articles": {"a", "an", "the"}}


def listed_words(name: str, folder: Path) -> Path:
    """A dataset of SICK's training pairs, in which the words of one list are marked."""

    def annotate(item: recast.Item) -> recast.Record:
        words = [word.lower for sentence in item.sentences for word in sentence]
        marked = {place: ("listed", name) for place, word in enumerate(words) if word in WORD_LISTS[name]}
        return item.record(recast.token_targets(len(words), marked, otherwise="other"))

    task = recast.Task.of(
        recast.TaskSchema(name=name, kind="vertex", labels=["listed", "other"]), recast.Annotator(annotate=annotate)
    )
    return recast.build(task, corpora() / "sick/SICK_train.txt", folder / name, limit=1500, jobs=1, force=True).path


def show_erasure(dataset: Path, on: Path, layers: str) -> None:
    """Erase the dataset from the NLI model, and print what the manual's table has."""
    result = recast.erase(dataset, model=NLI_MODEL, on=on, layers=layers, max_records=1500).result
    print(dataset.name, result.verdict, result.reason, *result.warnings, sep="; ")
    print({state: score.text() for state, score in result.accuracy.items()}, "baseline", result.majority.text())
    print({state: gap.text() for state, gap in result.erased_minus.items()}, result.remainders, flush=True)


datasets = Path(sys.argv[1]) / "datasets"
for name in WORD_LISTS:
    show_erasure(listed_words(name, datasets), corpora() / "sick/SICK_trial.txt", "0")
show_erasure(datasets / "contrasig", corpora() / "snli", "middle")
for twice in (False, True):
    options = {"heads": "mlp", "layers": "10,20", "baselines": (), "control": "none", "twice": twice}
    study = recast.probe(datasets / "contrasig", DECODER, **options).result
    lookups = {name: round(score.value, 1) for name, score in study.lookups.items()}
    print(f"twice {twice}: layer {study.results[0].layer}, {study.results[0].accuracy.text()}; {lookups}", flush=True)
