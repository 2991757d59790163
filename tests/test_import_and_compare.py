import json

import pytest
from helpers import cli, codes, labelled, read_jsonl, records, write_jsonl
from sklearn.metrics import cohen_kappa_score

import recast


def vertex_row(text, labels):
    return {"text": text, "targets": [{"span": [str(n), str(n + 1)], "label": x} for n, x in enumerate(labels)]}


def test_the_released_spelling_is_mapped_and_each_change_is_told(tmp_path):
    row = vertex_row("Tea cools. Tea warms.\n", ["unalign_word", "antonym1", "unalign_word", "antonym2"])
    output = cli("import", write_jsonl(tmp_path / "a.jsonl", [row, row]), "-o", tmp_path / "out").stdout
    record = records(tmp_path / "out")[0]
    assert (record.boundary, labelled(record, "contra-sig1"), labelled(record, "contra-sig2")) == (
        2,
        "cools.",
        "warms.",
    )
    for change in (
        "label antonym1 became contra-sig1 2",
        "span renamed span1 8",
        "white space in the text normalised 2",
    ):
        assert change in " ".join(output.split())
    assert recast.validate(tmp_path / "out").ok


def test_faults_of_content_are_kept_for_validate_to_name(tmp_path):
    pairs = [(0, 1, "concept_2_relation"), (1, 0, "relation_2_concpet"), (0, 1, "no_relation"), (1, 1, "no_relation")]
    row = {
        "text": "Tea cools",
        "targets": [{"span1": [a, a + 1], "span2": [b, b + 1], "label": x} for a, b, x in pairs],
    }
    result = recast.import_dataset(write_jsonl(tmp_path / "a.jsonl", [row, {"text": "no targets"}]), tmp_path / "out")
    assert result.manifest["task"] == "semgraph" and result.counts["rejections"] == {"not-a-record": 1}
    assert {"label-conflict", "self-edge"} <= codes(result.path) and "label-unknown" not in codes(result.path)


def test_half_a_surrogate_pair_costs_only_its_own_row(tmp_path):
    good = vertex_row("Tea \U0001f375", ["a", "b"])
    rows = [good, good | {"info": {"note": "\ud83c"}}, vertex_row("Tea cools", ["a", "\ud83c"])]
    result = recast.import_dataset(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "out")
    assert [record.text for record in records(result.path)] == [good["text"]]
    assert ["surrogate" in row["detail"] for row in read_jsonl(result.path / "rejects.jsonl")] == [True, True]


def test_a_jiant_folder_keeps_its_splits_and_its_lists_of_labels(tmp_path):
    for name in ("train.edges.json", "dev.edges.json"):
        write_jsonl(
            tmp_path / "in" / name, [{"text": f"{name} x", "targets": [{"span1": [0, 1], "label": ["a", "b"]}]}]
        )
    result = recast.import_dataset(tmp_path / "in", tmp_path / "out")
    assert result.counts["splits"] == {"train": 1, "val": 1} and result.counts["labels"] == {"a": 2, "b": 2}
    assert recast.validate(result.path).ok


def test_compare_agrees_with_scikit_learn(built, copy_of):
    path = copy_of("monotonicity")
    rows = read_jsonl(path / "val.jsonl")
    for row in rows:
        row["targets"][1]["label"] = "none" if row["targets"][1]["label"] != "none" else "antitone"
    write_jsonl(path / "val.jsonl", rows)
    result = json.loads(cli("compare", built("monotonicity"), path, "--json").stdout)
    labels = ([t.label for record in records(p) for t in record.targets] for p in (built("monotonicity"), path))
    assert result["kappa"] == pytest.approx(cohen_kappa_score(*labels))
    assert [record["first_id"] for record in result["disagreements"]] == [row["id"] for row in rows]


def test_compare_lines_up_different_tokens(tmp_path):
    for name, row in (("a", vertex_row("It didn't rain.", "xyx")), ("b", vertex_row("It did n't rain .", "xyyyx"))):
        recast.import_dataset(write_jsonl(tmp_path / f"{name}.jsonl", [row]), tmp_path / name)
    result = recast.compare(tmp_path / "a", tmp_path / "b")
    assert result.disagreements[0]["targets"] == [{"words": ["rain."], "first": "x", "second": "y"}]
    assert (result.labels["y"]["precision"], result.labels["y"]["recall"]) == (50, 100)
    assert "rain.: x / y" in cli("compare", tmp_path / "a", tmp_path / "b").stdout
