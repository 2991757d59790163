"""The public corpora as they are distributed."""

import datasets
import pytest
from helpers import codes, examples

import recast


@pytest.mark.parametrize("name", ["sick/SICK_train.txt", "med/MED.tsv", "winogender/all_sentences.tsv"])
def test_every_row_is_read(corpora, name):
    assert len(examples(corpora / name)) == len((corpora / name).read_bytes().strip().split(b"\n")) - 1


def test_winogender_templates_give_its_sentences(corpora):
    made, given = (
        {e.id: e.texts for e in examples(corpora / "winogender" / f)} for f in ("templates.tsv", "all_sentences.tsv")
    )
    assert made == given


def test_sick_goes_all_the_way_to_hugging_face(corpora, tmp_path):
    result = recast.build("contrasig", corpora / "sick", tmp_path / "data")
    assert recast.check(result.path).verdict == "learnable"
    folder = recast.export(result.path, tmp_path / "hf", to="hf")
    assert (
        sum(datasets.load_dataset(str(folder), cache_dir=str(tmp_path / "c")).num_rows.values())
        == result.counts["records"]
    )
    assert "CC BY-NC-SA 3.0" in (folder / "README.md").read_text()


@pytest.mark.parametrize(
    ("name", "task"),
    [
        ("contradict_vertex.jsonl", "contrasig"),
        ("relational_vertex.jsonl", "sa-rk"),
        ("sentiment_vertex", "sa-st"),
        ("anaphora", "sa-ap"),
    ],
)
def test_released_files_import_with_our_labels(corpora, tmp_path, name, task):
    result = recast.import_dataset(corpora / "chen-gao" / name, tmp_path / "out")
    assert (result.manifest["task"], result.counts["rejected"]) == (task, 0)
    assert not codes(result.path) & {"label-unknown", "span-type", "text-spacing", "token-unlabelled"}


def test_the_released_graphs_have_conflicts_and_self_edges(corpora, tmp_path):
    assert {"label-conflict", "self-edge"} <= codes(
        recast.import_dataset(corpora / "chen-gao/semgraph.jsonl", tmp_path / "out").path
    )


@pytest.mark.parametrize("corpus", ["wsj", "craft"])
def test_both_trace_conventions_give_valid_paths(corpora, tmp_path, corpus):
    result = recast.build("whgap", corpora / "treebanks/test" / corpus, tmp_path / "out")
    assert result.counts["records"] > 150 and recast.validate(result.path).ok
