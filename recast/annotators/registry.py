"""Finding a task: built in, named by a package's entry point, or in a Python file."""

import importlib
import importlib.util
import sys
from contextlib import suppress
from pathlib import Path

from recast.annotators.task import Drawing, Task
from recast.core.errors import InputError, first_line, unknown_name
from recast.core.registry import Registry
from recast.dataset.folder import Dataset
from recast.dataset.manifest import Annotator
from recast.schemas.task_schema import TaskSchema, builtin_schemas, load_schema
from recast.storage.cache import cache_folder
from recast.storage.files import write_text

TASKS: Registry[Task] = Registry(
    "task",
    {name: f"recast.annotators.{name.replace('-', '_')}:TASK" for name in builtin_schemas()},
    lambda found: isinstance(found, Task),
)
_BUILT_WITH: dict[str, Task] = {}


def task_names() -> list[str]:
    return TASKS.names()


def builtin_tasks() -> list[Task]:
    return [TASKS.load(name) for name in TASKS.builtin]


def load_task(task: "str | Path | Task") -> Task:
    if isinstance(task, Task):
        return task
    name = str(task)
    if name.endswith(".py"):
        return _task_in_file(Path(name))
    if name not in TASKS:
        raise unknown_name("task", name, [*task_names(), "or a .py file"])
    return TASKS.load(name)


def note_task(task: Task, named: "str | Path | Task") -> Annotator:
    """Describe the task for a manifest, and remember where one that is not installed can be found again.

    Its file is noted in the user's cache, not in the dataset: opening someone else's dataset must run no code of
    theirs.
    """
    code = task.code_identity()
    installed = task.schema.name in TASKS and TASKS.load(task.schema.name) is task
    if not installed:
        _BUILT_WITH[code] = task
        if not isinstance(named, Task):
            place = str(Path(named).resolve()) if str(named).endswith(".py") else str(named)
            with suppress(OSError):
                write_text(cache_folder("tasks") / code, place)
    return Annotator(code=code, installed=installed, checks=bool(task.check), sidecars=list(task.sidecars))


def installed_task(schema: TaskSchema) -> Task | None:
    return TASKS.load(schema.name) if schema.name in TASKS else None


def task_of(dataset: Dataset) -> Task | None:
    """The task that built the dataset, if its code is at hand."""
    noted = dataset.about.annotator
    if not noted or noted.installed:
        return installed_task(dataset.schema)
    if noted.code in _BUILT_WITH:
        return _BUILT_WITH[noted.code]
    with suppress(OSError, InputError):
        return load_task((cache_folder("tasks") / Path(noted.code).name).read_text(encoding="utf-8"))
    return None


def drawing_of(dataset: Dataset) -> Drawing:
    return task.drawing if (task := task_of(dataset)) else Drawing()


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
