"""Each built-in rewrite on the plain text of MNLI and GUM: its yield, its verdict, and the share that is sound.

    python benchmarks/pair_soundness.py [TASK...]

The judgements in `training/model_labels/pairs.jsonl` are a language model's. The script counts those that are of pairs
which the rewrite still makes. For new ones, give `recast ask` the folder `pairs` of a dataset of your own.
"""

import json
import logging
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from common import corpora

import recast
from recast.dataset.items import stored_items
from recast.probes.pair_verdict import check_pairs
from recast.rewriting.spacing import usual_gaps
from recast.sources.reader import SourceReader

TASKS = ("agreement", "whgap", "npi-licensor", "reflexive-antecedent", "monotonicity", "srl", "veridicality")
JUDGEMENTS = Path(__file__).parent.parent / "training/model_labels/pairs.jsonl"
LEAST_WORDS = 3


def rows_in(file: Path) -> list[dict]:
    return [json.loads(line) for line in file.read_text(encoding="utf-8").splitlines()]


def texts() -> Iterator[str]:
    """GUM's files have only tokens, so those get the usual spacing."""
    for file in sorted((corpora() / "mnli").glob("*.jsonl")):
        for row in rows_in(file):
            yield from (row["premise"].strip(), row["hypothesis"].strip())
    for example in SourceReader(sorted((corpora() / "gum").glob("*.conllu"))):
        tokens = example.texts[0].split()
        yield "".join(gap + token for gap, token in zip(usual_gaps(tokens, "en"), tokens))


logging.disable(logging.WARNING)
source = [{"text": text} for text in sorted(set(texts())) if len(text.split()) >= LEAST_WORDS]
is_sound = {row["pair"]: row["sound"] for row in rows_in(JUDGEMENTS)}
print(f"{len(source):,} sentences\n| task | made | kept | verdict | best baseline | sound, of those still made |")
with tempfile.TemporaryDirectory() as folder:
    for task in sys.argv[1:] or TASKS:
        options = {"pairs": True, "split": "none", "wordnet": task == "monotonicity", "force": True}
        checked = check_pairs(recast.Dataset(recast.build(task, source, folder + "/out", **options).path))
        best = max(checked.accuracy[name].value for name in checked.gains)
        every = recast.Dataset(recast.build(task, source, folder + "/out", balance="none", **options).path)
        # A pair's id ends in a hash of its two sentences.
        hashes = [pair["id"].rpartition("-")[2] for pair in stored_items(every, "all")]
        judged = [is_sound[name] for name in hashes if name in is_sound]
        counts = f"{len(hashes):,} | {checked.pairs:,}"
        print(f"| `{task}` | {counts} | {checked.verdict} | {best:.1f} | {sum(judged)} of {len(judged)} |", flush=True)
