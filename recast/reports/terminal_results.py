"""What `check`, `probe`, `behave` and `erase` print."""

from collections.abc import Iterable, Mapping

from rich.console import Group, RenderableType
from rich.text import Text

from recast.behaviour.results import BehaviourResult, Erasure
from recast.core.text import listed_counts
from recast.dataset.measurements import pair_verdict_text, verdict_text
from recast.dataset.probe_results import CheckResult, StudyResult
from recast.reports.behaviour_tables import behaviour_tables, describe_erasure, single_erasure_tables
from recast.reports.gathering import short_names
from recast.reports.probe_tables import check_table, study_tables
from recast.reports.summary import behaviour_findings, probe_against_behaviour_sentences
from recast.reports.terminal import draw_table, plain


def _cautions(warnings: Iterable[str], left_out: Mapping[str, int] | None = None) -> list[Text]:
    counted = [plain(f"left out: {listed_counts(left_out)}")] if left_out else []
    return counted + [plain(f"warning: {warning}", "yellow") for warning in warnings]


def draw_check(check: CheckResult) -> RenderableType:
    """What `check` prints."""
    figures = check_table(check)
    tables: list[RenderableType] = [draw_table(figures)] if figures else []
    verdict = plain(f"{check.verdict}: {verdict_text(check, check.encoder)}", "bold")
    if pairs := check.pairs:
        tables.append(plain(f"pairs {pairs.verdict}: {pair_verdict_text(pairs)}", "bold"))
        tables += [plain(f"  {name}: {score.text()}") for name, score in pairs.accuracy.items()]
    return Group(verdict, *tables, *_cautions(check.warnings, check.left_out))


def draw_study(study: StudyResult) -> RenderableType:
    """What `probe` prints."""
    return Group(*map(draw_table, study_tables(study)), *_cautions(study.warnings, study.left_out))


def draw_behaviour(result: BehaviourResult) -> RenderableType:
    """What `behave` prints."""
    names = short_names(model.model for model in result.results)
    tables = map(draw_table, behaviour_tables(result, names))
    return Group(*tables, *map(plain, behaviour_findings(result, names)), *_cautions(result.warnings))


def draw_erasure(erasure: Erasure) -> RenderableType:
    """What `erase` prints."""
    names = short_names([erasure.model])
    return Group(
        plain(f"{erasure.verdict}: {erasure.reason}", "bold"),
        plain(describe_erasure(erasure, names)),
        "",
        *map(draw_table, single_erasure_tables(erasure, names)),
        *map(plain, probe_against_behaviour_sentences(erasure.crossing, "The model", "held-out pairs")),
        *_cautions(erasure.warnings),
    )
