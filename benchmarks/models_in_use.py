"""Erasure from a published NLI model, and a probe of a decoder: models_in_use.py RUN

RUN is the folder that `recast run recipes/use.toml` wrote.
"""

import sys
from pathlib import Path

from common import corpora

import recast

NLI_MODEL, DECODER = "cross-encoder/nli-deberta-v3-small", "HuggingFaceTB/SmolLM2-135M-Instruct"
datasets = Path(sys.argv[1]) / "datasets"
sizes = {"max_records": 1000, "max_pairs": 1000, "draws": 3}
result = recast.erase(datasets / "contrasig", model=NLI_MODEL, on=corpora() / "snli", layers="middle", **sizes).result
print(result.verdict, result.reason, *result.warnings, sep="; ")
print({state: own.text() for state, own in result.accuracy.items()}, result.majority, result.remainders, flush=True)
for twice in (False, True):
    options = {"heads": "mlp", "layers": "10,20", "baselines": (), "control": "none", "twice": twice}
    study = recast.probe(datasets / "contrasig", DECODER, **options).result
    lookups = {name: round(own.value, 1) for name, own in study.lookups.items()}
    print(f"twice {twice}: layer {study.results[0].layer}, {study.results[0].accuracy.text()}; {lookups}", flush=True)
