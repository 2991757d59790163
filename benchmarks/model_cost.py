"""What contrasig and sa-lex cost on MNLI, beside one plain pass of their NLI model over the same pairs.

The plain pass is transformers' own, in float32, in batches of 32 pairs of like length. A build has one job and no
cache, and includes parsing. Both are timed in CPU-seconds on one thread, in turns, after the models are loaded.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import torch
import transformers
from common import corpora
from gold import annotated, read_jsonl

from recast.models.pinned import NLI_MODEL, REVISIONS

PAIRS_A_TURN = 256
TURNS = 2
BATCH = 32
torch.set_num_threads(1)
tokenizer = transformers.AutoTokenizer.from_pretrained(NLI_MODEL, revision=REVISIONS[NLI_MODEL])
model = transformers.AutoModelForSequenceClassification.from_pretrained(NLI_MODEL, revision=REVISIONS[NLI_MODEL])


@torch.inference_mode()
def plain_pass(rows: list[dict]) -> None:
    rows = sorted(rows, key=lambda row: len(tokenizer(row["premise"], row["hypothesis"])["input_ids"]))
    for start in range(0, len(rows), BATCH):
        sides = ([row[side] for row in rows[start : start + BATCH]] for side in ("premise", "hypothesis"))
        model(**tokenizer(*sides, padding=True, return_tensors="pt"))


def cpu_seconds(work: Callable[[list[dict]], object], rows: list[dict]) -> float:
    start = time.process_time()
    work(rows)
    return time.process_time() - start


def compare(task: str, rows: list[dict], **options: object) -> None:
    build = partial(annotated, task, jobs=1, cache=False, **options)
    sample = rows[:: len(rows) // (TURNS * PAIRS_A_TURN)]
    build(rows[1:20])
    plain_pass(rows[1:20])
    turns = [sample[turn::TURNS][:PAIRS_A_TURN] for turn in range(TURNS)]
    plain, built = map(sum, zip(*((cpu_seconds(plain_pass, turn), cpu_seconds(build, turn)) for turn in turns)))
    each = 1000 / (TURNS * PAIRS_A_TURN)
    print(
        f"{task} {options or ''}: {built * each:.0f} ms a pair; plain {plain * each:.0f} ms; ratio {built / plain:.2f}",
        flush=True,
    )


mnli = read_jsonl(corpora() / "mnli/pairs.jsonl")
settings = {"dtype": sys.argv[1]} if sys.argv[1:] else {}
compare("contrasig", [row for row in mnli if row["label"] == "contradiction"], **settings)
compare("sa-lex", mnli, design="released", **settings)
