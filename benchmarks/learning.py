"""What 25, 100 and 400 corrections buy. People's published labels stand in for the reviewer.

python benchmarks/learning.py [CASE...] [--queue useful]
"""

import argparse
import json
import tempfile
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from common import corpora

import recast
from recast.annotation.records import Record
from recast.annotation.sentence import UNKNOWN_HEAD, Role
from recast.annotators.alignment.words import is_content, spelling
from recast.core.json_rows import Json
from recast.parsing.given_roles import with_given_roles
from recast.parsing.parser import load_parser

SIZES = (25, 100, 400)
ROUND = 25  # records between two rounds of the useful queue, up to 100 of them
NEGATING = frozenset({"no", "not", "n't", "never", "nobody", "nothing", "none", "neither", "nor", "without"})
Edge = tuple[tuple[tuple[int, int], ...], str]


def read(name: str) -> list[Json]:
    return [json.loads(line) for line in (corpora() / name).read_text(encoding="utf-8").splitlines()]


def targets_of(record: Record | None) -> set[Edge]:
    marking = (target for target in record.targets if target.label not in ("none", "unaligned")) if record else ()
    return {(target.spans, target.label) for target in marking}


def exact_counts(row: Json, record: Record | None) -> tuple[int, int, int, int]:
    """The found targets that are right, all found, the right ones that were found, and all right ones."""
    found, gold = targets_of(record), {target for target in row["gold"] if target[1] != "none"}
    return len(found & gold), len(found), len(found & gold), len(gold)


@dataclass
class Case:
    """Each row has the source's columns, and under `gold` what the reviewer knows."""

    task: recast.Task
    train: list[Json]
    test: list[Json]
    options: Json = field(default_factory=dict)
    review: Callable[[Json, Record], Iterable[Edge]] = lambda row, _: row["gold"]
    counts: Callable[[Json, Record | None], tuple[int, int, int, int]] = exact_counts


def scopes(item: recast.Item) -> dict[int, list[int]]:
    """A first rule: a listed word negates all that hangs from its head."""
    (sentence,) = item.sentences
    cues = [word for word in sentence if word.lower in NEGATING]
    below = {cue.index: (sentence.head(cue) or cue).subtree() for cue in cues}
    return {cue: [w.index for w in words if w.upos != "PUNCT" and w.index != cue] for cue, words in below.items()}


def negation(as_edges: bool) -> Case:
    def words(negations: dict[int, list[int]], length: int) -> list[Edge]:
        labels = {n: "scope" for scope in negations.values() for n in scope} | dict.fromkeys(negations, "cue")
        return [(((n, n + 1),), labels.get(n, "none")) for n in range(length)]

    def edges(negations: dict[int, list[int]], _length: int) -> list[Edge]:
        return [(((cue, cue + 1), (n, n + 1)), "scope") for cue, scope in negations.items() for n in scope if n != cue]

    def annotate(item: recast.Item) -> Record:
        return item.record(
            recast.Target.on(*one, {"rule": "listed"}) for one in shape(scopes(item), len(item.sentences[0]))
        )

    def rows(part: str) -> list[Json]:
        return [
            {
                "text": " ".join(row["words"]),
                "gold": shape({cue: one["scope"] for one in row["negations"] for cue in one["cue"]}, len(row["words"])),
            }
            for row in read(f"negation/{part}.jsonl")
        ]

    shape = edges if as_edges else words
    by_token = {
        "kind": "vertex",
        "labels": ["cue", "scope", "none"],
        "constraints": {"every_token": True, "max_width": 1},
    }
    schema = recast.TaskSchema(name="negation", **({"kind": "edge", "labels": ["scope"]} if as_edges else by_token))
    return Case(recast.Task.of(schema, recast.Annotator(annotate=annotate)), rows("train"), rows("test"))


def names(folder: Path) -> Case:
    """Every third document is kept for the test."""
    parts: list[list[Json]] = [[], []]
    document = 0
    for block in (corpora() / "uner/en_ewt.iob2").read_text(encoding="utf-8").strip().split("\n\n"):
        document += "# newdoc" in block
        cells = [line.split("\t") for line in block.splitlines() if not line.startswith("#")]
        gold: list[Edge] = []
        for n, (_, _, tag, *_) in enumerate(cells):
            if tag != "O":
                start = gold.pop()[0][0][0] if tag.startswith("I-") else n
                gold.append((((start, n + 1),), tag[2:]))
        parts[document % 3 == 0].append({"text": " ".join(row[1] for row in cells), "gold": gold})
    (folder / "names.toml").write_text('name = "names"\nkind = "vertex"\nlabels = ["PER", "ORG", "LOC"]\n')
    return Case(recast.load_task(folder / "names.toml"), *parts)


def links() -> Case:
    """People's links between different content words. An aligned pair of phrases is right if it holds one."""

    def held(spans: tuple[tuple[int, int], ...], row: Json) -> set[tuple[int, int]]:
        return {(a, b) for a, b in row["gold"] if a in range(*spans[0]) and b in range(*spans[1])}

    def review(row: Json, record: Record) -> list[Edge]:
        kept = [(t.spans, t.label) for t in record.targets if bool(held(t.spans, row)) == (t.label == "aligned")]
        covered = set().union(*(held(spans, row) for spans, _ in kept))
        return kept + [(((a, a + 1), (b, b + 1)), "aligned") for a, b in set(row["gold"]) - covered]

    def counts(row: Json, record: Record | None) -> tuple[int, int, int, int]:
        holding = [held(spans, row) for spans, _ in targets_of(record)]
        return sum(map(bool, holding)), len(holding), len(set().union(*holding)), len(row["gold"])

    rows, parser = read("edinburgh/alignments.jsonl"), load_parser(pretokenized=True)
    for row, first, second in zip(
        rows, *(parser.parse([row[side] for row in rows]) for side in ("premise", "hypothesis"))
    ):
        different = [(a, b) for a, b in row.pop("links") if spelling(first[a]) != spelling(second[b])]
        row["gold"] = [(a, len(first) + b) for a, b in different if is_content(first[a]) and is_content(second[b])]
    taught = [r for n, r in enumerate(rows) if n % 4]
    return Case(recast.load_task("sa-lex"), taught, rows[::4], {"design": "released"}, review, counts)


def roles(labeller: str) -> Case:
    """MASC annotates only verbs, so what is said of other predicates is neither corrected nor scored."""

    def rows(name: str, most: int) -> list[Json]:
        lines = read(f"masc/{name}.jsonl")
        lines = lines[:: 1 + len(lines) // most]
        made = []
        for line, tree in zip(lines, load_parser(pretokenized=True).parse([" ".join(line["words"]) for line in lines])):
            given = [
                Role(frame["predicate"], UNKNOWN_HEAD, argument["label"], "", tuple(argument["span"]))
                for frame in line["frames"]
                for argument in frame["arguments"]
                if argument["label"] in task.schema.labels
            ]
            laid = with_given_roles(tree, line["words"], given).roles or []
            gold = [
                (((r.predicate, r.predicate + 1), (r.argument, r.argument + 1)), r.label)
                for r in laid
                if r.predicate != r.argument
            ]
            made.append(
                {"text": " ".join(line["words"]), "gold": gold, "verbs": [f["predicate"] for f in line["frames"]]}
            )
        return made

    def review(row: Json, record: Record) -> list[Edge]:
        return row["gold"] + [one for one in targets_of(record) if one[0][0][0] not in row["verbs"]]

    def counts(row: Json, record: Record | None) -> tuple[int, int, int, int]:
        of_verbs = record and Record("", "", [target for target in record.targets if target.span1[0] in row["verbs"]])
        return exact_counts(row, of_verbs)

    task = recast.load_task("srl")
    return Case(task, rows("roles-train", 1000), rows("roles", 1000), {"roles": labeller}, review, counts)


def build(task: recast.Task | str, case: Case, rows: list[Json], out: Path) -> dict[int, Record]:
    source = [
        {"id": str(n)} | {key: row[key] for key in ("text", "premise", "hypothesis") if key in row}
        for n, row in enumerate(rows)
    ]
    recast.build(task, source, out, split="none", pretokenized=True, force=True, jobs=1, **case.options)
    return {int(record.id): record for record in recast.Dataset(out).records()}


def f1(case: Case, found: dict[int, Record], numbers: Iterable[int]) -> float:
    right, offered, recalled, wanted = np.sum([case.counts(case.test[n], found.get(n)) for n in numbers], axis=0)
    precision, recall = right / max(1, offered), recalled / max(1, wanted)
    return 200 * precision * recall / max(1e-9, precision + recall)


def confidence_figures(case: Case, found: dict[int, Record]) -> str:
    """The targets' expected calibration error in ten bins, and the F1 of the more confident half of the records."""
    right = {number: set(case.review(case.test[number], record)) for number, record in found.items()}
    judged = np.array(
        [(t.info["confidence"], (t.spans, t.label) in right[n]) for n, r in found.items() for t in r.targets]
    )
    bins = (judged[:, 0] * 10).astype(int)
    error = 100 * np.abs(np.bincount(bins, judged[:, 0] - judged[:, 1])).sum() / len(judged)
    marked = sorted((n for n in found if found[n].targets), key=lambda n: -found[n].info["confidence"])
    return f"calibration error {error:.1f}, F1 of the surer half {f1(case, found, marked[: len(marked) // 2]):.1f}"


def measure(name: str, case: Case, queue: str, folder: Path) -> None:
    everything, data, batch, reviewed = range(len(case.test)), folder / "data", folder / "batch.jsonl", 0
    print(
        f"{name}, {queue}: rule {f1(case, build(case.task, case, case.test, folder / 'test'), everything):.1f}",
        flush=True,
    )
    build(case.task, case, case.train, data)
    for size in SIZES:
        while reviewed < size:
            step = size - reviewed if queue == "random" else ROUND if reviewed < SIZES[1] else SIZES[1]
            records = recast.sample(data, batch, size=step, queue=queue, force=True).records
            for record in records:
                record.targets = [recast.Target.on(*one) for one in case.review(case.train[int(record.id)], record)]
            batch.write_text("".join(json.dumps(record.to_json()) + "\n" for record in records))
            recast.merge_corrections(data, batch, reviewer="published labels")
            reviewed += step
        recast.learn(data, folder / "model.safetensors", force=True)  # This reads the vectors into the cache.
        start = time.process_time()
        learned = recast.learn(data, folder / "model.safetensors", force=True)
        seconds = time.process_time() - start
        found = build(learned.path, case, case.test, folder / "test")
        kept = ", keeps the rule" if learned.keeps_rule else ""
        figures = f"F1 {f1(case, found, everything):.1f}{kept}; {seconds:.0f} CPU-s"
        print(f"  {size}: {figures}; {confidence_figures(case, found)}", flush=True)


CASES: dict[str, Callable[[Path], Case]] = {
    "negation-words": lambda _: negation(as_edges=False),
    "negation-edges": lambda _: negation(as_edges=True),
    "names": names,
    "sa-lex": lambda _: links(),
    "srl": lambda _: roles("learned"),
    "srl-rules": lambda _: roles("rules"),
}

if __name__ == "__main__":
    arguments = argparse.ArgumentParser(description=__doc__)
    arguments.add_argument("cases", nargs="*", default=list(CASES))
    arguments.add_argument("--queue", default="random", choices=["random", "useful"])
    asked = arguments.parse_args()
    for case_name in asked.cases:
        with tempfile.TemporaryDirectory() as scratch:
            measure(case_name, CASES[case_name](Path(scratch)), asked.queue, Path(scratch))
