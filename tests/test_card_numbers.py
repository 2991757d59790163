"""Every number in the demo's cards, recomputed from the exported records and the saved results.

Nothing here uses recast's own statistics. Each phrase that is recomputed is struck from the card, and no number may be
left. To be quick, the demo runs with random vectors, with fewer generated sets, and without its probes, which no card
states. To try the cards of a whole run, name its folder in RECAST_DEMO.
"""

import csv
import json
import os
import re
import tomllib
from collections import Counter
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pyarrow.parquet as parquet
import pytest
import tomli_w
from helpers import FIXTURES, ROOT, read_jsonl, write
from scipy import optimize, stats

import recast

DEMO = tomllib.loads((ROOT / "recipes/demo.toml").read_text())
STEPS = {step["name"]: step for step in DEMO["datasets"]}
# The digits in ARG0, MiniLM-L6 or word2+1 are part of a name.
NUMBER = re.compile(r"(?<![\w.])(?<![A-Za-z][-+])(?<!word\d[-+])\d[\d,.]*")
CONSTANTS = ("95% interval", "at least 1% of the targets", "has the label -1")
ORIGINS = {
    "source": "from the source corpus",
    "rule": "from rules",
    "model": "from a model",
    "generator": "from a generator",
    "reviewer": "from reviewers",
}
Z = stats.norm.ppf(0.975)


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    if os.environ.get("RECAST_DEMO"):
        return Path(os.environ["RECAST_DEMO"])
    steps = []
    for name, step in STEPS.items():
        quick = {key: value for key, value in step.items() if key != "probe"}
        quick |= {"learn": {"encoder": "random"}} if "learn" in step else {}
        quick |= {} if name in ("contrasig", "sa-lex") else {"check": {"sample_size": 1200}}
        quick |= {"sets": 32} if "sets" in step else {}
        quick["task"] = step["task"].replace("../fixtures", str(FIXTURES))
        steps.append(quick)
    folder = tmp_path_factory.mktemp("demo")
    recipe = {"exports": ["hf"], "check_encoder": "random", "datasets": steps}
    return recast.run(write(folder / "demo.toml", tomli_w.dumps(recipe)), folder / "out", data=FIXTURES).report.parent


def listed(counts):
    """Counts that tie may stand in either order, so each is a phrase of its own."""
    return [f"{name} {count:,}" for name, count in counts.items()]


def shown(value, low, high, unit=""):
    ends = "too few groups for an interval" if low is None else f"{low:.1f}, {high:.1f}"
    return f"{value:.1f}{unit} [{ends}]"


def grouped_share(counts, unit=""):
    """The manual's interval of a percentage, from each record's right targets and all its targets."""
    right, total = np.array([pair for pair in counts if pair[1]], float).T
    groups, share = len(total), right.sum() / total.sum()
    jackknife = (groups - 1) * np.var((right.sum() - right) / (total.sum() - total))
    effective_groups = total.sum() ** 2 / (total**2).sum()
    spread = share * (1 - share)
    widened = (stats.t.ppf(0.975, effective_groups - 1) / Z) ** 2 * max(jackknife, spread / total.sum())
    trials = spread / min(widened, max(spread / effective_groups, jackknife * (groups - 1) / groups))

    def outside(truth):
        return (share - truth) ** 2 - Z**2 * truth * (1 - truth) / trials

    return shown(100 * share, 100 * optimize.brentq(outside, 0, share), 100 * optimize.brentq(outside, share, 1), unit)


def rows_in(source):
    if source.is_dir():
        return sum(map(rows_in, source.iterdir()))
    with source.open(encoding="utf-8", newline="") as lines:
        if source.suffix in (".csv", ".tsv"):
            return len(list(csv.DictReader(lines, delimiter="," if source.suffix == ".csv" else "\t")))
        return sum(bool(line.strip()) for line in lines)


def labelled(targets):
    return {(*target["span1"], *target.get("span2", ()), target["label"]) for target in targets}


class Facts:
    """The phrases with numbers that one dataset's card must hold."""

    def __init__(self, demo, name):
        self.folder = demo / "datasets" / name
        self.export = demo / "exports" / name / "hf"
        self.sources = [FIXTURES / source for source in STEPS[name].get("sources", ())]
        self.manifest = json.loads((self.folder / "manifest.json").read_text())
        self.check = json.loads((self.folder / "check.json").read_text())["result"]
        self.labels = self.manifest["schema"]["labels"]
        self.splits = {split: self._read(split) for split in self.manifest["counts"]["splits"]}
        self.records = [record for records in self.splits.values() for record in records]

    def _read(self, split):
        files = json.loads((self.export / "recast-export.json").read_text())["files"]
        records = parquet.read_table(self.export / files[split]).to_pylist()
        for record in records:
            record["info"] = json.loads(record["info"])
            for target in record["targets"]:
                target.update(label=list(self.labels)[target["label"]], info=json.loads(target["info"]))
        return records

    def counts(self):
        by_split = []
        for split, records in self.splits.items():
            labels = Counter(target["label"] for record in records for target in record["targets"])
            tokens = sum(len(record["text"].split()) for record in records)
            name = "validation" if split == "val" else split.replace("-", "_")
            yield f"| {name} | {len(records)} | {tokens} | {labels.total()} |"
            by_split.append(labels)
        for label, total in sum(by_split, Counter()).items():
            cells = [label, total, self.labels[label].get("description", ""), *(labels[label] for labels in by_split)]
            yield f"| {' | '.join(map(str, cells))} |"

    def _origin(self, info):
        note = self.manifest["origins"]
        by_rule = (origin for rule, origin in note["by_rule"].items() if fnmatchcase(info.get("rule", ""), rule))
        return "reviewer" if info.get("rule") == "reviewer" else info.get("origin") or next(by_rule, note["default"])

    def origins(self):
        counts = Counter(self._origin(target["info"]) for record in self.records for target in record["targets"])
        total = counts.total()
        yield f"All {total:,} labels are {ORIGINS[min(counts)]}" if len(counts) == 1 else f"Of the {total:,} labels"
        for origin, count in counts.items() if len(counts) > 1 else ():
            yield f"{count:,} ({count / total:.1%}) {ORIGINS[origin]}"
        if made_up := sum("made_up" in record["info"] for record in self.records):
            yield f"{made_up:,} of the {len(self.records):,} records hold text that recast put together"

    def means(self):
        yield f"recast {self.manifest['recast_version']}"
        if parser := self.manifest.get("parser"):
            yield f"{parser['name']} {parser['version']}"
        for name, model in self.manifest.get("annotator", {}).get("models", {}).items():
            yield f"{name} (revision {str(model.get('revision'))[:12]})"

    def review(self):
        pairs = []  # each reviewed record's automatic targets, and its true ones
        for record in self.records:
            if review := record["info"].get("reviewed"):
                kept = [target for target in record["targets"] if target["info"]["rule"] != "reviewer"]
                pairs.append((labelled(kept + review.get("replaced", [])), labelled(record["targets"])))
        if not pairs:
            return
        precision = [(len(given & true), len(given)) for given, true in pairs]
        recall = [(len(given & true), len(true)) for given, true in pairs]
        flawless = stats.binomtest(sum(given == true for given, true in pairs), len(pairs))
        ends = 100 * np.array(flawless.proportion_ci(method="wilson"))
        yield f"Reviewers confirmed {sum(right for right, _ in precision)} that"
        yield f"random sample of {len(pairs)} records"
        yield f"precision {grouped_share(precision, '%')} of {sum(total for _, total in precision)} given targets"
        yield f"recall {grouped_share(recall, '%')} of {sum(total for _, total in recall)} true targets"
        yield f"{shown(100 * flawless.statistic, *ends, '%')} of the records had no error"
        for label in self.labels:
            of_label = [({target for target in given if target[-1] == label}, true) for given, true in pairs]
            counts = [(len(given & true), len(given)) for given, true in of_label]
            yield f"| {label} | {sum(total for _, total in counts)} | {grouped_share(counts)} |"

    def _tested(self):
        """The numbers of targets and of records. Which records a sample took is known only to the saved result."""
        if self.check["records_used"] < self.check["records"]:
            return self.check["tested"]["targets"], self.check["tested"]["records"]
        splits = ("val", "test") if self.check["method"] == "held-out splits" else ("train", "val", "test")
        records = [record for split in splits for record in self.splits[split] if record["targets"]]
        return sum(len(record["targets"]) for record in records), len(records)

    def verdict(self):
        check = self.check
        if "records_needed" in check:
            yield f"about {check['records_needed']:,} such records"
        if "judged" not in check:
            yield f"only {check['groups']} independent group"
            return
        measure, scores = check["judged"]["measure"], dict(check["judged"]["scores"])
        yield f"| system | {measure}, with its"
        yield from (f"| {name} | {shown(**score)} |" for name, score in scores.items())
        probe = scores.pop("probe")
        best = max(scores.values(), key=lambda score: score["value"])
        yield f"layer {check['layer']} of {check['encoder']} has {measure} {shown(**probe, unit='%')}"
        yield f"against {shown(**best, unit='%')} for"
        targets, records = self._tested()
        yield f"on {targets:,} targets of {'the held-out' if check['method'] == 'held-out splits' else 'a 5-fold'}"
        yield f"({records:,} records, {check['tested']['groups']:,} groups)"
        if check["records_used"] < check["records"]:
            main = sum(len(self.splits[split]) for split in ("train", "val", "test"))
            yield f"within {check['records_used']:,} of {main:,} records"
        gain, lookups_gain = (score["value"] - scores["prior"]["value"] for score in (probe, best))
        if "% of its gain" in check["reason"]:
            yield f"gets {max(1, int(100 * lookups_gain / gain))}% of its gain"
        elif "% of the probe's gain" in check["reason"]:
            yield f"gets {100 * lookups_gain / gain:.0f}% of the probe's gain"

    def limits(self):
        if rejects := read_jsonl(self.folder / "rejects.jsonl"):
            rows = sum(map(rows_in, self.sources))
            twins = len(self.records) + len(rejects) - rows
            made = f" (and {twins:,} that the task made from them)" if twins else ""
            yield f"Of {rows:,} rows{made}, {len(rejects):,} gave no record"
            yield from listed(Counter(row["reason"] for row in rejects))
        yield from listed(Counter(flag for record in self.records for flag in record["info"].get("flags", ())))
        warnings = Counter(finding.code for finding in recast.validate(self.folder).findings)
        yield from (f"Validation warns {count} time(s)" for count in warnings.values())

    def phrases(self):
        makers = (self.counts, self.origins, self.means, self.review, self.verdict, self.limits)
        return [phrase for make in makers for phrase in make()]

    def unknown_numbers(self, card):
        """Those that are left once the facts, the constants, and the quoted files and options are struck."""
        phrases = self.phrases()
        assert [phrase for phrase in phrases if phrase not in card] == []
        quoted = [file.read_text().strip() for file in (self.export / "rebuild").glob("*.toml")]
        options = self.manifest["options"] | self.manifest.get("generated", {})
        quoted += [f"--{name.replace('_', '-')} {value} " for name, value in options.items()]
        card = re.sub(r"(?m)^recast .*", r"\g<0> ", card)
        for known in sorted([*phrases, *CONSTANTS, *quoted], key=len, reverse=True):
            card = re.sub(
                rf"(?<![\d.,]){re.escape(known)}(?![.,]?\d)" if known[-1].isdigit() else re.escape(known), "", card
            )
        return [card[max(0, found.start() - 30) : found.end() + 30] for found in NUMBER.finditer(card)]

    @property
    def card(self):
        return (self.export / "README.md").read_text()


@pytest.mark.parametrize("name", STEPS)
def test_every_number_in_a_card_is_recomputed(demo, name):
    facts = Facts(demo, name)
    assert facts.unknown_numbers(facts.card) == []


def test_a_number_that_is_added_or_changed_is_noticed(demo):
    facts = Facts(demo, "doers-by-rule")
    assert len(facts.unknown_numbers(facts.card + "Annotators agreed on 87% of the labels.")) == 1
    with pytest.raises(AssertionError):
        facts.unknown_numbers(facts.card.replace("precision 6", "precision 7"))


def test_no_two_cards_have_one_title(demo):
    titles = {re.search("^# (.*)", Facts(demo, name).card, re.M)[1] for name in STEPS}
    assert len(titles) == len(STEPS)


def test_the_priors_balanced_accuracy_follows_the_cards_own_definition(demo):
    facts = Facts(demo, "contrasig")

    def sides_and_labels(*splits):
        records = [record for split in splits for record in facts.splits[split]]
        return [
            (one["span1"][0] >= record["boundary"], one["label"]) for record in records for one in record["targets"]
        ]

    shares = Counter(label for _, label in sides_and_labels("train", "val", "test"))
    trained = Counter(sides_and_labels("train"))
    answers = {side: max(shares, key=lambda label: trained[side, label] / shares[label]) for side in (False, True)}
    tested = sides_and_labels("val", "test")
    recalls = [np.mean([answers[side] == label for side, true in tested if true == label]) for label in shares]
    assert (
        f"| prior | {100 * np.mean(recalls):.1f} [" in facts.card
        and "in proportion to that label's share" in facts.card
    )
