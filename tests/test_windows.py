"""Tasks whose rows lend each other words give the same records in any order of the rows."""

import pytest
from helpers import FIXTURES, SOURCES, examples

import recast
from recast.annotators import windows


@pytest.mark.parametrize("rows", [60, windows.WINDOW_ROWS], ids=["several windows", "one window"])
@pytest.mark.parametrize(
    ("name", "options"),
    [("sa-lex", {}), ("sa-lex", {"design": "released"}), ("sa-rk", {}), ("sa-st", {})],
)
def test_the_order_of_rows_changes_nothing(name, options, rows, monkeypatch):
    monkeypatch.setattr(windows, "WINDOW_ROWS", rows)
    task = recast.load_task(name)
    source = list({example.texts: example for example in examples(FIXTURES / SOURCES[name])}.values())
    forward, backward = (
        list(task.annotator.prepare(order, task.options(**options))) for order in (source, source[::-1])
    )
    assert {example.id: example for example in forward} == {example.id: example for example in backward}
    assert [example.id for example in forward if "#" not in example.id] == [example.id for example in source]
    assert sum(example not in source and not example.rejection for example in forward) > 20
