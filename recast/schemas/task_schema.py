"""What a task's records may look like: its kind, labels and constraints."""

from functools import cache
from pathlib import Path
from typing import Self

import tomli_w
from pydantic import ValidationError, model_validator

from recast.core.errors import InputError, describe, require_version, unknown_name
from recast.core.json_rows import Json
from recast.schemas.definition import SCHEMA_VERSION, SchemaDefinition
from recast.schemas.json_schema import record_schema
from recast.schemas.mistakes import schema_mistakes
from recast.storage.reading import read_settings

BUILTIN_FOLDER = Path(__file__).parent.parent / "annotators"


class TaskSchema(SchemaDefinition):
    """The labels of a task, and the rules that its records obey.

    Attributes:
        kind: "vertex" if a target is one span, and "edge" if it is two.
        guidelines: how to label, in prose, for a person or a language model.
        asking: what a language model is asked, and what follows from its answer.
        span_labels: in an edge task, the labels of the spans that edges join.
        renamed: from a label's earlier name to its present one.
        version: the user's own name for this state of the schema.
    """

    @model_validator(mode="after")
    def _refuse_mistakes(self) -> Self:
        if mistakes := list(schema_mistakes(self)):
            raise ValueError("; ".join(mistakes))
        return self

    def to_json(self) -> Json:
        """As it is stored, without the keys that have their defaults."""
        return {"format_version": self.format_version, **self.model_dump(mode="json", exclude_defaults=True)}

    def to_toml(self) -> str:
        """As the text of a schema file."""
        return tomli_w.dumps(self.to_json(), multiline_strings=True)

    def to_json_schema(self) -> Json:
        """A JSON Schema for one record: shapes, labels, attributes and counts. Only `validate` checks the spans."""
        return record_schema(self)


def parse_schema(settings: Json, where: object) -> TaskSchema:
    """The schema that a file's settings describe. A mistake is an InputError that names `where`."""
    require_version(settings.get("format_version", SCHEMA_VERSION), SCHEMA_VERSION, where)
    try:
        return TaskSchema.model_validate(settings)
    except ValidationError as error:
        raise InputError(f"{where}: {describe(error)}") from error


@cache
def builtin_schemas() -> dict[str, TaskSchema]:
    """Read from beside each annotator, so that naming a schema imports no task."""
    schemas = (parse_schema(read_settings(path), path) for path in sorted(BUILTIN_FOLDER.glob("*/schema.toml")))
    return {schema.name: schema for schema in schemas}


def load_schema(schema: "str | Path | TaskSchema") -> TaskSchema:
    """Read a schema.

    Args:
        schema: a built-in task's name, or a TOML or JSON file.

    Returns:
        The schema. A mistake in the file is an InputError.
    """
    if isinstance(schema, TaskSchema):
        return schema
    if isinstance(schema, str) and schema in builtin_schemas():
        return builtin_schemas()[schema]
    if not Path(schema).suffix:
        raise unknown_name("schema", str(schema), [*builtin_schemas(), "or a .toml or .json file"])
    return parse_schema(read_settings(Path(schema)), schema)
