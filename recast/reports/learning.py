"""What `learn` found, as tables."""

from recast.learning.results import Learned
from recast.reports.table import Number, ResultTable


def learned_tables(learned: Learned) -> list[ResultTable]:
    """The model beside the rule, its learning curve, and what `--min-confidence` would keep."""
    if not learned.model:
        return []
    systems = {"learned": learned.model, "rule": learned.rule}
    marks = [[name, Number.of(one.f1), Number.of(one.flawless)] for name, one in systems.items() if one]
    curve = [[point.records, Number.of(point.f1)] for point in learned.curve]
    trade = [
        [
            f"{row.confidence:g}",
            Number(row.records),
            Number(row.targets),
            "" if row.error is None else Number(row.error),
        ]
        for row in learned.trade
    ]
    return [
        ResultTable(
            "learned",
            "F1 counts the targets that mark something. Intervals are 95%.",
            ["labels", "F1", "records wholly right"],
            marks,
        ),
        ResultTable("curve", "The learning curve, on the same folds.", ["records learned from", "F1"], curve),
        ResultTable(
            "trade",
            "The percentage of these records, and of their targets, that each least confidence keeps; and of wrong or "
            "missed targets among the kept.",
            ["--min-confidence", "records kept", "targets kept", "errors"],
            trade,
        ),
    ]
