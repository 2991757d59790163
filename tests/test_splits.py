"""Splits that stay put, and splits that a source brings."""

import shutil
from collections import Counter

import datasets
import pandas
import pytest
from helpers import FIXTURES, ROOT, codes, examples, records, splits_of, write, write_jsonl
from test_corrections import Reviewer

import recast
from recast.core.split_names import split_in

SENTENCES = (FIXTURES / "sentences.txt").read_text().splitlines()
ROWS = [
    {"text": text, "genre": ("news", "fiction", "letters")[n % 3], "part": ("train", "dev", "Test", "train")[n % 4]}
    for n, text in enumerate(SENTENCES[:60])
]


def build(rows, path, **options):
    rows = [{"text": row} for row in rows] if isinstance(rows, list) and isinstance(rows[0], str) else rows
    return splits_of(recast.build("monotonicity", rows, path, force=True, **options).path)


def test_no_other_row_and_no_order_moves_a_record(tmp_path):
    fewer, every = build(SENTENCES[:0:-1], tmp_path / "a"), build(SENTENCES, tmp_path / "b")
    assert fewer.items() < every.items() and len(fewer) == len(every) - 1


def test_a_sample_survives_the_loss_of_a_row(tmp_path):
    assert (
        len(build(SENTENCES[1:], tmp_path / "a", limit=80).items() & build(SENTENCES, tmp_path / "b", limit=80).items())
        >= 79
    )


def test_a_rebuild_keeps_the_splits_of_a_stored_dataset_until_the_seed_changes(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/v1", tmp_path / "v1")
    before = splits_of(stored / "run/datasets/marks")
    recast.run(stored / "recipe.toml", stored / "run", force=True)
    assert splits_of(stored / "run/datasets/marks") == before
    assert build(stored / "texts.txt", stored / "run/datasets/marks", seed=7) != before


def test_a_reviewed_record_stays_in_a_smaller_sample_and_a_rejection_moves_nothing(tmp_path):
    before, reviewer = build(SENTENCES, tmp_path / "a"), Reviewer(tmp_path / "a")
    accepted = {reviewer.act(number, "accept") for number in (3, 150, 300)}
    reviewer.act(7, "reject")
    assert build(SENTENCES, tmp_path / "a").items() < before.items()
    assert build(SENTENCES, tmp_path / "a", limit=10).items() < before.items()
    assert accepted <= {record.id for record in records(tmp_path / "a")}


def test_a_column_gives_the_splits(tmp_path):
    found = build(ROWS, tmp_path / "a", columns={"split": "part"})
    assert Counter(found.values()) == {"train": 30, "val": 15, "test": 15}


def test_files_give_their_splits_and_a_leak_between_them_is_reported(tmp_path, caplog):
    for name, lines in (("train", SENTENCES[:20]), ("dev", SENTENCES[20:25]), ("test", SENTENCES[19:20])):
        write(tmp_path / f"corpus/{name}.txt", "\n".join(lines))
    built = recast.build("monotonicity", tmp_path / "corpus", tmp_path / "a", split="source")
    assert built.counts["splits"] == {"train": 20, "val": 5, "test": 1}
    assert "splits leak" in caplog.text and "split-leak" in codes(built.path) and recast.validate(built.path).ok


def test_a_held_out_value_is_a_split_and_a_kept_column_is_carried(tmp_path):
    found = Counter(build(ROWS, tmp_path / "a", holdout="genre=fiction", keep="genre").values())
    assert found["fiction"] == 20 and found.keys() == {"train", "val", "test", "fiction"}
    assert {r.info["fields"]["genre"] for r in recast.Dataset(tmp_path / "a").records("train")} == {"news", "letters"}
    hub = datasets.load_dataset(str(recast.export(tmp_path / "a", tmp_path / "hf", to="hf")), cache_dir=str(tmp_path))
    assert hub.num_rows["fiction"] == 20


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": "genre=fictoin"}, "fiction"),
        ({"keep": "gnere"}, "genre"),
        ({"holdout": "part=train"}, "trained on"),
        ({"split": "source"}, "does not say which split"),
    ],
)
def test_a_mistyped_split_is_refused(tmp_path, options, message):
    with pytest.raises(recast.InputError, match=message):
        build(ROWS, tmp_path / "a", **options)


@pytest.mark.parametrize(("name", "is_split"), [("challenge", True), ("challenge (copy)", False)])
def test_a_file_added_by_hand_is_a_split_if_its_name_can_be_one(copy_of, name, is_split):
    path = copy_of("monotonicity")
    (path / "test.jsonl").rename(path / f"{name}.jsonl")
    assert set(recast.Dataset(path).files) == ({"train", "val", name} if is_split else {"train", "val"})
    assert ("file-ignored" in codes(path)) is not is_split


@pytest.mark.parametrize("made", [pandas.DataFrame, datasets.Dataset.from_list, iter])
def test_rows_in_memory_give_what_a_file_gives(tmp_path, made):
    assert build(made(ROWS), tmp_path / "a") == build(write_jsonl(tmp_path / "rows.jsonl", ROWS), tmp_path / "b")


def test_parallel_files_are_joined_and_must_be_as_long(tmp_path):
    texts = {"s1": "A dog ran.\nIt is hot.\n", "s2": "No dog ran.\nIt is warm.\n", "labels": "contradiction\nneutral\n"}
    files = [write(tmp_path / name, text) for name, text in texts.items()]
    assert [(e.texts[1], e.label) for e in examples(*files, parallel=True)] == [
        ("No dog ran.", "contradiction"),
        ("It is warm.", "neutral"),
    ]
    write(files[2], "neutral\n")
    with pytest.raises(recast.InputError, match="ends before line 2"):
        examples(*files, parallel=True)


def rows_in(*parts):
    return [{"text": text, "part": parts[n % len(parts)]} for n, text in enumerate(SENTENCES[:60])]


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (("C", "C++", "C#"), {"C", "C-plus-plus", "C-sharp"}),
        ((">10", "<10", "train"), {"over-10", "under-10", "train"}),
        (("-1", "1", "1.5"), {"minus-1", "1", "1-5"}),
        (("sci fi", "sci-fi", "C++"), {"sci-space-fi", "sci-fi", "C"}),
    ],
)
def test_values_that_differ_only_in_signs_are_different_splits(tmp_path, values, names):
    found = build(rows_in(*values), tmp_path / "a", columns={"split": "part"})
    assert Counter(found.values()) == dict.fromkeys(names, 20)


def test_long_values_and_held_out_ones_stay_apart(tmp_path):
    long = Counter(build(rows_in("x" * 70 + "a", "x" * 70 + "b"), tmp_path / "a", columns={"split": "part"}).values())
    assert list(long.values()) == [30, 30]
    held = Counter(build(rows_in("C", "C++", "test+"), tmp_path / "b", holdout={"part": ["C++", "test+"]}).values())
    assert held["C"] == held["test-plus"] == 20


def test_splits_that_the_hub_would_spell_alike_are_exported_apart(tmp_path):
    build(rows_in("a-b", "a_b", "a_b"), tmp_path / "a", columns={"split": "part"})
    hub = datasets.load_dataset(str(recast.export(tmp_path / "a", tmp_path / "hf", to="hf")), cache_dir=str(tmp_path))
    assert hub.num_rows == {"a_b": 40, "a_b_2": 20}


@pytest.mark.parametrize("earlier", [{}, {"holdout": "genre=fiction"}, {"holdout": "genre=fiction", "limit": 40}])
def test_a_sample_takes_its_share_of_each_given_split(tmp_path, earlier):
    build(ROWS, tmp_path / "a", **earlier)
    found = Counter(build(ROWS, tmp_path / "a", holdout="genre=fiction", limit=15).values())
    assert (found["fiction"], found.total()) == (5, 15)


def test_a_sample_smaller_than_any_group_takes_a_part_of_one(tmp_path):
    assert len(build(ROWS, tmp_path / "a", columns={"group": "genre"}, limit=6)) == 6


def test_splits_that_a_column_gave_are_drawn_anew_without_it(tmp_path):
    build(ROWS, tmp_path / "a", columns={"split": "part"})
    assert build(ROWS, tmp_path / "a", split="80/10/10") == build(ROWS, tmp_path / "b", split="80/10/10")


@pytest.mark.parametrize(
    ("name", "split"),
    [
        ("clinical_trial_pairs.csv", None),
        ("all_reviews_train.csv", "train"),
        ("child-development-stories.txt", None),
        ("SICK_trial.txt", "val"),
        ("valid-00000-of-00001.parquet", "val"),
        ("development_set.jsonl.gz", "val"),
        ("multinli_1.0_dev_mismatched.jsonl", "val_mismatched"),
        ("eng.testa", "val"),
    ],
)
def test_a_plain_english_word_names_a_split_only_at_the_end(name, split):
    assert split_in(name) == split
