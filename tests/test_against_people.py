"""A probe's accuracy on people's labels."""

import html
import json
from dataclasses import replace

import numpy as np
import pytest
from helpers import FIXTURES, read_jsonl, write_jsonl
from simulated_reviews import WORLDS, World

import recast
from recast.evaluation.intervals import accuracy_interval
from recast.evaluation.powered import powered_accuracy, powered_difference, reviews_to_halve
from recast.reports.scoring import people_table


def width(interval):
    return interval.high - interval.low


@pytest.mark.parametrize("name", ["a usual rule", "a good rule", "few reviews", "groups of five records"])
def test_the_interval_covers_and_is_no_wider_than_the_reviewed_records_alone(name):
    world, rng = WORLDS[name], np.random.default_rng(1)
    first_truth, second_truth = world.truths()
    covered, lead_covered, narrowing = [], [], []
    for _ in range(700):
        first, second = world.tallies(rng)
        interval, lead = powered_accuracy(first), powered_difference(second, first)
        covered.append(interval.low <= first_truth <= interval.high)
        lead_covered.append(lead.low <= second_truth - first_truth <= lead.high)
        narrowing.append(width(interval) / width(accuracy_interval(*first.people[0, first.in_sample].T)))
    assert np.mean(covered) >= 0.93 and np.mean(lead_covered) >= 0.93
    assert max(narrowing) <= 1 + 1e-9 and np.mean(narrowing) < 0.97


def test_the_promised_reviews_about_halve_the_interval():
    world, rng = World(groups=3000, reviewed=80), np.random.default_rng(0)
    drawn = [world.tallies(rng)[0] for _ in range(30)]
    more = int(np.median([reviews_to_halve(one, powered_accuracy(one), 80, 3000) for one in drawn]))
    larger = [replace(world, reviewed=80 + more).tallies(rng)[0] for _ in range(30)]
    before, after = (np.mean([width(powered_accuracy(one)) for one in part]) for part in (drawn, larger))
    assert 0.42 < after / before < 0.56
    nearly_all = replace(world, groups=100).tallies(rng)[0]
    assert reviews_to_halve(nearly_all, powered_accuracy(nearly_all), 80, 100) is None


def annotate(item):
    """Finds the words of four letters or more, and calls those of more than five long. People find only some."""
    words = item.example.texts[0].split()
    targets = [
        recast.Target((n, n + 1), "long" if len(word) > 5 else "short") for n, word in enumerate(words) if len(word) > 3
    ]
    return item.record(targets, sides=[words])


def by_people(text):
    return {
        (n, "long" if len(word) > 4 else "short")
        for n, word in enumerate(text.split())
        if len(word) > 4 or word == "the"
    }


SIZES = recast.Task.of(
    recast.TaskSchema(name="sizes", kind="vertex", labels=["long", "short"]),
    recast.Annotator(annotate=annotate, reads="text"),
)


def test_a_study_tells_its_accuracy_on_labels_that_people_changed_removed_and_added(tmp_path):
    data = recast.build(SIZES, FIXTURES / "sentences.txt", tmp_path / "data", split="50/10/40", jobs=1).path

    def study_after(size):
        rows = read_jsonl(recast.sample(data, tmp_path / "s.jsonl", size=size, split="test", force=True).path)
        for row in rows:
            row["targets"] = [{"span1": [n, n + 1], "label": label} for n, label in by_people(row["text"])]
        recast.merge_corrections(data, write_jsonl(tmp_path / "s.jsonl", rows))
        return recast.probe(data, ["random", "spacy"], heads="linear", baselines="none", control="none", seeds=2)

    few = study_after(4).result
    assert few.against_people is None and any("needs 10 independent" in warning for warning in few.warnings)
    study = study_after(46)
    assert set(study.predictions().split) == {"test"} == {part.split for part in study.result.splits}
    everything = study_after(1000).result
    for told, truth in zip(study.result.results, everything.results):
        assert told.against_people.low < truth.accuracy.value < told.against_people.high
        assert told.against_people.value < told.accuracy.value - 2
        assert truth.against_people.value == pytest.approx(truth.accuracy.value)
    people, lead = study.result.against_people, study.result.differences[0].against_people
    assert (
        people.reviewed == 50
        and people.lookups["words"].low < everything.lookups["words"].value < people.lookups["words"].high
    )
    assert lead.low <= everything.differences[0].second_minus_first.value <= lead.high
    assert len(people_table(study.result).rows) == 7  # two probes, four lookups and a difference


@pytest.mark.parametrize(("low", "outcome"), [(-7, "does not measurably beat"), (2, "beats")])
def test_peoples_labels_decide_who_is_said_to_win(tmp_path, low, outcome):
    data = recast.build(SIZES, FIXTURES / "sentences.txt", tmp_path / "data", limit=150).path
    rows = read_jsonl(recast.sample(data, tmp_path / "s.jsonl", size=15, split="test").path)
    recast.merge_corrections(data, write_jsonl(tmp_path / "s.jsonl", rows))
    recast.probe(data, ["random", "spacy"], heads="linear", baselines="none", control="none", seeds=1)
    for file in (data / "probe.json", *data.glob("results/probe-*")):
        saved = json.loads(file.read_text())
        saved["result"]["differences"][0]["against_people"] = {"value": 15, "low": low, "high": 37}
        file.write_text(json.dumps(saved))
    found = html.unescape(recast.report(data, tmp_path / "r.html").read_text()).partition('id="terms"')[0]
    assert f"spacy {outcome} random on people's labels: its lead is an estimated 15.0 [{low:.1f}, 37.0]" in found
    assert found.count(" beat") == 1 and "precision 100.0%" in found
