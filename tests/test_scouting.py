"""A build with a limit annotates few rows, and takes the sample that annotating all of them would give."""

import logging
import random

import pytest
from browsing import DirectReviewer
from helpers import write_jsonl

import recast
from recast.core.identity import fraction

ANNOTATED = []


def annotate(item):
    ANNOTATED.append(item.example.id)
    if fraction(*item.example.texts) < 0.3:
        return recast.Rejection("unlucky")
    sides = [text.split() for text in item.example.texts]
    flags = ["odd"] if fraction("flag", *item.example.texts) < 0.3 else []
    return item.record([recast.Target((0, 1), "first")], sides=sides, flags=flags)


def task_with(annotate):
    schema = recast.TaskSchema(name="firsts", kind="vertex", labels=["first", "other"])
    return recast.Task.of(schema, recast.Annotator(annotate=annotate, reads="text"))


TASK = task_with(annotate)


def sentences(seed):
    return [{"id": str(n), "text": f"the dog {seed} saw {n % 1450} cats"} for n in range(1500)]


def linked_pairs(seed):
    """Pairs in chains, which a rejected row cuts in two."""
    draw = random.Random(seed).randrange
    return [
        {"id": str(n), "premise": f"the dog saw {draw(1750)} cats", "hypothesis": f"it saw {draw(4500)} of them"}
        for n in range(1500)
    ]


def build(rows, path, task=TASK, **options):
    ANNOTATED.clear()
    dataset = recast.Dataset(recast.build(task, rows, path, force=True, **options).path)
    return {record.id: split for split in dataset.files for record in dataset.records(split)}


def in_both_ways(rows, folder, **options):
    """A stream can be read only once, so all of its rows are annotated."""
    of_all = build(iter(rows), folder / "all", **options)
    assert len(ANNOTATED) == len(rows)
    assert build(rows, folder / "few", **options) == of_all
    assert len(ANNOTATED) == len(set(ANNOTATED))
    return of_all


@pytest.mark.parametrize(
    ("rows", "options"),
    [
        (sentences(1), {"limit": 25}),
        (sentences(2), {"limit": 50, "drop_flagged": True, "seed": 4}),
        (linked_pairs(1), {"limit": 25}),
        (linked_pairs(2), {"limit": 40, "split": "none"}),
    ],
)
def test_few_rows_give_the_sample_of_all(tmp_path, rows, options):
    assert len(in_both_ways(rows, tmp_path, **options)) == options["limit"]
    assert len(ANNOTATED) < len(rows) / 2
    counts = recast.Dataset(tmp_path / "few").manifest["counts"]
    assert counts["rows"] == len(rows)


def test_a_rebuild_keeps_earlier_and_reviewed_records(tmp_path):
    rows = linked_pairs(3)
    first = in_both_ways(rows[:600], tmp_path, limit=20)
    assert first.items() <= in_both_ways(rows, tmp_path, limit=40).items()
    for name in ("all", "few"):
        DirectReviewer(tmp_path / name).act(0, "accept")
    (reviewed,) = (record for record in recast.Dataset(tmp_path / "few").records() if "reviewed" in record.info)
    assert reviewed.id in in_both_ways(rows, tmp_path, limit=10, seed=9)
    assert len(ANNOTATED) < len(rows) / 2


def test_an_annotator_that_makes_its_own_groups_reads_every_row(tmp_path):
    def in_tens(item):
        ANNOTATED.append(item.example.id)
        sides = [item.example.texts[0].split()]
        return item.record([recast.Target((0, 1), "first")], sides=sides, shares=[f"ten:{item.example.id[:-1]}"])

    assert len(in_both_ways(sentences(1)[:1000], tmp_path, task=task_with(in_tens), limit=30)) == 30
    assert len(ANNOTATED) == 1000


def test_files_are_read_again_and_warn_once(tmp_path, caplog):
    rows = sentences(1)[:1000]
    source = write_jsonl(tmp_path / "rows.jsonl", rows)
    twin = tmp_path / "rows.txt"
    twin.write_text(rows[0]["text"] + "\n")
    with caplog.at_level(logging.WARNING):
        of_list = build([source, twin], tmp_path / "few", limit=10)
    assert len(ANNOTATED) < 500 and len(caplog.records) == 1
    assert build(iter([source, twin]), tmp_path / "all", limit=10) == of_list
