"""Tags on words are read rightly or refused with their cause, and never replaced by the parser's guesses."""

import json
import zlib

import pandas
import pytest
from helpers import cli, examples, write, write_jsonl
from label_studio_sdk.converter import Converter
from test_annotated_sources import built, lines, spans

import recast
from recast.sources.reader import SourceReader

WORDS = ["Ida", "Holm", "left", "Bad", "Ems", ".", "Bo", "stayed", "."]
TAGS = ["B-PER", "I-PER", "O", "B-LOC", "I-LOC", "O", "B-PER", "O", "O"]
SENTENCE = [1] * 6 + [2] * 3
EXPECTED = [("Ida Holm left Bad Ems .", [("Ida Holm", "PER"), ("Bad Ems", "LOC")]), ("Bo stayed .", [("Bo", "PER")])]
FRAME = pandas.DataFrame({"sentence_id": SENTENCE, "words": WORDS, "labels": TAGS})


def two_sentences(*columns, separator="\t"):
    rows = lines(*columns, separator=separator).splitlines(keepends=True)
    return "".join([*rows[:6], "\n", *rows[6:]])


def in_conllu(misc, xpos=None):
    return two_sentences([*range(1, 7), 1, 2, 3], WORDS, "_" * 9, "X" * 9, xpos or "_" * 9, *["_" * 9] * 4, misc)


def names(tmp_path, source, **options):
    return [(record.text, spans(record)) for record in built(tmp_path, "ner", source, **options)]


def respelt(pattern):
    return [tag if tag == "O" else pattern.format(tag[0], tag[2:]) for tag in TAGS]


FIRST_ONLY = ["Sentence: 1", *[""] * 5, "Sentence: 2", "", ""]
READ = {
    "suffix.bio": two_sentences(WORDS, respelt("{1}-{0}")),
    "suffix.txt": two_sentences(WORDS, respelt("{1}_{0}"), separator=" "),
    "plain.tsv": two_sentences(WORDS, respelt("{1}")),
    "lower.bio": two_sentences(WORDS, [tag[0].lower() + tag[1:] for tag in TAGS]),
    "dashes.conll": two_sentences(WORDS, [tag.replace("O", "-") if tag == "O" else tag for tag in TAGS]),
    "bars.iob": two_sentences(WORDS, TAGS, separator="|"),
    "ids.tsv": two_sentences([f"doc{n}" for n in SENTENCE], [f"w{n}" for n in range(9)], WORDS, TAGS),
    "headless.csv": two_sentences(WORDS, TAGS, separator=","),
    "first-only.csv": "Sentence #,Word,POS,Tag\n" + lines(FIRST_ONLY, WORDS, ["NN"] * 9, TAGS, separator=","),
    "title.csv": "Names, second batch;;\n;;\n" + FRAME.to_csv(index=False, sep=";").replace("\n1;left", "\n;;\n1;left"),
    "indexed.csv": FRAME.to_csv(),
    "rows.jsonl": FRAME.to_json(orient="records", lines=True),
    "rows.json": FRAME.set_axis(["Sentence", "Word", "Tag"], axis=1).to_json(orient="records"),
    "rows.parquet": FRAME.to_parquet(),
    "misc.conllu": in_conllu([f"SpaceAfter=No|Mine={tag}" for tag in TAGS]),
    "sparse.conllu": in_conllu(["_" if tag == "O" else f"Entity={tag}" for tag in TAGS]),
    "suffix.conllu": in_conllu([f"NE={tag}" for tag in respelt("{1}-{0}")]),
    "xpos.conllu": in_conllu("_" * 9, xpos=TAGS),
    "types.conllu": in_conllu(["_" if tag == "O" else f"Kind={tag[2:]}" for tag in TAGS]),
    "comments.tsv": "-DOCSTART FILE a.xml\n## first\t<Ida Holm:PER> left\n" + two_sentences(WORDS, TAGS),
    "quoted.tsv": '"# text = Ida, then Bo"\t\n' + two_sentences(WORDS, TAGS),
    "documents.csv": FRAME.assign(sentence_id=1, doc_id=SENTENCE).to_csv(index=False),
    "types-apart.tsv": two_sentences(WORDS, [tag[0] for tag in TAGS], [tag[2:] or "O" for tag in TAGS]),
    "eleventh.conllu": in_conllu([f"_\t{tag}" for tag in TAGS]),
}


@pytest.mark.parametrize("name", READ)
def test_names_are_read_however_the_rows_are_laid_out(tmp_path, name):
    assert names(tmp_path, write(tmp_path / name, READ[name])) == EXPECTED


def test_a_column_of_documents_keeps_each_in_one_split(tmp_path):
    source = write(tmp_path / "a.csv", FRAME.assign(doc="letter").to_csv(index=False))
    assert [example.shares for example in examples(source)] == [("document:letter",)] * 2


@pytest.mark.parametrize("separator", ",\t")
def test_a_row_with_further_cells_loses_no_word_and_no_tag(tmp_path, separator):
    words = ["Bad", "Ems", ",", '"', "1,000", "won"]
    tags = [f"B-ORG{separator}B-LOC", f"I-ORG{separator}I-LOC", *"OOOO"]
    ((text, found),) = names(
        tmp_path, write(tmp_path / "a.bio", lines([*words, *"abc"], [*tags, *"OOO"], separator=separator))
    )
    assert text.split()[:6] == words and sorted(found) == [("Bad Ems", "LOC"), ("Bad Ems", "ORG")]


def test_rows_in_memory_go_to_the_same_reader(tmp_path):
    assert names(tmp_path, FRAME) == EXPECTED


NUMBERED = ["O", "B-PER", "I-PER", "B-LOC", "I-LOC"]


@pytest.mark.parametrize(
    ("name", "content", "advice", "options"),
    [
        ("a.tsv", lines(SENTENCE, WORDS, TAGS), "--column sentence=1", {"columns": {"sentence": 1}}),
        (
            "a.csv",
            FRAME.set_axis(["Satz", "Wort", "Marke"], axis=1).to_csv(index=False),
            "--column",
            {"columns": {"sentence": "satz", "word": "Wort", "tags": "3"}},
        ),
        (
            "a.jsonl",
            FRAME.set_axis(["s", "w", "t"], axis=1).to_json(orient="records", lines=True),
            "--column word=NAME --column tags=NAME",
            {"columns": {"sentence": "s", "word": "w", "tags": "t"}},
        ),
        ("a.bio", two_sentences(WORDS, map(NUMBERED.index, TAGS)), "--label-names", {"label_names": NUMBERED}),
        ("a.bio", two_sentences("NNVNNNNVN", WORDS, TAGS), "--column word=", {"columns": {"word": 2}}),
        (
            "a.tsv",
            "mot\tclasse\n" + two_sentences(WORDS, TAGS),
            "--column tags=classe",
            {"columns": {"tags": "classe"}},
        ),
        ("a.xml", two_sentences(WORDS, TAGS), "XML", {"format": "bio"}),
        (
            "a.conllu",
            in_conllu([f"Gold={tag}|Guess=B-X" for tag in TAGS]),
            "Gold and Guess may each hold names",
            {"columns": {"tags": "gold"}},
        ),
    ],
    ids=range(8),
)
def test_where_a_file_leaves_doubt_the_user_says_what_it_is(tmp_path, name, content, advice, options):
    source = write(tmp_path / name, content)
    with pytest.raises(recast.InputError, match=advice):
        names(tmp_path, source)
    assert names(tmp_path, source, **options) == EXPECTED


def test_the_manifest_the_card_and_a_recipe_have_the_format(tmp_path):
    source = write(tmp_path / "in/names.out", two_sentences(WORDS, TAGS))
    cli("build", "ner", source.parent, "-o", tmp_path / "out", "--format", "bio", "--column", "tags=2")
    card = (recast.export(tmp_path / "out", tmp_path / "hf", to="hf") / "README.md").read_text()
    assert "--format bio --column tags=2" in card
    with pytest.raises(recast.InputError, match="`recast import` reads"):
        names(tmp_path, source, format="brat")


@pytest.mark.parametrize("odd", ["PER-I", "I.PER", "I-PER;I-ORG", "I-PER/B-ORG", "PER", "I-", "0", "(PER*", "-"])
@pytest.mark.parametrize("name", ["a.bio", "a.csv", "a.conllu", "a.jsonl"])
def test_the_first_tag_outside_the_columns_scheme_is_quoted(tmp_path, name, odd):
    tags = [*TAGS[:7], odd, "also odd!"]
    content = {
        "a.bio": two_sentences(WORDS, tags),
        "a.csv": FRAME.assign(labels=tags).to_csv(index=False),
        "a.conllu": in_conllu([f"NER={tag}" for tag in tags]),
        "a.jsonl": json.dumps({"tokens": WORDS, "ner_tags": tags}),
    }
    quoted = "also odd!" if (name, odd) == ("a.conllu", "-") else odd  # In MISC, a word need not have a tag.
    with pytest.raises(recast.InputError) as refusal:
        names(tmp_path, write(tmp_path / name, content[name]))
    assert f"the tag {quoted!r} cannot be read" in str(refusal.value)


@pytest.mark.parametrize("sign", "|,")
def test_stacked_tags_are_several_names(tmp_path, sign):
    tags = ["B-ORG", f"I-ORG{sign}B-LOC", "I-LOC", "O"]
    source = write(tmp_path / "a.bio", lines(["Club", "Bad", "Ems", "won"], tags))
    assert names(tmp_path, source)[0][1] == [("Club Bad", "ORG"), ("Bad Ems", "LOC")]


def test_label_studios_own_conll_has_labels_with_spaces(tmp_path):
    config = '<View><Labels name="l" toName="t"><Label value="Spa town"/></Labels><Text name="t" value="$text"/></View>'
    value = {"start": 5, "end": 12, "text": "Bad Ems", "labels": ["Spa town"]}
    result = {"from_name": "l", "to_name": "t", "type": "labels", "value": value}
    tasks = [{"id": 1, "data": {"text": "Near Bad Ems"}, "annotations": [{"result": [result]}]}]
    full = write(tmp_path / "a.json", json.dumps(tasks))
    Converter(config, str(tmp_path)).convert_to_conll2003(str(full), str(tmp_path / "conll"), is_dir=False)
    assert names(tmp_path, tmp_path / "conll/result.conll") == [("Near Bad Ems", [("Bad Ems", "Spa town")])]


ENTITY = {"start": 0, "end": 3, "label": "PER"}


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.iob", "Ida|B-PER left|O .|O\nBo|B-PER stayed|O\n", "attached to the words, as in 'Ida|B-PER'"),
        ("a.txt", "Ida/B-PER left/O ./O\n", "tags attached"),
        ("a.csv", "text\nIda/B-PER left/O early/O ./O\n", "tags attached"),
        ("a.bio", two_sentences([f"de:{word}" for word in WORDS], TAGS), "every word has the prefix 'de:'"),
        ("a.bio", two_sentences(WORDS, respelt("{0}{1}")), "the tag 'IPER'"),
        ("a.bio", two_sentences(WORDS, ["NN"] * 9), "the tags mark no names"),
        ("a.jsonl", json.dumps({"tokens": WORDS, "tags": ["NN"] * 9}), "the tags mark no names"),
        ("a.conllu", in_conllu([f"NE={tag}_1" for tag in respelt("{1}")]), "the tag 'PER_1'"),
        ("a.csv", "text\nhttps://x.test/1.txt\n/data/upload/2.txt\n", "only a file's address"),
        ("a.csv", "sentence,wort\nSentence: 1,Ida\n,left\n", "only numbers a sentence"),
        ("a.csv", "sentence,marks\nIda left,B-PER O\n", "--column ner_tags=marks"),
        ("a.jsonl", json.dumps({"sentence": "Ida left", "entities": [ENTITY]}), "'entities' seems to hold names"),
        ("a.jsonl", json.dumps({"text": "Ida left", "spans": [ENTITY]}), "from prodigy, which `recast import` reads"),
        ("a.jsonl", json.dumps({"text": "Ida left", "label": [[0, 3, "PER"]]}), "from doccano"),
        ("a.jsonl", json.dumps({"text": "Ida left", "found": [ENTITY | {"label": "x"}]}), "'found' seems to hold"),
        ("a.csv", "text,start,end,label\nIda left,0,3,x\n", "'start' seems to hold names"),
        ("a.bio", two_sentences(WORDS, ["Begin-PER", "Inside-PER", *"O" * 7]), "the tag 'Inside-PER'"),
        ("a.bio", two_sentences(WORDS, respelt("{0}-{1}[1]")), "the tag 'B-PER[1]'"),
        ("a.bio", two_sentences(WORDS, [*TAGS[:2], *["B-O"] * 7]), "the tags mark no names"),
        ("a.bio", two_sentences(WORDS, [*TAGS[:8], ""]), "a.bio:10: a word has no tag"),
        ("a.txt", "Ida B-PER\nleft\nearly\nthat\nday\n", "each is one word, and some have tags"),
        ("a.bio", two_sentences(WORDS, TAGS).replace("\n", "\r\r\n"), "a blank line follows every word"),
        ("a.csv", FRAME.drop(columns="labels").to_csv(index=False), "and no column of tags"),
        ("a.bio", two_sentences(WORDS, TAGS).replace("left", "left\0"), "a.bio:3: has a NUL character"),
        ("a.jsonl", FRAME.to_json(orient="records"), "--format json"),
        ("a.tsv", "#FORMAT=WebAnno TSV 3.3\n", "from webanno"),
        ("a.csv", "Ida left early that day.,news\n", "no header"),
        ("a.bin", zlib.compress(bytes(range(256))), "holds binary data"),
        ("a.spacy", b"\x80\x04not a DocBin", "is not a DocBin that spaCy can read"),
    ],
    ids=range(29),
)
def test_a_refusal_names_this_files_cause(tmp_path, name, content, cause):
    with pytest.raises(recast.InputError) as refusal:
        names(tmp_path, write(tmp_path / name, content))
    assert (
        cause in str(refusal.value) and "premise" not in str(refusal.value) and "--encoding" not in str(refusal.value)
    )


@pytest.mark.parametrize(
    ("task", "column", "options"),
    [
        ("dep", [2, 3, 0, 5, 3, 3, 2, 0, 2], {}),
        ("morph", ["Number=Sing", *"_" * 8], {"feature": "Number"}),
        ("srl", ["B-ARG0", "I-ARG0", "B-V", *"O" * 6], {}),
    ],
)
def test_no_other_layer_in_a_column_is_replaced_by_guesses(tmp_path, task, column, options):
    source = write(tmp_path / "a.conll", two_sentences(WORDS, TAGS, column))
    with pytest.raises(recast.InputError, match="column 3 seems to hold"):
        built(tmp_path, task, source, **options)


def test_words_that_are_numbered_from_0_are_no_heads(tmp_path):
    source = write(tmp_path / "a.conll", two_sentences([*range(6), *range(3)], WORDS, TAGS))
    assert len(list(SourceReader([source], wanted="dependencies"))) == 2


def test_a_brat_folders_names_are_not_replaced_by_guesses_unless_the_user_says_so(tmp_path):
    write(tmp_path / "in/a.txt", "Ida left Paris.\n")
    write(tmp_path / "in/a.ann", "T1\tWho 0 3\tIda\n")
    with pytest.raises(recast.InputError, match=r"a\.ann: holds annotations from brat.*--format plain-text"):
        names(tmp_path, tmp_path / "in")
    assert ("Paris", "GPE") in names(tmp_path, tmp_path / "in", format="plain-text")[0][1]
    assert [example.texts for example in examples(tmp_path / "in")] == [("Ida left Paris.",)]


def test_parts_of_speech_in_a_column_are_read_or_asked_for(tmp_path):
    source = write(tmp_path / "a.bio", lines(["Ida", "left"], ["np", "vb"], ["B-PER", "O"]))
    with pytest.raises(recast.InputError, match="--column pos="):
        built(tmp_path, "pos", source)
    assert spans(*built(tmp_path, "pos", source, columns={"pos": "2"})) == [("Ida", "np"), ("left", "vb")]
    headed = write(tmp_path / "a.csv", "word,tag\nIda,np\nleft,vb\n")
    assert spans(*built(tmp_path, "pos", headed)) == [("Ida", "np"), ("left", "vb")]
    with pytest.raises(recast.InputError, match="parts of speech are numbers"):
        built(tmp_path, "pos", write_jsonl(tmp_path / "a.jsonl", [{"tokens": ["Ida"], "pos_tags": [3]}]))
