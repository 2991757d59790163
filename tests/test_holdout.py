"""Rows and named words that `--holdout` sets apart, and balancing by such words."""

from collections import Counter

import pytest
from helpers import conllu, examples, read_jsonl, records, splits_of, write, write_jsonl

import recast
from recast.core.split_names import SPLITS
from recast.sources.options import BuildReadOptions
from recast.sources.placing import placed

ROWS = [
    {"text": "One.", "genre": "news", "topic": "sport"},
    {"text": "Two.", "genre": "letters", "topic": "fiction"},
]


def splits(*holdout):
    return [example.split for example in placed(examples(ROWS), BuildReadOptions(holdout=holdout), own_splits=False)]


def test_the_first_holdout_that_a_row_matches_names_its_split():
    assert splits("genre=letters", "topic=fiction", "topic=sport") == ["sport", "letters"]


def test_a_value_that_only_another_held_out_column_has_is_refused():
    with pytest.raises(recast.InputError, match="value of genre"):
        splits("genre=fiction", "topic=fiction")


TRIGGERS = {"done": ["manage", "start", "begin", "train"], "wished": ["want", "hope", "plan", "try"]}
VERBS = ["sing", "swim", "leave", "cook", "read", "run"]


def clause(trigger, verb, subject, at=0, head=0):
    """The rows of "SUBJECT TRIGGER to VERB", which starts after `at` other words."""
    return [
        f"{subject} NOUN NN {at + 2} nsubj",
        f"{trigger} VERB VBP {head} {'conj' if head else 'root'}",
        f"to PART TO {at + 4} mark",
        f"{verb} VERB VB {at + 2} xcomp",
    ]


@pytest.fixture
def treebank(tmp_path):
    triggers = [*TRIGGERS["done"], *TRIGGERS["wished"]]
    trees = [clause(trigger, verb, f"n{n}") for trigger in triggers for verb in VERBS for n in range(5)]
    trees.append(clause("want", "sing", "dogs") + clause("manage", "swim", "cats", at=4, head=2))
    return write(tmp_path / "trees.conllu", "\n".join(conllu(*rows) for rows in trees))


@pytest.fixture
def task(tmp_path):
    lines = ['name = "complements"', 'kind = "vertex"']
    for label, triggers in TRIGGERS.items():
        lines += ["[[rules]]", f'match = "pattern {{ V [lemma={"|".join(triggers)}]; V -[xcomp]-> E }}"']
        lines.append(f'targets = [{{ span1 = "E", label = "{label}" }}]')
    return write(tmp_path / "task.toml", "\n".join(lines))


def triggers_by_split(path):
    dataset = recast.Dataset(path)
    return {
        split: {target.named["V"].lemma for record in dataset.records(split) for target in record.targets}
        for split in dataset.files
    }


@pytest.mark.parametrize(
    ("holdout", "expected"),
    [
        ("V.lemma=Want", {"want": {"want"}}),
        ("V.form=want, start", {"unseen-V": {"want", "start"}}),
        ({"V.lemma": ["hope", "train"]}, {"hope": {"hope"}, "unseen-train": {"train"}}),
    ],
)
def test_a_held_out_word_stands_only_in_its_split_and_alone_there(task, treebank, tmp_path, holdout, expected):
    whole = recast.build(task, treebank, tmp_path / "whole").path
    held = recast.build(task, treebank, tmp_path / "held", holdout=holdout).path
    found = triggers_by_split(held)
    assert {split: found[split] for split in found.keys() - SPLITS} == expected and recast.validate(held).ok
    assert all(found[split].isdisjoint(values) for split in SPLITS for values in expected.values())
    before = splits_of(whole)
    assert all(split == before[text] for text, split in splits_of(held).items() if split in SPLITS)
    annotations = [{one.automatic.id: one.automatic for one in recast.Dataset(path).stored()} for path in (whole, held)]
    assert annotations[0] == annotations[1]


def test_a_share_takes_values_of_every_label_and_no_table_then_helps(task, treebank, tmp_path):
    built = recast.build(task, treebank, tmp_path / "out", holdout="V.lemma=50%")
    unseen = triggers_by_split(built.path)["unseen-V"]
    assert [len(unseen.intersection(triggers)) for triggers in TRIGGERS.values()] == [2, 2]
    assert built.manifest["held_out"] == {"unseen-V": {"V.lemma": sorted(unseen)}}
    study = recast.probe(built.path, "random", heads="linear", baselines="none", control="none", seeds=1)
    accuracy = study.splits().set_index(["split", "encoder"]).accuracy
    assert accuracy["test", "named"] == accuracy["test", "context"] == 100
    assert accuracy["unseen-V", "named"] == pytest.approx(50, abs=1)
    assert "in the split unseen-V" in recast.check(built.path, encoder="random").reason


def test_a_trigger_is_a_shortcut_that_only_holding_out_can_test(task, treebank, tmp_path):
    checked = recast.check(recast.build(task, treebank, tmp_path / "out").path, encoder="random")
    assert checked.verdict == "shortcut" and "--holdout V.lemma=25%" in checked.reason
    assert checked.result.lookup_tables == {"context": ["word-2"], "named": ["V.lemma"]}


@pytest.mark.parametrize("key", ["V.lemma", "word-2"])
def test_labels_are_balanced_within_each_value_of_a_named_or_nearby_word(treebank, tmp_path, key):
    rules = [
        f'[[rules]]\nmatch = "pattern {{ V -[xcomp]-> E; E [lemma{sign}sing] }}"\n'
        f'targets = [{{ span1 = "E", label = "{label}" }}]'
        for sign, label in (("=", "song"), ("<>", "other"))
    ]
    file = write(tmp_path / "songs.toml", "\n".join(['name = "songs"\nkind = "vertex"', *rules]))
    built = recast.build(file, treebank, tmp_path / "out", balance=key)
    counts = Counter((t.named["V"].lemma, t.label) for record in records(built.path) for t in record.targets)
    assert len(counts) == 16 and counts["want", "other"] == 6
    assert all(count == counts[trigger, "song"] for (trigger, _), count in counts.items())


def test_negatives_are_held_out_with_their_positives(treebank, tmp_path):
    rule = '[[rules]]\nmatch = "pattern { V -[xcomp]-> E; V -[nsubj]-> S }"\n'
    rule += 'targets = [{ span1 = "E", span2 = "S", label = "doer" }]'
    file = write(tmp_path / "doers.toml", f'name = "doers"\nkind = "edge"\nnegatives = "none"\n{rule}')
    path = recast.build(file, treebank, tmp_path / "out", balance="none", holdout="V.lemma=want").path
    held = [target for record in recast.Dataset(path).records("want") for target in record.targets]
    assert {(target.label, target.named["V"].lemma) for target in held} == {("doer", "want"), ("none", "want")}


def test_a_relabelled_target_stays_held_out(task, treebank, tmp_path):
    path = recast.build(task, treebank, tmp_path / "out", holdout="V.lemma=hope").path
    file = recast.sample(path, tmp_path / "sample.jsonl", size=3, split="hope").path
    rows = [row | {"targets": [{"span1": [3, 4], "label": "done"}]} for row in read_jsonl(file)]
    recast.merge_corrections(path, write_jsonl(file, rows))
    recast.build(task, treebank, path, holdout="V.lemma=hope", force=True)
    held = [target for record in recast.Dataset(path).records("hope") for target in record.targets]
    assert Counter((target.label, target.named["V"].lemma) for target in held) == {
        ("done", "hope"): 3,
        ("wished", "hope"): 27,
    }


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"holdout": "V.lemma=wnat"}, "did you mean 'want'"),
        ({"holdout": "V.lema=want"}, "did you mean 'V.lemma'"),
        ({"holdout": "W.lemma=want"}, "did you mean '[VE].lemma'"),
        ({"holdout": "V.lemma=100%"}, "below 100%"),
        ({"balance": "W.lemma"}, "unknown key to balance by"),
        ({"balance": "word2-1"}, "only an edge"),
    ],
)
def test_a_mistake_in_a_key_or_value_is_named(task, treebank, tmp_path, options, message):
    with pytest.raises(recast.InputError, match=message):
        recast.build(task, treebank, tmp_path / "out", **options)
    assert not (tmp_path / "out").exists()
