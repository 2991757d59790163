"""A source's own annotation comes through whole, in each form in which it is distributed."""

import datasets
import pandas
import pytest
from helpers import cli, codes, conllu, edges, examples, records, splits_of, words, write, write_jsonl

import recast

NAMES = [("Ada Reed", "PER"), ("Bo", "PER"), ("Oslo", "LOC")]
TOKENS = ["Ada", "Reed", "Bo", "#1", "in", "Oslo"]
IOB2 = ["B-PER", "I-PER", "B-PER", "O", "O", "B-LOC"]
GERMAN = """# sent_id = de-1
1	Wir	wir	PRON	PPER	Case=Nom|Number=Plur	2	nsubj	2:nsubj	_
2	zahlen	zahlen	VERB	VVFIN	Number=Plur	0	root	0:root	_
3	3 500	3 500	NUM	CARD	_	4	nummod	4:nummod	_
4	Euro	Euro	NOUN	NN	Case=Acc	2	obj	2:obj	Gloss=euros
5-6	im	_	_	_	_	_	_	_	_
5	in	in	ADP	APPR	_	7	case	7:case	_
6	dem	der	DET	ART	Case=Dat	7	det	7:det	_
7	Jahr	Jahr	NOUN	NN	Case=Dat	2	obl	2:obl:in|7.1:obl	_

"""
ONTONOTES = """#begin document (news/a); part 000
news/a 0 0 Ada   NNP (TOP(S(NP* - - - - (PERSON* (ARG0* (1
news/a 0 1 Reed  NNP *)         - - - - *)       *)     1)
news/a 0 2 left  VBD (VP*)      leave 01 - - *   (V*)   -
news/a 0 3 /.    .   *))        - - - - *        *      -

news/a 0 0 She   PRP  (TOP(S(NP*) - - - - *      (1)
news/a 0 1 saw   VBD  (VP*        - - - - *      -
news/a 0 2 her   PRP$ (NP*        - - - - *      (2|(1)
news/a 0 3 dog   NN   *))))       - - - - *      2)

#end document
"""


def built(tmp_path, task, source, **options):
    return records(recast.build(task, source, tmp_path / "out", **{"split": "none", "force": True, **options}).path)


def spans(record):
    return [(words(record, target.span1), target.label) for target in record.targets]


def lines(*columns, separator="\t"):
    return "".join(separator.join(map(str, row)) + "\n" for row in zip(*columns))


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.bio", lines(TOKENS, IOB2)),
        ("a.txt", lines(TOKENS, IOB2, separator=" ").replace("\n", "\r\n")),
        ("a.tsv", "Token\tTag\n" + lines(TOKENS, IOB2)),
        ("quoted.tsv", lines([f'"{token}"' for token in TOKENS], [f'"{tag}"' for tag in IOB2])),
        ("iob1.conll", lines(TOKENS, ["I-PER", "I-PER", "B-PER", "O", "O", "I-LOC"])),
        ("bioes.txt", lines(TOKENS, ["B-PER", "E-PER", "S-PER", "O", "O", "S-LOC"])),
        ("bilou.txt", lines(TOKENS, ["B-PER", "L-PER", "U-PER", "O", "O", "U-LOC"])),
        ("tag-first.bio", lines(IOB2, TOKENS)),
        ("a.iob2", "# sent_id = 1\n# text = x\n" + lines(range(1, 7), TOKENS, IOB2, "-" * 6, "-" * 6)),
        ("eng.train", "-DOCSTART- -X- -X- O\n\n" + lines(TOKENS, ["NNP"] * 6, ["B-NP"] * 6, IOB2, separator=" ")),
        ("a.conllu", lines(range(1, 7), TOKENS, *["_" * 6] * 7, [f"SpaceAfter=No|NER={tag}" for tag in IOB2])),
        ("a.conllup", "# global.columns = ID FORM MY:ENT\n" + lines(range(1, 7), TOKENS, IOB2)),
        ("a.jsonl", pandas.DataFrame([{"tokens": TOKENS, "ner_tags": IOB2}]).to_json(orient="records", lines=True)),
        ("a.csv", pandas.DataFrame([{"tokens": TOKENS, "ner_tags": IOB2}]).to_csv()),
    ],
    ids=lambda value: value if len(value) < 16 else "",
)
def test_names_in_every_layout(tmp_path, name, content):
    (record,) = built(tmp_path, "ner", write(tmp_path / name, content))
    assert record.tokens == TOKENS and spans(record) == NAMES
    assert {target.info["origin"] for target in record.targets} == {"source"}
    assert list(recast.Dataset(tmp_path / "out").schema.labels) == ["LOC", "PER"]


@pytest.mark.parametrize("spelling", ['"', '""""'])
def test_a_quotation_mark_is_a_word_as_it_is_typed_or_as_a_spreadsheet_saves_it(tmp_path, spelling):
    content = lines([spelling, "Oslo", spelling], ["O", "B-LOC", "O"])
    assert built(tmp_path, "ner", write(tmp_path / "a.tsv", content))[0].text == '" Oslo "'


@pytest.mark.parametrize(
    "prose",
    [
        ["I read the letter she wrote."],
        ["I like cats.", "I saw dogs.", "I feed birds."],
        ["What I saw", "What I did"],
        ["Send an E-mail today.", "Read the E-mail later."],
        ["Her blood is type O"],
        ["May 12 2004 was the day on which we all went to the zoo."],
    ],
)
def test_prose_that_looks_like_columns_stays_prose(tmp_path, prose):
    source = write(tmp_path / "a.txt", "".join(f"{line}\n" for line in prose))
    assert [example.texts[0].strip() for example in examples(source)] == prose


def test_numbered_tags_are_named_by_their_dataset_or_by_the_user(tmp_path):
    names = ["O", "B-PER", "I-PER", "B-LOC"]
    rows = [{"tokens": TOKENS, "ner_tags": list(map(names.index, IOB2))}]
    table = datasets.Dataset.from_list(rows).cast_column(
        "ner_tags", datasets.Sequence(datasets.ClassLabel(names=names))
    )
    table.to_parquet(tmp_path / "a.parquet")
    for source in (table, tmp_path / "a.parquet"):
        assert spans(*built(tmp_path, "ner", source)) == NAMES
    assert spans(*built(tmp_path, "ner", write_jsonl(tmp_path / "a.jsonl", rows), label_names=names)) == NAMES
    with pytest.raises(recast.InputError, match="--label-names"):
        built(tmp_path, "ner", rows)


def test_a_second_column_holds_nested_names_unless_it_repeats_the_first(tmp_path, caplog):
    tokens, outer = ["Bank", "of", "Oslo"], ["B-ORG", "I-ORG", "I-ORG"]
    nested = write(tmp_path / "a.tsv", lines([1, 2, 3], tokens, outer, ["O", "O", "B-LOC"]))
    assert spans(*built(tmp_path, "ner", nested)) == [("Bank of Oslo", "ORG"), ("Oslo", "LOC")]
    repeated = write(tmp_path / "b.iob2", lines([1, 2, 3], tokens, outer, ["B-FIRM", "I-FIRM", "I-FIRM"]))
    assert spans(*built(tmp_path, "ner", repeated)) == [("Bank of Oslo", "ORG")] and "column 4" in caplog.text


def test_a_sentence_without_names_in_a_tagged_treebank_does_not_go_to_the_parser(tmp_path):
    tagged = conllu("Ada PROPN NNP 0 root").replace("_\n", "NE=B-PER\n") + "\n" + conllu("Paris PROPN NNP 0 root")
    assert [spans(r) for r in built(tmp_path, "ner", write(tmp_path / "a.conllu", tagged))] == [[("Ada", "PER")]]


def test_a_contraction_stays_whole_and_a_word_with_a_space_is_one_target(tmp_path, caplog):
    source = write(tmp_path / "de_x-ud-test.conllu", GERMAN)
    (tags,) = built(tmp_path, "pos", source)
    assert tags.text == "Wir zahlen 3 500 Euro im Jahr" and "flags" not in tags.info
    assert spans(tags) == [("Wir", "PRON"), ("zahlen", "VERB"), ("3 500", "NUM"), ("Euro", "NOUN"), ("Jahr", "NOUN")]
    assert "2 targets were left out" in caplog.text and recast.Dataset(tmp_path / "out").about.languages == ["de"]
    assert spans(*built(tmp_path, "pos", source, tags="xpos"))[0] == ("Wir", "PPER")
    cases = [("Wir", "Nom"), ("Euro", "Acc"), ("im", "Dat"), ("Jahr", "Dat")]
    assert spans(*built(tmp_path, "morph", source, feature="case")) == cases
    assert edges(*built(tmp_path, "dep", source)) == {
        ("Wir", "nsubj", "zahlen"),
        ("3 500", "nummod", "Euro"),
        ("Euro", "obj", "zahlen"),
        ("Jahr", "obl", "zahlen"),
    }


def test_a_users_task_sees_all_of_it_and_the_document(tmp_path):
    seen = []

    def annotate(item):
        seen.append(item)
        return item.record([recast.Target((0, 1), "x")])

    task = recast.Task.of(
        recast.TaskSchema(name="mine", kind="vertex", labels=["x"]), recast.Annotator(annotate=annotate)
    )
    built(tmp_path, task, write(tmp_path / "a.conllu", GERMAN), language="German")
    (sentence,) = seen.pop().sentences
    assert [(w.form, w.span) for w in sentence.syntactic][2:6] == [
        ("3 500", (2, 4)),
        ("Euro", (4, 5)),
        ("in", (5, 6)),
        ("dem", (5, 6)),
    ]
    assert (sentence[4].feats, sentence[4].misc) == ({"Case": "Acc"}, {"Gloss": "euros"})
    assert sentence[6].enhanced == ((1, "obl:in"),)
    assert recast.Sentence.loads(sentence.dumps()).syntactic[2].span == (2, 4)

    built(tmp_path, task, write(tmp_path / "a.gold_conll", ONTONOTES))
    first, second = seen
    assert first.parsed and first.sentences[0].names == [(0, 2, "PERSON")] and first.sentences[0][2].feats["Tense"]
    assert (2, 4, "NP") in second.sentences[0].constituents and (2, 3, "1") in second.sentences[0].mentions
    assert (second.document.name, second.document.index) == ("news/a", 1)
    assert [before.tokens for before in second.document.before(5)] == [["Ada", "Reed", "left", "."]]


@pytest.mark.parametrize(
    ("language", "forms"),
    [("zh", ["我们", "喜欢", "猫"]), ("ar", ["نحن", "نحب", "القطط"]), ("vi", ["chúng tôi", "thích", "mèo"])],
)
def test_other_scripts(tmp_path, language, forms):
    tree = conllu("A PRON _ 2 nsubj", "B VERB _ 0 root", "C NOUN _ 2 obj")
    for name, form in zip("ABC", forms):
        tree = tree.replace(f"\t{name}\t{name}\t", f"\t{form}\t{form}\t")
    (record,) = built(tmp_path, "dep", write(tmp_path / "a.conllu", tree), language=language)
    assert edges(record) == {(forms[0], "nsubj", forms[1]), (forms[2], "obj", forms[1])}
    assert record.info["language"] == language and "flags" not in record.info


@pytest.mark.parametrize(
    ("task", "name", "content", "message"),
    [
        ("sa-ap", "de_x-ud-dev.conllu", GERMAN, r"German \(de\), and sa-ap rests on rules for English"),
        ("ner", "de_x-ud-dev.conllu", GERMAN, "must be parsed for ner, .* pass --language de"),
        ("morph", "a.conllu", GERMAN, "--feature Case"),
        ("srl", "de_x-ud-dev.conllu", GERMAN, r"German \(de\), and srl rests on rules for English"),
        ("ner", "a.gold_conll", ONTONOTES.replace("(V*)   -", "(V*)   - note"), "13 cells and another 14"),
    ],
    ids=range(5),
)
def test_refusals(tmp_path, task, name, content, message):
    with pytest.raises(recast.InputError, match=message):
        built(tmp_path, task, write(tmp_path / name, content))


def test_plain_text_gets_the_parsers_labels_and_says_so(tmp_path, caplog):
    source = write(tmp_path / "a.txt", "Barack Obama visited Paris with them.\n")
    assert spans(*built(tmp_path, "ner", source)) == [("Barack Obama", "PERSON"), ("Paris", "GPE")]
    assert spans(*built(tmp_path, "morph", source, feature="Case")) == [("them", "Acc")]
    assert ("visited", "VERB") in spans(*built(tmp_path, "pos", source))
    (record,) = built(tmp_path, "dep", source)
    assert ("Paris", "obj", "visited") in edges(record) and record.targets[0].info == {"origin": "model"}
    assert "labels are automatic" in caplog.text
    with pytest.raises(recast.DataError, match="needs a source that gives mentions"):
        built(tmp_path, "coref", source)


def test_two_kinds_of_tag_are_never_mixed(tmp_path):
    sources = [write(tmp_path / "a.gold_conll", ONTONOTES), write(tmp_path / "b.conllu", conllu("Go VERB VB 0 root"))]
    with pytest.raises(recast.InputError, match="--tags xpos"):
        recast.build("pos", sources, tmp_path / "out")
    assert "VB" in recast.build("pos", sources, tmp_path / "out", tags="xpos").counts["labels"]


def test_ontonotes_gives_every_layer(tmp_path):
    source = write(tmp_path / "a.gold_conll", ONTONOTES)
    assert spans(built(tmp_path, "pos", source)[0]) == [("Ada", "NNP"), ("Reed", "NNP"), ("left", "VBD"), (".", ".")]
    assert spans(*built(tmp_path, "ner", source)) == [("Ada Reed", "PERSON")]
    phrases = {("Ada Reed", "NP"), ("left", "VP"), ("Ada Reed left .", "S")}
    assert set(spans(built(tmp_path, "constituent", source)[0])) == phrases


COREFUD = "# newdoc id = a\n# global.Entity = eid-etype-head\n" + "\n".join(
    lines(range(1, len(forms) + 1), forms, *["_" * 4] * 7, marks)
    for forms, marks in [
        (["Ada", "Reed", "left", "."], ["Entity=(e1-person-1", "Entity=e1)", "_", "Entity=(e3[1/2]-thing-1)"]),
        (["She", "saw", "her", "dog"], ["Entity=(e1-person-1)", "_", "Entity=(e2-animal-2(e1-person-1)", "Entity=e2)"]),
    ]
)
TABBED = "".join(
    "\t".join([*row[:4], *[""] * 8, row[-1].strip("-")]).rstrip("\t") + "\n"
    if row[2:3] and row[2].isdigit()
    else line + "\n"
    for line in ONTONOTES.splitlines()
    for row in [line.split()]
)


@pytest.mark.parametrize(
    ("name", "content"), [("a.conll", ONTONOTES), ("a.conllu", COREFUD), ("empty.conll", TABBED)], ids=range(3)
)
def test_coreference_crosses_sentences_within_its_window(tmp_path, name, content):
    source = write(tmp_path / name, content)
    (record,) = built(tmp_path, "coref", source, balance="none")
    assert record.text == "Ada Reed left . She saw her dog"
    assert edges(record) == {
        ("She", "coreferent", "Ada Reed"),
        ("her", "coreferent", "Ada Reed"),
        ("her", "coreferent", "She"),
        ("her dog", "not-coreferent", "Ada Reed"),
        ("her dog", "not-coreferent", "She"),
    }
    assert len(built(tmp_path, "coref", source, balance="none", window=1)[0].targets) == 2
    (balanced,) = built(tmp_path, "coref", source)
    distances = {label: [t.span1[0] - t.span2[0] for t in balanced.targets if t.label == label] for label in LINKS}
    assert distances == {"coreferent": [6, 2], "not-coreferent": [6, 2]}


LINKS = ("coreferent", "not-coreferent")


def test_typed_mentions_are_names_and_a_broken_one_is_counted(tmp_path, caplog):
    assert ("her dog", "animal") in spans(built(tmp_path, "ner", write(tmp_path / "a.conllu", COREFUD))[1])
    assert "1 names that no span of tokens can hold" in caplog.text


TREES = r"""(TOP (CODE <TURN>))
( (S (CODE <x>) (EDITED (RM (-DFL- \[)) (NP (PRP I)) (IP (-DFL- \+))) (NP-SBJ-1 (PRP I)) (RS (-DFL- \]))
  (VP (VBD said) (`` ``) (S (NP (-NONE- *-1)) (VP (CD 1\/2) (-LRB- -LRB-) (SYM \*) (-RRB- -RRB-))) ('' ''))
  (. /.) (SU /) (. /) (. /-) (-DFL- E_S)))
"""


@pytest.mark.parametrize("task", ["pos", "constituent", "monotonicity"])
def test_a_treebanks_escapes_and_non_words_never_reach_the_text(tmp_path, task):
    (record,) = built(tmp_path, task, write(tmp_path / "a.parse", TREES))
    assert record.text == 'I I said " 1/2 ( * ) " .'
    if task == "constituent":
        assert [label for text, label in spans(record) if text == "1/2 ( * )"] == ["S", "VP"]
        assert {"RM", "RS", "IP"}.isdisjoint(target.label for target in record.targets)


def test_trees_without_traces_name_the_two_ways_on(tmp_path):
    source = write(tmp_path / "a.ptb", "(ROOT (SBAR (WHNP (WP what)) (S (NP (PRP she)) (VP (VBD made)))))")
    message = cli("build", "whgap", source, "-o", tmp_path / "out", exit_code=1).stderr
    assert all(part in message for part in ("no traces", "whgap restore", "plain text"))


@pytest.mark.parametrize("mark", ["# newdoc id = d{n}\n", "# newdoc\n", "#newdoc_id=d{n}\n", "-DOCSTART-\tO\n\n"])
def test_each_document_lands_in_one_split(tmp_path, mark):
    def sentence(word):
        return f"{word}\tB-PER\n\n" if "DOCSTART" in mark else conllu(f"{word} PROPN NNP 0 root") + "\n"

    content = "".join(mark.format(n=n) + "".join(sentence(f"W{n}x{m}") for m in range(5)) for n in range(20))
    task, source = "ner" if "DOCSTART" in mark else "pos", write(tmp_path / "a.conll", content)

    def places(**options):
        found = splits_of(recast.build(task, source, tmp_path / "out", force=True, **options).path)
        return {(text.partition("x")[0], split) for text, split in found.items()}

    assert len(places(documents=False)) > 20
    assert len(places()) == 20 and "split-leak" not in codes(tmp_path / "out")


def test_a_treebanks_folder_keeps_its_splits_and_passes_over_its_other_files(tmp_path):
    for split in ("train", "dev", "test"):
        write(tmp_path / f"UD/fr_x-ud-{split}.conllu", conllu(f"{split} NOUN _ 0 root"))
        write(tmp_path / f"UD/fr_x-ud-{split}.txt", split)
    write(tmp_path / "UD/stats.xml", "<treebank/>")
    result = recast.build("pos", tmp_path / "UD", tmp_path / "out")
    assert splits_of(result.path) == {"train": "train", "dev": "val", "test": "test"}
    assert (result.manifest["options"]["split"], result.manifest["languages"]) == ("source", ["fr"])
    assert recast.build("pos", tmp_path / "UD", tmp_path / "all", split="none").counts["splits"] == {"all": 3}


def test_dep_takes_any_relations_and_a_tagged_file_needs_no_tree(tmp_path):
    older = write(tmp_path / "a.conllu", conllu("Wash VERB VB 0 root", "cups NOUN NNS 1 dobj"))
    assert edges(*built(tmp_path, "dep", older)) == {("cups", "dobj", "Wash")}
    tagged = write(tmp_path / "b.conllu", "1\tDogs\t\tNOUN\t\t\t\t\t\t\n2\tbark\t_\tVERB\t_\t_\t_\t_\t_\t_\n")
    assert spans(*built(tmp_path, "pos", tagged)) == [("Dogs", "NOUN"), ("bark", "VERB")]
    assert edges(*built(tmp_path, "dep", tagged)) == {("Dogs", "nsubj", "bark")}


ROLES = [(1, "ARG0", "bake.01"), (1, "ARG1", "bake.01")]
PLUS = lines([1, 2, 3], ["We", "bake", "pies"], ["PRON", "VERB", "NOUN"], [2, 0, 2], ["nsubj", "root", "obj"])


def with_columns(names, *cells):
    rows = (f"{line}\t{more}\n" for line, more in zip(PLUS.splitlines(), cells))
    return f"# global.columns = ID FORM UPOS HEAD DEPREL {names}\n" + "".join(rows)


@pytest.mark.parametrize(
    "content",
    [
        with_columns("PB:SENSE PB:ARGS", "_\t_", "bake.01\tA0:1|A1:3", "_\t_"),
        with_columns("UP:PREDS UP:DEPARGS UP:SPANARGS", "_\t_\t_", "bake.01\tA0:1|A1:3\tA0:1-1|A1:3-3", "_\t_\t_"),
        with_columns("FRAME SRL:SPANS", "_\t_", "bake.01\tARG0:1|ARG1:3-3", "_\t_"),
        with_columns("PRED SEM:ROLES", "_\t2:ARG0", "bake.01\t_", "_\t2:ARG1"),
        with_columns("PRED APRED", "_\tA0", "bake.01\tV", "_\tA1"),
        "d 0 0 We PRP (TOP(S(NP*) - - (ARG0*)\n"
        "d 0 1 bake VBP (VP* bake bake.01 (V*)\nd 0 2 pies NNS *))) - - (ARG1*)\n",
        "d\t0\t0\tWe\t\t\t\t\t\t\t\t(ARG0*)\t\nd\t0\t1\tbake\t\t\tbake\t01\t\t\t\t(V*)\t\nd\t0\t2\tpies"
        + "\t" * 8
        + "(ARG1*)\n",
    ],
    ids=range(7),
)
def test_roles_under_any_names_and_in_propbanks_own_layout(tmp_path, content):
    source = write(tmp_path / "a.conll", content)
    assert [(role.predicate, role.label, role.roleset) for role in examples(source)[0].roles] == ROLES
    assert edges(*built(tmp_path, "srl", source)) == {("bake", "ARG0", "We"), ("bake", "ARG1", "pies")}


def test_roles_that_cannot_be_read_are_not_passed_over(tmp_path, caplog):
    examples(write(tmp_path / "a.conllup", with_columns("VN:ROLES", "Agent", "_", "Theme")))
    assert "VN:ROLES seems to hold roles" in caplog.text


@pytest.mark.parametrize(
    ("task", "lemmas", "warns"), [("srl", "_ _", True), ("srl", "price fall", False), ("pos", "_ _", False)]
)
def test_english_rules_warn_of_a_tree_without_lemmas(tmp_path, caplog, task, lemmas, warns):
    subject, verb = lemmas.split()
    tree = f"1\tPrices\t{subject}\tNOUN\tNNS\t_\t2\tnsubj\t_\t_\n2\tfell\t{verb}\tVERB\tVBD\t_\t0\troot\t_\t_\n"
    recast.build(task, write(tmp_path / "tree.conllu", tree), tmp_path / "out", split="none")
    assert ("1 tree(s) have no lemmas" in caplog.text) == warns
