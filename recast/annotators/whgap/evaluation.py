"""Higgins's three measures, overall and by part, beside the rule baseline."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path

from recast.annotators.whgap.corpus import Case, read_treebank
from recast.annotators.whgap.dependencies import replay, string_position
from recast.annotators.whgap.models import GapModel, RuleBaseline, load_gap_model
from recast.core.json_rows import Json
from recast.evaluation.intervals import accuracy_interval
from recast.sources.reader import Source

_LONG_PATH = 5  # steps. Such paths are few, so they are scored together.
Score = tuple[bool, bool, int, int]  # complete path, string location, stages right, stages


def score_case(model: GapModel, case: Case) -> Score:
    """Across the board, any of the gaps counts. Each stage is judged from the treebank's own node."""
    gap = replay(case.site.clause, model.predict(case.site))
    complete = any(gap == (gold.host, gold.offset) for gold in case.gaps)
    located = gap is not None and any(string_position(gap) == gold.position for gold in case.gaps)
    right_at = defaultdict(set)
    for gold in case.gaps:
        for node, action in zip(gold.nodes, gold.actions):
            right_at[node].add(action)
    nodes = case.gaps[0].nodes
    stages = sum(model.predict(case.site, n)[0] in right_at[n] for n in nodes if case.site.clause in n.lineage())
    return complete, located, stages, len(nodes)


def _measures(scores: Sequence[Score]) -> Json:
    complete, located, right, stages = zip(*scores)
    return {
        "complete_path": accuracy_interval(complete).to_json(),
        "string_location": accuracy_interval(located).to_json(),
        "each_stage": accuracy_interval(right, stages).to_json(),
    }


def _parts(case: Case) -> list[str]:
    if case.site.phrase is None:
        return ["null operators"]
    length = len(case.gaps[0].actions)
    corpus = case.file.resolve().parent.name
    steps = str(length) if length < _LONG_PATH else f"{_LONG_PATH}+"
    return ["all overt", f"corpus {corpus}", f"category {case.site.cat}", f"length {steps}"]


def evaluate_gap_model(
    model: str | Path | GapModel, treebanks: Source | Iterable[Source], *, encoding: str = "utf-8-sig"
) -> dict[str, Json]:
    """Score a gap model, beside a plain rule.

    Args:
        model: a gap model, or its file.
        treebanks: files or folders of trees with traces.
        encoding: of those files.

    Returns:
        For each part of the data, its `count`, and under `model` and `rule` each measure as
        `{"value", "low", "high"}`, in percent. The ends are None for a part of fewer than ten gaps.
    """
    loaded = load_gap_model(model)
    rule = RuleBaseline()
    by_part = defaultdict(list)
    for case in read_treebank(treebanks, encoding).cases:
        scores = score_case(loaded, case), score_case(rule, case)
        for part in _parts(case):
            by_part[part].append(scores)
    results = {}
    for part, rows in sorted(by_part.items()):
        of_model, of_rule = map(list, zip(*rows))
        results[part] = {"count": len(rows), "model": _measures(of_model), "rule": _measures(of_rule)}
    return results


def summarise_scores(scores: dict[str, Json]) -> str:
    """One line on the first part of what `evaluate_gap_model` returned."""
    part, systems = next(iter(scores.items()))
    model = systems["model"]["complete_path"]["value"]
    rule = systems["rule"]["complete_path"]["value"]
    return f"complete paths {model:.1f}, the plain rule {rule:.1f} ({part})"
