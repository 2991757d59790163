"""What the annotation tools really write, and what they make of ours. Label Studio's own library takes part."""

import gzip
import json
import shutil

import pytest
from helpers import FIXTURES, ROOT, cli, edges, files_of, read_jsonl, records, write, write_jsonl
from label_studio_sdk.converter import Converter
from label_studio_sdk.label_interface import LabelInterface
from test_tool_files import ADA, HULL, TEXT, brat, imported, places, region, spans

import recast
from recast.storage import text_files

LETTERS = FIXTURES / "tools/letters.toml"


def conf(folder, entities, relations="", events=""):
    content = f"[entities]\n{entities}\n[relations]\n{relations}\n[events]\n{events}\n[attributes]\n"
    return write(folder / "annotation.conf", content)


def findings(folder):
    return [code for code, _ in places(folder, schema=folder / "annotation.conf")]


@pytest.mark.parametrize(
    ("rule", "allowed"),
    [
        ("<OVERLAP>\tArg1:Town, Arg2:Firm, <OVL-TYPE>:contain", True),
        ("<OVERLAP>\tArg1:Firm, Arg2:Town, <OVL-TYPE>:contain", False),
        ("ENTITY-NESTING\tArg1:Town, Arg2:Firm", True),
        ("ENTITY-NESTING\tArg1:Firm, Arg2:Town", False),
        ("<OVERLAP>\tArg1:Firm, Arg2:Town, <OVL-TYPE>:<ANY>", True),
        ("ENTITY-NESTING\tArg1:Town, Arg2:Firm\n<OVERLAP>\tArg1:Town, Arg2:Firm, <OVL-TYPE>:equal", False),
    ],
)
def test_in_brats_rules_on_nesting_arg1_is_the_inner_span(tmp_path, rule, allowed):
    folder = brat(tmp_path, "Hull Ropes closed.", "T1\tFirm 0 10\tHull Ropes", "T2\tTown 0 4\tHull")
    conf(folder, "Town\nFirm", rule)
    assert findings(folder) == ([] if allowed else ["span-nested"])


def test_we_write_the_inner_span_as_arg1_and_read_our_earlier_files_as_they_were_meant(tmp_path, caplog):
    data = recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "data", schema=LETTERS).path
    written = recast.export(data, tmp_path / "brat", to="brat") / "data/annotation.conf"
    rule = "<OVERLAP>\tArg1:place, Arg2:person, <OVL-TYPE>:contain"
    assert rule in written.read_text() and rule in (FIXTURES / "tools/brat/annotation.conf").read_text()
    earlier = shutil.copytree(ROOT / "tests/stored/v2-reviews/handed-out", tmp_path / "earlier")
    conf(earlier, "person\nplace", "<OVERLAP>\tArg1:person, Arg2:place, <OVL-TYPE>:contain")
    for file in (written, earlier / "annotation.conf"):
        assert recast.draft_schema(file).labels["person"].contains == ("place",)
    assert caplog.text.count("release 0.1.0 wrote this") == 1


def test_brats_aliases_numbered_roles_and_normalisations(tmp_path):
    folder = brat(
        tmp_path / "in",
        "Ann tied rope to sail",
        "T1\tWho 0 3\tAnn",
        "T2\tTie 4 8\ttied",
        "T3\tGear 9 13\trope",
        "T4\tGear 17 21\tsail",
        "E1\tTie:T2 ARG0:T1 Theme2:T3",
        "E2\tTie:T2 ARG0:T1 Theme1:T4",
        "N1\tReference T1 Crew:12\tAnn",
    )
    conf(folder, "Who|Person\nGear|KB:7|ship's gear\t", events="Tie|KB:9|tying up\tARG0:Who, Theme+:Gear")
    assert findings(folder) == []
    (record,), _ = imported(folder, layer="relations")
    assert [target.label for target in record.targets] == ["ARG0", "Theme", "Theme"]
    assert record.end_spans[0].info == {"normalisations": ["Crew:12"]}


def test_brat_lets_two_relations_join_one_pair_but_not_two_spans_share_their_words(tmp_path):
    lines = ["T1\tWho 0 3\tAnn", "T2\tWho 8 10\tBo", "R1\tknows Arg1:T1 Arg2:T2", "R2\tpays Arg1:T1 Arg2:T2"]
    conf(tmp_path, "Who\nPet", "knows\tArg1:Who, Arg2:Who\npays\tArg1:Who, Arg2:Who")
    assert findings(brat(tmp_path, "Ann met Bo", *lines)) == []
    assert set(findings(brat(tmp_path, "Ann met Bo", *lines, "T3\tPet 8 10\tBo"))) == {"pattern-forbidden"}


def test_a_brat_files_name_reaches_no_export(tmp_path):
    brat(tmp_path / "in", TEXT, "T1\tPER 0 9\tAda Byron", name="Jo_Quill")
    brat(
        tmp_path / "in",
        " ".join(f"Line {n} is one of many here." for n in range(20)),
        "T1\tX 0 4\tLine",
        name="Quill_2",
    )
    data = recast.import_dataset(tmp_path / "in", tmp_path / "data").path
    recast.merge_corrections(data, recast.sample(data, tmp_path / "s.jsonl", size=2, queue="all").path, reviewer="kim")
    for to in ("csv", "jiant-v1", "brat"):
        out = recast.export(data, tmp_path / to, to=to, release={"name": "Notes", "licence": "MIT"})
        assert [name for name, content in files_of(out).items() if b"Quill" in content] == []
    again = recast.import_dataset(tmp_path / "in", tmp_path / "again").path
    recast.merge_corrections(again, out / "rebuild/corrections.jsonl")
    assert sum(record.is_reviewed for record in records(again)) == 2
    assert recast.merge_corrections(again, out / "data", reviewer="lee")["added"] == len(records(again))


def submitted(tmp_path, schema, user=1):
    """A dataset, and the export of a sample of it in which the annotator changed nothing."""
    data = recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "data", schema=schema).path
    recast.sample(data, tmp_path / "batch", size=2, to="label-studio", queue="all")
    tasks = json.loads((tmp_path / "batch/tasks.json").read_text())
    for number, task in enumerate(tasks, 1):
        task |= {"id": number, "annotations": [{"id": number, "completed_by": user, **task["predictions"][0]}]}
    return data, tasks


def as_json_min(tmp_path, tasks):
    full = write(tmp_path / "full.json", json.dumps(tasks))
    converter = Converter((tmp_path / "batch/config.xml").read_text(), str(tmp_path))
    converter.convert_to_json_min(str(full), str(tmp_path / "min"), is_dir=False)
    return tmp_path / "min/result.json"


@pytest.mark.parametrize("task", ["srl", "monotonicity", "sa-ap", "letters"])
def test_label_studio_accepts_our_configurations_and_tasks(task, built, tmp_path):
    data = submitted(tmp_path / "own", LETTERS)[0] if task == "letters" else built(task)
    sample = recast.sample(shutil.copytree(data, tmp_path / "copy"), tmp_path / "out", size=2, to="label-studio").path
    interface = LabelInterface((sample / "config.xml").read_text())
    interface.validate()
    tasks = json.loads((sample / "tasks.json").read_text())
    assert tasks and all(interface.validate_task({"data": one["data"]}) for one in tasks)
    assert [interface.validate_prediction(one["predictions"][0], return_errors=True) for one in tasks] == [[]] * 2
    tasks[0]["predictions"][0]["result"][0]["value"]["labels"] = ["no-such-label"]
    assert not interface.validate_prediction(tasks[0]["predictions"][0])


@pytest.mark.parametrize(("schema", "lacking"), [(LETTERS, "relations"), (None, "attributes")])
def test_json_min_decides_nothing_about_what_it_cannot_hold(tmp_path, schema, lacking):
    data, tasks = submitted(tmp_path, schema)
    with pytest.raises(recast.DataError, match=f"holds no {lacking}.* JSON, and not JSON-MIN; nothing was merged"):
        recast.merge_corrections(data, as_json_min(tmp_path, tasks))
    assert not (data / "corrections.jsonl").exists()
    assert recast.merge_corrections(data, tmp_path / "full.json")["added"] == 2


def test_json_min_is_imported_as_spans_and_never_as_records_without_edges(tmp_path, caplog):
    short = as_json_min(tmp_path, submitted(tmp_path, LETTERS)[1])
    assert len(spans(imported(short)[0])) == 10 and "holds no relations or attributes" in caplog.text
    with pytest.raises(recast.InputError, match="holds no relations"):
        imported(short, schema=LETTERS)


WEBANNO_SPANS = "#FORMAT=WebAnno TSV 3.3\n#T_SP=x.Entity|kind\n\n1-1\t0-3\tAnn\tPER\n1-2\t4-8\tleft\t_\n"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.jsonl", json.dumps({"text": "Ann left", "answer": "accept", "spans": [], "_view_id": "ner_manual"})),
        ("a.jsonl", json.dumps({"text": "Ann left", "label": [[0, 3, "PER"]]})),
        ("a.tsv", WEBANNO_SPANS),
    ],
    ids=["prodigy", "doccano", "webanno"],
)
def test_no_tools_file_without_room_for_relations_takes_an_edge_away(tmp_path, name, content):
    row = {"id": "1", "text": "Ann left", "targets": [{"span1": [1, 2], "span2": [0, 1], "label": "agent"}]}
    data = recast.import_dataset(write_jsonl(tmp_path / "edges.jsonl", [row]), tmp_path / "data").path
    with pytest.raises(recast.DataError, match="holds no relations"):
        recast.merge_corrections(data, write(tmp_path / name, content))
    assert edges(records(data)[0]) == {("left", "agent", "Ann")}


def test_a_merge_keeps_what_prodigy_and_doccano_never_showed_or_nobody_opened(tmp_path, caplog):
    targets = [{"span1": [0, 1], "label": "PER", "info": {"attributes": {"sure": "yes"}}}]
    rows = [{"id": name, "text": f"{name} left", "targets": targets} for name in ("Ann", "Bob", "Cat")]
    schema = recast.TaskSchema(name="t", kind="vertex", labels=["PER", "ACT"], attributes={"sure": ["yes"]})
    data = recast.import_dataset(write_jsonl(tmp_path / "a.jsonl", rows), tmp_path / "data", schema=schema).path
    doccano = [{"text": "Ann left", "label": [[0, 3, "PER"]]}, {"text": "Bob left", "label": []}]
    yes = {"text": "Cat left", "spans": [{"start": 4, "end": 8, "label": "ACT"}], "answer": "accept", "_view_id": "ner"}
    assert recast.merge_corrections(data, write_jsonl(tmp_path / "kim.jsonl", doccano))["added"] == 1
    assert recast.merge_corrections(data, write_jsonl(tmp_path / "lee.jsonl", [yes]))["added"] == 0
    assert [[one.attributes for one in record.targets] for record in records(data)] == [[{"sure": "yes"}]] * 3
    assert "stay undecided: partly-annotated 1" in caplog.text


def studio_task(text, *regions, **annotation):
    return {"data": {"text": text}, "annotations": [{"completed_by": 1, "result": list(regions), **annotation}]}


def test_a_region_of_a_kind_that_is_not_read_leaves_the_rest_unknown(tmp_path):
    other = region("b", 0, 3, "PER") | {"type": "hypertextlabels"}
    task = studio_task(TEXT, region("a", 0, 9, "PER"), other)
    (record,), changes = imported(write(tmp_path / "a.json", json.dumps([task])))
    assert record.unknown.rest and changes == {"result of the kind hypertextlabels left out": 1}


def test_one_number_in_two_installations_is_two_annotators(tmp_path):
    for name, label in (("north", "PER"), ("south", "LOC")):
        task = studio_task(TEXT, region("a", 0, 9, label), created_at=name)
        write(tmp_path / f"in/{name}.json", json.dumps([task]))
    (record,), _ = imported(tmp_path / "in")
    assert list(record.info["versions"]) == ["user-1 of north", "user-1 of south"]


@pytest.mark.parametrize("address", ["/data/upload/9/my notes.txt", "s3://logs/a-b", "https://x.test/1"])
def test_a_text_that_is_a_files_address_is_refused_or_rejected(tmp_path, address):
    unquoted = {"type": "labels", "value": {"start": 0, "end": 3, "labels": ["PER"]}}
    tasks = [studio_task(address, unquoted)]
    refusal = cli("import", write(tmp_path / "a.json", json.dumps(tasks)), "-o", tmp_path / "out", exit_code=2)
    assert f"only a file's address, {address};" in refusal.stderr
    found, _ = imported(write(tmp_path / "a.json", json.dumps([*tasks, studio_task(TEXT, unquoted)])))
    assert spans(found) == [("Ada", "PER")] and read_jsonl(tmp_path / "out/rejects.jsonl")[0]["reason"] == "not-text"


def test_inceptions_chains_tabs_and_spans_without_width(tmp_path):
    rows = [
        "#FORMAT=WebAnno TSV 3.3",
        "#T_SP=x.Mark|kind|note",
        "#T_CH=x.Link|referenceRelation|referenceType",
        "#T_RL=x.Arrow|kind|BT_x.Mark",
        "",
        "#Text=Ida hoped she won",
        "1-1\t0-3\tIda\ta\\tb\tc\\td\tsame->1-1\tname[1]\tpoints\t1-2.1",
        "1-2\t4-9\thoped\t_\t_\t_\t_\t_\t_",
        "1-2.1\t9-9\t\tgap\t*\t_\t_\t_\t_",
        "1-3\t10-13\tshe\t_\t_\t*->1-2\tpronoun[1]\t_\t_",
        "1-4\t14-17\twon\t_\t_\t_\t_\t_\t_",
    ]
    file = write(tmp_path / "a.tsv", "\n".join(rows))
    assert places(file) == []
    assert spans(imported(file, layer="Link")[0]) == [("Ida", "name"), ("she", "pronoun")]
    assert edges(imported(file, layer="Link-chain")[0][0]) == {("Ida", "same", "she")}
    (record,), changes = imported(file, layer="Mark")
    assert [(one.label, one.attributes) for one in record.targets] == [("a b", {"note": "c\td"})]
    assert changes["annotation on a span without width left out"] == 1 and not record.flags


def test_a_span_without_width_is_no_fault_in_brat_either(tmp_path):
    (record,), changes = imported(brat(tmp_path / "in", TEXT, "T1\tPER 0 3\tAda", "T2\tGAP 6 6\t"))
    assert record.tokens[1] == "Byron" and changes == {"annotation on a span without width left out": 1}


@pytest.mark.parametrize("sign", [{"_view_id": "ner"}, {"meta": {"score": 0.5}}, {}], ids=["view", "score", "recurs"])
def test_prodigys_answers_on_one_text_are_one_record_whose_rest_is_unknown(tmp_path, sign):
    asked = [(ADA, "accept"), (HULL | {"label": "PER"}, "reject"), (HULL, "accept"), (HULL, "accept")]
    items = [{"text": TEXT, "spans": [span], "answer": answer, **sign} for span, answer in asked]
    (record,), _ = imported(write_jsonl(tmp_path / "a.jsonl", items))
    assert spans([record]) == [("Ada Byron", "PER"), ("Hull", "LOC")]
    assert record.flags == ["partly-annotated"] and record.unknown.rest


def test_prodigys_single_spans_with_a_no_among_them_were_questions(tmp_path):
    items = [{"text": f"{TEXT} {answer}", "spans": [ADA], "answer": answer} for answer in ("accept", "reject")]
    (record,), _ = imported(write_jsonl(tmp_path / "a.jsonl", items))
    assert record.unknown.rest


def test_prodigys_files_with_different_labels_are_passes_even_where_two_meet(tmp_path):
    texts = [f"{TEXT} {number}" for number in range(3)]
    write_jsonl(tmp_path / "in/people.jsonl", [{"text": text, "spans": [ADA]} for text in texts])
    towns = [[HULL], [HULL], [HULL, ADA | {"label": "LOC"}]]
    write_jsonl(tmp_path / "in/towns.jsonl", [{"text": text, "spans": one} for text, one in zip(texts, towns)])
    found, _ = imported(tmp_path / "in")
    assert [len(record.targets) for record in found] == [2, 2, 3]
    assert "agreement" not in recast.Dataset(tmp_path / "out").manifest


def test_a_text_that_no_user_of_doccano_marked_is_unknown(tmp_path):
    texts = [TEXT, "Ida Holm left.", "Nobody opened this."]
    for user, own in (("kim", 0), ("lee", 1)):
        rows = [{"text": text, "label": [[0, 3, "PER"]] * (number == own)} for number, text in enumerate(texts)]
        write_jsonl(tmp_path / f"in/{user}.jsonl", rows)
    found, _ = imported(tmp_path / "in")
    assert [(len(record.targets), record.unknown.rest) for record in found] == [(1, False), (1, False), (0, True)]


@pytest.mark.parametrize("tool", ["brat", "doccano"])
def test_a_third_file_beside_train_and_test_pools_nothing(tmp_path, tool, caplog):
    for name in ("train", "test", "spare"):
        if tool == "brat":
            brat(tmp_path / "in" / name, f"Ada {name}", "T1\tPER 0 3\tAda")
        else:
            write_jsonl(tmp_path / f"in/{name}.jsonl", [{"text": f"Ada {name}", "label": [[0, 3, "PER"]]}])
    counts = recast.import_dataset(tmp_path / "in", tmp_path / "out").counts
    assert (counts["splits"], counts["rejections"]) == ({"test": 1, "train": 1}, {"no-split": 1})
    assert "named for no split" in caplog.text and "spare" in caplog.text
    assert recast.import_dataset(tmp_path / "in", tmp_path / "all", split="none").counts["splits"] == {"all": 3}


@pytest.mark.parametrize("name", ["a.jsonl", "a.jsonl.gz"])
def test_a_file_past_the_limit_is_refused_before_it_is_read(tmp_path, monkeypatch, name):
    content = (json.dumps({"text": TEXT, "spans": [ADA]}) + "\n").encode() * 100
    file = write(tmp_path / name, gzip.compress(content) if name.endswith(".gz") else content)
    monkeypatch.setattr(text_files, "MAX_WHOLE_BYTES", len(content) - 1)
    monkeypatch.setattr("recast.formats.common.tools.json_items.read_whole", pytest.fail)
    with pytest.raises(recast.InputError, match="larger than the limit"):
        imported(file)


def test_format_names_a_tool_outright_and_the_manifest_and_the_card_repeat_it(tmp_path):
    file = write_jsonl(tmp_path / "dump.out", [{"text": TEXT, "label": [[0, 9, "PER"]], "answer": "none of ours"}])
    assert "valid: 0 error" in cli("validate", file, "--format", "doccano").output
    cli("import", file, "-o", tmp_path / "out", "--format", "doccano")
    assert spans(records(tmp_path / "out")) == [("Ada Byron", "PER")]
    assert "--format doccano" in (recast.export(tmp_path / "out", tmp_path / "hf", to="hf") / "README.md").read_text()
    with pytest.raises(recast.InputError, match="did you mean 'doccano'"):
        imported(file, format="docano")


def test_a_number_from_another_file_replaces_nobodys_decision(tmp_path):
    data, tasks = submitted(tmp_path, None)
    north = write(tmp_path / "north.json", json.dumps(tasks))
    recast.merge_corrections(data, north)
    del tasks[0]["annotations"][0]["result"][:2]
    south = write(tmp_path / "south.json", json.dumps(tasks))
    with pytest.raises(recast.DataError, match="two installations share such numbers"):
        recast.merge_corrections(data, south)
    merged = recast.merge_corrections(data, south, reviewer="lee", format="label-studio")
    assert (merged["pairs"][0]["reviewers"], len(merged["conflicts"])) == (["lee", "user-1"], 1)
    assert recast.merge_corrections(data, write(north, south.read_bytes()))["conflicts"] == []


def test_in_brat_one_name_may_be_both_an_entity_and_a_relation(tmp_path):
    lines = ["T1\tWho 0 3\tAnn", "T2\tTime 9 14\ttoday", "R1\tTime Arg1:T1 Arg2:T2"]
    folder = brat(tmp_path / "in", "Ann left today", *lines)
    conf(folder, "Who\nTime", "Time\tArg1:Who, Arg2:Time")
    assert findings(folder) == []
    (record,), _ = imported(folder, layer="relations")
    assert edges(record) == {("Ann", "Time", "today")} and recast.validate(tmp_path / "out").ok
    drafted = recast.draft_schema(folder, layer="relations")
    assert drafted.labels["Time"].span2_labels == ("Time",) and not drafted.span_labels["Time"].span2_labels
    assert recast.check_schema(drafted).ok
    assert findings(brat(folder, "Ann left today", *lines, "R2\tTime Arg1:T2 Arg2:T1")) == ["edge-end"] * 2
