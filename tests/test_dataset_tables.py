"""A Dataset as a sequence, as a DataFrame and as a DatasetDict."""

import datasets
import pytest
from helpers import read_jsonl, write_jsonl

import recast
from recast.dataset.selection import Selection


def test_it_is_a_sequence_of_its_records(built):
    dataset = recast.Dataset(built("sa-ap"))
    listed = list(dataset.records())
    assert (len(dataset), dataset[0], dataset[-1], dataset[2:4]) == (len(listed), listed[0], listed[-1], listed[2:4])
    assert list(dataset["test"]) == list(dataset.records("test")) and len(dataset["test"]) < len(dataset)
    unflagged = dataset.selected(Selection(drop_flagged=True))
    assert unflagged[:] == [record for record in listed if not record.flags]
    with pytest.raises(IndexError):
        dataset[len(listed)]
    for key, message in [("dev", "unknown split"), (1.5, "not a float")]:
        with pytest.raises(recast.InputError, match=message):
            dataset[key]


def test_its_tables_have_the_corrections_and_the_columns_of_an_export(copy_of, tmp_path):
    folder = copy_of("sa-ap")
    (row,) = read_jsonl(recast.sample(folder, tmp_path / "sample.jsonl", size=1).path)
    row["targets"] = [{"span1": [0, 1], "span2": [1, 3], "label": row["targets"][0]["label"]}]
    recast.merge_corrections(folder, write_jsonl(tmp_path / "sample.jsonl", [row]), reviewer="Ann")
    dataset = recast.Dataset(folder)

    frame = dataset.to_pandas()
    assert frame.equals(recast.features(folder, "random").targets)
    (corrected,) = frame[frame["text"] == row["text"]].itertuples()
    assert (corrected.span2, corrected.words2) == ([1, 3], " ".join(row["text"].split()[1:3]))
    assert list(dataset.to_pandas("record")["id"]) == [record.id for record in dataset]

    recast.export(folder, tmp_path / "hub", to="hf")
    exported = datasets.load_dataset(str(tmp_path / "hub"), cache_dir=str(tmp_path / "hf"))
    ours = dataset.to_datasets()
    assert set(ours) == set(exported) == {"train", "validation", "test"}
    for split, rows in ours.items():
        assert rows.features == exported[split].features
        assert all(rows[column][:] == exported[split][column][:] for column in ("id", "text"))
        labels = [[[target["label"] for target in row["targets"]] for row in side] for side in (rows, exported[split])]
        assert labels[0] == labels[1]
