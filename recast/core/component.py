"""What parsers, encoders, splitters and formats have in common."""

from abc import ABCMeta
from collections.abc import Mapping
from typing import Any, ClassVar, TypeVar

from recast.core.config import Config
from recast.core.identity import Stage, identity_of
from recast.core.json_rows import Json
from recast.core.registry import Registry
from recast.core.user_code import user_code_hash

C = TypeVar("C", bound="Component")


class Component(metaclass=ABCMeta):
    """A part that users choose by name: a parser, an encoder, a splitter or a format.

    `name` is what the user asked for: a registered name, perhaps with an `argument` after a colon. A subclass with
    options of its own sets `Options` to a subclass of its kind's.
    """

    Options: ClassVar[type[Config]] = Config
    _stage: ClassVar[Stage | None] = None  # Stands for the code of recast's own classes.

    def __init__(self, name: str, **options: Any) -> None:
        self.name = name
        self.argument = name.partition(":")[2]
        self.options: Any = self.Options.pick(options)

    def describe(self) -> Json:
        """What else the output depends on, such as weights and versions. It should load no model."""
        return {"name": self.name}

    def identity(self) -> str:
        """A hash of the description, the options and the class's code."""
        classes = [base for base in type(self).__mro__ if issubclass(base, Component)]
        users_code = [code for code in map(user_code_hash, classes) if code]
        return identity_of(self.describe(), self.options.recorded(), self._stage, users_code)


def make_component(registry: Registry[type[C]], name: str, default: str, options: Mapping[str, Any]) -> C:
    """The component of this name.

    Args:
        registry: the classes of its kind.
        name: such as "glove:FILE". What stands before a colon chooses the class.
        default: the class for a name that is not registered, such as a model's.
        options: for the component.
    """
    prefix = name.partition(":")[0]
    return registry.load(prefix if prefix in registry else default)(name, **options)
