"""The options of a request, which `ask` and a batch of requests share."""

import json
from contextlib import suppress
from typing import Annotated, Any

from pydantic import Field, field_validator

from recast.core.config import Config, Usage
from recast.core.json_rows import Json
from recast.tasks.options import FileOption

_NO_SETTINGS = ("model", "messages", "response_format", "stream", "n", "tools", "api_key")
_LIMITS = ("max_tokens", "max_completion_tokens")


class RequestOptions(Config):
    """How a language model is asked."""

    guidelines: FileOption = Field(default=None, description="A text to use in place of the schema's guidelines.")
    examples: int = Field(
        default=0, ge=0, le=200, description="Reviewed records to show as examples. They leave the gold set."
    )
    settings: Annotated[dict[str, Any], Usage(flag="--setting", metavar="NAME=VALUE")] = Field(
        default={}, description="A further key of each request, such as temperature=0. May be repeated."
    )
    json_schema: bool = Field(default=True, description="Send the answer's JSON Schema, if the server takes one.")
    again: bool = Field(default=False, description="Also ask about the records whose answers were faulty twice.")

    @field_validator("settings")
    @classmethod
    def _as_json(cls, settings: Json) -> Json:
        """On the command line, each value is text."""
        values = dict(settings)
        for name, value in settings.items():
            if name in _NO_SETTINGS:
                raise ValueError(f"{name} is no setting that can be given")
            with suppress(ValueError, TypeError):
                values[name] = json.loads(value)
        return values

    @property
    def telling_settings(self) -> Json:
        """The settings that can change a whole answer. A limit on its length cannot."""
        return {name: self.settings[name] for name in sorted(self.settings) if name not in _LIMITS}
