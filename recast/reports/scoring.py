"""What `score` found, as sentences and tables."""

from collections.abc import Callable, Sequence

from recast.core.text import listed_counts
from recast.dataset.probe_results import StudyResult
from recast.reports.table import Number, ResultTable, with_rows
from recast.scoring.models import ANNOTATOR
from recast.scoring.score import Change, Score

SHOWN_CHANGES = 10


def score_lines(score: Score) -> list[str]:
    """The sentences above the tables."""
    lines = [score.summary]
    for name, estimate in score.models.items():
        unknown = f"No reviewed random sample has labels of the model {name}."
        lines.append(estimate.describe(f"the labels of the model {name}") if estimate else unknown)
    lines += [difference.describe() for difference in score.differences]
    if any("@" in name for name in score.models) and score.differences:
        lines.append("If guidelines were changed with this sample in view, it flatters the later ones.")
    if score.reviewed:
        lines.append(
            f"Since {score.reviewed} record(s) were reviewed, {score.fixed} of their targets have been fixed, "
            f"and {score.broken} broken."
        )
    if score.left_out:
        lines.append(f"Reviewed records that count nowhere: {listed_counts(score.left_out)}.")
    lines += [f"The label {old} is now called {new}." for old, new in score.renamed.items()]
    lines += [found.describe() for found in score.pairs]
    return lines


def _change_table(name: str, changes: Sequence[Change], shown: int) -> ResultTable:
    rows = []
    for change in changes[:shown]:
        versions = ["+".join(labels) or "(no target)" for labels in (change.before, change.now, change.gold)]
        rows.append([change.id, " -> ".join(change.words), *versions])
    caption = f"{len(rows)} of the {len(changes)} {name} target(s)."
    return ResultTable(name, caption, ["record", "words", "before", "now", "reviewer"], rows, keys=2)


def score_tables(score: Score, shown: int = SHOWN_CHANGES) -> list[ResultTable]:
    """Tables of any models, of the labels and of the rules, and up to `shown` fixed and broken targets."""
    sampled = score.sample.sample if score.sample else 0
    basis = f"on {score.reviewed} reviewed record(s), with 95% intervals"
    if sampled < score.reviewed:
        basis += f". {score.reviewed - sampled} of them are no random sample, so the figures need not hold for the rest"
    labels = [
        [name, Number.of(label.precision), Number.of(label.recall), label.automatic, label.gold]
        for name, label in score.labels.items()
    ]
    rules = [
        [name, rule.targets, Number(rule.coverage), rule.reviewed, Number.of(rule.precision)]
        for name, rule in score.rules.items()
    ]
    systems = {ANNOTATOR: score.sample, **score.models} if score.models else {}
    side_by_side = [
        [name, one.sample, *map(Number.of, (one.precision, one.recall, one.records))]
        for name, one in systems.items()
        if one
    ]
    tables = [
        ResultTable(
            "systems",
            "The annotator and each model, on the records of people's random sample that it has labelled.",
            ["labels of", "records", "precision", "recall", "records with no error"],
            side_by_side,
        ),
        ResultTable(
            "labels", f"Each label, {basis}.", ["label", "precision", "recall", "annotator's", "reviewers'"], labels
        ),
        ResultTable(
            "rules",
            "Each rule's targets in the whole dataset, their share of all, and its precision on the reviewed ones.",
            ["rule", "targets", "coverage", "reviewed", "precision"],
            rules,
        ),
        _change_table("fixed", score.fixed_targets, shown),
        _change_table("broken", score.broken_targets, shown),
    ]
    return with_rows(tables)


def people_table(study: StudyResult, name_of: Callable[[str], str] = str) -> ResultTable | None:
    """A study's accuracies on people's labels, beside those on the dataset's own. `name_of` shortens a model's name."""
    people = study.against_people
    if people is None:
        return None
    rows = [
        [name_of(row.encoder), row.head, Number.of(row.against_people), Number.of(row.accuracy)]
        for row in study.results
    ]
    rows += [
        [name, "lookup", Number.of(people.lookups[name]), Number.of(study.lookups[name])] for name in people.lookups
    ]
    for row in study.differences:
        if row.against_people:
            compared = f"{name_of(row.second)} − {name_of(row.first)}"
            rows.append([compared, row.head, Number.of(row.against_people), Number.of(row.second_minus_first)])
    header = ["encoder", "head", "on people's labels", "on the dataset's labels"]
    return ResultTable("people", people.describe(), header, rows, keys=2)
