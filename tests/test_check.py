import json
import random
import zlib

import pytest
from helpers import cli, read_jsonl, write_jsonl

import recast


def relabel(path, is_signature):
    for file in recast.Dataset(path).files.values():
        rows = read_jsonl(file)
        for row in rows:
            for n, (word, target) in enumerate(zip(row["text"].lower().split(), row["targets"])):
                side = n >= row["info"]["boundary"]
                target["label"] = (
                    f"contra-sig{1 + side}" if is_signature(word, n - side * row["info"]["boundary"]) else "none"
                )
        write_jsonl(file, rows)
    return path


def test_real_labels_are_learnable_and_the_verdict_reaches_the_card(copy_of, tmp_path):
    path = copy_of("contrasig")
    figures = json.loads(cli("check", path, "--strict", "--json").stdout)
    assert figures["verdict"] == "learnable" and figures["probe_gain_over"]["words"]["low"] > 0
    assert "**learnable**" in (recast.export(path, tmp_path / "a", to="hf") / "README.md").read_text()
    write_jsonl(path / "train.jsonl", read_jsonl(path / "train.jsonl")[1:])
    assert "has not been run" in (recast.export(path, tmp_path / "b", to="hf") / "README.md").read_text()


def test_noise_is_not_learnable(copy_of):
    rng = random.Random(0)
    path = relabel(copy_of("contrasig"), lambda word, place: rng.random() < 0.3)
    assert cli("check", path, exit_code=1).stdout.startswith("not-learnable")


@pytest.mark.parametrize(
    ("lookup", "rule"),
    [("words", lambda word, _: zlib.crc32(word.encode()) % 2), ("position", lambda _, place: place % 3 == 1)],
)
def test_a_lookup_is_a_shortcut(copy_of, lookup, rule):
    result = recast.check(relabel(copy_of("contrasig"), rule))
    assert (result.verdict, result.passed(), result.passed(strict=True)) == ("shortcut", True, False)
    assert lookup in result.reason


def test_too_little_data_is_inconclusive_and_says_how_much_would_do(built, tmp_path):
    few = write_jsonl(tmp_path / "few.jsonl", read_jsonl(built("contrasig") / "train.jsonl")[:6])
    result = recast.check(recast.import_dataset(few, tmp_path / "few").path)
    assert result.verdict == "inconclusive" and result.figures["records_needed"] > 6


def test_an_edge_task_that_needs_matching_is_learned(copy_of):
    assert recast.check(copy_of("sa-ap")).verdict == "learnable"


def test_a_leaking_dataset_gets_no_verdict(copy_of):
    path = copy_of("contrasig")
    write_jsonl(path / "test.jsonl", [row | {"id": f"copy{row['id']}"} for row in read_jsonl(path / "train.jsonl")])
    assert "split-leak" in cli("check", path, exit_code=1).stderr
