"""No column or cell of a table is misread or passed over without a word."""

import numpy as np
import pandas
import pytest
from helpers import edges, examples, records, splits_of, write, write_jsonl

import recast

PAIR = {"premise": "A dog ran.", "hypothesis": "No dog ran.", "label": "contradiction"}
XML = '<corpus><pair id="1" task="IE" {answer}><t>Zoë ran.</t><h>She moved.</h><q>Did she?</q></pair></corpus>'


def contents(*sources, **options):
    return [(*example.texts, example.label) for example in examples(*sources, **options)]


@pytest.mark.parametrize(
    "names",
    [
        ("premises.txt", "hypotheses.txt", "labels.txt"),
        ("s1.dev", "s2.dev", "labels.dev"),
        ("train.premise", "train.hypothesis", "train.label"),
    ],
)
def test_parallel_files_are_known_by_their_names(tmp_path, names):
    files = [write(tmp_path / "corpus" / name, text + "\n") for name, text in zip(names, PAIR.values())]
    assert (
        contents(tmp_path / "corpus", parallel=True) == contents(*sorted(files), parallel=True) == [(*PAIR.values(),)]
    )


def test_parallel_files_whose_names_say_nothing_need_an_order(tmp_path):
    files = [write(tmp_path / "corpus" / name, text + "\n") for name, text in zip("bca", PAIR.values())]
    assert contents(*files, parallel=True) == [(*PAIR.values(),)]
    for sources in ([tmp_path / "corpus"], sorted(files)):
        with pytest.raises(recast.InputError, match="in that order"):
            examples(*sources, parallel=True)


@pytest.mark.parametrize("made", [list, pandas.DataFrame])
@pytest.mark.parametrize(
    ("cell", "result"),
    [
        (np.array(["A", "b"]), "not-text"),
        (("A", "b"), "not-text"),
        ({"A"}, "not-text"),
        (b"\xff\xfe", "not-text"),
        (pandas.NA, "empty-text"),
        (pandas.NaT, "empty-text"),
        (np.float32("nan"), "empty-text"),
        ("Zoë ran.".encode(), "Zoë ran."),
        (np.str_("Al ran."), "Al ran."),
    ],
    ids=range(9),
)
def test_a_cell_is_never_read_as_its_repr(made, cell, result):
    example = examples(made([{"text": "First."}, {"text": cell}]))[1]
    assert (example.rejection.reason if example.rejection else example.texts[0]) == result


def test_missing_values_are_no_labels_or_groups():
    (example,) = examples([{"text": "A b.", "label": pandas.NA, "group": pandas.NA, "candidates": ("x", "y")}])
    assert (example.label, example.shares, example.fields) == (None, (), {"candidates": "x|y"})


def test_xml_takes_the_options_of_any_table(tmp_path):
    bare = write(tmp_path / "a.xml", XML.format(answer="").encode("cp1252"))
    assert contents(bare, label="neutral", encoding="cp1252") == [("Zoë ran.", "She moved.", "neutral")]
    with pytest.raises(recast.InputError, match="--encoding"):
        examples(bare)
    named = write(tmp_path / "b.xml", XML.format(answer='gold="ENTAILMENT"').replace("gold", "verdict"))
    (example,) = examples(named, columns={"label": "verdict", "hypothesis": "q", "group": "task"})
    assert (example.texts[1], example.label, example.shares) == ("Did she?", "entailment", ("group:IE",))
    with pytest.raises(recast.InputError, match="no column 'topic'"):
        examples(named, columns={"group": "topic"})


def test_fevers_labels(tmp_path):
    rows = [{"query": "A b.", "context": "C d.", "label": x} for x in ("SUPPORTS", "REFUTES", "NOT ENOUGH INFO")]
    found = examples(write_jsonl(tmp_path / "a.jsonl", rows), columns={"premise": "context", "hypothesis": "query"})
    assert [example.label for example in found] == ["entailment", "contradiction", "neutral"]


def test_columns_inside_an_object_can_be_named():
    rows = [{"data": {"pair": {"a": "A b.", "b": "C d."}}, "meta": {"genre": "news"}}]
    (example,) = examples(rows, columns={"premise": "data.pair.a", "hypothesis": "data.pair.b"})
    assert example.texts == ("A b.", "C d.") and example.fields["metagenre"] == "news"
    with pytest.raises(recast.InputError, match=r"data\.pair\.a"):
        examples(rows)


@pytest.mark.parametrize(
    ("rows", "warning"),
    [
        ([{"text": "A dog ran.", "hypothesis": "It moved."}], "not the text in 'hypothesis'"),
        ([{"question": "Who ran", "sentence": "A dog ran."}], "not the text in 'question'"),
        ([{"text": "A dog ran.", "reply": "It did not run far."}], "not the text in 'reply'"),
        ([PAIR | {"context": "It was late."}], "'context' is no part of the pairs"),
        ([PAIR | {"split": "train"}, PAIR | {"split": "test"}], "--column split=split"),
        ([PAIR | {"gold_label": "neutral"}], "'gold_label' differs"),
        ([{"text": "The <e1>cook</e1> left."}], "read as words"),
        ([PAIR | {"genre": "travel guides", "split": "train"}], None),
    ],
    ids=range(8),
)
def test_a_column_that_matters_is_not_dropped_in_silence(rows, warning, caplog):
    examples(rows)
    assert warning in caplog.text if warning else not caplog.text


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("1 [The cook] thanked the pilot since [she] was kind.\n", "inline marks"),
        ("The <e1>fire</e1> came from a <e2>lamp</e2> there.\n", "inline marks"),
        ("The cook said that *she* left.\nIt was **late** then.\n", "inline marks"),
        ("1. Dogs bark.\n2. Cats purr.\n", "a number before each line"),
        ("(7) Dogs bark.\n(8) Cats purr.\n(9) Owls hoot.\n", "a number before each line"),
        ("12 dogs barked.\n3 cats purred [4].\n40 owls hooted [5].\n", None),
    ],
)
def test_marks_and_line_numbers_are_not_prose(tmp_path, content, cause):
    if not cause:
        assert len(examples(write(tmp_path / "a.txt", content))) == 3
        return
    with pytest.raises(recast.InputError, match=cause):
        examples(write(tmp_path / "a.txt", content))


TEXT = "The judge  phoned the baker, and he smiled because he had good news."


def aligned(tmp_path, rows, **options):
    built = recast.build("sa-ap", rows, tmp_path / "out", split="none", force=True, **options)
    return records(built.path), built.counts["rejections"]


@pytest.mark.parametrize("labels", [(True, False), (1, 0), ("TRUE", "False")])
@pytest.mark.parametrize("nested", [False, True])
def test_the_span_of_a_false_row_is_never_aligned(tmp_path, labels, nested):
    claims = [("The judge", 0, labels[0]), ("the baker", 3, labels[1]), ("the baker", 3, -1)]
    spans = [{"span1_text": text, "span1_index": n, "span2_text": "he", "span2_index": 9} for text, n, _ in claims]
    rows = [{"text": TEXT, "label": c[2], **({"target": span} if nested else span)} for c, span in zip(claims, spans)]
    columns = {} if nested else {"answer": "span1_text", "pronoun": "span2_text"}
    (true, false), rejections = aligned(tmp_path, rows, columns=columns)
    assert ("he", "aligned", "judge") in edges(true) and edges(false) == {("he", "unaligned", "baker")}
    assert {target.span1 for target in true.targets + false.targets} == {(10, 11)} and rejections == {"unlabelled": 1}


def test_gap_and_other_tables_give_the_pronouns_offset(tmp_path):
    place = TEXT.index("he had")
    gap = {"Text": TEXT, "Pronoun": "he", "Pronoun-offset": place, "A": "judge", "A-offset": 4, "B": "baker"}
    verdicts = [("TRUE", "FALSE"), ("FALSE", "FALSE")]
    (one, neither), _ = aligned(tmp_path, [gap | {"A-coref": a, "B-coref": b} for a, b in verdicts])
    assert edges(one) == {("he", "aligned", "judge"), ("he", "unaligned", "baker")} and one.targets[0].span1 == (10, 11)
    assert {target.label for target in neither.targets} == {"unaligned"}
    rows = [{"text": TEXT, "pronoun": "he", "answer": "judge", "at": at} for at in (f"{place:E}", 4, "#REF!", -1)]
    (record,), rejections = aligned(tmp_path, rows, columns={"pronoun_offset": "at"})
    assert record.targets[0].span1 == (10, 11) and rejections == {"bad-offset": 3}


@pytest.mark.parametrize(("options", "splits"), [({}, 1), ({"documents": False}, 3)])
def test_the_rows_of_a_document_stay_in_one_split(tmp_path, options, splits):
    rows = [{"text": f"Dog {n} ran.", "Doc ID": n % 5} for n in range(100)]
    built = recast.build("monotonicity", rows, tmp_path / "out", split="34/33/33", **options)
    split_of = splits_of(built.path)
    assert len({split_of[f"Dog {n} ran ."] for n in range(0, 100, 5)}) == splits
