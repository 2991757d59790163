"""The readers of the tasks that a file of data describes.

Their code lies in higher layers, and so is found by name, as a built-in task is.
"""

from collections.abc import Callable
from pathlib import Path

from recast.core.json_rows import Json
from recast.core.registry import Registry
from recast.tasks.task import Task

_READERS: Registry[Callable[..., Task]] = Registry(
    "task reader",
    {
        "settings": "recast.annotators.pattern_tasks.loading:task_in_settings",
        "patterns": "recast.annotators.pattern_tasks.loading:pattern_task",
        "learned": "recast.learning.task:learned_task",
    },
    callable,
)


def task_in_settings(path: Path, *, is_tried: bool = False) -> Task:
    """The task of a schema file, with or without rules. One that `is_tried` is not warned of rules that never match."""
    return _READERS.load("settings")(path, is_tried=is_tried)


def defined_task(definition: Json, where: object) -> Task:
    """The task of patterns that a manifest or a learned annotator holds. `where` names that in an error."""
    return _READERS.load("patterns")(definition, where, is_tried=True)


def learned_task(path: Path, rule: Task | None) -> Task:
    """The task in a file that `learn` wrote. `rule` stands in for the one that it names."""
    return _READERS.load("learned")(path, rule)
