"""How many corrupted records the doubtful queue puts in its first tenth; and with `speed`, its pace on 100,000."""

import random
import sys
import tempfile
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from common import corpora, seconds

import recast
from recast.core.json_rows import json_line
from recast.probes.label_errors import disagreements
from recast.reviewing.edits import Edit, Refused, edited
from recast.reviewing.index import Filter
from recast.reviewing.session import Session

CORRUPTED_SHARE = 0.05
SOURCES = {"contrasig": "sick", "sa-lex": "breaking-nli/dataset.jsonl", "monotonicity": "med/MED.tsv"}


def with_one_wrong_label(record: recast.Record, schema: recast.TaskSchema, rng: random.Random) -> recast.Record:
    while True:
        target = rng.choice(record.targets)
        label = rng.choice([name for name in schema.labels if name != target.label])
        try:
            return edited(record, [Edit(kind="label", spans=target.spans, label=label)], schema)
        except Refused:
            continue


def write(path: Path, records: list[recast.Record]) -> None:
    (path / "all.jsonl").write_text("".join(json_line(record.to_json()) for record in records), encoding="utf-8")


def recall(task: str, path: Path, seed: int) -> None:
    design = {"design": "released"} if task == "sa-lex" else {}
    recast.build(task, corpora() / SOURCES[task], path, split="none", limit=1500, **design)
    dataset, rng = recast.Dataset(path), random.Random(seed)
    records = list(dataset.records())
    corrupted = set(rng.sample(range(len(records)), round(CORRUPTED_SHARE * len(records))))
    write(path, [with_one_wrong_label(r, dataset.schema, rng) if n in corrupted else r for n, r in enumerate(records)])
    queue = Session(dataset, "benchmark", disagreements(dataset)).queues["doubtful"]
    found = len(corrupted & set(queue[: len(queue) // 10]))
    print(f"{task}: {found} of {len(corrupted)} ({found / len(corrupted):.0%}) in the first tenth", flush=True)


def speed(path: Path) -> None:
    def timed(name: str, work: Callable[[], object]) -> None:
        print(f"{name}: {1000 * seconds(work):.0f} ms")

    recast.build("contrasig", corpora() / "sick", path, split="none")
    records, sessions = list(recast.Dataset(path).records()), []
    write(path, [replace(records[n % len(records)], id=str(n)) for n in range(100_000)])
    timed("start", lambda: sessions.append(Session(recast.Dataset(path), "benchmark", {})))
    (session,) = sessions
    timed("the first page", lambda: (session.overview(), session.listing("doubtful", Filter())))
    timed("next", lambda: session.view(session.queues.next_to_decide("doubtful", Filter(), after=50_000) or 0))
    timed("a filter that matches nothing", lambda: session.queues.next_to_decide("doubtful", Filter(text="zzz")))
    timed("accept", lambda: session.decide(7, "accept", "all"))
    timed("undo", session.undo)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        if sys.argv[1:] == ["speed"]:
            speed(Path(folder) / "large")
        else:
            for name in SOURCES:
                recall(name, Path(folder) / name, seed=int(sys.argv[1]) if sys.argv[1:] else 0)
