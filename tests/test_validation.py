import json

import pytest
from helpers import cli, codes, read_jsonl, write, write_jsonl

import recast


def first_target(**fields):
    return lambda row: row["targets"][0].update(fields)


@pytest.mark.parametrize(
    ("code", "damage"),
    [
        ("span-range", first_target(span1=[0, 999])),
        ("span-range", first_target(span1=[-1, 1])),
        ("span-empty", first_target(span1=[2, 2])),
        ("span-type", first_target(span1=["0", "1"])),
        ("span-type", first_target(span1=[False, True])),
        ("span-arity", first_target(span2=[1, 2])),
        ("span-width", first_target(span1=[0, 2])),
        ("label-unknown", first_target(label="maybe")),
        ("label-side", first_target(label="contra-sig2")),
        (
            "label-conflict",
            lambda row: row["targets"].extend({"span1": [0, 1], "label": x} for x in ("none", "contra-sig1")),
        ),
        ("label-requires", lambda row: [t.update(label="none") for t in row["targets"] if t["label"] == "contra-sig2"]),
        ("token-unlabelled", lambda row: row["targets"].pop()),
        ("boundary", lambda row: row["info"].pop("boundary")),
        ("text-spacing", lambda row: row.update(text=row["text"] + "\n")),
        ("record-shape", lambda row: row.update(id=7)),
        ("record-shape", lambda row: row["info"].update(reviewed="yes")),
        ("record-shape", lambda row: row["info"].update(added="yes")),
        ("record-shape", lambda row: row.update(id="\ud800")),
        ("record-shape", lambda row: row["info"].update(note="\udc00")),
    ],
)
def test_a_fault_in_a_record_is_named_with_its_line(copy_of, code, damage):
    path = copy_of("contrasig") / "train.jsonl"
    rows = read_jsonl(path)
    damage(rows[4])
    findings = json.loads(cli("validate", write_jsonl(path, rows).parent, "--json", exit_code=1).stdout)["findings"]
    assert (code, "error", str(path), 5) in [(f["code"], f["severity"], f["file"], f["line"]) for f in findings]


def test_faults_between_records(copy_of):
    path = copy_of("contrasig")
    row = read_jsonl(path / "train.jsonl")[0]
    write_jsonl(path / "test.jsonl", [*read_jsonl(path / "test.jsonl"), row | {"text": row["text"].upper()}])
    assert {"id-duplicate", "split-leak", "count-stale"} <= codes(path)
    assert codes(path, select=["split-leak"]) == {"split-leak"}
    cli("validate", path, "--ignore", "split-leak,id-duplicate")
    assert "did you mean 'split-leak'" in cli("validate", path, "--ignore", "split-leek", exit_code=2).stderr


def test_warnings_do_not_fail(tmp_path):
    def row(name, text, label="x"):
        return {"id": name, "text": text, "targets": [{"span1": [0, 1], "label": label}]}

    write_jsonl(
        tmp_path / "train.jsonl", [row("rare", "Owls hoot", "y"), *(row(str(n), "A dog saw a cat") for n in range(30))]
    )
    write_jsonl(tmp_path / "test.jsonl", [row("near", "The dog saw the cat")])
    result = recast.validate(tmp_path, schema=recast.TaskSchema(name="t", kind="vertex", labels=["x", "y"]))
    assert result.ok
    assert {f.code for f in result.findings} == {"text-duplicate", "near-duplicate", "label-missing", "label-imbalance"}


def test_one_template_in_two_genders_is_a_near_duplicate(tmp_path):
    for split, pronoun in (("train", "she"), ("test", "they")):
        row = {"id": split, "text": f"The cook said {pronoun} left", "targets": [{"span1": [0, 1], "label": "x"}]}
        write_jsonl(tmp_path / f"{split}.jsonl", [row])
    assert "near-duplicate" in codes(tmp_path, schema=recast.TaskSchema(name="t", kind="vertex", labels=["x"]))


def test_repeats_are_grouped_and_a_bad_line_spoils_only_itself(tmp_path):
    path = write(tmp_path / "a.jsonl", b"\xff{\n" * 40 + b'{"id": "1", "text": "a", "targets": []}\n')
    output = cli("validate", path, "--schema", "monotonicity", exit_code=1).stdout
    assert len(output.splitlines()) == 7 and "json-invalid 40; token-unlabelled 1" in output


@pytest.mark.parametrize(
    ("code", "targets"),
    [
        ("inverse-missing", [([0, 1], [1, 2], "concept-to-relation")]),
        ("self-edge", [([0, 1], [0, 1], "relation-to-relation")]),
    ],
)
def test_edge_constraints(tmp_path, code, targets):
    row = {"id": "1", "text": "a b", "targets": [dict(zip(("span1", "span2", "label"), target)) for target in targets]}
    assert code in codes(write_jsonl(tmp_path / "a.jsonl", [row]), schema="semgraph")
