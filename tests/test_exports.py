import csv
import json

import datasets
import pytest
from helpers import cli, read_jsonl, records, write, write_jsonl
from hypothesis import given, settings, strategies as st

import recast
from recast.formats.hf import writing as huggingface


def load(folder, *configuration):
    return datasets.load_dataset(str(folder), *configuration, cache_dir=str(folder.parent / "hf-cache"))


def test_hugging_face_opens_a_vertex_export(built, tmp_path):
    cli("export", built("contrasig"), "--to", "hf", "-o", tmp_path / "hf")
    record, loaded, tokens = (
        records(built("contrasig"))[0],
        load(tmp_path / "hf"),
        load(tmp_path / "hf", "tokens")["train"],
    )
    assert set(loaded) == {"train", "validation", "test"}
    target, names = loaded["train"][0]["targets"][0], loaded["train"].features["targets"].feature["label"]
    assert names.int2str(target["label"]) == record.targets[0].label and "span2" not in target
    assert tokens[0]["tokens"] == record.tokens
    assert tokens.features["labels"].feature.int2str(tokens[0]["labels"]) == [t.label for t in record.targets]
    assert "The labels are automatic" in (tmp_path / "hf/README.md").read_text()


def test_a_first_shard_without_targets_does_not_decide_the_type(tmp_path):
    rows = [{"text": f"a {n}", "targets": []} for n in range(huggingface.ROWS_A_GROUP + 1)]
    rows.append({"text": "b c", "targets": [{"span1": [0, 1], "span2": [1, 2], "label": "x"}]})
    path = recast.import_dataset(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "data").path
    assert load(recast.export(path, tmp_path / "hf", to="hf"))["full"][-1]["targets"][0]["span2"] == [1, 2]


def test_wh_paths_go_to_hugging_face_and_csv(built, tmp_path):
    steps = read_jsonl(built("whgap") / "paths/test.jsonl")
    assert list(load(recast.export(built("whgap"), tmp_path / "hf", to="hf"), "paths")["test"]) == steps
    with (recast.export(built("whgap"), tmp_path / "csv", to="csv") / "paths/test.csv").open(
        encoding="utf-8-sig"
    ) as file:
        assert [row["action"] for row in csv.DictReader(file)] == [step["action"] for step in steps]


def test_text_stays_text_in_a_spreadsheet(tmp_path):
    source = write_jsonl(tmp_path / "a.jsonl", [{"text": "=1+1 b", "targets": [{"span1": [0, 1], "label": "x"}]}])
    folder = recast.export(recast.import_dataset(source, tmp_path / "data").path, tmp_path / "csv", to="csv")
    assert (folder / "data/all.csv").read_text(encoding="utf-8-sig").splitlines()[1] == "1,0,1,'=1+1,x,,'=1+1 b"


def test_jiant_exports(built, tmp_path):
    folder = recast.export(built("sa-lex"), tmp_path / "v2", to="jiant")
    config = json.loads((folder / "configs/recast_sa_lex_config.json").read_text())
    assert read_jsonl(folder / "configs" / config["paths"]["val"]) == read_jsonl(built("sa-lex") / "val.jsonl")
    assert "DepTask" in compile((folder / "recast_sa_lex.py").read_text(), "module", "exec").co_names
    assert (
        recast.export(built("sa-lex"), tmp_path / "v1", to="jiant-v1") / "labels.txt"
    ).read_text() == "aligned\nunaligned\n"


def test_an_invalid_dataset_is_not_exported(copy_of, tmp_path):
    path = copy_of("sa-ap")
    write(path / "val.jsonl", (path / "val.jsonl").read_text().replace('"aligned"', '"maybe"'))
    assert "label-unknown" in cli("export", path, "--to", "hf", "-o", tmp_path / "hf", exit_code=1).stderr
    assert not (tmp_path / "hf").exists()


AWKWARD = st.sampled_from(["\u200b", "e\u0301", "😀", "\u202e", '"', "\\", "\0", "\ufeff", "NA", "1e5", "ß"])
TEXT = st.text(st.characters(exclude_categories=["Cs"]), min_size=1, max_size=4) | AWKWARD
TOKENS = st.lists(TEXT.filter(lambda token: token.split() == [token]), min_size=2, max_size=5)


@pytest.mark.parametrize("to", ["hf", "jiant", "jiant-v1"])
@settings(max_examples=25)
@given(rows=st.lists(st.tuples(TOKENS, TEXT), min_size=3, max_size=3), edge=st.booleans())
def test_export_then_import_gives_the_same_records(tmp_path, to, rows, edge):
    for split, (tokens, note) in zip(("train", "val", "test"), rows):
        target = {"span1": [0, 2], "label": "é", "info": {"rule": note}} | ({"span2": [1, 2]} if edge else {})
        row = {
            "id": split + note,
            "text": " ".join([*tokens, split]),
            "targets": [target],
            "info": {"note": [note, 1.5]},
        }
        write_jsonl(tmp_path / f"in/{split}.jsonl", [row])
    first = recast.import_dataset(tmp_path / "in", tmp_path / "first", force=True).path
    second = recast.import_dataset(
        recast.export(first, tmp_path / "out", to=to, force=True), tmp_path / "second", force=True
    )
    for split in ("train", "val", "test"):
        assert read_jsonl(second.path / f"{split}.jsonl") == read_jsonl(tmp_path / f"in/{split}.jsonl")
