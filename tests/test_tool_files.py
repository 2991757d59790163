"""Reading annotation tools' files: what comes through, what is counted, and the line of each planted fault."""

import json
import shutil

import pytest
from helpers import FIXTURES, cli, edges, read_jsonl, records, words, write, write_jsonl
from hypothesis import given, settings, strategies as st
from staging import check_stage

import recast
from recast.annotation.spans import words_in
from recast.exchange.importing import IMPORTING

TEXT = "Ada Byron lives in Hull."
SCHEMA = recast.TaskSchema(
    name="homes",
    kind="edge",
    labels={"home": {"span1_labels": ["PER"], "span2_labels": ["LOC"]}},
    span_labels={"PER": {}, "LOC": {"max_width": 1}},
    attributes={"sure": ["yes", "no"]},
    constraints={"nesting": False},
)


def imported(path, **options):
    result = recast.import_dataset(path, path.parent / "out", force=True, **options)
    return records(result.path), result.manifest["imported"]


def spans(found):
    return [(words_in(t.parts[0], record.tokens), t.label) for record in found for t in record.targets]


def places(path, **options):
    return [(finding.code, finding.line) for finding in recast.validate(path, **options).findings]


def brat(folder, text, *lines, name="a"):
    write(folder / f"{name}.txt", text)
    write(folder / f"{name}.ann", "".join(f"{line}\n" for line in lines))
    return folder


BRAT = ["T1\tPER 0 9\tAda Byron", "T2\tLOC 19 23\tHull", "A1\tsure T2 yes", "R1\thome Arg1:T1 Arg2:T2"]
WEBANNO = [
    "#FORMAT=WebAnno TSV 3.3",
    "#T_SP=webanno.custom.Entity|kind|sure",
    "#T_RL=webanno.custom.Link|kind|BT_webanno.custom.Entity",
    "",
    "",
    f"#Text={TEXT}",
    "1-1\t0-3\tAda\tPER[1]\t*[1]\t_\t_\t",
    "1-2\t4-9\tByron\tPER[1]\t*[1]\t_\t_\t",
    "1-3\t10-15\tlives\t_\t_\t_\t_\t",
    "1-4\t16-18\tin\t_\t_\t_\t_\t",
    "1-5\t19-23\tHull\tLOC\tyes\thome\t1-1[1_0]\t",
    "1-6\t23-24\t.\t_\t_\t_\t_\t",
]
ADA = {"start": 0, "end": 9, "label": "PER"}
HULL = {"start": 19, "end": 23, "label": "LOC"}
PRODIGY = {
    "text": TEXT,
    "spans": [ADA, HULL | {"text": "Hull"}],
    "relations": [{"head": 1, "child": 4, "head_span": ADA, "child_span": HULL, "label": "home"}],
    "answer": "accept",
}
DOCCANO = {
    "id": 7,
    "text": TEXT,
    "entities": [
        {"id": 1, "start_offset": 0, "end_offset": 9, "label": "PER"},
        {"id": 2, "start_offset": 19, "end_offset": 23, "label": "LOC"},
    ],
    "relations": [{"id": 1, "from_id": 1, "to_id": 2, "type": "home"}],
}


def region(name, start, end, label, text=TEXT):
    value = {"start": start, "end": end, "text": text[start:end], "labels": [label]}
    return {"id": name, "from_name": "label", "to_name": "text", "type": "labels", "value": value}


RESULTS = [
    region("ada", 0, 9, "PER"),
    region("hull", 19, 23, "LOC"),
    {"id": "hull", "from_name": "sure", "type": "choices", "value": {"start": 19, "end": 23, "choices": ["yes"]}},
    {"type": "relation", "from_id": "ada", "to_id": "hull", "direction": "right", "labels": ["home"]},
]
# One result on each of the lines 3 to 6.
LABEL_STUDIO = '[\n{"id": 1, "data": {"text": "%s"}, "annotations": [{"completed_by": 3, "result": [\n%s\n]}]}]' % (  # noqa: UP031
    TEXT,
    ",\n".join(map(json.dumps, RESULTS)),
)
EMPTY_ITEM = json.dumps({"text": "Nobody is here.", "spans": [], "label": []})
SAMPLES = {
    "brat": ("a.ann", "\n".join(BRAT)),
    "webanno": ("a.tsv", "\n".join(WEBANNO)),
    "prodigy": ("a.jsonl", f"{EMPTY_ITEM}\n\n{json.dumps(PRODIGY)}\n"),
    "doccano": ("a.jsonl", f'{{"text": "Nobody is here.", "label": []}}\n\n{json.dumps(DOCCANO)}\n'),
    "label-studio": ("a.json", LABEL_STUDIO),
}


def sample_file(tmp_path, tool, old="", new=""):
    name, content = SAMPLES[tool]
    assert old in content
    write(tmp_path / "in/a.txt", TEXT)
    return write(tmp_path / "in" / name, content.replace(old, new) if old else content)


@pytest.mark.parametrize("tool", SAMPLES)
@pytest.mark.parametrize("saved", ["plain", "crlf", "bom"])
def test_spans_relations_and_attributes_come_through(tool, saved, tmp_path):
    file = sample_file(tmp_path, tool)
    content = file.read_bytes()
    write(file, {"plain": content, "crlf": content.replace(b"\n", b"\r\n"), "bom": b"\xef\xbb\xbf" + content}[saved])
    assert places(file, schema=SCHEMA) == []
    found, changes = imported(file.parent)
    assert found[-1].text == "Ada Byron lives in Hull ."
    assert spans(found) == [("Ada Byron", "PER"), ("Hull", "LOC")]
    assert [count for change, count in changes.items() if "left out" in change] == [1]
    if tool not in ("prodigy", "doccano"):
        assert found[-1].targets[1].info == {"attributes": {"sure": "yes"}}
    linked = imported(file.parent, layer="relations")[0][-1]
    assert edges(linked) == {("Ada Byron", "home", "Hull")}
    assert [span["label"] for span in linked.info["spans"]] == ["PER", "LOC"]
    assert recast.validate(tmp_path / "out", schema=SCHEMA).ok


FAULTS = [
    ("brat", "LOC 19 23", "LOC 18 22", [("annotation-text", 2)]),
    ("brat", "LOC 19 23", "LOC 19 99", [("span-range", 2)]),
    ("brat", "LOC 19 23", "LOC 23 19", [("span-empty", 2)]),
    ("brat", "LOC 19 23", "LOC 19", [("annotation-syntax", 2)]),
    ("brat", "LOC 19 23\tHull", "LOC 16 23\tin Hull", [("span-width", 2)]),
    ("brat", "Arg2:T2", "Arg2:T9", [("annotation-reference", 4)]),
    ("brat", "Arg1:T1 Arg2:T2", "Arg1:T1 Arg2:T1", [("edge-end", 4)]),
    ("brat", "T2 yes", "T2 perhaps", [("attribute-value", 3)]),
    ("brat", "sure T2", "odd T2", [("attribute-unknown", 3)]),
    ("brat", "home", "work", [("label-unknown", 4)]),
    ("brat", "A1\t", "T1\tPER 0 3\tAda\nA1\t", [("id-duplicate", 3)]),
    ("brat", "A1\t", "T3\tPER 0 3\tAda\nA1\t", [("span-nested", 3)]),
    (
        "brat",
        "A1\t",
        "T3\tLOC 10 15;19 23\tlives Hull\nA1\t",
        [("span-nested", 2), ("span-discontinuous", 3), ("span-width", 3)],
    ),
    ("webanno", "19-23", "18-22", [("annotation-text", 11)]),
    ("webanno", "\tlives\t_\t_\t_\t_", "\tlives\t_", [("annotation-syntax", 9)]),
    ("webanno", "\tlives\t_\t_", "\tlives\tACT\t*", [("label-unknown", 9)]),
    ("webanno", "\tlives\t_\t_", "\tlives\t*\t*", [("annotation-unlabelled", 9)]),
    ("webanno", "Byron\tPER", "Byron\tLOC", [("label-conflict", 8)]),
    ("webanno", "1-1[1_0]", "1-3", [("annotation-reference", 11)]),
    ("webanno", "yes", "perhaps", [("attribute-value", 11)]),
    ("webanno", "LOC", "PER", [("edge-end", 11)]),
    ("prodigy", '"text": "Hull"', '"text": "Hall"', [("annotation-text", 3)]),
    ("prodigy", '"end": 23', '"end": 99', [("span-range", 3)]),
    ("prodigy", '"home"', '"work"', [("label-unknown", 3)]),
    ("prodigy", '"accept"}', '"accept"', [("json-invalid", 3)]),
    ("prodigy", '"accept"', '"yes"', [("annotation-syntax", 3)]),
    ("doccano", '"to_id": 2', '"to_id": 5', [("annotation-reference", 3)]),
    ("doccano", '"end_offset": 23', '"end_offset": 99', [("span-range", 3)]),
    ("doccano", '"start_offset": 19', '"start_offset": 16', [("span-width", 3)]),
    ("doccano", '"PER"', '"LOC"', [("span-width", 3), ("edge-end", 3)]),
    ("label-studio", '"text": "Hull"', '"text": "Hall"', [("annotation-text", 4)]),
    ("label-studio", '["yes"]', '["perhaps"]', [("attribute-value", 5)]),
    ("label-studio", '"to_id": "hull"', '"to_id": "york"', [("annotation-reference", 6)]),
    ("label-studio", '"right"', '"left"', [("edge-end", 6), ("edge-end", 6)]),
    ("label-studio", '["home"]', '["work"]', [("label-unknown", 6)]),
    ("label-studio", '"start": 0, ', "", [("annotation-syntax", 3)]),
    ("label-studio", '["yes"]', "[yes]", [("dataset-empty", 0), ("json-invalid", 5)]),
]


@pytest.mark.parametrize(("tool", "old", "new", "expected"), FAULTS)
def test_a_planted_fault_is_found_at_its_line(tool, old, new, expected, tmp_path):
    file = sample_file(tmp_path, tool, old, new)
    findings = recast.validate(file, schema=SCHEMA).findings
    assert [(finding.code, finding.line) for finding in findings] == expected
    assert {finding.file for finding in findings} == {str(file)}


def test_the_command_validates_several_files_against_brats_own_configuration(tmp_path):
    folder = shutil.copytree(FIXTURES / "tools/brat", tmp_path / "in")
    arguments = ("validate", *sorted(folder.glob("*.ann")), "--schema", folder / "annotation.conf")
    assert "valid: 0 error(s)" in cli(*arguments).output
    write(folder / "second.ann", (folder / "second.ann").read_text().replace("Arg2:T5", "Arg2:T1"))
    assert (
        "second.ann:10: edge-end: 'lives_in' on “Ruth” -> “Tom” must end at place"
        in cli(*arguments, exit_code=1).output
    )


def test_a_fault_is_counted_named_and_flagged_but_most_being_faults_is_refused(tmp_path, caplog):
    folder = brat(tmp_path / "in", TEXT, *BRAT[:2], "T3\tLOC 0 3\tBob")
    found, changes = imported(folder)
    assert changes == {"fault passed over (annotation-text)": 1} and "a.ann:3" in caplog.text
    assert found[0].info["flags"] == ["annotation-fault"]
    with pytest.raises(recast.DataError, match=r"a\.ann:1: annotation-text.*most of"):
        imported(brat(folder, f"Once {TEXT}", *BRAT[:2]))


def marking_hull(tool, folder, text, start):
    if tool == "brat":
        return brat(folder, text, f"T1\tLOC {start} {start + 4}\tHull")
    span = {"start": start, "end": start + 4, "text": "Hull"}
    items = {
        "prodigy": {"text": text, "spans": [span | {"label": "LOC"}]},
        "doccano": {"text": text, "label": [[start, start + 4, "LOC"]]},
        "label-studio": {"text": text, "label": [span | {"labels": ["LOC"]}]},
    }
    return write_jsonl(folder / "a.jsonl", [items[tool]])


@pytest.mark.parametrize(
    ("tool", "text", "start", "other", "cause"),
    [
        ("brat", "One.\r\nTwo in Hull now.", 13, 12, "counts a CRLF as two"),
        ("brat", "Two 😊 in Hull now.", 9, 10, "an emoji as one"),
        ("brat", "\ufeffTwo in Hull now.", 8, 7, "counts the byte-order mark"),
        ("label-studio", "One.\r\nTwo 😊 in Hull now.", 15, 16, "an emoji as one"),
        ("prodigy", "One.\r\nTwo 😊 in Hull now.", 15, 16, "an emoji as one"),
        ("doccano", "😊😊 Two in Hull now.", 12, 10, "an emoji as two"),
    ],
    ids=range(6),
)
def test_offsets_are_counted_as_their_tool_counts_and_any_other_way_is_named(tool, text, start, other, cause, tmp_path):
    found, changes = imported(marking_hull(tool, tmp_path / "in", text, start))
    assert spans(found) == [("Hull", "LOC")] and not changes
    with pytest.raises(recast.DataError, match=cause):
        imported(marking_hull(tool, tmp_path / "in", text, other))


def test_a_span_that_ends_inside_a_token_divides_it(tmp_path):
    found, changes = imported(brat(tmp_path / "in", "An unhappy cat", "T1\tNEG 3 5\tun", "T2\tPET 10 14\t cat"))
    assert (found[0].text, spans(found)) == ("An un happy cat", [("un", "NEG"), ("cat", "PET")])
    assert changes == {"token divided where a span ends inside it": 1}


def test_brats_events_equivalences_normalisations_and_parts(tmp_path):
    folder = brat(
        tmp_path / "in",
        "Ann gave tea and milk up to\nher son",
        "E1\tGive:T2 Giver:T1 Gift:T3 Gift2:T4",
        "T1\tWho 0 3\tAnn",
        "T2\tGive 4 8;22 24\tgave up",
        "T3\tWhat 9 12\ttea",
        "T4\tWhat 17 21\tmilk",
        "T5\tWho 25 27;28 31\tto her",
        "M1\tNegated E1",
        "N1\tReference T1 Wiki:534\tAnn",
        "*\tSame T1 T5",
        "#1\tAnnotatorNotes T1\tsure?",
    )
    (record,), changes = imported(folder)
    assert spans([record])[1::3] == [("gave ... up", "Give"), ("to her", "Who")]
    assert [target.info for target in record.targets[:2]] == [
        {"normalisations": ["Wiki:534"]},
        {"attributes": {"Negated": "true"}, "parts1": [[1, 2], [5, 6]]},
    ]
    assert changes["comment left out"] == 1 and recast.validate(tmp_path / "out").ok
    (linked,), _ = imported(folder, layer="relations")
    assert [(t.label, words(linked, t.span2)) for t in linked.targets] == [
        ("Same", "to her"),
        ("Giver", "Ann"),
        ("Gift", "tea"),
        ("Gift", "milk"),
    ]


def test_webanno_offsets_sub_tokens_escapes_slots_and_chains(tmp_path):
    rows = [
        "#FORMAT=WebAnno TSV 3.3",
        "#T_SP=x.NamedEntity|identifier|value",
        "#T_SP=x.Frame|name|ROLE_x.Frame:roles_x.FrameRolesLink|x.NamedEntity",
        "#T_CH=x.CoreferenceLink|referenceType|referenceRelation",
        "",
        "#Sentence.id=s1",
        "#Text=😊Ann sold",
        "#Text=a_b",
        "1-1\t0-5\t😊Ann\t_\t_\t_\t_\t_\tname[1]\tsame->1-1",
        "1-1.1\t2-5\tAnn\tQ1\tPER\t_\t_\t_\t_\t_",
        "1-2\t6-10\tsold\t_\t_\tsale\tseller;goods\t1-1.1;1-3[2]\t_\t_",
        "1-3\t11-14\ta\\_b\t*[2]|*[3]\tX\\|Y[2]|Z\\[0\\][3]\t_\t_\t_\t_\t_",
        "",
        "#Text=She left",
        "2-1\t15-18\tShe\t_\t_\t_\t_\t_\tpronoun[1]\t*->1-2",
        "2-2\t19-23\tleft\t_\t_\t_\t_\t_\t_\t_",
    ]
    file = write(tmp_path / "a.tsv", "\n".join(rows))
    assert places(file) == []
    with pytest.raises(recast.InputError, match="several layers of spans: NamedEntity, Frame, CoreferenceLink"):
        imported(file)
    found, _ = imported(file, layer="NamedEntity")
    assert [record.text for record in found] == ["😊 Ann sold a_b", "She left"]
    assert spans(found) == [("Ann", "PER"), ("a_b", "X|Y"), ("a_b", "Z[0]")]
    assert spans(imported(file, layer="x.Frame.name")[0]) == [("sold", "sale")]
    assert edges(imported(file, layer="roles")[0][0]) == {("sold", "seller", "Ann"), ("sold", "goods", "a_b")}
    (whole,), _ = imported(file, layer="CoreferenceLink-chain")
    assert edges(whole) == {("😊Ann", "same", "She")}


def test_rejected_skipped_and_unannotated_items_are_rejects_with_their_lines(tmp_path):
    answers = [PRODIGY | {"answer": answer} for answer in ("accept", "reject", "ignore")]
    imported(write_jsonl(tmp_path / "a.jsonl", answers))
    rejects = read_jsonl(tmp_path / "out/rejects.jsonl")
    assert [(row["reason"], row["source"]) for row in rejects] == [
        ("rejected-in-tool", "a.jsonl:2"),
        ("skipped-in-tool", "a.jsonl:3"),
    ]
    tasks = [
        {"data": {"url": "x", "body": TEXT}, "annotations": [{"result": RESULTS[:1]}]},
        {"data": {"body": "Two"}, "annotations": [{"result": [], "was_cancelled": True}]},
        {"data": {"body": TEXT}, "annotations": [], "predictions": [{"result": RESULTS}]},
    ]
    assert spans(imported(write(tmp_path / "a.json", json.dumps(tasks)))[0]) == [("Ada Byron", "PER")]
    assert [row["reason"] for row in read_jsonl(tmp_path / "out/rejects.jsonl")] == ["skipped-in-tool", "not-annotated"]


@pytest.mark.parametrize(
    "item",
    [
        {"id": 1, "data": TEXT, "label": [[0, 9, "PER"]]},
        {"text": TEXT, "labels": [[0, 9, "PER"]], "meta": {}},
        {"text": TEXT, "annotations": [{"label": "PER", "start_offset": 0, "end_offset": 9, "user": 1}]},
        {"text": TEXT, "id": 4, "annotator": 1, "annotation_id": 2, "label": [RESULTS[0]["value"]]},
        {"id": 2, "result": RESULTS[:1], "task": {"id": 4, "data": {"text": TEXT}}},
        {"data": {"text": TEXT}, "completions": [{"result": RESULTS[:1]}]},
    ],
)
def test_the_other_layouts_of_doccano_and_label_studio(item, tmp_path):
    assert spans(imported(write(tmp_path / "a.json", json.dumps([item], indent=2)))[0]) == [("Ada Byron", "PER")]


def several_annotators(tool, folder):
    """Three versions, of which the first alone calls Hull a person."""
    labels = {"ann": "PER", "ben": "LOC", "cat": "LOC"}
    for name, label in labels.items():
        if tool == "brat":
            brat(folder / name, TEXT, BRAT[0], BRAT[1].replace("LOC", label))
        elif tool == "webanno":
            write(folder / f"annotation/a.txt/{name}.tsv", "\n".join(WEBANNO).replace("LOC", label))
        elif tool == "doccano":
            write_jsonl(folder / f"{name}.jsonl", [{"id": 1, "text": TEXT, "label": [[0, 9, "PER"], [19, 23, label]]}])
    if tool == "prodigy":
        items = [
            {"text": TEXT, "spans": [ADA, HULL | {"label": labels[name]}], "_annotator_id": name} for name in labels
        ]
        write_jsonl(folder / "a.jsonl", items)
    elif tool == "label-studio":
        versions = [
            {"completed_by": {"email": name}, "result": [RESULTS[0], region("hull", 19, 23, label)]}
            for name, label in labels.items()
        ]
        write(folder / "a.json", json.dumps([{"data": {"text": TEXT}, "annotations": versions}]))
    return folder


@pytest.mark.parametrize("tool", SAMPLES)
def test_several_annotators_versions_come_through_with_their_agreement(tool, tmp_path):
    output = cli("import", several_annotators(tool, tmp_path / "in"), "-o", tmp_path / "out").output
    (record,) = records(tmp_path / "out")
    assert spans([record]) == [("Ada Byron", "PER"), ("Hull", "LOC")]
    assert {name: version["targets"][1]["label"] for name, version in record.info["versions"].items()} == {
        "ann": "PER",
        "ben": "LOC",
        "cat": "LOC",
    }
    assert record.info["flags"] == ["annotators-disagree"]
    agreement = recast.Dataset(tmp_path / "out").manifest["agreement"]
    # Of six values, four are PER and two LOC; the one unit with a disagreement adds 2 to the coincidences.
    assert agreement["alpha"]["value"] == pytest.approx(1 - (2 / 6) / (2 * 4 * 2 / (6 * 5)))
    assert agreement["exact_f1"]["value"] == pytest.approx(100 * 8 / 12)
    assert "ben and cat agree on 100.0" in output and "by 3 annotators" in output


def test_a_curated_version_wins_and_is_left_out_of_the_agreement(tmp_path):
    folder = several_annotators("webanno", tmp_path / "in")
    write(folder / "curation/a.txt/CURATION_USER.tsv", "\n".join(WEBANNO).replace("LOC", "TOWN"))
    write(folder / "annotation/a.txt/INITIAL_CAS.tsv", "\n".join(WEBANNO).replace("LOC", "NOBODYS"))
    (record,), _ = imported(folder)
    assert spans([record])[1] == ("Hull", "TOWN") and "flags" not in record.info
    assert list(record.info["versions"]) == ["ann", "ben", "cat"]


def test_long_documents_are_cut_between_annotations_and_stay_in_one_split(tmp_path):
    for number in range(12):
        text = " ".join(f"Letter {number} has a line {line}, which is\nwrapped here." for line in range(12))
        start = text.index("here")
        brat(tmp_path / "in", text, f"T1\tX {start} {start + 12}\there. Letter", name=f"d{number}")
    dataset = recast.Dataset(recast.import_dataset(tmp_path / "in", tmp_path / "out", split="50/25/25").path)
    splits = {(record.info["document"], split) for split in dataset.files for record in dataset.records(split)}
    assert len(splits) == 12 and len({split for _, split in splits}) == 3
    first = [record for record in dataset.records() if record.info["document"] == "d0"]
    assert [len(record.tokens) for record in first] == [24] + [12] * 10
    assert spans(first) == [("here . Letter", "X")]


def test_folders_named_for_splits_give_them(tmp_path):
    brat(tmp_path / "in/train", TEXT, BRAT[0])
    brat(tmp_path / "in/dev", "Bob left.", "T1\tPER 0 3\tBob")
    assert recast.import_dataset(tmp_path / "in", tmp_path / "out").counts["splits"] == {"val": 1, "train": 1}


def test_a_label_on_every_token_is_filled_in_and_an_earlier_name_is_followed(tmp_path):
    constraints = {"every_token": True, "max_width": 1}
    schema = recast.TaskSchema(
        name="who", kind="vertex", labels=["name", "none"], constraints=constraints, renamed={"PER": "name"}
    )
    folder = brat(tmp_path / "in", TEXT, BRAT[0])
    assert places(folder, schema=schema) == [("label-renamed", 1)]
    (record,), _ = imported(folder, schema=schema)
    assert [target.label for target in record.targets] == ["name"] * 2 + ["none"] * 4


def test_probable_slips_are_warnings_at_their_lines(tmp_path):
    labels = ["PERSON", "PERSON", "PLACE", "PERSON", "PERSNO", "ARG1", "ARG1", "ARG1", "ARG2"]
    texts = ["We saw Jordan there today"] * 4 + [f"We met Jordan {n} times" for n in range(5)]
    rows = [{"text": f"{text} .{'.' * n}", "label": [[7, 13, labels[n]]]} for n, text in enumerate(texts)]
    file = write_jsonl(tmp_path / "a.jsonl", rows)
    assert places(file) == [("label-inconsistent", 3), ("label-misspelt", 5)]
    assert recast.validate(file).ok
    imported(file)
    assert places(tmp_path / "out") == [("label-misspelt", 5), ("label-inconsistent", 3)]


def test_bad_calls_name_their_cause(tmp_path):
    folder = brat(tmp_path / "in", TEXT, *BRAT)
    assert (
        "unknown layer 'span'" in cli("import", folder, "-o", tmp_path / "out", "--layer", "span", exit_code=2).output
    )
    write(folder / "a.txt", "Adà Byron".encode("cp1252"))
    assert "--encoding" in cli("validate", folder, exit_code=2).output
    (folder / "a.txt").unlink()
    assert "its text, a.txt, is not beside it" in cli("validate", folder, exit_code=2).output


@settings(max_examples=250)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_a_damaged_file_gives_findings_or_a_message(tmp_path_factory, tool, data):
    file = sample_file(tmp_path_factory.mktemp("fuzz"), tool)
    pieces = file.read_text().replace("\t", " \t ").split(" ")
    odd = ["", "null,", "[],", "{},", "-1,", '"",', "_", "*", "\n", "|", "[1]", "1-9", "\\", '"\\ud800",', "1e400,"]
    for _ in range(data.draw(st.integers(1, 2))):
        pieces[data.draw(st.integers(0, len(pieces) - 1))] = data.draw(st.sampled_from(odd))
    write(file, " ".join(pieces).replace(" \t ", "\t"))
    for work in (lambda: recast.validate(file, schema=SCHEMA), lambda: imported(file)):
        try:
            work()
        except recast.RecastError as error:
            assert "\n" not in str(error)


def test_the_real_exports_are_valid_under_the_schemas_drafted_from_them(corpora):
    for name, layer in [("brat", None), ("webanno", None), ("webanno", "Coref"), ("prodigy.jsonl", None)]:
        path = corpora / "tools" / name
        assert recast.validate(path, schema=recast.draft_schema(path, layer=layer)).findings == []


def test_the_stage_of_importing(tmp_path):
    text = " ".join(f"“It's line {line},” she said.\nYes." for line in range(12))
    files = [sample_file(tmp_path / tool, tool) for tool in SAMPLES] + [brat(tmp_path / "long", text, "T1\tX 1 2\tI")]
    check_stage(IMPORTING, [[record.to_json() for record in imported(file)[0]] for file in files])
