"""The pattern tasks that come with recast."""

from functools import cache
from pathlib import Path

from recast.core.errors import InputError, unknown_name
from recast.storage.files import write_text
from recast.tasks.task import Task
from recast.tasks.task_files import task_in_settings

LIBRARY_FOLDER = Path(__file__).parent.parent / "annotators" / "library"


def library_files() -> dict[str, Path]:
    """Each task's file, by its name."""
    return {file.stem: file for file in sorted(LIBRARY_FOLDER.glob("*.toml"))}


@cache
def library_task(name: str) -> Task:
    """The task of this name."""
    return task_in_settings(library_files()[name], is_tried=True)


def copy_task(name: str, out: str | Path | None = None) -> Path:
    """Copy a pattern task of the library to a file of your own, which you can edit and then build with.

    Args:
        name: the task's name, as `task_names` lists it.
        out: a .toml file that does not exist yet, or a folder. By default NAME.toml in the working folder.

    Returns:
        The path of the copy.

    Example:
        >>> recast.copy_task("passive-agent").name
        'passive-agent.toml'
    """
    files = library_files()
    if name not in files:
        raise unknown_name("pattern task", name, files)
    path = Path(out or files[name].name)
    if path.is_dir():
        path /= files[name].name
    if path.exists():
        raise InputError(f"{path}: already exists; name another file")
    if path.suffix != ".toml":
        raise InputError(f"{path}: does not end in .toml; name another file")
    write_text(path, files[name].read_text(encoding="utf-8"))
    return path
