"""Datasets with decisions of version 2, as that release stored them, must open with the same labels."""

import json
import shutil

import pytest
from helpers import ROOT, read_jsonl, records

import recast


@pytest.fixture
def stored(tmp_path, monkeypatch):
    folder = shutil.copytree(ROOT / "tests/stored/v2-histories", tmp_path / "histories")
    monkeypatch.chdir(folder)
    return folder


def labels_then(stored, name):
    return {row["id"]: row["targets"] for row in read_jsonl(stored / "labels.jsonl") if row["dataset"] == name}


def labels_now(name):
    found = {r.id: sorted([t.spans, t.label, t.info.get("span")] for t in r.targets) for r in records(name)}
    return json.loads(json.dumps(found))


@pytest.mark.parametrize("name", ["balanced", "case", "roles", "learned"])
def test_the_labels_are_those_that_the_release_gave(stored, name):
    assert labels_now(name) == labels_then(stored, name)
    assert recast.validate(name).ok
