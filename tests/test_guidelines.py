"""Schemas that say what guidelines say: each rule, its JSON Schema, and `schema infer`, `check` and `diff`."""

import jsonschema
import pytest
from helpers import FIXTURES, cli, write, write_jsonl

import recast
from recast.building.schema_checks import check_schema, diff_schemas
from recast.schemas.rules import record_breaches
from recast.schemas.task_schema import builtin_schemas, parse_schema

LETTERS = FIXTURES / "tools/letters.toml"


def schema_of(labels, kind="vertex", **more):
    return parse_schema({"name": "t", "kind": kind, "labels": labels, **more}, "here")


def span(start, end, label="a", **info):
    return {"span1": [start, end], "label": label, "info": info}


def edge(source, target, label="a"):
    return {"span1": [source, source + 1], "span2": [target, target + 1], "label": label}


def row_of(targets, **info):
    return {"id": "1", "text": "no dog has ever barked here", "targets": targets, "info": info}


def broken(schema, targets, **info):
    return [
        (breach.code, breach.where and breach.where.position)
        for breach in record_breaches(row_of(targets, **info), schema)
    ]


MOOD = {"attributes": {"mood": {"values": ["x", "y"], "labels": ["a"], "required": True}}}
FLAT = {"constraints": {"nesting": False, "overlapping": False}}
PARTS = [[0, 1], [3, 4]]
# The rules of the label a, further keys, the targets, what is wrong with them, and whether JSON Schema can tell.
SPAN_CASES = [
    ({"max_width": 2}, {}, [span(0, 2), span(2, 5, "b"), span(2, 6)], [("span-width", 2)], False),
    ({"min_width": 2}, {}, [span(0, 1)], [("span-width", 0)], False),
    ({"max_count": 1}, {}, [span(0, 1), span(1, 2, "b"), span(2, 3)], [("label-too-many", 2)], True),
    ({"min_count": 1}, {}, [span(0, 1, "b")], [("label-too-few", None)], True),
    ({"min_count": 1, "max_count": 1}, {}, [span(0, 1)], [], True),
    ({}, FLAT, [span(1, 2), span(0, 3), span(3, 4)], [("span-nested", 0)], False),
    ({"contains": ["b"]}, FLAT, [span(0, 3), span(0, 1, "b"), span(1, 2)], [("span-nested", 2)], False),
    ({"contains": []}, {}, [span(0, 3, "b"), span(0, 2), span(0, 1, "b")], [("span-nested", 2)], False),
    ({}, FLAT, [span(0, 2), span(1, 3, "b")], [("span-overlap", 1)], False),
    ({"overlaps": ["b"]}, FLAT, [span(0, 2, "b"), span(1, 3), span(2, 4)], [("span-overlap", 2)], False),
    ({}, {}, [span(0, 4, parts1=PARTS)], [("span-discontinuous", 0)], True),
    ({"discontinuous": True, "max_width": 2}, FLAT, [span(0, 4, parts1=PARTS), span(1, 3, "b")], [], True),
    ({"discontinuous": True}, {}, [span(0, 4, parts1=PARTS), span(0, 4, "b")], [], True),
    ({"discontinuous": True}, {}, [span(0, 5, parts1=PARTS)], [("span-type", 0)], False),
    ({}, MOOD, [span(0, 1, attributes={"mood": "x"}), span(1, 2, "b")], [], True),
    ({}, MOOD, [span(0, 1, attributes={"mood": "z"})], [("attribute-value", 0)], True),
    ({}, MOOD, [span(0, 1)], [("attribute-missing", 0)], True),
    ({}, MOOD, [span(0, 1, "b", attributes={"mood": "x"})], [("attribute-unknown", 0)], True),
    ({}, {}, [span(0, 1, attributes=["a user's own key"])], [], True),
]


@pytest.mark.parametrize(("rules", "more", "targets", "expected", "in_json_schema"), SPAN_CASES)
def test_rules_on_spans(rules, more, targets, expected, in_json_schema):
    schema = schema_of({"a": rules, "b": {}}, **more)
    assert broken(schema, targets) == expected
    jsonschema.Draft202012Validator.check_schema(schema.to_json_schema())
    is_valid = jsonschema.Draft202012Validator(schema.to_json_schema()).is_valid(row_of(targets))
    assert is_valid == (not expected or not in_json_schema)
    assert parse_schema(schema.to_json(), "again") == schema


@pytest.mark.parametrize(
    ("rules", "constraints", "targets", "expected"),
    [
        ({"max_leaving": 1}, {}, [edge(0, 1), edge(0, 2, "b"), edge(0, 3)], [("edge-count", 2)]),
        ({}, {"max_entering": 1}, [edge(0, 1), edge(2, 1, "b"), edge(0, 3)], [("edge-count", 1)]),
        ({"acyclic": True}, {}, [edge(0, 1), edge(1, 2), edge(2, 0, "b"), edge(0, 2)], []),
        ({"acyclic": True}, {}, [edge(0, 1), edge(1, 2), edge(2, 0)], [("edge-cycle", 2)]),
        ({}, {"acyclic": True}, [edge(0, 1), edge(1, 0, "b"), edge(3, 3)], [("edge-cycle", 1), ("edge-cycle", 2)]),
        ({"span2_labels": ["noun"]}, {}, [edge(0, 1), edge(1, 0), edge(1, 2)], [("edge-end", 1), ("edge-end", 2)]),
    ],
)
def test_rules_on_edges(rules, constraints, targets, expected):
    schema = schema_of({"a": rules, "b": {}}, "edge", span_labels=["noun", "cue"], constraints=constraints)
    assert broken(schema, targets, spans=[span(0, 1, "cue"), span(1, 2, "noun")]) == expected


def forbidding(match):
    return {"forbidden": [{"description": "Never.", "match": match}]}


def test_a_cue_is_never_inside_its_own_scope():
    rule = forbidding("pattern { C -[edge:scope]-> S; S -[span:contains]-> C }")
    schema = schema_of(["scope"], "edge", **rule)
    outside = {"span1": [0, 1], "span2": [1, 5], "label": "scope"}
    inside_another = {"span1": [3, 4], "span2": [5, 6], "label": "scope"}
    assert broken(schema, [outside, inside_another]) == []
    assert broken(schema, [outside, outside | {"span1": [3, 4]}]) == [("pattern-forbidden", 1)]


@pytest.mark.parametrize(
    ("match", "culprits"),
    [
        ("pattern { X [label=a, before=no] }", [1]),
        ("pattern { X [label=b]; Y [label=a]; Y.end <= X.start }", [2]),
        ("pattern { X [label=a] } without { Y [label=b]; Y -[span:contains]-> X }", [1]),
        ("pattern { X [mood=x]; X.width > 1 }", [1]),
        ("pattern { X [] }", [0, 1, 2, 3]),
    ],
)
def test_patterns_see_spans_as_nodes(match, culprits):
    schema = schema_of(["a", "b"], attributes={"mood": ["x"]}, **forbidding(match))
    targets = [span(0, 1, "b"), span(1, 3, attributes={"mood": "x"}), span(3, 6, "b"), span(4, 5)]
    assert broken(schema, targets) == [("pattern-forbidden", position) for position in culprits]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (forbidding("pattern { X [label=c] }"), "unknown label 'c'"),
        (forbidding("pattern { X [upos=NOUN] }"), "unknown feature 'upos'"),
        (forbidding("pattern { X -[contains]-> Y }"), "did you mean 'span:contains'"),
        (forbidding("pattern { X -> Y }"), "each edge needs a name"),
        (forbidding("pattern { X [ }"), "line 1, column"),
        ({"labels": {"a": {"contains": ["c"]}}}, "refers to 'c'"),
        ({"labels": {"a": {"acyclic": True}}}, "only an edge"),
        ({"attributes": {"mood": {"labels": ["c"]}}}, "refers to 'c'"),
        ({"attributes": {"mood": {"values": ["x"], "default": "y"}}}, "not one of its values"),
    ],
)
def test_a_rule_that_could_never_apply_is_refused(settings, message):
    with pytest.raises(recast.InputError, match=message):
        schema_of(**{"labels": ["a"]} | settings)


def test_a_schema_without_the_new_keys_is_stored_as_before():
    schema = schema_of({"a": "One."}, constraints={"max_width": 1})
    stored = {"name": "t", "kind": "vertex", "labels": {"a": {"description": "One."}}, "constraints": {"max_width": 1}}
    assert schema.to_json() == {"format_version": 1, **stored}
    assert not any(check_schema(one).findings for one in builtin_schemas().values())


@pytest.mark.parametrize(
    ("labels", "more", "message"),
    [
        ({"a": {"min_width": 3}}, {"constraints": {"max_width": 2}}, "at least 3 tokens, and at most 2"),
        ({"a": {"min_count": 2, "max_count": 1}}, {}, "so no record can be valid"),
        ({"a": {"requires": ["b"]}, "b": {"requires": ["c"]}, "c": {"max_count": 0}}, {}, "'a' can never be used"),
        ({"a": {"max_width": 2, "contains": ["b"]}, "b": {"min_width": 2}}, {}, "may contain 'b', but"),
        ({"a": {"overlaps": ["b"]}, "b": {"overlaps": []}}, {}, "does not name it"),
        ({"a": {"min_count": 1}}, forbidding("pattern { X [label=a] }"), "every use of it breaks"),
        ({"a": {"inverse": "a", "acyclic": True}}, {"kind": "edge"}, "always form a cycle"),
        ({"a": {"span1_labels": ["x"]}}, {"kind": "edge", "span_labels": {"x": {"max_count": 0}}}, "it needs x"),
        ({"a": {"max_width": 1, "examples": ["[the dog] barks"]}}, {}, "“the dog” covers 2 tokens"),
        ({"a": {"examples": ["[the [dog](c)] barks"]}}, {}, "'c' is not one of"),
        ({"a": {"examples": ["the dog barks"]}}, {}, "no span in brackets"),
        ({"a": {"examples": ["[dog](mood=z)"]}}, MOOD, "'z', which is not one of x, y"),
        (
            {"a": {"span1_labels": ["x"], "examples": ["[Ann](2 x) saw [Bob](1 y)"]}},
            {"kind": "edge", "span_labels": ["x", "y"]},
            "“Bob” -> “Ann” must start at x",
        ),
    ],
)
def test_check_finds_rules_that_cannot_hold_and_examples_that_break_them(labels, more, message):
    assert message in " ".join(finding.message for finding in check_schema(schema_of(labels, **more)).findings)


def test_check_gives_the_line_of_the_example(tmp_path):
    assert "a sound edge schema" in cli("schema", "check", LETTERS).output
    file = write(tmp_path / "s.toml", LETTERS.read_text().replace('contains = ["place"]', ""))
    assert "s.toml:9: example-invalid" in cli("schema", "check", file, exit_code=1).output


def test_infer_drafts_the_rules_that_files_obey_and_those_of_brats_configuration():
    drafted = recast.draft_schema(FIXTURES / "tools/brat", layer="relations")
    declared = recast.draft_schema(FIXTURES / "tools/brat/annotation.conf", layer="relations")
    for schema in (drafted, declared):
        assert (schema.labels["lives_in"].span1_labels, schema.labels["lives_in"].span2_labels) == (
            ("person",),
            ("place",),
        )
        assert (schema.constraints.nesting, schema.span_labels["person"].contains) == (False, ("place",))
        assert set(schema.attributes["form"].values) == {"named", "described", "pronoun"}
        assert recast.validate(FIXTURES / "tools/brat", schema=schema).findings == []
    assert (drafted.span_labels["person"].max_width, drafted.attributes["form"].required) == (4, True)


def test_brats_configuration_with_macros_events_and_a_hierarchy(tmp_path):
    lines = [
        "[entities]", "!Thing", "\tGene", "\tCell", "---", "[relations]", "<BIO>=Gene|Cell",
        "Same\tArg1:Gene, Arg2:Cell, <REL-TYPE>:symmetric-transitive", "[events]",
        "Bind\tTheme+:<BIO>, Cause?:<EVENT>, Site{0,2}:Cell", "[attributes]", "Negated\tArg:<EVENT>",
    ]  # fmt: skip
    schema = recast.draft_schema(write(tmp_path / "annotation.conf", "\r\n".join(lines)), layer="relations")
    assert list(schema.span_labels) == ["Gene", "Cell", "Bind"]
    assert {name: label.span2_labels for name, label in schema.labels.items()} == {
        "Same": ("Gene", "Cell"),
        "Theme": ("Gene", "Cell"),
        "Cause": ("Bind",),
        "Site": ("Cell",),
    }
    assert (schema.attributes["Negated"].values, schema.attributes["Negated"].labels) == (("true",), ("Bind",))


def test_diff_names_the_changes_and_only_the_records_that_they_break(tmp_path):
    rows = [row_of([span(0, 1)]), row_of([span(0, 3)]) | {"id": "2"}, row_of([span(0, 9)]) | {"id": "3"}]
    file = write_jsonl(tmp_path / "a.jsonl", rows)
    new = schema_of({"c": {"max_width": 2}, "d": {}}, renamed={"a": "c"}, version=2)
    result = diff_schemas(schema_of(["a", "b"]), new, file)
    assert result.changes == [
        "the label a was renamed c",
        "labels.c.max_width: not set became 2",
        "labels.b: removed",
        "labels.d: added",
        'version: "" became "2"',
    ]
    assert [(finding.code, finding.line, finding.message[:8]) for finding in result.findings] == [
        ("span-width", 2, "record 2")
    ]


def test_diff_reads_a_dataset_or_a_tools_files(tmp_path):
    new = write(tmp_path / "new.toml", LETTERS.read_text().replace(', "pronoun"', ""))
    assert (
        "first.ann:7: attribute-value"
        in cli("schema", "diff", LETTERS, new, FIXTURES / "tools/brat", exit_code=1).output
    )
    recast.import_dataset(FIXTURES / "tools/brat", tmp_path / "data", schema=LETTERS)
    assert "record first: form of 'person' on “He”" in cli("schema", "diff", tmp_path / "data", new, exit_code=1).output
    assert "0 new error(s)" in cli("schema", "diff", tmp_path / "data", LETTERS).output
