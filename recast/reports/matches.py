"""The result of a search, for a terminal and for a notebook."""

from rich.console import Group, RenderableType
from rich.text import Text

from recast.annotation.records import Record
from recast.building.search import SearchResult
from recast.reports.table import ResultTable
from recast.reports.terminal import draw_table, plain
from recast.reports.views import render

SHOWN_GROUPS = 30


def _groups(found: SearchResult) -> list[ResultTable]:
    if not found.groups:
        return []
    shown = list(found.groups.items())[:SHOWN_GROUPS]
    rows = [[*values, f"{count:,}", f"{count / found.matches:.1%}"] for values, count in shown]
    caption = f"The {len(rows)} commonest of {len(found.groups):,} groups." if len(found.groups) > len(rows) else ""
    return [ResultTable("groups", caption, [*found.by, "matches", "share"], rows)]


def _example_line(record: Record) -> Text:
    """Its text, with each matched word in brackets before its name."""
    line = plain(f"{record.info.get('source', record.id)}  ", "dim")
    for index, token in enumerate(record.tokens):
        around = [target for target in record.targets if index in range(*target.span1)]
        opening = "[" * sum(target.span1[0] == index for target in around)
        closing = "".join(f"]{target.label}" for target in around if target.span1[1] == index + 1)
        line += plain(f"{opening}{token}{closing} ", "not dim bold cyan" if around else "not dim")
    line.rstrip()
    return line


def draw_matches(found: SearchResult) -> RenderableType:
    """The count, the first matches and the groups."""
    examples: list[RenderableType] = ["", *map(_example_line, found.examples), ""] if found.examples else []
    warnings = (plain(f"warning: {warning}", "yellow") for warning in found.warnings)
    return Group(plain(found.summary(), "bold"), *examples, *map(draw_table, _groups(found)), *warnings)


def matches_html(found: SearchResult) -> str:
    """The same as HTML, with each match drawn as a record is."""
    head = render("notebook.html", lines=[found.summary(), *found.warnings], tables=_groups(found))
    return head + "".join(record._repr_html_() for record in found.examples if record.targets)
