"""What contrasig and sa-lex cost on MNLI, beside one plain pass of their NLI model over the same pairs.

    model_cost.py [TURNS [DTYPE]]

The plain pass is transformers' own, in float32, in batches of 32 pairs of like length. A build has one job and no
cache, and includes parsing. Both are timed in CPU-seconds on one thread, in turns, after the models are loaded.
The build is timed again without oneDNN. It then multiplies as the plain pass does, so that ratio hardly depends on who
made the processor.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from unittest import mock

import numpy as np
import torch
import transformers
from common import corpora
from gold import annotated, read_jsonl

from recast.models.pinned import NLI_MODEL, REVISIONS

TURNS = int(sys.argv[1]) if sys.argv[1:] else 2
PAIRS_A_TURN = 256  # With fewer, the plain pass would be much padding, which flatters the ratio.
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
    works = plain_pass, build, mock.patch("recast.models.speed_ups._use_onednn", lambda *_: None)(build)
    seconds = np.array([[cpu_seconds(work, turn) for work in works] for turn in turns])
    plain, built, unaided = 1000 * seconds.mean(0) / PAIRS_A_TURN
    ratios = f"ratio {built / plain:.2f}, and without oneDNN {unaided / plain:.2f}"
    print(f"{task} {options or ''}: {built:.0f} ms a pair; plain {plain:.0f} ms; {ratios}", flush=True)


mnli = read_jsonl(corpora() / "mnli/pairs.jsonl")
settings = {"dtype": sys.argv[2]} if sys.argv[2:] else {}
compare("contrasig", [row for row in mnli if row["label"] == "contradiction"], **settings)
compare("sa-lex", mnli, design="released", **settings)
