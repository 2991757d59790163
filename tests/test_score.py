"""Reviews as a gold set: `sample`, `review --merge` and `score`."""

import json
import shutil

import pytest
from browsing import DirectReviewer, label
from helpers import FIXTURES, ROOT, cli, codes, conllu, read_jsonl, records, write, write_jsonl

import recast

SENTENCES = FIXTURES / "sentences.txt"


def length_task(longer_than, long="long", short="short", **schema):
    """Labels words by their length. The reviewer holds that a long word has more than four letters."""

    def annotate(item):
        words = item.example.texts[0].split()
        marked = {
            n: (long, "very" if len(word) > 7 else "length") for n, word in enumerate(words) if len(word) > longer_than
        }
        return item.record(recast.token_targets(len(words), marked, otherwise=short), sides=[words])

    constraints = {"every_token": True, "max_width": 1}
    labels = sorted([long, short])
    described = recast.TaskSchema(name="lengths", kind="vertex", labels=labels, constraints=constraints, **schema)
    return recast.Task.of(described, recast.Annotator(annotate=annotate, reads="text"))


def build(path, task, source=SENTENCES, **options):
    return recast.build(task, source, path, force=True, jobs=1, **options)


def corrected(row):
    labels = ["long" if len(word) > 4 else "short" for word in row["text"].split()]
    return row | {"targets": [{"span1": [n, n + 1], "label": name} for n, name in enumerate(labels)]}


def review(path, size, **options):
    """Returns the words of the reviewed records."""
    file = recast.sample(path, path.parent / "batch.jsonl", size=size, force=True, **options).path
    rows = list(map(corrected, read_jsonl(file)))
    recast.merge_corrections(path, write_jsonl(file, rows), reviewer="tester")
    return [word for row in rows for word in row["text"].split()]


def share(words, holds):
    return pytest.approx(100 * sum(map(holds, words)) / len(words))


@pytest.fixture
def data(tmp_path):
    return build(tmp_path / "data", length_task(5)).path


def test_the_score_follows_the_annotator_through_rebuilds(data, tmp_path):
    words = review(data, 40)
    first = recast.score(data)
    assert first.accuracy.value == share(words, lambda word: len(word) != 5)
    assert first.accuracy.low < first.accuracy.value < first.accuracy.high and (first.fixed, first.broken) == (0, 0)
    assert first.labels["long"].precision.value == 100
    assert first.labels["long"].recall.value == share(
        [word for word in words if len(word) > 4], lambda word: len(word) > 5
    )
    everything = [word for record in records(data) for word in record.tokens]
    assert first.rules["very"].coverage == share(everything, lambda word: len(word) > 7)

    for _ in range(2):  # The second build starts from files that already hold the corrections.
        build(data, length_task(3))
    second = recast.score(data)
    assert second.accuracy.value == share(words, lambda word: len(word) != 4)
    lengths = list(map(len, words))
    assert (second.fixed, second.broken) == (lengths.count(5), lengths.count(4))
    assert {(len(one.words[0]), *one.before, *one.now) for one in second.broken_targets} == {(4, "short", "long")}
    assert second.rules["length"].precision.value == share([n for n in lengths if 3 < n <= 7], lambda n: n > 4)
    for page in (recast.export(data, tmp_path / "hf", to="hf") / "README.md", recast.report(data, tmp_path / "r.html")):
        assert f"{second.accuracy.value:.1f}%" in page.read_text() and "changed since the review" in page.read_text()
    assert "broken target" in cli("score", data).stdout
    assert json.loads(cli("score", data, "--json").stdout)["broken"] == second.broken


def test_inverted_labels_are_not_flattered(data):
    words = review(data, 30)
    build(data, length_task(5, long="short", short="long"))
    assert recast.score(data).accuracy.value == share(words, lambda word: len(word) == 5)


def test_decisions_from_another_corpus_give_no_estimate(data, tmp_path, caplog):
    review(data, 20)
    other = build(tmp_path / "other", length_task(5), [{"text": f"Other words {n}"} for n in range(20)]).path
    recast.merge_corrections(other, data / "corrections.jsonl")
    score = recast.score(other)
    assert (
        score.accuracy is None
        and score.left_out == {"not in this dataset": 20}
        and "kept for a build that has them" in caplog.text
    )
    card = (recast.export(other, tmp_path / "hf", to="hf") / "README.md").read_text()
    assert "No random sample has been reviewed, so the accuracy of the automatic labels is not known" in card


@pytest.mark.parametrize("declared", [{}, {"renamed": {"long": "wide"}}])
def test_a_renamed_label_keeps_its_decisions(data, declared):
    review(data, 30)
    before = recast.score(data)
    assert not build(data, length_task(5, long="wide", **declared)).findings
    after = recast.score(data)
    assert (after.accuracy, after.fixed, after.broken, after.renamed) == (before.accuracy, 0, 0, {"long": "wide"})
    assert "correction-unfit" not in codes(data) and sum("reviewed" in record.info for record in records(data)) == 30


def test_a_new_label_elsewhere_is_not_taken_for_a_rename(data):
    review(data, 30)
    findings = build(data, length_task(9, long="huge")).findings
    assert findings and "`renamed`" in findings[0].message and not recast.score(data).renamed


def test_a_sample_of_one_split_speaks_of_that_split_and_is_weighed_beside_others(tmp_path):
    rows = [{"text": f"seven {n}", "part": "test"} for n in range(40)]
    rows += [{"text": f"a {n}", "part": "train"} for n in range(360)]
    data = build(tmp_path / "data", length_task(5), rows, columns={"split": "part"}).path
    assert set(review(data, 30, split="test")[::2]) == {"seven"}
    assert recast.score(data).sample.splits == ["test"] and "30 records of test, " in recast.score(data).summary
    assert recast.score(data).accuracy.value == 50
    review(data, 20)
    score = recast.score(data)
    assert score.accuracy.value == pytest.approx(95) and (score.sample.splits, score.sample.skipped) == ([], 0)


def test_records_that_the_sample_drew_and_nobody_reviewed_are_owned_up_to(data, tmp_path):
    file = recast.sample(data, tmp_path / "batch.jsonl", size=20).path
    recast.merge_corrections(data, write_jsonl(file, list(map(corrected, read_jsonl(file)[3:]))))
    assert "leaves out 3 record(s)" in recast.score(data).summary


def test_a_sample_comes_back_bare_with_notes_and_rejections_and_only_once(data, tmp_path):
    cli("sample", data, "-n", 3, "-o", tmp_path / "a.jsonl")
    rows = [{key: row[key] for key in ("id", "text", "targets")} for row in read_jsonl(tmp_path / "a.jsonl")]
    rows[0]["note"], rows[1]["reject"] = "hard to say", True
    file = write_jsonl(tmp_path / "a.jsonl", rows)
    assert "3 decision(s) added" in cli("review", data, "--merge", file, "--reviewer", "tester").stdout
    assert "0 decision(s) added" in cli("review", data, "--merge", file, "--reviewer", "tester").stdout
    log = read_jsonl(data / "corrections.jsonl")
    assert [(line["action"], line["queue"], line.get("note"), line["format_version"]) for line in log] == [
        ("accept", "random", "hard to say", 3),
        ("reject", "random", None, 3),
        ("accept", "random", None, 3),
    ]
    assert not {row["id"] for row in rows} & {r.id for r in recast.sample(data, tmp_path / "b.jsonl", size=3).records}
    assert "--force" in cli("sample", data, "-n", 3, "-o", file, exit_code=2).output


def test_changes_count_against_what_went_out_even_if_a_rebuild_came_between(data, tmp_path):
    file = recast.sample(data, tmp_path / "a.jsonl", size=20).path
    build(data, length_task(4))
    recast.merge_corrections(data, write_jsonl(file, list(map(corrected, read_jsonl(file)))))
    assert recast.score(data).fixed > 0 and recast.score(data).accuracy.value == 100


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"text": "Other words"}, "no record"),
        ({"targets": [{"span1": [0, 1], "label": "huge"}]}, "not one of"),
        ({"targets": []}, "no label"),
        ({"reject": "yes"}, "true or false"),
    ],
)
def test_a_faulty_line_is_named_and_nothing_is_merged(data, tmp_path, change, cause):
    first, second = read_jsonl(recast.sample(data, tmp_path / "a.jsonl", size=2).path)
    with pytest.raises(recast.DataError, match=f"a.jsonl:2: .*{cause}"):
        recast.merge_corrections(data, write_jsonl(tmp_path / "a.jsonl", [first, second | change]))
    assert not (data / "corrections.jsonl").exists()


def test_an_edit_that_was_not_accepted_applies_but_is_no_review(data):
    name = DirectReviewer(data).act(0, "edit", label(0, 1, "long"))
    assert build(data, length_task(5)).counts["reviewed"] == 0 and recast.score(data).reviewed == 0
    (record,) = (record for record in records(data) if record.id == name)
    assert record.targets[0].label == "long" and "reviewed" not in record.info and "edited" in record.info


def test_a_relabelled_argument_keeps_its_phrase_and_roleset_through_undo_and_rebuilds(tmp_path):
    source, path = write(tmp_path / "a.txt", "The old dog chased a cat.\n"), tmp_path / "roles"

    def subject():
        return next(target for target in records(path)[0].targets if target.span2 == (2, 3))

    build(path, "srl", source)
    automatic = subject()
    edge = {"spans": [(3, 4), (2, 3)]}
    DirectReviewer(path).act(0, "accept", edge | {"kind": "label", "label": "ARG2"})
    build(path, "srl", source)
    assert (subject().label, subject().info["span"], subject().info["roleset"]) == ("ARG2", [0, 3], "chase.01")
    DirectReviewer(path).act(0, "accept", edge | {"kind": "phrase", "to": [(1, 3)]})
    build(path, "srl", source, pretokenized=False, seed=3)
    assert subject().info["span"] == [1, 3]
    for _ in range(2):
        DirectReviewer(path).undo()
    assert subject() == automatic


def test_a_dataset_that_an_earlier_release_corrected_is_scored(tmp_path):
    stored = shutil.copytree(ROOT / "tests/stored/v1/run/datasets/marks", tmp_path / "marks")
    score = recast.score(stored)
    assert (score.reviewed, score.fixed, score.broken) == (1, 0, 0)


def test_a_corpus_own_labels_are_not_called_automatic(tmp_path):
    source = write(tmp_path / "a.conllu", conllu("Dogs NOUN NNS 2 nsubj", "bark VERB VBP 0 root"))
    data = build(tmp_path / "data", "pos", source, split="none").path
    recast.merge_corrections(data, recast.sample(data, tmp_path / "a.jsonl", size=1).path)
    assert "the original labels had" in recast.score(data).summary
