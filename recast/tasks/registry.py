"""Finding a task: built in, named by a package's entry point, or in a file."""

import importlib
import importlib.util
import os
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import ModuleType

from recast.core.errors import InputError, first_line, unknown_name
from recast.core.registry import Registry
from recast.core.user_code import local_imports
from recast.dataset.folder import Dataset
from recast.dataset.manifest import AnnotatorNote
from recast.schemas.task_schema import TaskSchema, builtin_schemas, load_schema
from recast.storage.cache import cache_folder
from recast.storage.files import write_text
from recast.tasks.abilities import Checks, Definition, Drawing
from recast.tasks.library import library_files, library_task
from recast.tasks.rewriting import Rewriting
from recast.tasks.task import Annotator, Task
from recast.tasks.task_files import defined_task, learned_task, task_in_settings

TASKS: Registry[Task] = Registry(
    "task",
    {name: f"recast.annotators.{name.replace('-', '_')}:TASK" for name in builtin_schemas()},
    lambda found: isinstance(found, Task),
)
_BUILT_WITH: dict[str, Task] = {}
_STARTED = time.time() - 1  # A file's clock may lag a little.


def task_names() -> list[str]:
    """The names of all tasks: those built in, those of other packages, and those of the library of patterns."""
    return list(dict.fromkeys([*TASKS.names(), *library_files()]))


def builtin_tasks() -> list[Task]:
    """The tasks that come with recast as code, without the library of patterns."""
    return [TASKS.load(name) for name in TASKS.builtin]


def load_task(task: "str | Path | Task", *, rule: "str | Path | Task | None" = None) -> Task:
    """Find a task by its name or its file.

    Args:
        task: a task's name, a .py file, a schema file with or without rules, or a .safetensors file that `learn` wrote.
        rule: for a learned annotator, the task that it builds on, if recast cannot find that itself.

    Returns:
        The task, whose `schema` lists its labels.
    """
    if isinstance(task, Task):
        return task
    name = str(task)
    suffix = Path(task).suffix.lower()
    if suffix == ".safetensors":
        return learned_task(Path(name), load_task(rule) if rule else None)
    if rule:
        raise InputError("--rule is for an annotator that `recast learn` wrote")
    if suffix == ".py":
        return _task_in_file(Path(name))
    if suffix in (".toml", ".json"):
        return task_in_settings(Path(name))
    if name not in TASKS and name in library_files():
        return library_task(name)
    if name not in TASKS:
        raise unknown_name("task", name, [*task_names(), "or a .py, .toml or .safetensors file"])
    return TASKS.load(name)


def note_task(task: Task, named: "str | Path | Task") -> AnnotatorNote:
    """Describe the task for a manifest, and remember where one that is not installed can be found again.

    Its file is noted in the user's cache, not in the dataset: opening someone else's dataset must run no code of
    theirs.
    """
    code = task.code_identity()
    installed = task.schema.name in TASKS and TASKS.load(task.schema.name) is task
    if not installed:
        _BUILT_WITH[code] = task
        if not isinstance(named, Task):
            place = str(Path(named).resolve()) if Path(named).is_file() else str(named)
            with suppress(OSError):
                write_text(cache_folder("tasks") / code, place)
    definition = task.ability(Definition)
    return AnnotatorNote(
        code=code,
        installed=installed,
        checks=bool(task.ability(Checks)),
        sidecars=list(task.sidecars),
        patterns=definition.content if definition else None,
    )


def installed_task(schema: TaskSchema) -> Task | None:
    """The built-in task, or that of another package, which has this schema's name."""
    return TASKS.load(schema.name) if schema.name in TASKS else None


def task_of(dataset: Dataset) -> Task | None:
    """The task that built the dataset, if its code is at hand."""
    noted = dataset.about.annotator
    if not noted or noted.installed:
        return installed_task(dataset.schema)
    if noted.patterns and noted.code not in _BUILT_WITH:
        with suppress(InputError):  # A learned annotator keeps the patterns that it builds on, but is another task.
            task = defined_task(noted.patterns, dataset.path)
            if task.code_identity() == noted.code:
                return task
    return noted_task(noted.code)


def noted_place(code: str) -> str | None:
    """The file or name by which the user once built with the task that has this hash."""
    try:
        return (cache_folder("tasks") / Path(code).name).read_text(encoding="utf-8")
    except OSError:
        return None


def noted_task(code: str) -> Task | None:
    """The task with this hash, if the user has built with it on this machine."""
    if code in _BUILT_WITH:
        return _BUILT_WITH[code]
    place = noted_place(code)
    with suppress(InputError):
        return load_task(place) if place else None
    return None


def drawing_of(dataset: Dataset) -> Drawing:
    """How the dataset's task shows its records, or the plain way if the task is not at hand."""
    return task.drawing if (task := task_of(dataset)) else Drawing()


def _forget_helpers(source: str, path: Path) -> None:
    """Have the task's local modules imported afresh after an edit, lest old code run under the new identity."""
    helpers = {str(file) for file in local_imports(source, path)}
    if all(os.stat(file).st_mtime < _STARTED for file in helpers):
        return
    for name, module in list(sys.modules.items()):
        file = vars(module).get("__file__") if isinstance(module, ModuleType) else None
        if file and name != "__main__" and os.path.realpath(file) in helpers:
            del sys.modules[name]
            # Python trusts byte code whose source has the same size and was written in the same second.
            Path(importlib.util.cache_from_source(file)).unlink(missing_ok=True)
    importlib.invalidate_caches()


def _run_file(path: Path) -> ModuleType:
    """Run a user's file as a module. As with `python FILE`, it can import the modules beside it."""
    if not path.is_file():
        raise InputError(f"{path}: no such file")
    folder = str(path.resolve().parent)
    if folder not in sys.path:
        sys.path.append(folder)
    module = ModuleType(f"recast_task_{path.stem}")
    module.__file__ = str(path.resolve())
    sys.modules[module.__name__] = module
    try:
        source = importlib.util.decode_source(path.read_bytes())
        _forget_helpers(source, path)
        exec(compile(source, module.__file__, "exec"), vars(module))
    except Exception as error:  # The user's code.
        raise InputError(f"{path}: {type(error).__name__}: {first_line(error)}") from error
    finally:
        del sys.modules[module.__name__]  # Workers cannot import it, so its functions must travel by value.
    return module


def _task_in_file(path: Path) -> Task:
    """The file's `TASK`, or its function `annotate`, and any `rewrite`, with the schema file of the same name."""
    module = _run_file(path)
    if isinstance(getattr(module, "TASK", None), Task):
        return module.TASK
    schemas = [file for file in (path.with_suffix(".toml"), path.with_suffix(".json")) if file.exists()]
    if not schemas or not callable(getattr(module, "annotate", None)):
        raise InputError(
            f"{path}: define annotate(item), with a schema in {path.stem}.toml, or TASK = recast.Task.of(...)"
        )
    abilities = [Rewriting(module.rewrite)] if callable(getattr(module, "rewrite", None)) else []
    return Task.of(load_schema(schemas[0]), Annotator(annotate=module.annotate), *abilities)
