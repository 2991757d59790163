"""`check` on each task, built with the defaults from its usual corpus. Arguments: an encoder, then tasks."""

import sys
import tempfile
import time
from pathlib import Path

from common import corpora

import recast
from recast.models.encoder import DEFAULT_ENCODER

SOURCES = {
    "semgraph": "sick",
    "srl": "ewt/ud.conllu",
    "contrasig": "sick",
    "monotonicity": "med/MED.tsv",
    "sa-lex": "breaking-nli/dataset.jsonl",
    "sa-lex:released": "breaking-nli/dataset.jsonl",
    "sa-ap": "winogender/all_sentences.tsv",
    "sa-st": "dnc/sentiment_train.json",
    "sa-rk": "dnc/kg_relations.json",
    "sa-rk:released": "dnc/kg_relations.json",
    "whgap": "treebanks/train",
    "contrasig:mnli": "mnli",
    "monotonicity:generated": "",
    "whgap:generated": "",
}


def make(case: str, out: Path) -> recast.BuildResult:
    task, _, variant = case.partition(":")
    if variant == "generated":
        return recast.generate(task, out)
    return recast.build(task, corpora() / SOURCES[case], out, **{"design": variant} if variant == "released" else {})


encoder, *tasks = sys.argv[1:] or [DEFAULT_ENCODER]
for task in tasks or SOURCES:
    with tempfile.TemporaryDirectory() as folder:
        built = make(task, Path(folder) / "data")
        if not recast.validate(built.path).ok:
            sys.exit(f"{task}: the dataset is invalid")
        start = time.monotonic()
        result = recast.check(built.path, encoder=encoder)
        judged = result.result.judged
        cells = [judged.measure, *(f"{name} {own.text()}" for name, own in judged.scores.items())] if judged else []
        used = f"{result.figures['records_used']:,} of {built.counts['records']:,} records"
        print(
            task,
            used,
            result.verdict,
            *cells,
            result.reason,
            f"{time.monotonic() - start:.0f} s",
            sep=" | ",
            flush=True,
        )
