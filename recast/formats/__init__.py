"""The formats that recast reads and writes, and finding one by its name or by a file.

Each module here but `common` is one format: its reader, its writer and its rules. It is found by its `FORMAT`, so
nothing lists it. A format knows records and schemas, and no dataset's folder.
"""

import logging
from collections.abc import Iterable
from functools import cache
from pkgutil import iter_modules

from recast.core.errors import InputError, unknown_name
from recast.core.registry import Registry, subclass_of
from recast.formats.common.format import Format, Use
from recast.formats.common.input_file import InputFile

logger = logging.getLogger(__name__)

_MODULES = [module.name for module in iter_modules(__path__) if module.name != "common"]
FORMATS: Registry[type[Format]] = Registry(
    "format", {name.replace("_", "-"): f"{__name__}.{name}:FORMAT" for name in _MODULES}, subclass_of(Format)
)


@cache
def _all_formats() -> list[Format]:
    formats = []
    for name in FORMATS.names():
        try:
            formats.append(FORMATS.load(name)(name))
        except InputError as error:  # Another package's fault must not stop the reading of every file.
            logger.warning("%s", error)
    return sorted(formats, key=lambda one: one.turn)


def formats_for(*uses: Use) -> list[Format]:
    """The formats that serve any of these uses, in the order in which they are asked about a file."""
    return [one for one in _all_formats() if any(map(one.serves, uses))]


def suffixes_for(use: Use) -> list[str]:
    """The suffixes of all the formats that serve a use."""
    suffixes: set[str] = set()
    for one in formats_for(use):
        suffixes.update(one.suffixes)
    return sorted(suffixes)


def load_format(name: str, *uses: Use) -> Format:
    """The format of this name, which may have an argument after a colon. It must serve one of the `uses`, if any."""
    registered = name.partition(":")[0]
    if registered in FORMATS:
        found = FORMATS.load(registered)(name)
        if not uses or any(map(found.serves, uses)):
            return found
    raise unknown_name("format", name, sorted(one.name for one in formats_for(*uses or Use)))


def recognised(file: InputFile, formats: Iterable[Format]) -> Format | None:
    """The first of the formats that takes the file for its own."""
    return next((one for one in formats if one.recognises(file)), None)


def record_format(file: InputFile, name: str | None = None) -> Format:
    """The format of a file of records, unless the user gave its `name`. By default it is JSON Lines."""
    if name:
        return load_format(name, Use.RECORDS)
    found = recognised(file, formats_for(Use.RECORDS))
    if not found and file.suffix in suffixes_for(Use.SOURCE):
        advice = "give it to `recast build`, or name its format with --format"
        raise InputError(f"{file.path}: is a source, and holds no records; {advice}")
    return found or load_format("jsonl")


def added_readers() -> list[str]:
    """The identity of each reader from another package. What a file is read as may depend on any of them."""
    readers = formats_for(Use.SOURCE, Use.RECORDS, Use.TOOL)
    return [one.identity() for one in readers if one.name not in FORMATS.builtin]
