"""The records of each built-in task are those of its version number."""

import pytest
from helpers import FIXTURES, SOURCES, records
from staging import check_stage

import recast
from recast.core.identity import Stage

CASES = {name: (name, {}) for name in SOURCES}
for name in ("sa-lex", "sa-rk"):
    CASES |= {name: (name, {"design": "released"}), f"{name}-controlled": (name, {})}


@pytest.mark.parametrize("case", CASES)
def test_task(case, tmp_path):
    name, options = CASES[case]
    # Uncorrected trees, so that new weights for the corrector do not look like a change in every task.
    built = recast.build(name, FIXTURES / SOURCES[name], tmp_path / "out", correct_trees=False, **options)
    by_id = {record.id: record.to_json() for record in records(built.path)}
    check_stage(Stage(f"task-{case}", recast.load_task(name).annotator.version), by_id)
