"""The files and the commands with which a reader of an export can make its dataset again."""

import json
import shlex
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import tomli_w

from recast.building.options import BUILD_CONFIGS
from recast.core.config import Config
from recast.core.errors import InputError
from recast.core.json_rows import Json
from recast.dataset.answering import answering_models, guidelines_file
from recast.dataset.folder import Dataset
from recast.dataset.selection import Selection
from recast.decisions.decision import Decision
from recast.decisions.log_file import CORRECTIONS_FILE
from recast.parsing.spacy_parser import SpacyOptions
from recast.tasks.abilities import Generator
from recast.tasks.registry import load_task, noted_place, task_of

REBUILD_FOLDER = "rebuild"
SCHEMA_FILE = f"{REBUILD_FOLDER}/schema.toml"
_OUT = "dataset"
_MOST_NAMED_SOURCES = 20


@dataclass
class Rebuilding:
    """What an export says about making its dataset again.

    Attributes:
        files: the content of each, by its path in the export.
        task_file: the path of the one that defines the task, if the task is not built in.
        lacks: sentences on what the commands need and the export does not hold.
    """

    files: dict[str, bytes] = field(default_factory=dict)
    task_file: str | None = None
    commands: list[str] = field(default_factory=list)
    lacks: list[str] = field(default_factory=list)


def _flag_words(config: type[Config], name: str, value: Any) -> list[str]:
    """As the command line spells one option. A folder on its maker's machine is given by its last name."""
    usage = config.usage(name)
    flag = usage.flag or f"--{name.replace('_', '-')}"
    if isinstance(value, bool):
        return [flag if value else f"--no-{flag.removeprefix('--')}"]
    if isinstance(value, dict) and usage.path and "sha256" in value:  # A file is recorded by its name and its hash.
        value = value["name"]
    elif isinstance(value, dict):
        value = [f"{key}={item}" for key, item in value.items()]
    elif isinstance(value, list) and usage.commas:
        value = ",".join(map(str, value))
    values = value if isinstance(value, list) else [value]
    words = []
    for one in map(str, values):
        is_local = usage.path and Path(one).is_absolute()
        words += [flag, Path(one).name if is_local else one]
    return words


def _flags(options: Json, configs: Sequence[type[Config]], settable: type[Config] | None = None) -> Iterator[str]:
    """Of the options that differ from their defaults. Those that only `settable` declares have no flag of their own."""
    for name, value in options.items():
        owner = next((config for config in configs if name in config.model_fields), None)
        declaring = settable if settable and name in settable.model_fields else owner
        if declaring is None or value is None:
            continue
        default = declaring.model_fields[name].get_default(call_default_factory=True)
        if value == json.loads(json.dumps(default, default=str)):
            continue
        yield from _flag_words(owner, name, value) if owner else ("--set", f"{name}={value}")


def _add_task(rebuilding: Rebuilding, dataset: Dataset, *, is_release: bool) -> str:
    """The task as the command names it. A user's code or model goes only into a release."""
    note = dataset.about.annotator
    if not note or note.installed:
        return dataset.schema.name
    place = Path(noted_place(note.code) or "")
    is_unchanged = False
    with suppress(InputError):
        is_unchanged = place.is_file() and load_task(place).code_identity() == note.code
    if note.patterns and (not place.name or place.suffix in ("", ".toml", ".json")):
        rebuilding.task_file = f"{REBUILD_FOLDER}/task.toml"
        rebuilding.files[rebuilding.task_file] = tomli_w.dumps(note.patterns).encode()
    elif is_unchanged and (is_release or place.suffix in (".toml", ".json")):
        rebuilding.task_file = f"{REBUILD_FOLDER}/task{place.suffix}"
        beside = [place.with_suffix(".toml"), place.with_suffix(".json")] if place.suffix == ".py" else []
        for file in filter(Path.is_file, [place, *beside]):
            rebuilding.files[f"{REBUILD_FOLDER}/task{file.suffix}"] = file.read_bytes()
        if place.suffix in (".py", ".safetensors"):
            rebuilding.lacks.append("Any other file that the task imports or builds on is not in this export.")
    else:
        rebuilding.lacks.append("The task's file is not in this export.")
    return rebuilding.task_file or place.name or "TASK"


def _source_words(rebuilding: Rebuilding, sources: list[Json]) -> list[str]:
    names = list(chain.from_iterable(str(source.get("name")).split(" + ") for source in sources))
    if any("content" in source and not str(source.get("name")).startswith("hf:") for source in sources):
        rebuilding.lacks.append("SOURCES stands for rows that were given in Python, and came from no file.")
        return ["SOURCES"]
    if len(names) > _MOST_NAMED_SOURCES or len(set(names)) < len(names):
        rebuilding.lacks.append("SOURCES stands for the folder of the source files.")
        return ["SOURCES"]
    rebuilding.lacks.append("Get the sources from their makers; recast-export.json has the hash of each.")
    return names


def _making_command(rebuilding: Rebuilding, dataset: Dataset, *, is_release: bool) -> list[str]:
    about = dataset.about
    if about.imported is not None:
        rebuilding.lacks.append("FILES stands for the files that were imported; recast-export.json has their hashes.")
        options = about.options | {
            "seed": about.seed or None,
            "language": None if about.is_english else about.languages[0],
        }
        flags = []
        for name, value in options.items():
            if value:
                flags += [f"--{name}", str(value)]
        return ["import", "FILES", "-o", _OUT, "--schema", SCHEMA_FILE, *flags]
    named = _add_task(rebuilding, dataset, is_release=is_release)
    task = task_of(dataset)
    if about.generated is not None:
        generator = task and task.ability(Generator)
        configs = [generator.options] if generator else []
        return ["generate", named, "-o", _OUT, *_flags(about.generated, configs)]
    is_built_in = task is not None and not rebuilding.task_file
    configs = [*BUILD_CONFIGS, SpacyOptions, *([task.options] if task and is_built_in else [])]
    flags = list(_flags(about.options | {"seed": about.seed}, configs, task.options if task else None))
    if task and task.annotator.keeps_splits and "--split" not in flags:
        flags += ["--split", str(about.options.get("split"))]  # Without it, this task would keep the sources' splits.
    return ["build", named, *_source_words(rebuilding, about.sources), "-o", _OUT, *flags]


def plan_rebuilding(dataset: Dataset, decisions: Sequence[Decision] | None, *, to: str, is_release: bool) -> Rebuilding:
    """The files and the commands, which are to be run in the export's folder.

    Args:
        dataset: as it is exported.
        decisions: those to hand on, or None to leave them out.
        to: the export's format.
        is_release: whether a user's own code or model may go with it.
    """
    rebuilding = Rebuilding({SCHEMA_FILE: dataset.schema.to_toml().encode()})
    commands = [_making_command(rebuilding, dataset, is_release=is_release)]
    if dataset.about.copied:
        rebuilding.lacks.append(
            "The dataset was copied with `import`, so its splits and its balance may come out otherwise."
        )
    for model in answering_models(dataset):
        if (guidelines := guidelines_file(dataset.folder, model.guidelines)).is_file():
            rebuilding.files[f"{REBUILD_FOLDER}/{guidelines.name}"] = guidelines.read_bytes()
    if decisions:
        file = f"{REBUILD_FOLDER}/{CORRECTIONS_FILE}"
        rebuilding.files[file] = "".join(decision.to_line() for decision in decisions).encode()
        commands.append(["review", _OUT, "--merge", file])
    elif dataset.corrections.decisions:
        rebuilding.lacks.append(
            "The reviewers' decisions are not in this export, so the commands give the labels before review."
        )
    commands.append(["export", _OUT, "--to", to, "-o", "export", *_flags(dataset.selection.recorded(), [Selection])])
    rebuilding.commands = [shlex.join(["recast", *words]) for words in commands]
    return rebuilding
