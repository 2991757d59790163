"""Tasks that are a schema and some patterns."""

import json
import shutil
from collections import Counter

import pytest
import teaching
from helpers import FIXTURES, cli, conllu, edges, files_of, records, words, write

import recast
from recast.storage.cache import cache_folder
from recast.tasks import registry
from recast.tasks.library import library_files

# The old dog , we think , never bit Al .
TREE = conllu(
    *("The DET DT 3 det", "old ADJ JJ 3 amod", "dog NOUN NN 9 nsubj", ", PUNCT , 6 punct", "we PRON PRP 6 nsubj"),
    *("think VERB VBP 9 parataxis", ", PUNCT , 6 punct", "never ADV RB 9 advmod", "bit VERB VBD 0 root"),
    *("Al PROPN NNP 9 obj", ". PUNCT . 9 punct"),
)
CLAUSE = "pattern { V -[nsubj]-> S; V -[obj]-> O; V -[advmod]-> N }"


def task_file(tmp_path, *rules, kind="vertex", more=""):
    written = "".join(f"[[rules]]\nname = '{name}'\nmatch = '{match}'\ntargets = [{t}]\n" for name, match, t in rules)
    return write(tmp_path / "task/mine.toml", f'name = "mine"\nkind = "{kind}"\n{more}\n{written}')


def build(tmp_path, task, source=None, **options):
    source = source or write(tmp_path / "a.conllu", TREE)
    return recast.build(task, source, tmp_path / "out", **{"split": "none", "force": True, **options})


def spans(result):
    return [(words(record, t.span1), t.label) for record in records(result.path) for t in record.targets]


@pytest.mark.parametrize(
    ("span", "expected"),
    [
        ('"S"', ["dog"]),
        ('{ subtree = "S" }', ["The old dog"]),
        ('{ subtree = "V" }', ["The old dog , we think , never bit Al"]),
        ('{ subtree = "V", without = ["parataxis", "N"] }', ["The old dog", "bit Al"]),
        ('{ between = ["O", "S"] }', [", we think , never bit"]),
        ('{ stretch = ["N", "O"] }', ["never bit Al"]),
    ],
)
def test_each_kind_of_span(tmp_path, span, expected):
    result = build(tmp_path, task_file(tmp_path, ("r", CLAUSE, f'{{ span1 = {span}, label = "x" }}')))
    assert spans(result) == [(text, "x") for text in expected] and result.counts["origins"] == {"rule": len(expected)}


def test_an_edge_takes_the_piece_with_the_head_or_each_token(tmp_path, caplog):
    target = '{ span1 = "N", span2 = { subtree = "V", without = ["N", "parataxis"] }, label = "in" }'
    (record,) = records(build(tmp_path, task_file(tmp_path, ("r", CLAUSE, target), kind="edge")).path)
    assert edges(record) == {("never", "in", "bit Al")} and "1 subtrees in several pieces" in caplog.text
    narrow = task_file(tmp_path, ("r", CLAUSE, target), kind="edge", more="constraints = { max_width = 1 }")
    assert {edge[2] for edge in edges(*records(build(tmp_path, narrow).path))} == {"The", "old", "dog", "bit", "Al"}


def test_a_label_may_be_a_feature_and_the_other_tokens_may_have_one(tmp_path, caplog):
    rule = ("r", "pattern { V -[nsubj|obj]-> A }", '{ span1 = "A", feature = "A.upos" }')
    result = build(tmp_path, task_file(tmp_path, rule, more='otherwise = "rest"'))
    assert result.counts["labels"] == {"rest": 8, "NOUN": 1, "PRON": 1, "PROPN": 1} and recast.validate(result.path).ok
    assert spans(build(tmp_path, task_file(tmp_path, rule, more='labels = ["NOUN"]'))) == [("dog", "NOUN")]
    assert "2 matches of the rule r give no target, for their A.upos is no label" in caplog.text


def test_the_first_rule_wins_and_each_disagreement_is_counted_and_shown(tmp_path):
    task = task_file(
        tmp_path,
        ("nouns", "pattern { W [upos=NOUN|PROPN] }", '{ span1 = "W", label = "noun" }'),
        ("subjects", "pattern { V -[nsubj]-> W }", '{ span1 = "W", label = "subject" }'),
        ("torn", "pattern { V [lemma=bit]; V -[nsubj|obj]-> W }", '{ span1 = "V", feature = "W.deprel" }'),
    )
    said = cli("build", task, write(tmp_path / "a.conllu", TREE), "-o", tmp_path / "out", "--split", "none").stderr
    (record,) = records(tmp_path / "out")
    assert [(t.label, t.info["rule"]) for t in record.targets] == [
        ("noun", "nouns"),
        ("subject", "subjects"),
        ("noun", "nouns"),
    ]
    assert "1 targets keep the label of the rule nouns, where subjects disagrees" in said
    assert "a.conllu:1: 'dog' as noun and as subject" in said and "the rule torn gives them two labels" in said
    assert sum(recast.Dataset(tmp_path / "out").about.counts.notes.values()) == 2


def test_a_word_list_is_part_of_the_task_and_the_dataset_needs_neither_file(tmp_path, empty_cache, monkeypatch):
    rule = ("r", "pattern { W [lower=@pets] }", '{ span1 = "W", label = "pet" }')
    task = task_file(tmp_path, rule, more='lists = { pets = "words/pets.txt" }\notherwise = "wild"')
    write(task.parent / "words/pets.txt", "cat\n")
    before = recast.load_task(task).identity()
    write(task.parent / "words/pets.txt", "\ufeff# Pets\r\ncat\r\n\r\n dog \r\n")
    assert recast.load_task(task).identity() != before and ("dog", "pet") in spans(build(tmp_path, task))
    shutil.rmtree(task.parent)
    monkeypatch.setattr(registry, "_BUILT_WITH", {})
    assert "wild" in registry.drawing_of(recast.Dataset(tmp_path / "out")).background


@pytest.mark.parametrize("name", ["../secret.txt", "{secret}", "link.txt", ".hidden.txt", "mine.toml"])
def test_a_task_reads_no_file_but_the_word_lists_in_its_folder(tmp_path, name):
    secret = write(tmp_path / "secret.txt", "dog")
    rule = ("r", "pattern { W [lower=@all] }", '{ span1 = "W", label = "x" }')
    task = task_file(tmp_path, rule, more=f"lists = {{ all = {json.dumps(name.format(secret=secret))} }}")
    write(task.parent / ".hidden.txt", "dog")
    (task.parent / "link.txt").symlink_to(secret)
    with pytest.raises(recast.InputError, match=r"must be a \.txt file in the task's own folder"):
        recast.load_task(task)


@pytest.mark.parametrize(
    ("match", "target", "more", "message"),
    [
        ("pattern { V -[obj> O }", '{ span1 = "V", label = "x" }', "", "mine.toml: rule r, line 1, column 18"),
        ("pattern { V [] } with { V -> O }", '{ span1 = "O", label = "x" }', "", "unknown word 'O'"),
        ("pattern { V [] }", '{ span1 = "V", label = "nuon" }', 'labels = ["noun"]', "did you mean 'noun'"),
        ("pattern { V -> O }", '{ span1 = "V", span2 = "O", label = "x" }', "", "span1 alone"),
        ("pattern { V [] }", '{ span1 = "V" }', "", "either a label, or a feature"),
        ("pattern { V [] }", '{ span1 = "V", label = "x" }', 'negatives = "no"', "negatives are for edge tasks"),
        ("pattern { V [] }", '{ span1 = "V", label = "x" }', 'balance = ["distance"]', "only an edge has"),
        ("pattern { V [] }", '{ span1 = "V", label = "x" }', "negativs = 1", "negativs"),
    ],
    ids=range(8),
)
def test_a_mistake_in_the_file_is_named(tmp_path, match, target, more, message):
    with pytest.raises(recast.InputError, match=message):
        recast.load_task(task_file(tmp_path, ("r", match, target), more=more))


def test_a_rule_that_never_matches_gets_a_suggestion(tmp_path, caplog):
    with pytest.raises(recast.DataError):
        build(tmp_path, task_file(tmp_path, ("r", "pattern { V -[dobj]-> O }", '{ span1 = "O", label = "x" }')))
    assert "did you mean 'obj'?" in caplog.text and "the rule r matches nothing" in caplog.text


def test_negatives_match_the_positives_in_distance_and_part_of_speech(tmp_path):
    def sentence(noun, subject):
        relations = ("nsubj", "obl") if subject == "first" else ("obl", "nsubj")
        return conllu(
            f"{noun} NOUN NN 3 {relations[0]}",
            f"{noun}s NOUN NN 3 {relations[1]}",
            "go VERB VB 0 root",
            "on ADV RB 3 advmod",
        )

    trees = [sentence(f"w{n}", "first" if n % 4 else "second") for n in range(40)]
    rule = ("r", "pattern { V -[nsubj]-> S }", '{ span1 = "V", span2 = "S", label = "subject" }')
    task = task_file(tmp_path, rule, kind="edge", more='negatives = "none"')

    def targets(name, order, **options):
        built = build(tmp_path, task, write(tmp_path / name, "\n".join(order)), **options)
        return {(record.text, t.span2[0], t.label) for record in records(built.path) for t in record.targets}

    found = targets("a.conllu", trees)
    assert Counter(target[1:] for target in found) == {(n, label): 10 for n in (0, 1) for label in ("subject", "none")}
    assert targets("b.conllu", trees[::-1]) == found != targets("a.conllu", trees, seed=1)
    assert len(targets("a.conllu", trees, balance="none")) == 120


def test_check_names_the_setting_that_removes_a_shortcut(tmp_path):
    def sentence(n):
        noun = f"noun{n % 6}"
        relation = "nsubj" if (n % 6 < 3) != (n // 6 % 10 == 0) else "obj"
        return conllu(f"{noun} NOUN NN 2 {relation}", f"verb{n} VERB VB 0 root")

    source = write(tmp_path / "a.conllu", "\n".join(map(sentence, range(360))))
    rule = ("r", "pattern { e: V -[nsubj|obj]-> N }", '{ span1 = "N", feature = "e.label" }')
    checked = recast.check(build(tmp_path, task_file(tmp_path, rule), source).path, encoder="random")
    assert checked.verdict == "shortcut" and '--balance word, or put balance = ["word"]' in checked.reason
    counts = Counter(spans(build(tmp_path, task_file(tmp_path, rule, more='balance = ["word"]'), source)))
    assert set(counts.values()) == {6} and len(counts) == 12
    assert recast.check(tmp_path / "out", encoder="random").verdict != "shortcut"


def test_any_task_can_be_balanced_and_stays_valid(tmp_path):
    result = build(tmp_path, "monotonicity", [{"text": "No dogs bark."}, {"text": "Some dogs bite."}], balance="word")
    assert spans(result) == [("dogs", "antitone"), ("dogs", "monotone")] and recast.validate(result.path).ok
    with pytest.raises(recast.InputError, match="cannot be balanced"):
        build(tmp_path, "whgap", FIXTURES / "trees", balance="word")


def test_workers_give_the_same_bytes(tmp_path):
    rule = ("r", "pattern { V -[nsubj]-> S; S [form=/[a-m].*/] }", '{ span1 = "V", span2 = "S", label = "subject" }')
    task = task_file(tmp_path, rule, kind="edge", more='negatives = "none"\nbalance = []')
    source = write(tmp_path / "a.conllu", TREE)
    assert files_of(build(tmp_path, task, source, jobs=1).path) == files_of(build(tmp_path, task, source, jobs=2).path)


def test_score_reports_each_rule_and_a_learned_annotator_outlives_the_file(tmp_path, monkeypatch, empty_cache):
    targets = '{ span1 = { subtree = "N" }, label = "place" }'
    rules = [(name, f"pattern {{ V -[{name}]-> N; N [lower<>@never] }}", targets) for name in ("obl", "obj")]
    task = task_file(tmp_path, *rules, more='lists = { never = "never.txt" }')
    write(task.parent / "never.txt", "it\n")
    data = build(tmp_path, task, teaching.rows(teaching.SENTENCES[:40])).path
    teaching.teach(data, teaching.spans, 14)
    assert {"obl", "obj"} <= recast.score(data).rules.keys()
    model = recast.learn(data, tmp_path / "m.safetensors", encoder=teaching.ENCODER).path
    shutil.rmtree(task.parent)
    shutil.rmtree(cache_folder("tasks"))
    monkeypatch.setattr(registry, "_BUILT_WITH", {})
    assert recast.build(model, teaching.rows(teaching.SENTENCES[40:50]), tmp_path / "again").counts["records"]


LIBRARY = {
    "subject-verb": ("The keys to the cabinet are on the table.", ("are", "keys", "subject")),
    "reflexive-antecedent": ("The judge who saw the boys blamed herself.", ("herself", "judge", "antecedent")),
    "negation-scope": ("She did not leave, but he stayed.", ("not", "leave", "inside")),
    "npi-licensor": ("She never saw anything there.", ("anything", "negation")),
    "control-subject": ("She asked the boy to leave.", ("leave", "boy", "controller")),
    "passive-agent": ("The letter was written by a clerk.", ("written", "clerk", "agent")),
    "first-conjunct": ("They sell old books and maps.", ("maps", "books", "conjunct")),
    "pp-attachment": ("She bought a box of pencils.", ("of", "noun")),
    "subject-or-object": ("Dogs chase cats.", ("cats", "obj")),
    "clause-type": ("She left because it rained.", ("rained", "advcl")),
    "veridicality": ("She did not manage to leave.", ("leave", "false")),
}


@pytest.mark.parametrize("name", library_files())
def test_each_task_of_the_library(name):
    text, expected = LIBRARY[name]
    record = recast.annotate(name, text)
    assert expected in [(*(words(record, span) for span in t.spans), t.label) for t in record.targets]
    assert recast.load_task(name).schema.name == name and name in cli("tasks").stdout


def test_a_task_of_the_library_is_copied_for_editing(tmp_path):
    cli("tasks", "--copy", "passive-agent", "-o", tmp_path / "mine.toml")
    assert recast.load_task(tmp_path / "mine.toml").identity() == recast.load_task("passive-agent").identity()
    assert "already exists" in cli("tasks", "--copy", "passive-agent", "-o", tmp_path / "mine.toml", exit_code=2).stderr
