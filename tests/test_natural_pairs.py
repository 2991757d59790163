"""Signatures and alignments in pairs that are not minimal, the controlled designs, and filtering."""

import os
import subprocess
from collections import Counter

import pytest
from helpers import FIXTURES, RECAST, SOURCES, edges, files_of, labelled, read_jsonl, records, write_jsonl

import recast
from recast.annotators.alignment.cosines import DEFAULT_ALIGNER
from recast.annotators.contrasig import DEFAULT_NLI_MODEL
from recast.probes.lookups import lookup_chances
from recast.probes.table import load_table

LOOSE = ("Under a grey sky, the old fisherman sleeps in his boat by the pier.", "A man is running a marathon downtown.")
ROWS = [
    {"premise": premise, "hypothesis": hypothesis, "label": "contradiction"}
    for premise, hypothesis in (LOOSE, ("A dog is barking.", "No dog is barking."))
]


@pytest.mark.parametrize(
    ("premise", "hypothesis", "first", "second", "kind"),
    [
        (*LOOSE, "sleeps", "running", "general"),
        (
            "She knelt on the floor, studying the map.",
            "She didn't even glance at it.",
            "studying",
            "glance",
            "negation",
        ),
        ("The firm not only sold 40 vans but won a prize.", "The firm sold 12 vans.", "40", "12", "number"),
        (
            "The valley has the widest river that tourists can visit.",
            "Its river is the narrowest anywhere.",
            "widest",
            "narrowest",
            None,
        ),
    ],
)
def test_signatures(premise, hypothesis, first, second, kind):
    record = recast.annotate("contrasig", premise, hypothesis)
    ours, theirs = (labelled(record, f"contra-sig{side}").split() for side in (1, 2))
    assert first in ours and second in theirs and len(ours + theirs) <= 9
    assert kind in (None, record.info["kind"]) and 0 < record.info["confidence"] <= 1


def test_a_number_and_its_word_agree():
    record = recast.annotate("contrasig", "2 girls are sitting on a bench.", "Two girls are standing on a bench.")
    assert (labelled(record, "contra-sig1"), labelled(record, "contra-sig2")) == ("sitting", "standing")


def test_the_model_is_named_cached_and_warned_of(tmp_path, monkeypatch):
    path = recast.build("contrasig", ROWS, tmp_path / "a", split="none").path
    assert set(recast.Dataset(path).manifest["annotator"]["models"]) == {DEFAULT_NLI_MODEL, DEFAULT_ALIGNER}
    assert DEFAULT_NLI_MODEL in (recast.export(path, tmp_path / "hf", to="hf") / "README.md").read_text()
    monkeypatch.setattr("recast.annotators.contrasig.load_nli", None)
    assert files_of(recast.build("contrasig", ROWS, tmp_path / "b", split="none").path) == files_of(path)
    many = [
        row | {key: f"{row[key]} Day {n}." for key in ("premise", "hypothesis")} for n in range(12) for row in ROWS[:1]
    ]
    monkeypatch.undo()
    result = recast.check(recast.build("contrasig", many, tmp_path / "c").path, encoder=DEFAULT_ALIGNER).result
    assert any("helped to make these labels" in warning for warning in result.warnings)


def test_pairs_that_the_rules_settle_load_no_model(tmp_path):
    assert not recast.build("contrasig", ROWS[1:], tmp_path / "a").manifest["annotator"].get("models")


def test_offline_the_pairs_that_need_a_model_are_rejected_with_a_warning(tmp_path):
    command = [*RECAST, "build", "contrasig", write_jsonl(tmp_path / "a.jsonl", ROWS), "-o", tmp_path / "out"]
    offline = os.environ | {"HF_HOME": str(tmp_path), "HF_HUB_CACHE": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(command, env=offline, capture_output=True, text=True, check=True)
    assert "1 pair(s) needed a model" in done.stderr and len(records(tmp_path / "out")) == 1
    assert [row["reason"] for row in read_jsonl(tmp_path / "out/rejects.jsonl")] == ["model-unavailable"]


def test_words_that_correspond_are_aligned_in_any_pair():
    premise = "After long talks, the company purchased a small factory in Ohio last spring."
    record = recast.annotate("sa-lex", premise, "The firm bought a factory.")
    aligned = {(first, second) for first, label, second in edges(record) if label == "aligned"}
    assert aligned == {("company", "firm"), ("purchased", "bought")}


@pytest.mark.parametrize("task", ["sa-lex", "sa-rk"])
def test_a_controlled_design_defeats_position_and_marks_what_it_made_up(task, tmp_path, caplog):
    recast.build(task, FIXTURES / SOURCES[task], tmp_path / "released", limit=20)
    assert "--design controlled" in caplog.text
    dataset = recast.Dataset(recast.build(task, FIXTURES / SOURCES[task], tmp_path / "out", design="controlled").path)
    assert recast.validate(dataset).ok and any("made_up" in record.info for record in dataset.records())
    table = load_table(dataset)
    hits = Counter()
    for train, _, test in table.folds(5, 0, "test"):
        for name, chances in lookup_chances(table, train, test).items():
            hits[name] += (chances.argmax(1) == table.label[test]).sum() / len(table.label)
    assert hits["position"] < hits["prior"] + 0.08
    split_of = {record.id: split for split in dataset.files for record in dataset.records(split)}
    assert all(split_of[name] == split_of[name.removesuffix("#twin")] for name in split_of)


@pytest.mark.parametrize("option", [{"drop_flagged": True}, {"min_confidence": 0.5}])
def test_doubtful_records_can_be_left_out_and_are_counted(copy_of, tmp_path, option):
    path = copy_of("sa-ap")
    rows = read_jsonl(path / "train.jsonl")
    for row in rows[:7]:
        row["info"] |= {"flags": ["odd"], "confidence": 0.2}
    write_jsonl(path / "train.jsonl", rows)
    exported = recast.export(path, tmp_path / "jiant", to="jiant", **option)
    assert len(read_jsonl(exported / "data/train.jsonl")) == len(rows) - 7
    assert sum(recast.check(path, encoder="random", **option).result.left_out.values()) == 7
