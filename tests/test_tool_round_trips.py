"""Out to brat and Label Studio and back, as an export and as a sample; and out as CoNLL-U."""

import json
from xml.etree import ElementTree

import conllu
import pytest
from browsing import DirectReviewer, reviewing
from helpers import FIXTURES, SOURCES, cli, edges, read_jsonl, records, write, write_jsonl

import recast
from recast.reviewing.edits import Refused

LETTERS = FIXTURES / "tools/letters.toml"
TOOLS = ["brat", "label-studio"]


def content(path):
    dataset = recast.Dataset(path)
    return {
        (split, record.id, record.text, record.boundary): sorted(
            (t.parts, t.label, str(t.attributes)) for t in record.targets
        )
        for split in dataset.files
        for record in dataset.records(split)
    }


@pytest.fixture
def letters(tmp_path):
    return recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "letters").path


@pytest.mark.parametrize("tool", TOOLS)
@pytest.mark.parametrize("task", [task for task in SOURCES if task != "sa-lex"])
def test_every_kind_of_task_comes_back_whole(task, tool, built, tmp_path):
    back = recast.import_dataset(recast.export(built(task), tmp_path / "tool", to=tool), tmp_path / "back")
    assert content(back.path) == content(built(task))
    assert set(back.counts["origins"]) == {"unstated"}


@pytest.mark.parametrize("tool", TOOLS)
def test_odd_labels_attributes_and_labelled_ends_come_back(tool, tmp_path):
    schema = recast.TaskSchema(
        name="odd",
        kind="edge",
        labels=["nsubj:pass", "a b"],
        span_labels=["↑", "<&_x41_"],
        attributes={"the mood": ["so so", "true"], "free": {}},
    )
    ends = [
        {"span1": [0, 2], "label": "↑", "info": {"attributes": {"the mood": "so so", "free": "a|b"}}},
        {"span1": [3, 4], "label": "<&_x41_", "info": {"attributes": {"the mood": "true"}}},
    ]
    targets = [
        {"span1": [0, 2], "span2": [3, 4], "label": "nsubj:pass"},
        {"span1": [2, 3], "span2": [0, 2], "label": "a b"},
    ]
    row = {"id": "1", "text": "😊 can't be done", "targets": targets, "info": {"spans": ends, "boundary": 1}}
    data = recast.import_dataset(write_jsonl(tmp_path / "a.jsonl", [row]), tmp_path / "data", schema=schema).path
    back = recast.import_dataset(recast.export(data, tmp_path / "tool", to=tool), tmp_path / "back")
    assert content(back.path) == content(data) and records(back.path)[0].info["spans"] == ends
    assert back.manifest["imported"] == {}


def test_each_tool_gets_its_configuration_from_the_schema(tmp_path):
    data = recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "data", schema=LETTERS).path
    folder = recast.export(data, tmp_path / "brat", to="brat")
    declared = recast.draft_schema(folder / "data/annotation.conf", layer="relations")
    assert declared.labels["lives_in"].span2_labels == declared.span_labels["person"].contains == ("place",)
    assert declared.attributes["form"].values == ("named", "described", "pronoun")
    assert recast.validate(folder / "data", schema=declared).findings == []
    view = ElementTree.parse(recast.export(data, tmp_path / "studio", to="label-studio") / "config.xml")
    offered = {tag: [one.get("value") for one in view.iter(tag)] for tag in ("Relation", "Label", "Choice")}
    assert offered == {
        "Relation": ["lives_in"],
        "Label": ["person", "place", "unlabelled-span"],
        "Choice": ["named", "described", "pronoun"],
    }


def test_brat_keeps_spans_in_parts_and_label_studio_says_that_it_cannot(tmp_path, caplog):
    target = {"span1": [0, 3], "label": "verb", "info": {"parts1": [[0, 1], [2, 3]]}}
    file = write_jsonl(tmp_path / "a.jsonl", [{"id": "1", "text": "give it up", "targets": [target]}])
    data = recast.import_dataset(file, tmp_path / "data").path
    back = recast.import_dataset(recast.export(data, tmp_path / "brat", to="brat"), tmp_path / "back")
    assert content(back.path) == content(data)
    recast.export(data, tmp_path / "studio", to="label-studio")
    assert "cannot hold these: spans in parts" in caplog.text


def by_text(folder, word):
    return next(file.with_suffix(".ann") for file in folder.glob("*.txt") if word in file.read_text())


def test_a_sample_corrected_in_brat_is_merged_and_scored(letters, tmp_path):
    cli("sample", letters, "-n", 5, "--to", "brat", "-o", tmp_path / "batch")
    file = by_text(tmp_path / "batch", "Ada")
    lines = file.read_text().replace("place 50 54\tYork", "").replace("T1 named", "T1 pronoun").splitlines()
    lines = [
        line.replace("place", "person") if "York" in line else line for line in lines if "T2 described" not in line
    ]
    write(file, "\n".join([*lines, "#1\tAnnotatorNotes T1\tchecked twice"]))
    other = by_text(tmp_path / "batch", "Tom")
    write(other, other.read_text() + "T99\treject-record 0 4\tDear\n")
    assert "2 decision(s) added" in cli("review", letters, "--merge", tmp_path / "batch", "--reviewer", "kim").output
    (record,) = records(letters)
    assert [(target.label, target.attributes) for target in record.targets] == [
        ("person", {"form": "pronoun"}),
        ("person", {}),
        ("place", {}),
        ("person", {"form": "pronoun"}),
        ("person", {}),
    ]
    decisions = read_jsonl(letters / "corrections.jsonl")
    assert {(one["action"], one["queue"], one.get("note")) for one in decisions} == {
        ("accept", "random", "checked twice"),
        ("reject", "random", None),
    }
    # Five targets are in the rejected record. Of the others, one has another label and two other attributes.
    assert recast.score(letters).accuracy.value == pytest.approx(100 * 2 / 10)
    assert recast.merge_corrections(letters, tmp_path / "batch", reviewer="kim")["added"] == 0
    write(file, file.read_text().replace("T1 pronoun", "T1 described"))
    assert recast.merge_corrections(letters, file, reviewer="kim")["added"] == 1


def test_a_fault_in_a_returned_sample_is_named_by_its_line_and_nothing_is_merged(letters, tmp_path):
    recast.sample(letters, tmp_path / "batch", size=2, to="brat")
    (tmp_path / "batch/recast-records.json").unlink()
    file = by_text(tmp_path / "batch", "Ada")
    write(file, file.read_text().replace("T3\tplace", "T3\ttown"))
    with pytest.raises(recast.DataError, match=rf"{file.name}:5: record first: .*'town' is not one of"):
        recast.merge_corrections(letters, tmp_path / "batch")
    assert not (letters / "corrections.jsonl").exists()
    with pytest.raises(recast.InputError, match="may hold labels that were not merged"):
        recast.sample(letters, tmp_path / "batch", size=2, to="brat")


def test_label_studio_returns_only_what_was_submitted_under_each_annotators_name(tmp_path, caplog):
    data = recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "data", schema=LETTERS).path
    recast.sample(data, tmp_path / "batch", size=2, to="label-studio", queue="overlap")
    tasks = json.loads((tmp_path / "batch/tasks.json").read_text())
    task = next(task for task in tasks if "Ada" in task["data"]["text"])
    proposed = task["predictions"][0]["result"]
    without_leeds = [result for result in proposed if result.get("value", {}).get("text") != "Leeds"]
    task["annotations"] = [
        {"completed_by": {"email": "kim"}, "result": proposed[:-1]},
        {"completed_by": 7, "result": without_leeds},
    ]
    merged = recast.merge_corrections(data, write(tmp_path / "export.json", json.dumps(tasks, indent=1)))
    assert (merged["added"], merged["pairs"][0]["reviewers"], len(merged["conflicts"])) == (2, ["kim", "user-7"], 1)
    assert "stay undecided: not-annotated 1" in caplog.text
    record = records(data)[0]
    assert edges(record) == {("He", "lives_in", "York")} and len(record.info["spans"]) == 4


def test_a_sample_that_went_through_prodigy_is_read_by_its_spans_and_not_its_old_targets(letters, tmp_path):
    rows = read_jsonl(recast.sample(letters, tmp_path / "batch.jsonl", size=1, queue="all").path)
    answer = {"_input_hash": 1, "answer": "accept", "spans": [{"start": 5, "end": 7, "label": "place"}]}
    recast.merge_corrections(letters, write_jsonl(tmp_path / "back.jsonl", [rows[0] | answer]))
    assert [(target.span1, target.label) for target in records(letters)[0].targets] == [((1, 2), "place")]


def test_edits_keep_the_attributes_that_still_fit(tmp_path):
    form = {"values": ["named", "described", "pronoun"], "labels": ["person"], "required": True, "default": "named"}
    schema = recast.TaskSchema(name="t", kind="vertex", labels=["person", "place"], attributes={"form": form})
    data = recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "data", schema=schema).path
    reviewer = DirectReviewer(data)
    reviewer.act(
        0,
        "accept",
        {"kind": "label", "spans": [(1, 2)], "label": "place"},
        {"kind": "move", "spans": [(5, 9)], "to": [(5, 7)]},
        {"kind": "label", "spans": [(3, 4)], "label": "person"},
    )
    assert [target.attributes.get("form") for target in records(data)[0].targets[:3]] == [
        None,
        "named",
        "described",
    ]
    with pytest.raises(Refused, match="needs the attribute 'form'"):
        reviewer.act(0, "edit", {"kind": "attribute", "spans": [(3, 4)], "attribute": "form"})


def test_the_page_shows_and_sets_attributes(page, letters):
    with reviewing(page, letters) as reviewer:
        assert "form: described" in reviewer.page.inner_text("#targets")
        reviewer.press("ArrowDown")
        reviewer.page.select_option("[data-attribute=form]", "pronoun")
        assert "Edit saved" in reviewer.settled()
    assert records(letters)[0].targets[0].attributes == {"form": "pronoun"}


def test_conllu_has_other_labels_in_misc_beside_the_parsers_columns(letters, tmp_path):
    first, _ = conllu.parse((recast.export(letters, tmp_path / "names", to="conllu") / "data/all.conllu").read_text())
    assert (first[5]["misc"], first[5]["upos"]) == ({"Recast": "person:6-9"}, "DET")
    assert first.metadata["other_columns"].startswith("automatic")
