"""What everything that recast trains has in common."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import ClassVar, Generic, Self, TypeVar
from zipfile import BadZipFile

from recast.core.errors import InputError, first_line
from recast.core.progress import Progress, silent
from recast.migrations.models import older_signatures, older_weights
from recast.storage.files import refuse_other_kind
from recast.storage.weights import Weights, read_weights, signature, write_weights

Examples = TypeVar("Examples")
Inputs = TypeVar("Inputs")
Answers = TypeVar("Answers")
_DAMAGE = (OSError, EOFError, BadZipFile, ValueError, LookupError, TypeError, AttributeError, RuntimeError)


class Learner(ABC, Generic[Examples, Inputs, Answers]):
    """A model that recast trains: `fit`, `predict`, `save` and `load`.

    `fit` and `load` are the ways to get one, so there is never an untrained learner:

        Corrector.fit(examples).save("trees.safetensors")
        Corrector.load("trees.safetensors").predict(sentences)

    A subclass sets `name` and writes `fit`, `predict`, `to_weights` and `from_weights`.

    Attributes:
        name: what its files and messages call it, such as "tree corrector".
        format_version: of what `to_weights` gives.
    """

    name: ClassVar[str]
    format_version: ClassVar[int] = 1

    @classmethod
    @abstractmethod
    def fit(cls, examples: Examples, *, progress: Progress = silent) -> Self:
        """Learn from the examples. Settings are further keywords with defaults. The same call gives the same model."""

    @abstractmethod
    def predict(self, inputs: Inputs, /) -> Answers:
        """Its answers for new inputs."""

    @abstractmethod
    def to_weights(self) -> Weights:
        """All that `from_weights` needs."""

    @classmethod
    @abstractmethod
    def from_weights(cls, weights: Weights) -> Self:
        """The learner that gave these weights."""

    @classmethod
    def check_place(cls, path: Path) -> None:
        """Refuse to write where a file of another kind is. Call it before a long training."""
        patterns = [signature(cls.name), *older_signatures(cls.name)]
        refuse_other_kind(path, f"a {cls.name}", b"|".join(patterns))

    @classmethod
    def write(cls, path: Path, weights: Weights) -> None:
        """Write weights as this learner's."""
        cls.check_place(path)
        write_weights(path, weights, learner=cls.name, version=cls.format_version)

    @classmethod
    def read(cls, path: Path) -> Weights:
        """The weights in a file."""
        return older_weights(path, cls.name) or read_weights(path, learner=cls.name, version=cls.format_version)

    def save(self, path: str | Path) -> Path:
        """Write it as safetensors, whole or not at all. Only a file of the same learner is replaced."""
        self.write(Path(path), self.to_weights())
        return Path(path)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open what `save` wrote. Any other file raises InputError."""
        with reading_model(path, cls.name):
            return cls.from_weights(cls.read(Path(path)))


@contextmanager
def reading_model(path: str | Path, name: str, advice: str = "") -> Iterator[None]:
    """Turn the many errors of a missing, foreign or damaged file into one message."""
    try:
        yield
    except _DAMAGE as error:
        problem = f"{path}: not a {name} of recast ({first_line(error)[:80]})"
        raise InputError(f"{problem}; {advice}" if advice else problem) from error
