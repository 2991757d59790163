"""Short histories of a dataset in which two features meet, each with one right outcome."""

import errno
import json
import os
import shutil
from pathlib import Path

import datasets
import pytest
from browsing import DirectReviewer, label
from helpers import FIXTURES, cli, codes, read_jsonl, records, write, write_jsonl
from treebanks import sentence, treebank

import recast

RULE = 'name = "nouns"\nkind = "vertex"\n[[rules]]\nmatch = "pattern { N [%s] }"\ntargets = [{ span1 = "N", %s }]\n'
NOUNS = [{"span1": [1, 2], "label": "nsubj"}, {"span1": [4, 5], "label": "obj"}]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    treebank(tmp_path / "trees.conllu", 60)


def build(task, source="trees.conllu", **options):
    return recast.build(task, source, "data", force=True, jobs=1, **options)


def build_rule(condition, gives='label = "noun"', **options):
    return build(write(Path("rule.toml"), RULE % (condition, gives)), **options)


def drawn(size, change=lambda row: row, file="batch.jsonl", **options):
    recast.sample("data", file, size=size, force=True, **options)
    return write_jsonl(Path(file), [change(row) for row in read_jsonl(Path(file))])


def review(size, change=lambda row: row, file="batch.jsonl", **options):
    return recast.merge_corrections("data", drawn(size, change, file, **options), reviewer="first")


def labels(path="data"):
    return {record.id: [target.label for target in record.targets] for record in records(path)}


def relabelled(name):
    return lambda row: row | {"targets": [target | {"label": name} for target in row["targets"]]}


def card(**options):
    return (recast.export("data", "hub", to="hf", force=True, **options) / "README.md").read_text()


def test_reviewers_see_what_balancing_left_out_and_the_card_also_scores_what_it_kept():
    build("subject-or-object")
    assert "unmatched" in recast.Dataset("data").about.counts.rejections
    rows = read_jsonl(drawn(60))
    assert [len(row["targets"]) for row in rows] == [2] * 60
    review(60, lambda row: row | {"targets": [NOUNS[0], NOUNS[1] | {"label": "nsubj"}]})
    sample = recast.score("data").sample
    kept = [
        target["label"]
        for split in ("train", "val", "test")
        for row in read_jsonl(Path(f"data/{split}.jsonl"))
        for target in row["targets"]
    ]
    assert sample.precision.value == 50 and sample.selected.value == pytest.approx(
        100 * kept.count("nsubj") / len(kept)
    )
    assert "that the selection keeps" in card()


@pytest.mark.parametrize(
    "options", [{"seed": 1}, {"limit": 5}, {"min_confidence": 0.99}, {"split": "30/30/40"}, {"balance": "word2"}]
)
def test_no_option_of_the_selection_moves_a_score(options):
    source = write(Path("a.txt"), "\n".join((FIXTURES / "sentences.txt").read_text().splitlines()[:60]))
    build("srl", source, split="40/20/40")
    verdicts = iter([True, False, False] * 4)
    review(12, lambda row: row | {"reject": next(verdicts)}, split="test")
    before = recast.score("data")
    build("srl", source, **{"split": "40/20/40"} | options)
    after = recast.score("data")
    assert (after.accuracy, after.labels, after.broken) == (before.accuracy, before.labels, 0)


def test_negatives_that_another_seed_draws_are_neither_errors_nor_a_conflict():
    build("semgraph")
    shutil.copytree("data", "theirs")
    review(20)
    build("semgraph", seed=1)
    score = recast.score("data")
    assert (score.accuracy.value, score.broken, score.labels["no-relation"].precision.value) == (100, 0, 100)
    assert recast.compare("data", "theirs").agreement == 100
    recast.build("semgraph", "trees.conllu", "theirs", seed=2, force=True)
    recast.merge_corrections("theirs", recast.sample("theirs", "theirs.jsonl", size=20).path, reviewer="second")
    assert not recast.merge_corrections("data", "theirs/corrections.jsonl")["conflicts"]


def test_a_narrowed_rule_loses_recall_and_the_dataset_no_reviewed_label():
    build_rule("upos=NOUN")
    reviewed = {row["id"] for row in read_jsonl(drawn(30))}
    build_rule("lemma=mole")  # The sample is still out.
    recast.merge_corrections("data", "batch.jsonl")
    for _ in range(2):
        moles = sum(row["text"].count("mole") for row in read_jsonl(Path("batch.jsonl")))
        score = recast.score("data")
        assert (score.broken, score.sample.recall.value) == (60 - moles, pytest.approx(100 * moles / 60))
        assert all(labels()[name] == ["noun", "noun"] for name in reviewed)
        build_rule("lemma=mole")


def test_a_sample_does_not_vouch_for_the_records_that_a_wider_rule_adds():
    build_rule("lemma=mole|goat")
    review(20)
    build_rule("upos=NOUN|PROPN")
    sample = recast.score("data").sample
    assert sample.coverage < 50 and sample.precision.low < 20 and sample.precision.high > 60
    assert "speak for only" in card()
    review(60, file="rest.jsonl")
    assert recast.score("data").sample.coverage == 100


def test_a_pattern_that_reads_another_feature_is_another_layer():
    build_rule("upos=NOUN", 'feature = "N.Case"')
    review(10)
    assert list(build_rule("upos=NOUN", 'feature = "N.Number"').manifest["schema"]["labels"]) == ["Sing"]
    assert build_rule("upos=NOUN", 'feature = "N.Case"').counts["reviewed"] == 10


def test_other_tags_are_another_layer_and_the_default_ones_by_name_are_not():
    build("pos")
    review(10)
    assert build("pos", tags="upos").counts["reviewed"] == 10
    assert "NOUN" not in build("pos", tags="xpos").manifest["schema"]["labels"]
    assert "with tags upos" in recast.validate("data", select=["correction-unfit"]).findings[0].message


def test_a_decision_follows_its_occurrence_when_the_source_changes():
    person, place = "Florence B-PER\n. O\n\n", "Florence B-LOC\n. O\n\n"
    build("ner", write(Path("a.bio"), person + place), split="none")
    review(1, lambda row: row | {"targets": [{"span1": [0, 2], "label": "PER"}]}, queue="all")
    for text, expected in ((place + person, [(0, 1), (0, 2)]), (place, [(0, 1)]), (place + person, [(0, 1), (0, 2)])):
        build("ner", write(Path("a.bio"), text), split="none")
        assert [record.targets[0].span1 for record in records("data")] == expected


def test_a_file_that_comes_again_takes_nothing_back_but_one_that_was_changed_back_does(caplog):
    build("pos")
    old = drawn(3, file="old.jsonl")
    recast.merge_corrections("data", old, reviewer="first")
    row = read_jsonl(old)[0]
    recast.merge_corrections("data", write_jsonl(Path("new.jsonl"), [relabelled("NOUN")(row)]), reviewer="first")
    for file in (old, shutil.copy(old, "copy.jsonl")):
        assert recast.merge_corrections("data", file, reviewer="first")["added"] == 0
    assert set(labels()[row["id"]]) == {"NOUN"} and "have been corrected since" in caplog.text
    for change in (relabelled("VERB"), relabelled("NOUN")):
        assert recast.merge_corrections("data", write_jsonl(Path("new.jsonl"), [change(row)]), reviewer="first")[
            "added"
        ]
    assert set(labels()[row["id"]]) == {"NOUN"}


def test_one_file_is_one_reviewer_and_two_files_are_two(monkeypatch):
    build("pos")
    file = drawn(12, queue="overlap")
    for login, again in (("laptop", file), ("cluster", shutil.copy(file, "moved.jsonl"))):
        monkeypatch.setenv("LOGNAME", login)
        assert not recast.merge_corrections("data", again)["pairs"]
    assert not recast.merge_corrections("data", file, reviewer="another name")["pairs"]
    assert recast.merge_corrections("data", shutil.copy(file, "theirs.jsonl"), reviewer="second")["pairs"]


@pytest.mark.parametrize("extra", [{"rejected": True}, {"answer": "reject"}, {"info": {"reject": True}}])
def test_a_verdict_under_another_key_is_refused(extra):
    build("pos")
    with pytest.raises(recast.DataError, match=r"batch.jsonl:1: .*nothing was merged"):
        review(2, lambda row: row | extra)


def test_a_full_disk_leaves_no_part_of_a_merge(monkeypatch):
    build("pos")
    review(2)
    log = Path("data/corrections.jsonl").read_bytes()
    file = drawn(20, file="more.jsonl")

    def fail(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(OSError, match=r"corrections\.jsonl"):
        patched.setattr(os, "fsync", fail)
        recast.merge_corrections("data", file)
    assert Path("data/corrections.jsonl").read_bytes() == log


def test_reviewers_who_differ_only_in_a_phrase_are_in_conflict_and_the_score_sees_it():
    build("srl", write(Path("a.txt"), "The old goat ate a red apple.\n"), split="none")
    shutil.copytree("data", "before")
    edge = {"kind": "phrase", "spans": [(3, 4), (2, 3)], "to": [(1, 3)]}
    first, second = DirectReviewer("data"), DirectReviewer("data", "second")
    second.act(0, "accept", queue="overlap")
    first.act(0, "accept", edge, queue="overlap")
    assert "correction-conflict" in codes("data")
    assert recast.score("data").labels["ARG0"].precision.value == 0
    (differing,) = recast.compare("before", "data").disagreements[0]["targets"]
    assert (differing["first"], differing["second"]) == ("ARG0 (The old goat)", "ARG0 (old goat)")


def test_an_edit_after_an_acceptance_is_no_gold_until_it_is_accepted():
    build("pos")
    review(12)
    reviewer = DirectReviewer("data")
    number = reviewer.queues["random"][0]
    name = reviewer.act(number, "edit", label(0, 1, "NOUN"))
    (record,) = [record for record in records("data") if record.id == name]
    assert record.targets[0].label == "NOUN" and not record.is_reviewed and reviewer.find("random") == number
    assert recast.score("data").accuracy.value == 100
    reviewer.act(number, "accept")
    assert recast.score("data").accuracy.value == pytest.approx(100 * 95 / 96)


def test_a_model_is_an_author_below_people_and_never_gold():
    build("subject-or-object", balance="none")
    answers = drawn(20, relabelled("obj"))
    cli("review", "data", "--merge", answers, "--model", "tiny-lm")
    assert sum(found == ["obj", "obj"] for found in labels().values()) == 20 and recast.score("data").accuracy is None
    with pytest.raises(recast.DataError, match="merged as the labels of the model tiny-lm"):
        recast.merge_corrections("data", answers, reviewer="first")
    shown = read_jsonl(drawn(10, file="check.jsonl"))
    assert [target["label"] for target in shown[0]["targets"]] == ["obj", "obj"]
    review(10, lambda row: row | {"targets": NOUNS}, file="check.jsonl")
    score = recast.score("data")
    assert (score.accuracy.value, score.models["tiny-lm"].precision.value) == (100, 50)
    assert recast.origin_shares("data").counts == {"rule": 100, "model": 10, "reviewer": 10}
    text = card(release={"name": "Nouns"})
    assert "20 record(s) by the model tiny-lm" in text and "Krippendorff" not in text
    authors = {(row["reviewer"], row["by"]) for row in read_jsonl(Path("hub/rebuild/corrections.jsonl"))}
    assert authors == {("tiny-lm", "model"), ("person-1", "person")}


def test_labels_that_were_merged_as_a_persons_by_mistake_can_be_made_a_models():
    build("pos")
    review(12)
    recast.merge_corrections("data", "batch.jsonl", model="tiny-lm")
    assert recast.score("data").accuracy is None and not any(record.is_reviewed for record in records("data"))


def test_an_imported_dataset_keeps_its_schema_its_reviews_and_its_secrets():
    for name in ("kim", "lee"):
        shutil.copytree(FIXTURES / "tools/brat", f"tool/{name}")
    recast.import_dataset("tool", "data", schema=FIXTURES / "tools/letters.toml")
    review(1)
    again = recast.Dataset(recast.import_dataset("data", "again", split="50/0/50").path)
    assert again.schema == recast.Dataset("data").schema and recast.score(again).sample == recast.score("data").sample
    release = recast.export(again, "release", to="jiant-v1", release={"name": "Letters"})
    everything = "".join(file.read_text() for file in release.rglob("*") if file.is_file())
    assert "kim" not in everything and '"reviewer":"first"' not in everything and "person-1" in everything


def token_labels(dataset):
    rows = datasets.load_dataset(str(recast.export(dataset, "hub", to="hf")), "tokens", cache_dir="cache")["full"]
    names = rows.features["labels"].feature.names
    return [[names[number] if number >= 0 else "?" for number in row["labels"]] for row in rows]


def test_a_target_that_was_left_out_is_unknown_in_an_export_and_in_its_import():
    build("subject-or-object", split="none")
    recast.import_dataset(recast.export("data", "jiant", to="jiant-v1"), "again")
    rows = token_labels("again")
    assert {row[1] for row in rows} == {"nsubj", "?"} and {row[2] for row in rows} == {"O"}


def test_a_partly_annotated_text_is_not_outside_elsewhere_until_a_reviewer_completes_it():
    item = {
        "text": "Ada saw Oslo",
        "spans": [{"start": 0, "end": 3, "label": "PER"}],
        "answer": "accept",
        "_view_id": "ner",
    }
    schema = recast.TaskSchema(
        name="t", kind="vertex", labels=["PER", "none"], constraints={"every_token": True, "max_width": 1}
    )
    recast.import_dataset(write_jsonl(Path("a.jsonl"), [item]), "data", schema=schema)
    assert labels() == {"item-1": ["PER"]} and token_labels("data") == [["PER", "?", "?"]]
    DirectReviewer("data").act(0, "accept")
    assert labels() == {"item-1": ["PER", "none", "none"]} and not records("data")[0].unknown


def test_prodigy_files_of_different_labels_are_parts_of_one_annotation():
    def item(text, *spans):
        return {
            "text": text,
            "spans": [dict(zip(("start", "end", "label"), span)) for span in spans],
            "answer": "accept",
        }

    write_jsonl(Path("tool/people.jsonl"), [item("Ada saw Oslo", (0, 3, "PER")), item("Bo ran", (0, 2, "PER"))])
    write_jsonl(Path("tool/places.jsonl"), [item("Ada saw Oslo", (8, 12, "LOC"))])
    imported = recast.import_dataset("tool", "data")
    assert list(labels().values()) == [["PER", "LOC"], ["PER"]] and "agreement" not in imported.manifest
    assert [record.unknown.rest for record in records("data")] == [False, True]


def test_a_copy_that_nobody_opened_outvotes_nobody_and_agrees_with_nobody():
    for user in range(3):
        rows = [{"id": n, "text": f"Snow in Oslo {n}", "label": [[8, 12, "LOC"]] * (n == user)} for n in range(4)]
        write_jsonl(Path(f"tool/user{user}.jsonl"), rows)
    imported = recast.import_dataset("tool", "data")
    assert list(labels().values()) == [["LOC"]] * 3 + [[]] and "agreement" not in imported.manifest


def sentence_labels():
    """Each labelled sentence of the dataset, as often as it is labelled."""
    found = []
    for record in records("data"):
        for start, end in ((0, record.boundary), (record.boundary, len(record.tokens))):
            if names := [target.label for target in record.targets if start <= target.span1[0] < end]:
                found.append((" ".join(record.tokens[start:end]), names))
    return sorted(found)


def test_a_premise_counts_once_and_with_the_correction_of_any_copy():
    pairs = [{"premise": "Dogs bark", "hypothesis": text, "label": "neutral"} for text in ("Cats purr", "Hens cluck")]
    source = write_jsonl(Path("pairs.jsonl"), pairs)
    build("pos", source, split="none")
    assert [text for text, _ in sentence_labels()] == ["Cats purr", "Dogs bark", "Hens cluck"]
    review(2)
    assert sum(figures.automatic for figures in recast.score("data").labels.values()) == 6
    DirectReviewer("data").act(1, "accept", label(0, 1, "VERB"), label(1, 2, "NOUN"))
    for _ in range(2):
        assert [names for text, names in sentence_labels() if text == "Dogs bark"] == [["VERB", "NOUN"]]
        build("pos", source, split="none")
    assert recast.validate("data").ok


def test_a_learned_annotator_reads_the_trees_that_it_was_measured_on():
    build_rule("upos=NOUN")
    review(20, lambda row: row | {"targets": row["targets"][:1]})
    recast.learn("data", "model.safetensors", encoder="spacy")
    given = sentence(70)
    odd = given.replace("nsubj", "obj").replace("\t3\tobl", "\t2\tnmod").replace("VERB", "ADJ")
    found = [build("model.safetensors", write(Path("b.conllu"), trees)) and records("data") for trees in (given, odd)]
    assert [target.confidence for target in found[0][0].targets] == [
        target.confidence for target in found[1][0].targets
    ]


def test_an_edit_by_hand_stands_beside_the_targets_that_were_left_out():
    build("subject-or-object", split="none")
    rows = read_jsonl(Path("data/all.jsonl"))
    thinned = next(row for row in rows if "unknown" in row["info"])
    thinned["targets"][0]["span1"] = [6, 7]
    write(Path("data/all.jsonl"), "".join(json.dumps(row) + "\n" for row in rows))
    (shown,) = [row for row in read_jsonl(drawn(60)) if row["id"] == thinned["id"]]
    assert len(shown["targets"]) == 2 and shown["targets"][1]["span1"] == [6, 7]
