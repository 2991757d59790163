import json

import pytest
from helpers import SOURCES, cli, write

import recast


@pytest.mark.parametrize("task", SOURCES)
def test_a_shown_schema_reads_back_and_a_drafted_one_fits_its_data(built, tmp_path, task):
    for form in ("toml", "json"):
        shown = write(tmp_path / f"shown.{form}", cli("schema", "show", task, "--format", form).stdout)
        assert recast.load_schema(shown) == recast.load_schema(task)
    drafted = write(tmp_path / "drafted.toml", cli("schema", "infer", built(task)).stdout)
    assert recast.validate(built(task), schema=drafted).ok


def test_a_draft_finds_sides_and_inverses(built):
    assert recast.draft_schema(built("contrasig")).labels["contra-sig2"].side == "hypothesis"
    assert recast.draft_schema(built("semgraph")).labels["concept-to-relation"].inverse == "relation-to-concept"


def test_json_schema_lists_the_labels():
    described = json.loads(cli("schema", "show", "sa-ap", "--format", "json-schema").stdout)
    assert described["properties"]["targets"]["items"]["properties"]["label"]["enum"] == ["aligned", "unaligned"]


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ('labels = ["a", "a"]', "listed twice"),
        ('labels = { a = { inverse = "b" } }', "which is not a label"),
        ('labels = { a = { side = "premise" } }', "constraints.pair"),
        ('labels = ["a"]\nconstraints = { max_widht = 1 }', "max_widht"),
        ('labels = ["a"]\nconstraints = { min_width = 3, max_width = 2 }', "below min_width"),
        ("labels = [", "own.toml"),
    ],
)
def test_mistakes_in_a_schema_are_named(tmp_path, rest, message):
    path = write(tmp_path / "own.toml", f'name = "own"\nkind = "edge"\n{rest}')
    assert message in cli("schema", "check", path, exit_code=1).stderr
