"""On cached parses: a search against reading them, and a pattern task against the same task in Python.

python benchmarks/pattern_speed.py
"""

import gc
import logging
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from common import corpora

import recast
from recast.annotators.pattern_tasks.loading import pattern_task
from recast.building.build import Build
from recast.building.executors import Workers
from recast.building.parses import ParseSupply
from recast.building.search import search
from recast.core.progress import silent
from recast.sources.reader import SourceReader

SENTENCES, ROUNDS = 5000, 15
REQUESTS = [
    "pattern { V [upos=VERB]; V -[nsubj]-> S } without { V -[obj]-> O }",
    "pattern { V [Number]; V -[nsubj]-> S; S [Number]; V.Number <> S.Number }",
    "pattern { N [upos=NOUN]; N -[^det|amod]-> D; D << N } with { N -[det]-> A }",
    'pattern { W [form=re"un.*ed"] }',
    "pattern { V -[dobj]-> O }",
]
RULES = [
    {
        "name": label,
        "match": f"pattern {{ V [upos=VERB]; V -[obj]-> O; {order} }}",
        "targets": [{"span1": "V", "span2": "O", "label": label}],
    }
    for label, order in (("before", "O << V"), ("after", "V << O"))
]


def annotate(item: recast.Item) -> recast.Record | recast.Rejection:
    """The same task as RULES."""
    targets = [
        recast.Target(verb.span, label, word.span, {"rule": label})
        for verb in item.sentences[0]
        if verb.upos == "VERB"
        for word in verb.children
        if word.deprel == "obj"
        for label in ["before" if word.index < verb.index else "after"]
    ]
    return item.record(targets, flags=item.parse_flags()) if targets else recast.Rejection("no-match")


def read_parses(source: Path) -> None:
    """Read the rows, fetch their parses and make sentences of them, and nothing else."""
    build = Build("dep", {})
    for _, parses in build.chunks(build.reader(source), ParseSupply(build.parser, None, silent), Workers()):
        list(map(recast.Sentence.loads, parses.values()))


def least_seconds(works: dict[str, Callable[[], object]]) -> dict[str, float]:
    """CPU seconds, the least of several rounds in which the works take turns."""
    seconds = {name: [] for name in works}
    for _ in range(ROUNDS):
        for name, work in works.items():
            start = time.process_time()
            work()
            seconds[name].append(time.process_time() - start)
    return {name: min(times) for name, times in seconds.items()}


logging.disable(logging.WARNING)
gc.set_threshold(20_000)  # As the command does.
with tempfile.TemporaryDirectory() as folder:
    source, out = Path(folder) / "texts.txt", Path(folder) / "out"
    texts = [example.texts[0] for example in SourceReader([corpora() / "ewt/ud-train.conllu"])][:SENTENCES]
    source.write_text("\n".join(texts), encoding="utf-8")
    search(REQUESTS[0], source, jobs=1)
    by_rules = pattern_task({"name": "objects", "kind": "edge", "rules": RULES}, "the benchmark")
    times = least_seconds(
        {"reading": lambda: read_parses(source)}
        | {request: lambda request=request: search(request, source, jobs=1) for request in REQUESTS}
        | {
            name: lambda task=task: recast.build(task, source, out, force=True, jobs=1)
            for name, task in (
                ("Python task", recast.Task.of(by_rules.schema, recast.Annotator(annotate=annotate))),
                ("pattern task", by_rules),
            )
        }
    )
for name, spent in times.items():
    print(f"{spent:6.2f} s  {spent / times['Python task' if 'task' in name else 'reading']:.2f}x  {name}")
