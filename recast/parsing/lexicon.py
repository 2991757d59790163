"""Word lists that live in TOML files beside the code that reads them."""

from functools import cache
from pathlib import Path

from recast.schemas.task_schema import read_settings

WordLists = dict[str, dict[str, frozenset[str]]]


@cache
def word_lists(module_file: str) -> WordLists:
    """The tables of the module's `.toml` twin, each string split into a set of words."""
    tables = read_settings(Path(module_file).with_suffix(".toml"))
    return {name: {key: frozenset(words.split()) for key, words in table.items()} for name, table in tables.items()}
