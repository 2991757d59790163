"""Finding a task: built in, named by a package's entry point, or in a Python file."""

import importlib
import importlib.util
import sys
from importlib.metadata import entry_points
from pathlib import Path

from recast.annotators.task import Task
from recast.schemas.errors import InputError, first_line, unknown_name
from recast.schemas.task_schema import builtin_schemas, load_schema

ENTRY_POINT_GROUP = "recast.tasks"


def task_names() -> list[str]:
    return list(dict.fromkeys([*builtin_schemas(), *sorted(entry_points(group=ENTRY_POINT_GROUP).names)]))


def load_task(task: "str | Path | Task") -> Task:
    if isinstance(task, Task):
        return task
    name = str(task)
    if name in builtin_schemas():
        return importlib.import_module(f"recast.annotators.{name.replace('-', '_')}").TASK
    if name.endswith(".py"):
        return _task_in_file(Path(name))
    if name not in task_names():
        raise unknown_name("task", name, [*task_names(), "or a .py file"])
    try:
        found = entry_points(group=ENTRY_POINT_GROUP)[name].load()
    except Exception as error:  # Another package's code.
        raise InputError(f"the installed task {name!r} does not load: {first_line(error)}") from error
    if not isinstance(found, Task):
        raise InputError(f"the entry point {name!r} must name a recast.Task")
    return found


def _task_in_file(path: Path) -> Task:
    """The file's `TASK`, or its function `annotate` with the schema file of the same name."""
    spec = importlib.util.spec_from_file_location(f"recast_task_{path.stem}", path)
    if not path.is_file() or not spec or not spec.loader:
        raise InputError(f"{path}: no such file")
    module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    try:
        spec.loader.exec_module(module)
    except Exception as error:  # The user's code.
        raise InputError(f"{path}: {type(error).__name__}: {first_line(error)}") from error
    finally:
        del sys.modules[spec.name]  # Workers cannot import it, so its functions must travel by value.
    if isinstance(getattr(module, "TASK", None), Task):
        return module.TASK
    schemas = [file for file in (path.with_suffix(".toml"), path.with_suffix(".json")) if file.exists()]
    if not schemas or not callable(getattr(module, "annotate", None)):
        raise InputError(
            f"{path}: define annotate(item), with a schema in {path.stem}.toml, or TASK = recast.Task(...)"
        )
    return Task(load_schema(schemas[0]), module.annotate)
