import gzip
import json

import pandas
import pytest
from helpers import examples, write, write_jsonl

import recast
from recast.core.errors import MAX_LINE_LENGTH

ROWS = [
    {"id": "a", "premise": 'She said "no", twice.', "hypothesis": "Zoë spoke.", "label": "entailment"},
    {"id": "b", "premise": "NA", "hypothesis": "null", "label": "contradiction"},
    {"id": "c", "premise": "1e5", "hypothesis": "Two; three.", "label": "neutral"},
]
FRAME = pandas.DataFrame(ROWS)
CSV = FRAME.to_csv(index=False)


def content(path, **options):
    return [
        {"id": e.id, "premise": e.texts[0], "hypothesis": e.texts[1], "label": e.label}
        for e in examples(path, **options)
    ]


@pytest.mark.parametrize(
    ("name", "saved"),
    [
        ("clean.csv", CSV),
        ("bom.csv", "\ufeff" + CSV),
        ("crlf.csv", CSV.replace("\n", "\r\n")),
        ("old-mac.csv", CSV.replace("\n", "\r")),
        ("semicolons.csv", FRAME.to_csv(index=False, sep=";")),
        ("tabs.tsv", FRAME.to_csv(index=False, sep="\t")),
        ("tabs.txt", FRAME.to_csv(index=False, sep="\t")),
        ("quoted.csv", FRAME.to_csv(index=False, quoting=1)),
        ("indexed.csv", FRAME.to_csv()),
        ("header.CSV", CSV.replace("id,premise,hypothesis,label", " ID ,Premise, HYPOTHESIS ,Label")),
        ("title.csv", "Pairs, second batch,,\n,,,\n" + CSV),
        ("blank-rows.csv", CSV.replace("\nb,", "\n\n,,,\nb,") + "\n\n"),
        ("labels.csv", CSV.replace("entailment", "ENTAILS").replace("contradiction", " Contradictory ")),
        ("full-width.csv", CSV.replace("neutral", "ＮＥＵＴＲＡＬ")),
        ("packed.csv.gz", gzip.compress(CSV.encode())),
        ("array.json", json.dumps(ROWS, indent=1)),
        ("bom.json", "\ufeff" + json.dumps(ROWS)),
        ("lines.json", "\n".join(map(json.dumps, ROWS))),
        ("lines.jsonl", "\ufeff" + "\r\n\r\n".join(map(json.dumps, ROWS))),
        ("packed.jsonl.gz", gzip.compress("\n".join(map(json.dumps, ROWS)).encode())),
        ("table.parquet", FRAME.to_parquet()),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 20 else "",
)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, name, saved):
    assert content(write(tmp_path / name, saved)) == ROWS


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16"])
@pytest.mark.parametrize(
    ("name", "text"), [("a.csv", CSV), ("a.json", json.dumps(ROWS, ensure_ascii=False))], ids=["csv", "json"]
)
def test_another_encoding_is_asked_for_and_then_read(tmp_path, encoding, name, text):
    path = write(tmp_path / name, text.encode(encoding))
    with pytest.raises(recast.InputError, match="--encoding"):
        content(path)
    assert content(path, encoding=encoding) == ROWS


def test_sick_with_crlf_and_bare_quotes_loses_no_row(tmp_path):
    lines = [
        "pair_ID\tsentence_A\tsentence_B\trelatedness_score\tentailment_judgment",
        '1\t"Stop, he said\tHe spoke\t4\tENTAILMENT',
        '2\tA 5" nail bent\t"Rust"\t1\tNEUTRAL',
        "3\tIt rains\tIt is dry\t3\tCONTRADICTION",
    ]
    read = examples(write(tmp_path / "SICK.txt", "\r\n".join(lines)))
    assert [e.texts for e in read] == [
        ('"Stop, he said', "He spoke"),
        ('A 5" nail bent', '"Rust"'),
        ("It rains", "It is dry"),
    ]


def test_dnc_takes_the_binary_label_not_the_rating(tmp_path):
    row = {"pair-id": 9, "context": "A", "hypothesis": "B", "label": 5, "binary-label": False}
    (example,) = examples(write(tmp_path / "dnc.json", json.dumps([row])))
    assert (example.id, example.label) == ("9", "not-entailed")


def test_unlabelled_and_integer_labels_are_rejected_with_reasons(tmp_path):
    rows = [
        {"sentence1": "A cat naps.", "sentence2": "No cat naps.", "gold_label": x}
        for x in ("-", -1, 2, "contradiction")
    ]
    source = write_jsonl(tmp_path / "snli.jsonl", rows)
    counts = recast.build("contrasig", source, tmp_path / "a", split="none").counts
    assert (counts["records"], counts["rejections"]) == (1, {"unlabelled": 2, "unknown-label": 1})
    named = recast.build("contrasig", source, tmp_path / "b", label_names=["entailment", "neutral", "contradiction"])
    assert named.counts["records"] == 2


@pytest.mark.parametrize("saved_as", ["save_to_disk", "parquet"])
def test_hub_datasets_resolve_integers_by_their_own_names(tmp_path, saved_as):
    import datasets

    table = datasets.Dataset.from_dict({"premise": ["A", "B", "C"], "hypothesis": ["D"] * 3, "label": [0, 1, -1]})
    table = table.cast_column("label", datasets.ClassLabel(names=["contradiction", "entailment"]))
    if saved_as == "parquet":
        table.to_parquet(tmp_path / "nli/test.parquet")
    else:
        datasets.DatasetDict({"test": table}).save_to_disk(tmp_path / "nli")
    assert [e.label for e in examples(f"hf:{tmp_path / 'nli'}:test")] == ["contradiction", "entailment", None]
    with pytest.raises(recast.InputError, match="no split 'dev'; it has test"):
        examples(f"hf:{tmp_path / 'nli'}:dev")


def test_ids_stay_unique_across_sources(tmp_path):
    read = examples(write(tmp_path / "one.csv", CSV), write(tmp_path / "two.csv", CSV))
    assert [e.id for e in read] == ["a", "b", "c", "two.csv:a", "two.csv:b", "two.csv:c"]


def test_own_columns_are_mapped_or_named_in_the_error(tmp_path):
    path = write(tmp_path / "reviews.csv", "Stars,Review\n5,Lovely tea.\n")
    with pytest.raises(recast.InputError, match=r"reviews.csv:1: .*'Review'.*--column"):
        examples(path)
    assert examples(path, columns={"text": "review"})[0].texts == ("Lovely tea.",)


def test_plain_text_is_one_example_a_line(tmp_path):
    read = examples(write(tmp_path / "a.txt", "Call, text, or write.\r\n\r\nOne. Two.\n(Really.)\n"))
    assert [(e.texts[0], e.source) for e in read] == [
        ("Call, text, or write.", "a.txt:1"),
        ("One. Two.", "a.txt:3"),
        ("(Really.)", "a.txt:4"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", 'id,text\n1,fine\n2,"never closed\n3,more\n', "a.csv:3: "),
        ("a.csv", "id,text\n1,Well, no.\n", "a.csv:2: 3 cells under 2 columns"),
        ("a.csv", "text,Text\na,b\n", "two columns"),
        ("a.jsonl", '{"text": "a"}\n{"text": \n', "a.jsonl:2: "),
        ("a.json", '[{"text": "a"}, 7]', "item 2"),
        ("a.conllu", "1\tword\n", "a.conllu:1: "),
        ("a.parquet", "text", "not a readable Parquet"),
        ("a.txt.gz", "text", "cannot be read"),
        ("a.xlsx", "PK", "save or unpack"),
        ("a.csv", "\n", "a.csv: the file is empty"),
    ],
)
def test_a_broken_file_gets_a_located_error(tmp_path, name, text, message):
    with pytest.raises(recast.InputError, match=message):
        examples(write(tmp_path / name, text))


def test_limits(tmp_path):
    with pytest.raises(recast.InputError, match="limit"):
        examples(write(tmp_path / "line.txt", "a" * (MAX_LINE_LENGTH + 1)))
    assert examples(write(tmp_path / "long.txt", "word " * 2001))[0].rejection.reason == "too-long"
    with pytest.raises(recast.InputError, match="deeper than the limit"):
        examples(write(tmp_path / "deep.mrg", "(S " * 5000))
