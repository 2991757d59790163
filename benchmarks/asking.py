"""A language model as annotator, beside each default annotator, against people's labels.

asking.py requests FOLDER [CASE...]   builds each case's dataset, and writes FOLDER/CASE.jsonl for a model to answer
asking.py keep FOLDER [CASE...]       once the answers are merged into FOLDER/CASE, stores their offsets in asked/
asking.py score [CASE...]             scores the stored answers

Each dataset is built from the task's bare schema, so the model also gets the texts of which the annotator says nothing.
"""

import json
import random
import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import chain, product
from pathlib import Path

import numpy as np
from common import corpora
from gold import annotated, read_jsonl

import recast
from recast.annotation.offsets import Letters
from recast.annotators.whgap.corpus import read_treebank
from recast.annotators.whgap.dependencies import find_dependencies
from recast.annotators.whgap.from_trees import filler_of
from recast.evaluation.intervals import Measure, ratio
from training.corpora import plain_words
from training.links import content_links
from training.words_of import carries_content

STORED = Path(__file__).with_name("asked")
SIDES = ("premise", "hypothesis")
MARKS = {"antitone": "↓", "none": "="}
# One target, in numbers of people's words: its label, its one or two spans, and a filler if it has one.
Found = tuple[str, list[list[int]], int | None]
# Of one record: the found things that are right, all found, the true ones that were found, and all true ones.
Counts = tuple[int, int, int, int]


def drawn(rows: list[dict], size: int) -> list[dict]:
    return random.Random(0).sample(rows, size)


def texts_of(row: dict) -> dict:
    return {key: row[key] for key in ("text", *SIDES) if key in row}


def words_of(row: dict) -> list[str]:
    return " ".join(texts_of(row).values()).split()


def found_in(row: dict, record: recast.Record | None, background: Sequence[str]) -> list[Found]:
    """A record's targets without its text. A role has its whole phrase."""
    if record is None:
        return []
    tokens, words = Letters(record.tokens), Letters(words_of(row))
    found = []
    for target in (one for one in record.targets if one.label not in background):
        spans = (target.span1, target.phrase) if target.phrase else target.spans
        filler = None if target.filler is None else words.touched(tokens.of((target.filler, target.filler + 1)))[0]
        found.append((target.label, [list(words.touched(tokens.of(span))) for span in spans], filler))
    return found


def exactly(found: set, true: set) -> Counts:
    return len(found & true), len(found), len(found & true), len(true)


def signature_rows() -> list[dict]:
    return read_jsonl(corpora() / "esnli/highlights.jsonl")


def signature_counts(row: dict, found: list[Found]) -> Counts:
    """Of the content words that most annotators marked."""
    cut = len(row["premise"].split())
    content = {number for number, word in enumerate(words_of(row)) if carries_content(word)}
    marks = [{*first, *(cut + word for word in second)} for first, second in row["marks"]]
    majority = {word for word in content if 2 * sum(word in marked for marked in marks) > len(marks)}
    return exactly(content & {spans[0][0] for _, spans, _ in found}, majority)


def role_rows() -> list[dict]:
    return [row | {"text": " ".join(row["words"])} for row in drawn(read_jsonl(corpora() / "ewt/roles.jsonl"), 140)]


def role_counts(row: dict, found: list[Found]) -> Counts:
    """Of predicate, label and whole span. As in roles.py, references and continuations are left out."""
    true = {(one["label"], frame["predicate"], *one["span"]) for frame in row["frames"] for one in frame["arguments"]}
    ours = {(label, predicate[0], *span) for label, (predicate, span), _ in found}
    return exactly(*({role for role in roles if role[0].startswith("ARG")} for roles in (ours, true)))


def polarity_rows() -> list[dict]:
    lines = filter(None, map(str.split, (corpora() / "udep2mono/gold.txt").read_text("utf-8").splitlines()))
    return [{"text": " ".join(word[:-1] for word in line), "marks": [word[-1] for word in line]} for line in lines]


def polarity_counts(row: dict, found: list[Found]) -> Counts:
    """Every token has one mark, so F1 is the share of tokens that are right."""
    marks = {spans[0][0]: MARKS[label] for label, spans, _ in found}
    return exactly({(word, marks.get(word, "↑")) for word in range(len(row["marks"]))}, set(enumerate(row["marks"])))


def gap_rows() -> list[dict]:
    """Of each treebank, 40 sentences that have a gap and 13 that have none."""
    rows = []
    for corpus in ("wsj", "masc", "craft"):
        found = []
        for tree in (phrase.source for phrase in read_treebank(corpora() / "treebanks/test" / corpus).trees):
            gaps = {(gap.host.head.start, filler_of(gap.site)) for gap in find_dependencies(tree)[0]}
            found.append({"text": " ".join(plain_words(tree.words())), "gaps": gaps})
        rows += drawn([row for row in found if row["gaps"]], 40) + drawn([row for row in found if not row["gaps"]], 13)
    return rows


def gap_counts(row: dict, found: list[Found]) -> Counts:
    """Of host and filler."""
    return exactly({(host[0], filler) for _, (_, host), filler in found}, row["gaps"])


def link_rows() -> list[dict]:
    return drawn(read_jsonl(corpora() / "rte2/alignments.jsonl"), 150)


def link_counts(row: dict, found: list[Found]) -> Counts:
    """As in alignments.py, a pair of phrases is right if it holds a sure link between different content words."""
    cut = len(row["premise"].split())
    true = {(first, cut + second) for first, second in content_links(row)}
    held = [set(product(range(*first), range(*second))) & true for _, (first, second), _ in found]
    return sum(map(bool, held)), len(held), len(set(chain(*held))), len(true)


def negation_rows() -> list[dict]:
    return [row | {"text": " ".join(row["words"])} for row in read_jsonl(corpora() / "negation/test.jsonl")]


def negation_counts(row: dict, found: list[Found]) -> Counts:
    """Of the edges from a cue to each word of its scope."""
    true = {(cue, word) for one in row["negations"] for cue in one["cue"] for word in one["scope"] if word != cue}
    return exactly({(cue[0], word[0]) for _, (cue, word), _ in found}, true)


@dataclass
class Case:
    task: str
    rows: Callable[[], list[dict]]
    counts: Callable[[dict, list[Found]], Counts]
    pretokenized: bool = True
    options: dict | None = None
    scored_every: int = 1  # With 2, only every second row: the annotator learned from the others.

    def found(self, rows: list[dict], records: Sequence[recast.Record | None]) -> list[list[Found]]:
        background = recast.load_task(self.task).drawing.background
        return [found_in(row, record, background) for row, record in zip(rows, records, strict=True)]

    def by_default(self, rows: list[dict]) -> Sequence[recast.Record | None]:
        return annotated(
            self.task, list(map(texts_of, rows)), pretokenized=self.pretokenized, balance="none", **self.options or {}
        )


CASES = {
    "contrasig": Case("contrasig", signature_rows, signature_counts, False, {"label": "contradiction"}, scored_every=2),
    "srl": Case("srl", role_rows, role_counts),
    "monotonicity": Case("monotonicity", polarity_rows, polarity_counts),
    "whgap": Case("whgap", gap_rows, gap_counts),
    "sa-lex": Case("sa-lex", link_rows, link_counts, options={"design": "released"}),
    "negation": Case("negation-scope", negation_rows, negation_counts),
}


def write_requests(name: str, folder: Path) -> None:
    case = CASES[name]
    folder.mkdir(parents=True, exist_ok=True)
    schema = folder / f"{name}.toml"
    schema.write_text(recast.load_task(case.task).schema.to_toml(), "utf-8")
    texts = [{"id": str(number)} | texts_of(row) for number, row in enumerate(case.rows())]
    data = recast.build(schema, texts, folder / name, split="none", pretokenized=case.pretokenized, force=True).path
    guidelines = STORED / f"{name}.txt"  # Where a corpus's conventions are not the task's own.
    written = recast.sample(
        data, folder / f"{name}.jsonl", to="openai-batch", force=True, guidelines=guidelines.exists() and guidelines
    )
    print(f"{written.path}: {len(written.records)} requests")


def keep(name: str, folder: Path) -> None:
    """A record that was left undecided has no targets, and so counts against the model."""
    dataset = recast.Dataset(folder / name)
    answers = {one.automatic.id: dataset.corrections.latest_answer(one.automatic.key) for one in dataset.stored()}
    rows = CASES[name].rows()
    records = [answer.outcome if (answer := answers.get(str(number))) else None for number in range(len(rows))]
    lines = (json.dumps(found, separators=(",", ":")) + "\n" for found in CASES[name].found(rows, records))
    (STORED / f"{name}.jsonl").write_text("".join(lines), "utf-8")
    print(f"{name}: {records.count(None)} of {len(rows)} undecided")


def f1(sums: np.ndarray) -> np.ndarray:
    precision, recall = ratio(sums[..., :2]), ratio(sums[..., 2:])
    return 200 * precision * recall / (precision + recall).clip(min=1e-12)


def score(name: str) -> None:
    case = CASES[name]
    scored = slice(case.scored_every - 1, None, case.scored_every)
    rows = case.rows()[scored]
    systems = {
        "default": case.found(rows, case.by_default(rows)),
        "model": read_jsonl(STORED / f"{name}.jsonl")[scored],
    }
    measures = []
    for system, found in systems.items():
        counts = np.array([case.counts(*pair) for pair in zip(rows, found, strict=True)], float)
        measures.append(Measure.of(counts[None], f1, counts[:, 3]))
        right, given, recalled, true = counts.sum(0)
        shares = f"precision {100 * right / given:.1f}, recall {100 * recalled / true:.1f}"
        print(f"{name}, {system}: F1 {measures[-1].share().text()}; {shares}; {true:.0f} true in {len(rows)} records")
    print(f"{name}, model less default: {(measures[1] - measures[0]).estimate().interval().text()}", flush=True)


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["requests" | "keep" as step, folder, *names]:
            for name in names or CASES:
                (keep if step == "keep" else write_requests)(name, Path(folder))
        case ["score", *names]:
            for name in names or CASES:
                score(name)
        case _:
            sys.exit(__doc__)
