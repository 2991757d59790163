"""Options, declared once. A command's flags, a call's keywords, a recipe's keys and a manifest all come from here."""

import inspect
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator
from pydantic.fields import FieldInfo

from recast.core.errors import InputError, describe, unknown_name
from recast.core.json_rows import Json

F = TypeVar("F", bound=Callable[..., Any])


class StrictModel(BaseModel):
    """Settings that cannot be changed, and in which a misspelt key is an error."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Results(BaseModel):
    """A result. Keys that a later release adds to its stored form are passed over."""

    model_config = ConfigDict(frozen=True)

    def to_json(self) -> Json:
        """Its stored form, without the figures that are None."""
        return self.model_dump(mode="json", exclude_none=True)


@dataclass(frozen=True)
class Usage:
    """What an option's type does not say.

    flag: its spelling on the command line, if that is not its name.
    commas: a list is typed as one value with commas, not by repeating the flag.
    path: it may name a file or folder, which a recipe then finds from its own place.
    incidental: it changes how the work is done but not the result, so no identity or manifest holds it.
    """

    flag: str | None = None
    metavar: str | None = None
    commas: bool = False
    path: bool = False
    incidental: bool = False


def _as_text(value: Any) -> Any:
    return str(value) if isinstance(value, os.PathLike) else value


def _as_names(value: Any) -> Any:
    values = [value] if isinstance(value, str | os.PathLike) else value
    return tuple(dict.fromkeys(map(_as_text, values))) if isinstance(values, Iterable) else value


Name = Annotated[str, BeforeValidator(_as_text)]
AS_NAMES = BeforeValidator(_as_names)  # One name stands for a list of one.
Names = Annotated[tuple[str, ...], AS_NAMES]
Seed = Annotated[int, Field(ge=0, description="Seed of all that is drawn at random.")]


class Config(StrictModel):
    """The options of a component or a command. Each field has a default and a description."""

    @field_validator("*", mode="wrap")
    @classmethod
    def _name_wrong_type(cls, value: Any, validate: Callable[[Any], Any]) -> Any:
        """Pydantic lets a TypeError from an option's own validator pass, without saying which option it was."""
        try:
            return validate(value)
        except TypeError as error:
            raise ValueError(f"takes no {type(value).__name__}") from error

    @classmethod
    def of(cls, **options: Any) -> Self:
        """The config of these options, where None stands for the default. A bad one raises InputError."""
        refuse_unknown(options, cls)
        try:
            return cls.model_validate({name: value for name, value in options.items() if value is not None})
        except ValidationError as error:
            raise InputError(describe(error)) from error

    @classmethod
    def pick(cls, options: Mapping[str, Any]) -> Self:
        """Read this config's own keys among `options`."""
        return cls.of(**{name: options[name] for name in cls.model_fields if name in options})

    @classmethod
    def usage(cls, name: str) -> Usage:
        """The `Usage` that one option was declared with."""
        return next((note for note in cls.model_fields[name].metadata if isinstance(note, Usage)), Usage())

    @classmethod
    def redeclares(cls, name: str) -> bool:
        """Whether this config, or one of its bases, declares anew an option that it had inherited."""
        return sum(name in inspect.get_annotations(base) for base in cls.__mro__) > 1

    def recorded(self) -> Json:
        """The options that can change a result."""
        incidental = {name for name in type(self).model_fields if self.usage(name).incidental}
        return self.model_dump(mode="json", exclude=incidental)


def refuse_unknown(options: Iterable[str], *configs: type[Config]) -> None:
    """Raise InputError for an option that none of the configs has."""
    known = dict.fromkeys(name for config in configs for name in config.model_fields)
    for name in options:
        if name not in known:
            raise unknown_name("option", name, known)


def _keyword(name: str, field: FieldInfo) -> inspect.Parameter:
    default = field.get_default(call_default_factory=True)
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=default)


def takes(*configs: type[Config]) -> Callable[[F], F]:
    """Show the configs' options in the signature and help of a function that takes them as `**options`."""

    def decorate(function: F) -> F:
        signature = inspect.signature(function)
        *declared, catch_all = signature.parameters.values()
        all_fields = {name: field for config in configs for name, field in config.model_fields.items()}
        fields = {name: field for name, field in all_fields.items() if name not in signature.parameters}
        added = [_keyword(name, field) for name, field in fields.items()]
        function.__signature__ = signature.replace(parameters=[*declared, *added, catch_all])  # type: ignore[attr-defined]
        described = "".join(f"\n    {name}: {field.description}" for name, field in fields.items())
        function.__doc__ = f"{inspect.getdoc(function)}\n\nOptions:{described}"
        return function

    return decorate
