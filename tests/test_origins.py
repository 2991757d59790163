"""Where labels came from, and in which language, as cards and exports say it."""

import csv
import shutil

import datasets
import pytest
import yaml
from browsing import DirectReviewer, label
from helpers import ROOT, conllu, read_jsonl, records, write, write_jsonl
from test_annotated_sources import GERMAN

import recast
from recast.dataset.origins import origin_shares
from recast.tasks.abilities import Origins

SCHEMA = recast.TaskSchema(name="mine", kind="vertex", labels=["x"])


def card(path, tmp_path):
    text = (recast.export(path, tmp_path / "hf", to="hf", force=True) / "README.md").read_text(encoding="utf-8")
    return yaml.safe_load(text.split("---")[1]), text


def shares(path):
    found = origin_shares(recast.Dataset(path))
    return found and found.counts


def test_a_treebanks_tags_are_neither_automatic_nor_english(tmp_path):
    built = recast.build("pos", write(tmp_path / "de_x-ud-test.conllu", GERMAN), tmp_path / "out", split="none")
    front, text = card(built.path, tmp_path)
    assert (front["language"], front["annotations_creators"]) == (["de"], ["found"])
    assert "All 5 labels are from the source corpus" in text and "German (de)" in text and "automatic" not in text
    again = recast.import_dataset(tmp_path / "hf", tmp_path / "again")
    assert (shares(again.path), again.manifest["languages"]) == ({"source": 5}, ["de"])


def test_an_unnamed_language_is_not_called_english(tmp_path, caplog):
    tree = conllu(*(f"{word} X _ {n} dep" for n, word in enumerate(["Собака", "не", "спит"])))
    built = recast.build("pos", write(tmp_path / "a.conllu", tree), tmp_path / "out", split="none")
    assert "language" not in card(built.path, tmp_path)[0] and "--language" in caplog.text


def test_shares_follow_the_labels_that_the_dataset_holds_now(tmp_path):
    sources = [
        write(tmp_path / "a.conllu", conllu("Dogs NOUN _ 0 root")),
        write(tmp_path / "b.txt", "Cats purr loudly"),
    ]
    path = recast.build("pos", sources, tmp_path / "out", split="none").path
    assert shares(path) == {"model": 3, "source": 1}
    DirectReviewer(path).act(1, "accept", label(0, 1, "VERB"))
    for _ in range(2):
        assert shares(path) == {"model": 2, "source": 1, "reviewer": 1}
        recast.build("pos", sources, path, split="none", force=True)
    front, text = card(path, tmp_path)
    assert "2 (50.0%) from a model" in text and "Reviewers confirmed 2" in text and "Some of the labels are" in text
    assert front["annotations_creators"] == ["found", "machine-generated", "other"]
    with (recast.export(path, tmp_path / "csv", to="csv") / "data/all.csv").open(encoding="utf-8-sig") as rows:
        assert [row["origin"] for row in csv.DictReader(rows)] == ["source", "reviewer", "model", "model"]


def annotate(item):
    infos = [{}, {"rule": "net:small"}, {"rule": "net:small", "origin": "source"}]
    return item.record([recast.Target((n, n + 1), "x", info=info) for n, info in enumerate(infos)])


def test_a_task_states_origins_for_all_its_targets_by_rule_or_one_by_one(tmp_path):
    task = recast.Task.of(SCHEMA, recast.Annotator(annotate=annotate), Origins("rule", {"net:*": "model"}))
    built = recast.build(task, [{"text": "Dogs chase cats"}], tmp_path / "out")
    assert shares(built.path) == built.counts["origins"] == {"rule": 1, "model": 1, "source": 1}
    with pytest.raises(recast.InputError, match="unknown origin"):
        Origins("people")


def test_a_task_that_says_nothing_is_called_automatic_only_where_it_must_be(tmp_path):
    task = recast.Task.of(SCHEMA, recast.Annotator(annotate=lambda item: item.record([recast.Target((0, 1), "x")])))
    assert shares(recast.build(task, [{"text": "Dogs bark"}], tmp_path / "a").path) == {"rule": 1}
    copied = recast.build(task, write(tmp_path / "a.conllu", GERMAN), tmp_path / "b", language="de").path
    assert recast.Dataset(copied).about.counts.origins == {"unstated": 1}
    assert shares(copied) is None and "are automatic" not in card(copied, tmp_path)[1]


def test_a_stored_dataset_gets_no_made_up_shares(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/v1/run/datasets/marks", tmp_path / "marks")
    assert shares(stored) == {"unstated": 75, "reviewer": 1}
    assert card(stored, tmp_path)[0]["language"] == ["en"]


def test_the_methods_call_labels_automatic_only_where_that_is_known(tmp_path):
    def is_called_automatic(path):
        return "automatically labelled" in recast.report(path, tmp_path / "r.html").read_text(encoding="utf-8")

    task = recast.Task.of(SCHEMA, recast.Annotator(annotate=lambda item: item.record([recast.Target((0, 1), "x")])))
    copied = recast.build(task, write(tmp_path / "a.conllu", GERMAN), tmp_path / "copied", language="de").path
    assert not is_called_automatic(copied)
    assert is_called_automatic(shutil.copytree(ROOT / "tests/stored/v1/gaps", tmp_path / "gaps"))


def test_an_empty_list_of_labels_is_a_negative_or_is_reported(tmp_path):
    targets = [{"span1": [0, 1], "label": []}, {"span1": [1, 2], "label": ["x", "y"]}]
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": "Rain fell", "targets": targets}])
    kept = recast.import_dataset(source, tmp_path / "a")
    assert [t.label for t in records(kept.path)[0].targets] == ["none", "x", "y"] and shares(kept.path) == {"source": 3}
    schema = recast.TaskSchema(name="sets", kind="vertex", labels=["x", "y"], constraints={"multi_label": True})
    dropped = recast.import_dataset(source, tmp_path / "b", schema=schema)
    assert dropped.manifest["imported"]["target with an empty list of labels dropped"] == 1


def test_nested_spans_and_label_sets_survive_every_export(tmp_path):
    trees = "".join(f"(S (NP (NN n{n})) (VP (VB go) (S (VP (VB run)))))\n" for n in range(12))
    path = recast.build("constituent", write(tmp_path / "a.mrg", trees), tmp_path / "out").path
    for to in ("hf", "jiant", "jiant-v1"):
        again = recast.import_dataset(recast.export(path, tmp_path / to, to=to), tmp_path / f"from-{to}")
        assert records(again.path) == records(path)
    assert not (tmp_path / "hf/tokens").exists()
    assert read_jsonl(tmp_path / "jiant-v1/data/train.json")[0]["targets"][-1]["label"] == ["S", "VP"]


def test_names_side_by_side_stay_apart_in_the_table_of_tokens(tmp_path):
    rows = [{"tokens": ["Ada", "Reed", "Bo"], "ner_tags": ["B-PER", "I-PER", "B-PER"]}]
    out = recast.export(recast.build("ner", rows, tmp_path / "out", split="none").path, tmp_path / "hf", to="hf")
    table = datasets.load_dataset(str(out), "tokens", cache_dir=str(tmp_path))["full"]
    assert table.features["tags"].feature.int2str(table[0]["tags"]) == rows[0]["ner_tags"]
